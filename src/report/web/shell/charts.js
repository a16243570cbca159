// The kinds of chart. Each takes {name, caption, x, y, series}: `x` and `y` as in axes.js, and series
// of {label, style, points}. `style` is a number that picks the colour, dash and shape.
'use strict';

const AT = { x: ['x', 'x'], y: ['y', 'y'] };
const COLOURED = ['colour', 'style'];

function rowsOf(series) {
  return series.flatMap(({ style, points }) =>
    points.filter(p => Number.isFinite(p.x) && Number.isFinite(p.y)).map(p => ({ ...p, style })));
}

const perSeries = mark => ({
  type: 'group',
  from: { facet: { name: 'one', data: 'rows', groupby: 'style' } },
  marks: [{ ...mark, from: { data: 'one' } }],
});

// `data` has the `rows`, and other tables that the marks use. Fields x2 and y2 widen the axes.
function plot(parent, chart, symbol, data, marks) {
  if (!hasCharts() || !data.rows.length) return;
  const all = Object.values(data).flat();
  const axes = ['x', 'y'].map(name => axisOf(name, chart[name], all.flatMap(row => [row[name], row[`${name}2`]])));
  const { scales, legends } = legendOf(chart.series, symbol);
  figure(parent, chart, {
    width: FIGURE_WIDTH, height: chart.height ?? 260, autosize: { type: 'fit-x', contains: 'padding' },
    data: Object.entries(data).map(([name, values]) => ({ name, values })),
    scales: [...scales, ...axes.flatMap(axis => [axis.scale, axis.labels])],
    axes: axes.map(axis => axis.axis), legends: chart.legend === false ? [] : legends, marks,
  });
}

// Points are {x, y}. `interpolate` may be 'step-after' or 'step-before'.
function lineChart(parent, chart) {
  const line = encode({ ...AT, stroke: COLOURED, strokeDash: ['dash', 'style'] },
    { strokeWidth: 1.7, strokeJoin: 'round', interpolate: chart.interpolate ?? 'linear' });
  plot(parent, chart, 'line', { rows: rowsOf(chart.series) }, [perSeries({ type: 'line', encode: line })]);
}

// The direction of a chart's values, and the other one. Categories on `y` lay it on its side.
const directions = chart => (chart.y.categories ? ['x', 'y'] : ['y', 'x']);

// Moves the series apart at each category or tick, so that their bars do not overlap.
function dodged(chart) {
  const [, across] = directions(chart);
  const { categories, ticks } = chart[across];
  const count = chart.series.length;
  const step = categories && !chart.aligned ? Math.min(across === 'x' ? 0.1 : 0.22, 0.75 / count) : 0;
  const pixels = ticks ? Math.min(6, 120 / ticks.length / count) : 0;
  return chart.series.map((one, i) => {
    const place = i - (count - 1) / 2;
    return { ...one, points: one.points.map(p => ({ ...p, [across]: p[across] + step * place, shift: pixels * place })) };
  });
}

// Points are {x, y, low, high, inner: [low, high], hollow, tip}; all but the first two may be left out.
// `joined` draws lines between them, and `zero` a line at zero.
function pointChart(parent, chart) {
  const [along] = directions(chart);
  const rows = rowsOf(dodged(chart));
  const span = (row, [from, to]) => ({ x: row.x, y: row.y, shift: row.shift, style: row.style, [along]: from, [`${along}2`]: to });
  const data = {
    rows,
    bars: rows.filter(row => Number.isFinite(row.low) && Number.isFinite(row.high)).map(row => span(row, [row.low, row.high])),
    boxes: rows.filter(row => row.inner).map(row => span(row, row.inner)),
    hollow: rows.filter(row => row.hollow),
    zero: chart.zero ? [{ [along]: 0 }] : [],
  };
  const at = { ...AT, x: ['x', 'x', 'shift'] };
  const bar = strokeWidth => encode({ ...at, [`${along}2`]: [along, `${along}2`], stroke: COLOURED }, { strokeWidth });
  const point = { ...at, shape: ['shape', 'style'], stroke: COLOURED, tooltip: 'tip' };
  const zero = encode({ [along]: [along, along] }, { stroke: '#222', [along === 'x' ? 'y' : 'x']: 0 });
  zero.enter[along === 'x' ? 'y2' : 'x2'] = { signal: along === 'x' ? 'height' : 'width' };
  plot(parent, chart, 'point', data, [
    { type: 'rule', from: { data: 'zero' }, encode: zero },
    ...(chart.joined ? [perSeries({ type: 'line', encode: encode({ ...at, stroke: COLOURED, strokeDash: ['dash', 'style'] }, { strokeWidth: 1.5 }) })] : []),
    { type: 'rule', from: { data: 'bars' }, encode: bar(1.2) },
    { type: 'rule', from: { data: 'boxes' }, encode: bar(7) },
    { type: 'symbol', from: { data: 'rows' }, encode: encode({ ...point, fill: COLOURED }, { size: 42, strokeWidth: 1 }) },
    { type: 'symbol', from: { data: 'hollow' }, encode: encode(point, { size: 42, strokeWidth: 1.4, fill: '#fff' }) },
  ]);
}

// Stacks the series, whose points match one for one: bars if `y` has categories, and else areas.
function stackChart(parent, chart) {
  const [along] = directions(chart);
  const totals = [];
  const rows = rowsOf(chart.series.map(one => ({
    ...one,
    points: one.points.map((p, i) => {
      const below = totals[i] ?? 0;
      totals[i] = below + p[along];
      return { ...p, [along]: totals[i], [`${along}2`]: below, ...(along === 'x' && { y: p.y - 0.32, y2: p.y + 0.32 }) };
    }),
  })));
  const area = { ...AT, y2: ['y', 'y2'], fill: COLOURED };
  const mark = along === 'x'
    ? { type: 'rect', from: { data: 'rows' }, encode: encode({ ...area, x2: ['x', 'x2'], tooltip: 'tip' }, { stroke: '#fff' }) }
    : perSeries({ type: 'area', encode: encode(area, { interpolate: chart.interpolate ?? 'linear' }) });
  plot(parent, chart, 'area', { rows }, [mark]);
}
