// The game screen's elements, and `render`, which makes them show a state.
/** @import { Actions, Snapshot, State } from "./types" */
import { board } from "../parts/board.js";
import { button, dialog, fill, h, redraw, sentence } from "../parts/dom.js";
import { centre, nameOf } from "../parts/felt.js";
import { remember, settings, tick } from "../parts/settings.js";
import { controls, promptFor } from "./controls.js";
import { finale } from "./finale.js";
import { cutCards, dealLine, plate } from "./players.js";
import { friendsSeats, seatList } from "./seats.js";
import { show } from "./show.js";
import { dealHeading, hintPanel, logLines, shuffleNotes } from "./side.js";
import { ended, inShow, pile, waitingFor } from "./state.js";
import { lesson } from "./tutor.js";

/** Where the board lies across the top, and not down the side. */
export const portrait = matchMedia("(max-width: 900px) and (orientation: portrait)");

/**
 * @param {HTMLElement} root
 * @param {Snapshot} first
 * @param {Actions} act
 */
export function gameScreen(root, first, act) {
  /** @param {string} name */
  const part = (name) => h("div", { class: name });
  const [rail, others, own, table, ending] = ["rail", "others", "near", "centre", "finale"].map(part);
  const [call, prompt] = ["call", "prompt"].map((name) => h("p", { class: name, role: "status" }));
  const moves = controls(act);
  const hands = show();
  const teaching = h("span");
  const stop = button("×", () => remember({ explain: false }), {
    "aria-label": "Stop explaining",
    title: "Stop explaining",
  });
  const teacher = h("p", { class: "lesson" }, teaching, stop);
  const cloth = h("div", { class: "cloth" }, table, hands.element);
  const felt = h(
    "section",
    { class: "felt", "aria-label": "The table" },
    others,
    h("div", { class: "middle" }, ending, cloth, teacher),
    h("div", { class: "words" }, call, prompt),
    moves.cards.element,
    own,
    moves.bar,
  );
  const coach = h("section", { class: "panel coach", "aria-label": "Hint" });
  const heading = h("h2");
  const log = h("ol", { class: "log" });
  const shuffle = h("details", { class: "shuffle" });
  const seats = part("stack seats");
  const menu = {
    lookBack: button("Last deal", act.lookBack, { class: "link" }),
    seats: button("Friends’ seats", act.seats, { class: "link" }),
    resign: button("Resign", act.resign, { class: "link" }),
  };
  const links = h("div", { class: "actions menu" }, Object.values(menu), tick("sound", "Sound"));
  fill(root, rail, felt, coach, h("aside", { class: "panel deal" }, heading, links, log, shuffle));
  const boards = { upright: board(first, true), across: board(first, false) };
  let question = ""; // The focus moves when this changes.

  /** @param {State} state */
  function render(state) {
    const { game } = state;
    const pegBoard = portrait.matches ? boards.across : boards.upright;
    if (!rail.contains(pegBoard.element)) fill(rail, pegBoard.element);
    pegBoard.place(game.pegs[state.told]);

    const leftwards = game.names.slice(1).map((_, places) => (game.seat + places + 1) % game.players);
    others.dataset.seats = String(leftwards.length);
    redraw(
      others,
      leftwards.map((seat) => plate(state, seat)),
    );
    redraw(own, plate(state, game.seat));
    redraw(table, laidOut(state));
    redraw(ending, ended(state) && finale(state));
    felt.classList.toggle("showing", inShow(state));
    felt.classList.toggle("over", ended(state));
    if (hands.render(state)) followTheCount();
    moves.render(state);

    // Screen readers speak a status each time it is set, so these too are set only when they change.
    redraw(call, callFor(state));
    call.classList.toggle("scoring", game.events[state.told - 1]?.points > 0);
    redraw(prompt, promptFor(state));
    redraw(teaching, lesson(state));
    teacher.hidden = !settings.explain;

    coach.hidden = !state.hint;
    redraw(coach, hintPanel(state, act));
    redraw(heading, dealHeading(game));
    if (redraw(log, logLines(state))) log.scrollTop = log.scrollHeight;
    redraw(shuffle, shuffleNotes(game));
    redraw(seats, seatList(state, act));
    menu.lookBack.hidden = game.deal === 1 || game.asked === "deal";
    menu.seats.hidden = !friendsSeats(game).length;
    menu.resign.hidden = game.outcome !== null;

    const asked = waitingFor(state);
    root.dataset.waiting = asked ?? "";
    root.dataset.step = String(game.step);
    // The stream may skip from one turn to the next, and the card that had the focus is then gone.
    const asking = `${asked} ${game.hand} ${asked === "discard" || state.told}`;
    const lostFocus = asked === "end" && document.activeElement === document.body;
    if (asking !== question || lostFocus) focus();
    question = asking;
  }

  // Only the cloth scrolls, to keep the hand being counted in view. The page stays where it is.
  function followTheCount() {
    cloth.scrollTop = hands.element.querySelector(".uncounted") ? 0 : cloth.scrollHeight;
  }
  new ResizeObserver(followTheCount).observe(cloth);
  new ResizeObserver(() => log.scrollTo(0, log.scrollHeight)).observe(log);

  /** @returns {HTMLElement | null} What Enter presses. */
  const main = () => moves.main() ?? ending.querySelector("a, button");

  function focus() {
    const { waiting } = root.dataset;
    if (!waiting || document.querySelector("dialog[open]")) return;
    if (waiting === "discard" || waiting === "lay") moves.cards.focus();
    else (waiting === "count" || waiting === "claim" ? moves.field : main())?.focus({ preventScroll: true });
  }

  const openSeats = () => dialog("Friends’ seats", seats);
  return { render, press: moves.cards.press, focus, main, openSeats };
}

/** @param {State} state */
function laidOut(state) {
  const { game, told, fresh } = state;
  const laid = pile(state);
  const cutting = !laid.starter && game.cuts.length > 0;
  return centre({ ...game, ...laid }, fresh && game.events[told - 1]?.kind, cutting ? cutCards(game) : null);
}

/** @param {State} state */
function callFor({ game, told }) {
  const latest = game.events[told - 1];
  if (latest?.call) return `${nameOf(game, latest.seat)}: “${sentence(latest.call)}”`;
  return latest && latest.kind !== "discard" ? latest.text : dealLine(game);
}
