// Answers a search for an organism: whether it was called, and which variants may be it.
const CUT_SHORT = /\band [\d,]+ more$/;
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

  const last = query.includes(";") ? lastWordsOf(query) : name;
  const [isIt, isItsGenus] = [having(last), having(last.slice(0, 1))];
  const candidates = undecided.column("Candidates");
  const lists = (test) => rowsListing(candidates, test);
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
