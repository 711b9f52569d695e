// The seats round the table, and the words for whom the game is waiting.
/** @import { Snapshot, State } from "./types" */
import { lookOf, pegIcon } from "../parts/board.js";
import { back, card, chips } from "../parts/cards.js";
import { h } from "../parts/dom.js";
import { laidBy, nameOf } from "../parts/felt.js";
import { ended, pile, settled } from "./state.js";

/** @type {(state: State, seat: number) => HTMLElement} */
export function plate(state, seat) {
  const { game, told, fresh } = state;
  const side = game.sides.findIndex((seats) => seats.includes(seat));
  /** @param {number} events */
  const scoreAt = (events) => Math.max(...game.pegs[events][side]);
  const gained = fresh && told > 0 ? scoreAt(told) - scoreAt(told - 1) : 0;
  const untold = game.events.slice(told).filter((event) => event.kind === "lay" && event.seat === seat);
  const own = seat === game.seat;
  const held = game.held[seat] + untold.length;
  const backs = { class: "backs", role: "img", "aria-label": `${held} cards in hand` };
  /** @type {(text: string, kind?: string) => HTMLElement} */
  const tag = (text, kind = "") => h("span", { class: `tag ${kind}` }, text);
  const games = game.match?.[ended(state) ? "won" : "before"][side];
  return h(
    "div",
    { class: `seat ${game.waiting_for.includes(seat) && settled(state) ? "turn" : ""}` },
    h(
      "p",
      { class: "plate" },
      pegIcon(lookOf(game, seat)),
      h("span", { class: "name" }, game.names[seat]),
      h("b", { class: "score" }, scoreAt(told)),
      gained > 0 && h("span", { class: "gain", "aria-hidden": "true" }, `+${gained}`),
    ),
    h(
      "div",
      { class: "tags" },
      !own && held > 0 && h("div", backs, Array.from({ length: held }, back)),
      game.dealer === seat && tag("Dealer"),
      pile(state).gos.includes(seat) && tag("Go", "go"),
      !own &&
        game.people[seat] !== null &&
        game.outcome === null &&
        !game.present.includes(seat) &&
        tag("Away", "away"),
      Boolean(games) && game.match?.best_of !== 1 && tag(`Won ${games}`),
      own && game.discards.length > 0 && h("span", { class: "thrown" }, "Threw ", chips(game.discards)),
    ),
  );
}

/** @param {Snapshot} game */
export function waitingLine(game) {
  const others = game.waiting_for.filter((seat) => seat !== game.seat);
  const people = others.filter((seat) => game.people[seat]);
  if (!people.length) return others.length ? `${nameOf(game, others[0])} is thinking…` : "";
  if (!game.reachable) return "Friends cannot reach this table. Start it again with crib play --share.";
  const task = game.discarding ? "discard" : game.to_claim ? "count" : "play";
  /** @param {number} seat */
  const taskOf = (seat) => {
    const person = game.people[seat];
    return !person?.joined ? "join" : person.behind ? "finish looking at the show" : task;
  };
  const names = new Intl.ListFormat("en-GB").format(people.map((seat) => game.names[seat]));
  const tasks = new Set(people.map(taskOf));
  return `Waiting for ${names}${tasks.size === 1 ? ` to ${[...tasks][0]}` : ""}…`;
}

/** @param {Snapshot} game */
export function dealLine(game) {
  const who = nameOf(game, game.dealer);
  const s = game.dealer === game.seat ? "" : "s";
  const tie = game.cuts.length > 1 ? " after a tie," : "";
  if (game.cuts.length) return `${who} cut${s} low${tie} and deal${s}.`;
  const lost = game.deal === 1 && game.match && game.match.number > 1;
  return `${who} ${lost ? "lost the last game, and " : ""}deal${s}.`;
}

/** @param {Snapshot} game */
export const cutCards = (game) =>
  (game.cuts.at(-1) ?? []).map(([seat, text]) =>
    h("span", { class: `laid cut ${seat === game.dealer ? "low" : ""}` }, card(text), laidBy(game, seat)),
  );
