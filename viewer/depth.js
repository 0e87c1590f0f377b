// Depth before and after the filter, with its guide, frame by frame.
import { ask } from './api.js';
import { DEPTH, paintPicture, paintValues } from './colour.js';
import { Wipe } from './depth_wipe.js';
import { brief, button, capitalised, facts, field, fixed, h, hint, put, section, segmented } from './dom.js';
import { OptionControls } from './options.js';
import { latest, panel, showCommands, showSubtitle, stage } from './shell.js';

function summary(frame) {
  const { qp, noise, invalid, seconds, scores } = frame;
  const row = (label, key, digits) => [label, ...[scores.before, scores.after].map((it) => fixed(it?.[key], digits))];
  return [
    facts([
      qp !== null && ['Coded, at QP', fixed(qp, 1)],
      noise !== null && ['Sensor noise', brief(noise)],
      frame.sensor && ['Without a reading', `${fixed(invalid)} px`],
      ['Filtered in', `${fixed(1000 * seconds, 1)} ms`],
    ]),
    scores && facts([row('PSNR, dB', 'psnr', 2), row('MAE', 'mae', 2), row('Bad pixels, %', 'bad_percent', 1)], ['Before', 'After']),
    frame.score_failure && hint(`${capitalised(frame.score_failure)}.`),
  ];
}

export function start(info) {
  const sides = ['before', 'after'];
  const guide = h('canvas', { class: 'guide' });
  const [choices, results, readout] = [h('div'), h('div', { id: 'summary' }), h('div', { class: 'floating readout', hidden: '' })];
  const legend = h('div', { class: 'floating key', hidden: '' });
  const scene = stage.appendChild(h('div', { class: 'scene' }));
  const position = h('span', { id: 'frame' });
  const track = h('input', { type: 'range', max: 0, value: 0, 'aria-label': 'Frame' });
  const timeline = stage.appendChild(h('div', { class: 'timeline', hidden: '' }, track, position));
  let frame, wipe, range;

  function paint() {
    sides.forEach((name, i) => {
      if (name === 'guide') paintPicture(wipe.canvases[i], frame.arrays.guide);
      else paintValues(wipe.canvases[i], frame.arrays[name], DEPTH, range, frame.sensor ? 0 : -Infinity);
    });
    wipe.label(sides.map((name) => (name === 'after' && !frame.exact ? 'After (preview)' : capitalised(name))));
    ends.forEach((box, i) => (box.value = Number(range[i].toPrecision(5))));
    put(legend, h('span', {}, frame.sensor ? 'Depth, as stored' : 'Depth, in levels'),
      DEPTH.legend([range[0], (range[0] + range[1]) / 2, range[1]].map(brief))).hidden = false;
  }

  function showValues(place) {
    readout.hidden = !place?.every((part) => part >= 0 && part < 1);
    if (readout.hidden) return;
    const row = (name) => {
      const { data, width, height } = frame.arrays[name];
      const value = data[Math.floor(place[1] * height) * width + Math.floor(place[0] * width)];
      return [capitalised(name), frame.sensor && !(value > 0 && value < Infinity) ? 'no reading' : brief(value)];
    };
    put(readout, facts(['before', 'after', 'truth'].filter((name) => frame.arrays[name]).map(row)));
  }

  function show(reply) {
    frame = reply;
    const { before, after, truth } = frame.arrays;
    const size = ({ width, height }) => `${fixed(width)} × ${fixed(height)}`;
    showSubtitle(`${before.width === after.width ? '' : `${size(before)} → `}${size(after)} px`);
    showCommands([{ text: frame.command }]);
    if (!wipe) {
      wipe = new Wipe(scene, after.width, after.height, showValues);
      scene.append(legend, readout);
      const names = { guide: 'Guide', before: 'Before', after: 'After', ...(truth && { truth: 'Truth' }) };
      put(choices, ['Left', 'Right'].map((label, i) => field(label, segmented(names, sides[i], (name) => {
        sides[i] = name;
        paint();
      }))));
    }
    // The colours stay as they are from frame to frame.
    range ??= frame.range;
    paintPicture(guide, frame.arrays.guide);
    put(results, summary(frame));
    paint();
  }

  const parameters = () => ({ ...options.values, frame: track.value });
  const preview = latest(async (signal) => {
    show(await ask('frame', { ...parameters(), preview: 1 }, signal));
    // Even for an exact frame: it ends the run to an earlier one, and withdraws its error.
    settle();
  });
  const settle = latest(async (signal) => {
    if (frame.exact) return;
    const asked = parameters();
    const reply = await ask('frame', asked, signal);
    if (JSON.stringify(asked) === JSON.stringify(parameters())) show(reply);
  });
  const labelled = (option) => (option.name === 'qp' ? { ...option, label: 'QP' } : option);
  const options = new OptionControls(info.options.map(labelled), preview);

  function showPosition() {
    put(position, `Frame ${fixed(track.valueAsNumber + 1)} of ${fixed(Number(track.max) + 1)}`);
    track.style.setProperty('--part', `${(100 * track.value) / track.max}%`);
  }
  track.addEventListener('input', () => {
    showPosition();
    preview();
  });
  latest(async () => {
    const { frames } = await ask('length');
    track.max = frames - 1;
    timeline.hidden = frames < 2;
    showPosition();
  })();

  const setRange = (wanted) => {
    if (wanted[0] < wanted[1]) range = wanted;
    paint();
  };
  const ends = ['Low end', 'High end'].map((label) => h('input', {
    type: 'text', inputmode: 'decimal', 'aria-label': label,
    onchange: () => setRange(ends.map((box) => Number(box.value))),
  }));
  put(panel,
    section('Guide', guide),
    section('Wipe', choices, field('Colours', h('div', { class: 'buttons' }, ends, button('Reset', () => setRange(frame.range))))),
    section('Filter', options.elements(['strength', 'qp', 'fill'])),
    section('Result', results));
  preview();
}
