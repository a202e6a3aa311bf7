// One valve at a time, beside the reference pictures of its suggestions.

import { get } from "./api.js";
import {
  $, advice, bar, commonZooms, html, key, measures, percent, plural, setScaleBar, tags, upright, zoomToFit,
} from "./elements.js";
import { named, setForm, startTyping } from "./naming.js";
import { act, decide, emit, fetchValve, refreshCount, state } from "./session.js";

const FETCHED_AHEAD = 3;
const PADDING = 12;
// One scale for all is given up when it would shrink the valve under review by more than this.
const MOST_SHRINKING = 2.5;

let valve = null;
let candidates = [];
let previewed = null;
let seen = [];
const skipped = new Set();

const waiting = () => state.count.queue.filter((id) => !skipped.has(id));

const firstNames = async () => (await get("first-names")).map((name) => ({ ...name, look: "small" }));

async function nextId() {
  if (!waiting().length) await refreshCount();
  if (!waiting().length) skipped.clear();
  return waiting()[0];
}

async function display(id) {
  valve = id ? await fetchValve(id) : null;
  // With no model, the names given so far stand in for suggestions.
  candidates = !valve ? [] : valve.suggestions.length ? valve.suggestions : await firstNames();
  $("subject").hidden = $("candidates").hidden = $("naming").inert = !valve;
  $("finished").hidden = Boolean(valve);
  $("subject").dataset.id = valve?.id ?? "";
  if (!valve) return drawFinished();
  setForm(valve.form);
  draw();
  for (const coming of waiting().slice(0, FETCHED_AHEAD + 1)) fetchValve(coming).catch(() => {});
}

async function advance() {
  seen.push(valve.id);
  await display(await nextId());
}

function draw(shown = candidates) {
  $("subject-facts").replaceChildren(
    measures(valve),
    tags(valve,
      valve.reviewed && html("span", { class: "calm" }, `✓ ${valve.answer}`),
      state.count.random_checks.includes(valve.id) && html("span", { class: "calm" }, "random check")),
    html("a", { class: "muted place", href: "#", onclick: openField, title: valve.field.name }, key("V"), ` ${valve.field.name}`));
  const cards = shown.map(card);
  $("candidates").replaceChildren(...cards);
  if (!cards.length) {
    $("candidates").append(advice("Name this valve",
      "There is no model yet. Press ", key("N"), " and type a name. The names you give appear here with a key each, ",
      "and “Learn from my labels” turns them into suggestions."));
  }
  drawPictures(shown, cards.map((element) => element.firstChild));
}

function card({ taxon, probability, sizes, how_many, look }, index) {
  const isSuggestion = probability != null;
  const itsKey = key(isSuggestion && index === 0 ? "Enter" : String(index + 1));
  const references = plural(how_many ?? 0, "reference");
  return html("button", { class: `candidate ${look ?? ""}`, onclick: () => act(() => valveView.decide(named(taxon))) },
    html("div", { class: "stage" }),
    html("div", { class: "caption" },
      html("div", { class: "name" }, look === "small" && itsKey, html("span", { class: "taxon" }, taxon)),
      isSuggestion && html("div", { class: "chance" },
        itsKey, bar(probability), percent(probability) + (valve.unknown ? " if known" : "")),
      how_many > 0 && html("div", { class: "muted", title: `In ${references}` }, sizes || references)));
}

function drawPictures(taxa, stages) {
  const room = (stage) => [stage.clientWidth - PADDING, stage.clientHeight - PADDING];
  const subjectRoom = room($("subject-picture"));
  const shown = taxa.flatMap(({ references }, index) => {
    const [width, height] = room(stages[index]);
    return references.map((view) => ({ view, stage: stages[index], room: [width, height] }));
  });
  const views = [valve.view, ...shown.map(({ view }) => view)];
  const rooms = [subjectRoom, ...shown.map((each) => each.room)];
  let [zoom, ...zooms] = commonZooms(views, rooms);
  const isShrunk = zoom * MOST_SHRINKING < zoomToFit(valve.view, ...subjectRoom);
  if (isShrunk || !valve.suggestions.length) [zoom, ...zooms] = views.map((view, i) => zoomToFit(view, ...rooms[i]));

  const scaleBar = (view, itsZoom) => setScaleBar(html("div", { class: "scale-bar" }), view.pixel_size / itsZoom);
  $("subject-picture").replaceChildren(upright(valve.view, zoom, valve), scaleBar(valve.view, zoom));
  // Each card shows as many of its references as fit side by side, all at the first one's scale.
  const filled = new Map();
  shown.forEach(({ view, stage, room: [width, height] }, index) => {
    const before = filled.get(stage);
    const itsZoom = before?.scale && view.pixel_size ? before.scale * view.pixel_size : zooms[index];
    const used = (before?.used ?? 0) + view.size[0] * itsZoom;
    if (before && (used > width || view.size[1] * itsZoom > height + PADDING)) return;
    filled.set(stage, { used: used + PADDING / 2, scale: view.pixel_size && itsZoom / view.pixel_size });
    stage.append(upright(view, itsZoom));
    if (!before) stage.append(scaleBar(view, itsZoom));
  });
}

function drawFinished() {
  const { valves, target } = state.count;
  const next = state.run.samples[state.run.samples.indexOf(state.sample) + 1];
  const button = (text, onclick, kind) => html("button", { class: kind, onclick }, text);
  $("finished").replaceChildren(
    html("h2", {}, valves ? `${plural(valves, "valve")} counted, all reviewed` : "No valves to review in this sample"),
    html("p", {},
      valves < target && `The fields ran out before the target of ${target}: add pictures and run the job again. `,
      "Valves that were never outlined are missing from the count, so page through the fields and click any you see."),
    html("div", {},
      button("Look for missed valves", () => emit("open", { view: "field" })),
      button("Export", () => $("exports").showPopover(), "primary"),
      next && button(`Next sample: ${next}`, () => emit("sample", next))));
}

function pick(index) {
  if (candidates[index]) return valveView.decide(named(candidates[index].taxon));
}

function openField(event) {
  event?.preventDefault();
  emit("open", { view: "field", id: valve?.id });
}

const accept = () => act(() => (valve && !valve.suggestions.length ? startTyping() : pick(0)));

export const valveView = {
  async show({ id } = {}) {
    await display(id ?? (state.count.queue.includes(valve?.id) ? valve.id : await nextId()));
  },
  reset() {
    [valve, seen] = [null, []];
    skipped.clear();
  },
  /** While a name is being typed, its references take the place of the suggestions. */
  async preview(taxon) {
    if (taxon === previewed) return;
    previewed = taxon;
    const found = taxon && valve?.suggestions.length && (await get("taxon", { name: taxon }).catch(() => null));
    if (valve && taxon === previewed) draw(found?.how_many ? [{ ...found, look: "wide" }] : candidates);
  },
  resize: () => valve && draw(),
  async decide(decision) {
    if (!valve) return;
    await decide([valve], decision);
    await advance();
  },
  keys: {
    ...Object.fromEntries([..."123456789"].map((digit) => [digit, () => act(() => pick(digit - 1))])),
    Enter: accept,
    " ": accept,
    ArrowRight: () => act(() => valve && skipped.add(valve.id) && advance()),
    ArrowLeft: () => act(() => seen.length && display(seen.pop())),
    v: () => act(() => openField()),
  },
};
