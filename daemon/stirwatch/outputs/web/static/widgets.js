// Small things that several views show.

import { expireFootage } from "./answers.js";
import { fileUrl } from "./camera.js";
import { h } from "./dom.js";
import { formatDuration, sentence } from "./format.js";

const ICONS = {
  cameras: "M4 5h7v6H4zM13 5h7v6h-7zM4 13h7v6H4zM13 13h7v6h-7z",
  live: "M5 6h9a2 2 0 0 1 2 2v8a2 2 0 0 1-2 2H5a2 2 0 0 1-2-2V8a2 2 0 0 1 2-2zM16 11l5-3v8l-5-3",
  events: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM12 7v5l3 2",
  zones: "m5 6 12-2 3 11-9 5-7-5z",
  settings: "M4 7h9M19 7h1M4 17h1M11 17h9M16 4a3 3 0 1 0 0 6 3 3 0 0 0 0-6zM8 14a3 3 0 1 0 0 6 3 3 0 0 0 0-6z",
  system: "M3 12h4l3-7 4 14 3-7h4",
  out: "M10 4H6a2 2 0 0 0-2 2v12a2 2 0 0 0 2 2h4M15 8l4 4-4 4M19 12H9",
  previous: "m14 6-6 6 6 6",
  next: "m10 6 6 6-6 6",
  close: "M6 6l12 12M18 6 6 18",
  more: "M12 6v12M6 12h12",
  less: "M6 12h12",
};

export const icon = (name) => h("svg", { viewBox: "0 0 24 24", "aria-hidden": true }, h("path", { d: ICONS[name] }));

export const iconButton = (name, label, onclick) =>
  h("button.icon", { "aria-label": label, title: label, disabled: !onclick, onclick }, icon(name));

export const pill = (text, tone) => h("span.pill", { "data-tone": tone }, text);

export const swatch = (colour) => h("i.swatch", { style: { background: colour } });

export const chip = (text, checked, set) =>
  h("label.chip", null, h("input", { type: "checkbox", checked, onchange: ({ target }) => set(target.checked) }), text);

export const toggle = (checked, set, properties) =>
  h("input.toggle", { type: "checkbox", role: "switch", checked, onchange: ({ target }) => set(target.checked), ...properties });

/** Options are [value, text]. */
export const choice = (value, options, set, properties) =>
  h("select", { value, onchange: ({ target }) => set(target.value), ...properties },
    options.map(([each, text]) => h("option", { key: each, value: each }, text)));

/** In place of something that has not arrived. */
export const awaited = ({ error }) => (error ? h("p.empty.error", { role: "alert" }, error.message) : h("p.empty", null, "Loading…"));

/** The one that was chosen to show an object, else the peak's, else the first. */
export const snapshotOf = ({ snapshot, snapshots = [] }) =>
  snapshot ?? ["-object", "-peak", ""].map((moment) => snapshots.find((path) => path.includes(moment))).find(Boolean);

const RETRY_MS = 5000;

/** One that fails is never shown broken. It has gone, which its event will now say, or it may come later. */
export function storedPicture(src, alt) {
  const onerror = ({ target }) => {
    if (!target.hidden) expireFootage();
    target.hidden = true;
    setTimeout(() => target.isConnected && Object.assign(target, { loading: "eager", src }), RETRY_MS);
  };
  return h("img", { key: src, loading: "lazy", src, alt, onerror, onload: ({ target }) => { target.hidden = false; } });
}

/** An event or an activity. */
export function tile(cameraId, item, href, title) {
  const snapshot = snapshotOf(item);
  const blank = item.removed?.length ? "Picture removed" : snapshot || item.duration_s === null ? "" : "No picture";
  const isGone = item.parts?.length > 0 && item.parts.every((part) => part.removed);
  return h("a.tile", { key: `${cameraId} ${item.event ?? item.activity}`, href },
    h("span.thumbnail", null, blank,
      snapshot && storedPicture(fileUrl(cameraId, snapshot, "?thumbnail"), "")),
    h("span.length", null, item.duration_s === null ? "In progress" : isGone ? "Video removed" : formatDuration(item.duration_s)),
    h("span.tags", null,
      item.objects?.map((kind) => h("span", { "data-kind": kind }, sentence(kind))),
      item.activity && h("span", { "data-kind": "activity" }, "Activity"),
      item.kept && h("span", null, "Kept")),
    h("strong", null, title),
    h("small", null, item.zones.join(", ")));
}
