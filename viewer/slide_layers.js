// What is drawn of a slide: its tiles, the ellipses, the overview and the scale bar.
import { ask, request } from './api.js';
import { SIZE } from './colour.js';
import { clamp, h, onDrag, put } from './dom.js';
import { L, boundsOf, toLatLng, toPixel } from './pixel_map.js';
import { busy, showError } from './shell.js';

/** The areas at the colour scale's stops, in square micrometres. Each is twice the one before. */
export const AREAS = [10, 20, 40, 80, 160];
export const colourOf = (area) => SIZE.at(Math.log2(area / AREAS[0]) / (AREAS.length - 1));

/** Ellipses are drawn while a pixel of the screen is no more micrometres than about this. */
const COARSEST = 1.2;
/** Canvases have this many pixels for one of the screen, to stay sharp between two zooms. */
const SHARPNESS = 2;

const topLevel = ({ width, height, tile_side: side }) =>
  Math.max(0, Math.ceil(Math.log2(Math.max(width, height) / side)));

/** A layer of canvases, which `paint(canvas, coordinates, signal)` fills. */
function canvasTiles(info, options, paint) {
  const layer = L.gridLayer({
    tileSize: info.tile_side,
    bounds: boundsOf(info.width, info.height),
    updateWhenZooming: false,
    keepBuffer: 1,
    ...options,
  });
  layer.createTile = (coordinates, done) => {
    const canvas = Object.assign(h('canvas'), { controller: new AbortController() });
    const { signal } = canvas.controller;
    busy(paint(canvas, coordinates, signal).then(
      () => done(null, canvas),
      (error) => signal.aborted || showError(canvas, error.message)));
    return canvas;
  };
  return layer.on('tileunload', ({ tile }) => {
    tile.controller.abort();
    showError(tile);
  });
}

/** Draws a PNG from the server, at its own size. */
export async function loadPicture(canvas, route, parameters, signal) {
  const bitmap = await createImageBitmap(await (await request(route, parameters, signal)).blob());
  Object.assign(canvas, { width: bitmap.width, height: bitmap.height });
  canvas.getContext('2d').drawImage(bitmap, 0, 0);
  bitmap.close();
}

export function tissueLayer(info) {
  const zooms = { minZoom: -20, minNativeZoom: -topLevel(info), maxNativeZoom: 0 };
  return canvasTiles(info, { ...zooms, className: 'tissue' }, (canvas, { x, y, z }, signal) =>
    loadPicture(canvas, 'tile', { level: -z, column: x, row: y }, signal));
}

export function ellipseLayer(info) {
  const minZoom = Math.ceil(Math.log2(info.mpp[0] / COARSEST));
  const options = { minZoom, className: 'ellipses', zIndex: 2 };
  return canvasTiles(info, options, async (canvas, { x, y, z }, signal) => {
    const side = info.tile_side / 2 ** z;
    const line = Math.min(1.25 + 0.5 * (z - minZoom), 2.5) / 2 ** z;
    // The outline of a nucleus that lies just outside may reach in.
    const margin = Math.ceil(line);
    const reach = side + 2 * margin;
    const box = { x: x * side - margin, y: y * side - margin, width: reach, height: reach };
    const { data } = (await ask('nuclei', box, signal)).arrays.ellipses;
    canvas.width = canvas.height = SHARPNESS * info.tile_side;
    const pen = canvas.getContext('2d');
    pen.scale(canvas.width / side, canvas.width / side);
    pen.translate(-margin, -margin);
    pen.lineWidth = line;
    for (let i = 0; i < data.length; i += 6) {
      pen.strokeStyle = colourOf(data[i + 5]);
      pen.beginPath();
      pen.ellipse(data[i], data[i + 1], data[i + 2], data[i + 3], data[i + 4], 0, 2 * Math.PI);
      pen.stroke();
    }
  });
}

/** The whole slide, with a frame round what the map shows. Pressing on it moves there. */
export function overview(map, info) {
  const shrink = 168 / Math.max(info.width, info.height);
  const canvas = h('canvas');
  const frame = h('div');
  const element = h('div', { class: 'floating overview', 'aria-label': 'Overview' }, canvas, frame);
  const place = (part, x, y, width, height) => {
    const [left, top, wide, tall] = [x, y, width, height].map((value) => `${value * shrink}px`);
    Object.assign(part.style, { left, top, width: wide, height: tall });
  };
  element.style.width = `${info.width * shrink}px`;
  element.style.height = `${info.height * shrink}px`;
  const level = topLevel(info);
  place(canvas, 0, 0, info.tile_side * 2 ** level, info.tile_side * 2 ** level);
  if (info.slide) {
    busy(loadPicture(canvas, 'tile', { level, column: 0, row: 0 }).catch((error) => showError(canvas, error.message)));
  }
  const follow = () => {
    const inside = (corner) => toPixel(corner).map((at, i) => clamp(at, 0, [info.width, info.height][i]));
    const [left, top] = inside(map.getBounds().getNorthWest());
    const [right, bottom] = inside(map.getBounds().getSouthEast());
    place(frame, left, top, right - left, bottom - top);
  };
  map.on('move zoom resize', follow);
  follow();
  onDrag(element, ({ offsetX, offsetY }) =>
    map.panTo(toLatLng([offsetX / shrink, offsetY / shrink]), { animate: false }));
  return element;
}

/** In micrometres or, if the pixels' size is not known, in pixels. */
export function scaleBar(map, info) {
  const bar = h('div');
  const label = h('span');
  const follow = () => {
    const perPixel = (info.mpp?.[0] ?? 1) / 2 ** map.getZoom();
    const power = 10 ** Math.floor(Math.log10(130 * perPixel));
    const length = [5, 2, 1].map((digit) => digit * power).find((it) => it <= 130 * perPixel);
    bar.style.width = `${length / perPixel}px`;
    put(label, !info.mpp ? `${length} px` : length < 1000 ? `${length} µm` : `${length / 1000} mm`);
  };
  map.on('zoom', follow);
  follow();
  return h('div', { class: 'floating scale-bar' }, label, bar);
}
