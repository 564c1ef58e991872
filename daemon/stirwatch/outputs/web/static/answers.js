// Views say what they need each time that they are drawn. This keeps it fresh, and forgets the rest.

import { request, unanswered } from "./api.js";
import { changed, state } from "./state.js";

const RETRY_MS = 1000;
const MAX_PICTURES_AT_ONCE = 3; // a browser has six connections for a site

const readJson = (response) => response.json();
export const readPicture = async (response) => createImageBitmap(await response.blob());

let needs = new Map();

/**
 * What is known of `path`: {value, at, error}. After a failure the value is the old one. It is asked
 * for again after `everyMs`, or when `stamp` changes; never while there is an `obstacle`.
 */
export function need(path, options) {
  if (!state.answers.has(path)) state.answers.set(path, { dueAt: 0 });
  needs.set(path, options);
  const answer = state.answers.get(path);
  if (options.obstacle) {
    expire(path);
    answer.error = new Error(options.obstacle);
  }
  return answer;
}

export const ageMs = (answer) => performance.now() - (answer.at ?? -Infinity);

/** An answer that is on its way may be from before a change, so it is dropped. */
export function expire(path, value) {
  const answer = state.answers.get(path);
  if (!answer) return;
  answer.asking?.abort();
  Object.assign(answer, { asking: null, dueAt: 0 }, value && { value, at: performance.now(), error: null });
}

/** For when stored footage is known to have changed, or has turned out to be gone. */
export function expireFootage() {
  for (const path of state.answers.keys()) if (/api\/(events|activity|timeline)/.test(path)) expire(path);
}

/** Call after each drawing. A hidden tab asks for nothing. */
export function fetchNeeds() {
  for (const path of state.answers.keys()) {
    if (needs.has(path)) continue;
    expire(path);
    state.answers.delete(path);
  }
  const all = [...needs].map(([path, options]) => [path, state.answers.get(path), options]);
  let pictures = all.filter(([, { asking }, { read }]) => asking && read === readPicture).length;
  for (const [path, answer, options] of all.sort(([, one], [, other]) => one.dueAt - other.dueAt)) {
    const isDue = performance.now() >= answer.dueAt || options.stamp !== answer.stamp;
    if (!isDue || answer.asking || options.obstacle || document.hidden) continue;
    if (options.read !== readPicture || pictures++ < MAX_PICTURES_AT_ONCE) ask(path, answer, options);
  }
  needs = new Map();
}

async function ask(path, answer, { everyMs = Infinity, stamp, timeoutMs = 20000, method, read = readJson }) {
  const asking = new AbortController();
  Object.assign(answer, { asking, stamp });
  const timer = setTimeout(() => asking.abort(), timeoutMs);
  const outcome = await request(path, { method, signal: asking.signal })
    .then((response) => read(response).catch(unanswered))
    .then((value) => ({ value, at: performance.now(), error: null }), (error) => ({ error }));
  clearTimeout(timer);
  if (answer.asking !== asking) return;
  if (!outcome.error) answer.value?.close?.();
  const waitMs = outcome.error ? RETRY_MS : typeof everyMs === "function" ? everyMs(outcome.value) : everyMs;
  Object.assign(answer, outcome, { asking: null, dueAt: performance.now() + waitMs });
  changed();
}
