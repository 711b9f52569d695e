// Past games, results by opponent, and what errors have cost over time.
import { get, remove, upload } from "../parts/api.js";
import { chart } from "../parts/chart.js";
import { button, confirm, fill, h, percent, plural, svg, table, toast, when } from "../parts/dom.js";
import { outcomeName, scoreLine } from "../parts/ending.js";

const SMOOTHING = 10; // games
const against = ({ level, players }) =>
  players === 2 ? level : [level, h("small", {}, `${players} players`)];
const day = (time) => new Date(time).toLocaleDateString([], { dateStyle: "medium" });

export async function history(root, visit) {
  const page = Math.max(1, parseInt(visit.query.get("page"), 10) || 1);
  const { total, pages, games, tallies, costs } = await get(`history?page=${page}`);
  const refresh = () => history(root, visit);

  async function onchange() {
    const files = [...(picker.files ?? [])];
    picker.value = "";
    const notes = [];
    for (const file of files) {
      const added = (answer) => (answer.new ? "imported" : "already here");
      notes.push(`${file.name}: ${await upload("records", file).then(added, (error) => error.message)}`);
    }
    if (notes.length) toast(`File ${notes.join("; ")}`);
    await refresh();
  }

  function confirmDelete(game) {
    const loss = `The game of ${when(game.started)} against ${game.level} will be gone for good.`;
    confirm("Delete this game?", loss, "Delete", () => remove(`games/${game.id}`).then(refresh));
  }

  const row = (game) => [
    when(game.started),
    against(game),
    [h("b", {}, outcomeName(game.outcome)), h("small", {}, scoreLine(game))],
    game.cost === null ? "" : percent(game.cost),
    h(
      "span",
      { class: "links" },
      game.outcome === null
        ? h("a", { href: `#/game/${game.id}` }, "Carry on")
        : [
            h("a", { href: `#/review/${game.id}` }, "Review"),
            h("a", { href: `api/games/${game.id}/record` }, "Export"),
          ],
      button("Delete", () => confirmDelete(game), { class: "link muted" }),
    ),
  ];
  const picker = h("input", {
    type: "file",
    accept: ".json,application/json",
    multiple: true,
    hidden: true,
    onchange,
  });
  const turn = (to, label) =>
    to >= 1 && to <= pages && h("a", { class: "button", href: `#/history?page=${to}` }, label);
  const pager = h(
    "div",
    { class: "actions pager" },
    turn(page - 1, "Newer"),
    `Page ${page} of ${pages}`,
    turn(page + 1, "Older"),
  );
  const first = [
    h("p", {}, "No games yet. Every game is kept here, move by move."),
    h("a", { class: "button primary", href: "#/" }, "Play one"),
  ];
  fill(
    root,
    h(
      "div",
      { class: "heading" },
      h("h1", {}, "History"),
      button("Import a game", () => picker.click()),
      picker,
    ),
    total === 0
      ? h("section", { class: "panel notice" }, first)
      : [
          h("section", { class: "panel results" }, h("h2", {}, "Results"), results(tallies)),
          h("section", { class: "panel" }, h("h2", {}, "What your errors cost"), trend(costs)),
          h(
            "section",
            { class: "panel games" },
            h("h2", {}, plural(total, "game")),
            table(["Started", "Opponent", "Result", "Errors cost", ""], games.map(row)),
            pages > 1 && pager,
          ),
        ],
  );
}

function results(tallies) {
  if (!tallies.length) return h("p", { class: "muted" }, "No game has been finished yet.");
  const row = (tally) => [
    against(tally),
    tally.won,
    tally.lost,
    `${tally.skunks}–${tally.skunked}`,
    `${tally.double_skunks}–${tally.double_skunked}`,
  ];
  const key = h("p", { class: "muted key" }, "Skunks and double skunks: yours first, then theirs.");
  return [table(["Opponent", "Won", "Lost", "Skunks", "Double"], tallies.map(row)), key];
}

function trend(costs) {
  if (!costs.length) return h("p", { class: "muted" }, "Each game appears here once it has been reviewed.");
  const means = costs.map((_, index) => {
    const recent = costs.slice(Math.max(0, index + 1 - SMOOTHING), index + 1);
    return recent.reduce((sum, game) => sum + game.cost, 0) / recent.length;
  });
  const dot = (x, y) => (game, index) =>
    svg(
      "circle",
      { class: "dot", cx: x(index + 0.5), cy: y(game.cost), r: 3.5 },
      svg("title", {}, `${when(game.started)}: ${percent(game.cost)}`),
    );
  const marks = (x, y) => [
    costs.map(dot(x, y)),
    svg("polyline", {
      class: "trace",
      points: means.map((mean, index) => [x(index + 0.5), y(mean)]).join(" "),
    }),
  ];
  const top = Math.max(0.1, Math.ceil(10 * Math.max(...costs.map((game) => game.cost))) / 10);
  const ticks = [
    [0, day(costs[0].started), "start"],
    [costs.length, day(costs.at(-1).started), "end"],
  ];
  const label = `Chance of winning given up in each game. The average of the last ${SMOOTHING}, the line, is ${percent(means.at(-1))}.`;
  return [
    chart({ label, span: costs.length, top, height: 190, ticks, marks }),
    h("p", { class: "muted key" }, label),
  ];
}
