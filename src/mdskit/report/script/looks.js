// Each sample's colour, symbol and size.

/** Plotly has eight symbols in 3-D, so some stand in for others there. */
const SOLID_SYMBOLS = {
  "triangle-up": "diamond",
  diamond: "cross",
  "triangle-down": "circle-open",
  cross: "square-open",
  x: "diamond-open",
  "triangle-left": "x",
  "triangle-right": "circle",
  pentagon: "square",
  star: "diamond",
  hexagon: "cross",
  "diamond-tall": "x",
};

/** A symbol centred on the origin, as the legend and the overlay draw it. */
function symbolMark(symbol, colour, attributes = {}) {
  const paint = symbol.endsWith("-open") ? { fill: "none", stroke: colour, "stroke-width": 1.5 } : { fill: colour };
  return svg("path", { d: look.symbols[symbol.replace("-open", "")], ...paint, ...attributes });
}

const shapeColumn = () => columns[state.shape === SAME_AS_COLOUR ? state.colour : state.shape];

function symbolOf(level) {
  // In 3-D each marker is a mesh, and a square has the fewest triangles.
  if (isSolid() && crowded && !columns[state.shape]) return "square";
  const own = columns[state.shape]?.ownSymbols;
  const symbol = (own ?? shapeColumn()?.symbols)?.[level] ?? (own && state.shape !== state.colour ? look.missingSymbol : "circle");
  return (isSolid() && SOLID_SYMBOLS[symbol]) || symbol;
}

const numbers = new Map();
/** A numeric column's values, with NaN where missing, and the texts of its two ends. */
function numbersOf(column) {
  if (!numbers.has(column)) {
    const time = (text) => Date.parse(text.includes(" ") ? `${text.replace(" ", "T")}Z` : text);
    const values = Float64Array.from(column.values, (text) => (text === null ? NaN : column.dated ? time(text) : Number(text)));
    const [low, high] = limits(values);
    numbers.set(column, { values, low, high, ends: [low, high].map((end) => valueText(column, values.indexOf(end))) });
  }
  return numbers.get(column);
}

const dotSize = () => Math.max(3, 10 * Math.min(1, (50 / ids.length) ** 0.2)) * (state.room[0] < 500 ? 0.85 : 1);

/** The diameter at a share of the way from the least value to the greatest. Area follows value. */
const sizeAt = (share) => dotSize() * Math.sqrt(look.areas[0] + share * (look.areas[1] - look.areas[0]));

function sizesOf(rows) {
  if (state.size === null) return dotSize();
  const { values, low, high } = numbersOf(columns[state.size]);
  return rows.map((row) => (Number.isNaN(values[row]) ? 0.6 * sizeAt(0) : sizeAt((values[row] - low) / (high - low || 1))));
}

/** The shown samples in batches that share a symbol and a colour. A gradient's colour is null. */
function batches() {
  const [column, shapes] = [columns[state.colour], shapeColumn()];
  const colourOf = (row) => (!column ? look.plain : column.values[row] === null ? look.missing : column.levels ? column.colours[column.values[row]] : null);
  const symbolAt = (row) => symbolOf(shapes?.levels && shapes.values[row]);
  const found = [...Map.groupBy(visibility().shown, (row) => colourOf(row) + symbolAt(row)).values()];
  return found
    .map((rows) => ({ rows, colour: colourOf(rows[0]), symbol: symbolAt(rows[0]) }))
    .sort((a, b) => (b.colour === look.missing) - (a.colour === look.missing));
}
