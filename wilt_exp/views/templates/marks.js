// Plotly's scatter, bar and box traces as SVG. Each gives its nodes, and the points that answer the pointer.
const DASHES = { dot: "2 3", dash: "6 4" };

// Lines of no length with round ends: one node, however many dots.
function dots(xs, ys, hue, marker = {}) {
  const d = xs.map((x, n) => (Number.isFinite(x + ys[n]) ? `M${x.toFixed(1)} ${ys[n].toFixed(1)}h0` : "")).join("");
  return stroked(d, hue, marker.size ?? 6, { "stroke-linecap": "round", "stroke-opacity": marker.opacity });
}

// How far to move one of `count` traces that share their places, and how much room it has.
function beside(axis, values, { place, count }, share) {
  const room = Math.abs(axis.at(leastGap(values.map(axis.units))) - axis.at(0)) * share;
  return { shift: room * ((place + 0.5) / count - 0.5), room: room / count };
}

function valuesAt(trace, n, axes) {
  return ["x", "y"].map((name) => {
    const ends = errorEnds(trace, name)?.map((own) => readable(own[n]));
    const value = typeof trace[name][n] === "string" ? unescaped(trace[name][n]) : readable(trace[name][n]);
    return `${axes[name].title ? `${axes[name].title}: ` : ""}${value}${ends ? ` (${ends.join(" to ")})` : ""}`;
  });
}

function scatterMarks(trace, hue, { x, y }, group, layout) {
  const shift = layout.scattermode === "group" ? beside(x, trace.x, group, 1 - (layout.scattergap ?? 0)).shift : 0;
  const shown = indices(trace.x.length).filter((n) => !trace.connectgaps || (trace.x[n] !== null && trace.y[n] !== null));
  const [across, down] = [(values) => shown.map((n) => x.pixel(values[n]) + shift), (values) => shown.map((n) => y.pixel(values[n]))];
  const [xs, ys] = [across(trace.x), down(trace.y)];
  const { mode = "lines+markers", line = {} } = trace;
  const nodes = [];
  if (trace.fill) nodes.push(svg("path", { class: "band", d: pathThrough(xs, ys), fill: hue, "fill-opacity": trace.opacity ?? 0.5 }));
  for (const name of ["x", "y"]) {
    const [low, high] = errorEnds(trace, name)?.map(name === "x" ? across : down) ?? [[]];
    const bars = low.map((end, n) => (name === "x" ? pathThrough([end, high[n]], [ys[n], ys[n]]) : pathThrough([xs[n], xs[n]], [end, high[n]])));
    if (bars.length) nodes.push(stroked(bars.join(""), hue, trace[`error_${name}`].thickness ?? 2));
  }
  if (mode.includes("lines")) {
    const twice = (values) => values.flatMap((value) => [value, value]);
    const d = line.shape === "hv" ? pathThrough(twice(xs).slice(1), twice(ys)) : pathThrough(xs, ys);
    nodes.push(stroked(d, hue, line.width ?? 2, { class: "line", "stroke-dasharray": DASHES[line.dash], "stroke-opacity": trace.opacity }));
  }
  if (mode.includes("markers") || xs.length === 1) nodes.push(dots(xs, ys, hue, trace.marker));
  const about = (n) => [...valuesAt(trace, shown[n], { x, y }), ...(trace.about?.(shown[n]) ?? [])];
  return { nodes, xs, ys, isJoined: mode.includes("lines"), about };
}

function barMarks(trace, hue, axes, group) {
  const [along, base] = lengthAxis(trace) === "x" ? ["x", "y"] : ["y", "x"];
  const { shift, room } = beside(axes[base], trace[base], group, 0.8);
  const zero = axes[along].at(Number.isFinite(axes[along].units(0)) ? 0 : axes[along].ends[0]);
  const points = { [base]: trace[base].map((value) => axes[base].pixel(value) + shift), [along]: trace[along].map(axes[along].pixel) };
  const outlines = points[base].map((middle, n) => {
    const [first, last, end] = [middle - room / 2, middle + room / 2, points[along][n]];
    const corners = { [base]: [first, first, last, last], [along]: [zero, end, end, zero] };
    return Number.isFinite(end) ? pathThrough(corners.x, corners.y) : "";
  });
  const nodes = [svg("path", { class: "bars", d: outlines.join(""), fill: hue })];
  return { nodes, xs: points.x, ys: points.y, base, about: (n) => valuesAt(trace, n, axes) };
}

function boxMarks(trace, hue, { x, y }) {
  const values = trace.x.filter((value) => value !== null);
  if (!values.length) return { nodes: [], xs: [] };
  const sorted = Float64Array.from(values).sort();
  const [low, median, high] = [0.25, 0.5, 0.75].map((share) => quantile(sorted, share));
  const mean = values.reduce((sum, value) => sum + value) / values.length;
  const isInside = (value) => value >= low - 1.5 * (high - low) && value <= high + 1.5 * (high - low);
  const [inside, row, half] = [sorted.filter(isInside), y.pixel(trace.name), Math.min(22, Math.abs(y.at(0.27) - y.at(0)))];
  const [a, b, c, d, e] = [inside[0], low, median, high, inside.at(-1)].map(x.pixel);
  const upright = (at) => `M${at} ${row - half}v${2 * half}`;
  const dotted = trace.boxpoints === "all" ? values : values.filter((value) => !isInside(value));
  // Multiples of the golden ratio spread the dots evenly, and alike at each drawing.
  const [xs, ys] = [dotted.map(x.pixel), dotted.map((_, n) => row + (((0.5 + n * 0.618) % 1) - 0.5) * 1.3 * half)];
  const nodes = [
    stroked(`${upright(b)}H${d}v${-2 * half}z${upright(c)}M${a} ${row}H${b}M${d} ${row}H${e}`, hue, 1.3, { fill: hue, "fill-opacity": 0.15 }),
    trace.boxmean ? stroked(upright(x.pixel(mean)), hue, 1, { "stroke-dasharray": DASHES.dot }) : null,
    dots(xs, ys, hue, trace.marker),
  ];
  const about = () => [`mean ${readable(mean)} of ${counted(values.length, "value")}`, `median ${readable(median)}, quartiles ${readable(low)} and ${readable(high)}`];
  return { nodes, xs: [c], ys: [row], base: "y", about };
}

const MARKS = { scatter: scatterMarks, bar: barMarks, box: boxMarks };

// The nearest of a trace's points, and how far the trace is from the pointer.
function nearestOf({ xs, ys, isJoined, base }, { x, y }) {
  let best = { distance: Infinity };
  xs.forEach((_, n) => {
    const [dx, dy] = isJoined && Number.isFinite(xs[n + 1] + ys[n + 1]) ? [xs[n + 1] - xs[n], ys[n + 1] - ys[n]] : [0, 0];
    const share = clamped(((x - xs[n]) * dx + (y - ys[n]) * dy) / (dx * dx + dy * dy || 1), 0, 1);
    const [across, down] = [xs[n] + share * dx - x, ys[n] + share * dy - y];
    const distance = base ? Math.abs(base === "x" ? across : down) : Math.hypot(across, down);
    if (distance < best.distance) best = { distance, n: n + Math.round(share) };
  });
  return best;
}
