// The tables of a result.
import { CONSTRAINT_HEADINGS, constraintRows, showConstraint } from "../common/constraints.js";
import { make, row } from "../common/dom.js";
import { formatCount, formatNumber, formatObjective } from "../common/format.js";
import { flatten } from "../common/problem.js";
import { longTable } from "../common/rows.js";
import { variableRows } from "./export.js";

const MOST_COORDINATES = 6;

/** @param {Result} result */
function variableTable(result) {
  const hasErrors = Boolean(result.standard_errors);
  const rows = variableRows(result);
  const hasBounds = rows.some(({ multiplier }) => multiplier);
  const headings = ["Variable", "Value", hasErrors && "Standard error", hasBounds && "Bound multiplier"];
  return longTable("Variables", headings, rows, ({ label, value, error, multiplier }) =>
    row(
      make("code", {}, label),
      make("span", { title: value }, formatNumber(value, 10)),
      hasErrors && formatNumber(error, 4),
      hasBounds && formatNumber(multiplier, 4),
    ),
  );
}

/** @param {NonNullable<Result["optima"]>} optima */
const optimaTable = (optima) =>
  longTable("Distinct optima", ["Optimum", "Objective", "Starts"], optima, ({ variables, objective, starts }) => {
    const entries = Object.values(variables).flatMap(flatten);
    const shown = entries.slice(0, MOST_COORDINATES).map((entry) => formatNumber(entry));
    const point = `(${shown.join(", ")}${entries.length > shown.length ? ", …" : ""})`;
    return row(point, formatObjective(objective), formatCount(starts));
  });

/** @param {Result} result @param {Problem | undefined} problem */
export function resultTables(result, problem) {
  const constraints = constraintRows(result, problem);
  return [
    result.variables && variableTable(result),
    constraints.length > 0 && longTable("Constraints", CONSTRAINT_HEADINGS, constraints, showConstraint),
    result.optima?.length ? optimaTable(result.optima) : null,
  ].map((each) => each && make("section", { class: "card" }, each));
}
