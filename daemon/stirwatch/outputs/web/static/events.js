// The Events view: one day's timeline, and its events newest first. With no day named, it is today.

import { storageStamp } from "./camera.js";
import { h, memo } from "./dom.js";
import { dayOf, formatDay, formatMoment, sentence } from "./format.js";
import { go, link } from "./route.js";
import { state } from "./state.js";
import { OBJECTS, timelineCard } from "./timeline.js";
import { awaited, chip, choice, iconButton, tile } from "./widgets.js";

export const PAGE_SIZE = 60;
export const OBJECT_OPTIONS = [["", "Anything"], ...OBJECTS.map((kind) => [kind, sentence(kind)])];

// A record is announced a little before it is stored, and retention announces nothing.
export const refreshMs = (events) => (events.some((event) => event.duration_s === null || event.recording) ? 1500 : 10000);

export function filtersOf({ query: { day, zone, object, kept, activity } }) {
  return { day: /^\d{4}-\d\d-\d\d$/.test(day) && Date.parse(day) ? day : undefined, zone, object, kept, activity };
}

export const needTimeline = (camera, day) =>
  camera.need(`api/timeline?day=${day}`, { stamp: storageStamp(camera.status), everyMs: ({ events }) => refreshMs(events) });

const passes = (item, zone, object, kept) =>
  (!zone || item.zones.includes(zone)) && (!object || item.objects?.includes(object)) && (!kept || item.kept);

const matching = memo((events, ...filters) => events.filter((event) => passes(event, ...filters)));

function toolbar(camera, filters, day, timeline) {
  const today = dayOf(camera.status.time);
  const change = (changes) => go(link("events", { ...filters, ...changes }));
  const stored = camera.need("api/days", { stamp: camera.status.storage?.events, everyMs: 30000 }).value?.days ?? [];
  const counts = new Map(stored.map((each) => [each.day, each.events]));
  const days = [...new Set([today, day, ...counts.keys()])].sort().reverse();
  const toDay = (wanted) => change({ day: wanted !== today && wanted });
  const stepper = (step) => days[days.indexOf(day) + step] && (() => toDay(days[days.indexOf(day) + step]));
  const dayText = (each) => (each === today ? "Today" : formatDay(each)) + (counts.has(each) ? ` (${counts.get(each)})` : "");
  const named = [...camera.status.areas.zones.map(({ name }) => name), ...(timeline?.events ?? []).flatMap(({ zones }) => zones)];
  const zones = [...new Set([...named, filters.zone])].filter(Boolean);
  return h("div#filters.toolbar", null,
    h("div.stepper", null,
      iconButton("previous", "Earlier day", stepper(1)),
      choice(day, days.map((each) => [each, dayText(each)]), toDay, { "aria-label": "Day" }),
      iconButton("next", "Later day", stepper(-1))),
    choice(filters.object ?? "", OBJECT_OPTIONS, (object) => change({ object }), { "aria-label": "Object" }),
    choice(filters.zone ?? "", [["", "All zones"], ...zones.map((name) => [name, name])], (zone) => change({ zone }), { "aria-label": "Zone" }),
    chip("Kept", Boolean(filters.kept), (on) => change({ kept: on && 1 })),
    chip("With activity", Boolean(filters.activity), (on) => change({ activity: on && 1 })));
}

export const moreButton = () => h("button.more", { onclick: () => { state.listed += 1; } }, "Show earlier events");

function list(camera, timeline, events, filters) {
  const { zone, object, kept } = filters;
  const activity = filters.activity ? timeline.activity.filter((each) => passes(each, zone, object, kept)) : [];
  const items = [...events, ...activity].sort((one, other) => (other.event ?? other.activity) - (one.event ?? one.activity));
  const shown = items.slice(0, PAGE_SIZE * (state.listed + 1));
  if (!items.length) return h("p.empty", null, zone || object || kept ? "No such events on this day." : "No events on this day.");
  const pathOf = (item) => (item.event ? `event/${item.event}` : `activity/${item.activity}`);
  return [
    h("div.tiles", { style: { "--aspect": camera.status.size?.join(" / ") ?? "4 / 3" } },
      shown.map((item) => tile(camera.id, item, link(pathOf(item), filters), formatMoment(item.time, timeline.day)))),
    items.length > shown.length && moreButton(),
  ];
}

export function eventsView(camera) {
  const filters = filtersOf(state.route);
  const day = filters.day ?? dayOf(camera.status.time);
  const answer = needTimeline(camera, day);
  const { value: timeline, error } = answer;
  const events = timeline && matching(timeline.events, filters.zone, filters.object, filters.kept);
  return h("section.stack", { key: "events" },
    toolbar(camera, filters, day, timeline),
    timeline && error && !camera.trouble && h("p.note", { role: "alert" }, `This list may be out of date. ${error.message}`),
    timeline
      ? h("div.stack", { "data-old": Boolean(error) }, timelineCard(timeline, events, camera.status, filters), list(camera, timeline, events, filters))
      : awaited(answer));
}
