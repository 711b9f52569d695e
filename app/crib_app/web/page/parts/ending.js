// The end of a game: its result, the tally against this opponent, and what to do next.
import { get, post, startGame, startRematch } from "./api.js";
import { button, h, plural } from "./dom.js";
import { settings } from "./settings.js";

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

export function ending(game) {
  const tally = h("p", { class: "tally" });
  post(`games/${game.id}/review`); // So that it is ready, and counted in the history.
  get("history").then(({ tallies }) => {
    const found = tallies.find((row) => row.opponent === game.opponent && row.players === game.players);
    if (!found) return;
    const [given, taken] = [found.skunks + found.double_skunks, found.skunked + found.double_skunked];
    const skunks = given + taken ? ` ${plural(given, "skunk")} for you, ${taken} against.` : "";
    tally.textContent = `Against ${game.level}: won ${found.won}, lost ${found.lost}.${skunks}`;
  });
  const again = { players: game.players, target: game.target, opponent: game.opponent, name: settings.name };
  return h(
    "section",
    { class: "ending" },
    h("h2", {}, game.events.at(-1).text, " ", h("span", {}, scoreLine(game))),
    tally,
    h(
      "div",
      { class: "actions" },
      h("a", { class: "button primary", href: `#/review/${game.id}` }, "Review the game"),
      button("Play again", () => startGame(again)),
      game.seed && button("Same deals, other seat", () => startRematch(game.id)),
    ),
  );
}
