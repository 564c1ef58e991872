// Paths are relative, so the page also works under a reverse proxy's prefix.

import { state } from "./state.js";

const SESSION = `stirwatch-session ${location.pathname}`;
const SILENT = "The camera does not answer.";

// In another site's frame there are no cookies, and maybe no storage either.
let session = null;
try { session = sessionStorage.getItem(SESSION); } catch { /* then it lasts until a reload */ }

export function keepSession(token = "") {
  session = token;
  try { sessionStorage.setItem(SESSION, token); } catch { /* as above */ }
}

export const address = (path) => (session ? `${path}${path.includes("?") ? "&" : "?"}session=${session}` : path);

export const encodePath = (path) => path.split("/").map(encodeURIComponent).join("/");

export function withQuery(path, fields) {
  const query = String(new URLSearchParams(Object.entries(fields).filter(([, value]) => value)));
  return query ? `${path}?${query}` : path;
}

/** The response, if it is a success. Otherwise throws an Error that gives the true cause. */
export async function request(path, { body, ...options } = {}) {
  const response = await fetch(address(path), { body: JSON.stringify(body), signal: AbortSignal.timeout(75000), ...options })
    .catch(() => { throw new Error(SILENT); });
  if (response.ok) return response;
  const { status } = response;
  if (status === 401) state.login ??= { error: "" };
  const answer = await response.json().catch(() => ({}));
  const fromProxy = status >= 502 ? `The proxy gets no answer from the camera (HTTP ${status}).` : `The server said ${status}.`;
  throw Object.assign(new Error(answer.error ?? fromProxy), { status, answer });
}

export const send = (method, path, body, headers) =>
  request(path, { method, body, headers: { "Content-Type": "application/json", ...headers } });

/** For failures while reading an answer, whose own messages mean nothing to a visitor. */
export const unanswered = () => { throw new Error(SILENT); };
