// How the flows shared the fabric: their rates beside the queue, Jain's index, and convergence.
'use strict';

const measured = () => shownRuns().filter(run => run.summary.fairness?.jain_index);
const showIndex = orNone(index => index.toFixed(3));

function fairnessRow({ label, summary: { fairness, congestion } }) {
  const { phases, converged } = fairness;
  const showMean = orNone(time => (converged < phases ? '≥ ' : '') + showTime(time));
  return [
    label, showIndex(fairness.jain_index), showPercent(fairness.efficiency), phases ? `${converged} of ${phases}` : NONE,
    showMean(fairness.join_convergence_ns), showMean(fairness.leave_convergence_ns),
    showBytes(congestion.mean_queue_bytes), showBytes(congestion.peak_queue_bytes),
  ];
}

// Steps from the first sample with a value to the last.
function stepsWhere({ timeline: { end_ns: ends } }, values) {
  const first = values.findIndex(value => value !== null);
  return [{ x: ends[first - 1] ?? 0, y: values[first] }, ...values.map((y, i) => ({ x: ends[i], y }))];
}

function rateCharts(parent, run) {
  const { flows, n_flows: count } = run.detail.rates;
  const x = { ...TIME_AXIS, max: run.timeline.end_ns.at(-1) };
  const step = { x, interpolate: 'step-before', height: 200, legend: flows.length <= COLOURS.length };
  const of = key => flows.map((flow, style) => ({ label: `flow ${flow.id}: ${pairName(flow)}`, style, points: stepsWhere(run, flow[key]) }));
  const which = count > flows.length ? `the first ${flows.length} of ${showNumber(count)} flows` : 'each flow';
  const grid = figures(parent);
  lineChart(grid, {
    ...step, name: `flow rates ${run.label}`, caption: `${run.label}: payload delivered by ${which}.`,
    y: { title: 'Goodput', units: RATE_UNITS, min: 0 }, series: of('goodput_gbps'),
  });
  lineChart(grid, {
    ...step, name: `fair shares ${run.label}`, caption: `${run.label}: the same, over each flow’s fair share.`,
    y: { title: 'Goodput (× fair share)', min: 0, max: 1.2 }, series: of('of_share'),
  });
}

function phaseRow({ start_ns: start, length_ns: length, join, flows, convergence_ns: time }) {
  return [join ? 'a start' : 'an end', showTime(start), showNumber(flows), showTime(length), time === null ? 'never' : showTime(time)];
}

function bottleneckCharts(parent, runs) {
  const grid = figures(parent);
  const sampled = runs.filter(run => run.detail.links[0]?.queue_bytes);
  lineChart(grid, {
    name: 'fairness index', caption: 'Jain’s index of the goodputs over their fair shares, while two or more flows ran. 1 is even.',
    x: { ...TIME_AXIS, max: greatest(runs.map(run => run.timeline.end_ns.at(-1))) }, y: { title: 'Jain’s index (0 to 1)', max: 1 },
    interpolate: 'step-before', height: 200, series: runSeries(runs, run => stepsWhere(run, run.detail.rates.jain_index)),
  });
  timeChart(grid, 'bottleneck queue', 'The queue that was longest on average.', { title: 'Queue', units: BYTE_UNITS },
    runSeries(sampled, run => stepsOf(run, run.detail.links[0].queue_bytes)));
}

section({
  order: 55,
  title: 'Rates and fairness',
  when: () => measured().length,
  draw(parent) {
    table(parent, ['Run', 'Jain’s index', 'Of the fair shares', 'Phases converged', 'After a start', 'After an end', 'Mean queue', 'Peak queue'],
      measured().map(fairnessRow));
    note(parent, 'A phase begins when a flow starts or ends, and has converged once every flow stays near its max-min fair share. ' +
      'The times are means, in which a phase that never converged counts with its whole length.');
    const runs = measured().filter(run => run.timeline && run.detail?.rates);
    if (!runs.length) return;
    bottleneckCharts(parent, runs);
    menus(parent, [runMenu(runs)], (body, [i]) => {
      const { phases } = runs[i].detail.rates;
      rateCharts(body, runs[i]);
      if (!phases.length) return;
      table(folded(body, `The ${phases.length < runs[i].summary.fairness.phases ? `first ${phases.length} ` : ''}phases of ${runs[i].label}`),
        ['After', 'At', 'Flows', 'Lasted', 'Converged in'], phases.map(phaseRow));
    });
  },
});
