// The address says what is shown: #/VIEW, #/event/ID or #/camera/NAME/VIEW, with filters after a ?.

import { withQuery } from "./api.js";
import { changed, state } from "./state.js";

export const PLAYERS = ["event", "activity", "video"];

function parse() {
  const [path, query] = location.hash.slice(1).split("?");
  const words = path.split("/").filter((word) => /^[\w-]+$/.test(word));
  const camera = words[0] === "camera" ? words.splice(0, 2)[1] ?? null : null;
  return { camera, view: words[0] ?? "live", id: words[1], query: Object.fromEntries(new URLSearchParams(query)) };
}

export const link = (path, query = {}, camera = state.route.camera) =>
  withQuery(`#/${camera ? `camera/${camera}/` : ""}${path}`, query);

export function go(address) {
  location.hash = address;
}

export function replace(address) {
  history.replaceState(history.state, "", address);
  follow();
}

/** Leaves the player as Back would, unless a link from outside led straight to it. */
export function leave(otherwise) {
  if (state.route.under) history.back();
  else replace(otherwise);
}

function follow() {
  const [before, route] = [state.route, parse()];
  const [wasPlaying, isPlaying] = [before, route].map((each) => PLAYERS.includes(each?.view));
  if (before && !wasPlaying && isPlaying) history.replaceState({ under: before }, "");
  route.under = isPlaying ? history.state?.under : null; // the view that the player was opened from
  if (before && !wasPlaying && !isPlaying) {
    state.listed = 0;
    if (before.view !== route.view) scrollTo(0, 0);
  }
  Object.assign(state, { route, playback: null }, isPlaying && { notice: null });
  changed();
}

addEventListener("hashchange", follow);
follow();
