// What the player can do now: their cards, the prompt, and the buttons under the hand.
/** @import { Actions, State } from "./types" */
import { button, h, sentence } from "../parts/dom.js";
import { discardPrompt, hand } from "../parts/felt.js";
import { waitingLine } from "./players.js";
import { friendsSeats } from "./seats.js";
import { inShow, settled, waitingFor } from "./state.js";

/** @param {State} state */
export function promptFor(state) {
  const { game } = state;
  if (state.offline) return "The table is not answering. Trying again…";
  if (game.fault) return sentence(`an agent could not move: ${game.fault}`);
  const asked = waitingFor(state);
  if (asked === "discard") return discardPrompt(game, game.cards_to_throw);
  if (asked === "lay") return "Your turn.";
  if (asked === "claim" || asked === "count") return "Your count?";
  return settled(state) && !state.sending ? waitingLine(game) : "";
}

/**
 * These elements stay in place, and are only shown or hidden, so that the focus stays too.
 * @param {Actions} act
 */
export function controls(act) {
  const cards = hand(act.pick);
  const buttons = {
    invite: button("Seats", act.seats),
    retry: button("Try again", act.retry, { class: "primary" }),
    hint: button("Hint", act.hint),
    skip: button("Skip", act.skip),
    discard: button("Discard", act.discard, { class: "primary" }),
    next: button("Next deal", act.next, { class: "primary" }),
  };
  const field = h("input", {
    type: "number",
    inputmode: "numeric",
    min: 0,
    max: 29,
    required: true,
    "aria-label": "Your count",
  });

  /** @param {Event} event */
  function onsubmit(event) {
    event.preventDefault();
    act.count(field.valueAsNumber);
  }
  const counting = h(
    "form",
    { class: "own-count", onsubmit },
    field,
    h("button", { class: "primary" }, "Count"),
  );
  const bar = h("div", { class: "actions moves-bar" }, Object.values(buttons), counting);

  /** @param {State} state */
  function render(state) {
    const { game, selected, hint } = state;
    const asked = waitingFor(state);
    cards.update(game.hand, {
      open: asked === "discard" ? game.hand : asked === "lay" ? game.legal : [],
      selected: game.asked === "discard" ? selected : null,
      dimmed: asked === "lay",
      best: hint === "coming" ? [] : hint?.moves[0].cards,
    });
    const absent = friendsSeats(game).filter(({ seat }) => !game.present.includes(seat));
    buttons.invite.hidden = Boolean(asked) || !absent.some(({ seat }) => game.waiting_for.includes(seat));
    buttons.retry.hidden = !game.fault;
    buttons.hint.hidden = !game.hints || inShow(state) || game.outcome !== null;
    buttons.hint.disabled = asked !== "discard" && asked !== "lay";
    buttons.discard.hidden = game.asked !== "discard";
    buttons.discard.disabled = asked !== "discard" || selected.length !== game.cards_to_throw;
    buttons.skip.hidden = !inShow(state) || settled(state) || asked === "count";
    buttons.next.hidden = game.asked !== "deal" || !settled(state);
    buttons.next.disabled = state.sending;
    counting.hidden = asked !== "count" && asked !== "claim";
    // What was typed for one count must not be offered for the next.
    if (field.dataset.event !== String(state.told)) field.value = "";
    field.dataset.event = String(state.told);
  }

  /** The button that Enter presses. */
  const main = () => [buttons.discard, buttons.next, buttons.skip].find((one) => !one.hidden);
  return { cards, bar, field, render, main };
}
