// Timelines, the causes of the queues, and the links where flows collided.
'use strict';

const TIME_AXIS = { title: 'Time since the first start', units: TIME_UNITS, min: 0, tight: true };
const timed = () => shownRuns('timeline').filter(run => run.timeline.end_ns.length);
const linkName = link => link.name;
const pairName = ({ from, to }) => `${from} to ${to}`;

// A value covers the time since the sample before, so it is drawn as a step that ends at its own.
function stepsOf({ timeline }, values, factor = 1) {
  return [{ x: 0, y: factor * values[0] }, ...values.map((value, i) => ({ x: timeline.end_ns[i], y: factor * value }))];
}

function timeChart(parent, name, caption, y, series) {
  lineChart(parent, { name, caption, x: TIME_AXIS, y: { min: 0, ...y }, series, interpolate: 'step-before', height: 200 });
}

const hasAny = series => series.some(one => one.points.some(point => point.y > 0));

function fabricTimelines(parent) {
  const grid = figures(parent);
  const of = key => runSeries(timed(), run => stepsOf(run, run.timeline[key]));
  timeChart(grid, 'goodput', 'Payload delivered to all hosts.', { title: 'Goodput', units: RATE_UNITS }, of('goodput_gbps'));
  timeChart(grid, 'queued data', 'Data waiting in all switches.', { title: 'Queued', units: BYTE_UNITS }, of('queue_bytes'));
  timeChart(grid, 'longest queue', 'The longest queue of any port, at each sample.', { title: 'Longest queue', units: BYTE_UNITS }, of('longest_queue_bytes'));
  if (hasAny(of('paused'))) {
    timeChart(grid, 'pauses', 'The mean number of ports paused by PFC, counting each class.', { title: 'Paused (ports)' }, of('paused'));
  } else {
    note(parent, 'No port was paused.');
  }
}

function linkTimelines(parent, run) {
  const links = run.detail.links.filter(link => link.rate_gbps);
  if (!links.length) {
    note(parent, run.detail.links.length
      ? `Single links are followed only in fabrics of up to 1,024 links. Set trace.links=${run.detail.links.map(linkName).join(',')} to trace these.`
      : 'No link carried anything.');
    return;
  }
  const grid = figures(parent);
  const of = (key, factor) => links.map((link, style) => ({ label: linkName(link), style, points: stepsOf(run, link[key], factor) }));
  const named = links.length === 1 ? `${run.label}, ${linkName(links[0])}` : run.label;
  timeChart(grid, `link rates ${run.label}`, `${named}: rate on the wire.`, { title: 'Rate', units: RATE_UNITS }, of('rate_gbps'));
  timeChart(grid, `link queues ${run.label}`, `${named}: queue at the sending port.`, { title: 'Queue', units: BYTE_UNITS }, of('queue_bytes'));
  if (hasAny(of('paused'))) {
    timeChart(grid, `link pauses ${run.label}`, `${named}: time paused by PFC, summed over the classes.`, { title: 'Paused (% of time)' }, of('paused', 100));
  }
}

section({
  order: 50,
  title: 'Timelines',
  when: () => timed().length,
  draw(parent) {
    fabricTimelines(parent);
    const runs = timed().filter(run => run.detail);
    if (!runs.length) return;
    add(parent, 'h3', 'The busiest links, by mean queue and then by load');
    menus(parent, [runMenu(runs)], (body, [i]) => linkTimelines(body, runs[i]));
  },
});

const CAUSES = [
  { label: 'incast', colour: '#882255', meaning: 'at or behind the last hop to a receiver, which no load balancer can relieve' },
  { label: 'imbalance', colour: '#ddcc77', meaning: 'on some equal-cost links while others had room' },
  { label: 'overload', colour: '#44aa99', meaning: 'on links with no emptier alternative' },
  { label: 'blocked', colour: '#332288', meaning: 'behind a NIC’s pauses or a cycle of pauses' },
];

const causeSeries = pointsOf => CAUSES.map((cause, style) => ({ ...cause, style, points: pointsOf(cause.label) }));
const queued = run => Object.values(run.summary.congestion?.shares ?? {}).some(share => share > 0);

function causeCharts(parent, runs, run) {
  stackChart(parent, {
    name: 'causes of queueing', caption: 'Standing queues, in bytes × time, by their cause.',
    x: { title: 'Share of the queueing (%)', max: 100, tight: true }, y: { categories: runs.map(one => one.label) }, height: 20 + 36 * runs.length,
    series: causeSeries(cause => runs.map(({ summary }, y) => {
      const share = summary.congestion.shares[cause];
      return { x: 100 * share, y, tip: `${cause}: ${showPercent(share)}` };
    })),
  });
  if (!run) return;
  stackChart(parent, {
    name: `causes over time ${run.label}`, caption: `${run.label}: standing queues by their cause.`,
    x: TIME_AXIS, y: { title: 'Queued', units: BYTE_UNITS }, interpolate: 'step-before', height: 200,
    series: causeSeries(cause => stepsOf(run, run.timeline[cause])),
  });
}

section({
  order: 60,
  title: 'Incast or imbalance',
  when: () => shownRuns().every(run => run.summary.congestion),
  draw(parent) {
    table(parent, ['Run', 'Verdict'], shownRuns().map(run => [run.label, run.summary.congestion.verdict]), 2);
    const runs = shownRuns().filter(queued);
    if (!runs.length) return;
    const followed = timed().filter(queued);
    menus(parent, [runMenu(followed)], (body, [i]) => causeCharts(figures(body), runs, followed[i]));
    note(parent, `A queue is ${CAUSES.map(({ label, meaning }) => `${label} ${meaning}`).join('; ')}.`);
  },
});

function collisionRow({ link, last_hop: lastHop, pairs, flows, queue_bytes: queue, time_ns: time, utilisation }) {
  const named = pairs.map(([from, to]) => pairName({ from, to })).join(', ') + (flows > pairs.length ? ', …' : '');
  return [linkName(link), lastHop ? 'last hop' : 'between switches', named, showNumber(flows), showBytes(queue), showTime(time), showPercent(utilisation)];
}

section({
  order: 70,
  title: 'Collisions',
  when: () => shownRuns('detail').length,
  draw(parent) {
    const runs = shownRuns('detail');
    note(parent, 'The links with the longest sampled queues that several flows shared, each shown at 80% or more of its greatest length. Flows are counted among the first 256 packets, up to 64.');
    menus(parent, [runMenu(runs)], (body, [i]) => {
      const { collisions } = runs[i].detail;
      if (!collisions.length) add(body, 'p', 'No sample found two flows in one queue.');
      else table(body, ['Link', 'Where', 'Flows, by their hosts', 'Flows', 'Queue', 'At', 'Utilisation'], collisions.map(collisionRow), 3);
    });
  },
});
