// Plays a list of video parts in turn. For one that the browser can't, it asks for an H.264 copy.

import { expireFootage } from "./answers.js";
import { address, encodePath } from "./api.js";
import { fileUrl } from "./camera.js";
import { h } from "./dom.js";
import { partAt } from "./timeline.js";

const readStatus = async ({ status }) => status;

/** The part to play: the chosen one, else the one at that time, else the first that is left. */
export function currentPart(parts, playback, atS) {
  const left = parts.filter(({ removed }) => !removed);
  return left.find(({ path }) => path === playback.path) ?? partAt(left, atS) ?? left.find((part) => !(part.start_unix_s < atS)) ?? left[0];
}

/** {src}, or a {note} on why there is nothing to play. */
function sourceOf(camera, { path }, { failures }) {
  if (!failures.has(path)) return { src: fileUrl(camera.id, path) };
  if (failures.get(path) === 1) {
    const copy = `api/playable/${encodePath(path)}`;
    const { value, error } = camera.need(copy, { method: "HEAD", read: readStatus, everyMs: (status) => (status === 200 ? Infinity : 300) });
    if (error?.status === 404) return { note: "This video has been removed." };
    if (error?.status !== 422) {
      if (error) return { note: error.message };
      return value === 200 ? { src: address(camera.base + copy) } : { note: "This browser can't play the video as it is. Making a copy that it can…" };
    }
    failures.set(path, 2);
  }
  return { note: "This browser could not play the video. Try downloading it." };
}

function stop(video) {
  video.removeAttribute("src");
  video.load(); // ends the download
}

/** {video} or {note}. */
export function screen(camera, parts, part, playback, atS) {
  // A failure while the camera was away says nothing about the browser.
  if (camera.isOffline && playback.failures.size) Object.assign(playback, { failures: new Map(), wasCutOff: true });
  if ((playback.wasCutOff &&= camera.isOffline)) return { note: camera.trouble };
  const { src, note } = sourceOf(camera, part, playback);
  if (!src) return { note };
  const failures = playback.failures.get(part.path) ?? 0;
  const fail = () => {
    playback.failures.set(part.path, failures + 1);
    expireFootage();
  };
  const begin = ({ target }) => {
    target.muted = playback.isMuted;
    if (!target.videoWidth) fail(); // it found only the sound
    else if (partAt([part], atS)) target.currentTime = atS - part.start_unix_s;
    // A browser may refuse to start with sound.
    target.play().catch(({ name }) => name === "NotAllowedError" && Object.assign(target, { muted: true }).play().catch(() => {}));
  };
  const next = parts.slice(parts.indexOf(part) + 1).find(({ removed }) => !removed);
  playback.path = (playback.ended === part.path && next ? next : part).path; // which may come only later
  return {
    video: h("video", {
      key: src, src, controls: true, playsinline: true, preload: "auto", removed: stop,
      onloadedmetadata: begin,
      onerror: fail,
      onvolumechange: ({ target }) => { playback.isMuted = target.muted; },
      onplay: () => { playback.ended = null; },
      onended: () => Object.assign(playback, { ended: part.path }, next && { path: next.path }),
    }),
  };
}
