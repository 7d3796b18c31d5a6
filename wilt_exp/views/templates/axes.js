// A chart's axes. Values first become units: a category's place, a logarithm, or the number itself.
const MOST_NAMED_POINTS = 60; // Past this, names along a line, such as hyperspectral bands, are a scale.

function errorEnds(trace, name) {
  const error = trace[`error_${name}`];
  if (!error?.array || error.visible === false) return null;
  const moved = (by, sign) => trace[name].map((value, n) => (value === null || by[n] === null ? null : value + sign * by[n]));
  return [moved(error.arrayminus ?? error.array, -1), moved(error.array, 1)];
}

const lengthAxis = (bar) => (bar.orientation === "h" ? "x" : "y");

function leastGap(places) {
  const sorted = [...new Set(places.filter(Number.isFinite))].sort((a, b) => a - b);
  return sorted.length > 1 ? least(sorted.slice(1).map((place, n) => place - sorted[n])) : 1;
}

// The values for which an axis must have room.
function spanned(trace, name) {
  if (trace.type === "box" && name === "y") return [trace.name];
  const values = trace[name];
  if (trace.type !== "bar" || lengthAxis(trace) === name || typeof values[0] === "string")
    return values.concat(...(errorEnds(trace, name) ?? []));
  return values.concat(least(values) - leastGap(values) / 2, largest(values) + leastGap(values) / 2);
}

function axisOf(name, traces, layout, zoomed) {
  const options = layout[`${name}axis`] ?? {};
  const marked = name === "x" ? (layout.shapes ?? []).map((shape) => shape.x0) : [];
  const values = traces.flatMap((trace) => spanned(trace, name)).concat(marked);
  const bars = traces.filter((trace) => trace.type === "bar");
  const isNamed = options.type === "category" || values.some((value) => typeof value === "string");
  const axis = isNamed ? namedAxis(values, bars.length > 0) : numericAxis(values, options, bars.some((bar) => lengthAxis(bar) === name));
  const ends = zoomed ?? (options.autorange === "reversed" ? axis.ends.toReversed() : axis.ends);
  return { ...axis, ends, isNamed, title: unescaped(options.title?.text) };
}

function namedAxis(values, hasBars) {
  const names = [...new Set(values.map(String))];
  const places = new Map(names.map((name, place) => [name, place]));
  const ticks = names.map((name, place) => ({ place, text: unescaped(name) }));
  const isScale = !hasBars && names.length > MOST_NAMED_POINTS;
  return {
    ends: [-0.5, names.length - 0.5],
    units: (value) => places.get(String(value)) ?? NaN,
    all: ticks,
    ticks: (_, count) => (isScale ? ticks.filter((_, n) => n % Math.ceil(ticks.length / count) === 0) : ticks),
  };
}

function numericAxis(values, options, hasBars) {
  const isLog = options.type === "log";
  const units = (value) => (value === null ? NaN : !isLog ? value : value > 0 ? Math.log10(value) : NaN);
  const known = values.map(units).filter(Number.isFinite);
  const isFromZero = !isLog && (hasBars || options.rangemode === "tozero");
  if (isFromZero || !known.length) known.push(0);
  const [low, high] = [least(known), largest(known)];
  const padding = 0.04 * (high - low) || 0.5;
  const isWhole = "dtick" in options || values.every((value) => value === null || Number.isInteger(value));
  function ticks(ends, count) {
    const [from, to] = [least(ends), largest(ends)];
    const marks = options.tickvals ?? (isLog ? logSteps(from, to, count) : roundSteps(from, to, count, isWhole ? 1 : 0));
    const every = marks.map((value) => ({ place: units(value), text: readable(value, 10) }));
    return every.filter(({ place }) => place >= from - 1e-9 && place <= to + 1e-9);
  }
  const start = isFromZero && low === 0 ? 0 : low - (isLog && hasBars ? 0.4 : padding);
  return { ends: options.range ?? [start, high + padding], units, ticks };
}

function logSteps(from, to, count) {
  if (to - from < 0.6) return roundSteps(10 ** from, 10 ** to, count);
  const powers = roundSteps(Math.floor(from), Math.ceil(to), count + 2, 1);
  const factors = [[1, 1.5, 2, 3, 5, 7], [1, 2, 5], [1]].find((own) => own.length * (to - from) <= count + 1) ?? [1];
  return powers.flatMap((power) => factors.map((factor) => Number(`${factor}e${power}`)));
}

// Gives the axis its pixels.
function placed(axis, from, to) {
  const [start, end] = axis.ends;
  const at = (units) => from + ((units - start) / (end - start)) * (to - from);
  return { ...axis, at, pixel: (value) => at(axis.units(value)), unitsAt: (pixel) => start + ((pixel - from) / (to - from)) * (end - start) };
}

// Labels below the chart are wrapped where they lack room, and else turned. None is dropped.
function labelsBelow(ticks, axis, width) {
  const room = ticks.length > 1 ? (leastGap(ticks.map((tick) => tick.place)) / Math.abs(axis.ends[1] - axis.ends[0])) * width : width;
  const fits = ({ text }) => text.split(" ").every((word) => widthOf(word) <= room - 6) && wrapped(text, room - 6).length <= 2;
  const isTurned = room < 64 && !ticks.every(fits);
  function linesOf(text) {
    let most = isTurned ? 130 : room - 6;
    while (isTurned && wrapped(text, most).length > Math.max(1, room / LINE)) most += 20;
    return wrapped(text, most);
  }
  const labels = ticks.map((tick) => ({ ...tick, lines: linesOf(tick.text) }));
  const lines = labels.map((label) => label.lines);
  const height = isTurned ? largest(lines.flat().map(widthOf)) : LINE * largest([1, ...lines.map((own) => own.length)]);
  function draw({ place, lines }, x, y) {
    if (!isTurned) return written(lines, x.at(place), y + 12, "middle", { class: "tick" });
    const transform = `translate(${x.at(place)} ${y + 6}) rotate(-90)`;
    return written(lines, 0, ((1 - lines.length) * LINE) / 2, "end", { class: "tick", transform });
  }
  return { height: height + 8, drawn: (x, y) => labels.map((label) => draw(label, x, y)) };
}
