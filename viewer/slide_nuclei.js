// A slide's nuclei: the overlay, one nucleus's measurements, and a region's sizes and grade.
import { ask } from './api.js';
import { histogram } from './charts.js';
import { SIZE, Scale } from './colour.js';
import { button, capitalised, facts, field, fixed, h, hint, put, section, segmented } from './dom.js';
import { OptionControls } from './options.js';
import { L, canvasLayer, toLatLng, toPixel } from './pixel_map.js';
import { latest, panel, showCommands, stage } from './shell.js';
import { AREAS, colourOf, ellipseLayer, loadPicture } from './slide_layers.js';
import { Regions } from './slide_regions.js';

/** Ellipses or, when they would be too small or are not wanted, a map; and the legend of either. */
function overlay(map, info, mapParameters) {
  const { share_colours: shares, density_colours: densities, most_density: most } = info.result;
  const ellipses = ellipseLayer(info);
  const canvas = h('canvas', { class: 'nuclei-map' });
  const picture = canvasLayer(canvas, info.width, info.height, { pane: 'tilePane', zIndex: 2, opacity: 0.8 });
  const legend = stage.appendChild(h('div', { class: 'floating key', hidden: '' }));
  let [shown, kind, above, painted] = ['nuclei', 'enlarged', undefined, ''];

  const repaint = latest(async (signal) => {
    const parameters = { ...mapParameters(), ...(kind === 'enlarged' && { above: above ?? 0 }) };
    const key = JSON.stringify(parameters);
    if (key !== painted) await loadPicture(canvas, 'map', parameters, signal);
    painted = key;
  });
  function update() {
    const near = Math.round(map.getZoom()) >= ellipses.options.minZoom;
    const asMap = shown === 'map' || (shown === 'nuclei' && !near);
    map[shown === 'nuclei' ? 'addLayer' : 'removeLayer'](ellipses);
    map[asMap ? 'addLayer' : 'removeLayer'](picture);
    if (asMap && above !== undefined) repaint();
    legend.hidden = shown === 'none' || (asMap && !above);
    const [title, scale, labels] = !asMap
      ? ['Area, µm²', SIZE, AREAS.map(String)]
      : kind === 'enlarged'
        ? [`Share of nuclei over ${fixed(above, 1)} µm²`, new Scale(shares), ['0%', '50%', '100%']]
        : ['Nuclei per mm²', new Scale(densities), ['0', fixed(most / 2), `${fixed(most)}+`]];
    put(legend, h('span', {}, title), scale.legend(labels));
  }
  map.on('zoomend', update);
  update();
  const choose = (set) => (value) => {
    set(value);
    update();
  };
  return {
    element: section('Overlay',
      field('Show', segmented({ nuclei: 'Nuclei', map: 'Map', none: 'None' }, shown, choose((it) => (shown = it)))),
      field('Map of', segmented({ enlarged: 'Enlarged', density: 'Density' }, kind, choose((it) => (kind = it))))),
    /** Takes the area over which nuclei are enlarged. */
    follow: choose((area) => (above = area)),
  };
}

function showNucleus(map, info, nucleus) {
  const { x, y, semi_major: major, semi_minor: minor, angle } = nucleus;
  const outline = Array.from({ length: 48 }, (_, i) => {
    const [along, across] = [major * Math.cos((i * Math.PI) / 24), minor * Math.sin((i * Math.PI) / 24)];
    const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
    return toLatLng([x + along * cos - across * sin, y + along * sin + across * cos]);
  });
  const mark = L.polygon(outline, { className: 'picked', interactive: false, smoothFactor: 0 }).addTo(map);
  const [scale, unit] = info.mpp[0] === info.mpp[1] ? [2 * info.mpp[0], 'µm'] : [2, 'px'];
  const table = facts([
    ['Area', `${fixed(nucleus.area, 2)} µm²`],
    ['Axes', `${fixed(major * scale, 1)} × ${fixed(minor * scale, 1)} ${unit}`],
    ['Eccentricity', fixed(nucleus.eccentricity, 2)],
    ['Haematoxylin', fixed(nucleus.haematoxylin, 2)],
    ['Score', fixed(nucleus.score, 2)],
    ['Centre', `${x.toFixed(1)}, ${y.toFixed(1)} px`],
  ]);
  L.popup({ closeButton: false, minWidth: 200 })
    .setLatLng([mark.getBounds().getNorth(), x])
    .setContent(table)
    .on('remove', () => mark.remove())
    .openOn(map);
}

