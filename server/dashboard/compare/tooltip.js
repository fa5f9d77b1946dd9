// Tells of the iterate under the pointer.
import { fill, make } from "../common/dom.js";
import { formatCount, formatNumber, titleOf } from "../common/format.js";
import { distance } from "./paths.js";
import { swatch, toPixel } from "./pen.js";

const REACH_PIXELS = 10;

/** @typedef {import("./scene.js").Scene} Scene */
/** @typedef {import("./scene.js").Pair} Pair */

/** @param {Scene} scene @param {import("./field.js").Camera} camera @param {Pair} pointer */
function nearestStep(scene, camera, pointer) {
  let nearest;
  let least = REACH_PIXELS;
  for (const run of scene.runs) {
    for (const step of run.steps) {
      const pixel = toPixel(scene.project(step), camera);
      if (distance(pixel, pointer) < least) [nearest, least] = [{ run, step, pixel }, distance(pixel, pointer)];
    }
  }
  return nearest;
}

export class Tooltip {
  element = make("div", { class: "tooltip optional" });

  /** @param {Scene} scene @param {import("./field.js").Camera} camera @param {Pair} pointer */
  show(scene, camera, pointer) {
    const nearest = nearestStep(scene, camera, pointer);
    if (!nearest) return this.hide();
    const { run, step, pixel } = nearest;
    const facts = [
      ["iteration", formatCount(step.iteration)],
      ...scene.axes.map((entry) => [scene.names[entry], formatNumber(step.point[entry])]),
      ["objective", formatNumber(step.objective)],
    ];
    const cells = facts.flatMap(([name, value]) => [make("span", {}, name), make("b", {}, value)]);
    fill(this.element, make("strong", {}, swatch(run.slot), titleOf(run.method)), ...cells);
    const [x, y] = [camera.width, camera.height].map((length, axis) =>
      pixel[axis] > length / 2 ? `calc(${pixel[axis] - REACH_PIXELS}px - 100%)` : `${pixel[axis] + REACH_PIXELS}px`,
    );
    this.element.style.translate = `${x} ${y}`;
  }

  hide() {
    fill(this.element);
  }
}
