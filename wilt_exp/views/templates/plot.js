// A chart with two axes, drawn for one width.
// `view` holds what the reader chose: `hidden` names, `zoom` and `isLog`; and `redraw`, and perhaps `onLegend`.
const REACH = 24; // Pixels from a mark within which the pointer finds it.
let clips = 0;

const seriesOf = (trace) => unescaped(trace.legendgroup ?? trace.name);

function legendOf(traces, layout, width, view) {
  const named = traces.filter((trace) => trace.name && trace.showlegend !== false);
  if (!(layout.showlegend ?? named.length > 1)) return { height: 0, nodes: [] };
  let [x, y, rowHeight] = [0, 8, 0];
  const nodes = named.map((trace) => {
    const [series, lines] = [seriesOf(trace), wrapped(unescaped(trace.name), width - 20)];
    const room = 17 + largest(lines.map(widthOf));
    if (x && x + room > width) [x, y, rowHeight] = [0, y + rowHeight, 0];
    const isOn = !view.hidden.has(series);
    const entry = svg("g", { class: "legend", role: "button", tabindex: 0, "data-series": series, opacity: isOn ? null : 0.35 },
      svg("rect", { x, y: y - 8, width: room, height: LINE * lines.length, fill: "#fff" }),
      svg("rect", { x: x + 1, y: y - 5, width: 11, height: 11, rx: 2, fill: trace.hue }),
      written(lines, x + 17, y, "start"));
    const toggle = () => (view.hidden[isOn ? "add" : "delete"](series), view.redraw());
    const choose = () => (view.onLegend ? view.onLegend(trace) : toggle());
    entry.addEventListener("click", choose);
    entry.addEventListener("keydown", (event) => event.key === "Enter" && choose());
    [x, rowHeight] = [x + room + 14, Math.max(rowHeight, LINE * lines.length + 3)];
    return entry;
  });
  return { height: y + rowHeight, nodes };
}

function verticalOf(shape, x, area) {
  const [at, text] = [x.pixel(shape.x0), unescaped(shape.label?.text).trim()];
  const fits = at + widthOf(text) + 6 < area.right;
  return [
    stroked(`M${at} ${area.top}V${area.bottom}`, "#4b5563", 1, { "stroke-dasharray": DASHES.dash }),
    written([text], at + (fits ? 5 : -5), area.top + 8, fits ? "start" : "end", { fill: SOFT }),
  ];
}

// The axes with their labels, and the area within them. Labels get the room that they need.
function frameOf(traces, layout, roomWidth, view) {
  const [x, y] = ["x", "y"].map((name) => axisOf(name, traces, layout, view.zoom?.[name]));
  const plainHeight = y.isNamed ? 200 : (layout.height ?? 310) - 70;
  const rows = (y.all ?? y.ticks(y.ends, 7)).map((tick) => ({ ...tick, lines: wrapped(tick.text, roomWidth * 0.4) }));
  const rowHeight = LINE * largest([1, ...rows.map((row) => row.lines.length)]) + 9;
  const height = y.isNamed ? Math.max(plainHeight, rows.length * rowHeight) : plainHeight;
  const yTitle = y.title ? wrapped(y.title, height) : [];
  const left = Math.ceil(yTitle.length * LINE + 14 + largest([0, ...rows.flatMap((row) => row.lines.map(widthOf))]));
  const ticks = x.ticks(x.ends, Math.max(3, Math.floor((roomWidth - left) / 62)));
  const right = x.isNamed ? 6 : Math.max(12, widthOf(ticks.at(-1)?.text ?? "") / 2);
  // With more labels than fit side by side, the chart scrolls.
  const width = Math.ceil(Math.max(roomWidth, left + right + ticks.length * LINE));
  const area = { left, right: width - right, top: 10, bottom: 10 + height };
  const [across, down] = [placed(x, area.left, area.right), placed(y, area.bottom, area.top)];
  const below = labelsBelow(ticks, x, area.right - left);
  const xTitle = x.title ? wrapped(x.title, width - 8) : [];
  const halfTitle = largest([0, ...xTitle.map(widthOf)]) / 2;
  const grid = [
    ...(x.isNamed ? [] : ticks.map(({ place }) => `M${across.at(place)} ${area.top}V${area.bottom}`)),
    ...(y.isNamed ? [] : rows.map(({ place }) => `M${left} ${down.at(place)}H${area.right}`)),
  ];
  const nodes = [
    stroked(grid.join(""), GRID, 1),
    ...below.drawn(across, area.bottom),
    ...rows.map(({ place, lines }) => written(lines, left - 7, down.at(place) - ((lines.length - 1) * LINE) / 2, "end", { class: "tick" })),
    written(xTitle, Math.min((left + area.right) / 2, width - halfTitle - 2), area.bottom + below.height + 10, "middle", { fill: SOFT }),
    written(yTitle, -(area.top + area.bottom) / 2, 7, "middle", { fill: SOFT, transform: "rotate(-90)" }),
  ];
  return { x: across, y: down, area, nodes, width, height: area.bottom + below.height + xTitle.length * LINE + 6 };
}

