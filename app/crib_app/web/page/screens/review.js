// After a game: the chance of winning, luck and skill, and each decision with its cost.
/** @import { Decision, Review, SideReview, WrongClaim } from "../contract" */
/** @import { Scale } from "../parts/chart.js" */
/** @import { Child, Visit } from "../parts/types" */
import { exportGame, post, Refusal, startRematch } from "../parts/api.js";
import { chips } from "../parts/cards.js";
import { chart } from "../parts/chart.js";
import { counted, missed } from "../parts/counted.js";
import {
  button,
  day,
  dialog,
  fill,
  h,
  narrow,
  pause,
  percent,
  plural,
  signed,
  svg,
  table,
} from "../parts/dom.js";
import { outcomeName, scoreLine } from "../parts/ending.js";
import { grade, isError } from "../parts/moves.js";
import { me } from "../parts/player.js";
import { positionOf, puzzle, solved } from "../parts/puzzle.js";
import { scoresheet } from "../parts/scoresheet.js";
import { reasons } from "../parts/words.js";

const WORST_SHOWN = 6;
const POLL_MS = 500;
/** @type {Record<string, number>} */
const DOT_RADIUS = { slip: 4, mistake: 5.5, blunder: 7.5 };

/** @type {(title: string, kind: string, ...children: Child[]) => HTMLElement} */
const panel = (title, kind, ...children) =>
  h("section", { class: `panel ${kind}` }, h("h2", {}, title), children);
/** @param {Decision} decision */
const moment = (decision) =>
  decision.phase === "discard" ? "Discard" : decision.count ? `Play on ${decision.count}` : "Lead";
/** @type {<Item>(items: Item[], isFirst: (item: Item) => boolean) => Item[]} */
const firstIf = (items, isFirst) => items.toSorted((a, b) => Number(isFirst(b)) - Number(isFirst(a)));
/** @type {(game: Review, seat: number) => string} */
const nameOf = (game, seat) => (seat === game.seat ? "You" : game.names[seat]);
/** @type {(game: Review, dealer: number) => string} */
const cribOf = (game, dealer) => `${dealer === game.seat ? "your" : `${game.names[dealer]}’s`} crib`;

/** @type {(root: HTMLElement, visit: Visit) => Promise<Review | null>} Null if the screen is left first. */
async function waitForReview(root, { id, signal }) {
  const bar = h("progress", { "aria-label": "Review" });
  const words = h("p", { class: "muted" }, "Starting…");
  fill(root, panel("Reviewing the game", "notice", bar, words));
  while (!signal.aborted) {
    const answer = await post(`games/${id}/review`).catch((error) => {
      if (!(error instanceof Refusal && error.status === 429)) throw error;
      words.textContent = "Other games are being reviewed. Yours is waiting for its turn.";
    });
    if (answer?.review) return answer.review;
    if (answer?.total) {
      Object.assign(bar, { max: answer.total, value: answer.done });
      words.textContent = `${answer.done} of ${answer.total} decisions`;
    }
    await pause(POLL_MS);
  }
  return null;
}

/** @type {(root: HTMLElement, visit: Visit) => Promise<void>} */
export async function review(root, visit) {
  const { id } = visit;
  const game = await waitForReview(root, visit);
  if (!game) return;
  const sides = firstIf(game.sides, (side) => side.seats.includes(game.seat));
  const own = game.decisions.filter((decision) => decision.seat === game.seat);
  const others = sides.slice(1).flatMap((side) => side.seats.map((seat) => game.names[seat]));
  const start = game.deals[0].before;
  const from = start.some(Boolean) && `, from ${scoreLine({ scores: start, seat: game.seat })}`;
  const heading = h(
    "div",
    { class: "heading" },
    h(
      "div",
      {},
      h("h1", {}, `${game.finished ? outcomeName(game.outcome) : "So far"}, ${scoreLine(game)}`),
      h(
        "p",
        { class: "muted" },
        `Against ${others.join(" & ")}`,
        game.started && `, ${day(game.started)}`,
        from,
      ),
    ),
    h(
      "div",
      { class: "actions" },
      !game.written && h("a", { class: "button", href: `#/game/${id}` }, "Last deal"),
      game.written &&
        me.owner &&
        h("a", { class: "button", href: `#/enter/${id}` }, game.finished ? "Edit" : "Edit or carry on"),
      button("Export", () => exportGame(id)),
      game.can_compare && h("a", { class: "button", href: `#/compare/${id}` }, "Compare the two games"),
      game.can_replay && button("Same deals, other seat", () => startRematch(id)),
    ),
  );
  const claims = game.wrong_claims.filter((claim) => claim.seat === game.seat);
  const notes = game.notes.map((note) => h("p", {}, note));
  fill(
    root,
    heading,
    notes.length > 0 && h("section", { class: "panel whole notes" }, notes),
    panel("Your chance of winning", "graph", graph(game, own, sides[0])),
    panel("Luck and skill", "split", split(game, sides)),
    panel("Your costliest decisions", "worst", worst(game, own)),
    claims.length > 0 &&
      panel("Your wrong claims", "whole", h("div", { class: "felt worked" }, claims.map(wrongClaim))),
    panel("Scoresheet", "whole", scoresheet(game)),
    panel("Every decision", "every", everyDecision(game, sides[0])),
  );
}

