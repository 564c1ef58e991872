// The System view: health, storage and how detection is keeping up.

import { byId, element, pill } from "./dom.js";
import { formatBytes, formatDuration, sentence } from "./format.js";

function list(id, facts) {
  byId(id).replaceChildren(...facts.flatMap(([term, value]) => [element("dt", {}, term), element("dd", {}, value)]));
}

const finding = (label, tone, text) => element("li", {}, pill(label, tone), element("span", {}, text));

const rate = (size, fps) => (size ? `${size.join(" × ")} at ${fps.toFixed(1)} fps` : "no picture yet");

export function update(status) {
  const problems = Object.entries(status.problems).map(([name, detail]) => finding(name, "warn", sentence(detail)));
  const healthy = finding("OK", "good", "The camera, storage and analysis report no problem.");
  byId("problems").replaceChildren(...(problems.length ? problems : [healthy]));

  const { used_bytes: used, max_bytes: limit, free_bytes: free, events } = status.storage;
  Object.assign(byId("storage-bar"), { max: limit, value: used });
  list("storage-facts", [
    ["Used", `${formatBytes(used)} of ${formatBytes(limit)}`],
    ["Free on the disk", formatBytes(free)],
    ["Stored events", events.toLocaleString()],
  ]);

  const drops = Object.entries(status.drops).filter(([, count]) => count > 0);
  list("detection-facts", [
    ["Camera", rate(status.size, status.fps)],
    ["Analysis", rate(status.analysis_size, status.analysis_fps)],
    ["Running for", formatDuration(status.uptime_s)],
    ...(drops.length ? drops.map(([place, count]) => [`Dropped ${place.replaceAll("_", " ")}`, count]) : [["Dropped", "nothing"]]),
    ["Version", status.version],
  ]);
  byId("logout").hidden = !status.has_password;
}

export const open = () => () => {};
