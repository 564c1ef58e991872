// The dialog that plays one event.

import { fileUrl } from "./api.js";
import { byId, element } from "./dom.js";
import { formatDay, formatTime } from "./format.js";

const [dialog, video, still] = [byId("player"), byId("clip"), byId("still")];

const download = (text, path) => element("a", { className: "button", href: fileUrl(path), download: "" }, text);

function showClip(event, index) {
  const clip = event.clips[index];
  const snapshot = event.snapshots.at(-1);
  video.hidden = !clip;
  still.hidden = Boolean(clip) || !snapshot;
  byId("player-note").textContent = !clip
    ? "There is no finished clip of this event."
    : event.interrupted ? "The recording was interrupted. This is what was saved." : "";
  if (snapshot) still.src = fileUrl(snapshot);
  if (clip) Object.assign(video, { autoplay: true, src: fileUrl(clip) });
  video.onended = () => event.clips[index + 1] && showClip(event, index + 1);

  const parts = event.clips.length < 2 ? [] : event.clips.map((_, part) =>
    element("button", { disabled: part === index, onclick: () => showClip(event, part) }, `Part ${part + 1}`));
  const files = [["Download clip", clip], ["Snapshot", snapshot], ["Mask", event.masks.at(-1)]];
  const links = files.filter(([, path]) => path).map(([text, path]) => download(text, path));
  byId("player-actions").replaceChildren(...links, ...parts);
}

video.onerror = () => { byId("player-note").textContent = "This browser could not play the clip. Try downloading it."; };
dialog.onclick = ({ target, clientX, clientY }) => {
  const { left, right, top, bottom } = dialog.getBoundingClientRect();
  if (target === dialog && (clientX < left || clientX > right || clientY < top || clientY > bottom)) dialog.close();
};
dialog.onclose = () => {
  video.removeAttribute("src");
  video.load(); // stops the download
};

export function play(event) {
  const when = `${formatDay(event.time.slice(0, 10))}, ${formatTime(event.time)}`;
  byId("player-title").textContent = [when, event.zones.join(", ")].filter(Boolean).join(" · ");
  showClip(event, 0);
  dialog.showModal();
}
