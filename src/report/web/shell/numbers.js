// Numbers and names as a reader sees them.
'use strict';

const NONE = '–';
const TIME_UNITS = [[1, 'ns'], [1e3, 'µs'], [1e6, 'ms'], [1e9, 's']];
const BYTE_UNITS = [[1, 'B'], [1e3, 'KB'], [1e6, 'MB'], [1e9, 'GB'], [1e12, 'TB']];
const RATE_UNITS = [[1e-3, 'Mb/s'], [1, 'Gb/s'], [1e3, 'Tb/s']];

// The largest [worth, name] that the value reaches.
const unitFor = (units, value) => units.filter(([worth], i) => !i || Math.abs(value) >= worth).pop();
const orNone = show => value => (value === null || value === undefined ? NONE : show(value));
const withMinus = text => text.replace('-', '−');
const digits = (value, count) => withMinus(value.toLocaleString('en-US', { maximumSignificantDigits: count }));

const inUnits = units => orNone(value => {
  const [worth, name] = unitFor(units, Number(value.toPrecision(3)));
  return `${digits(value / worth, 3)} ${name}`;
});

const showTime = inUnits(TIME_UNITS); // from nanoseconds
const showBytes = inUnits(BYTE_UNITS);
const showNumber = orNone(value => digits(Math.abs(value) < 1000 ? value : Math.round(value), Math.abs(value) < 1000 ? 3 : 15));
const showSlowdown = orNone(value => (value < 100 ? withMinus(value.toFixed(2)) : showNumber(value)));
const showPercent = orNone(share => withMinus(`${(100 * share).toFixed(Math.abs(share) < 0.0995 && share ? 1 : 0)}%`.replace('-0.0%', '0.0%')));
const showChange = orNone(share => (share >= 0.0005 ? '+' : '') + showPercent(share));
const counted = (count, noun, plural = `${noun}s`) => `${showNumber(count)} ${count === 1 ? noun : plural}`;

const slug = text => text.toLowerCase().replace(/[^a-z0-9]+/g, '-').replace(/^-|-$/g, '');
const unique = values => [...new Set(values)];
const greatest = values => values.reduce((a, b) => Math.max(a, b), -Infinity);
const least = values => values.reduce((a, b) => Math.min(a, b), Infinity);

// Long names often differ only at their ends, so the middle goes.
function shorten(text, longest = 44) {
  const letters = [...text];
  if (letters.length <= longest) return text;
  const half = Math.floor(longest / 2);
  return `${letters.slice(0, half - 1).join('')}…${letters.slice(-half).join('')}`;
}
