// Slowdown by flow size, and the distributions over the flows.
'use strict';

const MAX_SIZE_CATEGORIES = 12;

// A summary alone has the figures without their intervals.
function sizeGroups(run, grouping) {
  return run[grouping] ?? run.summary[`size_${grouping}`].filter(group => group.flows.finished).map(group =>
    ({ ...group, flows: group.flows.finished, avg: [group.slowdown.avg], p99: [group.slowdown.p99] }));
}

function slowdownBySize(parent, grouping, figureName, title, method) {
  const runs = shownRuns();
  const sizes = unique(runs.flatMap(run => sizeGroups(run, grouping).map(group => group.max_bytes))).sort((a, b) => a - b);
  const evenly = sizes.length <= MAX_SIZE_CATEGORIES;
  const xTitle = grouping === 'deciles' ? 'Flow size (largest of each decile)' : 'Flow size (upper end of each bin)';
  pointChart(parent, {
    name: `${title} by size`,
    caption: `${title}. Bars are 95% intervals ${method}; a hollow point has too few flows for one${runs.every(run => run[grouping]) ? '' : ', or comes from a stored summary'}.`,
    x: evenly ? { title: xTitle, categories: sizes.map(showBytes) } : { title: xTitle, log: true, show: showBytes },
    y: { title: `${title} (× ideal FCT)`, min: 1, log: 'auto' },
    joined: true,
    series: runSeries(runs, run => sizeGroups(run, grouping).map(group => {
      const [y, low, high] = group[figureName];
      return {
        x: evenly ? sizes.indexOf(group.max_bytes) : group.max_bytes, y, low, high, hollow: !low || !high,
        tip: `${run.label}: ${showSlowdown(y)} over ${counted(group.flows, 'flow')}`,
      };
    })),
  });
}

section({
  order: 20,
  title: 'Slowdown by size',
  when: () => shownRuns().some(run => run.summary.flows.finished),
  draw(parent) {
    menus(parent, [{ label: 'Group flows by', options: ['deciles of size', 'powers of ten'] }], (body, [choice]) => {
      const grid = figures(body);
      slowdownBySize(grid, choice ? 'bins' : 'deciles', 'avg', 'Mean slowdown', 'of the mean');
      slowdownBySize(grid, choice ? 'bins' : 'deciles', 'p99', 'p99 slowdown', 'from order statistics');
    });
    note(parent, 'The intervals take the flows as independent. Flows that share a queue are not, so another seed can fall outside them.');
  },
});

const distributed = () => shownRuns('slowdown').filter(run => run.slowdown.ranks.length);

// Between two stored ranks that are neighbours the curve is a step; between others it is a line.
function curveOf({ ranks, values }, shareAt) {
  return ranks.flatMap((rank, i) => {
    const point = { x: values[i], y: shareAt(rank) };
    return rank === (ranks[i - 1] ?? 0) + 1 ? [{ x: values[i], y: shareAt(rank - 1) }, point] : [point];
  });
}

function cdfChart(parent, key, x) {
  lineChart(parent, {
    name: `${x.title} cdf`, caption: 'The share of the flows at or below each value.',
    x, y: { title: 'Flows (cumulative %)', min: 0, max: 100 },
    series: runSeries(distributed(), run => curveOf(run[key], rank => 100 * rank / run[key].ranks.at(-1))),
  });
}

function tailChart(parent, key, x) {
  lineChart(parent, {
    name: `${x.title} tail`, caption: 'The tail: the share of the flows above each value. The curve crosses 1% at p99.',
    x, y: { title: 'Flows above (%)', log: true, max: 100 },
    series: runSeries(distributed(), run =>
      curveOf(run[key], rank => 100 * (1 - rank / run[key].ranks.at(-1))).filter(point => point.y > 0)),
  });
}

section({
  order: 30,
  title: 'Distributions',
  when: () => distributed().length,
  draw(parent) {
    const grid = figures(parent);
    for (const chart of [cdfChart, tailChart]) {
      chart(grid, 'fct_ns', { title: 'Flow completion time', units: TIME_UNITS, log: 'auto' });
      chart(grid, 'slowdown', { title: 'Slowdown (× ideal FCT)', min: 1, log: 'auto' });
    }
  },
});