/** @param {Decision} decision */
function tryAgain(decision) {
  const position = positionOf(decision);
  if (position) dialog(`Deal ${decision.deal}: try again`, puzzle(position));
}

/** @param {Decision} decision */
function look(decision) {
  const { scene, moves, played } = decision;
  if (scene && moves) dialog(`Deal ${decision.deal}`, solved(scene, moves, { chosen: played }));
}

/** @type {(game: Review, own: Decision[], side: SideReview) => Child} */
function graph(game, own, side) {
  const span = game.deals.length;
  /** @type {{at: number, chance: number, decision?: Decision}[]} */
  const points = game.deals.flatMap((deal, index) => {
    const decisions = own.filter((decision) => decision.deal === index + 1);
    /** @param {number} order */
    const place = (order) => index + (order + 1) / (decisions.length + 1);
    return [
      { at: index, chance: deal.win_probability[game.seat] },
      ...decisions.map((decision, order) => ({
        at: place(order),
        chance: decision.win_probability,
        decision,
      })),
    ];
  });
  points.push({ at: span, chance: side.result });

  /** @type {(x: Scale, y: Scale) => Child} */
  function marks(x, y) {
    const line = points.map(({ at, chance }) => [x(at), y(chance)]);
    /** @param {(typeof points)[number]} point */
    const error = ({ at, chance, decision }) =>
      decision &&
      isError(decision) &&
      svg(
        "g",
        { class: `error ${decision.grade}`, onclick: () => tryAgain(decision) },
        svg("title", {}, `Deal ${decision.deal}: a ${decision.grade} that cost ${decision.loss}`),
        svg("circle", {
          cx: x(at),
          cy: y(chance),
          r: DOT_RADIUS[decision.grade],
        }),
      );
    return [
      game.deals.map((_, index) =>
        svg("line", { class: "rule", x1: x(index + 1), x2: x(index + 1), y1: y(0), y2: y(1) }),
      ),
      svg("polygon", {
        class: "area",
        points: [[x(0), y(side.start)], ...line, [x(span), y(side.start)]].join(" "),
      }),
      svg("polyline", { class: "trace", points: line.join(" ") }),
      points.map(error),
    ];
  }
  const ticks = game.deals.map((_, index) => [index + 0.5, index + 1]);
  const label = `Your chance at the start of each deal: ${game.deals.map((deal) => percent(deal.win_probability[game.seat])).join(", ")}`;
  const key = h(
    "p",
    { class: "muted key" },
    "The share of games that you would win from there, by deal and from what you could see. Dots are your errors: the larger, the costlier.",
  );
  return [chart({ label, span, top: 1, height: narrow.matches ? 220 : 340, ticks, marks }), key];
}

