// The end of a game: who won and how, the match or the tally, and what to do next.
/** @import { Snapshot, State } from "./types" */
import { get, startGame, startRematch } from "../parts/api.js";
import { button, h, plural } from "../parts/dom.js";
import { me } from "../parts/player.js";
import { settings } from "../parts/settings.js";
import { resigned } from "./state.js";

/** @param {Snapshot} game */
function matchLine({ match, sides, seat, names }) {
  if (!match || match.best_of === 1) return "";
  const order = sides.map((_, side) => side).sort((a, b) => match.won[b] - match.won[a]);
  const score = order.map((side) => match.won[side]).join("–");
  if (match.called_off && !match.next) return `The match was called off at ${score}.`;
  if (match.won[order[0]] === match.won[order[1]]) return `The match stands at ${score}.`;
  const leaders = sides[order[0]];
  const who = leaders.includes(seat) ? "You" : leaders.map((each) => names[each]).join(" & ");
  const ending = leaders.includes(seat) || leaders.length > 1 ? "" : "s";
  return `${who} ${match.decided ? "win" : "lead"}${ending} the match, ${score}.`;
}

/** @param {Snapshot} game */
export async function tallyLine(game) {
  if (game.rematch) return "A replay, so it is kept out of your results.";
  const { tallies } = await get(`history?${new URLSearchParams({ opponent: game.opponent })}`);
  const found = tallies.find((row) => row.players === game.players);
  if (!found) return "";
  const given = found.skunks + found.double_skunks;
  const taken = found.skunked + found.double_skunked;
  const skunks = given + taken ? ` ${plural(given, "skunk")} for you, ${taken} against.` : "";
  return `Against ${game.level}: won ${found.won}, lost ${found.lost}.${skunks}`;
}

/** @type {(href: string, label: string, main: boolean) => HTMLElement} */
const link = (href, label, main) => h("a", { class: `button ${main ? "primary" : ""}`, href }, label);

/** @param {Snapshot} game */
function choices(game) {
  const { match, players, target, opponent, muggins } = game;
  const rematch = game.can_rematch && game.reachable;
  const review = link(
    `#/review/${game.id}`,
    "Review the game",
    !match?.next && !game.can_compare && !rematch,
  );
  const another = me.may_start && link("#/", "New game", false);
  if (match?.next) return [link(`#/game/${match.next}`, "Next game", true), review];
  if (rematch) {
    const label = match?.rematch ? "Join the rematch" : "Rematch";
    return [button(label, () => startRematch(game.id), { class: "primary" }), review, another];
  }
  if (!game.can_play_again) return [review, another];
  const again = { players, target, opponent, muggins, best_of: match?.best_of, skunks: match?.skunks };
  return [
    game.can_compare && link(`#/compare/${game.id}`, "Compare the two games", true),
    review,
    button("Play again", () => startGame({ ...again, name: me.owner ? settings.name : me.name })),
    game.can_replay && !game.can_compare && button("Same deals, other seat", () => startRematch(game.id)),
  ];
}

/** @param {State} state */
export function finale({ game, tally }) {
  /** @param {number[]} side */
  const won = ([seat]) => Number(game.winners.includes(seat));
  const order = game.sides.toSorted((a, b) => won(b) - won(a) || game.scores[b[0]] - game.scores[a[0]]);
  const score = order.map(([seat]) => game.scores[seat]).join("–");
  return h(
    "section",
    { class: "ending" },
    h("h2", {}, game.events.at(-1)?.text, " ", h("span", {}, score)),
    !resigned(game) && h("p", { class: "reason" }, game.events.at(-2)?.text),
    game.revealed && h("p", { class: "revealed" }, `The agent was ${game.revealed}.`),
    h("p", { class: "tally" }, matchLine(game) || tally),
    h("div", { class: "actions" }, choices(game)),
  );
}
