// One day as a strip: events by kind, activity, continuous video, and when the camera was blind.

import { h, memo } from "./dom.js";
import { formatMoment, sentence, timeOf } from "./format.js";
import { go, link } from "./route.js";
import { state, tell } from "./state.js";
import { iconButton } from "./widgets.js";

export const OBJECTS = ["person", "vehicle", "animal"];

const ZOOMS = [1, 4, 16, 64];
const REACH_PX = 14; // a finger is wider than most events
const JOINED_S = 2;
const BLIND_CAUSES = {
  camera_lost: "The camera was lost",
  camera_frozen: "The picture was frozen",
  camera_covered: "The camera was covered",
  disarmed: "Disarmed",
  stopped: "Stirwatch was stopped",
  crash: "Stirwatch was down after a crash",
  power_cut: "The power was cut",
};

const covers = ({ start_unix_s: fromS, duration_s: lengthS, removed }, unixS) => !removed && fromS <= unixS && unixS < fromS + lengthS;

export const partAt = (parts, unixS) => parts.find((part) => covers(part, unixS));

/** Marks are {fromS, untilS, kind, path}. */
function lanesOf(timeline, events, nowS) {
  const mark = (item, kind, path) =>
    ({ kind, path, fromS: item.start_unix_s, untilS: item.duration_s === null ? nowS : item.start_unix_s + item.duration_s });
  const video = [];
  for (const segment of timeline.segments.filter(({ removed }) => !removed)) {
    const next = mark(segment, "video");
    if (next.fromS - video.at(-1)?.untilS < JOINED_S) video.at(-1).untilS = next.untilS;
    else video.push(next);
  }
  return [
    events.map((event) => mark(event, OBJECTS.find((kind) => event.objects.includes(kind)) ?? "motion", `event/${event.event}`)),
    timeline.activity.map((each) => mark(each, "activity", `activity/${each.activity}`)),
    video,
  ].filter((lane, index) => lane.length || index === 0);
}

function blindText(span, timeline) {
  const when = (unixS) => formatMoment(timeOf(unixS, timeline), timeline.day);
  const from = span.from_unix_s === null ? "an unknown time" : (span.start_is_known ? "" : "some time after ") + when(span.from_unix_s);
  const cause = BLIND_CAUSES[span.cause] ?? sentence(span.cause.replaceAll("_", " "));
  return `${cause}, from ${from} until ${span.until_unix_s === null ? "now" : when(span.until_unix_s)}.`;
}

/** The tapped lane comes first. Then whatever is nearest in any. */
function tap({ clientX, target, currentTarget: strip }, timeline, lanes, filters) {
  const { left, width } = strip.getBoundingClientRect();
  const secondsPerPx = (timeline.until_unix_s - timeline.from_unix_s) / width;
  const atS = timeline.from_unix_s + (clientX - left) * secondsPerPx;
  const distanceS = ({ fromS, untilS }) => Math.max(0, fromS - atS, atS - untilS);
  const nearest = (marks) =>
    marks.filter((mark) => distanceS(mark) <= REACH_PX * secondsPerPx).sort((one, other) => distanceS(one) - distanceS(other))[0];
  const mark = nearest(lanes[target.closest("[data-lane]")?.dataset.lane] ?? []) ?? nearest(lanes.flat());
  if (!mark) {
    const blind = timeline.blind.find((span) => (span.from_unix_s ?? 0) <= atS && atS <= (span.until_unix_s ?? Infinity));
    return tell(blind ? blindText(blind, timeline) : `Nothing is stored from ${formatMoment(timeOf(atS, timeline), timeline.day)}.`);
  }
  const at = distanceS(mark) === 0 && Math.floor(atS);
  if (mark.path) go(link(mark.path, { ...filters, at }));
  else go(link(`video/${Math.max(at, Math.ceil(mark.fromS))}`, { ...filters, day: timeline.day }));
}

