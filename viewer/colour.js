// Colour scales, and rasters painted with them.
import { clamp, h } from './dom.js';

/** @typedef {import('./api.js').Raster} Raster */

/** Evenly spaced RGB stops, and 256 colours between them. */
export class Scale {
  /** @param {number[][]} stops */
  constructor(stops) {
    this.stops = stops;
    const bytes = new Uint8ClampedArray(4 * 256).fill(255);
    for (let i = 0; i < 256; i++) {
      const at = (i / 255) * (stops.length - 1);
      const below = Math.min(Math.floor(at), stops.length - 2);
      const mix = (low, c) => low + (stops[below + 1][c] - low) * (at - below);
      bytes.set(stops[below].map(mix), 4 * i);
    }
    this.pixels = new Uint32Array(bytes.buffer);
    this.names = Array.from(this.pixels, (_, i) => `rgb(${bytes.subarray(4 * i, 4 * i + 3)})`);
  }

  /** The CSS colour at a place from 0 to 1. */
  at(part) {
    return this.names[Math.round(255 * clamp(part, 0, 1))];
  }

  /** A bar of the colours, over evenly spread labels. */
  legend(labels) {
    const bar = h('div');
    bar.style.background = `linear-gradient(90deg, ${this.stops.map((stop) => `rgb(${stop})`)})`;
    return h('div', { class: 'legend' }, bar, h('p', {}, labels.map((text) => h('span', {}, text))));
  }
}

export const GREY = new Scale([[0, 0, 0], [255, 255, 255]]);
/** Blue below zero, and orange above. */
export const SIGNED = new Scale([[150, 215, 255], [35, 100, 200], [0, 0, 0], [205, 85, 30], [255, 215, 140]]);
export const DEPTH = new Scale([
  [45, 25, 95], [50, 90, 190], [35, 165, 200], [85, 205, 140], [225, 220, 80], [245, 135, 50], [185, 35, 45],
]);
/** These stand out from haematoxylin and eosin. */
export const SIZE = new Scale([[0, 225, 255], [40, 245, 140], [250, 245, 40], [255, 175, 20], [255, 105, 20]]);

function draw(canvas, { width, height }, fill) {
  const image = new ImageData(width, height);
  fill(image.data);
  Object.assign(canvas, { width, height }).getContext('2d').putImageData(image, 0, 0);
  return canvas;
}

/**
 * Paints one channel. NaN, infinity and values up to `floor` stay transparent.
 * @param {HTMLCanvasElement} canvas
 * @param {Raster} raster
 * @param {Scale} scale
 * @param {number[]} range the values at the scale's ends
 */
export function paintValues(canvas, raster, scale, [low, high], floor = -Infinity) {
  return draw(canvas, raster, (bytes) => {
    const out = new Uint32Array(bytes.buffer);
    const { data } = raster;
    const gain = 255 / (high - low);
    for (let i = 0; i < out.length; i++) {
      if (!(data[i] > floor && data[i] < Infinity)) continue;
      out[i] = scale.pixels[clamp((data[i] - low) * gain + 0.5, 0, 255) | 0];
    }
  });
}

/**
 * Paints grey or RGB, with or without alpha.
 * @param {HTMLCanvasElement} canvas
 * @param {Raster} raster
 */
export function paintPicture(canvas, raster) {
  return draw(canvas, raster, (out) => {
    const { data, channels } = raster;
    const next = channels < 3 ? 0 : 1;
    for (let from = 0, to = 0; to < out.length; from += channels, to += 4) {
      out[to] = data[from];
      out[to + 1] = data[from + next];
      out[to + 2] = data[from + 2 * next];
      out[to + 3] = channels % 2 === 0 ? data[from + channels - 1] : 255;
    }
  });
}
