// Answers a search for an organism: whether it was called, and which variants may be it. Names are
// matched by the starts of their words, so that S. pneumoniae is not S. pseudopneumoniae.
const PREFIXES = /(?<![\p{L}\d])(?:[a-z]{1,2}|d_\d+)__/gu;
const CUT_SHORT = /\band [\d,]+ more$/;
const wordsOf = (text) =>
  (text.toLowerCase().replace(PREFIXES, " ").match(/[\p{L}\d]+/gu) ?? []).filter(
    (word) => word !== "candidatus",
  );
const spaced = (text) => ` ${wordsOf(text).join(" ")}`;
const variants = (amount) => (amount === 1 ? "1 variant" : `${count(amount)} variants`);

// A test of a name, which works out each name's words once.
const spacedNames = new Map();
function having(words) {
  const starts = words.map((word) => ` ${word}`);
  return (name) => {
    if (!spacedNames.has(name)) spacedNames.set(name, spaced(name));
    return starts.every((start) => spacedNames.get(name).includes(start));
  };
}

// A test of a row, which tries each distinct text of the column once.
function rowsWhere(column, test) {
  const passes = column?.texts.map(test);
  return (row) => Boolean(passes?.[column.values[row]]);
}

const panel = document.getElementById("lookup");
const undecided = tables.candidates;
const searched = [tables.taxa, tables["changed-calls"]];
const menus = searched.flatMap((table) => table.columns.flatMap((column) => column.menu ?? []));
const menuWords = new Set(menus.flatMap(wordsOf));

function lookUp(table) {
  const query = table.find("input").value.trim();
  const words = wordsOf(query);
  // Changed calls are also searched for a variant, and both tables for a rank or a fate.
  const isOrganism =
    words.some((word) => !menuWords.has(word)) && (table === tables.taxa || !table.rows.length);
  if (!isOrganism) {
    if (panel.previousElementSibling === table.root) panel.hidden = true;
    return;
  }
  table.root.after(panel);
  panel.hidden = false;
  panel.querySelectorAll("q").forEach((quote) => (quote.textContent = query));
  const name = words.filter((word) => !menuWords.has(word));
  const called = tables.taxa.column("Lineage").texts.some(having(name));
  panel.querySelector("#not-called").hidden = called;

  // A candidate has only its last names, where a pasted lineage has them all.
  const last = query.includes(";") ? wordsOf(query.split(";").slice(-2).join(" ")) : name;
  const [isIt, isItsGenus] = [having(last), having(last.slice(0, 1))];
  const candidates = undecided.column("Candidates");
  const lists = (test) => rowsWhere(candidates, (list) => list.split(", ").some(test));
  const stops = rowsWhere(undecided.column("Stops at"), isItsGenus);
  const listed = candidates ? lists(isIt) : stops;
  const isCut = rowsWhere(candidates, (list) => CUT_SHORT.test(list));
  const related = lists(isItsGenus);
  undecided.keeps = (row) => listed(row) || (isCut(row) && (stops(row) || related(row)));
  undecided.select();
  undecided.root.hidden = !undecided.rows.length;

  panel.querySelector(".listed").textContent = variants(undecided.order.filter(listed).length);
  if (candidates) {
    const unsure = undecided.order.filter((row) => isCut(row) && !listed(row)).length;
    panel.querySelector(".cut").hidden = !unsure;
    panel.querySelector(".cut span").textContent = variants(unsure);
  }
}

undecided.find(".tools").hidden = true;
for (const table of searched) {
  table.find(".tools").hidden = false;
  table.onselect = () => lookUp(table);
}
