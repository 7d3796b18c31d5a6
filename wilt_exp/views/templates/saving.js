// Charts and tables as files.

// As in data/tables/writing.py: an apostrophe keeps a spreadsheet from running text. Signed numbers are harmless.
function csvCell(value) {
  if (value === null || typeof value === "number") return value ?? "";
  const text = typeof value === "object" ? JSON.stringify(value) : String(value);
  const isFormula = /^[=+\-@\t\r]/.test(text) && !/^[+-]([\d.,]+([eE][+-]?\d+)?%?|-*)$/.test(text);
  const safe = isFormula ? `'${text}` : text;
  return /[,;\t"\r\n]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}

// Without the byte order mark, Excel does not read UTF-8.
const csvFile = (rows) => new Blob(["\ufeff", ...rows.map((row) => `${row.map(csvCell).join(",")}\n`)], { type: "text/csv" });

function svgFile(layers) {
  const { width, height } = layers[0].viewBox.baseVal;
  const marks = layers.flatMap((layer) => [...layer.cloneNode(true).children]);
  const whole = picture(width, height, svg("rect", { width, height, fill: "#fff" }), marks);
  // XML has no way to write control characters.
  const text = new XMLSerializer().serializeToString(whole).replace(/[\0-\x08\x0b\x0c\x0e-\x1f]/g, "\ufffd");
  return new Blob([text], { type: "image/svg+xml" });
}

async function pngFile(vectors) {
  const SCALE = 3;
  const image = html("img", { src: URL.createObjectURL(vectors) });
  await image.decode();
  const canvas = html("canvas", { width: image.width * SCALE, height: image.height * SCALE });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  URL.revokeObjectURL(image.src);
  return new Promise((resolve) => canvas.toBlob(resolve));
}

// Images or canvases as one PNG. Those of one stack lie on top of each other.
function sideBySide(stacks) {
  const sizeOf = (own) => [own.naturalWidth ?? own.width, own.naturalHeight ?? own.height];
  const height = largest(stacks.flat().map((own) => sizeOf(own)[1]));
  const widths = stacks.map(([own]) => Math.round((sizeOf(own)[0] * height) / sizeOf(own)[1]));
  const canvas = html("canvas", { width: widths.reduce((a, b) => a + b), height });
  const pen = Object.assign(canvas.getContext("2d"), { fillStyle: "#fff", imageSmoothingEnabled: false });
  pen.fillRect(0, 0, canvas.width, height);
  stacks.forEach((stack, n) => {
    for (const own of stack) pen.drawImage(own, 0, 0, widths[n], height);
    pen.translate(widths[n], 0);
  });
  return new Promise((resolve) => canvas.toBlob(resolve));
}

// `makers` has, by format, a function that gives the file.
function offer(figure, makers) {
  const title = figure.querySelector("h3").textContent;
  const stem = `${document.title} ${title}`.toLowerCase().match(/[\p{L}\p{N}]+/gu)?.join("-").slice(0, 80) ?? "figure";
  const buttons = Object.entries(makers).map(([format, make]) => {
    async function save() {
      const href = URL.createObjectURL(await make());
      html("a", { href, download: `${stem}.${format.toLowerCase()}` }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    }
    return button(format, save, { "aria-label": `Save as ${format}`, title: `Save as ${format}` });
  });
  figure.querySelector(".tools").append(...buttons);
}
