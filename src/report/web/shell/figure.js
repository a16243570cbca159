// Figures drawn by Vega. Users' text reaches it only as data, never inside an expression.
'use strict';

// Okabe and Ito's colours, without their yellow. Dashes and shapes repeat what the colours say.
const COLOURS = ['#0072b2', '#d55e00', '#009e73', '#cc79a7', '#e69f00', '#56b4e9', '#000000', '#8c8c8c'];
const DASHES = [[1, 0], [6, 2], [2, 2], [8, 2, 2, 2], [4, 4], [10, 3], [1, 3]];
const SHAPES = ['circle', 'square', 'triangle-up', 'diamond', 'triangle-down', 'cross', 'triangle-right'];
const FONT = 'Helvetica, Arial, sans-serif';
const FIGURE_WIDTH = 540;

const CHART_STYLE = {
  background: '#fff',
  axis: {
    labelFont: FONT, titleFont: FONT, labelFontSize: 12, titleFontSize: 13, titleFontWeight: 'normal',
    domainColor: '#222', tickColor: '#222', gridColor: '#e6e6e6', labelPadding: 3, titlePadding: 7,
    labelLimit: 0,
  },
  legend: {
    labelFont: FONT, titleFont: FONT, labelFontSize: 12, titleFontSize: 12, titleFontWeight: 'normal',
    labelLimit: 0,
  },
  text: { font: FONT, fontSize: 12 },
};

const hasCharts = () => typeof vega !== 'undefined';
const figures = parent => add(parent, 'div', '', 'figures');
const cycle = (styles, index) => styles[index % styles.length];

// A scale that is a table.
const lookup = (name, domain, range) => ({ name, type: 'ordinal', domain, range });

// Vega's encodings, from {channel: 'field'}, {channel: ['scale', 'field']} and constants.
// A third item names a field with an offset in pixels.
function encode(fields, constants = {}) {
  const channels = {};
  for (const [channel, field] of Object.entries(fields)) {
    channels[channel] = Array.isArray(field) ? { scale: field[0], field: field[1], offset: field[2] && { field: field[2] } } : { field };
  }
  for (const [channel, value] of Object.entries(constants)) channels[channel] = { value };
  return { enter: channels };
}

async function saveSvg(view, name) {
  const link = document.createElement('a');
  link.href = URL.createObjectURL(new Blob([await view.toSVG()], { type: 'image/svg+xml' }));
  link.download = `${slug(name)}.svg`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}

// Draws any Vega specification. `name` is that of the saved file.
function figure(parent, { name, caption, wide }, specification) {
  if (!hasCharts()) return;
  const element = add(parent, 'figure', '', wide ? 'wide' : '');
  const canvas = add(element, 'div');
  const button = add(add(element, 'figcaption', `${caption} `), 'button', 'Save as SVG');
  const whole = { padding: 6, description: caption, ...specification };
  const view = new vega.View(vega.parse(whole, CHART_STYLE), { renderer: 'svg', container: canvas });
  view.error = error => showFailure(element, error);
  button.onclick = () => saveSvg(view, name);
  page.drawings.push(view.runAsync());
}

// A key to series, each {label, style}, in rows that fit the figure. `symbol` is 'line', 'point' or 'area'.
function legendOf(series, symbol) {
  const styles = series.map(one => one.style);
  const labels = series.map(one => shorten(one.label));
  const entryWidth = 6.5 * greatest(labels.map(label => label.length)) + (symbol === 'line' ? 42 : 28);
  const symbols = {
    line: { stroke: 'colour', strokeDash: 'dash', symbolType: 'stroke', symbolSize: 600, symbolStrokeWidth: 2, clipHeight: 12 },
    point: { fill: 'colour', shape: 'shape', symbolSize: 70, symbolStrokeWidth: 0 },
    area: { fill: 'colour', symbolType: 'square', symbolSize: 130, symbolStrokeWidth: 0 },
  };
  return {
    scales: [
      lookup('colour', styles, series.map(one => one.colour ?? cycle(COLOURS, one.style))),
      lookup('dash', styles, styles.map(style => cycle(DASHES, style))),
      lookup('shape', styles, styles.map(style => cycle(SHAPES, style))),
      lookup('label', styles, labels),
    ],
    legends: series.length < 2 && symbol !== 'area' ? [] : [{
      ...symbols[symbol], orient: 'top', direction: 'horizontal', offset: 8, columnPadding: 12,
      columns: Math.max(1, Math.floor((FIGURE_WIDTH - 60) / entryWidth)),
      encode: { labels: { update: { text: { scale: 'label', field: 'value' } } } },
    }],
  };
}
