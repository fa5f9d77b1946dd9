// Plays and steps through the iterations.
import { iterationScale } from "../common/chart.js";
import { fill, icon, iconButton, make, setText } from "../common/dom.js";
import { formatCount } from "../common/format.js";

const NOTCHES = 1000;
const LONGEST_PLAY_MS = 10_000;
const SLOWEST_STEP_MS = 600;

/** @type {Record<string, number | undefined>} */
const KEY_STEPS = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 };

export class Transport {
  /** Infinity at the slider's end, one past the last iteration, where the paths are whole. Fractional in play. */
  iteration = Infinity;
  #last = 0;
  /** @type {d3.Timer | undefined} */ #timer;
  #onChange;
  #play = iconButton("play", "Play", () => (this.#timer ? this.stop() : this.#begin()));
  #slider = make("input", { type: "range", min: 0, max: NOTCHES, "aria-label": "Iteration" });
  #readout = make("span", { class: "readout" });
  element = make(
    "div",
    { class: "transport" },
    this.#play,
    iconButton("back", "Previous iteration", () => this.#step(-1)),
    iconButton("forward", "Next iteration", () => this.#step(1)),
    this.#slider,
    this.#readout,
  );

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.#onChange = onChange;
    this.#play.classList.add("primary");
    this.#slider.addEventListener("input", () =>
      this.#seek(Math.round(this.#scale().invert(this.#slider.valueAsNumber))),
    );
    this.#slider.addEventListener("keydown", (event) => {
      const steps = KEY_STEPS[event.key];
      if (!steps) return;
      event.preventDefault();
      this.#step(steps);
    });
  }

  get isPlaying() {
    return this.#timer !== undefined;
  }

  #scale() {
    return iterationScale(this.#last + 1).range([0, NOTCHES]);
  }

  /** @param {number} last @param {number} iteration */
  show(last, iteration) {
    this.#last = last;
    this.iteration = iteration > last ? Infinity : Math.max(0, iteration);
    const notch = Number(this.#scale()(Math.min(this.iteration, last + 1)));
    const count = formatCount(last);
    const text =
      this.iteration > last
        ? `All iterations (${count})`
        : `Iteration ${formatCount(Math.ceil(this.iteration))} of ${count}`;
    this.#slider.valueAsNumber = notch;
    this.#slider.style.setProperty("--filled", `${(100 * notch) / NOTCHES}%`);
    this.#slider.ariaValueText = text;
    setText(this.#readout, text);
  }

  /** @param {number} iteration */
  #seek(iteration) {
    this.#setTimer(undefined);
    this.show(this.#last, iteration);
    this.#onChange();
  }

  /** Stepping on from the end begins again. @param {number} steps */
  #step(steps) {
    const isAtEnd = this.iteration > this.#last;
    this.#seek(isAtEnd ? (steps > 0 ? 0 : this.#last) : Math.ceil(this.iteration) + steps);
  }

  #begin() {
    const from = this.iteration > this.#last ? 0 : Number(this.#scale()(this.iteration));
    const duration = Math.min(LONGEST_PLAY_MS, SLOWEST_STEP_MS * (this.#last + 1));
    const advance = (/** @type {number} */ elapsed) => {
      this.show(this.#last, this.#scale().invert(from + (NOTCHES * elapsed) / duration));
      if (this.iteration > this.#last) this.#setTimer(undefined);
      this.#onChange();
    };
    this.#setTimer(d3.timer(advance));
  }

  stop() {
    if (this.#timer) this.#seek(Math.ceil(this.iteration));
  }

  /** @param {d3.Timer | undefined} timer */
  #setTimer(timer) {
    this.#timer?.stop();
    this.#timer = timer;
    this.#play.title = this.#play.ariaLabel = timer ? "Pause" : "Play";
    fill(this.#play, icon(timer ? "pause" : "play"));
  }
}
