// A sweep's means, its gains, and its slowdown by flow size.
'use strict';

const MAX_GAIN_ROWS = 40;

// What the menu of metrics offers: the usual pairs, then each alone.
const metricChoices = [
  ...(hasMetric('jobs.iteration_ns')
    ? [{ label: 'jobs: iteration and exposed time', keys: ['jobs.iteration_ns', 'jobs.exposed_ns'] }] : []),
  { label: 'slowdown: mean and p99', keys: ['slowdown_avg', 'slowdown_p99'] },
  { label: 'FCT: mean and p99', keys: ['fct_avg_ns', 'fct_p99_ns'] },
  ...(hasMetric('fairness.convergence_ns')
    ? [{ label: 'fairness: convergence and Jain’s index', keys: ['fairness.convergence_ns', 'fairness.jain_index'] }] : []),
  ...unique(page.data.combinations.flatMap(one => Object.keys(one.groups.all?.metrics ?? {}))).map(key => ({ label: key, keys: [key] })),
];
const metricMenu = { label: 'Metric', options: metricChoices.map(choice => choice.label) };
const hasResults = ({ combinations }) => combinations.some(one => Number.isFinite(figuresOf(one, 'slowdown_avg').mean));

// Menus for the metric and for a value of each `fixed` axis. draw(grid, metric, combinations, words) makes a figure.
function slices(parent, fixed, offered, draw) {
  menus(parent, [offered, ...fixed.map(axis => ({ label: axis.name, options: axis.values }))], (body, [choice, ...picks]) => {
    const combinations = page.data.combinations.filter(one =>
      contenderOf(one).shown && fixed.every((axis, i) => one.values[axis.index] === axis.values[picks[i]]));
    const words = fixed.map((axis, i) => `${axis.name}=${axis.values[picks[i]]}`).join(', ');
    const grid = figures(body);
    for (const key of metricChoices[choice].keys) draw(grid, metricOf(key), combinations, words && ` at ${words}`);
    if (hasCharts() && !grid.children.length) note(body, 'There are no figures for this choice.');
  });
}

function contenderSeries(combinations, pointsOf) {
  return contenders.filter(one => one.shown)
    .map(one => ({ ...one, points: combinations.filter(combination => contenderOf(combination) === one).flatMap(pointsOf) }))
    .filter(one => one.points.length);
}

function meanPoint(combination, metric, group) {
  const figures = figuresOf(combination, metric.key, group);
  // With few seeds an interval reaches values that cannot occur.
  const low = figures.low === null ? null : Math.max(figures.low, Math.min(metric.axis.min, figures.mean));
  return { ...figures, low, hollow: figures.verdict === 'incomplete', tip: `${settingsOf(combination.values)}: ${meanCell(figures, metric.show)}` };
}

const meanCaption = (metric, words) => `${metric.name}${words}: the mean over the seeds, with its 95% interval, cut off at ${metric.axis.min}.`;

// Rising plain numbers get a true scale; anything else, such as 100G, is spaced evenly.
function placing({ name, values }) {
  const numbers = values.map(value => (/^-?[\d.]+$/.test(value) ? Number(value) : NaN));
  const steps = numbers.slice(1).map((number, i) => number - numbers[i]);
  const uneven = steps.every(step => step > 0) && (greatest(steps) > 1.01 * least(steps) || values.length > 20);
  return uneven
    ? { x: { title: name, log: 'auto', ticks: numbers }, at: value => Number(value), joined: true }
    : { x: { title: name, categories: values }, at: value => values.indexOf(value), joined: values.every(value => /^-?[\d.]/.test(value)) };
}

function meansAlong(parent, axis) {
  const { x, at, joined } = placing(axis);
  slices(parent, otherAxes.filter(other => other !== axis), metricMenu, (grid, metric, combinations, words) => pointChart(grid, {
    name: `${metric.name} by ${axis.name}`, caption: meanCaption(metric, words), x, y: metric.axis, joined,
    series: contenderSeries(combinations, combination => {
      const point = meanPoint(combination, metric);
      return { ...point, x: at(combination.values[axis.index]), y: point.mean };
    }),
  }));
}

