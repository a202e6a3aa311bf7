// The side panel: the running count, and the rules by which it is made.

import { $, bar, html, number, plural } from "./elements.js";
import { act, emit, forgetValves, on, refreshCount, refreshRun, save, state } from "./session.js";

function drawProgress({ valves, confirmed, target, waiting, fields_counted, fields }) {
  const goal = Math.max(target, valves, 1);
  $("progress").replaceChildren(
    html("p", {}, html("b", { id: "total" }, number(valves)),
      valves < target ? ` of ${plural(target, "valve")}` : target ? ` valves: target of ${number(target)} met` : " valves"),
    bar(confirmed / goal, (valves - confirmed) / goal),
    html("p", { class: "legend" },
      html("span", { id: "confirmed" }, `${number(confirmed)} confirmed`),
      html("span", {}, `${number(valves - confirmed)} not yet`)),
    html("p", {}, `In ${fields_counted < fields ? `${number(fields_counted)} of ` : ""}${plural(fields, "field")}. `,
      waiting ? `${number(waiting)} to review.` : "All reviewed."));
}

function drawTaxa({ rows, valves }) {
  const most = Math.max(...rows.map((row) => row.count), 1);
  $("taxa").replaceChildren(...rows.map(({ taxon, count, confirmed, is_taxon }) =>
    html("li", {},
      html("button", {
        title: `${taxon}: ${confirmed} of ${count} confirmed. Click for the grid.`,
        "aria-current": state.view?.taxon === taxon,
        onclick: () => emit("open", { view: "grid", taxon }),
      },
      html("span", { class: is_taxon ? "taxon" : "muted" }, taxon),
      html("b", {}, number(count)),
      html("span", { class: "muted" }, valves ? `${((100 * count) / valves).toFixed(1)}%` : ""),
      bar(confirmed / most, (count - confirmed) / most)))));
}

export function drawCount() {
  drawProgress(state.count);
  drawTaxa(state.count);
  const notes = [...state.count.notes, state.run.notice];
  $("count-notes").replaceChildren(...notes.map((note) => html("p", {}, note)));
}

const form = $("rules").querySelector("form");

$("open-rules").onclick = () => {
  for (const [name, value] of Object.entries(state.run.rules)) form.elements[name].value = value;
  $("rules").showModal();
};
form.onsubmit = () => act(async () => {
  await save("rules", Object.fromEntries(new FormData(form)), "counting rules");
  forgetValves();
  await Promise.all([refreshRun(), refreshCount()]);
  await state.view.show();
});
on("count", drawCount);
