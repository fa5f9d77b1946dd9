// Which part of the plane is in view, and the wheel, drags, pinches and keys that change it.
import { boxOf } from "./field.js";

const MOST_STRETCH = 6; // Axes share a scale, so that circles and right angles look it, unless they differ more.
const PAN_PIXELS = 60;
const ZOOM_STEP = 1.6;

/** Across and down. @type {Record<string, [number, number] | undefined>} */
export const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export class Viewport {
  /** @type {import("./scene.js").Box} */
  #box = [
    [0, 1],
    [0, 1],
  ];
  #keepsShape = true;
  #base = { x: d3.scaleLinear(), y: d3.scaleLinear() };
  #surface;
  #zoom = /** @type {d3.ZoomBehavior<HTMLElement, unknown>} */ (d3.zoom()).scaleExtent([1e-6, 1e10]).clickDistance(4);
  #listener;
  #isFraming = false;
  #hasMoved = false;
  /** @type {import("./field.js").Camera} */
  camera = { ...this.#base, width: 0, height: 0 };

  /** @param {HTMLElement} surface @param {{onMove: () => void, onSettle: (byUser: boolean) => void}} listener */
  constructor(surface, listener) {
    this.#surface = d3.select(surface);
    this.#listener = listener;
    // One finger is left to scroll the page.
    this.#zoom.filter(() => (d3.event.touches ? d3.event.touches.length > 1 : !d3.event.button));
    this.#zoom.on("zoom", () => this.#follow(d3.event.transform));
    this.#zoom.on("end", () => this.#settle());
    this.#surface.call(this.#zoom).on("dblclick.zoom", null).style("touch-action", "pan-y");
    surface.addEventListener("keydown", (event) => event.target === surface && this.#press(event));
    new ResizeObserver(() => this.frame(this.#box, this.#keepsShape)).observe(surface);
  }

  /** @param {import("./scene.js").Box} box @param {boolean} keepsShape */
  frame(box, keepsShape) {
    [this.#box, this.#keepsShape] = [box, keepsShape];
    const { clientWidth: width, clientHeight: height } = /** @type {HTMLElement} */ (this.#surface.node());
    if (width === 0 || height === 0) return;
    const lengths = [width, height];
    const units = box.map(([from, to], axis) => (to - from) / lengths[axis]);
    if (keepsShape && Math.max(...units) < MOST_STRETCH * Math.min(...units)) units.fill(Math.max(...units));
    const [across, up] = box.map(([from, to], axis) =>
      [-1, 1].map((side) => (from + to + side * units[axis] * lengths[axis]) / 2),
    );
    this.#base = { x: d3.scaleLinear(across, [0, width]), y: d3.scaleLinear(up, [height, 0]) };
    this.camera = { ...this.#base, width, height };
    this.#isFraming = true;
    this.#zoom.transform(this.#surface, d3.zoomIdentity);
    this.#isFraming = false;
    this.#listener.onSettle(false);
  }

  /** @param {d3.ZoomTransform} transform */
  #follow(transform) {
    this.camera = { ...this.camera, x: transform.rescaleX(this.#base.x), y: transform.rescaleY(this.#base.y) };
    this.#listener.onMove();
    if (!this.#isFraming) this.#box = boxOf(this.camera);
    this.#hasMoved = !this.#isFraming;
  }

  #settle() {
    if (this.#hasMoved) this.#listener.onSettle(true);
    this.#hasMoved = false;
  }

  /** @param {number} steps Negative to zoom out. */
  zoomIn(steps) {
    this.#zoom.scaleBy(this.#surface, ZOOM_STEP ** steps);
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const arrow = ARROWS[event.key];
    const reach = -PAN_PIXELS / d3.zoomTransform(/** @type {HTMLElement} */ (event.target)).k;
    if (arrow) this.#zoom.translateBy(this.#surface, reach * arrow[0], reach * arrow[1]);
    else if ("+=-".includes(event.key)) this.zoomIn(event.key === "-" ? -1 : 1);
    else return;
    event.preventDefault();
  }
}
