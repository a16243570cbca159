// The load of the links.
'use strict';

const LOAD_TITLE = 'Utilisation (%)';
const layerName = ({ from, to }) => `${tierName(from)} → ${tierName(to)}`;

// The layers in the order of a packet's journey: up, across, down.
const journey = ({ from, to }) => (to >= from ? from + to : 100 - from - to);
const byJourney = (a, b) => journey(a) - journey(b);

function spreadChart(parent, runs) {
  const categories = unique(runs.flatMap(run => run.tiers).sort(byJourney).map(layerName));
  pointChart(parent, {
    name: 'link load by tier',
    caption: 'The links of each layer: least, quartiles, median and greatest. A narrow spread between tiers of switches is good balance.',
    x: { title: LOAD_TITLE, min: 0 }, y: { categories },
    height: Math.max(140, categories.length * (24 + 11 * runs.length)),
    series: runSeries(runs, run => run.tiers.map(layer => {
      const [low, first, x, third, high] = layer.quartiles.map(load => 100 * load);
      return {
        x, y: categories.indexOf(layerName(layer)), low, high, inner: [first, third], hollow: true,
        tip: `${run.label}: ${counted(layer.links, 'link')}, median ${showNumber(x)}%`,
      };
    })),
  });
}

const DIRECTIONS = [
  ['the busier', loads => Math.max(...loads)],
  ['up, from the hosts', loads => loads[0]],
  ['down, to the hosts', loads => loads[1]],
];

function drawnLinks({ nodes, links }, pick) {
  return links.map(([a, b, forth, back]) => ({
    a, b, value: 100 * pick(nodes[a][1] <= nodes[b][1] ? [forth, back] : [back, forth]),
    tip: `${nodes[a][0]}-${nodes[b][0]}: ${showPercent(forth)}; back: ${showPercent(back)}`,
  }));
}

function loadMap(parent, run, most, pick) {
  const { drawing, cells } = run.detail;
  const chart = { name: `link load ${run.label}`, title: LOAD_TITLE, most };
  if (drawing) {
    fabricChart(parent, { ...chart, caption: `${run.label}: the load of every link.`, nodes: drawing.nodes, links: drawnLinks(drawing, pick) });
    return;
  }
  stripChart(parent, {
    ...chart, caption: `${run.label}: the links of each layer, by sender. A cell shows the busiest of its links.`,
    rows: run.tiers.map((layer, i) => ({ ...layer, label: layerName(layer), values: cells[i].map(load => 100 * load) })).sort(byJourney),
  });
}

section({
  order: 40,
  title: 'Link load',
  when: () => shownRuns('tiers').length,
  draw(parent) {
    note(parent, 'Utilisation is over the whole run, from the first start to the last finish. A switch’s tier is its distance from the nearest host.');
    const runs = shownRuns('detail');
    const most = greatest([1, ...runs.flatMap(run => run.tiers.map(layer => 100 * layer.quartiles[4]))]);
    const options = runs.some(run => run.detail.drawing) ? DIRECTIONS.map(([name]) => name) : [];
    menus(parent, [{ label: 'Direction drawn', options }], (body, [direction]) => {
      const grid = figures(body);
      spreadChart(grid, shownRuns('tiers'));
      for (const run of runs) loadMap(grid, run, most, DIRECTIONS[direction][1]);
    });
  },
});
