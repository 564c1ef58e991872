// What surrounds the views: the header, the banner, and logging in and out.

import { expire } from "./answers.js";
import { keepSession, send } from "./api.js";
import { conditionOf, problemTitle } from "./camera.js";
import { h } from "./dom.js";
import { formatDuration, sentence } from "./format.js";
import { go, link } from "./route.js";
import { act, changed, state } from "./state.js";
import { choice, icon, toggle } from "./widgets.js";

const TABS = ["live", "events", "zones", "settings", "system"];

const logo = (size) => h("img.logo", { src: "static/icon.svg", alt: "", width: size, height: size });

async function logIn(event) {
  event.preventDefault();
  const field = event.target.elements.password;
  try {
    const reply = await send("POST", "api/login", { password: field.value, framed: window.top !== window });
    keepSession((await reply.json()).session);
    state.login = null;
  } catch (error) {
    state.login = { error: error.message };
    field.select();
  }
  changed();
}

async function logOut() {
  await send("POST", "api/logout", {});
  keepSession();
  state.drafts.clear();
  location.reload(); // so that no footage stays in the page's memory
}

export const loginForm = () =>
  h("form#login.card", { onsubmit: logIn },
    logo(48),
    h("h1", null, "Stirwatch"),
    h("input", { autocomplete: "username", value: "stirwatch", hidden: true }),
    h("label", null, "Password", h("input", {
      name: "password", type: "password", autocomplete: "current-password", required: true,
      drawn: (field) => document.activeElement === document.body && document.hasFocus() && field.focus(),
    })),
    h("button.primary", null, "Log in"),
    h("p#login-error.error", { role: "alert" }, state.login.error));

function armSwitch({ base, status, trouble }) {
  const set = (armed) => act(armed ? "arm" : "disarm", async () => {
    expire(`${base}api/status`, await (await send("POST", `${base}api/arm`, { armed })).json());
  });
  const armed = { arm: true, disarm: false }[state.acting] ?? status?.armed;
  return h("label.arm", null,
    h("span#armed-label", null, trouble ? "Unknown" : armed ? "Armed" : "Disarmed"),
    toggle(Boolean(armed && !trouble), set, { "aria-label": "Armed", disabled: Boolean(trouble) }));
}

function identity(camera, cameras, tab) {
  if (tab === "cameras") return h("div.identity", null, h("h1", null, "All cameras"));
  const name = cameras.find(({ id }) => id === camera.id)?.name ?? camera.status?.camera ?? "Stirwatch";
  const [word, tone] = camera.isOffline ? ["Offline", "warn"] : camera.trouble ? ["Connecting", ""] : conditionOf(camera.status);
  const options = cameras.map((each) => [each.id ?? "", each.name]);
  return h("div.identity", null,
    h("div.title", null,
      h("h1#camera", null, name),
      cameras.length > 1 && [icon("next"), choice(camera.id ?? "", options, (id) => go(link(tab, {}, id)), { "aria-label": "Camera" })]),
    h("span#state.pill", { "data-tone": tone }, word));
}

export function header(camera, home, cameras, tab) {
  const tabLink = (name) =>
    h("a", { key: name, href: name === "cameras" ? "#/cameras" : link(name), "aria-current": name === tab && "page" }, icon(name), sentence(name));
  return h("header", null,
    logo(30),
    identity(camera, cameras, tab),
    h("nav", null, (cameras.length > 1 || tab === "cameras") && tabLink("cameras"), TABS.map(tabLink)),
    tab !== "cameras" && armSwitch(camera),
    home.status?.has_password && h("button#log-out.quiet", { onclick: () => act("log out", logOut) }, icon("out"), "Log out"));
}

export function banner({ status, trouble, isOffline, ageMs }, showsProblems) {
  const lines = isOffline
    ? [[trouble, status && h("span", { "aria-live": "off" }, ` What is shown is ${formatDuration(ageMs / 1000)} old.`)]]
    : Object.entries((showsProblems && !trouble && status.problems) || {}).map(([name, detail]) => [h("strong", null, `${problemTitle(name)}. `), sentence(detail)]);
  return lines.length > 0 && h("div#banner", { role: "status" }, lines.map((line) => h("p", null, line)));
}
