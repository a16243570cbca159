// The page of an aggregation plan. `page.data` is its JSON, without the switches' tables.
'use strict';

const MOST_LOAD_ROWS = 20;

const showRate = inUnits(RATE_UNITS);
const resourceName = resource => ('switch' in resource ? `adder of ${resource.switch}` : resource.name);
const utilisationOf = load => load.carried_gbps / load.capacity_gbps;

function boundOf({ optimal, objective, bound_gbps: bound, time_bound_ns: timeBound, gap }) {
  if (optimal) return `no merging trees have a ${objective === 'time' ? 'lower sum of times' : 'higher equal-share total'}`;
  if (timeBound) return `a gap of ${showPercent(gap)} to the least sum of times, ${showTime(timeBound)}`;
  return bound && `${showPercent(gap)} below the bound of ${showRate(bound)}`;
}

page.heading = plan => ({
  title: `Aggregation of ${counted(plan.jobs.length, 'job')}, planned by ${plan.method}`,
  lines: [
    [`${showRate(plan.total_gbps.equal_share)} by equal shares`, `${showRate(plan.total_gbps.water_filling)} by water-filling`,
      boundOf(plan)].filter(Boolean).join(' · '),
    plan.jobs.some(({ gbps }) => gbps.with_results < 0.999 * gbps.water_filling)
      && `Expect ${showRate(plan.total_gbps.with_results)} on packets: the other figures follow the published model, which leaves out the results' way back.`,
  ].filter(Boolean),
});

// The job's links, once each, and its nodes with their distance from the root.
function treeOf(job) {
  const links = new Map();
  const children = new Map();
  for (const { nodes, ports } of job.streams) {
    ports.forEach((port, i) => {
      const key = JSON.stringify([nodes[i], port]);
      links.set(key, { from: nodes[i], to: nodes[i + 1], key });
      children.set(nodes[i + 1], (children.get(nodes[i + 1]) ?? new Set()).add(nodes[i]));
    });
  }
  const places = new Map();
  let nLeaves = 0;
  const place = (name, depth) => {
    const own = { name, depth };
    places.set(name, own);
    const below = [...children.get(name) ?? []].flatMap(child => (places.has(child) ? [] : [place(child, depth + 1)]));
    own.slot = below.length ? (below[0].slot + below.at(-1).slot) / 2 : nLeaves++;
    return own;
  };
  place(job.root, 0);
  return { links: [...links.values()], places, nLeaves };
}

function treeChart(parent, job, loads) {
  const { links, places, nLeaves } = treeOf(job);
  const width = FIGURE_WIDTH - 40;
  const adders = new Set(job.streams.map(({ nodes }) => nodes.at(-1)));
  const { scale, legend } = shading('Utilisation', 1);
  const nodes = [...places.values()].map(node => Object.assign(node, {
    x: width * (node.slot + 0.5) / nLeaves, y: 10 + 55 * node.depth, fill: adders.has(node.name) ? COLOURS[1] : '#fff',
    label: 7 * String(node.name).length + 14 < width / nLeaves || !node.depth ? node.name : '',
  }));
  const paths = links.map(({ from, to, key }) => ({
    path: `M${places.get(from).x},${places.get(from).y}L${places.get(to).x},${places.get(to).y}`,
    value: loads.get(key) ?? 0, tip: `${from}-${to}`,
  }));
  const caption = `Job ${shorten(job.name)}, at ${showRate(job.gbps.water_filling)}. Filled nodes add; a link's colour is its load from all jobs.`;
  figure(parent, { name: `tree of ${job.name}`, caption }, {
    width, height: greatest(nodes.map(node => node.y)) + 10,
    data: [{ name: 'links', values: paths }, { name: 'nodes', values: nodes }],
    scales: [scale], legends: [legend],
    marks: [
      { type: 'path', from: { data: 'links' }, encode: encode({ path: 'path', stroke: ['shade', 'value'], tooltip: 'tip' }, { strokeWidth: 2 }) },
      { type: 'symbol', from: { data: 'nodes' }, encode: encode({ x: 'x', y: 'y', fill: 'fill', tooltip: 'name' }, { size: nLeaves > 40 ? 25 : 90, stroke: '#333', strokeWidth: 1 }) },
      { type: 'text', from: { data: 'nodes' }, encode: encode({ x: 'x', y: 'y', text: 'label' }, { dx: 8, baseline: 'middle', fontSize: 11 }) },
    ],
  });
}

function loadTable(parent, title, loads, users) {
  const busiest = [...loads].sort((a, b) => utilisationOf(b) - utilisationOf(a) || b[users] - a[users]).slice(0, MOST_LOAD_ROWS);
  table(parent, [title, users === 'jobs' ? 'Jobs' : 'Streams', 'Carried', 'Capacity', 'Utilisation'], busiest.map(load =>
    [resourceName(load), load[users], showRate(load.carried_gbps), showRate(load.capacity_gbps), showPercent(utilisationOf(load))]));
}

section({
  order: 10,
  title: 'Jobs',
  draw(parent, { jobs }) {
    table(jobs.length > 24 ? folded(parent, 'The table of jobs') : parent,
      ['Job', 'Root', 'Bottleneck', 'Equal share', 'Water-filling', 'Communication', 'Completion'],
      jobs.map(job => [job.name + (job.change ? ` (${job.change})` : ''), job.root, resourceName(job.bottleneck), showRate(job.gbps.equal_share),
        showRate(job.gbps.water_filling), showTime(job.communication_ns), showTime(job.completion_ns)]), 3);
  },
});

section({
  order: 15,
  title: 'On packets',
  when: ({ simulation }) => simulation,
  draw(parent, { simulation, charge_results: isCharged }) {
    const shown = cells => (isCharged ? cells.slice(0, -1) : cells);
    note(parent, `With TINA, from ${showTime(simulation.from_ns)} to ${showTime(simulation.to_ns)}. Rates count headers. `
      + "The prediction is water-filling with the results' way back charged.");
    table(parent, shown(['Job', 'Simulated', 'Predicted', 'Published model']), simulation.jobs.map(job =>
      shown([job.name, showRate(job.gbps), showRate(job.with_results_gbps), showRate(job.planned_gbps)])));
  },
});

section({
  order: 20,
  title: 'Trees',
  draw(parent, { jobs, links }) {
    const drawn = jobs.filter(job => job.streams);
    const loads = new Map(links.map(link => [JSON.stringify([link.from, link.port]), utilisationOf(link)]));
    const groups = Array.from({ length: Math.ceil(drawn.length / 8) }, (_, i) => drawn.slice(8 * i, 8 * i + 8));
    if (drawn.length < jobs.length) note(parent, `The page has room for the first ${counted(drawn.length, 'tree')}; --json has all.`);
    menus(parent, [{ label: 'Jobs', options: groups.map(group => `${shorten(group[0].name)} to ${shorten(group.at(-1).name)}`) }], (body, [chosen]) => {
      const row = figures(body);
      for (const job of groups[chosen] ?? []) treeChart(row, job, loads);
    });
  },
});

section({
  order: 30,
  title: 'Load',
  draw(parent, { links, adders, only_busiest: onlyBusiest }) {
    note(parent, `Up to ${MOST_LOAD_ROWS} of the busiest adders and links, under water-filling.`);
    if (onlyBusiest) note(parent, 'The page of so large a plan has only the busiest links; the trees show the others as idle.');
    if (adders.length) loadTable(parent, 'Adder', adders, 'jobs');
    loadTable(parent, 'Link', links, 'streams');
  },
});
