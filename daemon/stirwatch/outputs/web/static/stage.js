// A camera's picture. One that is not the present is greyed, and says why.

import { blindnessOf } from "./camera.js";
import { h } from "./dom.js";
import { needFeed, SILENCE_MS } from "./feed.js";
import { formatTime } from "./format.js";
import { Painter } from "./painter.js";

export function stage({ picture, size, veil, paint, ...properties }) {
  const [width, height] = picture ? [picture.width, picture.height] : size ?? [4, 3];
  const drawn = (canvas) => {
    if (!picture) return;
    const painter = new Painter(canvas, picture);
    paint?.(painter);
  };
  return h("div.stage", { "data-old": Boolean(veil), style: { "--aspect": width / height } },
    h("canvas", { ...properties, drawn }),
    veil && h("p.veil", { role: "status" }, veil));
}

/** The feed, with a `veil` whenever its frame must not be taken for the present. */
export function liveFrame(camera) {
  const feed = needFeed(camera);
  const silence = feed.frame ? "No new picture from the camera." : "Waiting for the camera…";
  const isFresh = performance.now() - feed.at < SILENCE_MS;
  const cause = camera.trouble ?? blindnessOf(camera.status) ?? feed.error ?? (isFresh ? null : silence);
  const age = feed.frame && !isFresh && h("small", null, `This picture is from ${formatTime(feed.frame.time)}.`);
  return { ...feed, veil: cause && [cause, age] };
}
