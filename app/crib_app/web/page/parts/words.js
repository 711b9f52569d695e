// The coach's sentences, with each card drawn as a card.
/** @import { Child } from "./types" */
import { chips } from "./cards.js";
import { h } from "./dom.js";

// Cards, with the punctuation that must stay on their line.
const CARDS = /(\(?\b[2-9ATJQK][CDHS](?: [2-9ATJQK][CDHS])*\b[).,:]*)/;

/** @param {string} text */
function drawn(text) {
  const [before, cards, after] = text.split(/(\w.*\w)/);
  return h("span", { class: "in-words" }, before, chips(cards.split(" ")), after);
}

/** @type {(text: string) => Child} */
const withCards = (text) => text.split(CARDS).map((part, place) => (place % 2 ? drawn(part) : part));

/** @param {string[]} why The verdict, and then the reasons for it. */
export function reasons([verdict, ...rest]) {
  const item = (/** @type {string} */ text) => h("li", {}, withCards(text));
  return h("div", { class: "reasons" }, h("p", {}, withCards(verdict)), h("ul", {}, rest.map(item)));
}
