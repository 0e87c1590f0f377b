// The regions that the user has drawn: their list, and their outlines on the map.
import { button, h, hint, put } from './dom.js';
import { L, toLatLng } from './pixel_map.js';
import { drawRegion } from './slide_drawing.js';

/**
 * @typedef {object} Region
 * @property {string} name
 * @property {number[][]} [corners] in pixels; the whole slide has none
 * @property {boolean} [normal]
 * @property {any} [layer]
 */

const TOOLS = {
  box: ['Draw box', 'Drag a box on the slide. Esc gives up.'],
  outline: ['Draw outline', 'Drag round the region, or click its corners and then the first again.'],
};

export class Regions {
  /** @type {Region[]} */
  all = [{ name: 'Whole slide' }];
  /** What is counted. It is never normal tissue. */
  selected = this.all[0];
  #list = h('ul', { class: 'regions' });
  #tools = h('div');
  #drawn = 0;
  #tool;
  #giveUp;

  constructor(map, info, onChange) {
    Object.assign(this, { map, info, onChange });
    this.element = h('div', {}, this.#list, this.#tools);
    this.#render();
  }

  get drawing() {
    return this.#tool !== undefined;
  }

  /** Nuclei in normal tissue are never counted. It goes by the regions' bounds. */
  mayMeetNormal({ layer }) {
    return this.all.some((it) => it.normal && (!layer || layer.getBounds().overlaps(it.layer.getBounds())));
  }

  /** Their union as GeoJSON, which counts from the scanned area's corner. Empty for none. */
  geojson(regions) {
    const [left, top] = this.info.origin;
    const rings = ({ corners }) => [[...corners, corners[0]].map(([x, y]) => [x - left, y - top])];
    const polygons = regions.filter((region) => region.corners).map(rings);
    if (polygons.length === 0) return '';
    const several = polygons.length > 1;
    return JSON.stringify({
      type: several ? 'MultiPolygon' : 'Polygon',
      coordinates: several ? polygons : polygons[0],
    });
  }

  #changed() {
    if (this.selected.normal || !this.all.includes(this.selected)) this.selected = this.all[0];
    this.#render();
    this.onChange();
  }

  #draw(tool) {
    if (this.#tool) return this.#giveUp();
    this.#tool = tool;
    this.#giveUp = drawRegion(this.map, tool, (corners) => {
      this.#tool = undefined;
      if (!corners) return this.#render();
      const name = `Region ${++this.#drawn}`;
      const layer = L.polygon(corners.map(toLatLng), { interactive: false }).addTo(this.map);
      const top = Math.min(...corners.map(([, y]) => y));
      const highest = L.latLngBounds(corners.filter(([, y]) => y === top).map(toLatLng));
      const label = L.tooltip({ permanent: true, direction: 'center', opacity: 1 });
      label.setLatLng(highest.getCenter()).setContent(h('span', {}, name)).addTo(this.map);
      layer.on('remove', () => label.remove());
      this.selected = { name, corners, layer };
      this.all.push(this.selected);
      this.#changed();
    });
    this.#render();
  }

  #row(region) {
    const change = (action) => () => {
      action();
      this.#changed();
    };
    const remove = () => {
      region.layer.remove();
      this.all = this.all.filter((other) => other !== region);
    };
    const selected = region === this.selected;
    const state = region.normal ? 'normal' : selected ? 'selected' : '';
    region.layer?.getElement().setAttribute('class', `region ${state}`);
    return h('li', { class: state },
      button(region.name, change(() => (this.selected = region)),
        { class: 'name', 'aria-pressed': String(selected), disabled: region.normal && '' }),
      region.corners && [
        button('Normal', change(() => (region.normal = !region.normal)), {
          class: 'chip',
          title: 'Take this region as normal tissue',
          'aria-pressed': String(Boolean(region.normal)),
        }),
        button('×', change(remove), { class: 'remove', 'aria-label': `Remove ${region.name}` }),
      ]);
  }

  #render() {
    put(this.#list, this.all.map((region) => this.#row(region)));
    const tool = ([name, [label]]) =>
      button(label, () => this.#draw(name), { 'aria-pressed': String(name === this.#tool) });
    put(this.#tools,
      h('div', { class: 'buttons' }, Object.entries(TOOLS).map(tool)),
      this.#tool && hint(TOOLS[this.#tool][1]));
  }
}
