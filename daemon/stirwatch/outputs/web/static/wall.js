// The Cameras view: every camera's picture, and their events in one list.

import { ageMs, need, readPicture } from "./answers.js";
import { withQuery } from "./api.js";
import { baseOf, blindnessOf, conditionOf } from "./camera.js";
import { h } from "./dom.js";
import { moreButton, OBJECT_OPTIONS, refreshMs } from "./events.js";
import { SILENCE_MS } from "./feed.js";
import { dayOf, formatMoment } from "./format.js";
import { go, link } from "./route.js";
import { stage } from "./stage.js";
import { state } from "./state.js";
import { awaited, choice, pill, tile } from "./widgets.js";

const PAGE_SIZE = 24;
const MAX_LISTED = 480;
const LIST_TIMEOUT_MS = 8000;

// A stream for each would use up the browser's connections, so the pictures are asked for singly.
function cameraTile({ id, name, status }, trouble) {
  const obstacle = trouble ?? blindnessOf(status);
  const answer = need(`${baseOf(id)}api/preview.jpg`, { everyMs: 150, timeoutMs: SILENCE_MS, read: readPicture, obstacle });
  const silence = answer.value ? "No new picture from the camera." : "Waiting for the camera…";
  const veil = obstacle ?? (ageMs(answer) > SILENCE_MS && silence);
  return h("a.camera", { key: id, href: link("live", {}, id) },
    stage({ picture: answer.value, size: status?.size, veil }),
    h("p", null, h("strong", null, name), pill(...(trouble ? ["Offline", ""] : conditionOf(status)))));
}

function mergedEvents(cameras, troubleOf, today) {
  const { object = "" } = (state.route.under ?? state.route).query;
  const limit = Math.min(MAX_LISTED, PAGE_SIZE * (state.listed + 1));
  const answers = cameras.map((camera) => {
    const options = { stamp: camera.status?.last_seq, everyMs: ({ events }) => refreshMs(events), timeoutMs: LIST_TIMEOUT_MS, obstacle: troubleOf(camera) };
    const answerFor = (count) => withQuery(`${baseOf(camera.id)}api/events`, { object, limit: count });
    const answer = need(answerFor(limit), options);
    // The shorter list stays on show until the longer one has come, so that the page doesn't jump.
    answer.value ??= state.answers.get(answerFor(limit - PAGE_SIZE))?.value;
    return { camera, ...answer };
  });
  const events = answers.filter(({ error }) => !error)
    .flatMap(({ camera, value }) => (value?.events ?? []).map((event) => ({ camera, event })))
    .sort((one, other) => Date.parse(other.event.time) - Date.parse(one.event.time));
  const missing = answers.filter(({ error }) => error).map(({ camera }) => camera.name);
  return [
    h("div.heading", null,
      h("h2", null, "Latest events", missing.length > 0 && h("small", null, `without those of ${missing.join(", ")}`)),
      choice(object, OBJECT_OPTIONS, (wanted) => go(link("cameras", { object: wanted }, null)), { "aria-label": "Object" })),
    h("div.tiles", null, events.slice(0, limit).map(({ camera: { id, name }, event }) =>
      tile(id, { ...event, zones: [name, ...event.zones] }, link(`event/${event.event}`, {}, id), formatMoment(event.time, today)))),
    !events.length && answers.every(({ value, error }) => value || error) && h("p.empty", null, "No events."),
    limit < MAX_LISTED && (events.length > limit || answers.some(({ value }) => value?.more)) && moreButton(),
  ];
}

export function wallView(home) {
  const answer = need("api/cameras", { everyMs: 500, timeoutMs: 6000 });
  if (!answer.value) return awaited(answer);
  const { cameras } = answer.value;
  const troubleOf = (camera) => home.trouble ?? answer.error?.message ?? camera.error;
  return h("section.stack", { key: "cameras" },
    h("div#wall", null, cameras.map((camera) => cameraTile(camera, troubleOf(camera)))),
    mergedEvents(cameras, troubleOf, dayOf(home.status.time)));
}
