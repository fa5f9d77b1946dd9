// What the map's layers draw with: the theme's colours, each slot's marker, and text that stays legible over contours.
import { glyph } from "../common/dom.js";
import { colourOf } from "../shell/theme.js";

/** Each slot has a shape as well as a colour, in a square of 16. */
export const MARKERS = [
  "M3.5 8a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0z",
  "M4 4h8v8H4z",
  "M8 2.4l5.4 9.3H2.6z",
  "M8 2.3L13.7 8L8 13.7L2.3 8z",
  "M8 13.6L2.6 4.3h10.8z",
  "M6 2.8h4V6h3.2v4H10v3.2H6V10H2.8V6H6z",
];
const SHAPES = MARKERS.map((marker) => new Path2D(marker));
const FARTHEST_PIXEL = 2e4;

export const SLOT_COUNT = MARKERS.length;

/** @typedef {ReturnType<typeof readPalette>} Palette */
/** @typedef {CanvasRenderingContext2D} Context */
/** @typedef {import("./scene.js").Pair} Pair */

/** @param {number} slot */
export function swatch(slot) {
  const picture = glyph(MARKERS[slot]);
  picture.classList.add("swatch", `slot-${slot}`);
  return picture;
}

export const readPalette = () => ({
  slots: MARKERS.map((_, slot) => colourOf(`slot-${slot}`)),
  ink: colourOf("ink"),
  muted: colourOf("muted"),
  low: colourOf("map-low"),
  middle: colourOf("map-middle"),
  high: colourOf("map-high"),
  line: colourOf("map-line"),
  shadow: colourOf("map-shadow"),
  undefined: colourOf("map-undefined"),
  veil: colourOf("map-veil"),
  hatch: colourOf("map-hatch"),
  font: getComputedStyle(document.body).fontFamily,
});

/** Clears a canvas, and sets its units to the page's pixels. @param {HTMLCanvasElement} canvas @param {import("./field.js").Camera} camera */
export function freshContext(canvas, { width, height }) {
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const context = /** @type {Context} */ (canvas.getContext("2d"));
  context.scale(canvas.width / width, canvas.height / height);
  context.lineJoin = context.lineCap = "round";
  return context;
}

/** A canvas drops lines to very distant points, so those are drawn nearer, in the same direction.
 * @param {Pair} place @param {import("./field.js").Camera} camera @returns {Pair} */
export function toPixel([u, v], { x, y, width, height }) {
  const [across, down] = [Number(x(u)) - width / 2, Number(y(v)) - height / 2];
  const shrink = Math.min(1, FARTHEST_PIXEL / Math.hypot(across, down));
  return [width / 2 + across * shrink, height / 2 + down * shrink];
}

/** @param {Context} context @param {Path2D} path @param {string} colour @param {number} width @param {number[]} dashes */
export function stroke(context, path, colour, width, dashes = []) {
  context.strokeStyle = colour;
  context.lineWidth = width;
  context.setLineDash(dashes);
  context.stroke(path);
}

/** @param {Pair[]} pixels */
export function polyline(pixels) {
  const path = new Path2D();
  for (const pixel of pixels) path.lineTo(...pixel);
  return path;
}

/** @param {Context} context @param {Palette} palette @param {number} slot @param {Pair} pixel @param {number} scale */
export function drawMarker(context, palette, slot, [x, y], scale) {
  context.save();
  context.transform(scale, 0, 0, scale, x - 8 * scale, y - 8 * scale);
  stroke(context, SHAPES[slot], palette.low, 2 / scale);
  context.fillStyle = palette.slots[slot];
  context.fill(SHAPES[slot]);
  context.restore();
}

/** @param {Context} context @param {string} text @param {Pair} pixel @param {string} colour @param {string} halo */
export function drawText(context, text, pixel, colour, halo) {
  context.setLineDash([]);
  context.lineWidth = 3;
  context.strokeStyle = halo;
  context.strokeText(text, ...pixel);
  context.fillStyle = colour;
  context.fillText(text, ...pixel);
}
