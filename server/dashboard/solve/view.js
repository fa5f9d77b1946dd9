// Solve: the editor, beside the job that it made. Being a job, the solve outlasts a dropped connection.
import { faultOf, pause, readJob, submit } from "../common/api.js";
import { addressOf, badge, button, fill, Latest, make, row } from "../common/dom.js";
import { formatObjective } from "../common/format.js";
import { parseJson } from "../common/problem.js";
import { longTable } from "../common/rows.js";
import { Editor } from "../editor/editor.js";
import { nameOf } from "../jobs/actions.js";
import { Monitor } from "../watch/monitor.js";

const POLL_MS = 250;

/** @param {Job} job @param {Problem} [problem] */
function positionOf(job, problem) {
  const swept = Object.entries(problem?.sweep ?? {}).map(([name, values]) => {
    const value = Array.isArray(values) ? values[job.index ?? 0] : undefined;
    return typeof value === "number" ? `${name} = ${value}` : `${name}[${job.index}]`;
  });
  return swept.join(", ") || nameOf(job);
}

export class SolveView {
  /** @type {Editor} */ #editor;
  /** @type {Job[]} */ #jobs = [];
  /** @type {Problem | undefined} */ #submitted;
  /** @type {AbortSignal | undefined} */ #visit;
  #showing = new Latest();
  #following = new Latest();
  #submit = make("button", { class: "primary" }, "Solve");
  #batch = make("section", { class: "card optional" });
  #monitor = make("div", { class: "stack grows" });
  #output = make("div", { class: "stack" }, this.#batch, this.#monitor);
  element;

  /** @param {Catalogue} catalogue */
  constructor(catalogue) {
    const compare = () => (location.hash = addressOf("compare", { problem: this.#editor.text }));
    this.#editor = new Editor({
      catalogue,
      shelves: { Examples: catalogue.examples },
      actions: [button("Compare methods", compare), this.#submit],
      onSubmit: () => this.#solve(),
      onPick: (problem) => (this.#editor.text = JSON.stringify(problem)),
    });
    this.#editor.text = JSON.stringify(catalogue.examples.find(({ name }) => name?.startsWith("Rosenbrock")) ?? {});
    const invitation =
      "Type a formula or pick an example, then press Solve. The result and its convergence appear here.";
    fill(
      this.#monitor,
      make("div", { class: "empty outlined" }, make("h2", {}, "Ready to solve"), make("p", {}, invitation)),
    );
    this.element = make("div", { class: "page solve" }, this.#editor.element, this.#output);
  }

  /** @param {URLSearchParams} parameters @param {AbortSignal} signal */
  enter(parameters, signal) {
    this.#visit = signal;
    const text = parameters.get("problem");
    if (text) {
      this.#editor.text = text;
      history.replaceState(null, "", "#solve"); // Or going back to it would undo the user's edits.
    }
    this.#show();
  }

  async #solve() {
    if (this.#submit.ariaDisabled) return;
    const { text } = this.#editor;
    this.#submit.ariaDisabled = "true";
    try {
      this.#jobs = await submit(text);
      this.#submitted = parseJson(text);
      this.#editor.clearFault();
      this.#show();
      if (this.#output.offsetLeft === this.#editor.element.offsetLeft) this.#output.scrollIntoView();
    } catch (error) {
      this.#editor.pointAt(faultOf(error), text);
    } finally {
      this.#submit.ariaDisabled = null;
    }
  }

  #show() {
    const signal = this.#showing.begin(this.#visit);
    const headings = ["Problem", "Status", "Objective"];
    const isBatch = this.#jobs.length > 1;
    fill(this.#batch, isBatch && longTable("Problems", headings, this.#jobs, (job) => this.#batchRow(job, signal)));
    if (this.#jobs.length > 0) this.#follow(this.#jobs[0]);
  }

  /** @param {Job} job */
  #follow(job) {
    for (const link of this.#batch.querySelectorAll("td button")) link.ariaCurrent = String(link.id === job.id);
    fill(this.#monitor, new Monitor(job, this.#following.begin(this.#visit)).element);
  }

  /** @param {Job} first @param {AbortSignal} signal */
  #batchRow(first, signal) {
    const link = button(positionOf(first, this.#submitted), () => this.#follow(first), "link");
    link.id = first.id;
    const element = row(link, "", "");
    const keepUp = async () => {
      for (let delay = POLL_MS; ; delay = Math.min(2 * delay, 16 * POLL_MS)) {
        const { state, result, error, progress } = await readJob(first.id, signal);
        fill(element.cells[1], badge(result?.status ?? state));
        fill(element.cells[2], formatObjective((result ?? progress)?.objective));
        if (result || error) return;
        await pause(delay);
      }
    };
    keepUp();
    return element;
  }
}
