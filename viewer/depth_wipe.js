// Two pictures of one scene that pan and zoom together, on either side of a line that is dragged.
import { clamp, h, onDrag, put } from './dom.js';
import { canvasLayer, pixelMap, toPixel } from './pixel_map.js';

export class Wipe {
  /** The left one, and the right. */
  canvases = [h('canvas', { class: 'left' }), h('canvas', { class: 'right' })];
  #labels = [h('span'), h('span')];
  #part = 0.5;

  /** @param {(place?: number[]) => void} onPoint gets the pointer's place, from 0 to 1 */
  constructor(parent, width, height, onPoint) {
    this.size = [width, height];
    this.map = pixelMap(parent, width, height, 5);
    this.panes = this.canvases.map((canvas, i) => {
      const pane = this.map.createPane(`side${i}`);
      canvasLayer(canvas, width, height, { pane: `side${i}`, className: 'depth' }).addTo(this.map);
      return pane;
    });
    this.line = parent.appendChild(
      h('div', { class: 'wipe', role: 'slider', tabindex: 0, 'aria-label': 'Wipe' }, this.#labels, h('i')));
    onDrag(this.line, ({ clientX }) => {
      const { left, width: room } = parent.getBoundingClientRect();
      this.#moveTo((clientX - left) / room);
    });
    this.line.addEventListener('keydown', ({ key }) =>
      this.#moveTo(this.#part + ({ ArrowLeft: -0.02, ArrowRight: 0.02 }[key] ?? 0)));
    this.map.on('move zoom resize viewreset', () => this.#moveTo(this.#part));
    this.map.on('mousemove', ({ latlng }) => onPoint(toPixel(latlng).map((at, i) => at / this.size[i])));
    this.map.on('mouseout', () => onPoint());
    this.#moveTo(this.#part);
  }

  label(texts) {
    texts.forEach((text, i) => put(this.#labels[i], text));
  }

  #moveTo(part) {
    this.#part = clamp(part, 0.005, 0.995);
    this.line.style.left = `${100 * this.#part}%`;
    this.line.setAttribute('aria-valuenow', Math.round(100 * this.#part));
    const start = this.map.containerPointToLayerPoint([0, 0]);
    const end = start.add(this.map.getSize());
    const edges = [start.x, start.x + (end.x - start.x) * this.#part, end.x];
    this.panes.forEach((pane, i) => {
      pane.style.clip = `rect(${start.y}px, ${edges[i + 1]}px, ${end.y}px, ${edges[i]}px)`;
    });
  }
}
