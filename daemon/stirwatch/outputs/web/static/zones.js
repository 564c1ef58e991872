// The Zones view: draw zones, ignored areas and privacy zones on the live picture.

import { h } from "./dom.js";
import { lockedNote, needDraft } from "./draft.js";
import { addShape, fraction, midpoints, NOUNS, pointerHandlers, removeShape } from "./drawing.js";
import { rows } from "./form.js";
import { cornersOf, styleOf } from "./painter.js";
import { link, replace } from "./route.js";
import { liveFrame, stage } from "./stage.js";
import { state } from "./state.js";
import { awaited, swatch } from "./widgets.js";

const ADDERS = { zones: "+ Zone", ignore: "+ Ignored area", privacy: "+ Privacy zone" };
const MARGIN = 0.02; // around a place to ignore, since what stirs there is never twice the same

/** An event leads here with `ignore`, the box of what moved, or with the name of a `zone`. */
function followLink(draft, canSave) {
  const { ignore, zone } = state.route.query;
  if (!ignore && !zone) return;
  const [x, y, width, height] = (ignore ?? "").split(",").map(Number);
  if (draft.isDrawing) removeShape(draft, draft.selected);
  if (zone) draft.selected = draft.shapes.find((shape) => shape.kind === "zones" && shape.name === zone);
  if (canSave && Number.isFinite(x + y + width + height)) {
    const corners = cornersOf([x - MARGIN, y - MARGIN, width + 2 * MARGIN, height + 2 * MARGIN]);
    addShape(draft, "ignore", corners.map((corner) => corner.map(fraction)));
  }
  replace(link("zones"));
}

function paint(painter, { shapes, selected, isDrawing }) {
  for (const shape of shapes) {
    const strong = shape === selected;
    painter.area(shape.points, styleOf(shape, shapes), { strong, closed: !(strong && isDrawing) });
  }
  if (!selected) return;
  if (!isDrawing) for (const point of midpoints(selected.points)) painter.dot(point, 4, "#fffb");
  for (const point of selected.points) {
    painter.dot(point, 8, "#fff");
    painter.dot(point, 5.5, styleOf(selected, shapes).colour);
  }
}

function tools(draft) {
  const { selected, isDrawing } = draft;
  const buttons = isDrawing
    ? [
      h("button.primary", { disabled: selected.points.length < 3, onclick: () => { draft.isDrawing = false; } }, "Finish"),
      h("button", { onclick: () => selected.points.pop() }, "Undo corner"),
      h("button", { onclick: () => removeShape(draft, selected) }, "Cancel"),
    ]
    : Object.entries(ADDERS).map(([kind, text]) => h("button", { key: kind, onclick: () => addShape(draft, kind) }, text));
  const hint = isDrawing
    ? "Tap each corner, then the first one again, or Finish."
    : selected
      ? "Drag a corner to move it, or a small dot to add one. Double-tap a corner to remove it."
      : "Motion counts inside zones, and nowhere in ignored areas. Privacy zones are blacked out too.";
  return [h("div.toolbar", null, buttons), h("p.muted", null, hint)];
}

function row(draft, shape) {
  const select = () => { if (!draft.isDrawing) draft.selected = shape; };
  const rename = ({ target }) => { shape.name = target.value.trim(); };
  return h("li", { "aria-current": shape === draft.selected, onpointerdown: select },
    swatch(styleOf(shape, draft.shapes).colour),
    h("input", { type: "text", value: shape.name, maxlength: 64, "aria-label": "Name", onfocus: select, oninput: rename }),
    h("small", null, NOUNS[shape.kind]),
    h("button.quiet", { onclick: () => removeShape(draft, shape) }, "Remove"));
}

function zoneSettings({ selected, values }, form) {
  const zone = form.sections.find(({ key }) => key === "detection").fields.find(({ key }) => key === "zones").item;
  return h("div.card", null,
    h("h2", null, h("span.name", null, selected.name), h("small", null, "empty: as for the whole camera")),
    rows(zone, selected.settings, "zone", values.detection));
}

export function zonesView(camera) {
  const { draft, form, waitingFor } = needDraft(camera);
  if (waitingFor) return awaited(waitingFor);
  followLink(draft, form.can_save);
  const { frame, veil } = liveFrame(camera);
  return h("fieldset.split", { key: "zones", disabled: !form.can_save },
    h("div", null,
      stage({
        id: "editor-picture", "aria-label": "Live picture to draw on", picture: frame?.picture, size: camera.status.size, veil,
        paint: (painter) => paint(painter, draft), ...(form.can_save && pointerHandlers(draft)),
      }),
      lockedNote(form) || tools(draft)),
    h("aside", null,
      h("div.card", null,
        h("h2", null, "Areas"),
        !draft.shapes.some(({ kind }) => kind === "zones") && h("p.muted", null, "With no zones, the whole picture is watched."),
        h("ul#shapes", null, draft.shapes.map((shape) => row(draft, shape)))),
      draft.selected?.kind === "zones" && !draft.isDrawing && zoneSettings(draft, form)));
}
