// What the views share: the sample and its count, the valves fetched, and saving.

import { address, get, post } from "./api.js";
import { $ } from "./elements.js";

const SLOW_SAVE_MS = 1000;
const LEAST_COUNT_DELAY_MS = 120;

// Kept for the life of the tab, so that a reload returns to the same place and can still undo.
export const memory = {
  get: (name) => JSON.parse(sessionStorage.getItem(address(name))),
  set: (name, value) => sessionStorage.setItem(address(name), JSON.stringify(value)),
};

export const state = { run: null, sample: null, count: null, view: null, undoable: memory.get("undoable") ?? [] };

const events = new EventTarget();
export const on = (name, listener) => events.addEventListener(name, (event) => listener(event.detail));
export const emit = (name, detail) => events.dispatchEvent(new CustomEvent(name, { detail }));

export function showProblem(error) {
  $("problem").firstChild.textContent = error.message;
  $("problem").hidden = false;
}

export function showStatus(kind, text) {
  $("saving").dataset.state = kind;
  $("saving").textContent = text;
}

let lastAction = Promise.resolve();
let interruptions = 0;

/**
 * Run actions one after another. Those that wait behind a failure or a slow save are dropped:
 * they were meant for what was on the screen then.
 */
export function act(action) {
  const before = interruptions;
  lastAction = lastAction
    .then(() => interruptions === before && action())
    .catch((error) => {
      interruptions += 1;
      showProblem(error);
    });
  return lastAction;
}

const valves = new Map();

/** A valve with its suggestions. Its pictures start loading too, ready to be shown. */
export function fetchValve(id) {
  if (!valves.has(id)) {
    const loading = get("valve", { id }).then((valve) => {
      const views = [valve.view, ...valve.suggestions.flatMap((suggestion) => suggestion.references)];
      for (const view of views) new Image().src = address(view.picture);
      return valve;
    });
    loading.catch(() => valves.delete(id));
    valves.set(id, loading);
  }
  return valves.get(id);
}

export const forgetValves = () => valves.clear();

let changes = 0;
let countTimer;
let countDelay = LEAST_COUNT_DELAY_MS;

export async function refreshCount() {
  clearTimeout(countTimer);
  const [changesBefore, sample, started] = [changes, state.sample, performance.now()];
  const count = await get("count", { sample });
  // A count of many thousands waits for a pause, so that it never holds up the keys.
  countDelay = Math.max(LEAST_COUNT_DELAY_MS, 3 * (performance.now() - started));
  if (changes !== changesBefore || sample !== state.sample) return; // A newer count is on its way.
  state.count = count;
  emit("count");
}

export async function refreshRun() {
  state.run = await get("run");
  emit("run");
}

/** Send a change, and call it saved only once the server has committed it. */
export async function save(name, body, description, busy = "Saving…") {
  showStatus("busy", busy);
  let isSlow = false;
  const watch = setInterval(async () => {
    isSlow = true;
    document.body.classList.add("working");
    const progress = await get("progress").catch(() => "");
    if ($("saving").dataset.state === "busy") showStatus("busy", progress || busy);
  }, SLOW_SAVE_MS);
  changes += 1;
  try {
    const result = await post(name, body);
    if (result.action) setUndoable([...state.undoable, { action: result.action, sample: state.sample, description }]);
    $("problem").hidden = true;
    showStatus("saved", `✓ Saved: ${description}`);
    return result;
  } catch (error) {
    showStatus("failed", "Not saved");
    // Another tab may have changed these valves: show them as they now are.
    forgetValves();
    await state.view.show().catch(() => {});
    throw error;
  } finally {
    clearInterval(watch);
    document.body.classList.remove("working");
    if (isSlow) interruptions += 1;
    changes += 1;
    // The next valve is drawn first; the count follows.
    clearTimeout(countTimer);
    countTimer = setTimeout(() => refreshCount().catch(showProblem), countDelay);
  }
}

export function setUndoable(undoable) {
  state.undoable = undoable.slice(-500);
  memory.set("undoable", state.undoable);
  $("undo").disabled = !undoable.length;
}

/** Save one decision for several valves; `description` is how the page words it. */
export async function decide(targets, { description, ...decision }) {
  const revisions = Object.fromEntries(targets.map((valve) => [valve.id, valve.revision]));
  await save("decisions", { ...decision, revisions }, description);
  for (const { id } of targets) valves.delete(id);
  state.count.queue = state.count.queue.filter((id) => !(id in revisions));
  if (decision.label && !state.run.taxa.includes(decision.label)) state.run.taxa.push(decision.label);
  emit("decided");
}
