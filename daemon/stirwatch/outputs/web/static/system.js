// The System view: health, storage and how detection is keeping up.

import { address } from "./api.js";
import { problemTitle } from "./camera.js";
import { h } from "./dom.js";
import { formatBytes, formatDuration, sentence } from "./format.js";
import { pill } from "./widgets.js";

const LINKS = { Snapshot: "snapshot.jpg", "MJPEG stream": "stream.mjpg", "Status as JSON": "api/status", Prometheus: "metrics" };

const facts = (...pairs) => h("dl", null, pairs.filter(Boolean).map(([term, value]) => [h("dt", null, term), h("dd", null, value)]));

const finding = (label, tone, text) => h("li", null, pill(label, tone), h("span", null, text));

const rate = (size, fps) => (size ? `${size.join(" × ")} at ${fps.toFixed(1)} fps` : "no picture yet");

function health({ status, trouble }) {
  if (trouble) return finding("Unknown", "warn", trouble);
  const problems = Object.entries(status.problems).map(([name, detail]) => finding(problemTitle(name), "warn", sentence(detail)));
  return problems.length ? problems : finding("OK", "good", "The camera, storage and analysis report no problem.");
}

function storage({ used_bytes: used, max_bytes: limit, free_bytes: free, kept_bytes: kept, events }, backup) {
  const backlog = backup?.files ? `${backup.files} waiting, the oldest for ${formatDuration(backup.age_s)}` : "all copied";
  return [
    h("progress", { "aria-label": "Storage used", max: limit, value: used }),
    facts(
      ["Used", `${formatBytes(used)} of ${formatBytes(limit)}`],
      kept > 0 && ["Kept for good", formatBytes(kept)],
      ["Free on the disk", formatBytes(free)],
      ["Stored events", events.toLocaleString()],
      backup && ["Backup", backlog]),
  ];
}

function detection(status) {
  const drops = Object.entries(status.drops).filter(([, count]) => count > 0);
  return facts(
    ["Camera", rate(status.size, status.fps)],
    ["Analysis", rate(status.analysis_size, status.analysis_fps)],
    ["Running for", formatDuration(status.uptime_s)],
    ...(drops.length ? drops.map(([place, count]) => [`Dropped ${place.replaceAll("_", " ")}`, count]) : [["Dropped", "nothing"]]),
    ["Version", status.version]);
}

export function systemView(camera) {
  const { status, trouble, base } = camera;
  const card = (title, content, isOld) => h("div.card", { "data-old": Boolean(isOld) }, h("h2", null, title, isOld && h("small", null, "as last heard")), content);
  return h("section.cards", { key: "system" },
    card("Health", h("ul#problems", null, health(camera))),
    status.storage && card("Storage", storage(status.storage, status.backup), trouble),
    card("Detection", detection(status), trouble),
    card("For other programs", facts(...Object.entries(LINKS).map(([text, path]) => [text, h("a", { href: address(base + path) }, path)]))));
}
