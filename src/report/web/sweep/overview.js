// The page of a sweep. `page.data` is what read_stored_sweep() gives.
'use strict';

const MAX_TABLE_ROWS = 500;

const axes = page.data.axes.map((name, index) =>
  ({ name, index, values: unique(page.data.combinations.map(combination => combination.values[index])) }));

// The values of the baseline's axis are the series of the charts.
const compared = axes.find(axis => axis.name === page.data.baseline?.axis) ?? axes[0];
const otherAxes = axes.filter(axis => axis !== compared);
const contenders = (compared?.values ?? ['all runs']).map((label, style) => ({ label, style, shown: style < COLOURS.length }));
const contenderOf = combination => contenders[compared ? compared.values.indexOf(combination.values[compared.index]) : 0];
const settingsOf = (values, among = axes) => among.map(axis => `${axis.name}=${values[axis.index]}`).join(', ');

// A row of comparison.csv; empty if there is none.
function figuresOf(combination, metric, group = 'all') {
  const [seeds, mean, low, high, gain, gainLow, gainHigh, verdict] = combination.groups[group]?.metrics[metric] ?? [];
  return { seeds, mean, low, high, gain, gainLow, gainHigh, verdict };
}

// The first whose pattern fits a metric's key: [pattern, how to show a value, its units or else a word for them].
const METRIC_UNITS = [
  [/_ns(\.\w+)?$/, showTime, TIME_UNITS],
  [/_bytes$/, showBytes, BYTE_UNITS],
  [/_gbps$/, inUnits(RATE_UNITS), RATE_UNITS],
  [/_gbyte_s$/, showNumber, 'GB/s'],
  [/^(fairness\.(jain_index|efficiency)|hosts\.(paused|throttled|cpu_lost))$/, showNumber, '0 to 1'],
  [/\.(slowdown|interference)$/, showSlowdown, '× alone'],
  [/./, showNumber, 'count'],
];

function metricOf(key) {
  const [, kind, statistic] = key.match(/^(slowdown|fct)_(avg|max|p\d+)/) ?? [];
  const prefix = { avg: 'Mean', max: 'Greatest' }[statistic] ?? statistic;
  if (kind === 'slowdown') {
    return { key, name: `${prefix} slowdown`, show: showSlowdown, axis: { title: `${prefix} slowdown (× ideal FCT)`, min: 1, log: 'auto' } };
  }
  const name = kind ? `${prefix} FCT` : key;
  const title = name.replace(/_(ns|bytes|gbps|gbyte_s)(?=(\.\w+)?$)/, '');
  const [, show, units] = METRIC_UNITS.find(([pattern]) => pattern.test(key));
  return { key, name, show, axis: Array.isArray(units) ? { title, units, min: 0 } : { title: `${title} (${units})`, min: 0 } };
}

const hasMetric = key => page.data.combinations.some(one => one.groups.all?.metrics[key]);

page.heading = ({ seeds, size, runs, baseline, example, n_combinations: count }) => ({
  title: axes.length ? `A sweep of ${axes.map(axis => axis.name).join(' × ')}` : 'A sweep of seeds',
  lines: [
    ['topology', 'traffic', 'flows'].filter(key => !axes.some(axis => axis.name === key))
      .map(key => example?.settings[key]).filter(Boolean).join(' · ').replace(/.+/, 'First run: $&'),
    [
      `${counted(count, 'combination')} × ${counted(seeds, 'seed')}`, size && `size ${size}`,
      `${showNumber(runs.complete)} of ${counted(runs.total, 'run')} complete`, baseline && `baseline ${baseline.axis}=${baseline.value}`,
    ].filter(Boolean).join(' · '),
  ].filter(Boolean),
});

function meanCell({ mean, high }, show) {
  return show(mean) + (Number.isFinite(high) ? ` ± ${show(high - mean)}` : '');
}

function gainCell({ gain, gainLow, gainHigh, verdict }) {
  if (verdict === 'baseline' || !Number.isFinite(gain)) return verdict === 'none' ? NONE : verdict;
  const interval = Number.isFinite(gainLow) ? ` [${showChange(gainLow)}, ${showChange(gainHigh)}]` : '';
  return `${showChange(gain)}${interval} ${verdict}`;
}

function combinationTable(parent, combinations) {
  const metrics = ['jobs.iteration_ns'].filter(hasMetric).concat('slowdown_avg', 'slowdown_p99').map(metricOf);
  const cells = (combination, { key, show }) => [meanCell(figuresOf(combination, key), show), gainCell(figuresOf(combination, key))];
  table(parent, [...axes.map(axis => axis.name), 'Seeds', ...metrics.flatMap(({ name }) => [name, 'Gain'])],
    combinations.slice(0, MAX_TABLE_ROWS).map(combination =>
      [...combination.values, showNumber(figuresOf(combination, 'slowdown_avg').seeds), ...metrics.flatMap(metric => cells(combination, metric))]),
    axes.length);
  if (combinations.length > MAX_TABLE_ROWS) note(parent, `These are the first ${MAX_TABLE_ROWS}; comparison.csv has all.`);
}

section({
  order: 10,
  title: 'Summary',
  draw(parent, { combinations, runs, in_full: inFull, n_combinations: count, approximate }) {
    if (approximate) warn(parent, `Approximate: ${showNumber(approximate)} of the runs used the fast mode, in which flows are rates and queues are estimates.`);
    if (runs.complete < runs.total) {
      warn(parent, `${showNumber(runs.total - runs.complete)} of the runs did not complete. The figures leave them out, and may flatter.`);
      table(folded(parent, `The first ${runs.problems.length}`), ['Run', 'Seed', 'Status', 'Cause'],
        runs.problems.map(run => [settingsOf(run.values), run.seed, run.status, run.cause]), 4);
    }
    if (combinations.length < count) warn(parent, `This page has ${showNumber(combinations.length)} of the ${showNumber(count)} combinations; see comparison.csv.`);
    if (!inFull) note(parent, 'The page of so large a sweep has only the main metrics, of all flows together.');
    combinationTable(combinations.length > 24 ? folded(parent, 'The table of combinations') : parent, combinations);
    note(parent, 'Intervals are 95%, over the seeds. A gain of +20% is 20% lower than the baseline on the same flows; “noise” means that its interval includes zero.');
    if (contenders.length <= MAX_TABLE_ROWS) chooser(parent, contenders);
  },
});

section({
  order: 90,
  title: 'Settings',
  when: ({ example }) => example,
  draw(parent, { example }) {
    if (axes.length) table(parent, ['Axis', 'Values'], axes.map(axis => [axis.name, shorten(axis.values.join(', '), 1000)]), 2);
    settingsTable(folded(parent, `Every setting of the first run${axes.length ? ` (${settingsOf(example.values)})` : ''}`), example.settings);
  },
});
