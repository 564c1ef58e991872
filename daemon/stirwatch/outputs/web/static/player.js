// The dialog for one event, one activity, or continuous video from some moment.

import { expireFootage } from "./answers.js";
import { send, withQuery } from "./api.js";
import { fileUrl, storageStamp } from "./camera.js";
import { h } from "./dom.js";
import { filtersOf, needTimeline, refreshMs } from "./events.js";
import { dayOf, formatDay, formatTime, sentence, timeOf } from "./format.js";
import { notesOn } from "./notes.js";
import { leave, link, replace } from "./route.js";
import { currentPart, screen } from "./screen.js";
import { act, state, tell } from "./state.js";
import { awaited, iconButton, snapshotOf, storedPicture } from "./widgets.js";

/** {item, around, path} for what the address names, or a {placeholder} while there is no item. */
function needSubject(camera, { view, id }, { day, zone, object, kept }) {
  if (view === "video") {
    const answer = needTimeline(camera, day ?? dayOf(camera.status.time));
    if (!answer.value) return { placeholder: awaited(answer) };
    const { segments } = answer.value;
    const playing = segments.find(({ path }) => path === state.playback.path);
    const time = timeOf(playing?.start_unix_s ?? Number(id), answer.value);
    return { item: { time, zones: [], parts: segments, removed: [] } };
  }
  const path = view === "event" ? withQuery(`api/events/${id}`, { zone, object, kept }) : `api/activity/${id}`;
  const answer = camera.need(path, { stamp: storageStamp(camera.status), everyMs: (item) => refreshMs([item]) });
  if (answer.error?.status === 404) {
    const text = String(camera.status.event) === id ? "Still recording…" : `This ${view} is not stored. It was deleted, or removed to make room.`;
    return { around: answer.error.answer, placeholder: h("p.empty", null, text) };
  }
  return answer.value ? { item: answer.value, around: answer.value, path: camera.base + path } : { placeholder: awaited(answer) };
}

function downloads(camera, item, part) {
  const stem = `${camera.status.camera} ${dayOf(item.time)} ${item.time.slice(11, 19).replaceAll(":", "-")}`;
  const files = [["Download", part?.path, part?.part > 1 ? ` part ${part.part}` : ""], ["Snapshot", snapshotOf(item), ""], ["Mask", item.masks?.at(-1), " mask"]];
  return files.filter(([, path]) => path).map(([text, path, ending]) =>
    h("a.button", { href: fileUrl(camera.id, path), download: stem + ending + path.slice(-4) }, text));
}

function keepAndDelete(item, path, close) {
  const { playback } = state;
  const noun = item.event ? "event" : "activity";
  const change = (method, body, then) => () => act(method, async () => {
    await send(method, path.split("?")[0], body);
    expireFootage();
    then?.();
  });
  const deleted = () => { tell(`The ${noun} was deleted.`); close(); };
  const disabled = Boolean(state.acting);
  const ask = (isAsking) => () => { playback.isAsking = isAsking; };
  if (playback.isAsking) {
    return h("div.toolbar.question", { role: "alertdialog", "aria-label": "Delete" },
      h("p", null, `Delete this ${item.kept ? "kept " : ""}${noun} and its video for good?`),
      h("button", { onclick: ask(false) }, "Cancel"),
      h("button.danger", { disabled, onclick: change("DELETE", undefined, deleted) }, "Delete for good"));
  }
  return [
    h("button", { "aria-pressed": item.kept, disabled, onclick: change("PATCH", { kept: !item.kept }) }, item.kept ? "Kept" : "Keep"),
    h("button", { onclick: ask(true) }, "Delete"),
  ];
}

function tuning({ boxes = [], zones }, { areas }) {
  const largest = [...boxes].sort((one, other) => other[2] * other[3] - one[2] * one[3])[0];
  const drawn = zones.filter((name) => areas.zones.some((zone) => zone.name === name));
  return h("p.links", null,
    largest && h("a", { href: link("zones", { ignore: largest.join() }) }, "Ignore this place"),
    drawn.map((zone) => h("a", { href: link("zones", { zone }) }, `Change zone ${zone}`)));
}

function body(camera, { item, path }, close) {
  const { playback, route } = state;
  const atS = Number(route.view === "video" ? route.id : route.query.at);
  const part = currentPart(item.parts, playback, atS);
  const { video, note } = part ? screen(camera, item.parts, part, playback, atS) : {};
  const snapshot = snapshotOf(item);
  const partButton = (each) =>
    h("button", { disabled: each.removed, "aria-pressed": each === part, onclick: () => Object.assign(playback, { path: each.path, ended: null }) }, `Part ${each.part}`);
  return [
    video ?? (snapshot && storedPicture(fileUrl(camera.id, snapshot), "Snapshot")),
    h("p#player-note.muted", { role: "status" }, [note, ...notesOn(item)].filter(Boolean).join(" ")),
    path && item.parts.length > 1 && h("div.toolbar", null, item.parts.map(partButton)),
    h("div.toolbar", null, !playback.isAsking && downloads(camera, item, part), path && keepAndDelete(item, path, close)),
    tuning(item, camera.status),
  ];
}

export function player(camera, notice) {
  state.playback ??= { path: null, ended: null, failures: new Map(), isMuted: false, isAsking: false };
  const filters = filtersOf(state.route);
  const subject = needSubject(camera, state.route, filters);
  const { item, around } = subject;
  const close = () => leave(link("events", { ...filters, day: item ? dayOf(item.time) : filters.day }));
  const stepper = (id) => id && (() => replace(link(`event/${id}`, filters)));
  const details = item && [camera.id && camera.status.camera, ...(item.objects ?? []).map(sentence), ...item.zones].filter(Boolean).join(" · ");
  return h("dialog#player", {
    "aria-labelledby": "player-title",
    drawn: (dialog) => dialog.open || dialog.showModal(),
    removed: (dialog) => dialog.close(), // which gives the focus back
    oncancel: (event) => { event.preventDefault(); close(); },
    onclick: ({ target, currentTarget }) => target === currentTarget && close(),
  },
  h("div", { tabindex: -1, autofocus: true },
    h("div.heading", null,
      h("h2#player-title", null, item ? `${formatDay(dayOf(item.time))}, ${formatTime(item.time)}` : sentence(state.route.view), h("small", null, details)),
      state.route.view === "event" && [
        iconButton("previous", "Previous event", stepper(around?.previous)),
        iconButton("next", "Next event", stepper(around?.next)),
      ],
      iconButton("close", "Close", close)),
    item && camera.isOffline && h("p.note", null, camera.trouble),
    item ? body(camera, subject, close) : subject.placeholder,
    notice));
}
