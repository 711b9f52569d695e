// A game's result, in words and figures.
/** @import { MatchScore } from "../contract" */

/** @type {Record<string, string>} */
const OUTCOMES = {
  1: "Won",
  2: "Won by a skunk",
  3: "Won by a double skunk",
  "-1": "Lost",
  "-2": "Skunked",
  "-3": "Double skunked",
};

/** @param {number | null} outcome */
export const outcomeName = (outcome) => OUTCOMES[String(outcome)] ?? "Unfinished";

/**
 * One score for each side, the player's first.
 * @param {{scores: number[], seat: number}} game
 */
export function scoreLine({ scores, seat }) {
  const sides = scores.length === 3 ? 3 : 2;
  return [...scores.slice(seat), ...scores].slice(0, sides).join("–");
}

/** @param {MatchScore} match */
export function matchResult({ outcome, over, won }) {
  const result = outcome === null ? (over ? "Called off at" : "Stands at") : outcomeName(outcome);
  return `${result} ${won.join("–")}`;
}