/** @type {(game: Review, sides: SideReview[]) => Child} */
function split(game, sides) {
  /** @type {(label: string, cell: (side: SideReview) => Child, kind?: string) => HTMLElement} */
  const row = (label, cell, kind) =>
    h(
      "tr",
      { class: kind },
      h("th", { scope: "row" }, label),
      sides.map((side) => h("td", {}, cell(side))),
    );
  /** @param {SideReview} side */
  const inOrder = (side) => firstIf(side.seats, (seat) => seat === game.seat);
  /** @param {number} place */
  const partnersRow = (place) =>
    row(
      sides.map((side) => nameOf(game, inOrder(side)[place])).join(" / "),
      (side) => percent(game.seats[inOrder(side)[place]].cost),
      "part",
    );
  /** @type {(label: string, kind: keyof SideReview["points"]) => Child} */
  const rareRow = (label, kind) =>
    sides.some((side) => side.points[kind]) && row(label, (side) => side.points[kind]);
  const rows = [
    row("Chance at the start", (side) => percent(side.start)),
    row("Luck", (side) => signed(side.luck), "strong"),
    row("Skill", (side) => signed(side.skill), "strong"),
    row(game.finished ? "Result" : "Chance now", (side) => percent(side.result), "sum"),
    row("Errors", (side) => `${side.errors} in ${side.decisions}`),
    row("Cost of errors", (side) => percent(side.cost)),
    ...(game.seats.length === 4 ? [0, 1].map(partnersRow) : []),
    game.wrong_claims.length > 0 && row("Cost of wrong claims", (side) => percent(side.claims_cost)),
    row("Points in the play", (side) => side.points.play),
    row("Points in hands", (side) => side.points.hand),
    row("Points in cribs", (side) => side.points.crib),
    rareRow("Points by muggins", "muggins"),
    rareRow("Points miscounted", "miscount"),
    rareRow("Points not noted", "unnoted"),
  ];
  const key =
    "Each percentage is a share of games won: a cost of 3% is 3 more losses in 100 such games. Skill is what the others’ errors gave you, less what yours gave away. Luck is the rest.";
  const headings = sides.map((side) =>
    inOrder(side)
      .map((seat) => nameOf(game, seat))
      .join(" & "),
  );
  return [table(["", ...headings], rows), h("p", { class: "muted key" }, key)];
}

/** @param {WrongClaim} claim */
function wrongClaim(claim) {
  const shown = counted(`Deal ${claim.deal}, your ${claim.kind}`, claim, claim.starter);
  fill(shown.note, `You claimed ${claim.claimed}, which cost you ${percent(claim.cost)} of games.`);
  return shown.itemise(missed(claim.combinations, claim.points - claim.claimed));
}

/** @type {(game: Review, own: Decision[]) => Child} */
function worst(game, own) {
  if (!own.length) return h("p", {}, "You have no move here that can be judged.");
  const errors = own.filter(isError).sort((a, b) => b.cost - a.cost || b.points_cost - a.points_cost);
  if (!errors.length) return h("p", {}, `No errors in ${plural(own.length, "decision")}. Well played.`);
  /** @param {Decision} decision */
  const tile = (decision) =>
    h(
      "li",
      {},
      h("p", {}, grade(decision.grade), h("b", {}, `−${decision.loss}`)),
      h(
        "p",
        { class: "muted" },
        `Deal ${decision.deal} · ${moment(decision)} · ${cribOf(game, decision.dealer)}`,
      ),
      decision.laid.length > 0 && h("p", {}, h("span", {}, "After ", chips(decision.laid))),
      h("p", {}, h("span", {}, "Holding ", chips(decision.hand))),
      h(
        "p",
        {},
        h("span", {}, decision.phase === "discard" ? "You threw " : "You laid ", chips(decision.played)),
        button("Try again", () => tryAgain(decision)),
      ),
      h("details", {}, h("summary", {}, "Why?"), reasons(decision.why)),
    );
  return h("ol", { class: "tiles" }, errors.slice(0, WORST_SHOWN).map(tile));
}

/** @type {(game: Review, side: SideReview) => Child} */
function everyDecision(game, side) {
  const holder = h("div");

  /** @param {boolean} everyone */
  function draw(everyone) {
    const rows = game.deals.flatMap((deal, index) => {
      const luck = h(
        "span",
        { class: "muted" },
        ` · ${cribOf(game, deal.dealer)} · your luck ${signed(side.luck_by_deal[index])}`,
      );
      const decisions = game.decisions.filter(
        (one) => one.deal === index + 1 && (everyone || one.seat === game.seat),
      );
      return [
        h("tr", { class: "group" }, h("th", { colspan: 5 }, `Deal ${index + 1}`, luck)),
        ...decisions.map(row),
      ];
    });
    fill(holder, table(["Decision", "Holding", "Played", "Verdict", "Better"], rows));
  }

  /** @param {Decision} decision */
  const row = (decision) => [
    decision.scene
      ? button(moment(decision), () => look(decision), { class: "link" })
      : `${nameOf(game, decision.seat)}: ${moment(decision).toLowerCase()}`,
    chips(decision.hand),
    chips(decision.played),
    [grade(decision.grade), isError(decision) && ` −${decision.loss}`],
    isError(decision) && chips(decision.best),
  ];
  /** @type {HTMLInputElement} */
  const box = h("input", { type: "checkbox", onchange: () => draw(box.checked) });
  draw(false);
  return [h("label", { class: "tick" }, box, "Show the other players’ too"), holder];
}
