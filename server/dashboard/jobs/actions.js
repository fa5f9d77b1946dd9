// What the list and the job's own page both do with a job.
import { deleteJob, readProblem, submit } from "../common/api.js";
import { addressOf, dialog, make } from "../common/dom.js";
import { ownProblem } from "../common/problem.js";

/** @param {Job} job */
export const nameOf = ({ name, id, index }) =>
  (name?.trim() ? name : `Job ${id.slice(-6)}`) + (index === undefined ? "" : ` [${index}]`);

/** @param {Job} job */
export const watchAddress = (job) => addressOf("watch", { job: job.id });

/** @param {Job} job */
export const rerun = async (job) => submit(ownProblem(await readProblem(job.id), job));

/** Asks first, and says whether it is gone. @param {Job} job */
export async function remove(job) {
  const answer = await dialog(
    "Delete this job?",
    make("p", {}, make("strong", {}, make("bdi", {}, nameOf(job))), " and its result will be gone for good."),
    make("footer", {}, make("button", {}, "Keep"), make("button", { class: "danger", value: "delete" }, "Delete")),
  );
  if (answer === "delete") await deleteJob(job.id);
  return answer === "delete";
}
