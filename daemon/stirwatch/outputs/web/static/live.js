// The Live view: the picture, its overlays, and why each zone is or isn't in motion.

import { readPicture } from "./answers.js";
import { h } from "./dom.js";
import { formatTime, sentence } from "./format.js";
import { cornersOf, KINDS, styleOf, zoneColour } from "./painter.js";
import { plot } from "./plot.js";
import { link } from "./route.js";
import { liveFrame, stage } from "./stage.js";
import { state } from "./state.js";
import { chip, swatch } from "./widgets.js";

const OVERLAYS = { mask: "Mask", tracks: "Boxes and tracks", zones: "Zones", background: "Learnt background" };
const MASK_COLOUR = "#ff2d7880";
const BOXES = {
  believed: { colour: "#4ade80", text: "Motion: an event" },
  doubtful: { colour: "#fde047", text: "Might be somebody", dashed: true },
  followed: { colour: "#e2e8f0", text: "Followed, not believed", dashed: true },
};

const boxOf = ({ reason, is_candidate: isCandidate }) =>
  (["motion", "stopped"].includes(reason) ? BOXES.believed : isCandidate ? BOXES.doubtful : BOXES.followed);

function paintOverlays(painter, frame, areas, isCurrent) {
  const shapes = KINDS.flatMap((kind) => areas[kind].map((area) => ({ kind, ...area })));
  if (state.overlays.zones) for (const shape of shapes) painter.area(shape.points, styleOf(shape, shapes));
  if (!isCurrent) return;
  if (state.overlays.mask) painter.mask(frame.runs, frame.width, frame.height, MASK_COLOUR);
  for (const track of state.overlays.tracks ? frame.tracks : []) {
    const { colour, dashed } = boxOf(track);
    painter.line(cornersOf(track.box), colour, { closed: true, dashed });
    painter.line(track.path, colour);
    if (track.kind) painter.label(track.kind, track.box, colour);
  }
}

const key = () =>
  h("ul.key", { "aria-label": "Key" },
    Object.values(BOXES).map(({ colour, text, dashed }) =>
      h("li", null, h("i.box", { style: { "--colour": colour, "--line": dashed ? "dashed" : "solid" } }), text)),
    h("li", null, swatch(MASK_COLOUR), "Differs from the background"));

function lastReason(last) {
  const text = last?.reason === "motion" ? "Motion" : `Not motion: ${last?.explanation}`;
  return h("p.last", null, last ? [h("time", null, formatTime(last.time)), text] : "Nothing has stirred since this page was opened.");
}

function zonePanel({ name, reason, sensitivity }, colour, { levels, reasons, veil }, isDrawn) {
  const [verdict, tone] = veil ? ["Unknown", ""] : { motion: ["Motion", "alarm"], quiet: ["Quiet", ""] }[reason] ?? ["Stirring", "warn"];
  const samples = levels.get(name) ?? [];
  return h("div.plot", { key: name },
    h("h3", null, swatch(colour), h("span", null, isDrawn ? name : "Whole picture"), h("span.pill.verdict", { "data-tone": tone }, verdict)),
    h("canvas", { drawn: (canvas) => plot(canvas, samples, colour) }),
    h("p.figures", null,
      h("a", { href: isDrawn ? link("zones", { zone: name }) : link("settings") }, `Sensitivity ${sensitivity}`),
      !veil && h("span", null, `${(samples.at(-1)?.level ?? 0).toFixed(1)} × the smallest size`)),
    lastReason(reasons.get(name)));
}

export function liveView(camera) {
  const feed = liveFrame(camera);
  const { frame, veil } = feed;
  const { areas, size } = camera.status;
  const background = state.overlays.background && !veil && camera.need("background.jpg", { everyMs: 2000, read: readPicture }).value;
  const outside = feed.reasons.get(null);
  return h("section.split", { key: "live" },
    h("div", null,
      stage({
        id: "live-picture", "aria-label": "Live picture", picture: background || frame?.picture, size, veil,
        paint: (painter) => paintOverlays(painter, frame, areas, !veil),
      }),
      h("div.chips", { role: "group", "aria-label": "Overlays" },
        Object.entries(OVERLAYS).map(([name, text]) => chip(text, state.overlays[name], (on) => { state.overlays[name] = on; }))),
      key()),
    h("aside.card", null,
      h("h2", null, "Activity", h("small", null, "last minute; dashed: the smallest size")),
      frame?.zones.map((zone, index) => zonePanel(zone, zoneColour(index), feed, areas.zones.length > 0)),
      outside && h("p#outside.last", null, h("time", null, formatTime(outside.time)), sentence(outside.explanation))));
}
