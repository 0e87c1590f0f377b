// Three linked planes of a source, a result, the truth and their difference.
import { ask } from './api.js';
import { GREY, SIGNED } from './colour.js';
import { brief, capitalised, clamp, facts, field, fixed, h, hint, put, section, segmented } from './dom.js';
import { slider } from './options.js';
import { busy, latest, panel, showCommands, showSubtitle, stage } from './shell.js';
import { PLANES, PlaneCell } from './volume_plane.js';

/** The usual windows of CT, as a level and a width in Hounsfield units. */
const PRESETS = { Brain: [40, 80], Soft: [40, 400], Bone: [500, 2000], Lung: [-600, 1500] };
const SCORES = [
  ['mae', 'MAE', 1], ['ncc_masked', 'NCC', 3], ['psnr', 'PSNR, dB', 1], ['ssim', 'SSIM', 3],
  ['bone_dice', 'Bone Dice', 3], ['dice', 'Mean Dice', 3],
];

/** A slider that holds its own number. */
function numberSlider(label, first, range, onChange) {
  const control = slider({ name: label, label, help: label, value: String(first), range }, (text) => {
    control.set(text === '' || !Number.isFinite(Number(text)) ? first : clamp(Number(text), range.min, range.max));
    onChange();
  });
  control.set = (value) => {
    control.value = value;
    control.show(String(value), false);
  };
  control.set(first);
  return control;
}

/** A level and a width, with presets for CT. */
function windowControls({ hounsfield, range: [low, high] }, onChange) {
  const round = (value) => Number(value.toPrecision(3));
  const span = high - low;
  const windows = { ...PRESETS, All: [round((low + high) / 2), round(span)] };
  const first = hounsfield ? 'Bone' : 'All';
  const moved = () => {
    presets.select('');
    onChange();
  };
  const level = numberSlider('Level', windows[first][0], { min: low - span / 4, max: high + span / 4, knee: span }, moved);
  const width = numberSlider('Width', windows[first][1], { min: span / 1000, max: 4 * span }, moved);
  const presets = segmented(Object.fromEntries(Object.keys(windows).map((it) => [it, it])), first, (name) => {
    level.set(windows[name][0]);
    width.set(windows[name][1]);
    onChange();
  });
  return {
    elements: [hounsfield && presets, level.element, width.element],
    range: () => [level.value - width.value / 2, level.value + width.value / 2],
  };
}

/** What is shown: for each, its role in the server's planes, its title, unit, colours and range. */
function layersOf(info, repaint) {
  const { source, result, truth } = Object.fromEntries(info.volumes.map((it) => [it.role, it]));
  const ct = (truth ?? result).hounsfield;
  const unit = ct ? ' HU' : '';
  const main = windowControls(truth ?? result, repaint);
  const sections = [section(ct ? 'CT window' : 'Window', main.elements)];
  const alone = !source && !truth;
  const layers = [{ ...result, title: alone ? (ct ? 'CT' : 'Volume') : ct ? 'Synthetic CT' : 'Result', unit, range: main.range }];
  if (truth) {
    const span = truth.range[1] - truth.range[0];
    const legend = h('div');
    const showLegend = () => put(legend, SIGNED.legend([brief(-reach.value), '0', `+${brief(reach.value)}${unit}`]));
    const reach = numberSlider('Range', Number((span / 5).toPrecision(1)), { min: span / 1000, max: span }, () => {
      showLegend();
      repaint();
    });
    showLegend();
    sections.push(section('Difference', reach.element, legend));
    layers.push({ ...truth, title: ct ? 'True CT' : 'Truth', unit, range: main.range });
    const name = ct ? 'synthetic − true' : 'result − truth';
    layers.push({ role: 'difference', title: 'Difference', name, unit, scale: SIGNED, range: () => [-reach.value, reach.value] });
  }
  if (source) {
    const title = ct && !source.hounsfield ? 'MR' : 'Source';
    const own = windowControls(source, repaint);
    sections.push(h('section', {}, h('details', {}, h('summary', {}, `${title} window`), own.elements)));
    layers.unshift({ ...source, title, unit: source.hounsfield ? ' HU' : '', range: own.range });
  }
  return { layers, sections };
}

