// Brings the page's figures to life.

// The value or the text that `embedded` in embedding.py has put into an element.
async function unpacked(script) {
  if (script.type === "application/json") return script.textContent;
  const bytes = Uint8Array.from(atob(script.textContent), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
}
const dataOf = async (figure) => JSON.parse(await unpacked(figure.querySelector(":scope > script")));

// Draws at the figure's width, and again whenever that changes. Gives the function that draws again.
function keepDrawn(figure, draw) {
  const host = figure.querySelector(".chart");
  let [width, isPrinting] = [host.clientWidth, false];
  function redraw() {
    const focused = host.querySelector(".legend:focus")?.dataset.series;
    hideTooltip();
    host.replaceChildren(...draw(Math.max(width, 200)));
    [...host.querySelectorAll(".legend")].find((entry) => entry.dataset.series === focused)?.focus({ preventScroll: true });
  }
  const resize = (wanted) => wanted === width || ((width = wanted), redraw());
  new ResizeObserver(() => isPrinting || requestAnimationFrame(() => resize(host.clientWidth))).observe(host);
  addEventListener("beforeprint", () => ((isPrinting = true), resize(figure.matches(".wide") ? 840 : 410)));
  addEventListener("afterprint", () => ((isPrinting = false), resize(host.clientWidth)));
  redraw();
  const vectors = () => svgFile([...host.querySelectorAll("svg")]);
  offer(figure, { SVG: vectors, PNG: () => pngFile(vectors()) });
  return redraw;
}

async function showPlot(figure, trials) {
  const stored = await dataOf(figure);
  const curve = stored.layout.meta?.curve;
  const view = { hidden: new Set(), zoom: null, isLog: false };
  const whole = button("Reset zoom", () => ((view.zoom = null), view.redraw()));
  let chart = stored;
  figure.querySelector(".tools").append(whole);
  if (curve) {
    // The first epochs' losses would flatten the rest.
    view.isLog = trials.traces(curve).every((trace) => trace.y.every((value) => value > 0));
    function switchScale() {
      Object.assign(view, { isLog: !view.isLog, zoom: null });
      log.setAttribute("aria-pressed", view.isLog);
      view.redraw();
    }
    const log = button("Log scale", switchScale, { "aria-pressed": view.isLog });
    figure.querySelector(".tools").append(log);
    view.onLegend = ({ row, configuration }) => (row === undefined ? trials.isolate(configuration) : trials.pick(row));
    function follow() {
      const showlegend = stored.layout.showlegend || trials.picked.size > 0;
      chart = { traces: trials.traces(curve), layout: { ...stored.layout, showlegend } };
    }
    trials.addEventListener("change", () => (follow(), view.redraw()));
    follow();
  }
  view.redraw = keepDrawn(figure, (width) => {
    whole.hidden = !view.zoom;
    if (chart.traces.length) return drawPlot(chart, width, view);
    const absence = curve ? "No chosen trial has this curve." : "There is nothing to draw.";
    return [picture(width, 300, written([absence], width / 2, 140, "middle", { fill: SOFT }))];
  });
  offer(figure, { CSV: () => csvFile(plotRows(chart)) });
}

async function showParallel(figure, trials) {
  const chart = await dataOf(figure);
  trials.addEventListener("change", keepDrawn(figure, (width) => drawParallel(chart, width, trials)));
}

// For a chart with options that only plotly.js knows.
async function showWithPlotly(figure) {
  const { traces, layout } = await dataOf(figure);
  if (!window.Plotly) document.body.append(html("script", {}, await unpacked(document.querySelector("#plotly > script"))));
  const host = figure.querySelector(".chart");
  const axis = { automargin: true, gridcolor: GRID, zeroline: false, title: { standoff: 8 } };
  const look = { colorway: COLOURS, font: { family: FONT, size: 12, color: INK }, margin: { t: 10, r: 10, b: 40, l: 50 } };
  const template = { layout: { ...look, legend: { orientation: "h", y: 1.02, yanchor: "bottom" }, xaxis: axis, yaxis: axis } };
  const options = { responsive: true, modeBarButtons: [["resetScale2d"]], displaylogo: false };
  await Plotly.newPlot(host, traces, { height: 320, template, ...layout }, options);
  async function vectors() {
    const address = await Plotly.toImage(host, { format: "svg", width: null, height: null });
    return new Blob([decodeURIComponent(address.slice(address.indexOf(",") + 1))], { type: "image/svg+xml" });
  }
  offer(figure, { SVG: vectors, PNG: async () => pngFile(await vectors()) });
}

function showTable(figure) {
  const scroll = figure.querySelector(".scroll");
  if (scroll.scrollWidth > scroll.clientWidth) figure.closest(".cards > *").classList.add("wide");
  offer(figure, { CSV: async () => csvFile(await dataOf(figure)) });
  printWhole(figure, () => ({ naming: 1, lines: [...figure.querySelectorAll(".scroll tr")].map((line) => [...line.cells]) }));
}

function offerTree(figure) {
  const rowsOf = (table) => [...table.rows].map((line) => [...line.cells].map((cell) => cell.textContent).filter(Boolean));
  const tables = () => csvFile([...figure.querySelectorAll("table")].flatMap((table) => [...rowsOf(table), []]));
  offer(figure, { PNG: () => sideBySide([[figure.querySelector("canvas")]]), CSV: tables });
}

function offerScene(figure) {
  offer(figure, { PNG: () => sideBySide([...figure.querySelectorAll("figure")].map((own) => [...own.querySelectorAll("img")])) });
}

const trialTable = document.querySelector("#trials");
const trials = trialTable && new Trials(await dataOf(trialTable));
if (trials) showTrialTable(trialTable, trials);
const SHOW = { plot: showPlot, curves: showPlot, parallel: showParallel, plotly: showWithPlotly, table: showTable, tree: offerTree, scene: offerScene };
for (const figure of document.querySelectorAll("figure[data-kind]"))
  try {
    await SHOW[figure.dataset.kind](figure, trials);
  } catch (error) {
    reportError(error); // The other figures are still drawn.
  }
document.querySelector("main").removeAttribute("aria-busy");
