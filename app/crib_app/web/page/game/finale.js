// The end of a game: who won and how, the match or the tally, and what to do next.
/** @import { Snapshot } from "./types" */
import { get, isGuest, post, startGame, startRematch } from "../parts/api.js";
import { button, h, plural } from "../parts/dom.js";
import { settings } from "../parts/settings.js";
import { friendsSeats } from "./seats.js";

/** @param {Snapshot} game */
function matchLine({ match, sides, seat, names }) {
  if (!match || match.best_of === 1) return "";
  const order = sides.map((_, side) => side).sort((a, b) => match.won[b] - match.won[a]);
  const [leaders, score] = [sides[order[0]], order.map((side) => match.won[side]).join("–")];
  if (match.won[order[0]] === match.won[order[1]]) return `The match stands at ${score}.`;
  const who = leaders.includes(seat) ? "You" : leaders.map((each) => names[each]).join(" & ");
  const ending = leaders.includes(seat) || leaders.length > 1 ? "" : "s";
  return `${who} ${match.decided ? "win" : "lead"}${ending} the match, ${score}.`;
}

/** @param {Snapshot} game */
async function tallyLine(game) {
  if (game.rematch) return "A replay, so it is kept out of your results.";
  const { tallies } = await get("history");
  const found = tallies.find((row) => row.opponent === game.opponent && row.players === game.players);
  if (!found) return "";
  const [given, taken] = [found.skunks + found.double_skunks, found.skunked + found.double_skunked];
  const skunks = given + taken ? ` ${plural(given, "skunk")} for you, ${taken} against.` : "";
  return `Against ${game.level}: won ${found.won}, lost ${found.lost}.${skunks}`;
}

/** @param {Snapshot} game */
function choices(game) {
  const { match, players, target, opponent, muggins } = game;
  const link = (href, label, main) => h("a", { class: `button ${main ? "primary" : ""}`, href }, label);
  const review = link(`#/review/${game.id}`, "Review the game", !match?.next && !game.can_compare);
  if (match?.next) return [link(`#/game/${match.next}`, "Next game", true), review];
  if (isGuest()) return review;
  if (!game.can_play_again || friendsSeats(game).length) return [review, link("#/", "New game", false)];
  const again = { players, target, opponent, muggins, best_of: match?.best_of, skunks: match?.skunks };
  return [
    game.can_compare && link(`#/compare/${game.id}`, "Compare the two games", true),
    review,
    button("Play again", () => startGame({ ...again, name: settings.name })),
    game.can_replay && !game.can_compare && button("Same deals, other seat", () => startRematch(game.id)),
  ];
}

/** @param {Snapshot} game */
export function finale(game) {
  const tally = h("p", { class: "tally" }, matchLine(game));
  post(`games/${game.id}/review`); // So that it is ready, and counted in the history.
  if (!tally.textContent && !isGuest()) tallyLine(game).then((line) => tally.append(line));
  const won = (side) => Number(game.winners.includes(side[0]));
  const order = game.sides.toSorted((a, b) => won(b) - won(a) || game.scores[b[0]] - game.scores[a[0]]);
  const score = order.map(([seat]) => game.scores[seat]).join("–");
  const [last, win] = [game.events.at(-2), game.events.at(-1)];
  const peggedOut = game.scores.includes(game.target);
  return h(
    "section",
    { class: "ending" },
    h("h2", {}, win?.text, " ", h("span", {}, score)),
    peggedOut && h("p", { class: "reason" }, last?.text),
    tally,
    h("div", { class: "actions" }, choices(game)),
  );
}
