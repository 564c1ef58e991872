// One camera as the views see it: its status, whether that can be believed, and its addresses.

import { ageMs, need } from "./answers.js";
import { address, encodePath } from "./api.js";
import { sentence } from "./format.js";

const POLL_MS = 800;
const TIMEOUT_MS = 3000;
const BELIEVED_MS = 4500;
const BLINDING = ["camera_lost", "camera_frozen"];

const PROBLEM_TITLES = {
  analysis_behind: "Detection can't keep up",
  analysis_stream_lost: "The sub stream is lost",
  backup: "Backup is failing",
  camera_lost: "No camera",
  camera_frozen: "Picture frozen",
  camera_covered: "Camera covered",
  camera_turned: "Camera turned",
  config_refused: "Settings refused",
  continuous_video: "Gaps in continuous video",
  main_stream_lost: "The main stream is lost",
  mqtt: "MQTT is not connected",
  objects: "Objects are not recognised",
  restart_needed: "Restart needed",
  socket_unavailable: "Commands can't reach the camera",
  storage: "Storage is failing",
  storage_records_lost: "Records were lost",
  storage_undeletable: "Old footage can't be removed",
  too_slow: "Too few pictures to detect motion",
  web: "The page has a problem",
};

export const problemTitle = (name) =>
  PROBLEM_TITLES[name] ?? (name.startsWith("hook:") ? "A hook is failing" : sentence(name.replaceAll("_", " ")));

export const baseOf = (id) => (id ? `cameras/${id}/` : "");

export const fileUrl = (id, path, query = "") => address(`${baseOf(id)}files/${encodePath(path)}${query}`);

/** `trouble` says why `status` is not to be taken for the present; it is null while it can be. */
export function cameraOf(id) {
  const base = baseOf(id);
  const answer = need(`${base}api/status`, { everyMs: POLL_MS, timeoutMs: TIMEOUT_MS });
  const obstacle = answer.error?.message;
  return {
    id,
    base,
    status: answer.value,
    ageMs: ageMs(answer),
    isOffline: Boolean(obstacle),
    trouble: obstacle ?? (ageMs(answer) > BELIEVED_MS ? "Connecting…" : null),
    need: (path, options) => need(base + path, { obstacle, ...options }),
  };
}

/** A word and a tone. */
export function conditionOf({ state, problems, armed }) {
  const blinding = BLINDING.find((name) => name in problems);
  if (blinding || state === "no_camera") return [problemTitle(blinding ?? "camera_lost"), "warn"];
  if (state === "motion") return ["Motion", "alarm"];
  if (Object.keys(problems).length) return ["Problem", "warn"];
  if (state !== "watching") return [sentence(state), ""];
  return armed ? ["Watching", "good"] : ["Paused", ""];
}

/** Why the camera's picture is not the present, if it isn't. */
export function blindnessOf({ state, problems }) {
  const name = BLINDING.find((each) => each in problems);
  if (name) return `${problemTitle(name)}: ${problems[name]}`;
  return { no_camera: "No picture from the camera.", starting: "The camera is starting…" }[state] ?? null;
}

/** Changes whenever something may have been stored or removed. */
export const storageStamp = ({ last_seq: seq, storage }) => [seq, storage?.events, storage?.used_bytes, storage?.kept_bytes].join();
