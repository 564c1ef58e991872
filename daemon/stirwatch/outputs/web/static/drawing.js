// Drawing and reshaping a draft's areas with a mouse or a finger.

const GRAB_PX = 18;
const EDGE_SNAP_PX = 10;

export const NOUNS = { zones: "zone", ignore: "ignored", privacy: "private" };

export const midpoints = (points) =>
  points.map(([x, y], index) => {
    const [nextX, nextY] = points[(index + 1) % points.length];
    return [(x + nextX) / 2, (y + nextY) / 2];
  });

/** Inside the picture, and finer than any camera's pixels. */
export const fraction = (value) => Number(Math.min(1, Math.max(0, value)).toFixed(4));

export function addShape(draft, kind, points = []) {
  let number = 1;
  while (draft.shapes.some(({ name }) => name === `${NOUNS[kind]} ${number}`)) number += 1;
  draft.shapes.push({ kind, points, name: `${NOUNS[kind]} ${number}`, settings: {} });
  Object.assign(draft, { selected: draft.shapes.at(-1), isDrawing: !points.length });
}

export function removeShape(draft, shape) {
  draft.shapes = draft.shapes.filter((other) => other !== shape);
  if (shape === draft.selected) Object.assign(draft, { selected: null, isDrawing: false });
}

function pointAt({ clientX, clientY, currentTarget: canvas }) {
  const { left, top, width, height } = canvas.getBoundingClientRect();
  const snapped = (px, size) => (px < EDGE_SNAP_PX ? 0 : px > size - EDGE_SNAP_PX ? 1 : fraction(px / size));
  return [snapped(clientX - left, width), snapped(clientY - top, height)];
}

function grabbed(points, event) {
  const [atX, atY] = pointAt(event);
  const { clientWidth: width, clientHeight: height } = event.currentTarget;
  const distances = points.map(([x, y]) => Math.hypot((x - atX) * width, (y - atY) * height));
  const nearest = Math.min(...distances);
  return nearest < GRAB_PX ? distances.indexOf(nearest) : -1;
}

function contains({ points }, [x, y]) {
  const outline = new Path2D(`M${points.map((point) => point.map((value) => value * 1000)).join("L")}Z`);
  return document.createElement("canvas").getContext("2d").isPointInPath(outline, x * 1000, y * 1000, "evenodd");
}

function press(draft, event) {
  event.currentTarget.setPointerCapture(event.pointerId);
  const point = pointAt(event);
  const points = draft.selected?.points ?? [];
  const corner = grabbed(points, event);
  const edge = draft.isDrawing ? points.length - 1 : grabbed(midpoints(points), event);
  if (draft.isDrawing && corner === 0 && points.length >= 3) {
    draft.isDrawing = false;
  } else if (corner >= 0) {
    draft.dragged = corner;
  } else if (draft.isDrawing || edge >= 0) {
    draft.dragged = edge + 1;
    points.splice(draft.dragged, 0, point);
  } else {
    draft.selected = draft.shapes.findLast((shape) => contains(shape, point));
  }
}

function doubleTap(draft, event) {
  const points = draft.selected?.points ?? [];
  if (draft.isDrawing) draft.isDrawing = points.length < 3;
  else if (points.length > 3 && grabbed(points, event) >= 0) points.splice(grabbed(points, event), 1);
}

export function pointerHandlers(draft) {
  const release = () => { draft.dragged = null; };
  return {
    onpointerdown: (event) => press(draft, event),
    onpointermove: (event) => { if (Number.isInteger(draft.dragged)) draft.selected.points[draft.dragged] = pointAt(event); },
    onpointerup: release,
    onpointercancel: release,
    ondblclick: (event) => doubleTap(draft, event),
  };
}