function drawPlot(chart, roomWidth, view) {
  const layout = view.isLog ? { ...chart.layout, yaxis: { ...chart.layout.yaxis, type: "log" } } : chart.layout;
  const hueOf = (trace, n) => trace.fillcolor ?? trace.marker?.color ?? trace.line?.color ?? COLOURS[n % COLOURS.length];
  const every = chart.traces.map((trace, n) => ({ ...trace, hue: hueOf(trace, n) }));
  const traces = every.filter((trace) => !view.hidden.has(seriesOf(trace)));
  const frame = frameOf(traces, layout, roomWidth, view);
  const { area, width } = frame;
  const marks = traces.map((trace) => {
    const peers = trace.type === "bar" || layout.scattermode ? traces.filter((own) => own.type === trace.type) : [trace];
    const own = MARKS[trace.type](trace, trace.hue, frame, { place: peers.indexOf(trace), count: peers.length }, layout);
    return { ...own, trace, node: svg("g", { class: "series", "data-series": seriesOf(trace) }, own.nodes) };
  });
  const [clip, legend] = [`clip${clips++}`, legendOf(every, layout, width, view)];
  const box = { x: area.left, y: area.top - 4, width: area.right - area.left, height: area.bottom - area.top + 4 };
  const surface = svg("rect", { ...box, class: "surface", fill: "none", "pointer-events": "all" });
  const drawn = picture(width, frame.height + legend.height,
    svg("clipPath", { id: clip }, svg("rect", box)),
    frame.nodes,
    svg("g", { "clip-path": `url(#${clip})` }, marks.map((mark) => mark.node), (layout.shapes ?? []).flatMap((shape) => verticalOf(shape, frame.x, area))),
    surface,
    svg("g", { transform: `translate(0 ${frame.height + 2})` }, legend.nodes));
  answerPointer(drawn, surface, marks, legend.nodes);
  allowZoom(drawn, surface, frame, view);
  return [drawn];
}

function answerPointer(drawn, surface, marks, legend) {
  const ring = drawn.appendChild(svg("circle", { r: 0, fill: "#fff", "stroke-width": 2, "pointer-events": "none" }));
  const answering = marks.filter((mark) => mark.trace.hoverinfo !== "skip");
  function stress(series) {
    for (const { node } of marks) {
      node.classList.toggle("faded", series !== null && node.dataset.series !== series);
      node.classList.toggle("stressed", node.dataset.series === series);
    }
  }
  const leave = () => (hideTooltip(), stress(null), ring.setAttribute("r", 0));
  surface.addEventListener("pointerleave", leave);
  surface.addEventListener("pointermove", (event) => {
    const point = pointIn(drawn, event);
    const found = answering.map((mark) => ({ mark, ...nearestOf(mark, point) }));
    const { mark, n, distance } = found.reduce((a, b) => (b.distance <= a.distance ? b : a), { distance: Infinity });
    if (distance > REACH) return leave();
    filled(ring, { cx: mark.xs[n], cy: mark.ys[n], r: mark.base ? 0 : 4, stroke: mark.trace.hue }, []);
    stress(answering.length > 2 && mark.isJoined ? mark.node.dataset.series : null);
    showTooltip(event, unescaped(mark.trace.name), mark.about(n));
  });
  for (const entry of legend) {
    entry.addEventListener("pointerenter", () => stress(entry.dataset.series));
    entry.addEventListener("pointerleave", leave);
  }
}

function allowZoom(drawn, surface, { x, y }, view) {
  if (x.isNamed || y.isNamed) return;
  const box = drawn.appendChild(svg("path", { fill: INK, "fill-opacity": 0.08, "pointer-events": "none" }));
  onDrag(surface, drawn, (a, b) => box.setAttribute("d", `M${a.x} ${a.y}H${b.x}V${b.y}H${a.x}z`), (a, b) => {
    box.removeAttribute("d");
    // A drag along one axis leaves the other as it is.
    const span = (axis, name) => (Math.abs(a[name] - b[name]) < 12 ? axis.ends : [a[name], b[name]].map(axis.unitsAt).sort((p, q) => p - q));
    const zoom = { x: span(x, "x"), y: span(y, "y") };
    const isUsable = ([from, to]) => Math.abs(to - from) > 1e-8 * Math.max(Math.abs(from), 1e-6);
    if ((zoom.x === x.ends && zoom.y === y.ends) || !isUsable(zoom.x) || !isUsable(zoom.y)) return;
    view.zoom = zoom;
    view.redraw();
  });
  surface.addEventListener("dblclick", () => ((view.zoom = null), view.redraw()));
}

// The numbers of a chart, as rows under a heading.
function plotRows({ traces, layout }) {
  const titles = ["x", "y"].map((name) => unescaped(layout[`${name}axis`]?.title?.text) || "name");
  const text = (value) => (typeof value === "string" ? unescaped(value) : value);
  const rows = traces.filter((trace) => trace.hoverinfo !== "skip").flatMap((trace) => {
    const ends = trace.ends ?? errorEnds(trace, "x") ?? errorEnds(trace, "y") ?? [];
    return trace.x.map((x, n) => [trace.name, x, trace.y ? trace.y[n] : trace.name, ...ends.map((own) => own[n])].map(text));
  });
  const heading = ["series", ...titles, ...(rows.some((row) => row.length > 3) ? ["from", "to"] : [])];
  return [heading, ...rows.map((row) => heading.map((_, n) => row[n] ?? null))];
}
