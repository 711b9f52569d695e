// Each deal's starter, hands, crib, pegging and score.
import { chips } from "./cards.js";
import { h, table } from "./dom.js";

function shown({ cards, points }) {
  const unseen = cards.filter((text) => !text).map(() => h("span", { class: "chip unseen" }, "?"));
  const faces = chips(cards.filter(Boolean));
  faces.append(...unseen);
  return h("span", { class: "sheet-cards" }, faces, h("b", {}, points ?? ""));
}

/** The rows of one deal. `game` has `names` and the reader's `seat`; `first` is the seat that comes first. */
function dealRows(game, deal, title, first = game.seat) {
  const players = game.names.length;
  const name = (seat) => (seat === game.seat ? "You" : game.names[seat]);
  const seats = (players === 4 ? [0, 2, 1, 3] : [0, 1, 2].slice(0, players)).map(
    (n) => (first + n) % players,
  );
  const row = (seat, place) => {
    const side = seat % deal.pegged.length;
    const off = deal.miscount[side];
    const slip =
      off !== 0 && h("small", { class: "fault" }, `${Math.abs(off)} ${off > 0 ? "over" : "short"}`);
    const sides = players === 4 && place % 2 ? ["", ""] : [deal.pegged[side].play, [deal.scores[seat], slip]];
    return [name(seat), shown(deal.hands[seat]), ...sides];
  };
  const crib = [
    deal.dealer === game.seat ? "Your crib" : `${name(deal.dealer)}’s crib`,
    shown(deal.crib),
    "",
    "",
  ];
  const starter = deal.starter && h("span", { class: "muted" }, " · starter ", chips([deal.starter]));
  return [h("tr", { class: "group" }, h("th", { colspan: 4 }, title, starter)), ...seats.map(row), crib];
}

export const dealSheet = (game, deal, title, first) =>
  table(["", "Hand", "Play", "Score"], dealRows(game, deal, title, first), { class: "sheet" });

export const scoresheet = (game) =>
  h(
    "div",
    { class: "sheets" },
    game.deals.map((deal, index) => dealSheet(game, deal, `Deal ${index + 1}`)),
  );
