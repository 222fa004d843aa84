// Saving the view: the axes, the samples, the overlay as it is on screen, and a legend.

const DPI = 300;
const PRINT_SCALE = DPI / 96; // a CSS pixel is 1/96 inch

/** The entries that are not hidden, in as many columns as the height needs. */
function legendPicture(height) {
  const group = svg("g", { "font-family": FONT, "font-size": 12, fill: look.ink });
  let [x, y, width] = [0, 6, 0];
  const add = (own, tall, ...children) => {
    if (y + tall > height) [x, y] = [width + 12, 6];
    group.append(svg("g", { transform: `translate(${x},${y})` }, children));
    [y, width] = [y + tall, Math.max(width, x + own)];
  };
  for (const { column, gradient, entries } of legendParts()) {
    if (column?.name) add(textWidth(column.shortName, 12, "bold"), 19, svg("text", { y: 13, "font-weight": "bold" }, column.shortName));
    if (gradient) add(BAR.width, BAR.height + 4, colourBar(column, "gradient"));
    for (const { key, text, short = text } of entries.filter(({ hides }) => !state.hidden.has(hides))) {
      add(24 + textWidth(short, 12), 19, svg("g", { transform: "translate(10,9)" }, key?.()), svg("text", { x: 24, y: 13 }, short));
    }
    y += 8;
  }
  return { group, width: width && Math.ceil(width) + 20 };
}

/** The samples as shapes. Plotly's export would make a crowd one image, and take seconds over it. */
function dotsPicture() {
  const [at, column] = [pixels(), columns[state.colour]];
  const onGradient = (row) => column.colours[Math.round(shareOf(column, row) * (column.colours.length - 1))];
  const placed = (row) => `translate(${at[row][0].toFixed(1)},${at[row][1].toFixed(1)})scale(${(sizeOf(row) / 10).toFixed(2)})`;
  const batch = ({ rows, colour, symbol }) => svg("g", { fill: colour ?? undefined }, inView(rows).map((row) => symbolMark(symbol, colour ? undefined : onGradient(row), { transform: placed(row) })));
  return svg("g", { "clip-path": "url(#plot-area)", "fill-opacity": DOT_OPACITY }, layers().map(batch));
}

async function picture() {
  const [width, height] = state.room;
  const [box, overlay] = ["box", "overlay"].map((id) => [...element(id).children].map((node) => node.cloneNode(true)));
  const [legend, samples] = [legendPicture(height), dotsPicture()];
  const figure = { data: links().map((own) => ({ ...own, type: "scatter" })), layout: layout() };
  const plot = await Plotly.toImage(figure, { format: "svg", width, height, imageDataOnly: true });
  const size = { width: width + legend.width, height };
  legend.group.setAttribute("transform", `translate(${width + 10},0)`);
  const plotted = [...new DOMParser().parseFromString(plot, "image/svg+xml").documentElement.children];
  const parts = [svg("rect", { ...size, fill: "#fff" }), svg("g", { "clip-path": "url(#plot-area)" }, box), plotted, samples, overlay, legend.group];
  const whole = svg("svg", { ...size, viewBox: `0 0 ${size.width} ${height}` }, parts);
  return { ...size, blob: new Blob([new XMLSerializer().serializeToString(whole)], { type: "image/svg+xml" }) };
}

/** A canvas writes no resolution into its PNG, so this is the chunk that states it. */
function resolutionChunk() {
  const chunk = new DataView(new ArrayBuffer(21));
  const perMetre = Math.round(DPI / 0.0254);
  [9, 0x70485973 /* pHYs */, perMetre, perMetre].forEach((value, k) => chunk.setUint32(4 * k, value));
  chunk.setUint8(16, 1);
  let crc = ~0;
  for (let place = 4; place < 17; place++) {
    crc ^= chunk.getUint8(place);
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  }
  chunk.setUint32(17, ~crc);
  return chunk;
}

async function saveSvg() {
  download((await picture()).blob, "map.svg");
}

async function savePng() {
  const { blob, width, height } = await picture();
  const image = html("img", { src: URL.createObjectURL(blob) });
  await image.decode();
  const canvas = html("canvas", { width: Math.round(width * PRINT_SCALE), height: Math.round(height * PRINT_SCALE) });
  canvas.getContext("2d", { willReadFrequently: true }).drawImage(image, 0, 0, canvas.width, canvas.height);
  URL.revokeObjectURL(image.src);
  const png = await (await new Promise((resolve) => canvas.toBlob(resolve))).arrayBuffer();
  const headerEnd = 33; // the signature and the IHDR chunk
  download(new Blob([png.slice(0, headerEnd), resolutionChunk(), png.slice(headerEnd)], { type: "image/png" }), "map.png");
}
