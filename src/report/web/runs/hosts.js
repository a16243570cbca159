// The host model: the receivers' NIC buffers, and what a host control costs their CPUs.
'use strict';

const runsWithHosts = () => shownRuns().filter(run => run.summary.hosts?.receivers);
const showMemoryRate = orNone(value => `${digits(value, 3)} GB/s`);
const HOST_COLUMNS = ['Drained', 'Wait in the NIC', 'Peak buffer', 'Pausing', 'Drops', 'CPU wanted', 'CPU got', 'CPU lost', 'Throttled'];

const hostCells = host => [
  inUnits(RATE_UNITS)(host.drained_gbps), showTime(host.mean_wait_ns), showBytes(host.peak_buffer_bytes),
  showPercent(host.paused), showNumber(host.drops), showMemoryRate(host.cpu_wanted_gbyte_s),
  showMemoryRate(host.cpu_achieved_gbyte_s), showPercent(host.cpu_lost), showPercent(host.throttled),
];

function hostCharts(parent, runs) {
  const parts = [
    ['got', '#44aa99', hosts => hosts.cpu_achieved_gbyte_s],
    ['lost', '#882255', hosts => hosts.cpu_wanted_gbyte_s - hosts.cpu_achieved_gbyte_s],
  ];
  if (runs.some(run => run.summary.hosts.cpu_wanted_gbyte_s)) {
    stackChart(parent, {
      name: 'memory traffic of the CPU', caption: 'The memory traffic that a receiver’s CPU wanted, and what became of it.',
      x: { title: 'Memory traffic (GB/s)', min: 0 }, y: { categories: runs.map(run => run.label) }, height: 20 + 30 * runs.length,
      series: parts.map(([label, colour, valueOf], style) => ({
        label, colour, style,
        points: runs.map(({ summary: { hosts } }, y) => ({ x: valueOf(hosts), y, tip: `${label}: ${showMemoryRate(valueOf(hosts))}` })),
      })),
    });
  }
  const sampled = runs.filter(run => run.timeline?.nic_buffer_bytes);
  if (!sampled.length) return;
  const of = key => runSeries(sampled, run => stepsOf(run, run.timeline[key], 1 / run.summary.hosts.receivers));
  timeChart(parent, 'NIC buffers', 'Data waiting in a receiver’s NIC.', { title: 'Buffered', units: BYTE_UNITS }, of('nic_buffer_bytes'));
  if (hasAny(of('cpu_lost_gbyte_s'))) {
    timeChart(parent, 'throttling', 'Memory traffic that a receiver’s CPU lost to throttling.', { title: 'Lost (GB/s)' }, of('cpu_lost_gbyte_s'));
  }
}

section({
  order: 55,
  title: 'Hosts',
  when: () => runsWithHosts().length,
  draw(parent) {
    const runs = runsWithHosts();
    table(parent, ['Run', 'Host control', 'Receivers', ...HOST_COLUMNS],
      runs.map(({ label, summary }) => [label, summary.schemes.hcc?.name ?? 'none', showNumber(summary.hosts.receivers), ...hostCells(summary.hosts)]), 2);
    note(parent, 'Means over the modelled hosts that were sent data, and over the whole run; the peak is the highest, and drops are summed. CPU lost is the price of a host control: the share of its memory traffic that throttling took.');
    hostCharts(figures(parent), runs);
    if (runs.every(run => run.summary.hosts.receivers === 1)) return;
    add(parent, 'h3', 'The hosts that were hit worst');
    menus(parent, [runMenu(runs)], (body, [i]) =>
      table(body, ['Host', ...HOST_COLUMNS], runs[i].summary.hosts.worst_hit.map(host => [host.host, ...hostCells(host)])));
  },
});
