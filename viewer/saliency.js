// The saliency workbench: one model or two, on a photo or through a data set.
import { ask } from './api.js';
import { curve } from './charts.js';
import { paintPicture } from './colour.js';
import { button, facts, field, fixed, h, hint, put, section, segmented } from './dom.js';
import { OptionControls } from './options.js';
import { ModelPanels, figure } from './saliency_panels.js';
import { latest, panel, showCommands, showSubtitle, stage } from './shell.js';

const SCORES = {
  mean_f_thesis: 'Mean F',
  max_f_thesis: 'Max F',
  weighted_f: 'Weighted F',
  s_measure: 'S-measure',
  dice: 'Dice',
  mae: 'MAE',
};

/** Steps through a data set's photos. */
function chooser(names, onChange) {
  const list = h('select', { 'aria-label': 'Photo', onchange: () => onChange(list.selectedIndex) });
  for (const name of names) list.append(h('option', {}, name));
  const step = (by) => () => {
    list.selectedIndex = (list.selectedIndex + by + names.length) % names.length;
    onChange(list.selectedIndex);
  };
  return h('div', { class: 'chooser' },
    button('‹', step(-1), { 'aria-label': 'Previous photo' }), list, button('›', step(1), { 'aria-label': 'Next photo' }));
}

export function start(info) {
  const grid = stage.appendChild(h('div', { class: 'workbench' }));
  const truth = h('canvas', { class: 'truth' });
  const [energy, scores, controls] = [h('div', { class: 'curves' }), h('div', { class: 'scores' }), h('div')];
  const shared = [
    figure('Truth', [truth, hint('No mask. Give one with --truth.')]),
    figure('Energy', energy),
    figure('Scores', scores),
  ];
  let index = 0;
  let image;
  let wholeSet = false;

  const models = ['A', 'B'].map((name) => ({
    name,
    panels: new ModelPanels(),
    options: new OptionControls(info.options, () => {
      wholeSet = false;
      update();
    }),
  }));
  models[1].options.set('model', 'nltv');
  let shown = [models[0]];

  /** Asks the route for each model, unless its last reply was for the same parameters. */
  const refresh = (route, more, signal) => Promise.all(shown.map(async (model) => {
    const parameters = { ...model.options.values, ...more, ...(model !== models[0] && { second: 1 }) };
    const key = JSON.stringify(parameters);
    if (model[route]?.key !== key) model[route] = { ...(await ask(route, parameters, signal)), ...more, key };
  }));

  const update = latest(async (signal) => {
    if (image?.index !== index) image = { index, ...(await ask('image', { image: index }, signal)) };
    await refresh('run', { image: image.index }, signal);
    show(false);
    if (!wholeSet) return;
    await refresh('scores', {}, signal);
    show(wholeSet);
  });

  const ready = () => shown.filter((model) => model.run && model.run.image === image.index);

  function showEnergy() {
    const size = [energy.clientWidth, Math.floor(energy.clientHeight / shown.length)];
    put(energy, ready().map((model) => h('div', { class: model.name }, curve(model.run.arrays.energy.data, ...size))));
  }

  function show(withSet) {
    const two = shown.length > 1;
    showSubtitle(info.images.length > 1 && `${image.index + 1} of ${fixed(info.images.length)}`,
      `${fixed(image.width)} × ${fixed(image.height)} px`);
    truth.hidden = !image.arrays.truth;
    if (image.arrays.truth) paintPicture(truth, image.arrays.truth);
    const columns = [];
    for (const { name, run, scores: ofSet, panels, options } of ready()) {
      if (panels.result !== run) panels.show(image, run);
      options.showDefaults(run.options);
      columns.push({ ...run, head: two ? name : 'Photo', label: two ? name : '$' });
      if (withSet && ofSet) columns.push({ ...ofSet, head: two ? `${name}, all` : 'All', label: two ? `${name}, all` : 'All' });
    }
    const scored = columns.filter((column) => column.scores);
    const rows = Object.entries(SCORES).map(([key, label]) => [label, ...scored.map((it) => fixed(it.scores[key], 3))]);
    const failures = scored.find((column) => column.failures?.length)?.failures;
    put(scores,
      scored.length > 0 ? facts(rows, scored.length > 1 ? scored.map((it) => it.head) : undefined) : hint('Scores need a mask.'),
      failures && h('p', { class: 'warning' }, `${failures.length} left out: ${failures[0]}`));
    showCommands(columns.map(({ label, command }) => ({ label, text: command })));
    showEnergy();
  }

  function edit(name) {
    const { options } = models.find((model) => model.name === name);
    controls.className = shown.length > 1 ? name : '';
    put(controls, options.elements());
  }
  const tabs = segmented({ A: 'Model A', B: 'Model B' }, 'A', edit);
  const editing = field('Edit', tabs);

  function compare(two) {
    shown = models.slice(0, two ? 2 : 1);
    grid.classList.toggle('two', two);
    for (const { name, panels } of shown) {
      for (const tag of panels.tags) put(tag, name).className = `tag ${name}`;
    }
    put(grid, shown.flatMap((model) => model.panels.figures), shared);
    editing.hidden = !two;
    tabs.select(shown.at(-1).name);
    edit(shown.at(-1).name);
    update();
  }

  const choose = (chosen) => {
    index = chosen;
    update();
  };
  const scoreAll = () => {
    wholeSet = true;
    update();
  };
  const twoModels = h('input', { type: 'checkbox', role: 'switch', onchange: () => compare(twoModels.checked) });
  put(panel,
    info.images.length > 1 && section('Data set', chooser(info.images, choose),
      info.masks > 1 && h('div', { class: 'buttons' }, button(`Score all ${fixed(info.masks)}`, scoreAll))),
    section('Compare', h('label', { class: 'field' }, h('span', {}, 'Two models side by side'), twoModels), editing),
    section('Options', controls));
  new ResizeObserver(showEnergy).observe(energy);
  compare(false);
}
