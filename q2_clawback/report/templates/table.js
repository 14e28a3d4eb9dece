// Draws each table from the columns that report/table.py embeds. Text only ever enters the page
// as text nodes.

const missing = "\u2013";
const count = (value) => Math.round(value).toLocaleString("en-US");
const digits = (value, kept) => {
  const rounded = Number(value.toPrecision(kept));
  return rounded && Math.abs(rounded) < 1e-4 ? rounded.toExponential() : String(rounded);
};
const number = (value) => (Math.abs(value) < 100 ? digits(value, 3) : count(value));
const percent = (share) =>
  (Math.abs(share) < 0.001 ? digits(100 * share, 2) : (100 * share).toFixed(1)) + "%";

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function copies(button, source) {
  button.onclick = async () => {
    try {
      await navigator.clipboard.writeText(source.innerText);
      button.textContent = "Copied";
    } catch {
      // A frame may be denied the clipboard, but can still copy what is selected.
      getSelection().selectAllChildren(source);
      button.textContent = document.execCommand("copy") ? "Copied" : "Selected";
    }
  };
}

function copyable(text) {
  const code = element("code", {}, text);
  const button = element("button", { type: "button" }, "Copy");
  copies(button, code);
  return [element("div", {}, button, code)];
}

const contents = {
  text: (text) => [text],
  count: (value) => [count(value)],
  number: (value) => [number(value)],
  percent: (share) => [percent(share)],
  bar: (share) => [percent(share), element("meter", { value: share, ariaHidden: "true" })],
  id: (text) => [element("code", { title: text }, text)],
  lineage: (text) => text.split(/(?<=;)/).flatMap((rank) => [rank, element("wbr")]),
  list: (text) => [element("div", {}, text)],
  copy: (text) => (text ? copyable(text) : []),
};

// Labels write a species with an underscore or with a space, and so do people.
const searchable = (text) => text.toLowerCase().replaceAll("_", " ");

// As in table.py: one cell, which a spreadsheet will not run as a formula.
function asCell(text) {
  const inert = text.replace(/[\t\r\n\0]/g, " ").replace(/^(?=\s*[=+\-@])/, "'");
  return inert.includes('"') ? `"${inert.replaceAll('"', '""')}"` : inert;
}

class Table {
  constructor(root) {
    this.root = root;
    this.find = (selector) => root.querySelector(selector);
    this.columns = JSON.parse(this.find("script").textContent);
    this.pageSize = Number(root.dataset.pageSize);
    this.order = Array.from(this.columns[0].values.keys());
    for (const column of this.columns) {
      this.addHeading(column);
      if (column.menu) this.addMenu(column);
    }
    this.find("input").oninput = () => this.select();
    this.find(".previous").onclick = () => this.draw(this.first - this.pageSize);
    this.find(".next").onclick = () => this.draw(this.first + this.pageSize);
    downloads(this.find(".pager a"), () => this.asTsv());
    this.select();
  }

  addHeading(column) {
    const button = element("button", { type: "button" }, column.heading);
    button.onclick = () => this.sort(column);
    column.header = element("th", { className: column.format, scope: "col" }, button);
    this.find("thead tr").append(column.header);
  }

  addMenu(column) {
    const options = column.menu.map((text) => new Option(text));
    column.chooser = element("select", { autocomplete: "off" }, new Option("All"), ...options);
    column.chooser.onchange = () => this.select();
    this.find(".tools").append(element("label", {}, `${column.heading} `, column.chooser));
  }

  // Text starts from A and numbers from the largest. Missing numbers always come last.
  sort(column) {
    const before = column.header.ariaSort;
    const ascending = before ? before === "descending" : Boolean(column.texts);
    for (const other of this.columns) other.header.ariaSort = null;
    column.header.ariaSort = ascending ? "ascending" : "descending";
    const { values } = column;
    const sign = ascending ? 1 : -1;
    this.order.sort(
      (a, b) => (values[a] === null) - (values[b] === null) || sign * (values[a] - values[b]),
    );
    this.select();
  }

  // Keeps the rows that fit the menus and hold every word. Each distinct text is searched once.
  // A page's own script may set `keeps` to narrow them further, `finds` to turn the search into
  // its own test of a row, and `onselect` to hear of it.
  select() {
    let rows = this.keeps ? this.order.filter(this.keeps) : this.order;
    for (const { chooser, menu, texts, values } of this.columns) {
      if (!chooser?.selectedIndex) continue;
      const chosen = texts.indexOf(menu[chooser.selectedIndex - 1]);
      rows = rows.filter((row) => values[row] === chosen);
    }
    const searched = this.columns.filter((column) => column.texts);
    const query = this.find("input").value.trim();
    const found = query && this.finds?.(query);
    if (found) rows = rows.filter(found);
    for (const word of found ? [] : (query.match(/\S+/g)?.map(searchable) ?? [])) {
      const hits = searched.map((column) => {
        column.lowered ??= column.texts.map(searchable);
        return column.lowered.map((text) => text.includes(word));
      });
      rows = rows.filter((row) => searched.some((column, at) => hits[at][column.values[row]]));
    }
    this.rows = rows;
    this.draw(0);
    this.onselect?.();
  }

  column(heading) {
    return this.columns.find((column) => column.heading === heading);
  }

  // Every page of the selected rows, with numbers in full.
  asTsv() {
    const writers = this.columns.map(({ texts, values }) => {
      const cells = texts?.map(asCell);
      return (row) => (cells ? cells[values[row]] : values[row]);
    });
    const headings = this.columns.map((column) => asCell(column.heading));
    const rows = this.rows.map((row) => writers.map((write) => write(row)));
    const lines = [headings, ...rows].map((cells) => cells.join("\t") + "\n");
    return new Blob([lines.join("")], { type: "text/tab-separated-values" });
  }

  cell({ heading, format, texts, values }, row) {
    const value = texts ? texts[values[row]] : values[row];
    const content = value === null ? [missing] : contents[format](value);
    const cell = element("td", { className: format }, ...content);
    cell.dataset.heading = heading;
    return cell;
  }

  draw(first) {
    this.first = first;
    const shown = this.rows.slice(first, first + this.pageSize);
    const last = first + shown.length;
    const total = this.rows.length;
    this.find("tbody").replaceChildren(
      ...shown.map((row) => element("tr", {}, ...this.columns.map((c) => this.cell(c, row)))),
    );
    this.find(".status").textContent =
      (total ? `Rows ${count(first + 1)}\u2013${count(last)} of ${count(total)}` : "No rows") +
      (total < this.order.length ? ` (${count(this.order.length)} in all)` : "");
    const onePage = total <= this.pageSize;
    Object.assign(this.find(".previous"), { disabled: first === 0, hidden: onePage });
    Object.assign(this.find(".next"), { disabled: last === total, hidden: onePage });
  }
}

const tables = {};
for (const root of document.querySelectorAll("div.table")) tables[root.id] = new Table(root);
