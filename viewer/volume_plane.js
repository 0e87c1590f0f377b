// One plane of one volume. The server's axes run towards the left, the back and the feet.
import { paintValues } from './colour.js';
import { clamp, h, onDrag } from './dom.js';

/** By the axis that they cut: their own two axes, and the sides at left, right, top and bottom. */
export const PLANES = [
  { name: 'Sagittal', axis: 0, axes: [1, 2], sides: 'APSI' },
  { name: 'Coronal', axis: 1, axes: [0, 2], sides: 'RLSI' },
  { name: 'Axial', axis: 2, axes: [0, 1], sides: 'RLAP' },
].reverse();

export class PlaneCell {
  #canvas = h('canvas');
  #slice = h('canvas', { width: 1, height: 1 });

  /**
   * @param {{size: number[], spacing: number[]}} grid
   * @param {(typeof PLANES)[number]} plane
   * @param {number[]} cursor shared by all cells, in voxels
   * @param {{move: (voxel: number[]) => void, point: (voxel?: number[]) => void}} on
   */
  constructor(grid, plane, cursor, on) {
    Object.assign(this, { grid, plane, cursor });
    const sides = [...plane.sides].map((side, i) => h('span', { class: ['left', 'right', 'top', 'bottom'][i] }, side));
    this.element = h('div', { class: 'plane', 'data-plane': plane.name }, this.#canvas, sides);
    onDrag(this.element, (event) => on.move(this.#voxelAt(event)));
    this.element.addEventListener('pointermove', (event) => on.point(this.#voxelAt(event)));
    this.element.addEventListener('pointerleave', () => on.point());
    this.element.addEventListener('wheel', (event) => {
      event.preventDefault();
      on.move(cursor.map((at, axis) => (axis === plane.axis ? at + Math.sign(event.deltaY) : at)));
    });
    new ResizeObserver(() => this.draw()).observe(this.element);
  }

  paint(raster, scale, range) {
    paintValues(this.#slice, raster, scale, range);
    this.draw();
  }

  /** For each of the plane's axes, where the slice starts and how long a voxel is, on the screen. */
  #layout() {
    const { size, spacing } = this.grid;
    const room = [this.element.clientWidth, this.element.clientHeight];
    const scale = Math.min(...this.plane.axes.map((axis, i) => room[i] / (size[axis] * spacing[axis])));
    return this.plane.axes.map((axis, i) => {
      const step = scale * spacing[axis];
      return { axis, step, start: (room[i] - step * size[axis]) / 2, length: step * size[axis] };
    });
  }

  #voxelAt({ offsetX, offsetY }) {
    const voxel = [...this.cursor];
    this.#layout().forEach(({ axis, start, step }, i) => {
      voxel[axis] = clamp(Math.floor(([offsetX, offsetY][i] - start) / step), 0, this.grid.size[axis] - 1);
    });
    return voxel;
  }

  draw() {
    const { clientWidth: width, clientHeight: height } = this.element;
    Object.assign(this.#canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    const pen = this.#canvas.getContext('2d');
    const [across, down] = this.#layout();
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.drawImage(this.#slice, across.start, down.start, across.length, down.length);
    const [x, y] = [across, down].map(({ axis, start, step }) => Math.floor(start + (this.cursor[axis] + 0.5) * step));
    // The lines leave the voxel itself in sight.
    pen.fillStyle = 'rgba(92, 207, 192, 0.55)';
    pen.fillRect(20, y, Math.max(0, x - 28), 1);
    pen.fillRect(x + 9, y, Math.max(0, width - x - 29), 1);
    pen.fillRect(x, 22, 1, Math.max(0, y - 30));
    pen.fillRect(x, y + 9, 1, Math.max(0, height - y - 31));
  }
}
