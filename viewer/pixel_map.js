// Leaflet over an image. At zoom 0 a pixel of the screen is one of the image.
import * as L from './leaflet.esm.min.js';
import { button, h } from './dom.js';

export { L };

export const toLatLng = ([x, y]) => L.latLng(-y, x);
export const toPixel = ({ lat, lng }) => [lng, -lat];
export const boundsOf = (width, height) => L.latLngBounds(toLatLng([0, 0]), toLatLng([width, height]));

/**
 * @param {HTMLElement} parent
 * @param {number} width of the image
 * @param {number} height
 * @param {number} maxZoom
 */
export function pixelMap(parent, width, height, maxZoom) {
  const bounds = boundsOf(width, height);
  const map = L.map(parent.appendChild(h('div', { class: 'map' })), {
    crs: L.CRS.Simple,
    minZoom: -20,
    maxZoom,
    zoomSnap: 0.125,
    wheelPxPerZoomLevel: 90,
    maxBounds: bounds.pad(1),
    attributionControl: false,
    zoomControl: false,
    tap: false,
  });
  const fit = (animate) => map.fitBounds(bounds, { padding: [16, 16], animate });
  fit(false);
  map.setMinZoom(Math.floor(map.getZoom()) - 1);
  new ResizeObserver(() => map.invalidateSize()).observe(map.getContainer());
  parent.append(
    h('div', { class: 'floating zoom' },
      button('+', () => map.zoomIn(), { 'aria-label': 'Zoom in' }),
      button('−', () => map.zoomOut(), { 'aria-label': 'Zoom out' }),
      button('Fit', () => fit(true))));
  return map;
}

/** Lays a canvas over the whole image. Leaflet's SVG overlay takes any element. */
export const canvasLayer = (canvas, width, height, options = {}) =>
  L.svgOverlay(canvas, boundsOf(width, height), options);
