// Logging in, the header, and which view is open. A hidden tab asks the camera for nothing.

import { api, session } from "./api.js";
import { byId, pill } from "./dom.js";
import * as events from "./events.js";
import { sentence } from "./format.js";
import * as live from "./live.js";
import * as system from "./system.js";
import * as zones from "./zones.js";

const POLL_MS = 1000;

// A view has update(status), and open(), which returns the function that closes it.
const views = new Map(Object.entries({ live, events, zones, system }));

let closeView = null;
let polling = false;
let armChanges = 0;

function route() {
  closeView?.();
  const name = views.has(location.hash.slice(1)) ? location.hash.slice(1) : "live";
  for (const other of views.keys()) byId(`${other}-view`).hidden = other !== name;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  closeView = document.hidden || byId("app").hidden ? null : views.get(name).open();
}

function showApp(loggedIn) {
  if (byId("app").hidden !== loggedIn && byId("login").hidden === loggedIn) return;
  byId("app").hidden = !loggedIn;
  byId("login").hidden = loggedIn;
  byId("player").close();
  if (!loggedIn) byId("password").focus();
  route();
}

function warn(text) {
  Object.assign(byId("banner"), { textContent: text, hidden: !text });
}

function stateOf({ state, problems, armed }) {
  if (state === "motion") return ["Motion", "alarm"];
  if (state === "no_camera") return ["No camera", "warn"];
  if (Object.keys(problems).length) return ["Problem", "warn"];
  if (state !== "watching") return [sentence(state), ""];
  return armed ? ["Watching", "good"] : ["Paused", ""];
}

function show(status) {
  document.title = `${status.camera} · Stirwatch`;
  byId("camera").textContent = status.camera;
  pill(...stateOf(status), byId("state"));
  byId("armed").checked = status.armed;
  byId("armed-label").textContent = status.armed ? "Armed" : "Disarmed";
  warn(Object.values(status.problems).map(sentence).join("\n"));
  for (const view of views.values()) view.update(status);
  showApp(true);
}

function showFailure(error) {
  if (!byId("login").hidden) return;
  pill("Offline", "warn", byId("state"));
  warn(error.message);
  showApp(true);
}

async function poll() {
  if (polling || document.hidden || !byId("login").hidden) return;
  polling = true;
  const changesBefore = armChanges;
  // An answer from before the switch was touched would flip it back.
  await api("status").then((status) => armChanges === changesBefore && show(status), showFailure);
  polling = false;
}

byId("armed").onchange = ({ target }) => {
  armChanges += 1;
  api("arm", { armed: target.checked }).then(show, (error) => {
    target.checked = !target.checked;
    showFailure(error);
  });
};

byId("login").onsubmit = async (event) => {
  event.preventDefault();
  byId("login-error").textContent = "";
  try {
    await api("login", { password: byId("password").value });
    byId("password").value = "";
    show(await api("status"));
  } catch (error) {
    byId("login-error").textContent = error.message;
    byId("password").select();
  }
};

byId("logout").onclick = () => api("logout", {}).then(() => location.reload(), showFailure);
session.addEventListener("ended", () => showApp(false));
addEventListener("hashchange", route);
document.addEventListener("visibilitychange", route);
setInterval(poll, POLL_MS);
poll();
