// Every call that the dashboard makes. Paths are relative, so that it also works under a proxy's prefix.
import { currentToken, replaceToken } from "../shell/token.js";
import { parseJson } from "./problem.js";

const LONGEST_SILENCE_MS = 20_000;
const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 4000;
const LONGEST_TURN_MS = 8;

export class Refusal extends Error {
  /** @param {Fault} fault */
  constructor(fault) {
    super(fault.detail);
    this.fault = fault;
  }
}

/** @param {number} milliseconds */
export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** @param {unknown} error */
export const isAbort = (error) => error instanceof DOMException && error.name === "AbortError";

/** What to tell the user of a failed call. Anything else is a bug, and is thrown on. @param {unknown} error */
export function faultOf(error) {
  if (error instanceof Refusal) return error.fault;
  throw error;
}

/** @param {unknown} error @returns {never} */
function throwUnreachable(error) {
  throw isAbort(error) ? error : new Refusal({ code: "unreachable", detail: "The daemon can't be reached." });
}

/** @param {string} method @param {string} path @param {string} [body] @param {AbortSignal} [signal] */
async function send(method, path, body, signal) {
  for (;;) {
    const token = currentToken();
    const headers = new Headers(token ? { Authorization: `Bearer ${token}` } : {});
    const response = await fetch(path, { method, body, headers, signal }).catch(throwUnreachable);
    const { ok, status } = response;
    if (ok) return response;
    const fromProxy = { code: "unreachable", status, detail: `The server answered with status ${status}.` };
    const fault = await response.json().catch(() => fromProxy);
    if (fault.code !== "unauthorized") throw new Refusal(fault);
    await replaceToken(token);
  }
}

/** @param {Parameters<typeof send>} request */
const call = async (...request) => (await send(...request)).json().catch(throwUnreachable);

/** @param {string} id */
const jobPath = (id) => `v1/jobs/${encodeURIComponent(id)}`;

/** @returns {Promise<Catalogue>} */
export async function readCatalogue() {
  const [methods, examples] = await Promise.all(
    ["v1/methods", "dashboard/editor/examples.json"].map((path) => call("GET", path)),
  );
  return { ...methods, examples };
}

/** @param {Problem[]} problems @param {AbortSignal} signal @returns {Promise<(Result | Fault)[]>} */
export const solveAll = (problems, signal) => call("POST", "v1/solve", JSON.stringify(problems), signal);

/** @param {object} request @param {AbortSignal} [signal] @returns {Promise<Evaluation>} */
export const evaluate = (request, signal) => call("POST", "v1/evaluate", JSON.stringify(request), signal);

/**
 * Evaluates a problem at its start. It goes as typed, so that the daemon judges the text itself.
 * @param {string} text @param {AbortSignal} [signal] @returns {Promise<Evaluation>}
 */
export async function survey(text, signal) {
  const isMalformed = parseJson(text) === undefined; // Then it goes bare, and the fault's line and column are its own.
  try {
    return await call("POST", "v1/evaluate", isMalformed ? text : `{"hessian": false, "problem": ${text}}`, signal);
  } catch (error) {
    const { pointer, ...rest } = faultOf(error);
    throw new Refusal({ ...rest, pointer: pointer?.replace(/^\/problem/, "") });
  }
}

/** @param {string} text @returns {Promise<Job[]>} One job, or those of an array or a sweep. */
export const submit = async (text) => [await call("POST", "v1/jobs", text)].flat();

/** @param {string} id @param {AbortSignal} [signal] @returns {Promise<Job>} */
export const readJob = (id, signal) => call("GET", jobPath(id), undefined, signal);

/** @param {string} id @returns {Promise<Job>} */
export const cancelJob = (id) => call("POST", `${jobPath(id)}/cancel`);

/** @param {string} id */
export const deleteJob = (id) => send("DELETE", jobPath(id));

/** @param {Record<string, string>} query @param {AbortSignal} signal @returns {Promise<{jobs: Job[], next: ?string}>} */
export const listJobs = (query, signal) => call("GET", `v1/jobs?${new URLSearchParams(query)}`, undefined, signal);

/** @param {AbortSignal} signal @returns {Promise<Load>} */
export const readLoad = (signal) => call("GET", "v1/status", undefined, signal);

/** The problem as submitted, or "" if it has more than `mostBytes`. @param {string} id */
export async function readProblem(id, mostBytes = Infinity) {
  const response = await send("GET", `${jobPath(id)}/problem`);
  if (Number(response.headers.get("Content-Length")) <= mostBytes) return response.text().catch(throwUnreachable);
  await response.body?.cancel();
  return "";
}

/** Yields the lines of a stream in batches, until it ends or falls silent. @param {ReadableStream} body */
async function* readLines(body) {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let partial = "";
  let turnBegan = performance.now();
  for (;;) {
    const watchdog = setTimeout(() => reader.cancel(), LONGEST_SILENCE_MS);
    const { value, done } = await reader
      .read()
      .catch(throwUnreachable)
      .finally(() => clearTimeout(watchdog));
    if (done) return;
    const lines = value.split("\n");
    lines[0] = partial + lines[0];
    partial = lines.pop() ?? "";
    yield lines.filter(Boolean);
    if (performance.now() - turnBegan > LONGEST_TURN_MS) {
      await pause(0); // A flood of events must leave the browser time to paint.
      turnBegan = performance.now();
    }
  }
}

/**
 * Delivers each of a job's events once and in order, across dropped connections and restarts of the daemon.
 * @param {string} id
 * @param {{onEvent: (event: JobEvent) => void, onConnection: (connected: boolean) => void}} listener
 * @param {AbortSignal} signal
 */
export async function follow(id, { onEvent, onConnection }, signal) {
  let query = "";
  for (let delay = FIRST_RETRY_MS; ; delay = Math.min(2 * delay, LONGEST_RETRY_MS)) {
    try {
      const { body, status } = await send("GET", `${jobPath(id)}/events${query}`, undefined, signal);
      if (!body || status === 204) return;
      onConnection(true);
      delay = FIRST_RETRY_MS;
      for await (const lines of readLines(body)) {
        signal.throwIfAborted();
        for (const line of lines) {
          const event = /** @type {JobEvent} */ (JSON.parse(line));
          query = `?after=${event.seq}`;
          onEvent(event);
          if (event.event === "result" || event.event === "error") return;
        }
      }
    } catch (error) {
      const { status = 503 } = faultOf(error);
      if (status < 500 && status !== 429) throw error;
      onConnection(false);
    }
    await pause(delay);
  }
}
