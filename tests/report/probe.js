// Uses each page in a frame as a reader would, and leaves what it saw as JSON in #seen.
'use strict';

const all = (root, selector) => [...root.querySelectorAll(selector)];
const texts = (root, selector) => all(root, selector).map(element => element.textContent);
const heightOf = element => Number(element.getAttribute('transform').match(/translate\([^,]*,([^)]*)\)/)[1]);

// The value of a figure's first point, read off its linear y axis.
function readFirstPoint(figure) {
  const axis = all(figure, '.role-axis').find(one => one.getAttribute('aria-label')?.startsWith('Y-axis'));
  const heights = all(axis, '.role-axis-tick line').map(heightOf);
  const values = texts(axis, '.role-axis-label text').map(Number);
  const share = (heightOf(figure.querySelector('.mark-symbol.role-mark path')) - heights[0]) / (heights.at(-1) - heights[0]);
  return values[0] + share * (values.at(-1) - values[0]);
}

// Presses the button, and catches the file on its way out.
function save(window, figure) {
  return new Promise(resolve => {
    let svg;
    window.Blob = class extends Blob {
      constructor(parts, options) {
        super(parts, options);
        svg = new DOMParser().parseFromString(parts.join(''), options.type);
      }
    };
    window.HTMLAnchorElement.prototype.click = function () {
      resolve({ name: this.download, valid: !svg.querySelector('parsererror'), text: texts(svg, 'text').join('|') });
    };
    figure.querySelector('button').click();
  });
}

async function look(window) {
  const { document } = window;
  const seen = { failures: [], injected: 0 };
  const settle = async () => {
    await Promise.all(window.eval('page.drawings'));
    seen.failures.push(...texts(document, '.failure'));
    seen.injected += all(document, 'img, b').length;
    for (const figure of all(document, 'figure')) {
      if (!figure.querySelector('.role-mark > *') || /NaN|undefined/.test(figure.innerHTML)) seen.failures.push(figure.textContent);
    }
  };
  await settle();
  const figures = all(document, 'figure');
  seen.sections = texts(document, 'h2').join('|');
  seen.text = texts(document, 'h1, p, td, figcaption').join('|');
  seen.axes = texts(document, '.role-axis-title text');
  seen.charts = figures.length;
  const bySize = document.querySelector('#slowdown-by-size figure');
  seen.first_slowdown = bySize && readFirstPoint(bySize);
  const map = all(document, '#link-load figure')[1] ?? figures[0];
  seen.saved = await save(window, map);

  for (let i = 0; i < all(document, 'select').length; i++) {
    const menu = all(document, 'select')[i];
    menu.selectedIndex = menu.length - 1;
    menu.onchange();
    await settle();
  }
  document.querySelector('input[type=checkbox]')?.click();
  await settle();
  seen.charts_after_hiding = all(document, 'figure').length;
  return seen;
}

window.onload = async () => {
  const seen = {};
  for (const frame of all(document, 'iframe')) {
    seen[frame.id] = await look(frame.contentWindow).catch(error => ({ failures: [error.stack] }));
  }
  document.getElementById('seen').textContent =
    JSON.stringify(seen).replace(/[<>&\u00a0]/g, letter => `\\u${letter.charCodeAt(0).toString(16).padStart(4, '0')}`);
};
