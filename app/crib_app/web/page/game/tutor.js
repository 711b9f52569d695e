// What is explained at each phase. These explain; the server decides.
/** @import { State } from "./types" */
import { countLesson } from "../parts/counted.js";
import { isShow, pile, settled } from "./state.js";

/** @param {State} state */
export function lesson(state) {
  const { game, told, said } = state;
  const events = game.events.slice(0, said === null ? told : told + 1);
  if (game.outcome !== null && settled(state)) {
    if (Math.abs(game.outcome) === 1) return "That is the game. The review shows where it was won or lost.";
    const skunk = "A skunk: the loser had not passed the line marked S.";
    if (!game.match || game.match.best_of === 1) return skunk;
    const worth = game.match.skunks ? "is worth two games, and a double skunk three" : "counts as one game";
    return `${skunk} In this match it ${worth}.`;
  }
  const counts = events.filter(isShow);
  if (counts.length || (game.to_claim && settled(state))) {
    // A hand that is still being counted must not be given away.
    const shown = game.events.slice(0, told).filter(isShow);
    /** @param {string} kind */
    const has = (kind) => shown.some((count) => count.called.some((part) => part.kind === kind));
    const rare = [
      has("flush") && "A flush is a hand all of one suit: 4, or 5 with the starter. A crib needs all five.",
      has("nobs") && "His nobs is the jack of the starter’s suit, in a hand or the crib: 1 point.",
    ].filter(Boolean);
    if (rare.length) return rare.join(" ");
    const reading = shown.length > 0 && !game.to_claim && countLesson(shown[shown.length - 1].called);
    if (reading) return reading;
    if (game.muggins)
      return "Muggins: count your own hand, with the starter. An opponent pegs what you miss, or claim too much.";
    return "The show. Each hand counts with the starter, the dealer’s last, and then the crib. Point at a phrase to see its cards.";
  }
  const { starter, count } = pile(state);
  if (!starter) {
    const advice = game.own_crib
      ? "It counts for you, so give it fives, pairs or touching cards."
      : "It is not yours, so give it cards far apart, and never a five.";
    return `The discard. Keep four cards that make fifteens, pairs and runs. The rest go to the crib, the dealer’s extra hand. ${advice}`;
  }
  // What happened since the player's last card stays explained until their next.
  const ownLast = events.findLastIndex((event) => event.kind === "lay" && event.seat === game.seat);
  const news = events.slice(Math.max(0, ownLast));
  if (news.some((event) => event.kind === "cut" && event.points)) {
    return "His heels: a jack as the starter gives the dealer 2 at once. Now cards are laid in turn, and their values added.";
  }
  const short = settled(state) && game.legal.length > 0 && game.legal.length < game.hand.length;
  if (short || news.some((event) => ["go", "last card"].includes(event.kind) || event.count === 31)) {
    return "The count may not pass 31. Whoever cannot play says go; the last card pegs 1, or 2 for exactly 31, and the count starts again.";
  }
  if (count === 0) {
    return "The play. Cards are laid in turn and their values added: aces 1, court cards 10. A lead under five cannot be made into fifteen.";
  }
  return "Peg 2 for making the count 15 or 31, 2 for pairing the last card, and a point a card for a run of three or more, in any order.";
}
