// Settings that are being changed, for Zones and Settings alike, and the bar that saves them.

import { expire } from "./answers.js";
import { send } from "./api.js";
import { h } from "./dom.js";
import { KINDS } from "./painter.js";
import { act, state, tell } from "./state.js";

const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);
const own = (object, key) => (isObject(object) && Object.hasOwn(object, key) ? object[key] : undefined);
const keysOf = (...objects) => [...new Set(objects.filter(isObject).flatMap(Object.keys))];
const defined = (entries) => Object.fromEntries(entries.filter(([, value]) => value !== undefined));
const holderOf = (values, kind) => (kind === "privacy" ? values : values.detection);
const readSettings = async (response) => ({ values: await response.json(), revision: response.headers.get("ETag") });

/** As a JSON Merge Patch; undefined if there is none. */
function difference(before, after) {
  if (JSON.stringify(before) === JSON.stringify(after)) return undefined;
  if (!isObject(before) || !isObject(after)) return after ?? null;
  const patch = defined(keysOf(before, after).map((key) => [key, difference(own(before, key), own(after, key))]));
  return Object.keys(patch).length ? patch : undefined;
}

function merged(before, patch) {
  if (!isObject(patch)) return patch === undefined ? before : patch ?? undefined;
  return defined(keysOf(before, patch).map((key) => [key, merged(own(before, key), own(patch, key))]));
}

/** Areas become a list of `shapes`, in which two may have one name while it is being typed. */
function start(saved, patch) {
  const values = structuredClone(merged(saved.values, patch));
  const shapes = KINDS.flatMap((kind) =>
    Object.entries(holderOf(values, kind)[kind]).map(([name, { points, ...settings }]) => ({ kind, name, points, settings })));
  return { saved, values, shapes, selected: null, isDrawing: false, error: null };
}

function patchOf({ saved, values, shapes }) {
  const wanted = structuredClone(values);
  for (const kind of KINDS) {
    const areas = shapes.filter((shape) => shape.kind === kind && shape.points.length);
    holderOf(wanted, kind)[kind] = Object.fromEntries(areas.map(({ name, points, settings }) => [name, { points, ...settings }]));
  }
  return difference(saved.values, wanted);
}

function mistakeIn({ shapes, isDrawing }) {
  if (isDrawing) return "Finish the area that you are drawing.";
  if (shapes.some(({ name }) => !name)) return "Every area needs a name.";
  const twin = shapes.find((shape) => shapes.some((other) => other !== shape && other.kind === shape.kind && other.name === shape.name));
  return twin && `Two areas are called ${twin.name}.`;
}

const isChanged = (draft) => Boolean(patchOf(draft) ?? mistakeIn(draft));

export const hasUnsavedChanges = () => [...state.drafts.values()].some(isChanged);

/** {draft, form}, or {waitingFor} an answer. An unchanged draft follows the file. */
export function needDraft(camera) {
  const form = camera.need("api/settings/form", { stamp: camera.status.counts.reloads });
  const saved = camera.need("api/settings", { stamp: camera.status.counts.reloads, everyMs: 10000, read: readSettings });
  const draft = state.drafts.get(camera.id);
  if (saved.value && (!draft || (draft.saved.revision !== saved.value.revision && !isChanged(draft)))) {
    state.drafts.set(camera.id, start(saved.value));
  }
  const isUsable = saved.value || (draft && isChanged(draft));
  if (!form.value || !isUsable) return { waitingFor: form.value ? saved : form };
  return { draft: state.drafts.get(camera.id), form: form.value };
}

async function save(camera, draft) {
  const path = `${camera.base}api/settings`;
  try {
    const saved = await readSettings(await send("PATCH", path, patchOf(draft), { "If-Match": draft.saved.revision }));
    state.drafts.set(camera.id, start(saved));
    expire(path, saved);
    tell("Saved, and in force.", "good");
  } catch (error) {
    draft.error = error;
    expire(path);
  }
}

/** Shown in every view while something is unsaved. */
export function saveBar(camera) {
  const draft = state.drafts.get(camera.id);
  if (!draft || !isChanged(draft)) return null;
  const latest = state.answers.get(`${camera.base}api/settings`)?.value;
  // After a turn of the picture, areas that were drawn before it would cover other ground.
  const canRedo = draft.error?.status === 409 && latest && latest.revision !== draft.saved.revision
    && !difference(draft.saved.values.source, latest.values.source);
  const mistake = mistakeIn(draft);
  return h("div#save-bar", { role: "region", "aria-label": "Unsaved changes" },
    h("p", { role: "status", "data-tone": draft.error && !mistake && "alarm" }, mistake || draft.error?.message || "Not saved yet."),
    h("button", { onclick: () => state.drafts.delete(camera.id) }, "Discard"),
    canRedo
      ? h("button.primary", { onclick: () => state.drafts.set(camera.id, start(latest, patchOf(draft))) }, "Load it, and keep my changes")
      : h("button.primary", { disabled: Boolean(mistake || state.acting), onclick: () => act("save", () => save(camera, draft)) },
        state.acting === "save" ? "Saving…" : "Save"));
}

export const lockedNote = (form) =>
  !form.can_save && h("p.note", null, "This page may not change settings. Edit the configuration file, or see web.edit_settings.");