// A row for each combination. The rows' labels make a legend needless.
function rowChart(grid, chart, combinations, labelOf, pointOf) {
  pointChart(grid, {
    ...chart, y: { categories: combinations.map(labelOf) }, height: 30 + 24 * combinations.length, aligned: true,
    series: contenderSeries(combinations, combination => ({ ...pointOf(combination), y: combinations.indexOf(combination) })),
  });
}

function meansAlone(parent) {
  slices(parent, [], metricMenu, (grid, metric, combinations) =>
    rowChart(grid, { name: metric.name, caption: meanCaption(metric, ''), x: metric.axis, legend: false }, combinations,
      combination => contenderOf(combination).label,
      combination => ({ ...meanPoint(combination, metric), x: figuresOf(combination, metric.key).mean })));
}

section({
  order: 20,
  title: 'Means',
  when: hasResults,
  draw(parent) {
    if (!otherAxes.length) meansAlone(parent);
    else menus(parent, [{ label: 'Along', options: otherAxes.map(axis => axis.name) }], (body, [i]) => meansAlong(body, otherAxes[i]));
  },
});

function gainPoint(combination, metric) {
  const figures = figuresOf(combination, metric.key);
  const [x, low, high] = [figures.gain, figures.gainLow, figures.gainHigh].map(share => 100 * (share ?? NaN));
  return { x, low, high, hollow: !['lower', 'higher'].includes(figures.verdict), tip: gainCell(figures) };
}

section({
  order: 30,
  title: 'Gains',
  when: data => data.baseline && contenders.length > 1 && hasResults(data),
  draw(parent, { baseline }) {
    // Axes move from the rows into menus until the rows fit.
    const free = [...otherAxes];
    const nRows = () => free.reduce((count, axis) => count * axis.values.length, contenders.filter(one => one.shown).length);
    while (free.length && nRows() > MAX_GAIN_ROWS) free.pop();
    const labelOf = combination => [contenderOf(combination).label, settingsOf(combination.values, free)].filter(Boolean).join(', ');
    slices(parent, otherAxes.slice(free.length), metricMenu, (grid, metric, combinations, words) => rowChart(grid, {
      name: `gain in ${metric.name}`, zero: true, legend: false,
      caption: `${metric.name}${words}, paired by seed, with 95% intervals. Right of zero is lower than the baseline. A hollow point is within noise, or lacks runs.`,
      x: { title: `${metric.name}: gain over ${shorten(baseline.value, 24)} (%)` },
    }, combinations.filter(one => contenderOf(one).label !== baseline.value), labelOf, one => gainPoint(one, metric)));
  },
});

function sizeChart(grid, metric, combinations, words) {
  const deciles = combination => Object.entries(combination.groups).filter(([name]) => name !== 'all');
  const rank = name => Number(name.slice(1));
  const sizes = new Map(combinations.flatMap(deciles).map(([name, group]) => [name, group.max_bytes]));
  const names = [...sizes.keys()].sort((a, b) => rank(a) - rank(b));
  // Where the traffic differs between the series, a decile has no one size.
  const agree = combinations.flatMap(deciles).every(([name, group]) => group.max_bytes === sizes.get(name));
  pointChart(grid, {
    name: `${metric.name} by size`, caption: meanCaption(metric, words), y: metric.axis, joined: true,
    x: agree ? { title: 'Flow size (largest of each decile)', categories: names.map(name => showBytes(sizes.get(name))) }
      : { title: 'Decile of flow size', categories: names.map(name => name.slice(1)) },
    series: contenderSeries(combinations, combination => names.map((name, x) => {
      const point = meanPoint(combination, metric, name);
      return { ...point, x, y: point.mean };
    })),
  });
}

section({
  order: 40,
  title: 'Slowdown by size',
  when: data => data.in_full && hasResults(data),
  draw: parent => slices(parent, otherAxes, { options: [] }, sizeChart),
});
