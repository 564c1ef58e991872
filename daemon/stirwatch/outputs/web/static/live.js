// The Live view: the picture, its overlays and each zone's activity.

import { byId } from "./dom.js";
import { watchFrames } from "./feed.js";
import { Painter, shapesOf, styleOf, zoneColour } from "./painter.js";
import { ActivityPlot } from "./plot.js";

const BACKGROUND_REFRESH_MS = 2000;

let shapes = [];
let plots = new Map();
let frame = null;
let background = null;
let backgroundDueAt = 0;

const shown = (overlay) => byId("overlays").querySelector(`[name=${overlay}]`).checked;

function draw() {
  if (!frame) return;
  const painter = new Painter(byId("live-picture"), (shown("background") && background) || frame.picture);
  if (shown("zones")) {
    for (const shape of shapes) painter.area(shape.points, styleOf(shape, shapes));
  }
  if (shown("mask")) painter.mask(frame.runs, frame.width, frame.height, "#ff2d7880");
  if (shown("tracks")) {
    for (const { box: [x, y, width, height], path, reason } of frame.tracks) {
      const confirmed = reason === "motion" || reason === "stopped";
      const colour = confirmed ? "#4ade80" : "#fde047";
      const corners = [[x, y], [x + width, y], [x + width, y + height], [x, y + height]];
      painter.line(corners, colour, { closed: true, dashed: !confirmed });
      painter.line(path, colour);
    }
  }
}

async function refreshBackground() {
  backgroundDueAt = Infinity;
  const image = Object.assign(new Image(), { src: `background.jpg?at=${Date.now()}` });
  background = await image.decode().then(() => image, () => background);
  backgroundDueAt = performance.now() + BACKGROUND_REFRESH_MS;
}

function plot(zones) {
  const names = zones.map((zone) => zone.name);
  if (JSON.stringify(names) !== JSON.stringify([...plots.keys()])) {
    plots = new Map(names.map((name, index) => [name, new ActivityPlot(name, zoneColour(index))]));
    byId("plots").replaceChildren(...[...plots.values()].map(({ node }) => node));
  }
  for (const zone of zones) plots.get(zone.name).add(zone);
}

byId("overlays").onchange = draw;

export function update(status) {
  shapes = shapesOf(status.areas);
}

export const open = () =>
  watchFrames(byId("live-notice"), (next) => {
    frame?.picture.close();
    frame = next;
    if (shown("background") && performance.now() >= backgroundDueAt) refreshBackground();
    draw();
    plot(frame.zones);
  });
