// A player's past games and matches.
/** @import { Cost, PastGame } from "../contract" */
/** @import { Visit } from "../parts/types" */
import { importButton } from "../entry/importing.js";
import { download, exportGame, get, post, remove } from "../parts/api.js";
import { button, confirm, day, fill, h, pause, percent, plural, table, when } from "../parts/dom.js";
import { outcomeName, scoreLine } from "../parts/ending.js";
import { against, matchesTable, results, summary, trend } from "../parts/figures.js";
import { me } from "../parts/player.js";

/** @param {PastGame} game */
function whatDeletingDoes(game) {
  const kept = game.shared || !me.owner;
  const fate = kept ? "will leave your history, though the table keeps its record" : "will be gone for good";
  const playing = game.outcome === null;
  return [
    `The game of ${when(game.started)} against ${game.level} ${fate}.`,
    playing && game.shared && "That counts as resigning it.",
    playing && game.match_score && "Its match is called off.",
  ]
    .filter(Boolean)
    .join(" ");
}

/** @type {(game: PastGame, refresh: () => Promise<void>) => import("../parts/types").Child} */
function gameRow(game, refresh) {
  /** @type {(screen: string, label: string) => HTMLElement} */
  const link = (screen, label) => h("a", { href: `#/${screen}/${game.id}` }, label);
  const askToDelete = () =>
    confirm("Delete this game?", whatDeletingDoes(game), "Delete", () =>
      remove(`games/${game.id}`).then(refresh),
    );
  const remarks = [game.replay && "replay", game.match_score && `game ${game.number} of a match`];
  const links =
    game.outcome === null && !game.written
      ? link("game", "Carry on")
      : [
          game.first_played !== null && link("compare", "Compare"),
          game.written && link("enter", "Edit"),
          game.shared && link("game", "Open"),
          link("review", "Review"),
          button("Export", () => exportGame(game.id), { class: "link" }),
        ];
  return [
    (game.written ? day : when)(game.started),
    against(game),
    [
      h("b", {}, game.written && game.outcome === null ? "Part of a game" : outcomeName(game.outcome)),
      h("small", {}, [scoreLine(game), ...remarks].filter(Boolean).join(" · ")),
    ],
    game.cost === null ? "" : percent(game.cost),
    h("span", { class: "links" }, links, button("Delete", askToDelete, { class: "link muted" })),
  ];
}

/** @type {(stale: Cost[], signal: AbortSignal, refresh: () => Promise<void>) => HTMLElement} */
function staleNote(stale, signal, refresh) {
  async function reviewAgain() {
    for (const [done, game] of stale.entries()) {
      note.textContent = `Reviewing ${done + 1} of ${stale.length}…`;
      while (!signal.aborted && !(await post(`games/${game.id}/review`)).review) await pause(300);
    }
    await refresh();
  }
  const words = `An earlier coach reviewed ${plural(stale.length, "game")} here. `;
  const note = h("p", { class: "muted key" }, words, button("Review again", reviewAgain, { class: "link" }));
  return note;
}

/** @type {(root: HTMLElement, visit: Visit, messages?: HTMLElement) => Promise<void>} */
export async function history(root, visit, messages = h("div", { class: "stack whole messages" })) {
  const page = Math.max(1, parseInt(visit.query.get("page") ?? "", 10) || 1);
  const opponent = visit.query.get("opponent");
  /** @type {(to: number, whom?: string | null) => URLSearchParams} */
  const asking = (to, whom = opponent) =>
    new URLSearchParams({ page: String(to), ...(whom && { opponent: whom }) });
  const past = await get(`history?${asking(page)}`);
  const refresh = () => history(root, visit, messages);

  /** @type {(to: number, label: string) => HTMLElement | false} */
  const turn = (to, label) =>
    to >= 1 && to <= past.pages && h("a", { class: "button", href: `#/history?${asking(to)}` }, label);
  const pager = h(
    "div",
    { class: "actions pager" },
    turn(page - 1, "Newer"),
    `Page ${page} of ${past.pages}`,
    turn(page + 1, "Older"),
  );
  /** @type {HTMLSelectElement} */
  const filter = h(
    "select",
    { "aria-label": "Opponent", onchange: () => location.assign(`#/history?${asking(1, filter.value)}`) },
    h("option", { value: "" }, "All opponents"),
    past.opponents.map((each) =>
      h("option", { value: each.opponent, selected: each.opponent === opponent }, each.level),
    ),
  );
  const any = past.opponents.length > 0;
  const actions = h(
    "div",
    { class: "actions" },
    any && h("span", { class: "field" }, filter),
    me.owner && [
      h("a", { class: "button", href: "#/enter" }, "Enter a game"),
      importButton(messages, refresh),
    ],
    any && button("Export all", () => download("history/export", "cribbage-games.zip")),
  );
  const stale = past.costs.filter((game) => game.stale);
  const figures = h("section", { class: "panel whole" }, summary(past.averages, past.level));
  const rows = past.games.map((game) => gameRow(game, refresh));
  const panels = [
    figures,
    h("section", { class: "panel results" }, h("h2", {}, "Results"), results(past.tallies)),
    h(
      "section",
      { class: "panel" },
      h("h2", {}, "What your errors cost"),
      trend(past.costs),
      stale.length > 0 && staleNote(stale, visit.signal, refresh),
    ),
    past.matches.length > 0 &&
      h(
        "section",
        { class: "panel whole matches" },
        h("h2", {}, "Latest matches"),
        matchesTable(past.matches),
      ),
    h(
      "section",
      { class: "panel games" },
      h("h2", {}, plural(past.total, "game")),
      table(["Started", "Opponent", "Result", "Errors cost", ""], rows),
      past.pages > 1 && pager,
    ),
  ];
  const none = h(
    "section",
    { class: "panel notice" },
    h("p", {}, "No games yet. Every game is kept here, move by move."),
    me.may_start && h("a", { class: "button primary", href: "#/" }, "Play one"),
  );
  fill(root, h("div", { class: "heading" }, h("h1", {}, "History"), actions), messages, any ? panels : none);
  for (let latest = past.averages; latest.uncounted && figures.isConnected; ) {
    latest = (await get(`history?${asking(page)}`)).averages;
    fill(figures, summary(latest, past.level));
  }
}
