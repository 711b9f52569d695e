// Past games, results and averages by opponent, and what errors have cost over time.
import { get, post, Refusal, remove, upload } from "../parts/api.js";
import { chart } from "../parts/chart.js";
import {
  button,
  confirm,
  day,
  fill,
  h,
  pause,
  percent,
  plural,
  points,
  sentence,
  svg,
  table,
  when,
} from "../parts/dom.js";
import { outcomeName, scoreLine } from "../parts/ending.js";

const SMOOTHING = 10; // games
const against = ({ level, players }) =>
  players === 2 ? level : [level, h("small", {}, `${players} players`)];

// What came of importing a file. It stays until it is dismissed.
async function imported(file, refresh) {
  const box = h("div", { class: "panel message", role: "status" });
  const dismiss = (label = "Dismiss") => button(label, () => box.remove(), { class: "quiet" });
  const say = (words, ...actions) =>
    fill(box, h("p", {}, h("b", {}, `${file.name}: `), words), h("div", { class: "actions" }, actions));
  try {
    const { id, new: fresh, notes, like } = await upload("records", file);
    const review = h("a", { class: "button", href: `#/review/${id}` }, "Review");
    const words = [fresh ? "Imported." : "It is already here.", ...notes].join(" ");
    if (!like) return say(words, review, dismiss());
    const replace = async () => {
      await remove(`games/${like.id}`);
      say(`${words} It has replaced the first.`, review, dismiss());
      await refresh();
    };
    const offer = `${words} It looks like a correction of the game against ${like.level} on ${day(like.started)}.`;
    return say(offer, button("Replace the first", replace, { class: "primary" }), dismiss("Keep both"));
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    box.role = "alert";
    return say(h("span", { class: "fault" }, sentence(error.message)), dismiss());
  }
}

export async function history(root, visit, messages = h("div", { class: "stack whole messages" })) {
  const page = Math.max(1, parseInt(visit.query.get("page"), 10) || 1);
  const opponent = visit.query.get("opponent");
  const asking = (to, whom = opponent) => new URLSearchParams({ page: to, ...(whom && { opponent: whom }) });
  const { total, pages, games, opponents, tallies, averages, costs, level } = await get(
    `history?${asking(page)}`,
  );
  const refresh = () => history(root, visit, messages);

  async function onchange() {
    const files = [...(picker.files ?? [])];
    picker.value = "";
    for (const file of files) messages.append(await imported(file, refresh));
    await refresh();
  }

  async function reviewAgain(stale, note) {
    for (const [done, game] of stale.entries()) {
      note.textContent = `Reviewing ${done + 1} of ${stale.length}…`;
      while (!visit.signal.aborted && !(await post(`games/${game.id}/review`)).review) await pause(300);
    }
    await refresh();
  }

  function confirmDelete(game) {
    const loss = `The game of ${when(game.started)} against ${game.level} will be gone for good.`;
    confirm("Delete this game?", loss, "Delete", () => remove(`games/${game.id}`).then(refresh));
  }

  const row = (game) => [
    (game.written ? day : when)(game.started),
    against(game),
    [
      h("b", {}, game.written && game.outcome === null ? "Part of a game" : outcomeName(game.outcome)),
      h("small", {}, scoreLine(game), game.replay ? " · replay" : ""),
    ],
    game.cost === null ? "" : percent(game.cost),
    h(
      "span",
      { class: "links" },
      game.outcome === null && !game.written
        ? h("a", { href: `#/game/${game.id}` }, "Carry on")
        : [
            game.first_played && h("a", { href: `#/compare/${game.id}` }, "Compare"),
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
    to >= 1 && to <= pages && h("a", { class: "button", href: `#/history?${asking(to)}` }, label);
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
  const filter = h(
    "select",
    { "aria-label": "Opponent", onchange: () => location.assign(`#/history?${asking(1, filter.value)}`) },
    h("option", { value: "" }, "All opponents"),
    opponents.map((each) =>
      h("option", { value: each.opponent, selected: each.opponent === opponent }, each.level),
    ),
  );
  const stale = costs.filter((game) => game.stale);
  const note = h(
    "p",
    { class: "muted key" },
    `An earlier coach reviewed ${plural(stale.length, "game")} here. `,
  );
  note.append(button("Review again", () => reviewAgain(stale, note), { class: "link" }));
  const figures = h("section", { class: "panel whole" }, summary(averages, level));
  fill(
    root,
    h(
      "div",
      { class: "heading" },
      h("h1", {}, "History"),
      h(
        "div",
        { class: "actions" },
        opponents.length > 0 && h("span", { class: "field" }, filter),
        h("a", { class: "button", href: "#/enter" }, "Enter a game"),
        button("Import a game", () => picker.click()),
        opponents.length > 0 && h("a", { class: "button", href: "api/history/export" }, "Export all"),
      ),
      picker,
    ),
    messages,
    opponents.length === 0
      ? h("section", { class: "panel notice" }, first)
      : [
          figures,
          h("section", { class: "panel results" }, h("h2", {}, "Results"), results(tallies)),
          h(
            "section",
            { class: "panel" },
            h("h2", {}, "What your errors cost"),
            trend(costs),
            stale.length > 0 && note,
          ),
          h(
            "section",
            { class: "panel games" },
            h("h2", {}, plural(total, "game")),
            table(["Started", "Opponent", "Result", "Errors cost", ""], games.map(row)),
            pages > 1 && pager,
          ),
        ],
  );
  for (let latest = averages; latest.uncounted && figures.isConnected; ) {
    latest = (await get(`history?${asking(page)}`)).averages;
    fill(figures, summary(latest, level));
  }
}

function summary(averages, level) {
  const figure = (label, value, format = (known) => known.toFixed(1)) =>
    h("div", {}, h("dt", {}, label), h("dd", {}, value === null ? "–" : format(value)));
  const list = h(
    "dl",
    { class: "figures" },
    figure("Win rate", averages.win_rate, (rate) => `${Math.round(100 * rate)}%`),
    figure("Spread a game", averages.spread, points),
    figure("Average hand", averages.hand),
    figure("Average crib", averages.crib),
    figure("Pegging a deal", averages.pegging),
    figure("Errors like", level.name, String),
  );
  const cost = (value) => `${(100 * value).toFixed(2)}%`;
  const key = [
    `From ${plural(averages.games, "finished game")}, without replays.`,
    averages.uncounted ? `Still adding up ${plural(averages.uncounted, "older game")}…` : "",
    level.name
      ? `Your last ${level.decisions} two-handed decisions cost ${cost(level.cost)} each, and ${level.name}’s cost ${cost(level.levels_cost)}.`
      : `Your level shows once ${level.needed} two-handed decisions have been reviewed: ${level.decisions} so far.`,
  ];
  return [list, h("p", { class: "muted key" }, key.join(" "))];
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
