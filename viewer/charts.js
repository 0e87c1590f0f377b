// The two charts, as SVG.
import { brief, fixed, svg } from './dom.js';

const text = (x, y, anchor, words) => svg('text', { x, y, 'text-anchor': anchor }, words);

/**
 * @param {{histogram: number[], bin_width: number}} area
 * @param {number} end the last bar takes all from here up
 * @param {(area: number) => string} colourOf
 * @param {number | undefined} mark an area to draw a line at
 */
export function histogram({ histogram: counts, bin_width: step }, end, colourOf, mark) {
  const [width, height] = [280, 76];
  const bars = new Array(end / step + 1).fill(0);
  counts.forEach((count, i) => (bars[Math.min(i, bars.length - 1)] += count));
  const most = Math.max(...bars);
  const x = (area) => (width * area) / (end + step);
  const bar = (count, i) => {
    const tall = count > 0 ? Math.max(1, (height * count) / most) : 0;
    const range = i * step < end ? `${i * step}–${(i + 1) * step}` : `${end}+`;
    const shape = { x: x(i * step), y: height - tall, width: x(step) - 2, height: tall, rx: 1.5 };
    return svg('rect', { ...shape, fill: colourOf((i + 0.5) * step) },
      svg('title', {}, `${range} µm²: ${fixed(count)}`));
  };
  return svg('svg',
    { class: 'chart', viewBox: `0 0 ${width} ${height + 18}`, role: 'img', 'aria-label': 'Histogram of areas' },
    bars.map(bar),
    svg('path', { class: 'axis', d: `M0 ${height + 0.5}H${width}` }),
    mark < end && svg('path', { class: 'mark', d: `M${x(mark)} 0V${height}` }),
    text(0, height + 15, 'start', '0'),
    [1, 2, 3].map((i) => text(x((i * end) / 4), height + 15, 'middle', String((i * end) / 4))),
    text(width, height + 15, 'end', 'µm²'));
}

/**
 * Values against their index, to fill a box of this size.
 * @param {Float32Array} values
 */
export function curve(values, width, height) {
  const [left, right, top, bottom] = [52, width - 8, 14, height - 20];
  const least = values.reduce((a, b) => Math.min(a, b));
  const most = values.reduce((a, b) => Math.max(a, b));
  // A curve that hardly moves should look so.
  const pad = Math.max(0, Math.max(0.04 * Math.abs(most), 1e-9) - (most - least)) / 2;
  const [low, high] = [least - pad, most + pad];
  const last = values.length - 1;
  const count = Math.max(1, Math.min(last, 600));
  const points = Array.from({ length: count + 1 }, (_, k) => {
    const part = (values[Math.round((k * last) / count)] - low) / (high - low);
    return `${left + ((right - left) * k) / count} ${bottom - (bottom - top) * part}`;
  });
  return svg('svg', { class: 'chart', width, height, role: 'img', 'aria-label': 'Energy by iteration' },
    svg('path', { class: 'axis', d: `M${left} ${top}H${right}M${left} ${bottom}H${right}` }),
    svg('path', { class: 'area', d: `M${left} ${bottom}L${points.join('L')}V${bottom}` }),
    svg('path', { class: 'line', d: `M${points.join('L')}` }),
    text(left - 8, top + 4, 'end', brief(high)),
    text(left - 8, bottom + 4, 'end', brief(low)),
    text(left, height - 4, 'start', '0'),
    text(right, height - 4, 'end', `${fixed(last)} iterations`));
}
