"use strict";

const dataOf = (figure) => JSON.parse(figure.querySelector("script").textContent);

function drawChart(element) {
  const { traces, layout } = dataOf(element.parentElement);
  const axis = { automargin: true, gridcolor: "#eef1f4", zeroline: false, title: { standoff: 8 } };
  const template = {
    layout: {
      colorway: COLOURS,
      font: { family: "Inter, system-ui, sans-serif", size: 12, color: "#1d2733" },
      legend: { orientation: "h", y: 1.02, yanchor: "bottom" },
      margin: { t: 10, r: 10, b: 40, l: 50 },
      xaxis: axis,
      yaxis: axis,
    },
  };
  const options = { responsive: true, modeBarButtons: [["toImage", "resetScale2d"]], displaylogo: false };
  Plotly.newPlot(element, traces, { height: 320, template, ...layout }, options);
}

function showTrials(figure) {
  const MOST_SHOWN = 200;
  const { columns, rows, total } = dataOf(figure);
  const [input, head, body, caption] = ["input", "thead", "tbody", "figcaption"].map((tag) => figure.querySelector(tag));
  const text = (value) => (value === null ? "" : typeof value === "object" ? JSON.stringify(value) : String(value));
  const numeric = columns.map((_, place) => rows.some((row) => typeof row[place] === "number"));

  function test(term) {
    const [, name, sign, wanted] = term.match(/^(.+?)(<=|>=|=|<|>)(.+)$/) ?? [];
    const place = columns.findIndex((column) => column.toLowerCase() === name);
    if (place < 0) return (row) => row.some((value) => text(value).toLowerCase().includes(term));
    return ({ [place]: value }) =>
      value !== null &&
      ((sign.includes("=") && (text(value).toLowerCase() === wanted || value === +wanted)) ||
        (sign[0] === "<" && value < +wanted) ||
        (sign[0] === ">" && value > +wanted));
  }

  function draw() {
    const tests = input.value.toLowerCase().split(/\s+/).filter(Boolean).map(test);
    const matching = rows.filter((row) => tests.every((passes) => passes(row)));
    body.replaceChildren();
    for (const row of matching.slice(0, MOST_SHOWN)) {
      const line = body.insertRow();
      row.forEach((value, place) =>
        Object.assign(line.insertCell(), { textContent: text(value), className: numeric[place] ? "number" : "" }));
    }
    caption.textContent =
      `${matching.length} of ${rows.length} trials match` +
      (matching.length > MOST_SHOWN ? `; the first ${MOST_SHOWN} are shown.` : ".") +
      (total > rows.length ? ` These are a sample: trials.csv has all ${total}.` : "");
  }

  function sortBy(cell, place) {
    const sign = cell.ariaSort === "ascending" ? -1 : 1;
    for (const other of head.rows[0].cells) other.ariaSort = null;
    cell.ariaSort = sign > 0 ? "ascending" : "descending";
    rows.sort(({ [place]: a }, { [place]: b }) => (a === null) - (b === null) || sign * ((a > b) - (a < b)));
    draw();
  }

  const line = head.insertRow();
  columns.forEach((name, place) => {
    const cell = line.appendChild(document.createElement("th"));
    cell.className = numeric[place] ? "number" : "";
    cell.appendChild(document.createElement("button")).textContent = name;
    cell.addEventListener("click", () => sortBy(cell, place));
  });
  input.addEventListener("input", draw);
  draw();
}

document.querySelectorAll(".chart").forEach(drawChart);
document.querySelectorAll("#trials").forEach(showTrials);
