// The hands of the show, as far as they have been counted, and the look back at the last deal.
/** @import { Deal, Happening, State } from "./types" */
import { get } from "../parts/api.js";
import { counted, missed } from "../parts/counted.js";
import { button, dialog, fill, h } from "../parts/dom.js";
import { whose } from "../parts/felt.js";
import { isShow, settled } from "./state.js";

/** @type {(game: Deal, event: Pick<Happening, "seat" | "kind">) => string} */
const titleOf = (game, event) => `${whose(game, event.seat)} ${event.kind}`;

/** @type {(game: Deal, event: Happening, remark?: string) => ReturnType<typeof counted>} */
const row = (game, event, remark = "") =>
  counted(titleOf(game, event) + remark, { ...event, combinations: event.called }, game.starter ?? "");

/** @type {(event: Happening, said: number | undefined) => string} */
function verdict(event, said) {
  if (said === undefined) return event.muggins && `${event.muggins}.`;
  const short = event.points - said;
  if (!short) return "You counted it right.";
  return `You said ${said}: ${short > 0 ? `you missed ${short}` : `${-short} too many`}.`;
}

/** @type {(game: Deal, event: Happening, short: number) => void} */
function itemise(game, event, short) {
  const list = row(game, event).itemise(missed(event.combinations, short), event.combinations);
  const box = dialog("The count", h("div", { class: "look-back" }, h("div", { class: "felt" }, list)));
  box.querySelector("button")?.focus({ preventScroll: true }); // A line in focus would dim the other cards.
}

/** Rows stay in place once drawn, so that a phrase being pointed at stays lit. */
export function show() {
  const element = h("div", { class: "shown" });
  /** @type {Map<string, ReturnType<typeof counted>>} */
  let rows = new Map();

  /** @type {(state: State) => boolean} Returns whether more has been shown. */
  function render(state) {
    const before = element.textContent;
    const { game, told, said, counts } = state;
    const earlier = rows;
    rows = new Map();
    /** @type {(key: string, make: () => ReturnType<typeof counted>) => ReturnType<typeof counted>} */
    function place(key, make) {
      const made = earlier.get(`${game.deal} ${key}`) ?? make();
      rows.set(`${game.deal} ${key}`, made);
      return made;
    }
    for (const [index, event] of game.events.entries()) {
      if (!isShow(event) || index > told || (index === told && said === null)) continue;
      const made = place(String(index), () => row(game, event));
      if (index === told) made.sayUpTo(said ?? 0);
      else made.finish();
      const words = index < told ? verdict(event, counts?.[index]) : "";
      if (!words || made.note.hasChildNodes()) continue;
      const short = event.points - (counts?.[index] ?? event.pegged);
      const wrong = event.seat === game.seat && event.points > 0 && Boolean(short || event.muggins);
      const why = wrong && button("Show me", () => itemise(game, event, short), { class: "link" });
      fill(made.note, h("p", { role: "status" }, words, wrong && " ", why));
    }
    const due = settled(state) && game.to_claim;
    if (due) {
      const unsaid = { cards: due.cards, combinations: [], points: 0 };
      place(`due ${told}`, () => counted(titleOf(game, due), unsaid, game.starter ?? ""));
    }
    for (const left of settled(state) ? game.uncounted : []) {
      const made = place(`left ${left.kind} ${left.seat}`, () => row(game, left, ", not counted"));
      made.finish().classList.add("uncounted");
    }
    if ([...rows.keys()].join() !== [...earlier.keys()].join()) {
      fill(
        element,
        [...rows.values()].map((made) => made.element),
      );
    }
    return element.textContent !== before;
  }
  return { element, render };
}

/** @type {(game: Deal, event: Happening) => HTMLElement} */
export function logLine(game, event) {
  const words = isShow(event) ? [titleOf(game, event), event.muggins].filter(Boolean).join(". ") : event.text;
  const scoring = event.points > 0 || isShow(event);
  const points = scoring && h("b", {}, `+${event.pegged}`);
  return h("li", { class: scoring && "scoring" }, h("span", {}, words), points);
}

/** @param {string} id */
export async function lookBack(id) {
  const deal = await get(`games/${id}/last-deal`);
  const hands = deal.events.filter(isShow).map((event) => {
    const made = row(deal, event);
    fill(made.note, verdict(event, undefined));
    return made.itemise(new Map(), event.combinations);
  });
  const play = deal.events.filter((event) => !isShow(event) && event.kind !== "discard");
  const box = dialog(
    `Deal ${deal.deal}`,
    h(
      "div",
      { class: "look-back" },
      h("div", { class: "felt" }, hands),
      h(
        "ol",
        { class: "log" },
        play.map((event) => logLine(deal, event)),
      ),
    ),
  );
  box.querySelector("button")?.focus({ preventScroll: true }); // A phrase in focus would dim its hand.
}
