// One zone's activity over the last minute, as a multiple of its trigger level.

import { HISTORY_MS, SILENCE_MS } from "./feed.js";

// Levels span decades. This keeps all of them in view, with the trigger level at a fixed height.
const heightShare = (level) => level / (level + 2);

const themeColour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);

export function plot(canvas, samples, colour) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  const now = performance.now();
  const x = (at) => width * (1 - (now - at) / HISTORY_MS);
  const y = (level) => height - 2 - (height - 8) * heightShare(level);

  const [curve, under, events] = [new Path2D(), new Path2D(), new Path2D()];
  samples.forEach((sample, index) => {
    const before = samples[index - 1];
    if (!before || sample.at - before.at > SILENCE_MS) return curve.moveTo(x(sample.at), y(sample.level));
    const [left, step] = [x(before.at), x(sample.at) - x(before.at)];
    curve.lineTo(x(sample.at), y(sample.level));
    under.rect(left, y(sample.level), step, height);
    if (sample.moving) events.rect(left, 0, step, 4);
  });
  context.fillStyle = `${colour}33`;
  context.fill(under);
  context.fillStyle = themeColour("alarm");
  context.fill(events);
  Object.assign(context, { strokeStyle: colour, lineWidth: 1.5, lineJoin: "round" });
  context.stroke(curve);
  Object.assign(context, { strokeStyle: themeColour("muted"), lineWidth: 1 });
  context.setLineDash([4, 4]);
  context.stroke(new Path2D(`M0 ${y(1)}H${width}`));
}
