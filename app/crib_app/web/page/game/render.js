// The game screen's elements, and `render`, which makes them show a state.
/** @import { Actions, Snapshot, State } from "./types" */
import { isGuest } from "../parts/api.js";
import { board } from "../parts/board.js";
import { button, fill, h, redraw, sentence } from "../parts/dom.js";
import { centre, discardPrompt, hand, nameOf } from "../parts/felt.js";
import { analysisLink, movesTable } from "../parts/moves.js";
import { remember, settings, tick } from "../parts/settings.js";
import { finale } from "./finale.js";
import { cutCards, dealLine, plate, waitingLine } from "./players.js";
import { friendsSeats } from "./seats.js";
import { logLine, show } from "./show.js";
import { pile, settled, showing, waitingFor } from "./state.js";
import { lesson } from "./tutor.js";

/** Where the board lies across the top, and not down the side. */
export const portrait = matchMedia("(max-width: 900px) and (orientation: portrait)");

/** @type {(root: HTMLElement, first: Snapshot, act: Actions) => {render(state: State): void, press(index: number): void, focus(): void, main(): HTMLElement | undefined}} */
export function gameScreen(root, first, act) {
  const part = (name) => h("div", { class: name });
  const [rail, others, own, table, ending] = ["rail", "others", "near", "centre", "finale"].map(part);
  const [cards, hands] = [hand(act.pick), show()];
  const [call, prompt] = ["call", "prompt"].map((name) => h("p", { class: name, role: "status" }));
  const teaching = h("span");
  const stop = button("×", () => remember({ explain: false }), {
    "aria-label": "Stop explaining",
    title: "Stop explaining",
  });
  const teacher = h("p", { class: "lesson" }, teaching, stop);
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
  const onsubmit = (event) => {
    event.preventDefault();
    act.count(field.valueAsNumber);
  };
  const counting = h(
    "form",
    { class: "own-count", onsubmit },
    field,
    h("button", { class: "primary" }, "Count"),
  );
  const cloth = h("div", { class: "cloth" }, table, hands.element);
  const felt = h(
    "section",
    { class: "felt", "aria-label": "The table" },
    others,
    h("div", { class: "middle" }, ending, cloth, teacher),
    h("div", { class: "words" }, call, prompt),
    cards.element,
    own,
    h("div", { class: "actions moves-bar" }, Object.values(buttons), counting),
  );
  const coach = h("section", { class: "panel coach", "aria-label": "Hint" });
  const [heading, log, shuffle] = [h("h2"), h("ol", { class: "log" }), h("details", { class: "shuffle" })];
  const menu = {
    lookBack: button("Last deal", act.lookBack, { class: "link" }),
    seats: button("Friends’ seats", act.seats, { class: "link" }),
    resign: button("Resign", act.resign, { class: "link" }),
  };
  const links = h("div", { class: "actions menu" }, Object.values(menu), tick("sound", "Sound"));
  fill(root, rail, felt, coach, h("aside", { class: "panel deal" }, heading, links, log, shuffle));
  let pegBoard = board(first, !portrait.matches);

  /** @param {State} state */
  function renderTable(state) {
    const { game, told, fresh } = state;
    const [latest, laid] = [game.events[told - 1], pile(state)];
    const inShow = showing(state) || (settled(state) && game.to_claim !== null);
    const over = game.outcome !== null && settled(state);
    redraw(rail, portrait.matches, () => {
      pegBoard = board(game, !portrait.matches);
      return pegBoard.element;
    });
    pegBoard.place(game.pegs[told]);
    const left = game.names.slice(1).map((_, places) => (game.seat + places + 1) % game.players);
    const seen = [game.deal, told, settled(state), game.step, game.names, game.present, game.people];
    others.dataset.seats = String(left.length);
    redraw(others, seen, () => left.map((seat) => plate(state, seat)));
    redraw(own, seen, () => plate(state, game.seat));
    redraw(table, [game.deal, laid.plays, laid.count_start, laid.starter, game.discards, game.names], () => {
      const cutting = !laid.starter && game.cuts.length > 0;
      return centre({ ...game, ...laid }, fresh && latest?.kind, cutting ? cutCards(game) : null);
    });
    felt.classList.toggle("showing", inShow);
    felt.classList.toggle("over", over);
    hands.render(state);
    redraw(ending, over && [game.match], () => over && finale(game));
    const spoken = latest?.call && `${nameOf(game, latest.seat)}: “${sentence(latest.call)}”`;
    say(call, spoken || (latest && latest.kind !== "discard" ? latest.text : dealLine(game)));
    call.classList.toggle("scoring", latest?.points > 0);
    teacher.hidden = !settings.explain;
    say(teaching, lesson(state));
  }

  /** @param {State} state */
  function renderControls(state) {
    const { game, selected, hint } = state;
    const [asked, inShow] = [waitingFor(state), felt.classList.contains("showing")];
    const choosing = asked === "discard" || asked === "lay";
    cards.update(game.hand, {
      open: asked === "discard" ? game.hand : asked === "lay" ? game.legal : [],
      selected: game.asked === "discard" ? selected : null,
      dimmed: asked === "lay",
      best: hint === "coming" ? [] : hint?.moves[0].cards,
    });
    const absent = (seat) => game.people[seat] && !game.present.includes(seat) && seat !== game.seat;
    say(prompt, promptFor(state));
    buttons.invite.hidden = isGuest() || Boolean(asked) || !game.waiting_for.some(absent);
    buttons.retry.hidden = !game.fault;
    buttons.hint.hidden = !game.hints || inShow || game.outcome !== null;
    buttons.hint.disabled = !choosing;
    buttons.discard.hidden = game.asked !== "discard";
    buttons.discard.disabled = asked !== "discard" || selected.length !== game.cards_to_throw;
    buttons.skip.hidden = !inShow || settled(state) || asked === "count";
    buttons.next.hidden = game.asked !== "deal" || !settled(state);
    buttons.next.disabled = state.sending;
    counting.hidden = asked !== "count" && asked !== "claim";
    root.dataset.waiting = asked ?? "";
    root.dataset.step = String(game.step);
  }

  /** @param {State} state */
  function renderSide({ game, told, hint }) {
    coach.hidden = !hint;
    redraw(coach, hint, () => [
      h("h2", {}, "Hint", button("×", act.closeHint, { class: "quiet", "aria-label": "Close the hint" })),
      hint === "coming" && h("p", { class: "muted", role: "status" }, "Thinking…"),
      hint && hint !== "coming" && [movesTable(game, hint.moves), analysisLink(hint.form)],
    ]);
    const inMatch = game.match && game.match.best_of > 1 && `Game ${game.match.number}, deal ${game.deal}`;
    const terms = [inMatch && `best of ${game.match?.best_of}`, game.muggins && "muggins"].filter(Boolean);
    redraw(heading, game.deal, () => [
      inMatch || `Deal ${game.deal}`,
      " ",
      h("small", { class: "muted" }, terms.join(", ")),
    ]);
    menu.lookBack.hidden = game.deal === 1 || game.asked === "deal";
    menu.seats.hidden = isGuest() || !friendsSeats(game).length;
    menu.resign.hidden = game.outcome !== null;
    const lines = () => [
      h("li", {}, dealLine(game)),
      game.events.slice(0, told).map((event) => logLine(game, event)),
    ];
    if (redraw(log, [game.deal, told, game.names], lines)) log.scrollTop = log.scrollHeight;
    redraw(shuffle, game.seed, () => shuffleNotes(game));
  }

  // Only the cloth scrolls, to keep the hand being counted in view. The page stays where it is.
  function followTheCount() {
    cloth.scrollTop = hands.element.querySelector(".uncounted") ? 0 : cloth.scrollHeight;
  }
  new ResizeObserver(followTheCount).observe(cloth);

  let [counted, asked] = ["", ""];

  /** @param {State} state */
  function render(state) {
    renderTable(state);
    renderControls(state);
    renderSide(state);
    const now = `${state.told} ${state.said} ${hands.element.childElementCount}`;
    if (now !== counted) followTheCount();
    // The stream may skip from one turn to the next, and the card that had the focus is then gone.
    const question = `${root.dataset.waiting} ${state.game.hand} ${counting.hidden || state.told}`;
    if (now !== counted) field.value = "";
    if (question !== asked) focus();
    [counted, asked] = [now, question];
  }

  const main = () =>
    [buttons.discard, buttons.next, buttons.skip].find((one) => !one.hidden) ??
    ending.querySelector("a") ??
    undefined;

  function focus() {
    const { waiting } = root.dataset;
    if (!waiting || document.querySelector("dialog[open]")) return;
    if (waiting === "discard" || waiting === "lay") cards.focus();
    else (counting.hidden ? main() : field)?.focus({ preventScroll: true });
  }
  return { render, press: cards.press, focus, main };
}

