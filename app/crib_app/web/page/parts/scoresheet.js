// Each deal's starter, hands, crib, pegging and score.
/** @import { DealSheet, PointsByKind, ShownCards } from "../contract" */
/** @import { Child } from "./types" */
import { chips } from "./cards.js";
import { h, table } from "./dom.js";

/** @typedef {{names: string[], seat: number}} Reader The players, and the seat that is "You". */

/**
 * Cards as they were noted: a rank alone has no suit, and null was not seen.
 * @param {(string | null)[]} cards
 */
export function notedChips(cards) {
  /** @param {string | null} text */
  const chip = (text) =>
    text?.length === 2
      ? chips([text]).firstChild
      : h("span", { class: "chip unseen" }, text?.replace("T", "10") ?? "?");
  return h("span", { class: "chips" }, cards.map(chip));
}

/** @param {ShownCards} shown */
const hand = ({ cards, points, claimed }) => [
  h("span", { class: "sheet-cards" }, notedChips(cards), h("b", {}, points)),
  claimed !== null && h("small", { class: "aside fault" }, `claimed ${claimed}`),
];

/** @param {PointsByKind} pegged Whatever is not in the hands, the crib and the play. */
const adjustments = ({ miscount, muggins, unnoted }) => [
  miscount !== 0 &&
    h("small", { class: "aside fault" }, `${Math.abs(miscount)} ${miscount > 0 ? "over" : "short"}`),
  muggins > 0 && h("small", { class: "aside" }, `+${muggins} muggins`),
  unnoted > 0 && h("small", { class: "aside" }, `+${unnoted} not noted`),
];

/**
 * One deal, starting with the seat `first`.
 * @type {(game: Reader, deal: DealSheet, title: Child, first?: number) => HTMLElement}
 */
export function dealSheet(game, deal, title, first = game.seat) {
  const players = game.names.length;
  const places = players === 4 ? [0, 2, 1, 3] : [0, 1, 2].slice(0, players);
  /** @type {(seat: number, place: number) => Child} */
  function row(seat, place) {
    const pegged = deal.pegged[seat % deal.pegged.length];
    const isPartner = players === 4 && place % 2;
    const side = isPartner ? ["", ""] : [pegged.play, [deal.scores[seat], adjustments(pegged)]];
    return [seat === game.seat ? "You" : game.names[seat], hand(deal.hands[seat]), ...side];
  }
  const crib = deal.dealer === game.seat ? "Your crib" : `${game.names[deal.dealer]}’s crib`;
  const starter = deal.starter && h("span", { class: "muted" }, " · starter ", notedChips([deal.starter]));
  const rows = [
    h("tr", { class: "group" }, h("th", { colspan: 4 }, title, starter)),
    ...places.map((place) => (first + place) % players).map(row),
    [crib, hand(deal.crib), "", ""],
  ];
  return table(["", "Hand", "Play", "Score"], rows, { class: "sheet" });
}

/** @param {Reader & {deals: DealSheet[]}} game */
export const scoresheet = (game) =>
  h(
    "div",
    { class: "sheets" },
    game.deals.map((deal, index) => dealSheet(game, deal, `Deal ${index + 1}`)),
  );
