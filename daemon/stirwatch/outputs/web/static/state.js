// Everything that the page knows. Views are functions of it, and whatever changes it calls changed().

export const state = {
  route: null, // the address, parsed
  login: null, // {error} while the password is needed
  answers: new Map(), // by path: what the cameras said, and when
  feed: null, // the live frames
  drafts: new Map(), // by camera: settings that are being changed
  playback: null, // the open player's own choices
  acting: null, // the name of an action that is on its way
  notice: null, // {text, tone, until}: how the last action went
  overlays: { mask: true, tracks: true, zones: true, background: false },
  zoom: 1, // of the timeline
  listed: 0, // how often more events were asked for
};

let redraw = () => {};
let isDue = false;

export const onChange = (listener) => { redraw = listener; };

export function changed() {
  if (isDue) return;
  isDue = true;
  setTimeout(() => {
    isDue = false;
    redraw();
  });
}

export function tell(text, tone = "") {
  state.notice = { text, tone, until: performance.now() + 6000 };
}

/** Runs something that the visitor asked for, and tells them if it fails. */
export async function act(name, work) {
  state.acting = name;
  try {
    await work();
  } catch (error) {
    tell(error.message, "alarm");
  }
  state.acting = null;
  changed();
}
