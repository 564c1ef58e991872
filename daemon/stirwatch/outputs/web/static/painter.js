// Draws on a picture. Positions are picture fractions; line widths and text are screen pixels.

const ZONE_COLOURS = ["#38bdf8", "#a78bfa", "#fb923c", "#84cc16", "#f472b6", "#eab308"];
const LABEL_PX = 22;
const AREA_STYLES = {
  ignore: { colour: "#94a3b8", dashed: true },
  privacy: { colour: "#f43f5e", dashed: true },
};

export const zoneColour = (index) => ZONE_COLOURS[index % ZONE_COLOURS.length];

export const KINDS = ["zones", "ignore", "privacy"];

export const cornersOf = ([x, y, width, height]) => [[x, y], [x + width, y], [x + width, y + height], [x, y + height]];

export function styleOf(shape, shapes) {
  const zones = shapes.filter((other) => other.kind === "zones");
  return { label: shape.name, colour: zoneColour(zones.indexOf(shape)), ...AREA_STYLES[shape.kind] };
}

export class Painter {
  #labels = [];

  /** Sizes the canvas for the screen and starts it afresh with the picture. */
  constructor(canvas, picture) {
    const aspect = picture.width / picture.height;
    this.width = canvas.clientWidth;
    this.height = this.width / aspect;
    const density = Math.min(devicePixelRatio, 2);
    canvas.width = Math.max(1, Math.round(this.width * density));
    canvas.height = Math.max(1, Math.round(this.height * density));
    this.context = canvas.getContext("2d");
    this.context.scale(density, density);
    this.context.lineJoin = this.context.lineCap = "round";
    this.context.drawImage(picture, 0, 0, this.width, this.height);
  }

  /** Runs are (row, first column, end column) triples in a picture of the given size. */
  mask(runs, columns, rows, colour) {
    const [across, down] = [this.width / columns, this.height / rows];
    const path = new Path2D();
    for (let at = 0; at < runs.length; at += 3) {
      path.rect(runs[at + 1] * across, runs[at] * down, (runs[at + 2] - runs[at + 1]) * across, down);
    }
    this.context.fillStyle = colour;
    this.context.fill(path);
  }

  line(points, colour, { closed = false, dashed = false, fill = null } = {}) {
    const { context } = this;
    const path = new Path2D();
    for (const [x, y] of points) path.lineTo(x * this.width, y * this.height);
    if (closed) path.closePath();
    if (fill) {
      context.fillStyle = fill;
      context.fill(path, "evenodd");
    }
    context.setLineDash(dashed ? [6, 6] : []);
    context.strokeStyle = colour;
    context.lineWidth = 2;
    context.stroke(path);
  }

  area(points, { label, colour, dashed }, { closed = true, strong = false } = {}) {
    this.line(points, colour, { closed, dashed, fill: colour + (strong ? "40" : "14") });
    if (!closed) return;
    const topLeft = points.reduce((best, point) => (point[0] + point[1] < best[0] + best[1] ? point : best));
    this.label(label, topLeft, colour);
  }

  label(text, [x, y], colour) {
    const { context } = this;
    context.font = "600 12px system-ui, sans-serif";
    const width = Math.min(context.measureText(text).width, 200) + 12;
    const left = Math.max(0, Math.min(x * this.width + 6, this.width - width));
    const top = this.#freeRow(left, Math.max(0, Math.min(y * this.height + 6, this.height - LABEL_PX)), width);
    this.#labels.push({ left, top, width });
    context.fillStyle = "#000b";
    context.beginPath();
    context.roundRect(left, top, width, LABEL_PX - 2, 5);
    context.fill();
    context.fillStyle = colour;
    context.fillText(text, left + 6, top + 14, 200);
  }

  /** The nearest height, below or above, at which a label covers no other. */
  #freeRow(left, wanted, width) {
    const beside = this.#labels.filter((other) => left < other.left + other.width && other.left < left + width);
    const rows = [wanted, ...beside.flatMap(({ top }) => [top + LABEL_PX, top - LABEL_PX])]
      .filter((top) => top >= 0 && top <= this.height - LABEL_PX)
      .sort((one, other) => Math.abs(one - wanted) - Math.abs(other - wanted));
    return rows.find((top) => beside.every((other) => Math.abs(other.top - top) > LABEL_PX - 1)) ?? wanted;
  }

  dot([x, y], radius, colour) {
    this.context.fillStyle = colour;
    this.context.beginPath();
    this.context.arc(x * this.width, y * this.height, radius, 0, 2 * Math.PI);
    this.context.fill();
  }
}
