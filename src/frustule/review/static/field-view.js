// A whole field: add missed valves, redraw or delete outlines, calibrate.

import { address, get, request } from "./api.js";
import { $, html, key, measures, percent, setScaleBar, svg, tags } from "./elements.js";
import { named, setForm } from "./naming.js";
import { act, decide, emit, fetchValve, forgetValves, refreshCount, save, showProblem, state } from "./session.js";
import { Viewport } from "./viewport.js";

const HINTS = {
  select: "Click an outline to select it, or double-click a missed valve. Drag to pan, scroll to zoom.",
  click: "Click the middle of the valve.",
  poles: "Click one pole and then the other, or drag between them.",
  trace: "Hold the button down and trace the valve's margin.",
  calibrate: "Drag from one end of the scale bar or micrometer to the other.",
};
// A press that moves fewer screen pixels than this is a click.
const CLICK_TRAVEL = 5;

let field = null;
let valve = null;
let tool = "select";
let isRedrawing = false;
let sketch = [];
let press = null;

const viewport = new Viewport(() => setScaleBar($("field-scale"), field?.pixel_size / viewport.zoom));
const fitField = () => field && viewport.fit(field.box, field.pixel_aspect);

async function load(fieldId, selectedId) {
  const isNew = fieldId !== field?.id;
  field = await get("field", { id: fieldId });
  $("field").value = fieldId;
  if (isNew) {
    const [x, y, right, bottom] = field.box;
    $("field-picture").replaceWith(svg("image", {
      id: "field-picture", href: field.picture && address(field.picture), preserveAspectRatio: "none",
      x, y, width: right - x, height: bottom - y,
      // The server knows why a picture cannot be read.
      onerror: () => request(field.picture).catch(showProblem),
    }));
    fitField();
  }
  $("outlines").replaceChildren(...field.objects.map(({ id, outline, anchor, caption, look }) =>
    svg("g", { class: look, "data-id": id },
      svg("polygon", { points: outline }), svg("text", { x: anchor[0], y: anchor[1], dy: "1.2em" }, caption))));
  setTool(tool);
  await select(field.objects.some(({ id }) => id === selectedId) ? selectedId : null);
}

async function select(id) {
  valve = id ? await fetchValve(id) : null;
  for (const group of $("outlines").children) group.classList.toggle("selected", Number(group.dataset.id) === id);
  $("selection").hidden = $("naming").inert = !valve;
  if (!valve) return;
  setForm(valve.form);
  $("selection").replaceChildren(
    html("h2", {}, valve.reviewed ? `✓ ${valve.answer}` : valve.answer),
    measures(valve),
    tags(valve),
    ...valve.suggestions.map(({ taxon, probability }, index) =>
      html("button", { class: "pick", onclick: () => pick(index) },
        key(String(index + 1)), html("span", { class: "taxon" }, taxon), percent(probability))),
    html("div", { class: "actions" },
      html("button", { onclick: redraw }, "Redraw ", key("R")),
      html("button", { onclick: remove }, "Delete"),
      html("button", { onclick: openValve }, "Closer ", key("V"))));
}

function setTool(name, redrawing = isRedrawing) {
  tool = name;
  isRedrawing = redrawing && ["click", "poles", "trace"].includes(name);
  setSketch([]);
  $("canvas").dataset.tool = name;
  for (const button of $("tools").children) button.ariaPressed = button.dataset.tool === name;
  $("field-hint").textContent = field?.problem ?? (isRedrawing ? "Redrawing. " : "") + HINTS[name];
}

function setSketch(points) {
  sketch = points;
  $("sketch").setAttribute("points", points);
}

const pick = (index) => act(() => valve?.suggestions[index] && fieldView.decide(named(valve.suggestions[index].taxon)));
const redraw = () => act(() => valve && setTool("poles", true));
const remove = () => act(() => fieldView.decide({ status: "deleted", form: "valve", description: "outline deleted" }));
const openValve = () => emit("open", { view: "valve", id: valve?.id });

function outline(points, traced = false) {
  const replaces = isRedrawing && valve ? { id: valve.id, revision: valve.revision } : null;
  const body = { field: field.id, points, traced, replaces };
  act(async () => {
    const { id } = await save("outlines", body, replaces ? "outline redrawn" : "valve added", "Outlining…");
    forgetValves();
    if (replaces) setTool("select");
    await load(body.field, id);
  });
}

function stepField(step) {
  const option = $("field").options[$("field").selectedIndex + step];
  return option && load(Number(option.value));
}

// The first end of a line stays in the sketch between two clicks.
const isLineTool = () => tool === "poles" || tool === "calibrate";

