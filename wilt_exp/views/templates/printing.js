// Paper does not scroll. A table is printed whole, in as many pieces as its columns need.
const PAPER_WIDTH = 660; // Pixels within the margins of A4 and Letter.
const PRINTED_SHARE = 10.5 / 12; // The printed font, against that of `widthOf`.
const [WIDEST_COLUMN, COLUMN_GAP] = [240, 12];

// Each piece repeats the first `naming` columns.
function piecesOf(lines, naming) {
  const widths = lines[0].map((heading, place) => {
    const longest = lines.slice(1).map((line) => line[place].textContent).reduce((a, b) => (b.length > a.length ? b : a), "");
    const words = heading.textContent.split(/\s/);
    return Math.min(WIDEST_COLUMN, 1.06 * PRINTED_SHARE * largest([longest, ...words].map(widthOf))) + COLUMN_GAP;
  });
  const pieces = [indices(naming)];
  for (const place of indices(widths.length).slice(naming)) {
    const taken = pieces.at(-1).reduce((sum, own) => sum + widths[own], 0);
    if (pieces.at(-1).length > naming && taken + widths[place] > PAPER_WIDTH) pieces.push(indices(naming));
    pieces.at(-1).push(place);
  }
  return pieces;
}

// `content` gives the `lines` of cells, the headings first, and how many columns are `naming` a row.
function printWhole(figure, content) {
  const scroll = figure.querySelector(".scroll");
  const printed = html("div", { class: "printed" });
  addEventListener("beforeprint", () => {
    const { lines, naming } = content();
    const tables = piecesOf(lines, naming).map((places) => {
      const [head, ...rows] = lines.map((line) => html("tr", {}, places.map((place) => line[place].cloneNode(true))));
      return html("table", { class: scroll.querySelector("table").className }, html("thead", {}, head), html("tbody", {}, rows));
    });
    printed.replaceChildren(...tables);
    scroll.before(printed);
  });
  addEventListener("afterprint", () => (printed.remove(), printed.replaceChildren()));
}
