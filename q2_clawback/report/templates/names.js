// Finds organisms in tables, whatever the style of their labels. Names are matched by the starts
// of their words, so that S. pneumoniae is not S. pseudopneumoniae.
const PREFIXES = /(?<![\p{L}\d])(?:[a-z]{1,2}|d_\d+)__/gu;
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

// The same for a column of lists of names, of which any may pass.
const rowsListing = (column, test) => rowsWhere(column, (list) => list.split(", ").some(test));

// A candidate has only its last names, where a pasted lineage has them all.
const lastWordsOf = (lineage) => wordsOf(lineage.replace(/[;\s]+$/, "").split(";").slice(-2).join(" "));
