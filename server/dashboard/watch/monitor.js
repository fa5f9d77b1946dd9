// Follows one job: its state, live plots, and then its result.
import { cancelJob, faultOf, follow, readProblem } from "../common/api.js";
import { Chart } from "../common/chart.js";
import { badge, button, copy, eachFrame, figure, fill, make, prose, setText } from "../common/dom.js";
import { formatCount, formatJson, formatNumber, formatObjective, formatSeconds, titleOf } from "../common/format.js";
import { methodOf, ownProblem, parseJson } from "../common/problem.js";
import { showFault } from "../editor/fault.js";
import { nameOf } from "../jobs/actions.js";
import { currentToken } from "../shell/token.js";
import { download, toCsv, toCurl } from "./export.js";
import { History } from "./history.js";
import { resultTables } from "./result.js";

/** A larger problem is fetched only when the user asks for something that needs it. */
export const MOST_PROBLEM_BYTES = 2 << 20;

export class Monitor {
  #job;
  #method = "–";
  #history = new History();
  /** @type {Result | undefined} */ #result;
  /** @type {Promise<Problem | undefined>} */ #problem;
  #state = make("span", { role: "status", class: "state" });
  #connection = make("span", { role: "status", class: "optional" });
  #message = make("div", { class: "message optional" });
  #figures = make("dl", { class: "figures" });
  #cancel = button("Cancel", () => this.#stop(), "danger");
  #exports = make("footer");
  #charts = [new Chart(), new Chart(), new Chart(), new Chart()];
  #tables = make("div", { class: "tables optional" });
  #redraw = eachFrame(() => this.#draw());
  element = make("div", { class: "monitor stack" });

  /** @param {Job} job @param {AbortSignal} signal @param {HTMLElement} [actions] */
  constructor(job, signal, actions) {
    this.#job = job;
    const heading = make(
      "div",
      { class: "bar" },
      make("h2", {}, nameOf(job)),
      this.#connection,
      this.#state,
      this.#cancel,
    );
    const formula = make("code", { class: "formula optional" });
    fill(
      this.#exports,
      button("Copy as curl", () => this.#copyCurl()),
      actions,
    );
    fill(
      this.element,
      make("section", { class: "card stack" }, heading, formula, this.#message, this.#figures, this.#exports),
      this.#tables,
      make("section", { class: "charts card" }, ...this.#charts.map((chart) => chart.element)),
    );
    fill(this.#state, badge(job.state));
    this.#draw();
    this.#problem = readProblem(job.id, MOST_PROBLEM_BYTES).then(parseJson, () => undefined);
    this.#problem.then((problem) => {
      if (problem) this.#method = methodOf(problem);
      this.#redraw();
      const objective = problem?.minimize ?? problem?.maximize;
      if (typeof objective === "string")
        fill(formula, `${problem?.minimize ? "min" : "max"} ${objective.slice(0, 400)}`);
    });
    this.#follow(signal);
  }

  /** @param {AbortSignal} signal */
  async #follow(signal) {
    const onEvent = (/** @type {JobEvent} */ event) => this.#hear(event);
    const onConnection = (/** @type {boolean} */ connected) =>
      fill(this.#connection, !connected && badge("reconnecting"));
    await follow(this.#job.id, { onEvent, onConnection }, signal).catch((error) => this.#fail(faultOf(error)));
  }

  /** @param {JobEvent} event */
  #hear(event) {
    if (event.event === "iteration") this.#history.add(event);
    else if (event.event === "result") this.#finish(event.result);
    else if (event.event === "error") this.#fail(event.error);
    else if (event.event === "started") {
      this.#history = new History(); // After a restart of the daemon, the job begins again.
      fill(this.#state, badge("running"));
    }
    this.#redraw();
  }

  /** @param {Fault} fault */
  #fail(fault) {
    fill(this.#state, badge(fault.code === "cancelled" ? "cancelled" : fault.status === 404 ? "deleted" : "failed"));
    fill(this.#message, showFault(fault));
    fill(this.#connection);
    this.#cancel.hidden = true;
  }

  /** @param {Result} result */
  async #finish(result) {
    const problem = await this.#problem;
    const file = `nadir-${this.#job.id}`;
    this.#result = result;
    fill(this.#connection);
    this.#cancel.hidden = true;
    fill(this.#state, badge(result.status), result.status === "optimal" && badge(result.scope));
    fill(this.#message, ...prose(result.message));
    fill(this.#tables, ...resultTables(result, problem));
    this.#exports.firstElementChild?.after(
      button("Download JSON", () => download(`${file}.json`, "application/json", `${formatJson(result)}\n`)),
      button("Download CSV", () => download(`${file}.csv`, "text/csv", toCsv(result, problem))),
    );
    this.#draw();
  }

  /** The result comes as the last event, which may be a while behind if there is a flood of them. */
  async #stop() {
    const { state } = await cancelJob(this.#job.id);
    if (!this.#cancel.hidden && state === "cancelled") fill(this.#connection, badge("stopped, catching up"));
  }

  async #copyCurl() {
    const text = ownProblem(await readProblem(this.#job.id), this.#job);
    await copy("curl command", toCurl(text, currentToken() !== ""));
  }

  #draw() {
    const [result, latest] = [this.#result, this.#history.latest];
    const values = {
      Objective: formatObjective((result ?? latest)?.objective, 8),
      Optimality: formatNumber((result ?? latest)?.optimality, 2),
      Iterations: formatCount(result?.iterations ?? latest?.iteration ?? 0),
      Time: formatSeconds(result ? result.seconds.setup + result.seconds.solve : (latest?.seconds ?? 0)),
      Method: titleOf(result?.method ?? this.#method),
    };
    if (!this.#figures.firstChild) fill(this.#figures, ...Object.keys(values).map((label) => figure(label, "")));
    this.#figures.querySelectorAll("dd").forEach((cell, i) => setText(cell, Object.values(values)[i]));
    const plots = this.#plots();
    this.#charts.forEach((chart, i) => {
      chart.element.hidden = i >= plots.length;
      if (i < plots.length) chart.show(plots[i].title, [{ samples: plots[i].samples, slot: [1, 0, 2, 3][i] }]);
    });
  }

  #plots() {
    const history = this.#history;
    const steps = [
      { title: "Trust radius", samples: history.samples("radius") },
      { title: "Step size", samples: history.samples("step_size") },
      { title: "Step length", samples: history.samples("step_norm") },
    ];
    const infeasibility = history.samples("infeasibility");
    return [
      objectivePlot(history.samples("objective")),
      { title: "Optimality", samples: history.samples("optimality") },
      steps.find(({ samples }) => samples.length > 0) ?? steps[1],
      ...(infeasibility.some(([, value]) => value > 0) ? [{ title: "Infeasibility", samples: infeasibility }] : []),
    ];
  }
}

/** A log scale has no place for negative values. @param {import("../common/chart.js").Sample[]} samples */
function objectivePlot(samples) {
  const latest = samples.at(-1)?.[1] ?? 0;
  if (samples.every(([, value]) => value >= 0)) return { title: "Objective", samples };
  /** @type {typeof samples} */
  const gaps = samples.map(([iteration, value]) => [iteration, Math.abs(value - latest)]);
  return { title: "|Objective − latest|", samples: gaps.slice(0, -1) };
}
