// The page of one run or several. `page.data.runs` has each one's charts.json.
'use strict';

// The shortest endings of the folders' paths that tell them apart.
function labelsOf(runs) {
  const paths = runs.map(run => run.path.split('/').filter(part => part && part !== '.'));
  for (let depth = 1; ; depth++) {
    const labels = paths.map((parts, i) => parts.slice(-depth).join('/') || runs[i].settings.lb);
    if (unique(labels).length === labels.length || paths.every(parts => parts.length <= depth)) return labels;
  }
}

labelsOf(page.data.runs).forEach((label, style) =>
  Object.assign(page.data.runs[style], { label, style, shown: style < COLOURS.length }));

// The runs in the charts; with `part`, only those that have it.
const shownRuns = part => page.data.runs.filter(run => run.shown && (!part || run[part]));
const runSeries = (runs, pointsOf) => runs.map(run => ({ label: run.label, style: run.style, points: pointsOf(run) }));
const runMenu = runs => ({ label: 'Run', options: runs.map(run => run.label) });

page.heading = ({ runs }) => {
  const common = describe => (unique(runs.map(describe)).length === 1 ? describe(runs[0]) : null);
  const size = ({ fabric }) => (fabric
    ? ` (${counted(fabric.hosts, 'host')}, ${counted(fabric.switches, 'switch', 'switches')}, ${counted(fabric.links, 'link')})` : '');
  const schemes = [['lb', 'Load balancer'], ['cc', 'Congestion control'], ['recovery', 'Loss recovery'], ['pfc', 'PFC'], ['seed', 'Seed']];
  return {
    title: runs.length === 1 ? `A run with ${runs[0].settings.lb}`
      : runs.length <= 5 ? runs.map(run => run.label).join(' vs ') : `${runs.length} runs`,
    lines: [
      common(run => run.settings.topology + size(run)),
      common(run => run.traffic ?? run.settings.traffic ?? run.settings.flows),
      schemes.map(([key, name]) => common(run => `${name} ${run.settings[key]}`)).filter(Boolean).join(' · '),
    ].filter(Boolean),
  };
};

function warnOfProblems(parent, { label, summary }) {
  const endings = { until: 'reached its time limit', stalled: 'stalled', interrupted: 'was interrupted' };
  const { total, finished } = summary.flows;
  const sentences = [`${label} ${endings[summary.ending] ?? 'is incomplete'}: ${showNumber(finished)} of ${counted(total, 'flow')} finished.`];
  if (finished < total) sentences.push('Its figures count only those, so they leave out the slowest.');
  warn(parent, sentences.join(' '));
  for (const line of [...summary.failed_checks, ...summary.diagnosis]) note(parent, line);
}

function summaryRow({ label, summary }, baseline) {
  const comparable = summary !== baseline && summary.complete && baseline.complete;
  const cell = (group, key, show) => show(summary[group][key]) +
    (comparable && baseline[group][key] ? ` (${showChange(1 - summary[group][key] / baseline[group][key])})` : '');
  const { drops, retransmits, pfc_pauses: pauses } = summary.counters;
  return [
    label, summary.congestion?.cause, showNumber(summary.flows.finished),
    cell('slowdown', 'avg', showSlowdown), cell('slowdown', 'p99', showSlowdown),
    cell('fct_ns', 'avg', showTime), cell('fct_ns', 'p99', showTime), ...[drops, retransmits, pauses].map(showNumber),
  ];
}

section({
  order: 10,
  title: 'Summary',
  draw(parent, { runs, missing }) {
    for (const run of runs) if (!run.summary.complete) warnOfProblems(parent, run);
    const rough = runs.filter(run => run.summary.approximate).map(run => run.label);
    if (rough.length) warn(parent, `Approximate: ${runs.length > 1 ? rough.join(', ') : 'this run'} used the fast mode, in which flows are rates and queues are estimates.`);
    if (missing.length) warn(parent, `No results for ${missing.join(', ')}.`);
    table(parent,
      ['Run', 'Congestion', 'Flows finished', 'Mean slowdown', 'p99 slowdown', 'Mean FCT', 'p99 FCT', 'Drops', 'Retransmits', 'PFC pauses'],
      runs.map(run => summaryRow(run, runs[0].summary)), 2);
    note(parent, 'FCT is a flow’s completion time. Slowdown is the FCT over that of the same flow alone: 1 is ideal.' +
      (runs.length > 1 ? ` In brackets is the gain: how much lower the figure is than in ${runs[0].label}. Each run is one seed; closwork sweep tells a small gain from noise.` : ''));
    const brief = runs.filter(run => !run.detail).map(run => run.label);
    if (brief.length) note(parent, `Some charts leave out ${brief.join(', ')}: a page has room for only so many runs, and a sweep’s runs store only their summaries.`);
    chooser(parent, runs);
  },
});

function countersOf({ summary }) {
  const own = Object.values(summary.schemes).flatMap(({ name, counters }) =>
    Object.entries(counters).map(([key, value]) => [`${name}.${key}`, value]));
  return new Map([...Object.entries(summary.counters), ...own]);
}

section({
  order: 80,
  title: 'Counters',
  draw(parent, { runs }) {
    for (const { label, summary } of runs) {
      for (const { name, idle_reason: reason } of Object.values(summary.schemes)) {
        if (reason) note(parent, `${runs.length > 1 ? `${label}: ` : ''}${name} never had cause to act: ${reason}.`);
      }
    }
    const counters = runs.map(countersOf);
    const keys = unique(counters.flatMap(one => [...one.keys()]));
    table(folded(parent, `All ${keys.length} counters`), ['Counter', ...runs.map(run => run.label)],
      keys.map(key => [key, ...counters.map(one => (key.endsWith('_ns') ? showTime : showNumber)(one.get(key)))]));
  },
});

section({
  order: 90,
  title: 'Settings',
  draw(parent, { runs }) {
    const keys = unique(runs.flatMap(run => Object.keys(run.settings)));
    const valuesOf = key => runs.map(run => run.settings[key]);
    const differing = keys.filter(key => unique(valuesOf(key).filter(value => value !== undefined)).length > 1);
    if (differing.length) {
      table(parent, ['Where the runs differ', ...runs.map(run => run.label)], differing.map(key => [key, ...valuesOf(key)]), Infinity);
    }
    menus(folded(parent, 'Every setting in force'), [runMenu(runs)], (body, [i]) => settingsTable(body, runs[i].settings));
  },
});
