// A result as files, and a problem as a command.
import { constraintRows } from "../common/constraints.js";
import { make } from "../common/dom.js";
import { entryNames, flatten } from "../common/problem.js";

/** @param {Result} result */
export function variableRows({ variables, standard_errors: errors, bound_multipliers: multipliers }) {
  return Object.entries(variables ?? {}).flatMap(([name, shaped]) => {
    const [values, ownErrors, ownMultipliers] = [shaped, errors?.[name], multipliers?.[name]].map(flatten);
    return entryNames(name, shaped).map((label, i) => ({
      label,
      value: values[i],
      error: ownErrors[i],
      multiplier: ownMultipliers[i],
    }));
  });
}

/** A spreadsheet would run text that begins like a formula, and round text that looks like a number or a date.
 * @param {string | number | null | undefined} cell */
function csvCell(cell) {
  if (typeof cell !== "string") return Number.isFinite(cell) ? String(cell) : "";
  return `"${/^\P{L}/u.test(cell) ? "'" : ""}${cell.replaceAll('"', '""')}"`;
}

/** @param {Result} result @param {Problem | undefined} problem */
export function toCsv(result, problem) {
  const facts = /** @type {const} */ (["name", "status", "message", "method", "objective", "iterations"]);
  const rows = [
    ["kind", "name", "value", "standard_error", "multiplier"],
    ...facts.filter((key) => key in result).map((key) => ["result", key, result[key], null, null]),
    ...variableRows(result).map(({ label, value, error, multiplier }) => ["variable", label, value, error, multiplier]),
    ...constraintRows(result, problem).map(({ label, value, multiplier }) => [
      "constraint",
      label,
      value,
      null,
      multiplier,
    ]),
  ];
  return `\uFEFF${rows.map((cells) => cells.map(csvCell).join(",")).join("\r\n")}\r\n`; // The mark tells Excel it is UTF-8.
}

/** A quoted here-document needs no escapes, and no line of JSON can end it. @param {string} text @param {boolean} needsToken */
export function toCurl(text, needsToken) {
  const address = new URL("v1/solve", location.href).href.replaceAll("'", "%27");
  const token = needsToken ? ' --oauth2-bearer "$NADIR_TOKEN"' : "";
  return `curl '${address}'${token} --data-binary @- <<'PROBLEM'\n${text.trim()}\nPROBLEM\n`;
}

/** @param {string} name @param {string} type @param {string} text */
export function download(name, type, text) {
  const href = URL.createObjectURL(new Blob([text], { type }));
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
