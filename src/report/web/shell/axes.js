// Scales and axes. An axis is described by
//   title       with its unit, unless `units` adds one
//   units       TIME_UNITS or the like: one is chosen to suit the values
//   log         true, or 'auto' for where the values span a wide range
//   min, max    values that the axis includes
//   ticks       values to label, in place of round ones; the axis then leaves a margin around them
//   tight       ends at the values, not at a round number
//   categories  labels; a value is then an index into them
//   show        writes a tick's label
'use strict';

function logTicks(low, high) {
  const decades = Math.log10(high / low);
  const steps = decades > 2.5 ? [1] : decades > 1 ? [1, 2, 5] : [1, 1.5, 2, 3, 4, 5, 7];
  const all = [];
  for (let power = Math.floor(Math.log10(low)); power <= Math.ceil(Math.log10(high)); power++) {
    all.push(...steps.map(step => Number(`${step}e${power}`)));
  }
  const first = all.filter(tick => tick <= low).pop();
  const last = all.find(tick => tick >= high && tick > first) ?? first * 2;
  // A whole decade of empty space would waste the figure.
  const domain = steps.length > 1 ? [first, last] : [Math.max(first, low / 1.5), Math.min(last, high * 1.5)];
  return { domain, ticks: [...all, last].filter(tick => tick >= domain[0] && tick <= domain[1]) };
}

function linearTicks(low, high, { tight, min }) {
  const scale = vega.scale('linear')().domain([low, high > low ? high : low + 1]);
  if (!tight) scale.nice(6);
  const [start, end] = scale.domain();
  if (low !== min || start === min) return { domain: [start, end], ticks: scale.ticks(6) };
  return { domain: [min, end], ticks: [min, ...scale.ticks(6).filter(tick => tick > min + (end - min) / 20)] };
}

function labelled(name, title, ticks, labels, look) {
  return {
    labels: lookup(`${name}Label`, ticks, labels),
    axis: {
      scale: name, orient: name === 'x' ? 'bottom' : 'left', title, values: ticks, ...look,
      encode: { labels: { update: { text: { scale: `${name}Label`, field: 'value' } } } },
    },
  };
}

function categoryAxis(name, { title, categories }) {
  const labels = categories.map(label => shorten(label));
  const crowded = name === 'x' && 6.6 * greatest(labels.map(label => label.length)) * labels.length > FIGURE_WIDTH - 90;
  const look = crowded ? { labelAngle: -35, labelAlign: 'right' } : {};
  return {
    scale: { name, type: 'linear', zero: false, domain: [-0.5, labels.length - 0.5], range: name === 'x' ? 'width' : [0, { signal: 'height' }] },
    ...labelled(name, title, [...labels.keys()], labels, { ...look, tickCount: labels.length }),
  };
}

// Gives the scale called `name` ('x' or 'y'), the scale of its labels, and the axis.
function axisOf(name, description, values) {
  if (description.categories) return categoryAxis(name, description);
  const known = [...values, description.min, description.max].filter(Number.isFinite);
  const [low, high] = [least(known), greatest(known)];
  const log = low > 0 && (description.log === 'auto' ? high > 12 * low : description.log);
  const { domain, ticks } = description.ticks ? { domain: [low, high], ticks: description.ticks }
    : log ? logTicks(low, high) : linearTicks(low, high, description);
  const [worth, unit] = description.units ? unitFor(description.units, log ? low : high / 2) : [1];
  const show = description.show ?? (value => digits(value / worth, 12));
  const title = unit ? `${description.title} (${unit})` : description.title;
  const kept = unique(ticks);
  return {
    scale: { name, type: log ? 'log' : 'linear', zero: false, domain, range: name === 'x' ? 'width' : 'height', padding: description.ticks ? 24 : 0 },
    ...labelled(name, title, kept, kept.map(show), { grid: true, tickCount: kept.length, labelOverlap: true, labelSeparation: 4 }),
  };
}
