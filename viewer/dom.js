// Building the page. Strings always become text nodes, never markup.

/** @typedef {Node | string | null | undefined | false} Child */

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith('on')) element.addEventListener(name.slice(2), value);
    else if (value !== false && value !== undefined) element.setAttribute(name, value);
  }
  return put(element, ...children);
}

/**
 * An HTML element. Attributes that start with "on" are listeners.
 * @param {string} tag
 * @param {Record<string, any>} [attributes]
 * @param {...(Child | Child[])} children
 * @returns {any}
 */
export const h = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

/** The same for SVG. */
export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

/**
 * Replaces an element's children.
 * @param {Element} element
 * @param {...(Child | Child[])} children
 */
export function put(element, ...children) {
  element.replaceChildren(...children.flat().filter(Boolean));
  return element;
}

export const section = (title, ...children) => h('section', {}, h('h2', {}, title), ...children);
export const hint = (text) => h('p', { class: 'hint' }, text);
export const button = (label, onclick, attributes = {}) =>
  h('button', { type: 'button', onclick, ...attributes }, label);
export const field = (label, control) =>
  h('div', { class: 'field' }, h('span', {}, label), control);

/**
 * Rows of a label and values.
 * @param {(string[] | false | undefined)[]} rows
 * @param {string[]} [heads] of the values' columns
 */
export function facts(rows, heads = undefined) {
  const row = ([label, ...values]) =>
    h('tr', {}, h('th', { scope: 'row' }, label), values.map((value) => h('td', {}, value)));
  const head = heads && h('tr', {}, ['', ...heads].map((text) => h('th', { scope: 'col' }, text)));
  return h('table', { class: 'facts' }, head, rows.filter(Boolean).map(row));
}

/**
 * Buttons of which one is pressed. The element's `select(value)` presses one without a call.
 * @param {Record<string, string>} labels by value
 * @param {string} first
 * @param {(value: string) => void} onChange
 */
export function segmented(labels, first, onChange) {
  const group = h('div', { class: 'segmented', role: 'group' });
  group.select = (value) => {
    for (const each of group.children) each.setAttribute('aria-pressed', each.value === value);
  };
  for (const [value, label] of Object.entries(labels)) {
    const press = () => {
      group.select(value);
      onChange(value);
    };
    group.append(button(label, press, { value }));
  }
  group.select(first);
  return group;
}

/** With so many decimals, or a dash for what has no value. */
export const fixed = (value, digits = 0) =>
  Number.isFinite(value)
    ? value
        .toLocaleString('en', { minimumFractionDigits: digits, maximumFractionDigits: digits })
        .replace(/^-(?=[0.]*$)/, '')
        .replace('-', '−')
    : '–';

/** With three digits or so, whatever the size. */
export const brief = (value) =>
  Math.abs(value) < 100 ? String(Number(value.toPrecision(3))).replace(/^-/, '−') : fixed(value);

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/**
 * Calls `onPoint` as the main button goes down on the element, and as it is then dragged.
 * @param {HTMLElement} element
 * @param {(event: PointerEvent) => void} onPoint
 */
export function onDrag(element, onPoint) {
  element.addEventListener('pointerdown', (event) => {
    if (event.button !== 0) return;
    element.setPointerCapture(event.pointerId);
    onPoint(event);
  });
  element.addEventListener('pointermove', (event) => {
    if (element.hasPointerCapture(event.pointerId)) onPoint(event);
  });
}
