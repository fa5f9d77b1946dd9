// A table that may have a million rows, shown a batch at a time.
import { button, make, setText, table } from "./dom.js";
import { formatCount } from "./format.js";

const FIRST_BATCH = 12;
const LATER_BATCH = 500;

/**
 * @template Item
 * @param {string} label @param {(string | false)[]} headings @param {Item[]} items @param {(item: Item) => HTMLElement} show
 */
export function longTable(label, headings, items, show) {
  const body = make("tbody");
  /** @param {number} count */
  const extend = (count) => {
    body.append(...items.slice(body.rows.length, body.rows.length + count).map(show));
    more.hidden = body.rows.length === items.length;
    setText(more, `Show more (${formatCount(items.length - body.rows.length)} left)`);
  };
  const more = button("", () => extend(LATER_BATCH), "quiet");
  extend(FIRST_BATCH);
  return make("div", { class: "listing" }, table(label, headings, body), more);
}
