// Drawing a region on the map.
import { L, toLatLng, toPixel } from './pixel_map.js';

/** Distances on the screen, in pixels: between an outline's points, and to its start to close it. */
const STEP = 6;
const NEAR = 9;

/**
 * A box is dragged out. An outline is dragged round, or clicked corner by corner and ended on its
 * first corner, by a double click or by Enter. Escape gives up.
 * @param {any} map
 * @param {'box' | 'outline'} tool
 * @param {(corners?: number[][]) => void} onEnd gets whole pixels, or nothing if it was given up
 * @returns {() => void} gives up
 */
export function drawRegion(map, tool, onEnd) {
  const surface = map.getContainer();
  const sketch = L.polygon([], { className: 'region sketch', interactive: false }).addTo(map);
  const listening = new AbortController();
  const listen = (target, type, listener) => target.addEventListener(type, listener, listening);
  const pixelOf = (event) => toPixel(map.mouseEventToLatLng(event)).map(Math.round);
  const apart = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]) * 2 ** map.getZoom();
  let corners = [];
  let pressed = false;
  let freehand = true;

  function end(keep) {
    listening.abort();
    sketch.remove();
    surface.classList.remove('drawing');
    map.dragging.enable();
    // Not before the click that ends the drawing has passed.
    setTimeout(() => {
      map.doubleClickZoom.enable();
      onEnd(keep ? corners : undefined);
    });
  }
  const finish = () => corners.length >= 3 && end(true);

  surface.classList.add('drawing');
  map.dragging.disable();
  map.doubleClickZoom.disable();
  listen(surface, 'pointerdown', (event) => {
    if (event.button !== 0) return;
    const at = pixelOf(event);
    pressed = true;
    if (corners.length === 0 || apart(at, corners.at(-1)) > STEP) corners.push(at);
  });
  listen(window, 'pointermove', (event) => {
    if (corners.length === 0) return;
    const [at, first] = [pixelOf(event), corners[0]];
    if (tool === 'box') corners = [first, [at[0], first[1]], at, [first[0], at[1]]];
    else if (pressed && apart(at, corners.at(-1)) > STEP) corners.push(at);
    sketch.setLatLngs((tool === 'box' ? corners : [...corners, at]).map(toLatLng));
  });
  listen(window, 'pointerup', () => {
    if (!pressed) return;
    pressed = false;
    if (tool === 'box') {
      end(corners.length === 4 && [1, 3].every((i) => apart(corners[0], corners[i]) > 2));
    } else if (corners.length > 3 && apart(corners[0], corners.at(-1)) < NEAR) {
      corners.pop();
      finish();
    } else if (freehand) {
      freehand = false;
      finish();
    }
  });
  listen(surface, 'dblclick', finish);
  listen(window, 'keydown', ({ key }) => {
    if (key === 'Enter') finish();
    if (key === 'Escape') end(false);
  });
  return () => end(false);
}
