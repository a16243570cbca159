// Jobs: their iteration times, where the time and the bytes went, and what held them back.
'use strict';

const MAX_JOB_BARS = 24;
const PURPOSES = ['tp', 'dp', 'pp', 'ep', 'other'];
const purposeName = purpose => (purpose === 'other' ? purpose : purpose.toUpperCase());
const jobsOf = run => run.summary.jobs ?? [];
const showBandwidth = orNone(value => `${digits(value, 4)} GB/s`);

// Every job of every shown run, with the runs of one job together.
function jobEntries() {
  const runs = shownRuns().filter(run => jobsOf(run).length);
  const names = unique(runs.flatMap(run => jobsOf(run).map(job => job.name)));
  return names.flatMap(name => runs
    .flatMap(run => jobsOf(run).filter(job => job.name === name).map(job => ({ run, job })))
    .map((entry, i, all) => ({ ...entry, baseline: i ? all[0].job : null, label: runs.length > 1 ? `${name}, ${entry.run.label}` : name })));
}

function jobRow({ label, job, baseline }) {
  const comparable = baseline?.end_ns && job.end_ns && baseline.iteration_ns;
  return [
    label, showNumber(job.gpus), `${job.iterations_done} of ${job.iterations}`,
    showTime(job.iteration_ns) + (comparable ? ` (gain ${showChange(1 - job.iteration_ns / baseline.iteration_ns)})` : ''),
    showTime(job.exposed_ns), showSlowdown(job.slowdown), showBandwidth(job.busbw_gbyte_s),
    showBytes(job.nvlink_bytes), showBytes(job.fabric_bytes),
  ];
}

function waitRow({ label, job: { late_rank: late, slow_connection: slow } }) {
  return [
    label,
    late && `rank ${late.rank} on host ${late.host}, by ${showTime(late.lag_ns)}`,
    slow && `${slow.src} to ${slow.dst}, by ${showTime(slow.lost_ns)}`,
    slow?.link && linkName(slow.link),
  ];
}

// `parts` are [label, colour, the job's value].
function jobBars(parent, entries, chart, parts, show) {
  stackChart(parent, {
    ...chart, y: { categories: entries.map(entry => entry.label) }, height: 20 + 30 * entries.length,
    series: parts.map(([label, colour, valueOf], style) => ({
      label, colour, style,
      points: entries.map(({ job }, y) => ({ x: valueOf(job) ?? 0, y, tip: `${label}: ${show(valueOf(job))}` })),
    })),
  });
}

function jobCharts(parent, entries) {
  const barred = entries.slice(0, MAX_JOB_BARS);
  jobBars(parent, barred,
    { name: 'time of an iteration', caption: 'Where a rank’s time goes in one iteration.', x: { title: 'Time', units: TIME_UNITS, min: 0 } },
    [['computing', '#44aa99', job => job.compute_ns], ['exposed', '#882255', job => job.exposed_ns]], showTime);
  const repeated = entries.filter(({ job }) => job.iterations_done > 1).slice(0, COLOURS.length);
  const count = greatest(repeated.map(({ job }) => job.each_iteration_ns.length));
  const few = count <= 12;
  if (repeated.length) {
    lineChart(parent, {
      name: 'iteration times', caption: 'The time of each iteration, until its last rank ends it; the first 200 at most.',
      x: { title: 'Iteration (from 1)', categories: few && Array.from({ length: count }, (_, i) => `${i + 1}`) },
      y: { title: 'Time', units: TIME_UNITS, min: 0 },
      series: repeated.map(({ label, job }, style) => ({ label, style, points: job.each_iteration_ns.map((y, i) => ({ x: few ? i : i + 1, y })) })),
    });
  }
}

function jobDetails(parent, { job }) {
  note(parent, job.description);
  table(parent, ['Traffic', 'NVLink', 'of which for another rail', 'Fabric'], PURPOSES
    .filter(purpose => job.bytes[purpose].nvlink || job.bytes[purpose].fabric)
    .map(purpose => [purposeName(purpose), ...['nvlink', 'relayed', 'fabric'].map(key => showBytes(job.bytes[purpose][key]))]));
  if (!job.collectives.length) return;
  table(parent, ['Collective', 'For', 'Ranks', 'Size', 'Count', 'Mean time', 'Longest', 'Bus bandwidth'], job.collectives.map(one => [
    one.kind, purposeName(one.purpose), showNumber(one.ranks), showBytes(one.bytes), showNumber(one.count),
    showTime(one.avg_ns), showTime(one.max_ns), showBandwidth(one.busbw_gbyte_s),
  ]), 2);
}

section({
  order: 15,
  title: 'Jobs',
  when: () => jobEntries().length,
  draw(parent) {
    const entries = jobEntries();
    table(parent, ['Job', 'GPUs', 'Done', 'Iteration', 'Exposed', 'Slowdown', 'Bus bandwidth', 'On NVLink', 'On the fabric'], entries.map(jobRow));
    note(parent, 'Exposed is the time of an iteration in which a rank waits for communication or for other ranks, and computes nothing. Slowdown is against the same job without the others.');
    if (entries.length >= 16) note(parent, 'The page has a run’s first 16 jobs; jobs.csv has all.');
    jobCharts(figures(parent), entries);
    add(parent, 'h3', 'What the others waited for');
    table(parent, ['Job', 'Latest rank, summed over the job', 'Most delayed connection, likewise', 'Its most congested link'], entries.map(waitRow), Infinity);
    add(parent, 'h3', 'Bytes and collectives');
    menus(parent, [{ label: 'Job', options: entries.map(entry => entry.label) }], (body, [i]) => jobDetails(body, entries[i]));
  },
});
