// Paths are relative, so the page also works under a reverse proxy's prefix.

export const session = new EventTarget();

/** GET, or POST when there is a body. Throws an Error with the server's own explanation. */
export async function api(path, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`api/${path}`, { signal: AbortSignal.timeout(20000), ...(body && post) })
    .catch(() => { throw new Error("The camera does not answer."); });
  const answer = await response.json().catch(() => ({ error: `The server said ${response.status}.` }));
  if (response.status === 401) session.dispatchEvent(new Event("ended"));
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

export const fileUrl = (path) => `files/${path.split("/").map(encodeURIComponent).join("/")}`;
