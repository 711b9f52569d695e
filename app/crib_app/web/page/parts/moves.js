// Every move with its chance of winning, the plain figures behind it, and the reasons in words.
/** @import { Move, PositionForm, Scene } from "../contract" */
/** @import { Child } from "./types" */
import { chips } from "./cards.js";
import { button, fill, h, points, table } from "./dom.js";
import { me } from "./player.js";
import { reasons } from "./words.js";

/** @typedef {Pick<Scene, "players" | "own_crib" | "discarding">} Setting */
/** @typedef {{chosen?: string[], onpick?: (cards: string[]) => unknown}} Marks */

const GRADES = { best: "Best", close: "Close", slip: "Slip", mistake: "Mistake", blunder: "Blunder" };
const WIN_KEY = "Win: the share of games that you win from here, and its gap to the best move.";

/** @param {Move["grade"]} name */
export const grade = (name) => h("span", { class: `grade ${name}` }, GRADES[name]);
/** @param {Pick<Move, "grade">} move */
export const isError = (move) => move.grade !== "best" && move.grade !== "close";
/** @type {(some: string[], others: string[]) => boolean} */
export const sameCards = (some, others) => some.toSorted().join() === others.toSorted().join();

/** @param {PositionForm} form */
export function analysisLink(form) {
  const query = new URLSearchParams(Object.entries(form).map(([name, value]) => [name, String(value)]));
  return me.may_start && h("a", { href: `#/analysis?${query}` }, "Open in analysis");
}

/** @param {Child} text */
const small = (text) => h("small", {}, text);

/** @type {(scene: Setting) => {headings: string[], figures: (move: Move) => Child[], key: string}} */
function columns(scene) {
  if (!scene.discarding) {
    return {
      headings: ["Lay", "Win", "Pegs", "Reply", "Play"],
      figures: (move) => [
        move.points_now,
        [
          move.reply_points?.toFixed(1),
          small(`${move.likely_reply ?? "none"} (${Math.round(100 * (move.likely_reply_chance ?? 0))}%)`),
        ],
        points(move.pegging),
      ],
      key: "Reply: an opponent’s average points straight back, and their likeliest card with its share of the replies. Play: your pegging less theirs, from here to the last card.",
    };
  }
  const half = scene.players === 3 && !scene.own_crib ? " The total takes off half of another’s crib." : "";
  return {
    headings: ["Throw", "Win", "Hand", "Crib", "Play", "Total"],
    figures: (move) => [
      [move.hand_average?.toFixed(1), small(`${move.hand_least}–${move.hand_most}`)],
      points((scene.own_crib ? 1 : -1) * (move.crib_average ?? 0)),
      points(move.pegging),
      h("b", {}, points(move.total ?? 0).replace("+", "")),
    ],
    key: `The rest are average points: the hand, with its range; the crib; and your pegging less theirs.${half}`,
  };
}

/**
 * The `chosen` move is explained first, or else the best. `onpick` makes each move's cards a button.
 * @type {(scene: Setting, moves: Move[], marks?: Marks) => Child}
 */
export function movesTable(scene, moves, { chosen = [], onpick } = {}) {
  const { headings, figures, key } = columns(scene);
  const first = moves.find((move) => sameCards(move.cards, chosen)) ?? moves[0];
  const explanation = h("div", { class: "explanation", "aria-live": "polite" }, reasons(first.why));

  /** @param {Move} move */
  function explain(move) {
    fill(explanation, reasons(move.why));
    explanation.scrollIntoView({ block: "nearest" });
  }

  /** @param {Move} move */
  function row(move) {
    const own = sameCards(move.cards, chosen);
    const cards = onpick
      ? button(chips(move.cards), () => onpick(move.cards), {
          class: "link play-on",
          title: "Play on from here",
        })
      : chips(move.cards);
    const verdict = isError(move) ? `−${move.behind_text}` : GRADES[move.grade].toLowerCase();
    const cells = [
      [cards, own && small("yours")],
      [
        move.chance_text,
        move.margin_text && h("span", { class: "margin" }, ` ±${move.margin_text}`),
        small(button(verdict, () => explain(move), { class: "link why", title: "Why?" })),
      ],
      ...figures(move),
    ];
    return h(
      "tr",
      { class: `${own ? "chosen" : ""} ${isError(move) ? "" : "sound"}` },
      cells.map((cell) => h("td", {}, cell)),
    );
  }
  const decided = "The game is decided, so the moves are ranked by points and the skunk line.";
  return [
    explanation,
    moves[0].decided && h("p", { class: "decided" }, decided),
    table(headings, moves.map(row), { class: "moves" }),
    h("p", { class: "muted key" }, `${WIN_KEY} Press a gap for the reasons. ${key}`),
  ];
}
