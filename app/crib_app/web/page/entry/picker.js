// The deck as buttons, with a prompt for the card that comes next.
import { cardName, chips } from "../parts/cards.js";
import { button, fill, h } from "../parts/dom.js";
import { nameOf } from "../parts/felt.js";

const DECK = [..."SHCD"].flatMap((suit) => [..."A23456789TJQK"].map((rank) => rank + suit));

/** What an answer from `api/entry` asks for. */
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
  return prompts[entry.field] ?? (entry.over ? "The game is over." : "The play is over.");
}

export function picker(onpick) {
  const prompt = h("p", { class: "prompt", role: "status" });
  const actions = h("div", { class: "actions" });
  const buttons = DECK.map((text) =>
    h("button", { type: "button", "aria-label": cardName(text), onclick: () => pick(text) }, chips([text])),
  );
  const deck = h("div", { class: "deck-grid", role: "group", "aria-label": "The deck", onkeydown }, buttons);
  let open = [];

  // They stay focusable, so that the arrows can cross those that are out.
  const pick = (text) => open.includes(text) && onpick(text);

  function onkeydown(event) {
    const move = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -13, ArrowDown: 13 }[event.key];
    const next = move && buttons.at((buttons.indexOf(event.target) + move) % buttons.length);
    if (!next) return;
    event.preventDefault();
    for (const each of buttons) each.tabIndex = each === next ? 0 : -1;
    next.focus();
  }

  /** `choices` are [label, action], and one with no action is shown disabled. */
  function update(words, cards, choices) {
    open = cards;
    prompt.textContent = words;
    for (const [place, each] of buttons.entries()) each.ariaDisabled = String(!cards.includes(DECK[place]));
    const made = ([label, action]) => button(label, action, { disabled: !action });
    fill(actions, choices.filter(Boolean).map(made));
  }

  for (const [place, each] of buttons.entries()) each.tabIndex = place ? -1 : 0;
  const element = h(
    "section",
    { class: "panel picker" },
    h("div", { class: "asking" }, prompt, actions),
    deck,
  );
  return { element, update };
}

/** Runs actions one after another, so that quick clicks all count, in their order. */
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