/** @param {State} state */
function promptFor(state) {
  const { game } = state;
  if (state.offline) return "The table is not answering. Trying again…";
  if (game.fault) return sentence(`an agent could not move: ${game.fault}`);
  const asked = waitingFor(state);
  if (asked === "discard") return discardPrompt(game, game.cards_to_throw);
  if (asked === "lay") return "Your turn.";
  if (asked === "claim" || asked === "count") return "Your count?";
  return settled(state) && !state.sending ? waitingLine(game) : "";
}

// Screen readers speak a status each time it is set, so set it only when it changes.
function say(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** @param {Snapshot} game */
function shuffleNotes(game) {
  if (!game.seed_hash) return h("summary", {}, "This record has no seed");
  const code = (text) => h("code", {}, text);
  const fixed = game.rematch
    ? "These deals come from the seed of an earlier game, whose SHA-256 is"
    : "Every deal was fixed before the first card by a secret seed, whose SHA-256 is";
  const seed = [
    "The seed was ",
    code(game.seed),
    ". Export the game, and ",
    code("crib verify FILE"),
    " checks every card.",
  ];
  return [
    h("summary", {}, "Shuffle ", code(game.seed_hash.slice(0, 12))),
    h("p", {}, `${fixed} `, code(game.seed_hash)),
    h("p", {}, game.seed ? seed : "The seed is shown here when the game ends."),
  ];
}
