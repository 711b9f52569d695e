// Every move with its chance of winning, and the plain figures behind it.
import { chips } from "./cards.js";
import { button, h, points, table } from "./dom.js";
import { me } from "./player.js";

const GRADES = { best: "Best", close: "Close", slip: "Slip", mistake: "Mistake", blunder: "Blunder" };

export const grade = (name) => h("span", { class: `grade ${name}` }, GRADES[name]);
export const isError = (move) => move.grade !== "best" && move.grade !== "close";
export const sameCards = (some, others) => [...some].sort().join() === [...others].sort().join();
export const analysisLink = (form) =>
  me.may_start && h("a", { href: `#/analysis?${new URLSearchParams(form)}` }, "Open in analysis");

const small = (text) => h("small", {}, text);

function columns(scene) {
  const half = scene.players === 3 && !scene.own_crib ? " The total takes off half of another’s crib." : "";
  if (scene.discarding) {
    return {
      headings: ["Throw", "Win", "Hand", "Crib", "Play", "Total"],
      figures: (move) => [
        [move.hand_average.toFixed(1), small(`${move.hand_least}–${move.hand_most}`)],
        points(scene.own_crib ? move.crib_average : -move.crib_average),
        points(move.pegging),
        h("b", {}, points(move.total).replace("+", "")),
      ],
      key: `Average points: the hand, with its range; the crib; and your pegging less theirs.${half}`,
    };
  }
  return {
    headings: ["Lay", "Win", "Pegs", "Reply", "Play"],
    figures: (move) => [
      move.points_now,
      [
        move.reply_points.toFixed(1),
        small(`${move.likely_reply ?? "none"} (${Math.round(100 * move.likely_reply_chance)}%)`),
      ],
      points(move.pegging),
    ],
    key: "Reply: an opponent’s average points straight back, and their likeliest card. Play: your pegging less theirs, from here to the last card.",
  };
}

/**
 * `onpick` makes each move a button.
 * @param {{chosen?: string[], onpick?: (cards: string[]) => unknown}} marks
 */
export function movesTable(scene, moves, marks = {}) {
  const { chosen = [], onpick } = marks;
  const { headings, figures, key } = columns(scene);
  const row = (move) => {
    const own = sameCards(move.cards, chosen);
    const cards = onpick
      ? button(chips(move.cards), () => onpick(move.cards), { class: "link", title: "Play on from here" })
      : chips(move.cards);
    const cells = [
      [cards, own && small("yours")],
      [
        move.chance_text,
        move.margin_text && h("span", { class: "margin" }, ` ±${move.margin_text}`),
        small(isError(move) ? `−${move.behind_text}` : GRADES[move.grade].toLowerCase()),
      ],
      ...figures(move),
    ];
    return h(
      "tr",
      { class: `${own ? "chosen" : ""} ${isError(move) ? "" : "sound"}` },
      cells.map((cell) => h("td", {}, cell)),
    );
  };
  return [
    moves[0].decided &&
      h(
        "p",
        { class: "decided" },
        "The game is decided, so the moves are ranked by points and the skunk line.",
      ),
    table(headings, moves.map(row), { class: "moves" }),
    h("p", { class: "muted key" }, key),
  ];
}
