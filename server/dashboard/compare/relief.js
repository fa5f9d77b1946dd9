// Paints the objective as terraces lit from the upper left (Tanaka 1950). Each pixel is interpolated from the grid by
// cubics, so a valley narrower than a cell keeps smooth contours, where marching squares would break it into beads.
import { RIM } from "./field.js";

const MOST_PIXELS = 2.5e6;
const LINE_PIXELS = 0.9;
const SHADOW_PIXELS = 10;

/** @typedef {{bands: d3.RGBColor[], line: d3.RGBColor, shadow: d3.RGBColor, undefined: d3.RGBColor}} Paints */

/** Catmull-Rom between b and c. Where the four rise or fall steadily it stays between those two, or a cliff would ring.
 * @param {number} a @param {number} b @param {number} c @param {number} d @param {number} t */
function interpolate(a, b, c, d, t) {
  const cubic = b + 0.5 * t * (c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a)));
  if ((cubic - b) * (c - cubic) >= 0) return cubic;
  return (b - a) * (d - c) < 0 ? cubic : b + t * (c - b);
}

/** Each row of the grid, at every pixel across. @param {import("./field.js").Grid} grid @param {number[]} values @param {number} width */
function widenRows({ columns, rows }, values, width) {
  const wide = new Float64Array(rows * width);
  const cellsPerPixel = (columns - 1 - 2 * RIM) / width;
  for (let row = 0; row < rows; row++) {
    for (let pixel = 0; pixel < width; pixel++) {
      const place = RIM + (pixel + 0.5) * cellsPerPixel;
      const cell = row * columns + Math.floor(place);
      const t = place - Math.floor(place);
      wide[row * width + pixel] = interpolate(values[cell - 1], values[cell], values[cell + 1], values[cell + 2], t);
    }
  }
  return wide;
}

/** @param {Float64Array} wide @param {number} place In rows of the grid. @param {Float64Array} line */
function interpolateLine(wide, place, line) {
  const width = line.length;
  const t = place - Math.floor(place);
  for (let pixel = 0, i = Math.floor(place) * width; pixel < width; pixel++, i++) {
    line[pixel] = interpolate(wide[i - width], wide[i], wide[i + width], wide[i + 2 * width], t);
  }
}

/** @param {number} from @param {number} to @param {number} share */
const mix = (from, to, share) => from + (to - from) * share;

/** @param {d3.RGBColor} colour */
const channels = ({ r, g, b, opacity }) => [r, g, b, opacity];

/** Makes the function that colours a line of pixels. @param {number[]} levels @param {Paints} paints @param {number} density */
function linePainter(levels, paints, density) {
  const edges = Float64Array.from([-Infinity, ...levels, Infinity]);
  const bands = Float64Array.from(paints.bands.flatMap(channels));
  const [ink, shade, blank] = [paints.line, paints.shadow, paints.undefined].map((each) =>
    Float64Array.from(channels(each)),
  );
  const inkReach = (LINE_PIXELS * density + 1) / 2;
  const shadowReach = SHADOW_PIXELS * density;

  /** @param {Float64Array} line @param {Float64Array} above @param {Uint8ClampedArray} pixels */
  return (line, above, pixels) => {
    for (let i = 0, band = 0; i < line.length; i++) {
      const value = line[i];
      pixels[4 * i + 3] = 255;
      if (!Number.isFinite(value)) {
        for (let c = 0; c < 3; c++) pixels[4 * i + c] = blank[c];
        continue;
      }
      while (value >= edges[band + 1]) band++;
      while (value < edges[band]) band--;
      const riseLeft = i > 0 ? line[i - 1] - value : value - line[1];
      const riseUp = above[i] - value;
      const slope = Math.sqrt(riseLeft * riseLeft + riseUp * riseUp) || Number.MIN_VALUE;
      const toWall = (edges[band + 1] - value) / slope;
      const toEdge = Math.min(toWall, (value - edges[band]) / slope);
      const nearness = toWall < shadowReach ? 1 - toWall / shadowReach : 0;
      const shadow = nearness && shade[3] * nearness * nearness * (0.55 + (0.318 * (riseLeft + riseUp)) / slope);
      const stroke = toEdge < inkReach ? ink[3] * Math.min(1, inkReach - toEdge) : 0;
      for (let c = 0; c < 3; c++) pixels[4 * i + c] = mix(mix(bands[4 * band + c], shade[c], shadow), ink[c], stroke);
    }
  };
}

/**
 * @param {import("./field.js").Grid} grid @param {number[]} values @param {number[]} levels Rising.
 * @param {Paints} paints @param {{width: number, height: number}} size
 */
export function paintRelief(grid, values, levels, paints, size) {
  const density = Math.min(devicePixelRatio, Math.sqrt(MOST_PIXELS / (size.width * size.height)));
  const [width, height] = [size.width, size.height].map((length) => Math.max(2, Math.round(length * density)));
  const image = new ImageData(width, height);
  const wide = widenRows(grid, values, width);
  const paintLine = linePainter(levels, paints, density);
  const cellsPerPixel = (grid.rows - 1 - 2 * RIM) / height;
  let [line, above] = [new Float64Array(width), new Float64Array(width)];
  for (let row = -1; row < height; row++) {
    [line, above] = [above, line];
    interpolateLine(wide, RIM + (height - row - 0.5) * cellsPerPixel, line);
    if (row >= 0) paintLine(line, above, image.data.subarray(4 * row * width));
  }
  const picture = new OffscreenCanvas(width, height);
  picture.getContext("2d")?.putImageData(image, 0, 0);
  return picture;
}
