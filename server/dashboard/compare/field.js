// Values on a grid over the plane, their levels, and their contours.
import { evaluate } from "../common/api.js";
import { flatten } from "../common/problem.js";

const CELL_PIXELS = 7;
const GRAPH_CELL_PIXELS = 2;
const NEGLIGIBLE_VIOLATION = 1e-6;

/** Cells beyond each edge of the view: interpolation needs them, and contours close there, out of sight. */
export const RIM = 2;

/** @typedef {import("./scene.js").Box} Box */
/** @typedef {import("../common/chart.js").Scale} Scale */
/** @typedef {{box: Box, columns: number, rows: number}} Grid Its rows go up. */
/** @typedef {{x: Scale, y: Scale, width: number, height: number}} Camera */
/** @typedef {{rings: number[][][], isEquality: boolean}} Border The rings enclose the side that is allowed. */
/** @typedef {{grid: Grid, view: Box, values: number[], borders: Border[], infeasibility: number[]}} Field */

/** @param {Camera} camera @returns {Box} */
export const boxOf = ({ x, y }) => /** @type {Box} */ ([x.domain(), y.domain()]);

/** @param {Box} view @param {number[]} cells Across and up, within the view. @returns {Grid} */
export function gridOver(view, cells) {
  const box = view.map(([from, to], axis) => {
    const rim = (RIM * (to - from)) / cells[axis];
    return [from - rim, to + rim];
  });
  return { box: /** @type {Box} */ (box), columns: cells[0] + 2 * RIM + 1, rows: cells[1] + 2 * RIM + 1 };
}

/** The rings around where the values reach a level, in the plane's units. @param {Grid} grid @param {number[]} values @param {number} level */
export function ringsAbove({ box, columns, rows }, values, level) {
  const [x, y] = [columns, rows].map((count, axis) => d3.scaleLinear([0.5, count - 0.5], box[axis]));
  const defined = values.map((value) => (Number.isNaN(value) ? -Number.MAX_VALUE : value));
  const [{ coordinates }] = d3.contours().size([columns, rows]).thresholds([level])(defined);
  return coordinates.flat().map((ring) => ring.map(([column, row]) => [Number(x(column)), Number(y(row))]));
}

/** @param {number[][][]} rings @param {Camera} camera */
export function outline(rings, { x, y }) {
  const path = new Path2D();
  for (const ring of rings) {
    ring.forEach(([u, v], i) => path[i === 0 ? "moveTo" : "lineTo"](Number(x(u)), Number(y(v))));
    path.closePath();
  }
  return path;
}

/**
 * Levels by the share of the area that lies below them, which suits any function however steep. The shares grow almost
 * as squares, so that a bowl gets evenly spaced rings.
 * @param {number[]} values @param {number} count
 */
export function chooseLevels(values, count) {
  const sorted = Float64Array.from(values.filter(Number.isFinite)).sort();
  const exact = d3.range(count + 1).map((k) => sorted[Math.floor((k / (count + 1)) ** 1.75 * sorted.length)]);
  const rounded = exact.slice(1).map((level, k) => {
    const unit = 10 ** Math.floor(Math.log10((level - exact[k]) / 2));
    return Math.round(level / unit) * unit;
  });
  return rounded.filter((level, k) => Number.isFinite(level) && !rounded.slice(0, k).some((lower) => lower >= level));
}

/** @param {Evaluation} answer @param {Grid} grid @returns {Border[]} */
function bordersOf({ boundaries = [], boundaries_omitted: omitted, infeasibility }, grid) {
  const unexplained = flatten(infeasibility ?? []);
  const borders = boundaries.flatMap(({ lower, upper, values: shaped }) => {
    const values = flatten(shaped);
    values.forEach((value, cell) => {
      const violation = Math.max((lower ?? -Infinity) - value, value - (upper ?? Infinity));
      if (!(unexplained[cell] > violation * (1 + 1e-9))) unexplained[cell] = 0;
    });
    const isEquality = lower === upper;
    const sides = [
      lower !== null && ringsAbove(grid, values, lower),
      upper !== null &&
        !isEquality &&
        ringsAbove(
          grid,
          values.map((value) => -value),
          -upper,
        ),
    ];
    return sides.flatMap((rings) => (rings ? [{ rings, isEquality }] : []));
  });
  // The rest is due to rows that are not listed. Unless some were omitted, they are violated all over the grid.
  if (unexplained.every((violation) => violation <= NEGLIGIBLE_VIOLATION)) return borders;
  const isEverywhere = !omitted && unexplained.some((violation) => violation > NEGLIGIBLE_VIOLATION);
  const rings = isEverywhere
    ? []
    : ringsAbove(
        grid,
        unexplained.map((violation) => -violation),
        -NEGLIGIBLE_VIOLATION,
      );
  return [...borders, { rings, isEquality: false }];
}

/** @param {import("./scene.js").Scene} scene @param {Camera} camera @param {AbortSignal} signal @returns {Promise<Field>} */
export async function sampleField({ problem, anchor, axes, names, isGraph }, camera, signal) {
  const view = boxOf(camera);
  const pixels = isGraph ? GRAPH_CELL_PIXELS : CELL_PIXELS;
  const grid = gridOver(
    view,
    [camera.width, camera.height].map((length) => Math.ceil(length / pixels)),
  );
  const request = axes.map((entry, axis) => {
    const [from, to] = grid.box[axis];
    return { variable: names[entry], from, to, count: axis === 0 ? grid.columns : grid.rows };
  });
  const answer = await evaluate({ problem, at: anchor, grid: request, hessian: false }, signal);
  const borders = isGraph ? [] : bordersOf(answer, grid);
  return { grid, view, values: flatten(answer.values), borders, infeasibility: flatten(answer.infeasibility ?? []) };
}
