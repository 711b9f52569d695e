// What a history adds up to: averages, results, matches, and the cost of errors over time.
/** @import { Averages, Cost, PastMatch, Standard, Tally } from "../contract" */
import { chart } from "./chart.js";
import { day, h, percent, plural, points, svg, table, when } from "./dom.js";
import { matchResult } from "./ending.js";

const SMOOTHING = 10; // games

/** @param {{level: string, players: number}} row */
export const against = ({ level, players }) =>
  players === 2 ? level : [level, h("small", {}, `${players} players`)];

/** @type {(averages: Averages, level: Standard) => HTMLElement[]} */
export function summary(averages, level) {
  /** @type {(label: string, text: string | null | undefined) => HTMLElement} */
  const figure = (label, text) => h("div", {}, h("dt", {}, label), h("dd", {}, text ?? "–"));
  const list = h(
    "dl",
    { class: "figures" },
    figure("Win rate", averages.win_rate === null ? null : `${Math.round(100 * averages.win_rate)}%`),
    figure("Spread a game", averages.spread === null ? null : points(averages.spread)),
    figure("Average hand", averages.hand?.toFixed(1)),
    figure("Average crib", averages.crib?.toFixed(1)),
    figure("Pegging a deal", averages.pegging?.toFixed(1)),
    figure("Errors like", level.name),
  );
  /** @param {number | null} value */
  const cost = (value) => `${(100 * (value ?? 0)).toFixed(2)}%`;
  const key = [
    `From ${plural(averages.games, "finished game")}, without replays.`,
    averages.uncounted ? `Still adding up ${plural(averages.uncounted, "older game")}…` : "",
    level.name
      ? `Your last ${level.decisions} two-handed decisions cost ${cost(level.cost)} each, and ${level.name}’s cost ${cost(level.levels_cost)}.`
      : `Your level shows once ${level.needed} two-handed decisions have been reviewed: ${level.decisions} so far.`,
  ];
  return [list, h("p", { class: "muted key" }, key.join(" "))];
}

/** @param {Tally[]} tallies */
export function results(tallies) {
  if (!tallies.length) return h("p", { class: "muted" }, "No game has been finished yet.");
  const rows = tallies.map((tally) => [
    against(tally),
    tally.won,
    tally.lost,
    `${tally.skunks}–${tally.skunked}`,
    `${tally.double_skunks}–${tally.double_skunked}`,
  ]);
  const key = h("p", { class: "muted key" }, "Skunks and double skunks: yours first, then theirs.");
  return [table(["Opponent", "Won", "Lost", "Skunks", "Double"], rows), key];
}

/** @param {PastMatch[]} matches */
export function matchesTable(matches) {
  const rows = matches.map((match) => [
    day(match.started),
    against(match),
    [h("b", {}, matchResult(match.score)), h("small", {}, ` best of ${match.score.best_of}`)],
    h("a", { href: `#/game/${match.games.at(-1)}` }, match.unfinished ? "Carry on" : "Last game"),
  ]);
  return table(["Last played", "Opponent", "Result", ""], rows);
}

/** @param {Cost[]} costs */
export function trend(costs) {
  if (!costs.length)
    return h("p", { class: "muted" }, "Each game that is played out appears here once it has been reviewed.");
  const means = costs.map((_, index) => {
    const recent = costs.slice(Math.max(0, index + 1 - SMOOTHING), index + 1);
    return recent.reduce((sum, game) => sum + game.cost, 0) / recent.length;
  });
  /** @typedef {(value: number) => number} Scale */
  /** @type {(x: Scale, y: Scale) => (game: Cost, index: number) => SVGElement} */
  const dot = (x, y) => (game, index) =>
    svg(
      "circle",
      { class: "dot", cx: x(index + 0.5), cy: y(game.cost), r: 3.5 },
      svg("title", {}, `${when(game.started)}: ${percent(game.cost)}`),
    );
  /** @type {(x: Scale, y: Scale) => import("./types").Child} */
  const marks = (x, y) => [
    costs.map(dot(x, y)),
    svg("polyline", {
      class: "trace",
      points: means.map((mean, index) => [x(index + 0.5), y(mean)]).join(" "),
    }),
  ];
  const top = Math.max(0.1, Math.ceil(10 * Math.max(...costs.map((game) => game.cost))) / 10);
  /** @type {[number, string, string][]} */
  const ticks = [
    [0, day(costs[0].started), "start"],
    [costs.length, day(costs[costs.length - 1].started), "end"],
  ];
  const label = `Chance of winning given up in each game. The average of the last ${SMOOTHING}, the line, is ${percent(means[means.length - 1])}.`;
  return [
    chart({ label, span: costs.length, top, height: 190, ticks, marks }),
    h("p", { class: "muted key" }, label),
  ];
}
