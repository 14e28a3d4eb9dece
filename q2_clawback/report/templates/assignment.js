// A search for an organism finds every variant that could be it, and says what finding none means.
const byId = (id) => document.getElementById(id);
const referenceNames = JSON.parse(byId("reference-names").textContent);
const relatives = byId("relatives").querySelector("input");
const anyOf = (...tests) => (row) => tests.some((test) => test(row));
const nameIn = (query) => (query.includes(";") ? lastWordsOf(query) : wordsOf(query));

// Without an organism to look for, a table searches its text as any other does.
function organismIn(query) {
  const words = nameIn(query);
  if (!words.length) return null;
  const isIt = having(words);
  const isKnown = referenceNames.some(isIt);
  const isLost = Boolean(tables.lost?.column("Name").texts.some(isIt));
  return { words, isIt, isKnown, isLost };
}

tables.variants.finds = (query) => {
  const { order } = tables.variants;
  const column = (heading) => tables.variants.column(heading);
  const lowered = query.toLowerCase();
  const holding = (heading) => rowsWhere(column(heading), (id) => id.toLowerCase().includes(lowered));
  const byIdOrBasis = anyOf(
    holding("Variant"),
    holding("Nearest"),
    rowsWhere(column("Basis"), (basis) => basis === lowered),
  );
  const organism = organismIn(query);
  byId("lookup").hidden = !organism || (!organism.isKnown && order.some(byIdOrBasis));
  if (byId("lookup").hidden) return byIdOrBasis;

  const { words, isIt, isKnown, isLost } = organism;
  // Words of different ranks must not add up to a species, but one word may be any rank.
  const inLineage = query.includes(";") || words.length === 1 ? having(wordsOf(query)) : null;
  const called = anyOf(
    rowsWhere(column("Name"), isIt),
    rowsWhere(column("Lineage"), (label) => inLineage?.(label) ?? label.split(";").some(isIt)),
  );
  const could = anyOf(called, rowsListing(column("Candidates"), isIt), rowsWhere(column("Unweighted"), isIt));
  const isItsGenus = (name) => words.length > 1 && wordsOf(name)[0] === words[0] && !name.includes(" ");
  const related = rowsWhere(column("Name"), isItsGenus);
  const [named, possible] = [called, could].map((test) => order.filter(test).length);
  const others = order.filter((row) => related(row) && !could(row)).length;

  byId("lookup").querySelector("q").textContent = query;
  byId("called").textContent = variants(named);
  byId("possible").textContent = variants(possible - named);
  byId("absent").hidden = isKnown || isLost || possible > 0;
  byId("trimmed-away").hidden = !isLost;
  byId("relatives").hidden = !others;
  byId("relatives").querySelector("span").textContent = variants(others);
  return relatives.checked ? anyOf(could, related) : could;
};
tables.variants.onselect = () => {
  if (!tables.variants.find("input").value.trim()) byId("lookup").hidden = true;
};
// In a long list of candidates, those that were sought come first.
const plainCell = tables.variants.cell;
tables.variants.cell = (column, row) => {
  const cell = plainCell(column, row);
  const organism = column.heading === "Candidates" && nameIn(tables.variants.find("input").value);
  if (organism.length) {
    const [names, isIt] = [cell.textContent.split(", "), having(organism)];
    const marked = names.filter(isIt).map((name) => element("mark", {}, name));
    const all = [...marked, ...names.filter((name) => !isIt(name))];
    cell.firstChild.replaceChildren(...all.flatMap((name) => [", ", name]).slice(1));
  }
  return cell;
};
relatives.onchange = () => tables.variants.select();
tables.variants.find(".tools").hidden = false;
tables.variants.find(".tools").after(byId("lookup"));

if (tables.weighted) {
  tables.weighted.find(".tools").hidden = false;
  tables.weighted.finds = (query) => {
    const isIt = having(nameIn(query));
    const headings = ["Name", "Unweighted", "Overruled"];
    return anyOf(...headings.map((heading) => rowsListing(tables.weighted.column(heading), isIt)));
  };
}

copies(byId("copy-methods"), byId("methods"));
