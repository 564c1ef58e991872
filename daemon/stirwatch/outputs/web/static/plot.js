// One zone's activity over the last minute, as a multiple of its trigger level.

import { element, swatch, themeColour } from "./dom.js";

const SPAN_MS = 60000;
const GAP_MS = 3000;

// Levels span decades. This keeps all of them in view, with the trigger level at a fixed height.
const heightShare = (level) => level / (level + 2);

export class ActivityPlot {
  #samples = [];
  #canvas = element("canvas");
  #level = element("small");
  #verdict = element("p");

  constructor(name, colour) {
    this.colour = colour;
    const heading = element("h3", {}, swatch(colour), element("span", {}, name), this.#level);
    this.node = element("div", { className: "plot" }, heading, this.#canvas, this.#verdict);
  }

  add({ activity, trigger_level: triggerLevel, reason, explanation }) {
    const level = activity / Math.max(triggerLevel, 1e-5); // a zone's min_size may be 0
    const moving = reason === "motion";
    const now = performance.now();
    this.#samples.push({ at: now, level, moving });
    while (now - this.#samples[0].at > SPAN_MS) this.#samples.shift();
    this.#level.textContent = `${level.toFixed(1)} × trigger`;
    this.#verdict.textContent = moving ? "Motion" : reason === "quiet" ? "Quiet" : `Not motion: ${explanation}`;
    this.#verdict.dataset.tone = moving ? "alarm" : reason === "quiet" ? "" : "warn";
    this.#draw(now);
  }

  #draw(now) {
    const canvas = this.#canvas;
    const { clientWidth: width, clientHeight: height } = canvas;
    canvas.width = width * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    const context = canvas.getContext("2d");
    context.scale(devicePixelRatio, devicePixelRatio);
    const x = (at) => width * (1 - (now - at) / SPAN_MS);
    const y = (level) => height - 2 - (height - 8) * heightShare(level);

    const [curve, under, events] = [new Path2D(), new Path2D(), new Path2D()];
    this.#samples.forEach((sample, index) => {
      const before = this.#samples[index - 1];
      if (!before || sample.at - before.at > GAP_MS) return curve.moveTo(x(sample.at), y(sample.level));
      const [left, step] = [x(before.at), x(sample.at) - x(before.at)];
      curve.lineTo(x(sample.at), y(sample.level));
      under.rect(left, y(sample.level), step, height);
      if (sample.moving) events.rect(left, 0, step, 4);
    });
    context.fillStyle = `${this.colour}33`;
    context.fill(under);
    context.fillStyle = themeColour("alarm");
    context.fill(events);
    Object.assign(context, { strokeStyle: this.colour, lineWidth: 1.5, lineJoin: "round" });
    context.stroke(curve);
    Object.assign(context, { strokeStyle: themeColour("muted"), lineWidth: 1 });
    context.setLineDash([4, 4]);
    context.stroke(new Path2D(`M0 ${y(1)}H${width}`));
  }
}
