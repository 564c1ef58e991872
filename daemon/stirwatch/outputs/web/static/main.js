// Draws the whole page from the state, and then fetches whatever the drawing turned out to need.

import { fetchNeeds, need } from "./answers.js";
import { cameraOf } from "./camera.js";
import { h, render } from "./dom.js";
import { hasUnsavedChanges, saveBar } from "./draft.js";
import { eventsView } from "./events.js";
import { keepFeed } from "./feed.js";
import { banner, header, loginForm } from "./frame.js";
import { liveView } from "./live.js";
import { player } from "./player.js";
import { PLAYERS } from "./route.js";
import { settingsView } from "./settings.js";
import { changed, onChange, state } from "./state.js";
import { systemView } from "./system.js";
import { wallView } from "./wall.js";
import { zonesView } from "./zones.js";

const TICK_MS = 250; // things grow old without any event to say so
const VIEWS = { cameras: wallView, live: liveView, events: eventsView, zones: zonesView, settings: settingsView, system: systemView };

function page() {
  const { route } = state;
  const isPlaying = PLAYERS.includes(route.view) && /^\d{1,12}$/.test(route.id);
  const behindPlayer = route.under?.view === "cameras" ? "cameras" : "events";
  const tab = PLAYERS.includes(route.view) ? behindPlayer : Object.hasOwn(VIEWS, route.view) ? route.view : "live";
  const home = cameraOf(null);
  const named = route.camera ? cameraOf(route.camera) : home;
  const camera = tab === "cameras" ? home : named;
  const cameras = need("api/cameras?status=false", { everyMs: 15000 }).value?.cameras ?? [];
  const { text, tone, until } = state.notice ?? {};
  const notice = performance.now() < until && h("p#notice", { role: "status", "data-tone": tone }, text);
  document.title = [camera.status?.camera, "Stirwatch"].filter(Boolean).join(" · ");
  if (!home.status && !home.isOffline) return h("div"); // it may yet ask for a password
  return h("div#app", null,
    header(camera, home, cameras, tab),
    banner(camera, tab !== "cameras" && tab !== "system"),
    h("main", { key: camera.id }, camera.status && VIEWS[tab](camera)),
    h("div#foot", null, !isPlaying && notice, saveBar(camera)),
    isPlaying && named.status && player(named, notice));
}

onChange(() => {
  render(document.getElementById("page"), state.login ? loginForm() : page());
  fetchNeeds();
  keepFeed();
});
addEventListener("beforeunload", (event) => hasUnsavedChanges() && event.preventDefault());
document.addEventListener("visibilitychange", changed);
setInterval(() => document.hidden || changed(), TICK_MS);