$("canvas").onpointerdown = (event) => {
  $("canvas").setPointerCapture(event.pointerId);
  const pans = event.button !== 0 || tool === "select" || tool === "click";
  press = { pans, travel: 0, last: event, id: Number(event.target.closest("[data-id]")?.dataset.id), hadEnd: sketch.length > 0 };
  if (!pans && !(isLineTool() && press.hadEnd)) setSketch([viewport.pointAt(event), viewport.pointAt(event)]);
};
$("canvas").onpointermove = (event) => {
  if (press) {
    const [x, y] = [event.clientX - press.last.clientX, event.clientY - press.last.clientY];
    Object.assign(press, { last: event, travel: press.travel + Math.hypot(x, y) });
    if (press.pans) return viewport.panBy(x, y);
    if (tool === "trace") setSketch([...sketch, viewport.pointAt(event)]);
  }
  if (isLineTool() && sketch.length) setSketch([sketch[0], viewport.pointAt(event)]);
};
$("canvas").onpointerup = (event) => {
  if (!press) return;
  const { travel, id, hadEnd } = press;
  const isClick = travel < CLICK_TRAVEL;
  press = null;
  if (event.button !== 0) return;
  if (tool === "select" && isClick) act(() => select(id));
  if (tool === "click" && isClick) outline([viewport.pointAt(event)]);
  if (tool === "trace") {
    if (!isClick) outline(sketch, true);
    setSketch([]);
  }
  if (isLineTool() && (hadEnd || !isClick)) {
    const ends = [sketch[0], viewport.pointAt(event)];
    setSketch([]);
    if (tool === "poles") outline(ends);
    else askForLength(ends);
  }
};
$("canvas").ondblclick = (event) => {
  const isOnOutline = document.elementFromPoint(event.clientX, event.clientY).closest("[data-id]");
  if (tool === "select" && !isOnOutline) outline([viewport.pointAt(event)]);
};
$("canvas").oncontextmenu = (event) => event.preventDefault();

function askForLength([start, end]) {
  const pixels = Math.hypot(end[0] - start[0], (end[1] - start[1]) * field.pixel_aspect);
  const form = $("calibration").querySelector("form");
  const length = form.elements.namedItem("length");
  $("dragged").textContent = `${pixels.toFixed(1)} pixels`;
  length.value = "";
  length.oninput = () => {
    const before = field.pixel_size ? `It is ${field.pixel_size.toPrecision(4)} µm a pixel now.` : "It has no scale yet.";
    const after = length.value > 0 ? `That makes ${(length.value / pixels).toPrecision(4)} µm a pixel. ` : "";
    $("calibration-result").textContent = after + before;
  };
  length.oninput();
  form.onsubmit = () => act(async () => {
    const pixel_size = length.value / pixels;
    const body = { field: field.id, sample: state.sample, scope: form.elements.scope.value, pixel_size };
    await save("calibration", body, `${pixel_size.toPrecision(4)} µm a pixel`, "Measuring again…");
    forgetValves();
    setTool("select");
    await load(field.id, valve?.id);
    viewport.onChange();
  });
  $("calibration").showModal();
}

export const fieldView = {
  async show({ id } = {}) {
    const fields = await get("fields", { sample: state.sample });
    $("field").replaceChildren(...fields.map(({ id: value, name, note }, index) =>
      html("option", { value }, `${index + 1} of ${fields.length}: ${name}${note ? ` (${note})` : ""}`)));
    setTool("select");
    await load(id ? (await fetchValve(id)).field.id : (field ?? fields[0]).id, id ?? valve?.id);
  },
  reset() {
    field = valve = null;
  },
  resize: fitField,
  async decide(decision) {
    if (!valve) return;
    await decide([valve], decision);
    await Promise.all([refreshCount(), load(field.id, valve.id)]);
  },
  keys: {
    ...Object.fromEntries([..."123"].map((digit) => [digit, () => pick(digit - 1)])),
    Enter: () => pick(0),
    s: () => setTool("select"),
    a: () => setTool("click"),
    p: () => setTool("poles"),
    t: () => setTool("trace"),
    c: () => setTool("calibrate"),
    r: redraw,
    v: openValve,
    Delete: remove,
    Backspace: remove,
    Escape: () => (tool === "select" ? act(() => select(null)) : setTool("select")),
    ArrowRight: () => act(() => stepField(1)),
    ArrowLeft: () => act(() => stepField(-1)),
    "+": () => viewport.zoomBy(1.4),
    "=": () => viewport.zoomBy(1.4),
    "-": () => viewport.zoomBy(1 / 1.4),
    0: fitField,
  },
};

for (const button of $("tools").children) button.onclick = () => setTool(button.dataset.tool);
$("fit").onclick = fitField;
$("field").onchange = () => act(() => load(Number($("field").value)));
$("previous-field").onclick = fieldView.keys.ArrowLeft;
$("next-field").onclick = fieldView.keys.ArrowRight;
