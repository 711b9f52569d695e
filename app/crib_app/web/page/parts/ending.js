// A game's result, in words and figures.
const OUTCOMES = {
  1: "Won",
  2: "Won by a skunk",
  3: "Won by a double skunk",
  "-1": "Lost",
  "-2": "Skunked",
  "-3": "Double skunked",
};

export const outcomeName = (outcome) => OUTCOMES[outcome] ?? "Unfinished";

// One score for each side, the player's first.
export function scoreLine({ scores, seat }) {
  const sides = scores.length === 3 ? 3 : 2;
  return [...scores.slice(seat), ...scores].slice(0, sides).join("–");
}
