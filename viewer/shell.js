// The frame that every view sits in: its title, notices, errors, commands and sign of work.
import { button, capitalised, h, put } from './dom.js';

export const stage = document.getElementById('stage');
export const panel = document.getElementById('panel');

/** How long a task may run, in milliseconds, before it gives way to a newer one. */
const PATIENCE = 400;

export function showTitle(title) {
  document.title = `${title} – Smalti`;
  put(document.getElementById('title'), title);
}

/** @param {(string | false | undefined)[]} parts */
export function showSubtitle(...parts) {
  put(document.getElementById('subtitle'), parts.filter(Boolean).join('  ·  '));
}

export function showNotices(notices) {
  put(document.getElementById('notices'), notices.map((text) => h('p', {}, capitalised(text))));
}

/** @param {{label?: string, text: string}[]} commands */
export function showCommands(commands) {
  const row = ({ label = '$', text }) => {
    const copy = button('Copy', async () => {
      await navigator.clipboard.writeText(text);
      put(copy, 'Copied');
      setTimeout(() => put(copy, 'Copy'), 1500);
    });
    return h('div', {}, h('span', {}, label), h('code', { tabindex: 0 }, text), copy);
  };
  put(document.getElementById('commands'), commands.map(row));
}

const errors = new Map();

/**
 * Shows a message until its owner withdraws it.
 * @param {any} owner
 * @param {string} [message]
 */
export function showError(owner, message) {
  errors.delete(owner);
  if (message) errors.set(owner, message);
  const element = put(document.getElementById('error'), capitalised([...errors.values()].pop() ?? ''));
  element.hidden = errors.size === 0;
}

let working = 0;

/** Has the page show that it is at work until the promise settles. */
export function busy(promise) {
  const count = (change) => document.body.setAttribute('aria-busy', (working += change) > 0);
  count(1);
  return promise.finally(() => count(-1));
}

/**
 * A function that runs the task, one run at a time. Calls during a run ask for one more, and abort
 * the run if it is slow. So a slider gets quick results as it moves, and always the last.
 * @param {(signal: AbortSignal) => Promise<void>} task
 */
export function latest(task) {
  let running;
  let wanted = false;
  async function loop() {
    while (wanted) {
      wanted = false;
      const controller = (running = new AbortController());
      const timer = setInterval(() => wanted && controller.abort(), PATIENCE);
      try {
        await task(controller.signal);
        showError(task);
      } catch (error) {
        if (!controller.signal.aborted) showError(task, error.message);
      }
      clearInterval(timer);
    }
    running = undefined;
  }
  return () => {
    wanted = true;
    if (!running) busy(loop());
  };
}
