// Controls for the options of a method, from what its option table says of them.
import { button, capitalised, clamp, h, segmented } from './dom.js';

/**
 * @typedef {object} Option
 * @property {string} name
 * @property {string} help
 * @property {string} value empty if the method chooses
 * @property {{min: number, max: number, whole?: boolean, knee?: number}} [range]
 * @property {string} [choices] as in "a|b"; empty for a flag
 * @property {string} [label] in place of the name
 * @property {string} [unset] stands for an empty value
 */

const STEPS = 200;

/** Between a slider's steps and values: even below a knee, and logarithmic above it. */
function scaleOf({ range: { min, max, whole, knee }, value }) {
  knee ??= min || Number(value) || (max > 1e6 ? 1e-6 : max > 100 ? 10 : max);
  const [low, high] = [min, max].map((end) => Math.asinh(end / knee));
  return {
    stepOf: (number) => (STEPS * (Math.asinh(number / knee) - low)) / (high - low),
    valueAt(step) {
      const exact = knee * Math.sinh(low + ((high - low) * step) / STEPS);
      const short = Number(exact.toPrecision(2));
      return clamp(whole ? Math.round(short) : short, min, max);
    },
  };
}

/**
 * A slider with a box for the number. `set` is given '' to go back to the default.
 * @param {Option} option
 * @param {(value: string) => void} set
 */
export function slider(option, set) {
  const label = option.label ?? capitalised(option.name.replaceAll('-', ' '));
  const scale = scaleOf(option);
  const track = h('input', { type: 'range', max: STEPS, 'aria-label': label, name: option.name });
  const box = h('input', { type: 'text', inputmode: 'decimal', 'aria-label': `${label}, as a number` });
  const reset = button('↺', () => set(''), { class: 'reset', 'aria-label': `Reset ${label}` });
  track.addEventListener('input', () => set(String(scale.valueAt(track.valueAsNumber))));
  box.addEventListener('change', () => set(box.value.trim().replace('−', '-')));
  const element = h('div', { class: 'slider', title: option.help }, h('span', {}, label), reset, box, track);
  const show = (value, own) => {
    // Floats come back with more digits than they were given.
    const text = own || value === '' ? value : String(Number(Number(value).toPrecision(6)));
    if (own || document.activeElement !== box) box.value = text;
    box.placeholder = option.unset ?? 'auto';
    if (text === '' || scale.valueAt(track.valueAsNumber) !== Number(text)) {
      track.value = scale.stepOf(Number(text) || option.range.min);
    }
    track.style.setProperty('--part', `${(100 * track.valueAsNumber) / STEPS}%`);
    element.classList.toggle('unset', text === '');
    reset.hidden = !own;
  };
  return { element, show };
}

function choice(option, set) {
  const labels = Object.fromEntries(option.choices.split('|').map((name) => [name, name]));
  const group = segmented(labels, option.value, set);
  const element = h('div', { class: 'field', title: option.help }, h('span', {}, capitalised(option.name)), group);
  return { element, show: group.select };
}

function flag(option, set) {
  const box = h('input', { type: 'checkbox', role: 'switch', onchange: () => set(String(box.checked)) });
  const element = h('label', { class: 'field', title: option.help }, h('span', {}, capitalised(option.name)), box);
  return { element, show: (value) => (box.checked = value === 'true') };
}

export class OptionControls {
  /** What the user has set, by name. @type {Record<string, string>} */
  values = {};
  #controls = new Map();
  #defaults = {};

  /**
   * @param {Option[]} options
   * @param {() => void} onChange
   */
  constructor(options, onChange) {
    for (const option of options) {
      const make = option.range ? slider : option.choices ? choice : flag;
      const set = (value) => {
        this.set(option.name, value);
        onChange();
      };
      this.#controls.set(option.name, make(option, set));
    }
    this.showDefaults(options);
  }

  set(name, value) {
    if (value === '') delete this.values[name];
    else this.values[name] = value;
    this.#show(name);
  }

  /** Takes the values that the method gave to the options that are not set. */
  showDefaults(options) {
    for (const { name, value } of options) {
      if (!(name in this.values)) this.#defaults[name] = value;
      this.#show(name);
    }
  }

  /** The named options' controls, and then the rest, folded away. */
  elements(first = [...this.#controls.keys()]) {
    const of = (names) => names.map((name) => this.#controls.get(name).element);
    const rest = [...this.#controls.keys()].filter((name) => !first.includes(name));
    return [...of(first), rest.length > 0 && h('details', {}, h('summary', {}, 'More options'), of(rest))];
  }

  #show(name) {
    this.#controls.get(name).show(this.values[name] ?? this.#defaults[name], name in this.values);
  }
}
