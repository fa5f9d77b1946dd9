// Jobs: the live list, and the daemon's load.
import { cancelJob, faultOf, listJobs, pause, readLoad } from "../common/api.js";
import {
  addressOf,
  badge,
  button,
  figure,
  fill,
  Latest,
  make,
  row,
  segments,
  setText,
  table,
  toast,
} from "../common/dom.js";
import { formatAge, formatCount, formatObjective, titleOf } from "../common/format.js";
import { nameOf, remove, rerun, watchAddress } from "./actions.js";

const PAGE_SIZE = 20;
const POLL_MS = 1000;
const STATES = ["all", "queued", "running", "done", "cancelled", "failed"];
const HEADINGS = ["Name", "State", "Method", "Iterations", "Objective", "Age"];

/** A row is made once and updated in place, so that it keeps the keyboard's focus. @param {Job} first @param {() => void} refresh */
function jobRow(first, refresh) {
  /** @param {(job: Job) => Promise<unknown>} action */
  const then = (action) => () => action(first).finally(refresh);
  const cancel = button(
    "Cancel",
    then(({ id }) => cancelJob(id)),
    "quiet",
  );
  const actions = make(
    "div",
    {},
    cancel,
    button(
      "Rerun",
      then(async (job) => toast(`Queued again as ${(await rerun(job)).length > 1 ? "its whole sweep" : "a new job"}.`)),
      "quiet",
    ),
    button("Delete", then(remove), "quiet"),
  );
  const name = make("a", { href: watchAddress(first), title: nameOf(first) }, nameOf(first));
  const element = row(name, "", "", "", "", "", actions);
  const [, state, ...cells] = element.cells;
  /** @param {Job} job */
  const update = ({ result, progress, created, ...job }) => {
    const word = job.state === "done" && result ? result.status : job.state;
    if (state.querySelector("span")?.dataset.word !== word) fill(state, badge(word));
    const iterations = result?.iterations ?? progress?.iteration;
    setText(cells[0], result ? titleOf(result.method) : "–");
    setText(cells[1], iterations === undefined ? "–" : formatCount(iterations));
    setText(cells[2], formatObjective((result ?? progress)?.objective));
    setText(cells[3], formatAge(created));
    cells[3].title = created;
    cancel.hidden = job.state !== "queued" && job.state !== "running";
  };
  return { element, update };
}

export class JobsView {
  #state = "all";
  /** Of each page up to this one; the first has none. @type {string[]} */ #cursors = [];
  /** @type {string | null} */ #next = null;
  /** @type {Map<string, ReturnType<typeof jobRow>>} */ #rows = new Map();
  /** @type {AbortSignal | undefined} */ #visit;
  #polling = new Latest();
  #load = make("dl", { class: "figures card" });
  #filter = segments("State", STATES, (state) => (location.hash = addressOf("jobs", state === "all" ? {} : { state })));
  #body = make("tbody");
  #notice = make("p", { class: "empty optional", role: "status" });
  #page = make("span", { class: "hint" });
  #newer = button("Newer", () => this.#turnTo(this.#cursors.slice(0, -1)));
  #older = button("Older", () => this.#next && this.#turnTo([...this.#cursors, this.#next]));
  element = make(
    "div",
    { class: "page jobs stack" },
    this.#load,
    make(
      "section",
      { class: "card stack" },
      make("div", { class: "bar" }, make("h2", {}, "Jobs"), this.#filter.element),
      table("Jobs", [...HEADINGS, make("span", { class: "unseen" }, "Actions")], this.#body),
      this.#notice,
      make("footer", {}, this.#page, this.#newer, this.#older),
    ),
  );

  /** @param {URLSearchParams} parameters @param {AbortSignal} signal */
  enter(parameters, signal) {
    this.#visit = signal;
    this.#state = parameters.get("state") ?? "all";
    this.#filter.press(this.#state);
    this.#turnTo([]);
  }

  /** @param {string[]} cursors */
  #turnTo(cursors) {
    this.#cursors = cursors;
    this.#next = null;
    this.#poll();
  }

  async #poll() {
    const signal = this.#polling.begin(this.#visit);
    for (; !signal.aborted; await pause(POLL_MS)) {
      if (document.hidden) continue;
      await this.#refresh(signal).catch((error) => setText(this.#notice, `${faultOf(error).detail} Trying again…`));
    }
  }

  /** @param {AbortSignal} signal */
  async #refresh(signal) {
    const cursor = this.#cursors.at(-1);
    const query = {
      limit: String(PAGE_SIZE),
      ...(this.#state !== "all" && { state: this.#state }),
      ...(cursor && { cursor }),
    };
    const [load, { jobs, next }] = await Promise.all([readLoad(signal), listJobs(query, signal)]);
    this.#showLoad(load);
    this.#showJobs(jobs);
    this.#next = next;
    this.#newer.disabled = !cursor;
    this.#older.disabled = !next;
    setText(this.#page, `Page ${this.#cursors.length + 1}`);
    const none =
      this.#state === "all" ? "No jobs. Solve a problem, or post one to /v1/jobs." : `No ${this.#state} jobs.`;
    setText(this.#notice, jobs.length > 0 ? "" : none);
  }

  /** @param {Load} load */
  #showLoad({ workers, busy_workers: busy, queued_solves: solves, queued_jobs: queued, running_jobs: running }) {
    const count = (/** @type {number | null} */ value) => (value === null ? "–" : formatCount(value));
    fill(
      this.#load,
      figure("Busy workers", `${busy} of ${workers}`),
      figure("Running jobs", count(running)),
      figure("Queued jobs", count(queued)),
      figure("Queued requests", count(solves)),
    );
  }

  /** @param {Job[]} jobs */
  #showJobs(jobs) {
    const rows = new Map(jobs.map((job) => [job.id, this.#rows.get(job.id) ?? jobRow(job, () => this.#poll())]));
    for (const [id, { element }] of this.#rows) if (!rows.has(id)) element.remove();
    [...rows.values()].forEach(({ element, update }, i) => {
      update(jobs[i]);
      if (this.#body.rows[i] !== element) this.#body.insertBefore(element, this.#body.rows[i] ?? null);
    });
    this.#rows = rows;
  }
}
