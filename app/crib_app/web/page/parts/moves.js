// Every move with its chance of winning, and the plain figures behind it.
import { isGuest } from "./api.js";
import { chips } from "./cards.js";
import { h, percent, table } from "./dom.js";

const GRADES = { best: "Best", close: "Close", slip: "Slip", mistake: "Mistake", blunder: "Blunder" };

export const grade = (name) => h("span", { class: `grade ${name}` }, GRADES[name]);
export const sameCards = (some, others) => [...some].sort().join() === [...others].sort().join();
export const analysisLink = (form) =>
  !isGuest() && h("a", { href: `#/analysis?${new URLSearchParams(form)}` }, "Open in analysis");

const small = (text) => h("small", {}, text);

export function movesTable(scene, moves, chosen = []) {
  const figures = scene.discarding
    ? (move) => [
        [move.hand_average.toFixed(1), small(`${move.hand_least}–${move.hand_most}`)],
        `${scene.own_crib ? "+" : "−"}${Math.abs(move.crib_average).toFixed(1)}`,
      ]
    : (move) => [
        move.points_now,
        [
          move.reply_points.toFixed(1),
          small(`${move.likely_reply ?? "none"} (${Math.round(100 * move.likely_reply_chance)}%)`),
        ],
      ];
  const row = (move) => {
    const own = sameCards(move.cards, chosen);
    const verdict = move.cost ? `−${percent(move.cost)}` : GRADES[move.grade].toLowerCase();
    const cells = [
      [chips(move.cards), own && small("yours")],
      [percent(move.win_probability), small(verdict)],
      ...figures(move),
    ];
    return h(
      "tr",
      { class: `${own ? "chosen" : ""} ${move.cost ? "" : "sound"}` },
      cells.map((cell) => h("td", {}, cell)),
    );
  };
  const [headings, key] = scene.discarding
    ? [
        ["Throw", "Win", "Hand", "Crib"],
        "Hand: the average count of what you keep, and its range. Crib: its average.",
      ]
    : [
        ["Lay", "Win", "Pegs", "Reply"],
        "Reply: an opponent’s average points straight back, and their likeliest card.",
      ];
  return [table(headings, moves.map(row), { class: "moves" }), h("p", { class: "muted key" }, key)];
}
