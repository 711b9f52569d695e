// The deck as buttons, with a prompt for the card that comes next.
/** @import { Entry } from "../contract" */
import { cardName, chips } from "../parts/cards.js";
import { button, fill, h } from "../parts/dom.js";
import { nameOf } from "../parts/felt.js";

/** @typedef {[string, (() => unknown) | null] | false} Choice A label, and an action. With none, it is disabled. */

export const DECK = [..."SHCD"].flatMap((suit) => [..."A23456789TJQK"].map((rank) => rank + suit));

/** @type {(entry: Entry, names?: string[]) => string} What an answer from `api/entry` asks for. */
export function promptFor(entry, names) {
  const { players } = entry.form;
  const thrown = players === 2 ? "the two cards" : "the card";
  const who = nameOf({ players, seat: 0, names }, entry.seat).replace(/^(You|Opponent)$/, (word) =>
    word === "You" ? "you" : "your opponent",
  );
  const prompts = {
    hand: `Click your cards: ${entry.hand.length} of ${players === 2 ? 6 : 5} so far.`,
    discards: `Click ${thrown} that you threw.`,
    starter: "Click the starter.",
    plays: `${entry.count ? `The count is ${entry.count}. ` : ""}What did ${who} ${entry.count ? "lay" : "lead"}?`,
  };
  if (entry.field) return prompts[entry.field];
  return entry.over ? "The game is over." : "The play is over.";
}

/** @param {(card: string) => unknown} onpick */
export function picker(onpick) {
  const prompt = h("p", { class: "prompt", role: "status" });
  const actions = h("div", { class: "actions" });
  const buttons = DECK.map((text) =>
    h("button", { type: "button", "aria-label": cardName(text), onclick: () => pick(text) }, chips([text])),
  );
  const deck = h("div", { class: "deck-grid", role: "group", "aria-label": "The deck", onkeydown }, buttons);
  /** @type {string[]} */
  let open = [];
  /** @param {string} text */
  const isOpen = (text) => open.includes(text);

  // They stay focusable, so that the arrows can cross those that are out.
  /** @param {string} text */
  const pick = (text) => isOpen(text) && onpick(text);

  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    const move = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -13, ArrowDown: 13 }[event.key];
    const place = buttons.indexOf(/** @type {HTMLButtonElement} */ (event.target));
    const next = move && buttons.at((place + move) % buttons.length);
    if (!next) return;
    event.preventDefault();
    for (const each of buttons) each.tabIndex = each === next ? 0 : -1;
    next.focus();
  }

  /** @type {(words: string, cards: string[], choices: Choice[]) => void} */
  function update(words, cards, choices) {
    open = cards;
    prompt.textContent = words;
    for (const [place, each] of buttons.entries()) each.ariaDisabled = String(!cards.includes(DECK[place]));
    const shown = choices.filter((choice) => choice !== false);
    fill(
      actions,
      shown.map(([label, action]) => button(label, () => action?.(), { disabled: !action })),
    );
  }

  for (const [place, each] of buttons.entries()) each.tabIndex = place ? -1 : 0;
  const element = h(
    "section",
    { class: "panel picker" },
    h("div", { class: "asking" }, prompt, actions),
    deck,
  );
  update("", [], []);
  return { element, update, isOpen };
}

/**
 * Runs actions one after another, so that quick clicks all count, in their order.
 * @type {(holder: HTMLElement) => (action: () => unknown) => Promise<void>}
 */
export function inTurn(holder) {
  /** @type {Promise<unknown>} */
  let last = Promise.resolve();
  return (action) => {
    const done = last.then(async () => {
      holder.ariaBusy = "true";
      try {
        await action();
      } finally {
        holder.ariaBusy = null;
      }
    });
    last = done.catch(() => {});
    return done;
  };
}