function sizes(statistics) {
  const { counted, area, grade } = statistics;
  return [
    h('p', { class: 'figure' }, h('strong', { id: 'count' }, fixed(counted)), counted === 1 ? 'nucleus' : 'nuclei'),
    area && histogram(area, AREAS.at(-1), colourOf, grade && statistics.enlarged_above),
    area && facts([
      ['Median area', `${fixed(area.median, 1)} µm²`],
      ['Quartiles', `${fixed(area.p25, 1)} – ${fixed(area.p75, 1)} µm²`],
    ]),
  ].filter(Boolean);
}

function gradeOf({ grade, grade_failure: failure, enlarged_above: above, warnings }) {
  if (!grade) {
    return [hint(failure ? `${capitalised(failure)}.` : 'For a grade, mark a region as normal tissue, or give the normal area.')];
  }
  return [
    h('p', { class: 'figure' }, h('strong', { id: 'grade' }, String(grade.grade)), 'of 3, by nuclear size alone'),
    facts([
      [`Over ${fixed(above, 1)} µm²`, `${fixed(grade.enlarged)} nuclei, ${fixed(100 * grade.share, 1)}%`],
      grade.normal_nuclei > 0 && ['Normal area', `${fixed(grade.normal_area, 1)} µm², from ${fixed(grade.normal_nuclei)}`],
    ]),
    ...warnings.map((text) => h('p', { class: 'warning' }, `${capitalised(text)}.`)),
  ];
}

/** A form, so that the browser streams the file to the disk however long it is. */
function downloadNuclei(region) {
  const form = h('form', { method: 'post', action: 'api/geojson', target: '_blank', hidden: '' },
    h('input', { type: 'hidden', name: 'region', value: region }));
  document.body.appendChild(form).submit();
  form.remove();
}

function downloadOutline(name, geometry) {
  const properties = { objectType: 'annotation', name };
  const feature = JSON.stringify({ type: 'Feature', geometry: JSON.parse(geometry), properties });
  const href = URL.createObjectURL(new Blob([feature], { type: 'application/geo+json' }));
  h('a', { href, download: `${name.toLowerCase().replace(' ', '-')}.geojson` }).click();
  URL.revokeObjectURL(href);
}

export function showNuclei(map, info) {
  const [sizesBox, gradeBox, exports] = [h('div', {}, hint('Counting…')), h('div'), h('div', { class: 'buttons' })];
  const heading = h('span', {}, 'Sizes');
  // The map covers the whole slide, whichever region is counted.
  let mapParameters = {};
  const layers = overlay(map, info, () => mapParameters);

  const count = latest(async (signal) => {
    const { selected } = regions;
    const region = regions.geojson([selected]);
    const normal = regions.geojson(regions.all.filter((it) => it.normal));
    const values = { ...options.values };
    // Normal tissue takes the place of a normal area.
    if (normal) delete values['normal-area'];
    normalArea.hidden = Boolean(normal);
    try {
      const statistics = await ask('statistics', { ...values, 'grade-region': region, 'normal-region': normal }, signal);
      put(heading, `${selected.name}${regions.mayMeetNormal(selected) ? ', less any normal tissue' : ''}`);
      put(sizesBox, sizes(statistics));
      put(gradeBox, gradeOf(statistics));
      put(exports,
        button('Nuclei', () => downloadNuclei(region)),
        button('Outline', () => downloadOutline(selected.name, region), { disabled: !region && '' }));
      showCommands([{ text: statistics.command }]);
      mapParameters = values;
      layers.follow(statistics.enlarged_above ?? (await ask('statistics', values, signal)).enlarged_above);
    } catch (error) {
      if (!signal.aborted) [sizesBox, gradeBox, exports].forEach((box) => put(box));
      throw error;
    }
  });
  const regions = new Regions(map, info, count);
  const labelled = (option) => ({ ...option, unset: 'none', label: capitalised(option.name.replace('grade-', '').replace('-', ' ')) });
  const options = new OptionControls(info.result.options.map(labelled), count);
  const [normalArea, more] = options.elements(['normal-area']);

  let clicked;
  const pick = latest(async (signal) => {
    const { nucleus } = await ask('nucleus', clicked, signal);
    if (nucleus) showNucleus(map, info, nucleus);
  });
  map.on('click', ({ latlng }) => {
    const [x, y] = toPixel(latlng).map(Math.floor);
    if (regions.drawing || x < 0 || y < 0 || x >= info.width || y >= info.height) return;
    clicked = { x, y };
    pick();
  });

  put(panel,
    layers.element,
    section('Regions', regions.element),
    section(heading, sizesBox, field('Export as GeoJSON', exports)),
    section('Grade', gradeBox, normalArea, more));
  count();
}
