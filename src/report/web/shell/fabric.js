// A fabric whose links are coloured by a value from 0 up.
'use strict';

const tierName = tier => (tier ? `tier ${tier}` : 'hosts');

// Viridis, from light to dark: its lightness alone gives the order.
function shading(title, most) {
  return {
    scale: { name: 'shade', type: 'linear', domain: [0, most], nice: true, reverse: true, range: { scheme: 'viridis', extent: [0, 0.96] } },
    legend: { fill: 'shade', type: 'gradient', title, orient: 'bottom', direction: 'horizontal', gradientLength: 220, gradientThickness: 9, titleOrient: 'left', titleLimit: 0, offset: 12, tickCount: 5 },
  };
}

// Sorts the nodes of one tier by the mean place of their neighbours in another, and spreads them out.
function placeTier(nodes, tier, towards) {
  const row = nodes.filter(node => node.tier === tier);
  const centre = node => {
    const places = node.neighbours.filter(other => other.tier === towards).map(other => other.x);
    return places.length ? Math.round(places.reduce((a, b) => a + b) / places.length) : node.x;
  };
  row.map(node => [centre(node), node]).sort((a, b) => a[0] - b[0]).forEach(([, node], i) => {
    node.x = (FIGURE_WIDTH - 60) * (i + 0.5) / row.length;
    node.room = (FIGURE_WIDTH - 60) / row.length;
  });
}

function layOut(named, links) {
  const tiers = unique(named.map(([, tier]) => tier)).sort((a, b) => b - a);
  const nodes = named.map(([name, tier], i) => ({ name, tier, x: i, y: 26 + (tiers.length > 3 ? 75 : 95) * tiers.indexOf(tier), neighbours: [] }));
  for (const { a, b } of links) {
    nodes[a].neighbours.push(nodes[b]);
    nodes[b].neighbours.push(nodes[a]);
  }
  placeTier(nodes, 1, null);
  placeTier(nodes, 0, 1);
  for (let tier = 1; tier <= tiers[0]; tier++) placeTier(nodes, tier, tier - 1);
  return nodes;
}

function pathBetween(a, b) {
  const bend = a.tier === b.tier ? `Q${(a.x + b.x) / 2},${a.y - 14 - Math.abs(a.x - b.x) / 14} ` : 'L';
  return `M${a.x},${a.y}${bend}${b.x},${b.y}`;
}

// `nodes` are [name, tier], `links` are {a, b, value, tip}, and `most` ends the scale called `title`.
function fabricChart(parent, chart) {
  const nodes = layOut(chart.nodes, chart.links);
  const { scale, legend } = shading(chart.title, chart.most);
  const links = chart.links.map(({ a, b, value, tip }) => ({ path: pathBetween(nodes[a], nodes[b]), value, tip }));
  const marks = nodes.map(({ name, tier, x, y, room }) => {
    const width = 7 * name.length + 8;
    const named = width < room;
    const [halfWidth, halfHeight] = named ? [width / 2, 8] : Array(2).fill(Math.min(tier ? 4 : 2.5, room * 0.35));
    return { name, label: named ? name : '', x, y, left: x - halfWidth, right: x + halfWidth, top: y - halfHeight, bottom: y + halfHeight, fill: named ? '#fff' : '#333' };
  });
  const rows = [...new Map(nodes.map(node => [node.y, { y: node.y, name: tierName(node.tier) }])).values()];
  figure(parent, chart, {
    width: FIGURE_WIDTH - 60, height: greatest(nodes.map(node => node.y)) + 8,
    data: [
      { name: 'links', values: links.sort((a, b) => a.value - b.value) },
      { name: 'nodes', values: marks },
      { name: 'rows', values: rows },
    ],
    scales: [scale, { name: 'weight', type: 'linear', domain: [0, chart.most], range: [0.7, 2.6] }],
    legends: [legend],
    marks: [
      { type: 'path', from: { data: 'links' }, encode: encode({ path: 'path', stroke: ['shade', 'value'], strokeWidth: ['weight', 'value'], tooltip: 'tip' }) },
      { type: 'rect', from: { data: 'nodes' }, encode: encode({ x: 'left', x2: 'right', y: 'top', y2: 'bottom', fill: 'fill', tooltip: 'name' }, { stroke: '#333', strokeWidth: 0.6, cornerRadius: 2 }) },
      { type: 'text', from: { data: 'nodes' }, encode: encode({ x: 'x', y: 'y', text: 'label' }, { align: 'center', baseline: 'middle', fontSize: 11 }) },
      { type: 'text', from: { data: 'rows' }, encode: encode({ y: 'y', text: 'name' }, { x: -8, align: 'right', baseline: 'middle' }) },
    ],
  });
}

// For a fabric too large to draw: `rows` are {label, values}, each shown as a strip of cells.
function stripChart(parent, chart) {
  const { scale, legend } = shading(chart.title, chart.most);
  const width = FIGURE_WIDTH - 110;
  const cells = chart.rows.flatMap(({ values }, row) => values.map((value, i) =>
    ({ value, x: width * i / values.length, x2: width * (i + 1) / values.length, y: 26 * row, y2: 26 * row + 21 })));
  figure(parent, chart, {
    width, height: 26 * chart.rows.length,
    data: [{ name: 'cells', values: cells }, { name: 'rows', values: chart.rows.map(({ label }, row) => ({ label, y: 26 * row + 11 })) }],
    scales: [scale], legends: [legend],
    marks: [
      { type: 'rect', from: { data: 'cells' }, encode: encode({ x: 'x', x2: 'x2', y: 'y', y2: 'y2', fill: ['shade', 'value'], stroke: ['shade', 'value'] }, { strokeWidth: 0.5 }) },
      { type: 'text', from: { data: 'rows' }, encode: encode({ y: 'y', text: 'label' }, { x: -8, align: 'right', baseline: 'middle' }) },
    ],
  });
}
