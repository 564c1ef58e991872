// The stream of analysed frames. Each carries its picture, so overlays are never out of step.

const RETRY_MS = 2000;
const SILENCE_MS = 3000;

const fromBase64 = (text) => Uint8Array.from(atob(text), (character) => character.charCodeAt(0));

/** Calls onFrame until the returned function is called, and explains any silence in `notice`. */
export function watchFrames(notice, onFrame) {
  let source, silence, retry;
  let decoding = false;

  async function receive(message) {
    clearTimeout(silence);
    silence = setTimeout(() => { notice.textContent = "No picture from the camera"; }, SILENCE_MS);
    if (decoding) return; // a slow phone skips frames and stays current
    decoding = true;
    try {
      const frame = JSON.parse(message.data);
      frame.picture = await createImageBitmap(new Blob([fromBase64(frame.picture)]));
      frame.runs = new Uint16Array(fromBase64(frame.runs).buffer);
      notice.textContent = "";
      onFrame(frame);
    } finally {
      decoding = false;
    }
  }

  function stop() {
    source.close();
    clearTimeout(silence);
    clearTimeout(retry);
  }

  function connect() {
    source = new EventSource("api/live");
    source.onmessage = receive;
    source.onerror = () => {
      const refused = source.readyState === EventSource.CLOSED;
      notice.textContent = refused ? "Waiting for a free place: too many viewers" : "Reconnecting…";
      stop();
      retry = setTimeout(connect, RETRY_MS);
    };
  }

  notice.textContent = "Waiting for the camera…";
  connect();
  return stop;
}
