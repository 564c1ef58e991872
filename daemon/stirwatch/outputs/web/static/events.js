// The Events view: one day's stored events, newest first.

import { api, fileUrl } from "./api.js";
import { byId, element } from "./dom.js";
import { formatDay, formatDuration, formatTime } from "./format.js";
import { play } from "./player.js";

const [dayChoice, zoneChoice] = [byId("day"), byId("zone-filter")];

let events = [];
let tiles = new Map();
let paged = false; // somebody reading further down is not sent back to the first page
let configuredZones = [];
let seenSeq = null;
let loads = 0;
let isOpen = false;

function offer(choice, options) {
  // Replacing the options would close a list that somebody is choosing from.
  const offered = [...choice.options].map(({ text, value }) => [text, value]);
  if (JSON.stringify(offered) === JSON.stringify(options)) return;
  const chosen = choice.value;
  choice.replaceChildren(...options.map(([text, value]) => new Option(text, value, false, value === chosen)));
}

function tile(event) {
  const picture = event.snapshots.length
    ? element("img", { loading: "lazy", alt: "", src: `${fileUrl(event.snapshots.at(-1))}?thumbnail` })
    : element("span", { className: "blank" }, "No picture");
  const length = event.duration_s === null ? "In progress" : formatDuration(event.duration_s);
  return element(
    "button",
    { className: "tile", onclick: () => play(event) },
    picture,
    element("span", { className: "length" }, length),
    element("strong", {}, formatTime(event.time)),
    element("small", {}, event.zones.join(", ")),
  );
}

function show() {
  // Unchanged tiles are kept, so their pictures don't flicker when a new event arrives.
  const keyed = events.map((event) => [JSON.stringify(event), event]);
  tiles = new Map(keyed.map(([key, event]) => [key, tiles.get(key) ?? tile(event)]));
  byId("events").replaceChildren(...tiles.values());
  const zones = new Set([...configuredZones, ...events.flatMap((event) => event.zones), zoneChoice.value]);
  zones.delete("");
  offer(zoneChoice, [["All zones", ""], ...[...zones].map((name) => [name, name])]);
  byId("older-day").disabled = dayChoice.selectedIndex >= dayChoice.length - 1;
  byId("newer-day").disabled = dayChoice.selectedIndex <= 0;
  dayChoice.parentElement.hidden = !dayChoice.length;
  explain(events.length ? "" : zoneChoice.value ? "No events in this zone on this day." : "No events yet.");
}

function explain(text) {
  Object.assign(byId("no-events"), { textContent: text, hidden: !text });
}

/** Fetches the page that follows `kept`, the events that stay on show. */
async function load(kept) {
  const ticket = ++loads;
  try {
    const { days } = await api("days");
    offer(dayChoice, days.map(({ day, events: count }) => [`${formatDay(day)} (${count})`, day]));
    const filters = { day: dayChoice.value, zone: zoneChoice.value, before: kept.at(-1)?.event };
    const page = await api(`events?${new URLSearchParams(Object.entries(filters).filter(([, value]) => value))}`);
    if (ticket !== loads) return;
    events = [...kept, ...page.events];
    paged = kept.length > 0;
    byId("more-events").hidden = !page.more;
    show();
  } catch (error) {
    explain(error.message);
  }
}

function stepDay(step) {
  dayChoice.selectedIndex += step;
  load([]);
}

dayChoice.onchange = zoneChoice.onchange = () => load([]);
byId("older-day").onclick = () => stepDay(1);
byId("newer-day").onclick = () => stepDay(-1);
byId("more-events").onclick = () => load(events);

export function update(status) {
  if (status.size) byId("events").style.setProperty("--aspect", status.size.join(" / "));
  configuredZones = status.areas.zones.map(({ name }) => name);
  if (isOpen && !paged && status.last_seq !== seenSeq) load([]);
  seenSeq = status.last_seq;
}

export function open() {
  isOpen = true;
  if (!paged) load([]);
  return () => { isOpen = false; };
}
