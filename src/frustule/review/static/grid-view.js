// A page of valves of one taxon, to be confirmed together. Only what is in sight is ever decided.

import { get } from "./api.js";
import { drawCount } from "./count.js";
import { $, advice, commonZooms, html, key, number, percent, upright } from "./elements.js";
import { named, setForm } from "./naming.js";
import { act, decide, emit, refreshCount, state } from "./session.js";

const GAP = 6;
const TILE_AREA = 19000;
const MOST_TILES = 60;
const OUTLIERS = 0.15;

let page = null;
let tiles = [];
let offset = 0;
const selected = new Set();

async function load() {
  const reviewed = $("grid-reviewed").checked;
  page = await get("grid", { sample: state.sample, taxon: gridView.taxon, reviewed, offset, limit: MOST_TILES });
  if (!page.valves.length && offset > 0) {
    offset = 0;
    return load();
  }
  draw();
}

/** Tiles shaped like the taxon, in whole rows that fill the height. */
function tileSize() {
  const shapes = page.valves.map(({ view }) => view.size[0] / view.size[1]).sort((a, b) => a - b);
  const shape = Math.min(Math.max(shapes[shapes.length >> 1] ?? 0.5, 0.25), 1);
  const room = $("grid-body").clientHeight + GAP;
  const rows = Math.max(1, Math.round(room / Math.sqrt(TILE_AREA / shape)));
  const height = Math.floor(room / rows) - GAP;
  return { rows, height, width: Math.round(height * shape) };
}

function draw() {
  const { rows, width, height } = tileSize();
  const references = page.references.slice(0, rows);
  const style = { width: `${width}px`, height: `${height}px` };

  $("grid-references").replaceChildren(...references.map(() =>
    html("div", { class: "tile stage", style },
      html("small", {}, "reference"))));
  tiles = page.valves.slice(0, rows * Math.max(1, Math.floor(($("tiles").clientWidth + GAP) / (width + GAP))));
  const views = [...tiles.map((valve) => valve.view), ...references];
  const zooms = commonZooms(views, views.map(() => [width, height]), OUTLIERS);
  references.forEach((view, index) =>
    $("grid-references").children[index].prepend(upright(view, zooms[tiles.length + index])));
  $("tiles").replaceChildren(...tiles.map((valve, index) =>
    html("button", {
      class: "tile stage", style, title: "Click to select or leave out; double-click to look closer",
      onclick: () => select([valve], !selected.has(valve)),
      ondblclick: () => emit("open", { view: "valve", id: valve.id }),
    },
    upright(valve.view, zooms[index], valve),
    html("small", {}, valve.reviewed ? "✓ " : page.is_taxon && `${percent(valve.probability)} · `, valve.length))));
  if (!tiles.length) {
    $("tiles").append(advice("Nothing left to review here", "Choose another taxon on the right, or press ", key("↓"), "."));
  }
  $("grid-title").textContent = gridView.taxon;
  $("grid-title").className = page.is_taxon ? "taxon" : "";
  const place = `${offset + 1}–${offset + tiles.length} of ${number(page.total)}`;
  const hint = page.is_taxon ? "Click any that differ." : "Click those that are alike, then name them.";
  $("grid-summary").textContent = tiles.length ? `${place}. ${hint}` : "";
  selected.clear();
  select(tiles.filter((valve) => page.is_taxon && !valve.reviewed), true);
}

function select(valves, isSelected) {
  for (const valve of valves) selected[isSelected ? "add" : "delete"](valve);
  tiles.forEach((valve, index) => ($("tiles").children[index].ariaPressed = selected.has(valve)));
  $("grid-confirm").replaceChildren(`Confirm ${selected.size} `, key("Enter"));
  $("grid-confirm").hidden = !page.is_taxon;
  $("grid-confirm").disabled = $("naming").inert = !selected.size;
}

const selectAll = () => select(tiles, selected.size < tiles.length);
const confirm = () => act(() => page.is_taxon && gridView.decide(named(gridView.taxon)));

function turnPage(step) {
  offset = Math.max(0, offset + step * tiles.length);
  return load();
}

function stepTaxon(step) {
  const taxa = state.count.rows.map((row) => row.taxon);
  return gridView.show({ taxon: taxa.at((taxa.indexOf(gridView.taxon) + step) % taxa.length) });
}

const firstWaiting = () => state.count.rows.find((row) => row.waiting)?.taxon;

export const gridView = {
  taxon: null,
  async show({ taxon } = {}) {
    if (taxon) offset = 0;
    this.taxon = taxon ?? this.taxon ?? firstWaiting() ?? state.count.rows[0]?.taxon ?? "Unknown";
    const row = state.count.rows.find((each) => each.taxon === this.taxon);
    if (taxon && row) $("grid-reviewed").checked = !row.waiting;
    setForm("valve");
    drawCount();
    await load();
  },
  reset() {
    [this.taxon, offset] = [null, 0];
  },
  resize: () => page && draw(),
  async decide(decision) {
    if (!selected.size) return;
    const isConfirming = decision.label === this.taxon;
    const description = `${selected.size} × ${decision.description}`;
    // Renaming a page of valves must not turn its whole frustules into single valves.
    const form = decision.form === "valve" ? null : decision.form;
    await decide([...selected], { ...decision, form, description });
    // Those left out of a confirmation were looked at: move past them, and they return at the end.
    if (isConfirming) offset += tiles.length - ($("grid-reviewed").checked ? 0 : selected.size);
    await Promise.all([refreshCount(), load()]);
    if (!tiles.length && firstWaiting()) await this.show({ taxon: firstWaiting() });
  },
  keys: {
    Enter: confirm,
    a: () => act(selectAll),
    ArrowRight: () => act(() => turnPage(1)),
    ArrowLeft: () => act(() => turnPage(-1)),
    ArrowDown: () => act(() => stepTaxon(1)),
    ArrowUp: () => act(() => stepTaxon(-1)),
  },
};

$("previous-page").onclick = gridView.keys.ArrowLeft;
$("next-page").onclick = gridView.keys.ArrowRight;
$("grid-select").onclick = selectAll;
$("grid-confirm").onclick = confirm;
$("grid-reviewed").onchange = () => act(() => {
  offset = 0;
  return load();
});
