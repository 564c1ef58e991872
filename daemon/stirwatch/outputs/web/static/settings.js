// The Settings view: a card for each section that the daemon lets the page change.

import { h } from "./dom.js";
import { lockedNote, needDraft } from "./draft.js";
import { helpOf, labelOf, rows } from "./form.js";
import { link } from "./route.js";
import { awaited } from "./widgets.js";

const NOTES = {
  detection: () => h("p.muted", null, "Each zone can have its own sensitivity and sizes, under ", h("a", { href: link("zones") }, "Zones"), "."),
  source: () => h("p.muted", null, "Zones, ignored areas and privacy zones turn with the picture, and stay on the same ground."),
};

function periods({ key, item, max }, list) {
  const blank = () => Object.fromEntries(item.fields.map((field) => [field.key, structuredClone(field.default)]));
  return [
    list.map((values, index) =>
      h("div.period", null, rows(item, values, `${key}.${index}`), h("button.quiet", { onclick: () => list.splice(index, 1) }, "Remove period"))),
    h("button", { disabled: list.length >= max, onclick: () => list.push(blank()) }, "Add a period"),
  ];
}

const card = (section, values) =>
  h("div.card", { key: section.key },
    h("h2", null, labelOf(section.key), section.key !== "source" && h("small", null, helpOf(section))),
    section.kind === "list" ? periods(section, values) : rows(section, values, section.key),
    NOTES[section.key]?.());

export function settingsView(camera) {
  const { draft, form, waitingFor } = needDraft(camera);
  if (waitingFor) return awaited(waitingFor);
  return h("section.stack", { key: "settings" },
    lockedNote(form),
    h("fieldset.columns", { disabled: !form.can_save },
      form.sections.filter(({ kind }) => kind !== "named").map((section) => card(section, draft.values[section.key]))));
}
