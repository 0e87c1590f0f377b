// The view of a slide, with or without its nuclei.
import { brief, facts, fixed, hint, put, section } from './dom.js';
import { L, boundsOf, pixelMap } from './pixel_map.js';
import { panel, showCommands, showSubtitle, stage } from './shell.js';
import { overview, scaleBar, tissueLayer } from './slide_layers.js';
import { showNuclei } from './slide_nuclei.js';

export function start(info) {
  const { width, height, mpp, slide } = info;
  const pixels = `${fixed(width)} × ${fixed(height)} px`;
  showSubtitle(info.result && slide?.name, pixels, mpp && `${brief(mpp[0])} µm/px`);
  // The bar for commands takes its room before the map is fitted.
  showCommands([{ text: info.command ?? '' }]);
  const map = pixelMap(stage, width, height, 3);
  if (slide) tissueLayer(info).addTo(map);
  else L.rectangle(boundsOf(width, height), { className: 'blank', interactive: false }).addTo(map);
  stage.append(overview(map, info), scaleBar(map, info));
  if (info.result) return showNuclei(map, info);

  const millimetres = (count, axis) => brief((count * mpp[axis]) / 1000);
  put(panel,
    section('Slide', facts([
      ['Format', slide.format],
      ['Pixels', pixels],
      ['Pixel size', mpp ? `${brief(mpp[0])} µm` : 'not recorded'],
      mpp && ['Size', `${millimetres(width, 0)} × ${millimetres(height, 1)} mm`],
    ])),
    section('Nuclei', hint(
      `None yet. Find them with the command below${mpp ? '' : ', with --mpp added'}, and view its result.`)));
}
