// Building blocks of the page. Text only ever becomes text nodes, never markup.

import { address } from "./api.js";

export const $ = (id) => document.getElementById(id);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node[name] = value;
    else if (name === "style") Object.assign(node.style, value);
    else if (value != null) node.setAttribute(name, value);
  }
  node.append(...children.flat().filter(Boolean));
  return node;
}

export const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const key = (name) => html("kbd", {}, name);

export const number = (value) => value.toLocaleString("en");

export const plural = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

export const percent = (share) => (share > 0.995 ? ">99%" : share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`);

export const bar = (...shares) =>
  html("span", { class: "bar" }, shares.map((share) => html("span", { style: { width: `${100 * share}%` } })));

export const advice = (title, ...text) => html("div", { class: "advice" }, html("h2", {}, title), html("p", {}, text));

export const measures = (valve) =>
  html("dl", { class: "measures" },
    valve.measures.map(([name, value]) => html("div", {}, html("dt", {}, name), html("dd", {}, value))));

export const tags = (valve, ...first) =>
  html("div", { class: "tags" }, first, valve.notes.map((note) => html("span", {}, note)));

/** The zoom (screen pixels a picture pixel) at which a view just fits a box. */
export const zoomToFit = (view, width, height) => Math.min(width / view.size[0], height / view.size[1]);

/**
 * Zooms that fit each view into its box: all to one scale, if all are calibrated.
 * The largest `outliers` (a share) don't set that scale, and are reduced further.
 */
export function commonZooms(views, boxes, outliers = 0) {
  const zooms = views.map((view, index) => zoomToFit(view, ...boxes[index]));
  if (!views.every((view) => view.pixel_size)) return zooms;
  const scales = views.map((view, index) => zooms[index] / view.pixel_size).sort((a, b) => a - b);
  const perMicron = scales[Math.floor(outliers * scales.length)];
  return views.map((view, index) => Math.min(zooms[index], perMicron * view.pixel_size));
}

/** A specimen standing upright, with its outline unless it is a reference. */
export function upright(view, zoom, { reviewed = false } = {}) {
  const [width, height] = view.size;
  const classes = reviewed ? "upright reviewed" : "upright";
  return svg("svg", { class: classes, viewBox: `0 0 ${width} ${height}`, width: width * zoom, height: height * zoom },
    svg("image", { href: address(view.picture), width, height, preserveAspectRatio: "none" }),
    view.outline && svg("polygon", { points: view.outline }));
}

/** Set a scale bar to a round length, at most `room` screen pixels long. */
export function setScaleBar(element, micronsPerPixel, room = 110) {
  element.hidden = !micronsPerPixel;
  if (!micronsPerPixel) return element;
  const longest = room * micronsPerPixel;
  const power = 10 ** Math.floor(Math.log10(longest));
  const length = power * [5, 2, 1].find((step) => step * power <= longest);
  element.textContent = `${Number(length.toPrecision(1))} µm`;
  element.style.width = `${length / micronsPerPixel}px`;
  return element;
}
