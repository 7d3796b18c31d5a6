// Parallel coordinates, drawn for one width. `trials` is the state that the table shares with its charts.
const SHADES = 10;

function shadeOf({ colorscale }, share) {
  const above = Math.max(1, colorscale.findIndex(([at]) => at >= share));
  const [[from, first], [to, second]] = [colorscale[above - 1], colorscale[above]];
  return mixed(first, second, (share - from) / (to - from));
}

function mixed(first, second, share) {
  const channel = (hex, n) => parseInt(hex.slice(1 + 2 * n, 3 + 2 * n), 16);
  return `rgb(${[0, 1, 2].map((n) => Math.round(channel(first, n) * (1 - share) + channel(second, n) * share))})`;
}

function dimensionOf({ label, values, tickvals, ticktext }) {
  const known = values.filter((value) => value !== null);
  const [low, high] = [least(known), largest(known)];
  const ends = low < high ? [low, high] : [low - 0.5, high + 0.5];
  const places = tickvals ?? roundSteps(...ends, 7, known.every(Number.isInteger) ? 1 : 0);
  const ticks = places.map((place, n) => ({ place, text: ticktext ? unescaped(ticktext[n]) : readable(place, 10) }));
  return { title: unescaped(label), values, ends, ticks, units: (value) => value ?? NaN };
}

// Lines that coincide to the pixel are drawn once, which keeps 10,000 of them quick.
function sheaf(axes, lines, grain) {
  let path = "";
  axes.slice(1).forEach((next, n) => {
    const [axis, seen] = [axes[n], new Set()];
    for (const line of lines) {
      const key = Math.round(axis.ys[line] / grain) * 4096 + Math.round(next.ys[line] / grain);
      if (Number.isNaN(key) || seen.has(key)) continue;
      seen.add(key);
      path += `M${axis.x} ${axis.ys[line].toFixed(1)}L${next.x} ${next.ys[line].toFixed(1)}`;
    }
  });
  return path;
}

function parallelAxes(dimensions, roomWidth) {
  const width = Math.max(roomWidth, 92 * dimensions.length);
  const slot = Math.min(200, width / dimensions.length);
  const labelled = dimensions.map((own) => ({
    ...own,
    lines: wrapped(own.title, slot - 8),
    ticks: own.ticks.map((tick) => ({ ...tick, lines: wrapped(tick.text, slot - 24) })),
  }));
  const tickWidth = largest(labelled[0].ticks.flatMap((tick) => tick.lines.map(widthOf)));
  const halfTitle = (own) => largest(own.lines.map(widthOf)) / 2 + 2;
  const [left, right] = [Math.max(tickWidth + 14, halfTitle(labelled[0])), width - Math.max(60, halfTitle(labelled.at(-1)))];
  const top = 20 + LINE * largest(labelled.map((own) => own.lines.length));
  const needed = ({ ticks }) => ticks.length * LINE * largest([1, ...ticks.map((tick) => tick.lines.length)]);
  const bottom = top + Math.max(190, ...labelled.map(needed));
  const axes = labelled.map((own, n) => {
    const axis = placed(own, bottom, top);
    return { ...axis, x: Math.round(left + (n * (right - left)) / (labelled.length - 1)), ys: Float32Array.from(own.values, axis.pixel) };
  });
  return { axes, top, bottom, width, height: bottom + 20 };
}

