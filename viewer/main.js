// Asks the server which view it holds, and starts that view's module.
import { ask } from './api.js';
import { latest, showNotices, showTitle } from './shell.js';

latest(async () => {
  const info = await ask('info');
  showTitle(info.title);
  document.getElementById('caution').hidden = !['slide', 'volume'].includes(info.kind);
  showNotices(info.notices ?? []);
  const view = await import(`./${info.kind}.js`);
  view.start(info);
})();
