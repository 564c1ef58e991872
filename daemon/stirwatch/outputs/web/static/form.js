// Controls for settings, built from the daemon's own description of them.

import { h } from "./dom.js";
import { sentence } from "./format.js";
import { chip, choice, toggle } from "./widgets.js";

const LABELS = { crf: "Compression", hflip: "Mirror", vflip: "Upside down", source: "Orientation" };

export const labelOf = (key) => LABELS[key] ?? sentence(key.replaceAll("_", " "));

export const helpOf = (field) => field.help.split("`").map((text, index) => (index % 2 ? h("code", null, text) : text));

/** What is not plainly a number goes as typed, for the daemon to read or refuse. Empty is unset. */
function typed(field, text) {
  if (!text.trim()) return undefined;
  return ["number", "whole"].includes(field.kind) && Number.isFinite(Number(text)) ? Number(text) : text.trim();
}

function control(field, value, set, id, fallback) {
  if (field.key === "rotate") return choice(String(value), [0, 90, 180, 270].map((each) => [String(each), `${each}°`]), (text) => set(Number(text)), { id });
  if (field.kind === "switch") return toggle(value ?? false, set, { id });
  if (field.kind === "choice") {
    const options = field.choices.map((each) => [String(each), String(each)]);
    const choose = (text) => set(field.choices.find((each) => String(each) === text));
    return choice(String(value ?? ""), field.optional ? [["", "Unset"], ...options] : options, choose, { id });
  }
  if (field.kind === "list") {
    const change = (each) => (on) => set(field.item.choices.filter((other) => (other === each ? on : value.includes(other))));
    return h("div.chips", null, field.item.choices.map((each) => chip(sentence(each), value.includes(each), change(each))));
  }
  const oninput = ({ target }) => set(typed(field, target.value));
  return [
    field.key === "sensitivity" && h("input", {
      type: "range", min: field.min, max: field.max, step: 0.05, value: value ?? fallback, "aria-label": "Slider", oninput,
    }),
    h("input", { id, type: "text", value: value ?? "", placeholder: fallback, autocomplete: "off", autocapitalize: "off", oninput }),
  ];
}

const hasControl = ({ kind, item }) => !["named", "section"].includes(kind) && (kind !== "list" || item.kind === "choice");

/** A row for each plain setting of a section, which changes `values`. Unset ones show `inherited`. */
export const rows = (section, values, path, inherited = {}) =>
  section.fields.filter(hasControl).map((field) => {
    const id = `${path}.${field.key}`;
    const set = (value) => { values[field.key] = value; };
    const help = [helpOf(field), field.bounds && field.key !== "rotate" && ` ${sentence(field.bounds)}.`];
    return h("div.row", { key: id, "data-control": field.kind },
      h("div", null, h("label", { for: id }, labelOf(field.key)), h("small", null, help)),
      h("div.control", null, control(field, values[field.key], set, id, inherited[field.key] ?? field.default ?? "")));
  });
