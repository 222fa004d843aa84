"use strict";
(() => {
  const element = (id) => document.getElementById(id);
  const data = JSON.parse(element("data").textContent);
  const { ids, coords, look } = data;
  const map = element("map");
  const everyone = ids.map((_, i) => i);
  const folded = ids.map((id) => id.toLowerCase());
  const MOST_MARKED = 200;
  const MOST_LABELLED = 1000;
  const SHAPES = ["circle", "triangle-up", "square", "diamond", "triangle-down", "cross", "x"];
  const SOLID_SHAPES = ["circle", "square", "diamond", "cross", "circle-open", "square-open", "diamond-open"];

  // Plotly reads its text as a subset of HTML.
  const plain = (text) => String(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  const short = (text) => plain(text.length > 32 ? `${text.slice(0, 16)}…${text.slice(-15)}` : text);
  const colourOf = (group) => look.colours[group % look.colours.length];
  const chosenColumn = () => data.columns[element("colour").value];

  function chosenAxes() {
    const values = ["x", "y", "z"].map((name) => element(name).value).filter((value) => value !== "");
    return [...new Set(values)].map(Number);
  }

  /** A trace from one array for each chosen axis. A single axis lies along `height`. */
  function trace([x, y, z], rest, height = 0) {
    const type = z ? "scatter3d" : ids.length > look.many ? "scattergl" : "scatter";
    y ??= x.map((_, i) => (Array.isArray(height) ? height[i] : height));
    return { type, x, y, ...(z && { z }), mode: "markers", hoverinfo: "skip", showlegend: false, ...rest };
  }

  function samples(rows, axes, rest) {
    const column = chosenColumn();
    const jitter = (i) => (ids.length > 50 ? 0.4 * ((i * 0.618034) % 1) - 0.2 : 0);
    const heights = axes.length > 1 ? 0 : rows.map((i) => (column?.levels ? (column.values[i] ?? -1) : 0) + jitter(i));
    return trace(axes.map((axis) => rows.map((i) => coords[axis][i])), rest, heights);
  }

  function dots(rows, axes, name, marker, rest) {
    const column = chosenColumn();
    const value = (i) => column.levels?.[column.values[i]] ?? column.values[i] ?? "no value";
    const size = Math.max(2.5, 10 * Math.min(1, (50 / ids.length) ** 0.2)) * (axes.length > 2 ? 0.55 : 1);
    // In 3-D each marker is a mesh, and a square has the fewest triangles.
    const cheap = axes.length > 2 && ids.length > look.many && { symbol: "square" };
    return samples(rows, axes, {
      name: short(name),
      hovertext: rows.map((i) => `<b>${plain(ids[i])}</b>${column ? `<br>${plain(`${column.name}: ${value(i)}`)}` : ""}`),
      hoverinfo: "text",
      marker: { size, opacity: ids.length > look.many ? 0.6 : 0.9, line: { width: 0 }, ...marker, ...cheap },
      ...rest,
    });
  }

  function colouredSamples(axes) {
    const column = chosenColumn();
    if (!column) return [dots(everyone, axes, "Samples", { color: colourOf(0) })];
    const unknown = everyone.filter((i) => column.values[i] === null);
    const known = everyone.filter((i) => column.values[i] !== null);
    const traces = unknown.length ? [dots(unknown, axes, "No value", { color: look.missing }, { showlegend: true, legendrank: 1001 })] : [];
    if (!column.levels) {
      const colorbar = { title: { text: short(column.name) }, len: 0.6, y: 0, yanchor: "bottom", thickness: 14, outlinewidth: 0 };
      return [...traces, dots(known, axes, column.name, { color: known.map((i) => column.values[i]), colorscale: "Viridis", colorbar })];
    }
    const members = column.levels.map(() => []);
    for (const i of known) members[column.values[i]].push(i);
    const shapes = axes.length > 2 ? SOLID_SHAPES : SHAPES;
    // In a crowd the groups take turns, or the last would bury the others.
    const turns = ids.length > look.many ? Math.ceil(20 / members.length) : 1;
    for (let turn = 0; turn < turns; turn++) {
      members.forEach((rows, group) => {
        const marker = { color: colourOf(group), symbol: shapes[group % shapes.length] };
        const rest = { showlegend: turn === 0, legendgroup: `group${group}` };
        traces.push(dots(rows.filter((_, i) => i % turns === turn), axes, column.levels[group], marker, rest));
      });
    }
    return traces;
  }

  /** Outlines, arrows and species were worked out for each set of axes, in rising order. */
  function overlays(axes) {
    const rising = [...axes].sort((a, b) => a - b);
    const view = data.views[rising.join()];
    if (!view) return [];
    const turned = (columns) => axes.map((axis) => columns[rising.indexOf(axis)]);
    const traces = [];
    if (element("colour").value === "0" && view.outlines.length) {
      for (const [group, line] of view.outlines) {
        const rest = { mode: "lines", line: { color: colourOf(group), width: 1.5 }, legendgroup: `group${group}` };
        traces.push(trace(turned(line), rest, group - 0.3));
      }
      const key = { mode: "lines", line: { color: "#666", width: 1.5 }, showlegend: true, legendrank: 1002 };
      traces.push(trace(axes.map(() => [null]), { ...key, name: view.outline }));
    }
    view.marks.forEach(({ name, texts, places, colour, shape, tail }, row) => {
      const tips = turned(places);
      const height = -1.5 - 0.5 * row;
      const from = tail && turned(tail);
      const textposition = texts.map((_, i) => (from && tips[1]?.[i] < from[1] ? "bottom center" : "top center"));
      const marker = { color: colour, symbol: shape, size: axes.length > 2 ? 3 : 6 };
      const rest = { name, legendgroup: name, text: texts.map(short), textfont: { color: colour, size: 12 } };
      traces.push(trace(tips, { ...rest, mode: "markers+text", textposition, marker, showlegend: true, legendrank: 1003 }, height));
      if (from) {
        const shafts = tips.map((ends, axis) => ends.flatMap((end) => [from[axis], end, null]));
        traces.push(trace(shafts, { mode: "lines", line: { color: colour, width: 1.5 }, legendgroup: name }, height));
      }
    });
    return traces;
  }

  function matches() {
    const query = element("search").value.trim().toLowerCase();
    const rows = query ? everyone.filter((i) => folded[i].includes(query)) : [];
    rows.sort((a, b) => (folded[b] === query) - (folded[a] === query));
    const count = `${rows.length.toLocaleString("en")} found`;
    const names = rows.slice(0, 5).map((i) => ids[i]).join(", ") + (rows.length > 5 ? ", …" : "");
    element("found").textContent = !query ? "" : rows.length ? `${count}: ${names}` : "No id contains that.";
    return rows.slice(0, MOST_MARKED);
  }

  function idLabels(axes) {
    if (!element("labels").checked) return [];
    const rows = data.named.length ? data.named : everyone;
    const text = rows.map((i) => short(ids[i]));
    const marker = { size: 8, opacity: 0 }; // only keeps the text off the dot
    return [samples(rows, axes, { mode: "markers+text", marker, text, textposition: "middle right", textfont: { size: 11 } })];
  }

  /** Rings around the samples found, and a flag on the best match. */
  function highlights(axes) {
    const rows = matches();
    if (!rows.length) return { rings: [], flags: [] };
    const marker = { symbol: "circle-open", size: axes.length > 2 ? 8 : 14, color: "#000", line: { width: 1.5 } };
    const rings = samples(rows, axes, { name: "found", marker });
    const place = { x: rings.x[0], y: rings.y[0], ...(rings.z && { z: rings.z[0] }) };
    return { rings: [rings], flags: [{ ...place, text: short(ids[rows[0]]), bgcolor: "#fff", bordercolor: "#000", standoff: 6 }] };
  }

  /** Hides each label that would cover an earlier one. Zooming in brings it back. */
  function declutter() {
    const texts = [...map.querySelectorAll(".textpoint text")];
    const boxes = texts.map((text) => text.getBoundingClientRect());
    const kept = [];
    boxes.forEach((a, i) => {
      const free = !kept.some((b) => a.left < b.right && b.left < a.right && a.top + 2 < b.bottom && b.top + 2 < a.bottom);
      if (free) kept.push(a);
      texts[i].style.visibility = free ? "" : "hidden";
    });
  }

  function layout(axes, annotations) {
    const [xaxis, yaxis, zaxis] = axes.map((axis) => ({ title: { text: data.titles[axis] }, zeroline: false, gridcolor: "#eee" }));
    const frame = { showline: true, mirror: true, linecolor: "#888", ticks: "outside", automargin: true };
    const column = chosenColumn();
    const common = {
      uirevision: axes.join(),
      margin: { t: 30, r: 10, b: 45, l: 55 },
      font: { family: "system-ui, sans-serif", color: "#222" },
      hovermode: "closest",
      hoverlabel: { bgcolor: "#fff", font: { color: "#222" } },
      legend: { title: { text: column?.levels ? short(column.name) : "" }, itemsizing: "constant", tracegroupgap: 0, uirevision: element("colour").value },
    };
    if (zaxis) return { ...common, scene: { annotations, xaxis, yaxis, zaxis, aspectmode: "data", camera: { eye: { x: 1.6, y: -1.6, z: 1.1 } } } };
    const upright = yaxis ? { ...yaxis, scaleanchor: "x" } : { showticklabels: false, showgrid: false, zeroline: false, ticks: "", autorange: "reversed" };
    return { ...common, annotations, xaxis: { ...frame, ...xaxis }, yaxis: { ...frame, ...upright } };
  }

  let base = [];
  function draw(rebuild) {
    const axes = chosenAxes();
    if (rebuild) base = [...colouredSamples(axes), ...overlays(axes)];
    const buttons = axes.length > 2 ? ["zoom3d", "pan3d", "tableRotation", "resetCameraLastSave3d"] : ["zoom2d", "pan2d", "zoomIn2d", "zoomOut2d", "autoScale2d"];
    const config = { responsive: true, displaylogo: false, displayModeBar: true, modeBarButtons: [[...buttons, "toImage"]] };
    const { rings, flags } = highlights(axes);
    return Plotly.react(map, [...base, ...idLabels(axes), ...rings], layout(axes, flags), config).then(declutter);
  }

  function offer(id, names, selected, optional) {
    const select = element(id);
    if (optional) select.add(new Option("none", ""));
    names.forEach((name, i) => select.add(new Option(name, i)));
    select.value = selected ?? "";
    select.addEventListener("change", () => draw(true));
    select.parentElement.hidden = !names.length;
  }

  const axisNames = data.titles;
  ["x", "y", "z"].forEach((id, place) => offer(id, coords.length > place ? axisNames : [], data.axes[place], place > 0));
  offer("colour", data.columns.map((column) => column.name), data.grouped ? 0 : null, true);
  element("labels").checked = data.named.length > 0;
  element("labels").parentElement.hidden = ids.length > MOST_LABELLED && !data.named.length;
  element("labels").addEventListener("change", () => draw(false));
  let typing;
  element("search").addEventListener("input", () => {
    clearTimeout(typing);
    typing = setTimeout(() => draw(false), 150);
  });
  draw(true).then(() => map.on("plotly_afterplot", declutter));
})();
