// The stream of analysed frames. Each carries its picture, so overlays are never out of step.

import { request, unanswered } from "./api.js";
import { changed, state } from "./state.js";

export const SILENCE_MS = 3500;
export const HISTORY_MS = 60000;
const RETRY_MS = 1000;
const REASON_HOLD_MS = 5000;

const fromBase64 = (text) => Uint8Array.from(atob(text), (character) => character.charCodeAt(0));

let needed = null;

/** The camera's {frame, at, error}, and by zone its recent `levels` and its last reason. */
export function needFeed(camera) {
  needed = camera;
  if (state.feed?.base !== camera.base) {
    state.feed?.connection?.abort();
    state.feed = { base: camera.base, dueAt: 0, levels: new Map(), reasons: new Map() };
  }
  return state.feed;
}

/** Call after each drawing. A connection that has died silently is never closed, so silence ends it. */
export function keepFeed() {
  const { feed } = state;
  const isWanted = needed && !needed.isOffline && !document.hidden;
  if (!isWanted || performance.now() - feed.heardAt > SILENCE_MS) feed?.connection?.abort();
  if (isWanted && !feed.connection && performance.now() >= feed.dueAt) connect(feed);
  needed = null;
}

async function connect(feed) {
  const connection = new AbortController();
  Object.assign(feed, { connection, heardAt: performance.now() });
  try {
    const response = await request(`${feed.base}api/live`, { signal: connection.signal });
    feed.error = null;
    await receive(feed, response.body.pipeThrough(new TextDecoderStream()).getReader()).catch(unanswered);
  } catch (error) {
    if (!connection.signal.aborted) Object.assign(feed, { error: error.message, dueAt: performance.now() + RETRY_MS });
  }
  connection.abort();
  feed.connection = null;
  changed();
}

async function receive(feed, reader) {
  for (let rest = ""; ;) {
    const { value, done } = await reader.read();
    if (done) unanswered();
    feed.heardAt = performance.now();
    const messages = (rest + value).split("\n\n");
    rest = messages.pop();
    const frames = messages.map((message) => JSON.parse(message.slice("data:".length)));
    for (const frame of frames) remember(feed, frame);
    if (!frames.length) continue;
    const frame = frames.at(-1); // a slow phone skips frames and stays current
    frame.picture = await createImageBitmap(new Blob([fromBase64(frame.picture)]));
    frame.runs = new Uint16Array(fromBase64(frame.runs).buffer);
    feed.frame?.picture.close();
    Object.assign(feed, { frame, at: performance.now() });
    changed();
  }
}

/** What happens outside every zone is kept under the name null. */
function remember({ levels, reasons }, { zones, outside, time }) {
  const at = performance.now();
  for (const { name, activity, trigger_level: triggerLevel, reason } of zones) {
    const recent = (levels.get(name) ?? []).filter((sample) => at - sample.at < HISTORY_MS);
    const level = activity / Math.max(triggerLevel, 1e-5); // a zone's min_size may be 0
    levels.set(name, [...recent, { at, level, moving: reason === "motion" }]);
  }
  for (const { name = null, ...why } of [...zones, outside].filter((each) => each?.nearness)) {
    // The scraps that somebody leaves on the way out must not hide how near they came to an event.
    const last = reasons.get(name);
    if (!last || why.nearness >= last.nearness || at - last.at > REASON_HOLD_MS) reasons.set(name, { ...why, at, time });
  }
}
