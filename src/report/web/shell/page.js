// The frame of a page, and its text. Everything is added as text nodes, never as markup.
'use strict';

const page = {
  data: JSON.parse(document.getElementById('data').textContent),
  heading: () => ({ title: 'Closwork', lines: [] }), // each kind of page sets its own
  sections: [],
  drawings: [], // a promise for each chart
};

// Adds {order, title, draw(parent, data), when(data)}. `when` may be left out.
function section(definition) {
  page.sections.push(definition);
}

function add(parent, tag, text = '', className = '') {
  const element = parent.appendChild(document.createElement(tag));
  element.textContent = text;
  if (className) element.className = className;
  return element;
}

const note = (parent, text) => add(parent, 'p', text, 'note');
const warn = (parent, text) => add(parent, 'p', text, 'warning');

function showFailure(parent, error) {
  add(parent, 'p', `This part could not be drawn from the stored results: ${error}`, 'warning failure');
}

// One broken part leaves the rest of the page standing.
function guarded(parent, draw) {
  try {
    draw();
  } catch (error) {
    showFailure(parent, error);
  }
}

// The first `nLabels` columns are words, and the others numbers.
function table(parent, titles, rows, nLabels = 1) {
  const element = add(add(parent, 'div', '', 'table'), 'table');
  const addRow = (part, tag, cells) => {
    const row = add(part, 'tr');
    cells.forEach((cell, i) => add(row, tag, cell ?? NONE, i < nLabels ? '' : 'number'));
  };
  addRow(add(element, 'thead'), 'th', titles);
  const body = add(element, 'tbody');
  for (const cells of rows) addRow(body, 'td', cells);
}

function folded(parent, title) {
  const details = add(parent, 'details');
  add(details, 'summary', title);
  return details;
}

// Menus, each {label, options}. draw(body, indices) fills the space below them after each change.
// A menu with one option is not shown.
function menus(parent, definitions, draw) {
  const controls = add(parent, 'div', '', 'controls');
  const body = add(parent, 'div');
  const chosen = definitions.map(() => 0);
  const redraw = () => {
    body.replaceChildren();
    guarded(body, () => draw(body, chosen));
  };
  definitions.forEach(({ label, options }, i) => {
    if (options.length < 2) return;
    const select = add(add(controls, 'label', label), 'select');
    for (const option of options) add(select, 'option', option);
    select.onchange = () => {
      chosen[i] = select.selectedIndex;
      redraw();
    };
  });
  if (!controls.children.length) controls.remove();
  redraw();
}

// Check boxes for the items that the charts show: each has a `label` and a flag `shown`.
function chooser(parent, items) {
  if (items.length < 2) return;
  const controls = add(parent, 'div', 'In the charts:', 'controls');
  for (const item of items) {
    const label = add(controls, 'label');
    const box = Object.assign(add(label, 'input'), { type: 'checkbox', checked: item.shown });
    label.append(' ', item.label);
    box.onchange = () => {
      item.shown = box.checked || items.every(other => other === item || !other.shown);
      const position = window.scrollY;
      showPage().then(() => window.scrollTo(0, position));
    };
  }
}

function settingsTable(parent, settings) {
  const rows = Object.entries(settings).filter(([, value]) => value !== '');
  table(parent, ['Key', 'Value'], rows, 2);
}

function drawSections(root) {
  const { title, lines } = page.heading(page.data);
  const header = add(root, 'header');
  document.title = `${add(header, 'h1', title).textContent} · Closwork`;
  for (const line of lines) add(header, 'p', line);
  const links = add(add(root, 'nav'), 'div');
  const main = add(root, 'main');
  if (!hasCharts()) {
    warn(main, 'This closwork was built without its chart library. Install the package ' +
      'libjs-vega, build closwork again, and repeat `closwork report`.');
  }
  for (const { title, draw, when } of page.sections.sort((a, b) => a.order - b.order)) {
    if (when && !when(page.data)) continue;
    const element = Object.assign(add(main, 'section'), { id: slug(title) });
    add(links, 'a', title).href = `#${element.id}`;
    add(element, 'h2', title);
    guarded(element, () => draw(element, page.data));
  }
  add(root, 'footer', `Made by ${document.querySelector('meta[name=generator]').content}.`);
}

// The promise is kept when every chart is drawn.
function showPage() {
  document.getElementById('page')?.remove();
  const root = Object.assign(add(document.body, 'div'), { id: 'page' });
  page.drawings = [];
  guarded(root, () => drawSections(root));
  return Promise.all(page.drawings);
}
