// Runs one method on a problem, for its path and its cost.
import { solveAll } from "../common/api.js";
import { flattenPoint } from "../common/problem.js";

/** Options that would make a run something other than one path from one start. */
export const SET_ASIDE = ["starts", "seed", "covariance", "trace", "progress_every", "progress_variables"];

/** Unless the problem sets its own. Every method gets the same. */
export const LIMITS = { time_limit: 10, max_iterations: 50_000 };

const MOST_ITERATIONS_TRACED = 2000;
const MOST_NUMBERS_TRACED = 200_000;
const QUICK_SECONDS = 0.005;
const QUICK_REPEATS = 5;

/** @typedef {Iteration & {point: number[], rejected?: number[]}} Step */
/** @typedef {{method: string, steps: Step[], result?: Result, seconds?: number, fault?: Fault}} Outcome */
/** @typedef {Outcome & {slot: number}} Run The slot gives its colour and its marker. */

/** @param {Result | Fault} answer @returns {answer is Result} */
const isResult = (answer) => "iterations" in answer;

/** @param {Problem} problem @param {Method} method @param {Catalogue} catalogue */
function optionsFor(problem, method, catalogue) {
  const isForOthers = (/** @type {string} */ name) => name in catalogue.options && !method.options.includes(name);
  const given = Object.entries(problem.options ?? {}).filter(
    ([name]) => !SET_ASIDE.includes(name) && !isForOthers(name),
  );
  return { ...LIMITS, ...Object.fromEntries(given) };
}

/**
 * Tracing would add to the time, so the path comes from runs of its own: they repeat the first exactly. One traces every
 * early iteration, and if there are more, another has the rest at the daemon's usual gaps.
 * @param {{problem: Problem, layout: Evaluation, catalogue: Catalogue}} setting
 * @param {Method} method @param {AbortSignal} signal @returns {Promise<Outcome>}
 */
export async function race({ problem, layout, catalogue }, method, signal) {
  const options = optionsFor(problem, method, catalogue);
  const variant = (/** @type {object} */ extra) => ({
    ...problem,
    method: method.name,
    options: { ...options, ...extra },
  });
  const [result] = await solveAll([variant({})], signal);
  if (!isResult(result)) return { method: method.name, steps: [], fault: result };

  const size = flattenPoint(layout.variables, layout.over).length;
  const dense = Math.min(MOST_ITERATIONS_TRACED, Math.ceil(MOST_NUMBERS_TRACED / size));
  const traced = { trace: true, progress_variables: true };
  const traces =
    result.iterations <= dense
      ? [{ ...traced, progress_every: 1 }]
      : [
          { ...traced, progress_every: 1, max_iterations: dense },
          { ...traced, max_iterations: result.iterations },
        ];
  const repeats = Array(result.seconds.solve < QUICK_SECONDS ? QUICK_REPEATS : 0).fill({});
  const answers = (await solveAll([...traces, ...repeats].map(variant), signal)).filter(isResult);

  /** @type {Step[]} */
  const steps = [];
  for (const event of answers.flatMap(({ trace }) => trace ?? [])) {
    if (event.iteration <= (steps.at(-1)?.iteration ?? -1) || event.iteration > result.iterations) continue;
    const rejected = event.trial && flattenPoint(event.trial, layout.over);
    steps.push({ ...event, point: flattenPoint(event.variables, layout.over), rejected });
  }
  const seconds = d3.min([result, ...answers.filter(({ trace }) => !trace)], (each) => each.seconds.solve);
  return { method: method.name, steps, result, seconds };
}

/** The index of the last step at or before an iteration. @param {Step[]} steps @param {number} iteration */
export const stepIndex = (steps, iteration) =>
  d3.bisector((/** @type {Step} */ step) => step.iteration).right(steps, iteration) - 1;
