// Starts the page, switches between views and samples, and hands out the keys.

import { address, request } from "./api.js";
import "./count.js";
import { $, html, plural } from "./elements.js";
import { fieldView } from "./field-view.js";
import { gridView } from "./grid-view.js";
import { namingKeys, startTyping } from "./naming.js";
import {
  act, forgetValves, memory, on, refreshCount, refreshRun, save, setUndoable, showProblem, showStatus, state,
} from "./session.js";
import { valveView } from "./valve-view.js";

const VIEWS = { valve: valveView, grid: gridView, field: fieldView };

async function openView({ view, ...target }) {
  state.view = VIEWS[view];
  memory.set("view", view);
  for (const name in VIEWS) $(`${name}-view`).hidden = name !== view;
  for (const button of document.querySelectorAll("[data-view]")) button.ariaPressed = button.dataset.view === view;
  await refreshCount();
  await state.view.show(target);
}

async function openSample(sample) {
  state.sample = $("sample").value = sample;
  memory.set("sample", sample);
  for (const view of Object.values(VIEWS)) view.reset();
  await openView({ view: memory.get("view") ?? "valve" });
}

async function undo() {
  const last = state.undoable.at(-1);
  if (!last) return;
  const { ids } = await save("undo", { action: last.action }, `took back “${last.description}”`).catch((error) => {
    if (error.status === 409) setUndoable(state.undoable.slice(0, -1)); // It never can be undone now.
    throw error;
  });
  setUndoable(state.undoable.slice(0, -1));
  forgetValves();
  if (last.sample !== state.sample && state.run.samples.includes(last.sample)) await openSample(last.sample);
  await refreshCount();
  await state.view.show(ids.length === 1 ? { id: ids[0] } : {});
}

async function learn() {
  const { valves, taxa } = await save("learn", {}, "a new model", "Learning from your labels…");
  showStatus("saved", `✓ Learnt from ${plural(valves, "valve")}; the model knows ${taxa} taxa`);
  forgetValves();
  await Promise.all([refreshRun(), refreshCount()]);
  for (const view of [valveView, gridView]) view.reset();
  await state.view.show();
}

async function download(name) {
  $("exports").hidePopover();
  document.activeElement.blur();
  showStatus("busy", `Writing ${name}…`);
  const response = await request(`exports/${name}`).finally(() => showStatus("", ""));
  const href = URL.createObjectURL(await response.blob());
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  showStatus("saved", `✓ ${name} is also in the run's folder`);
}

const KEYS = {
  z: () => act(undo),
  o: () => document.body.classList.toggle("no-outlines"),
  "?": () => $("keys").showModal(),
};

document.onkeydown = (event) => {
  if (!state.view || event.altKey || event.target.closest("input:not([type=checkbox]), select, dialog")) return;
  const name = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  if ((event.ctrlKey || event.metaKey) && name !== "z") return;
  if (event.target.closest("button, a, input") && (name === "Enter" || name === " ")) return;
  const isCapital = event.shiftKey && /^\p{Lu}$/u.test(event.key) && !event.ctrlKey && !event.metaKey;
  const action = isCapital ? () => startTyping(event.key) : state.view.keys[name] ?? namingKeys[name] ?? KEYS[name];
  if (!action) return;
  event.preventDefault();
  // A key held down must not confirm valves that nobody saw.
  if (!event.repeat) action();
};

// After the mouse has used a control, the keys go back to the page.
document.onclick = (event) => event.detail && event.target.closest("button, [type=checkbox]")?.blur();
document.onchange = (event) => event.target.matches("select:not(dialog *)") && event.target.blur();
for (const dialog of document.querySelectorAll("dialog")) dialog.onclose = () => document.activeElement.blur();
window.onresize = () => state.view?.resize();
window.onfocus = () => state.view && refreshCount().catch(showProblem);

for (const button of document.querySelectorAll("[data-view]")) {
  button.onclick = () => act(() => openView({ view: button.dataset.view }));
}
for (const button of document.querySelectorAll("[data-close]")) button.onclick = () => button.closest("dialog").close();
for (const link of document.querySelectorAll("[data-export]")) {
  link.href = address(`exports/${link.dataset.export}`);
  link.onclick = (event) => {
    event.preventDefault();
    act(() => download(link.dataset.export));
  };
}
$("sample").onchange = () => act(() => openSample($("sample").value));
$("undo").onclick = KEYS.z;
$("help").onclick = KEYS["?"];
$("learn").onclick = () => act(learn);
$("problem").lastChild.onclick = () => ($("problem").hidden = true);
on("open", (target) => act(() => openView(target)));
on("sample", (sample) => act(() => openSample(sample)));

act(async () => {
  await refreshRun();
  const { name, samples } = state.run;
  document.title = `${name} · frustule review`;
  $("sample").replaceChildren(...samples.map((sample) => html("option", { value: sample }, sample)));
  setUndoable(state.undoable);
  await openSample(samples.includes(memory.get("sample")) ? memory.get("sample") : samples[0]);
});
