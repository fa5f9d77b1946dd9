// The fields for variables and options. Each writes straight into the problem, and leaves the judging to the daemon.
import { make, row, table } from "../common/dom.js";
import { declarationOf, declare, parseJson } from "../common/problem.js";

const MOST_VARIABLES = 100;
const KEYWORDS = ["for", "in", "if", "and", "or", "not"];
const CONSTANTS = ["pi", "e"]; // Unless declared. The daemon has no e, and explains that.
const NAME_OR_NUMBER = /[\d.]+(?:e[+-]?\d+)?|(\bfor\s+)?([\p{L}_][\p{L}\p{N}_]*)(\s*\()?/giu;

/** A number or an array if the text is one. Anything else is passed on as text, to be refused. @param {string} text */
function readValue(text) {
  const plain = text.trim().replaceAll("−", "-");
  if (plain === "") return undefined;
  if (Number.isFinite(Number(plain))) return Number(plain);
  return /^[[{]/.test(plain) ? (parseJson(plain) ?? plain) : plain;
}

/** @param {unknown} value */
const writeValue = (value) => (typeof value === "string" ? value : value === undefined ? "" : JSON.stringify(value));

/** @param {string} label @param {unknown} value @param {string} placeholder @param {(value: unknown) => void} onInput */
function valueField(label, value, placeholder, onInput) {
  const field = make("input", { "aria-label": label, value: writeValue(value), placeholder, spellcheck: "false" });
  field.addEventListener("input", () => onInput(readValue(field.value)));
  return field;
}

/** The names in the formulas that are not functions, loop names or data. @param {string[]} formulas @param {Problem} problem */
export function freeNames(formulas, problem) {
  const constants = CONSTANTS.filter((name) => !Object.hasOwn(problem.variables ?? {}, name));
  const taken = [...KEYWORDS, ...constants, ...Object.keys({ ...problem.data, ...problem.sweep })];
  const names = formulas.flatMap((formula) => {
    const words = [...formula.matchAll(NAME_OR_NUMBER)].filter(([, , name, isCall]) => name && !isCall);
    const loopNames = words.filter(([, isLoop]) => isLoop).map(([, , name]) => name);
    return words.map(([, , name]) => name).filter((name) => !loopNames.includes(name) && !taken.includes(name));
  });
  return [...new Set(names)];
}

/** @param {Record<string, unknown>} variables */
export function variableFields(variables) {
  const names = Object.keys(variables);
  if (names.length === 0) return make("p", { class: "hint" }, "Each name in the formula becomes a variable.");
  if (names.length > MOST_VARIABLES) return make("p", { class: "hint" }, "There are too many to list. Edit the JSON.");
  const rows = names.map((name) => {
    const declaration = { ...declarationOf(variables[name]) };
    const fields = /** @type {const} */ (["start", "lower", "upper"]).map((key, i) => {
      const field = valueField(`${name} ${key}`, declaration[key], ["0", "−∞", "∞"][i], (value) => {
        declaration[key] = value;
        variables[name] = declare(declaration);
      });
      field.dataset.pointer = `/variables/${name}/${key}`;
      return field;
    });
    const size = declaration.size === undefined ? "" : ` [${[declaration.size].flat().join(" × ")}]`;
    return row(make("code", {}, name, make("small", {}, size)), ...fields);
  });
  return table("Variables to solve for", ["Name", "Start", "Lower", "Upper"], make("tbody", {}, ...rows));
}

/** @param {string} name @param {unknown[]} choices @param {unknown} value @param {string} fallback @param {(value: unknown) => void} onInput */
function choiceField(name, choices, value, fallback, onInput) {
  const values = [...new Set([undefined, ...choices, value])];
  const labels = values.map((each) => (each === undefined ? fallback : String(each)));
  const field = make("select", { "aria-label": name }, ...labels.map((label) => make("option", {}, label)));
  field.selectedIndex = values.indexOf(value);
  field.addEventListener("input", () => onInput(values[field.selectedIndex]));
  return field;
}

/** @param {Problem} problem @param {string} name @param {Option} option @param {unknown} methodDefault */
export function optionField(problem, name, option, methodDefault) {
  /** @param {unknown} value */
  const onInput = (value) => {
    const given = Object.entries({ ...problem.options, [name]: value }).filter(([, each]) => each !== undefined);
    problem.options = given.length > 0 ? Object.fromEntries(given) : undefined;
  };
  const value = problem.options?.[name];
  const fallback = writeValue(methodDefault ?? option.default ?? undefined);
  const choices = option.type === "boolean" ? [true, false] : option.choices;
  const field = choices
    ? choiceField(name, choices, value, fallback ? `default (${fallback})` : "default", onInput)
    : valueField(name, value, fallback || "default", onInput);
  field.dataset.pointer = `/options/${name}`;
  return make("label", { class: "field", title: option.summary }, name, field);
}
