// A replay of the same deals beside the game that they were first played in.
/** @import { ComparedGame } from "../contract" */
/** @import { Child, Visit } from "../parts/types" */
import { get } from "../parts/api.js";
import { fill, h, plural, when } from "../parts/dom.js";
import { outcomeName, scoreLine } from "../parts/ending.js";
import { dealSheet } from "../parts/scoresheet.js";

const TITLES = ["First game", "Replay"];

/**
 * The player's score, less the best of the other sides'.
 * @param {ComparedGame} game
 */
function spread({ scores, seat }) {
  const sides = scores.length === 3 ? 3 : 2;
  return scores[seat] - Math.max(...scores.filter((_, other) => (other - seat) % sides));
}

/** @param {ComparedGame[]} games */
function fairness(games) {
  if (games[0].names.length === 3) return "";
  const lengths = games.map((game) => game.deals.length);
  const shared = Math.min(...lengths);
  const extra = Math.max(...lengths) - shared;
  if (!extra) return " Each side had the same cards, so little of that is luck.";
  const longer = TITLES[lengths.indexOf(shared + extra)].toLowerCase();
  return ` Both games share ${plural(shared, "deal")}. The ${longer} had ${extra} more, whose luck is not evened out.`;
}

/** @param {ComparedGame[]} games */
function verdict(games) {
  const net = spread(games[0]) + spread(games[1]);
  const result = net ? `${plural(Math.abs(net), "point")} ${net > 0 ? "ahead" : "behind"}` : "level";
  return `Over the two games you finish ${result}.${fairness(games)}`;
}

/** @type {(root: HTMLElement, visit: Visit) => Promise<void>} */
export async function compare(root, { id }) {
  const { games } = await get(`games/${id}/comparison`);
  /** @type {(game: ComparedGame, place: number) => Child} */
  const summary = (game, place) =>
    h(
      "section",
      { class: "panel" },
      h("p", { class: "muted" }, TITLES[place], game.started && ` · ${when(game.started)}`),
      h("h2", {}, `${outcomeName(game.outcome)}, ${scoreLine(game)}`),
      h("a", { href: `#/review/${game.id}` }, "Review"),
    );
  // Both sheets start from one seat, so that the same cards are on the same line.
  /** @type {(_: unknown, index: number) => Child} */
  const deal = (_, index) =>
    games.map((game, place) => {
      const title = `Deal ${index + 1}, ${TITLES[place].toLowerCase()}`;
      return game.deals[index]
        ? dealSheet(game, game.deals[index], title, games[0].seat)
        : h("p", { class: "muted placeholder" }, `The ${TITLES[place].toLowerCase()} was over by now.`);
    });
  const deals = Array.from({ length: Math.max(...games.map((game) => game.deals.length)) }, deal);
  fill(
    root,
    h("div", { class: "heading" }, h("h1", {}, "Same deals, other seat"), h("p", {}, verdict(games))),
    games.map(summary),
    h("section", { class: "panel whole" }, h("div", { class: "sheets paired" }, deals)),
  );
}
