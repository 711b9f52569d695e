// The coach's sentences, with each card drawn as a card.
/** @import { Child } from "./types" */
import { chips } from "./cards.js";
import { h } from "./dom.js";

const CARDS = /(\b[2-9ATJQK][CDHS](?: [2-9ATJQK][CDHS])*\b)/;

/** @type {(text: string) => Child} */
export const withCards = (text) =>
  text.split(CARDS).map((part, place) => (place % 2 ? chips(part.split(" ")) : part));

/** @param {string[]} why The verdict, and then the reasons for it. */
export function reasons([verdict, ...rest]) {
  const item = (/** @type {string} */ text) => h("li", {}, withCards(text));
  return h("div", { class: "reasons" }, h("p", {}, withCards(verdict)), h("ul", {}, rest.map(item)));
}
