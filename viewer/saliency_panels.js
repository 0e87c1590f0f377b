// The pictures of one model's result.
import { GREY, paintPicture, paintValues } from './colour.js';
import { fixed, h, put } from './dom.js';

const PICKED = '#f2c14e';
const NEIGHBOUR = '#5ccfc0';

export function figure(title, content, note = h('span')) {
  return h('figure', {}, h('figcaption', {}, h('h2', {}, title), note), h('div', {}, content));
}

/** Where a pointer is in a canvas that is scaled to fit its element, from 0 to 1. */
function placeIn(canvas, { offsetX, offsetY }) {
  const scale = Math.min(canvas.clientWidth / canvas.width, canvas.clientHeight / canvas.height);
  const along = (offset, room, size) => (offset - room / 2) / (size * scale) + 0.5;
  return [along(offsetX, canvas.clientWidth, canvas.width), along(offsetY, canvas.clientHeight, canvas.height)];
}

/** The borders between labels, and each label's centre, in the labels' pixels. */
function geometry({ data, width, height }, count) {
  const borders = new Path2D();
  const sums = Array.from({ length: count }, () => [0, 0, 0]);
  for (let y = 0, i = 0; y < height; y++) {
    for (let x = 0; x < width; x++, i++) {
      const sum = sums[data[i]];
      [sum[0], sum[1], sum[2]] = [sum[0] + x + 0.5, sum[1] + y + 0.5, sum[2] + 1];
      const right = x + 1 < width && data[i + 1] !== data[i];
      const below = y + 1 < height && data[i + width] !== data[i];
      if (right || below) borders.moveTo(x + 1, right ? y : y + 1);
      if (right) borders.lineTo(x + 1, y + 1);
      if (below) borders.lineTo(x, y + 1);
    }
  }
  return { borders, centres: sums.map(([x, y, area]) => [x / area, y / area]) };
}

export class ModelPanels {
  #superpixels = h('canvas', { class: 'superpixels' });
  #control = h('canvas', { class: 'control' });
  #map = h('canvas', { class: 'final' });
  #notes = [h('span', { class: 'picked-note' }), h('span'), h('span')];
  #outlined = h('canvas');
  #pointer;

  constructor() {
    this.tags = [h('b'), h('b'), h('b')];
    this.figures = [['Superpixels', this.#superpixels], ['Control map', this.#control], ['Final map', this.#map]]
      .map(([title, canvas], i) => figure([this.tags[i], title], canvas, this.#notes[i]));
    const point = (event) => {
      this.#pointer = event.type === 'pointerleave' ? undefined : placeIn(this.#superpixels, event);
      if (this.result) this.#showNeighbours();
    };
    for (const type of ['pointermove', 'pointerleave']) this.#superpixels.addEventListener(type, point);
  }

  /** Takes the replies of the routes "image" and "run". */
  show(image, result) {
    Object.assign(this, { image, result });
    const { labels, control, map } = result.arrays;
    const { borders, centres } = geometry(labels, result.superpixels);
    this.centres = centres;

    const outlines = this.#pen(this.#outlined, paintPicture(h('canvas'), image.arrays.photo));
    outlines.strokeStyle = 'rgba(255, 255, 255, 0.55)';
    outlines.stroke(borders);
    this.#showNeighbours();

    const values = { ...labels, data: Float32Array.from(labels.data, (label) => control.data[label]) };
    this.#pen(this.#control).drawImage(paintValues(h('canvas'), values, GREY, [0, 1]), 0, 0);
    paintPicture(this.#map, map);
    put(this.#notes[2], `confidence ${fixed(result.confidence, 2)}  ·  ${fixed(1000 * result.seconds, 1)} ms`);
  }

  /** Starts a canvas with a background, and returns a pen that draws in the labels' pixels. */
  #pen(canvas, background) {
    const { width, height } = this.image;
    const { region, arrays: { labels } } = this.result;
    const scale = 1100 / Math.max(width, height);
    Object.assign(canvas, { width: Math.ceil(width * scale), height: Math.ceil(height * scale) });
    const pen = canvas.getContext('2d');
    pen.fillRect(0, 0, canvas.width, canvas.height);
    if (background) pen.drawImage(background, 0, 0, canvas.width, canvas.height);
    const step = [(scale * region[2]) / labels.width, (scale * region[3]) / labels.height];
    pen.setTransform(step[0], 0, 0, step[1], scale * region[0], scale * region[1]);
    pen.lineWidth = 2 / step[0];
    return pen;
  }

  #labelUnderPointer() {
    if (!this.#pointer) return undefined;
    const { region, arrays: { labels } } = this.result;
    const x = Math.floor(((this.#pointer[0] * this.image.width - region[0]) / region[2]) * labels.width);
    const y = Math.floor(((this.#pointer[1] * this.image.height - region[1]) / region[3]) * labels.height);
    return x >= 0 && x < labels.width ? labels.data[y * labels.width + x] : undefined;
  }

  #showNeighbours() {
    const { superpixels, neighbours, arrays: { labels, control, solution } } = this.result;
    const pen = this.#pen(this.#superpixels, this.#outlined);
    const picked = this.#labelUnderPointer();
    if (picked === undefined) return put(this.#notes[0], `${fixed(superpixels)}  ·  point at one`);
    put(this.#notes[0],
      `${neighbours[picked].length} neighbours  ·  ${fixed(control.data[picked], 2)} → ${fixed(solution.data[picked], 2)}`);

    // All but the superpixel and its neighbours is dimmed.
    const lit = new Set([picked, ...neighbours[picked]]);
    const veil = { ...labels, data: Float32Array.from(labels.data, (label) => (lit.has(label) ? NaN : 0)) };
    pen.globalAlpha = 0.6;
    pen.drawImage(paintValues(h('canvas'), veil, GREY, [0, 1]), 0, 0);
    pen.globalAlpha = 1;
    pen.lineWidth *= 1.75;
    pen.strokeStyle = NEIGHBOUR;
    for (const label of [...neighbours[picked], picked]) {
      pen.beginPath();
      pen.moveTo(...this.centres[picked]);
      pen.lineTo(...this.centres[label]);
      pen.stroke();
      pen.fillStyle = label === picked ? PICKED : NEIGHBOUR;
      pen.beginPath();
      pen.arc(...this.centres[label], 2.25 * pen.lineWidth, 0, 2 * Math.PI);
      pen.fill();
    }
  }
}
