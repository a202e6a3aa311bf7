// The bar below the pictures: type-ahead for any taxon, and verdicts that are not names.

import { $, html } from "./elements.js";
import { act, on, state } from "./session.js";

const VERDICTS = {
  unknown: { status: "unknown", description: "unknown" },
  debris: { status: "debris", form: "valve", description: "debris" },
  fragment: { status: "unknown", form: "fragment", description: "fragment" },
  girdle: { status: "unknown", form: "girdle", description: "girdle view" },
};
const MOST_MATCHES = 9;

let matches = [];
let highlighted = 0;

export const named = (label) => ({ status: "confirmed", label, form: $("form").value, description: label });

const giveVerdict = (name) => act(() => state.view.decide({ form: $("form").value, ...VERDICTS[name] }));

export function startTyping(text = "") {
  $("name").value = text;
  $("name").focus();
  listMatches();
}

export function setForm(form) {
  $("form").value = form;
  $("form").classList.toggle("unusual", form !== "valve");
}

function nextForm() {
  const { options, selectedIndex } = $("form");
  setForm(options[(selectedIndex + 1) % options.length].value);
}

export const namingKeys = {
  u: () => giveVerdict("unknown"),
  d: () => giveVerdict("debris"),
  f: () => giveVerdict("fragment"),
  g: () => giveVerdict("girdle"),
  w: () => act(nextForm),
  n: () => startTyping(),
  "/": () => startTyping(),
};

const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

/** 0 for the very name, 1 if each typed word starts a word of it, 2 if each occurs in it. */
function closeness(taxon, typed) {
  const [name, parts] = [plain(taxon), plain(typed).split(" ")];
  if (name === plain(typed)) return 0;
  if (parts.every((part) => name.split(" ").some((word) => word.startsWith(part)))) return 1;
  return parts.every((part) => name.includes(part)) ? 2 : Infinity;
}

function listMatches() {
  const typed = $("name").value.trim().replace(/\s+/g, " ");
  const counts = new Map(state.count.rows.map((row) => [row.taxon, row.count]));
  matches = state.run.taxa
    .map((taxon) => ({ taxon, closeness: closeness(taxon, typed), count: counts.get(taxon) ?? 0 }))
    .sort((a, b) => a.closeness - b.closeness || b.count - a.count || a.taxon.localeCompare(b.taxon));
  const furthest = matches[0]?.closeness < 2 ? 1 : 2;
  matches = matches.filter((match) => match.closeness <= furthest).slice(0, MOST_MATCHES);
  if (typed && matches[0]?.closeness !== 0) matches.push({ taxon: typed, isNew: true });
  highlight(0);
}

function highlight(index) {
  highlighted = (index + matches.length) % matches.length;
  $("matches").replaceChildren(...matches.map((match, position) =>
    html("li", { role: "option", "aria-selected": position === highlighted, onmousedown: () => choose(match) },
      match.isNew && "New taxon: ", html("span", { class: "taxon" }, match.taxon))));
  showMatches(matches.length > 0);
  state.view.preview?.(matches[highlighted]?.taxon);
}

function showMatches(isShown) {
  $("matches").hidden = !isShown;
  $("name").ariaExpanded = isShown;
}

function choose({ taxon }) {
  $("name").blur();
  act(() => state.view.decide(named(taxon)));
}

$("name").oninput = $("name").onfocus = listMatches;
$("name").onblur = () => {
  $("name").value = "";
  showMatches(false);
  state.view.preview?.();
};
$("name").onkeydown = (event) => {
  const action = {
    ArrowDown: () => highlight(highlighted + 1),
    ArrowUp: () => highlight(highlighted - 1),
    Enter: () => matches.length && choose(matches[highlighted]),
    Escape: () => $("name").blur(),
  }[event.key];
  if (!action || event.isComposing) return;
  event.preventDefault();
  if (!(event.repeat && event.key === "Enter")) action();
};
$("form").onchange = () => setForm($("form").value);
for (const button of document.querySelectorAll("[data-verdict]")) {
  button.onclick = () => giveVerdict(button.dataset.verdict);
}
on("decided", () => setForm("valve"));
