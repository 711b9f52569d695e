// The deal that is being entered, on its felt.
/** @import { Entry } from "../contract" */
import { card } from "../parts/cards.js";
import { h } from "../parts/dom.js";
import { scoreLine } from "../parts/ending.js";
import { centre } from "../parts/felt.js";
import { notedChips } from "../parts/scoresheet.js";

/** @type {(entry: Entry, names: string[]) => HTMLElement} */
export function dealSoFar(entry, names) {
  const { players, dealer } = entry.form;
  const own_crib = dealer % (players === 3 ? 3 : 2) === 0;
  const scene = { ...entry, players, seat: 0, dealer, own_crib, names };
  const thrown = entry.discards.length > 0 && h("span", {}, "You threw ", notedChips(entry.discards));
  // A reopened deal may have ranks with no suits, which cannot be drawn as cards.
  const drawable = [...entry.hand, entry.starter ?? "AS", ...entry.plays.map(([, text]) => text)].every(
    (text) => text.length === 2,
  );
  const cards = drawable
    ? [
        h("div", { class: "centre" }, centre(scene)),
        h(
          "div",
          { class: "hand" },
          entry.hand.map((text) => card(text)),
        ),
      ]
    : h("p", { class: "standing" }, h("span", {}, "You hold ", notedChips(entry.hand)));
  const standing = h(
    "p",
    { class: "standing" },
    h("span", {}, "Scores ", h("b", {}, scoreLine(scene))),
    thrown,
  );
  return h("div", { class: "felt position" }, standing, cards);
}