function hours(timeline, place, zoom) {
  const stepS = Math.max(600, 3600 * 4 / zoom);
  const ticks = [];
  for (let unixS = timeline.from_unix_s; unixS < timeline.until_unix_s; unixS += 300) {
    const time = timeOf(unixS, timeline);
    if (Date.parse(`${time}Z`) / 1000 % stepS === 0) ticks.push(h("span", { style: { left: place(unixS, unixS).left } }, time.slice(11, 16)));
  }
  return h("div.hours", null, ticks);
}

const strip = memo((timeline, events, nowS, filtersJson, zoom) => {
  const { from_unix_s: dayFromS, until_unix_s: dayUntilS } = timeline;
  const share = (unixS) => 100 * Math.min(1, Math.max(0, (unixS - dayFromS) / (dayUntilS - dayFromS)));
  const place = (fromS, untilS) => ({ left: `${share(fromS)}%`, width: `${share(untilS) - share(fromS)}%` });
  const lanes = lanesOf(timeline, events, nowS);
  return h("div#strip", { style: { width: `${100 * zoom}%` }, onclick: (event) => tap(event, timeline, lanes, JSON.parse(filtersJson)) },
    hours(timeline, place, zoom),
    lanes.map((marks, index) =>
      h("div.lane", { "data-lane": index }, marks.map(({ kind, fromS, untilS }) => h("i", { "data-kind": kind, style: place(fromS, untilS) })))),
    timeline.blind.map((span) => h("i.blind", { style: place(span.from_unix_s ?? dayFromS, span.until_unix_s ?? nowS) })),
    nowS < dayUntilS && h("i.future", { style: place(nowS, dayUntilS) }));
});

/** Zooming keeps the middle in the middle; from the whole day, it goes to the latest event. */
function keepPlace(scroller, latestShare) {
  const { zoom = 1, middle } = scroller.dataset;
  if (Number(zoom) !== state.zoom) {
    scroller.scrollLeft = (Number(zoom) === 1 ? latestShare : middle) * scroller.scrollWidth - scroller.clientWidth / 2;
  }
  Object.assign(scroller.dataset, { zoom: state.zoom, middle: (scroller.scrollLeft + scroller.clientWidth / 2) / scroller.scrollWidth });
}

export function timelineCard(timeline, events, status, filters) {
  const nowS = Math.ceil(Date.parse(status.time) / 10000) * 10;
  const latestShare = ((events.at(-1)?.start_unix_s ?? nowS) - timeline.from_unix_s) / (timeline.until_unix_s - timeline.from_unix_s);
  const zoomer = (step) => {
    const zoom = ZOOMS[ZOOMS.indexOf(state.zoom) + step];
    return zoom && (() => { state.zoom = zoom; });
  };
  const kinds = [
    ...OBJECTS.filter((kind) => events.some(({ objects }) => objects.includes(kind))).map((kind) => [kind, sentence(kind)]),
    ["motion", "Motion"],
    timeline.activity.length && ["activity", "Activity"],
    timeline.segments.length && ["video", "Continuous video"],
    timeline.blind.length && ["blind", "Blind"],
  ];
  return h("div#timeline.card", null,
    h("div.scroller", { drawn: (scroller) => keepPlace(scroller, latestShare) }, strip(timeline, events, nowS, JSON.stringify(filters), state.zoom)),
    h("div.under", null,
      h("ul.key", null, kinds.filter(Boolean).map(([kind, text]) => h("li", null, h("i.swatch", { "data-kind": kind }), text))),
      iconButton("less", "Zoom out", zoomer(-1)),
      iconButton("more", "Zoom in", zoomer(1))),
    timeline.blind.length > 0 && h("details#blind", null,
      h("summary", null, `Blind ${timeline.blind.length === 1 ? "once" : `${timeline.blind.length} times`}`),
      h("ul", null, timeline.blind.map((span) => h("li", null, blindText(span, timeline))))));
}