function scoresSection() {
  const box = h('div', {}, hint('Scoring…'));
  busy(ask('scores')).then(
    ({ scores, command }) => {
      const rows = SCORES.map(([key, label, digits]) =>
        Number.isFinite(scores[key]) && [label, scores[key] < 1 ? fixed(scores[key], 3) : fixed(scores[key], digits)]);
      put(box, facts(rows));
      showCommands([{ text: command }]);
    },
    (error) => put(box, hint(`${capitalised(error.message)}.`)));
  return section('Scores', box);
}

export function start(info) {
  const { size, spacing, origin } = info;
  showSubtitle(`${info.stored_size.join(' × ')} voxels`, `${info.stored_spacing.map(brief).join(' × ')} mm`);
  const cursor = size.map((count) => Math.floor(count / 2));
  /** By axis, the reply that is shown. */
  const slices = [];
  const readout = h('div', { id: 'readout' });
  const { layers, sections } = layersOf(info, () => PLANES.forEach(paint));
  let pointed;

  function paint(plane) {
    if (!slices[plane.axis]) return;
    for (const { role, cells, scale = GREY, range } of layers) {
      cells.get(plane).paint(slices[plane.axis].arrays[role], scale, range());
    }
  }

  function showValues() {
    const voxel = pointed ?? cursor;
    const plane = PLANES.find(({ axis }) => slices[axis]?.index === voxel[axis]);
    if (!plane) return;
    const [x, y] = plane.axes.map((axis) => voxel[axis]);
    const valueRow = ({ role, title, unit }) => {
      const { data, width } = slices[plane.axis].arrays[role];
      const value = data[y * width + x];
      return [title, Number.isNaN(value) ? 'outside' : `${unit ? fixed(value) : brief(value)}${unit}`];
    };
    const place = voxel.map((at, axis) => {
      const millimetres = origin[axis] - at * spacing[axis];
      return `${(millimetres < 0 ? 'LPI' : 'RAS')[axis]} ${fixed(Math.abs(millimetres), 1)}`;
    });
    put(readout, facts([['Place, mm', place.join('   ')], ...layers.map(valueRow)]));
  }

  const fetchSlices = latest((signal) => Promise.all(PLANES.map(async (plane) => {
    const { axis } = plane;
    const index = cursor[axis];
    if (slices[axis]?.index !== index) {
      slices[axis] = { index, ...(await ask('plane', { axis, index }, signal)) };
      paint(plane);
    }
    showValues();
  })));

  function move(voxel) {
    voxel.forEach((at, axis) => (cursor[axis] = clamp(at, 0, size[axis] - 1)));
    pointed = undefined;
    for (const { cells } of layers) cells.forEach((cell) => cell.draw());
    PLANES.forEach(({ axis }, i) => {
      tracks[i].value = cursor[axis];
      tracks[i].style.setProperty('--part', `${(100 * cursor[axis]) / Math.max(1, size[axis] - 1)}%`);
    });
    fetchSlices();
  }
  const point = (voxel) => {
    pointed = voxel;
    showValues();
  };
  const tracks = PLANES.map(({ name, axis }) => h('input', {
    type: 'range', max: size[axis] - 1, 'aria-label': `${name} slice`,
    oninput: ({ target }) => move(cursor.map((at, i) => (i === axis ? target.valueAsNumber : at))),
  }));

  const grid = stage.appendChild(h('div', { class: `planes ${layers.length > 2 ? 'in-columns' : 'in-rows'}` }));
  for (const layer of layers) {
    layer.cells = new Map(PLANES.map((plane) => [plane, new PlaneCell(info, plane, cursor, { move, point })]));
    grid.append(h('figure', { 'data-role': layer.role },
      h('figcaption', {}, h('h2', {}, layer.title), h('span', {}, layer.name)),
      h('div', {}, [...layer.cells.values()].map((cell) => cell.element))));
  }
  put(panel,
    section('Under the cursor', readout, PLANES.map(({ name }, i) => field(name, tracks[i]))),
    sections,
    layers.some(({ role }) => role === 'truth') && scoresSection());
  move(cursor);
}
