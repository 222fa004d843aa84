// What Plotly draws: the axes, the samples, and the lines that join them.

/** Plotly reads its text as a subset of HTML. */
const plain = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

/** A trace through some samples. A null among them breaks a line. */
function trace(rows, rest) {
  const [x, y, z] = places().map((values) => rows.map((row) => values[row] ?? null));
  const type = z ? "scatter3d" : crowded ? "scattergl" : "scatter";
  return { type, x, y, ...(z && { z }), hoverinfo: "skip", ...rest };
}

/** In 3-D, Plotly draws markers larger than their size, and some more so than others. */
const SOLID_SCALES = { square: 0.45, diamond: 0.42, cross: 0.7, x: 0.25 };

function dots(rows, colour, symbol) {
  const scaled = (size) => size * (isSolid() ? (SOLID_SCALES[symbol.replace("-open", "")] ?? 0.55) : symbol.startsWith("triangle") ? 1.25 : 1);
  const sizes = sizesOf(rows);
  // Plotly halves a list of sizes in 3-D, and not a single one.
  const size = Array.isArray(sizes) ? sizes.map((own) => scaled(own) * (isSolid() ? 2 : 1)) : scaled(sizes);
  const marker = { color: colour, symbol, size, opacity: isSolid() ? 1 : crowded ? 0.6 : 0.9, line: { width: 0 } };
  if (colour === null) {
    const { values, low, high } = numbersOf(columns[state.colour]);
    const colorscale = columns[state.colour].colours.map((own, k, all) => [k / (all.length - 1), own]);
    Object.assign(marker, { color: rows.map((row) => values[row]), cmin: low, cmax: high, colorscale });
  }
  return trace(rows, { mode: "markers", marker });
}

/** Paths and a graph's edges. A step is drawn only if both of its ends are shown. */
function links() {
  const { isShown } = visibility();
  return data.links.filter(({ name }) => !state.hidden.has(name)).map(({ from, to }) => {
    const rows = from.flatMap((row, k) => (isShown[row] && isShown[to[k]] ? [row, to[k], null] : []));
    return trace(rows, { mode: "lines", line: { color: look.link, width: isSolid() ? 2 : 1 } });
  });
}

const traces = remembered(
  () => [places(), visibility(), state.size, dotSize()],
  () => {
    const found = batches();
    // In a flat crowd the groups take turns, or the last would bury the others.
    const turns = crowded && !isSolid() && found.length > 1 ? Math.ceil(20 / found.length) : 1;
    const inTurn = (_, turn) => found.map(({ rows, colour, symbol }) => dots(rows.filter((_, k) => k % turns === turn), colour, symbol));
    const all = [...links(), ...Array.from({ length: turns }, inTurn).flat()];
    return all.length ? all : [trace([], {})]; // which keeps the axes
  },
);

function layout() {
  const [width, height] = state.room;
  const common = { width, height, margin: { ...margins(), autoexpand: false }, font: { family: FONT, color: look.ink, size: 12 }, showlegend: false, hovermode: false, dragmode: false };
  const axis = (k, middle, side) => ({
    title: { text: plain(data.titles[state.axes[k]] ?? ""), font: { size: 13 } },
    range: [middle - side / 2, middle + side / 2],
    type: "linear",
    zeroline: false,
    gridcolor: "#e8e8e8",
    exponentformat: "e",
    tickfont: { size: 11 },
  });
  const { centre, units, eye } = lens();
  if (isSolid()) {
    const { centre: middle, sides } = extent();
    const inScene = ([x, y, z], from = middle, longest = Math.max(...sides)) => ({ x: (x - from[0]) / longest, y: (y - from[1]) / longest, z: (z - from[2]) / longest });
    const [xaxis, yaxis, zaxis] = sides.map((side, k) => ({ ...axis(k, middle[k], side), nticks: 6, gridcolor: "#d5d5d5", showbackground: true, backgroundcolor: "#fafafa" }));
    const camera = { eye: inScene(eye), center: inScene(centre), up: { x: 0, y: 0, z: 1 } };
    return { ...common, scene: { xaxis, yaxis, zaxis, camera, aspectmode: "manual", aspectratio: inScene(sides, [0, 0, 0]) } };
  }
  const area = plotArea();
  const frame = { showline: true, mirror: true, linecolor: "#888", ticks: "outside", ticklen: 3 };
  const bare = state.axes.length === 1 && { showticklabels: false, showgrid: false, ticks: "" };
  return { ...common, xaxis: { ...axis(0, centre[0], units[0] * area.width), ...frame }, yaxis: { ...axis(1, centre[1], units[1] * area.height), ...frame, ...bare } };
}

const drawPlot = remembered(
  () => [traces(), state.view, state.room, extent()],
  () => Plotly.react(element("map"), traces(), layout(), { displayModeBar: false, plotGlPixelRatio: Math.min(devicePixelRatio, 2) }),
);