function drawParallel({ traces: [trace] }, roomWidth, trials) {
  const { axes, top, bottom, width, height } = parallelAxes(trace.dimensions.map(dimensionOf), roomWidth);
  const [rows, shares] = [trace.meta.rows, trace.line.color];
  const every = indices(rows.length);
  const shown = every.filter((line) => trials.isMatching[rows[line]]);
  const alone = (line, hue, thickness, attributes) =>
    stroked(pathThrough(axes.map((axis) => axis.x), axes.map((axis) => axis.ys[line])), hue, thickness, attributes);
  const [grain, thickness] = shown.length > 2000 ? [4, 0.5] : shown.length > 200 ? [1, 0.5] : [0.5, 1.4];
  const shades = Map.groupBy(shown.filter((line) => shares[line] < 1), (line) => Math.min(SHADES - 1, Math.round(shares[line] * SHADES)));
  const lines = picture(width, height,
    shown.length < every.length ? stroked(sheaf(axes, every, every.length > 2000 ? 8 : 1), GRID, 0.5) : null,
    [...shades].map(([shade, own]) => stroked(sheaf(axes, own, grain), shadeOf(trace.line, shade / SHADES), thickness)));
  const kept = every.filter((line) => shares[line] === 1);
  const pointed = svg("g");
  // A layer of its own, so that pointing does not paint every line again.
  const front = picture(width, height,
    kept.flatMap((line) => [alone(line, "#fff", 6), alone(line, shadeOf(trace.line, 1), 3, { class: "kept" })]),
    every.filter((line) => trials.picked.has(rows[line])).map((line) => alone(line, trials.hueOfRow(rows[line]), 2.5)),
    pointed,
    axes.flatMap((axis, n) => axisNodes(axis, top, bottom, n === axes.length - 1)));
  front.classList.add("front");

  function lineAt(event) {
    const { x, y } = pointIn(front, event);
    const n = clamped(axes.findLastIndex((axis) => axis.x <= x), 0, axes.length - 2);
    const share = clamped((x - axes[n].x) / (axes[n + 1].x - axes[n].x), 0, 1);
    let [best, nearest] = [null, 8];
    for (const line of shown) {
      // Lines on top are preferred, the kept one most.
      const distance = Math.abs(axes[n].ys[line] * (1 - share) + axes[n + 1].ys[line] * share - y) - (shares[line] === 1 ? 2 : 0);
      if (distance <= nearest) [best, nearest] = [line, distance];
    }
    return best;
  }
  const surface = front.appendChild(svg("rect", { class: "surface", width, height, fill: "none", "pointer-events": "all" }));
  const leave = () => (hideTooltip(), pointed.replaceChildren());
  surface.addEventListener("pointerleave", leave);
  surface.addEventListener("pointermove", (event) => {
    const line = lineAt(event);
    if (line === null) return leave();
    pointed.replaceChildren(alone(line, INK, 2));
    const result = axes.at(-1);
    showTooltip(event, trials.names[rows[line]], [`${result.title}: ${readable(result.values[line] ?? "none")}`]);
  });
  surface.addEventListener("click", (event) => lineAt(event) === null || trials.pick(rows[lineAt(event)]));
  for (const axis of axes) allowBrush(front, axis, { top, bottom }, rows, trials);
  return [lines, front];
}

function axisNodes(axis, top, bottom, isLast) {
  const halo = { class: "tick", stroke: "#fff", "stroke-width": 4, "stroke-linejoin": "round", "paint-order": "stroke" };
  let taken = Infinity;
  const ticks = axis.ticks.map(({ place, lines }) => {
    // Labels that would collide are moved up.
    const y = Math.min(axis.at(place) + ((lines.length - 1) * LINE) / 2, taken - LINE + 3) - (lines.length - 1) * LINE;
    taken = y;
    return written(lines, axis.x + (isLast ? 8 : -8), y, isLast ? "start" : "end", halo);
  });
  const marks = axis.ticks.map(({ place }) => `M${axis.x - 3} ${axis.at(place)}h6`).join("");
  return [stroked(`M${axis.x} ${top}V${bottom}${marks}`, SOFT, 1), ...ticks, written(axis.lines, axis.x, 8, "middle", { fill: SOFT })];
}

function allowBrush(front, axis, { top, bottom }, rows, trials) {
  const brush = front.appendChild(svg("path", { fill: INK, "fill-opacity": 0.15, stroke: INK }));
  const mark = (from, to) => brush.setAttribute("d", `M${axis.x - 5} ${from}h10V${to}h-10z`);
  if (trials.brushes.has(axis.title)) mark(...trials.brushes.get(axis.title).ends.map(axis.at));
  const box = { x: axis.x - 12, y: top - 10, width: 24, height: bottom - top + 20 };
  const handle = front.appendChild(svg("rect", { ...box, class: "brush", fill: "none", "pointer-events": "all" }));
  const within = ({ y }) => clamped(y, top - 10, bottom + 10);
  onDrag(handle, front, (a, b) => mark(within(a), within(b)), (a, b) => {
    if (Math.abs(a.y - b.y) < 3) return trials.brush(axis.title, null);
    const ends = [a, b].map((point) => axis.unitsAt(within(point))).sort((p, q) => p - q);
    const isInside = (value) => value !== null && value >= ends[0] && value <= ends[1];
    trials.brush(axis.title, { ends, rows: new Set(rows.filter((_, line) => isInside(axis.values[line]))) });
  });
}
