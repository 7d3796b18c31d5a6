// The trials that the reader has chosen, and their curves. `Trials.for_script` in trial_part.py writes the data.
const MOST_CURVES = 150;

class Trials extends EventTarget {
  #curves = {};

  constructor(data) {
    super();
    Object.assign(this, data);
    this.kept = new Set(data.kept);
    this.showAll();
  }

  showAll() {
    Object.assign(this, { text: "", isolated: null, brushes: new Map(), picked: new Set() });
    this.#narrow();
  }

  get isNarrowed() {
    return Boolean(this.text || this.isolated !== null || this.brushes.size || this.picked.size);
  }

  filter(text) {
    this.text = text;
    this.#narrow();
  }

  isolate(configuration) {
    this.isolated = this.isolated === configuration ? null : configuration;
    this.#narrow();
  }

  brush(axis, range) {
    range ? this.brushes.set(axis, range) : this.brushes.delete(axis);
    this.#narrow();
  }

  pick(row) {
    if (!this.picked.delete(row)) this.picked.add(row);
    this.dispatchEvent(new Event("change"));
  }

  hueOfRow(row) {
    if (this.picked.has(row)) return this.colours[[...this.picked].indexOf(row) % this.colours.length];
    return this.hues.get(this.configurationOf[row]);
  }

  #narrow() {
    const { matches, error } = parseFilter(this.text, this.columns);
    const brushes = [...this.brushes.values()];
    const isChosen = (row) => (this.isolated ?? this.configurationOf[row]) === this.configurationOf[row] && brushes.every(({ rows }) => rows.has(row));
    this.error = error;
    this.isMatching = this.rows.map((cells, row) => isChosen(row) && matches(cells));
    this.matching = indices(this.rows.length).filter((row) => this.isMatching[row]);
    this.picked = new Set([...this.picked].filter((row) => this.isMatching[row]));
    const trained = this.matching.filter((row) => this.curves.lengths[row]);
    const byRank = ([a], [b]) => this.configurations[a].rank - this.configurations[b].rank;
    this.groups = [...Map.groupBy(trained, (row) => this.configurationOf[row])].sort(byRank);
    this.#colour();
    this.dispatchEvent(new Event("narrow"));
    this.dispatchEvent(new Event("change"));
  }

  // A configuration keeps its colour under every filter. Those that have none take the free ones.
  #colour() {
    const first = this.groups.slice(0, this.colours.length).map(([number]) => number);
    const free = this.colours.filter((hue) => !first.some((number) => this.configurations[number].colour === hue));
    this.hues = new Map(first.map((number) => [number, this.configurations[number].colour ?? free.shift()]));
  }

  // By row, the values at `curves.epochs`, or null.
  #valuesOf(name) {
    const { values, steps, linearBelow } = this.curves;
    function restored([absent, ...differences]) {
      let whole = 0;
      return differences.map((step) => Math.sinh((whole += step) / steps) * linearBelow).fill(NaN, 0, absent);
    }
    return (this.#curves[name] ??= values[name].map((packed) => packed && restored(packed)));
  }

  // The mean of these rows' curves and its band, as traces. An ended curve keeps its last value.
  #tracesOf(rows, name, title, hue, extra) {
    const present = rows.filter((row) => this.#valuesOf(name)[row]);
    if (!present.length) return [];
    const curves = present.map((row) => this.#valuesOf(name)[row]);
    const last = largest(present.map((row) => this.curves.lengths[row])) - 1;
    const [x, y, low, high] = [[], [], [], []];
    const column = new Float64Array(curves.length);
    for (const n of indices(largest(curves.map((curve) => curve.length)))) {
      let sum = 0;
      curves.forEach((curve, own) => (sum += column[own] = curve[Math.min(n, curve.length - 1)]));
      if (Number.isNaN(sum)) continue;
      x.push(Math.min(this.curves.epochs[n], last));
      y.push(sum / curves.length);
      column.sort();
      low.push(quantile(column, this.band[0]));
      high.push(quantile(column, this.band[1]));
    }
    const escaped = title.replaceAll("&", "&amp;");
    const line = { color: hue ?? this.pale, width: hue ? 2 : 1 };
    const mean = { type: "scatter", mode: "lines", name: escaped, x, y, line, showlegend: Boolean(hue), ...extra };
    if (curves.length === 1) return [mean];
    const about = (n) => [`the mean of ${counted(curves.length, "trial")}`, `the middle 80%: ${readable(low[n])} to ${readable(high[n])}`];
    const outline = { x: [...x, ...x.toReversed()], y: [...low, ...high.toReversed()] };
    const opacity = clamped(0.5 / this.hues.size, 0.05, 0.18);
    const band = { ...outline, type: "scatter", mode: "none", fill: "toself", fillcolor: line.color, opacity, legendgroup: escaped, hoverinfo: "skip" };
    return [...(hue ? [band] : []), { ...mean, about, ends: [low, high] }];
  }

  // The picked trials if there are any, and else each matching configuration.
  traces(name) {
    if (this.picked.size) return [...this.picked].flatMap((row) => this.#tracesOf([row], name, this.names[row], this.hueOfRow(row), { row }));
    const paleFirst = ([a], [b]) => this.hues.has(a) - this.hues.has(b) || a - b;
    return this.groups.slice(0, MOST_CURVES).sort(paleFirst).flatMap(([configuration, rows]) =>
      this.#tracesOf(rows, name, this.configurations[configuration].name, this.hues.get(configuration), { configuration }))
      .sort((a, b) => Boolean(b.fill) - Boolean(a.fill)); // No band covers a line.
  }
}
