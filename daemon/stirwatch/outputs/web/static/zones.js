// The Zones view: draw areas on the live picture and get their YAML. It changes no settings.

import { api } from "./api.js";
import { byId, element, swatch } from "./dom.js";
import { watchFrames } from "./feed.js";
import { Painter, shapesOf, styleOf } from "./painter.js";

const GRAB_PX = 18;
const EDGE_SNAP_PX = 10;
const NOUNS = { zones: "zone", ignore: "ignored", privacy: "private" };
const canvas = byId("editor-picture");

let configured = null;
let shapes = [];
let selected = null;
let drawing = false;
let draggedCorner = -1;
let picture = null;
let yamlRequests = 0;

const midpoints = (points) =>
  points.map(([x, y], index) => {
    const [nextX, nextY] = points[(index + 1) % points.length];
    return [(x + nextX) / 2, (y + nextY) / 2];
  });

function draw() {
  if (!picture) return;
  const painter = new Painter(canvas, picture);
  for (const shape of shapes) {
    const strong = shape === selected;
    painter.area(shape.points, styleOf(shape, shapes), { strong, closed: !(strong && drawing) });
  }
  if (!selected) return;
  if (!drawing) for (const point of midpoints(selected.points)) painter.dot(point, 4, "#fffb");
  for (const point of selected.points) {
    painter.dot(point, 8, "#fff");
    painter.dot(point, 5.5, styleOf(selected, shapes).colour);
  }
}

async function showYaml() {
  const request = ++yamlRequests;
  const areas = { zones: [], ignore: [], privacy: [] };
  for (const { kind, ...area } of shapes) if (area.points.length >= 3) areas[kind].push(area);
  const { yaml = "", message = "" } = await api("areas/yaml", areas).catch((error) => error);
  if (request !== yamlRequests) return;
  byId("yaml").textContent = yaml;
  byId("yaml-error").textContent = message;
  byId("yaml").hidden = byId("copy-yaml").disabled = !yaml;
  byId("copy-yaml").textContent = "Copy";
}

function row(shape) {
  const { label, colour } = styleOf(shape, shapes);
  const rename = (event) => {
    shape.name = event.target.value.trim();
    showYaml();
  };
  const name = element("input", { value: label, maxLength: 64, ariaLabel: "Name", oninput: rename });
  const removal = element("button", { className: "quiet", onclick: () => remove(shape) }, "Remove");
  const item = element("li", {}, swatch(colour), name, element("small", {}, NOUNS[shape.kind]), removal);
  item.onpointerdown = name.onfocus = () => drawing || select(shape);
  return item;
}

function select(shape) {
  selected = shape;
  shapes.forEach((other, index) => { byId("shapes").children[index].ariaCurrent = other === selected; });
  byId("add-buttons").hidden = drawing;
  byId("drawing-buttons").hidden = !drawing;
  byId("finish-shape").disabled = !(selected?.points.length >= 3);
  byId("editor-hint").textContent = drawing
    ? "Tap each corner, then the first one again, or Finish."
    : selected
      ? "Drag a corner to move it, or a small dot to add one. Double-tap a corner to remove it."
      : "Motion counts inside zones, and nowhere in ignored areas. Privacy zones are blacked out too.";
  draw();
}

function changed(shape) {
  const nothing = element("li", { className: "muted" }, "None yet: the whole picture is watched.");
  byId("shapes").replaceChildren(...(shapes.length ? shapes.map(row) : [nothing]));
  select(shape);
  showYaml();
}

function remove(shape) {
  shapes = shapes.filter((other) => other !== shape);
  if (shape === selected) drawing = false;
  changed(shape === selected ? null : selected);
}

function startShape(kind) {
  let number = 1;
  while (shapes.some(({ name }) => name === `${NOUNS[kind]} ${number}`)) number += 1;
  shapes.push({ kind, points: [], name: `${NOUNS[kind]} ${number}` });
  drawing = true;
  changed(shapes.at(-1));
}

function finishShape() {
  drawing = false;
  changed(selected);
}

function revert() {
  // `was` lets a renamed zone keep its other settings.
  shapes = shapesOf(configured).map((shape) => ({ ...shape, was: shape.name }));
  drawing = false;
  changed(null);
}

function pointAt({ clientX, clientY }) {
  const { left, top, width, height } = canvas.getBoundingClientRect();
  const fraction = (px, size) => (px < EDGE_SNAP_PX ? 0 : px > size - EDGE_SNAP_PX ? 1 : px / size);
  return [fraction(clientX - left, width), fraction(clientY - top, height)];
}

function grabbed(points, event) {
  const [atX, atY] = pointAt(event);
  const distances = points.map(([x, y]) => Math.hypot((x - atX) * canvas.clientWidth, (y - atY) * canvas.clientHeight));
  const nearest = Math.min(...distances);
  return nearest < GRAB_PX ? distances.indexOf(nearest) : -1;
}

function contains({ points }, [x, y]) {
  const outline = new Path2D(`M${points.map((point) => point.map((value) => value * 1000)).join("L")}Z`);
  return element("canvas").getContext("2d").isPointInPath(outline, x * 1000, y * 1000, "evenodd");
}

canvas.onpointerdown = (event) => {
  canvas.setPointerCapture(event.pointerId);
  const point = pointAt(event);
  const points = selected?.points ?? [];
  draggedCorner = grabbed(points, event);
  if (drawing && draggedCorner === 0 && points.length >= 3) {
    draggedCorner = -1;
    return finishShape();
  }
  if (draggedCorner >= 0) return;
  const edge = drawing ? points.length - 1 : grabbed(midpoints(points), event);
  if (!drawing && edge < 0) return select(shapes.findLast((shape) => contains(shape, point)));
  draggedCorner = edge + 1;
  points.splice(draggedCorner, 0, point);
  select(selected);
};

canvas.onpointermove = (event) => {
  if (draggedCorner < 0) return;
  selected.points[draggedCorner] = pointAt(event);
  draw();
};

canvas.onpointerup = canvas.onpointercancel = () => {
  if (draggedCorner >= 0) showYaml();
  draggedCorner = -1;
};

canvas.ondblclick = (event) => {
  if (drawing) return byId("finish-shape").click();
  const corner = selected?.points.length > 3 ? grabbed(selected.points, event) : -1;
  if (corner < 0) return;
  selected.points.splice(corner, 1);
  changed(selected);
};

for (const button of byId("add-buttons").children) button.onclick = () => startShape(button.dataset.kind);
byId("finish-shape").onclick = finishShape;
byId("cancel-shape").onclick = () => remove(selected);
byId("revert-shapes").onclick = revert;
byId("undo-corner").onclick = () => {
  selected.points.pop();
  changed(selected);
};
byId("copy-yaml").onclick = () => {
  // navigator.clipboard is missing on plain HTTP, which is how a phone reaches most cameras.
  getSelection().selectAllChildren(byId("yaml"));
  if (document.execCommand("copy")) byId("copy-yaml").textContent = "Copied";
};

export function update({ areas }) {
  if (JSON.stringify(areas) === JSON.stringify(configured)) return;
  configured = areas;
  revert();
}

export const open = () =>
  watchFrames(byId("editor-notice"), (frame) => {
    picture?.close();
    picture = frame.picture;
    draw();
  });
