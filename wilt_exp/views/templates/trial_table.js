// The table of trials, whose filter and ticks drive the charts above it.
const ROWS_AT_ONCE = 40;

function showTrialTable(figure, trials) {
  const { columns, rows } = trials;
  const [input, head, body, scroll] = ["input", "thead", "tbody", ".scroll"].map((tag) => figure.querySelector(tag));
  const [status, error] = ["[role=status]", "[role=alert]"].map((tag) => figure.querySelector(tag));
  // A column that must be rounded shows four digits throughout, so that its numbers line up.
  const isRounded = columns.map((_, place) => rows.some(({ [place]: value }) => typeof value === "number" && Number(readable(value)) !== value));
  function textOf(value, place) {
    if (typeof value === "object") return value === null ? "" : JSON.stringify(value);
    const isPlain = typeof value === "number" && Math.abs(value) >= 1e-4 && Math.abs(value) < 1000;
    return isPlain && isRounded[place] ? value.toPrecision(4) : readable(value);
  }
  const kinds = columns.map((_, place) => (rows.some((row) => typeof row[place] === "number") ? "number" : null));
  const showAll = button("Show all", () => ((input.value = ""), trials.showAll()));
  let [order, listed] = [indices(rows.length), []];

  const cellsOf = (row) => rows[row].map((value, place) => html("td", { class: kinds[place] }, textOf(value, place)));
  const starOf = (row) => (trials.kept.has(row) ? html("span", { class: "star", title: "The kept model" }, "★") : null);

  function markRow(line) {
    const row = Number(line.dataset.row);
    line.querySelector("input").checked = trials.picked.has(row);
    const isDrawn = !trials.picked.size || trials.picked.has(row);
    line.style.setProperty("--hue", (isDrawn && trials.hueOfRow(row)) || "transparent");
  }

  function listMore() {
    for (const row of listed.slice(body.rows.length, body.rows.length + ROWS_AT_ONCE)) {
      const tick = html("input", { type: "checkbox", "aria-label": `Show ${trials.names[row]}` });
      markRow(body.appendChild(html("tr", { "data-row": row }, html("td", {}, tick, starOf(row)), cellsOf(row))));
    }
  }

  function list() {
    listed = order.filter((row) => trials.isMatching[row]);
    body.replaceChildren();
    listMore();
  }

  function describe() {
    const sentences = [`${listed.length.toLocaleString("en")} of ${counted(rows.length, "trial")} match.`];
    if (trials.isolated !== null) sentences.push(`Only ${trials.configurations[trials.isolated].name}.`);
    if (trials.brushes.size) sentences.push(`Narrowed by ${[...trials.brushes.keys()].join(" and ")}.`);
    if (trials.picked.size) sentences.push(`${trials.picked.size} picked.`);
    else if (trials.groups.length > MOST_CURVES) sentences.push(`The curves are of the best ${MOST_CURVES} of ${counted(trials.groups.length, "configuration")}.`);
    if (trials.total > rows.length) sentences.push(`These are a sample: trials.csv has all ${trials.total.toLocaleString("en")}.`);
    status.textContent = sentences.join(" ");
    error.textContent = trials.error ?? "";
    showAll.hidden = !trials.isNarrowed;
    [...body.rows].forEach(markRow);
  }

  function sortBy(cell, place) {
    const sign = cell.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const other of head.rows[0].cells) other.removeAttribute("aria-sort");
    cell.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const isNumber = (value) => typeof value === "number";
    const compared = (a, b) => (a === null) - (b === null) || isNumber(b) - isNumber(a) || sign * ((a > b) - (a < b));
    order.sort((a, b) => compared(rows[a][place], rows[b][place]));
    list();
  }

  const headings = columns.map((name, place) => html("th", { class: kinds[place] }, button(name, () => sortBy(headings[place], place))));
  head.append(html("tr", {}, html("th", { "aria-label": "Show" }), headings));
  input.after(showAll);
  input.addEventListener("input", () => trials.filter(input.value));
  body.addEventListener("click", ({ target }) => target.closest("tr") && trials.pick(Number(target.closest("tr").dataset.row)));
  scroll.addEventListener("scroll", () => scroll.scrollTop + 2 * scroll.clientHeight > scroll.scrollHeight && listMore());
  trials.addEventListener("narrow", list);
  trials.addEventListener("change", describe);
  trials.filter(input.value);

  offer(figure, { CSV: () => csvFile([columns, ...listed.map((row) => rows[row])]) });
  printWhole(figure, () => {
    const naming = columns.indexOf("trial") + 1;
    const lines = listed.map((row) => cellsOf(row).map((cell, place) => (place === naming - 1 ? filled(cell, {}, [starOf(row)]) : cell)));
    return { naming, lines: [columns.map((name, place) => html("th", { class: kinds[place] }, name)), ...lines] };
  });
}
