// After a game: the chance of winning, luck and skill, and each decision with its cost.
import { exportGame, post, startRematch } from "../parts/api.js";
import { chips } from "../parts/cards.js";
import { chart } from "../parts/chart.js";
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
import { puzzle, solved } from "../parts/puzzle.js";
import { scoresheet } from "../parts/scoresheet.js";

const WORST_SHOWN = 6;
const panel = (title, kind, ...children) =>
  h("section", { class: `panel ${kind}` }, h("h2", {}, title), children);
const moment = (decision) =>
  decision.phase === "discard" ? "Discard" : decision.count ? `Play on ${decision.count}` : "Lead";

export async function review(root, { id, signal }) {
  const [bar, words] = [h("progress", { "aria-label": "Review" }), h("p", { class: "muted" }, "Starting…")];
  fill(root, panel("Reviewing the game", "notice", bar, words));
  let answer = await post(`games/${id}/review`);
  while (!answer.review) {
    if (answer.total) {
      Object.assign(bar, { max: answer.total, value: answer.done });
      words.textContent = `${answer.done} of ${answer.total} decisions`;
    }
    await pause(200);
    if (signal.aborted) return;
    answer = await post(`games/${id}/review`);
  }
  const game = answer.review;
  const name = (seat) => (seat === game.seat ? "You" : game.names[seat]);
  const sides = game.sides.toSorted((a, b) => b.seats.includes(game.seat) - a.seats.includes(game.seat));
  const own = game.decisions.filter((decision) => decision.seat === game.seat);
  const others = sides.slice(1).flatMap((side) => side.seats.map(name));
  const crib = ({ dealer }) => `${dealer === game.seat ? "your" : `${name(dealer)}’s`} crib`;
  const heading = h(
    "div",
    { class: "heading" },
    h(
      "div",
      {},
      h("h1", {}, `${game.finished ? outcomeName(game.outcome) : "So far"}, ${scoreLine(game)}`),
      h("p", { class: "muted" }, `Against ${others.join(" & ")}`, game.started && `, ${day(game.started)}`),
    ),
    h(
      "div",
      { class: "actions" },
      !game.written && h("a", { class: "button", href: `#/game/${id}` }, "Last deal"),
      button("Export", () => exportGame(id)),
      game.can_compare && h("a", { class: "button", href: `#/compare/${id}` }, "Compare the two games"),
      game.can_replay && button("Same deals, other seat", () => startRematch(id)),
    ),
  );
  const notes = game.notes.map((note) => h("p", {}, note));
  fill(
    root,
    heading,
    notes.length > 0 && h("section", { class: "panel whole notes" }, notes),
    panel("Your chance of winning", "graph", graph(game, own, sides[0])),
    panel("Luck and skill", "split", split(game, sides, name)),
    panel("Your costliest decisions", "worst", worst(own, crib)),
    panel("Scoresheet", "whole", scoresheet(game)),
    panel("Every decision", "every", everyDecision(game, name, crib, sides[0])),
  );
}

const tryAgain = (decision) => dialog(`Deal ${decision.deal}: try again`, puzzle(decision));
const look = (decision) =>
  dialog(`Deal ${decision.deal}`, solved(decision.scene, decision.moves, { chosen: decision.played }));

function graph(game, own, side) {
  const span = game.deals.length;
  const points = game.deals.flatMap((deal, index) => {
    const decisions = own.filter((decision) => decision.deal === index + 1);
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

  function marks(x, y) {
    const line = points.map(({ at, chance }) => [x(at), y(chance)]);
    const error = ({ at, chance, decision }) =>
      svg(
        "g",
        { class: `error ${decision.grade}`, onclick: () => tryAgain(decision) },
        svg("title", {}, `Deal ${decision.deal}: a ${decision.grade} that cost ${decision.loss}`),
        svg("circle", {
          cx: x(at),
          cy: y(chance),
          r: { slip: 4, mistake: 5.5, blunder: 7.5 }[decision.grade],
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
      points.filter(({ decision }) => decision && isError(decision)).map(error),
    ];
  }
  const ticks = game.deals.map((_, index) => [index + 0.5, index + 1]);
  const label = `Your chance at the start of each deal: ${game.deals.map((deal) => percent(deal.win_probability[game.seat])).join(", ")}`;
  const key = h(
    "p",
    { class: "muted key" },
    "By deal, from what you could see. Dots are your errors: the larger, the costlier.",
  );
  return [chart({ label, span, top: 1, height: narrow.matches ? 220 : 340, ticks, marks }), key];
}

function split(game, sides, name) {
  const row = (label, cell, kind) =>
    h(
      "tr",
      { class: kind },
      h("th", { scope: "row" }, label),
      sides.map((side) => h("td", {}, cell(side))),
    );
  const inOrder = (side) => side.seats.toSorted((a, b) => Number(b === game.seat) - Number(a === game.seat));
  const rows = [
    row("Chance at the start", (side) => percent(side.start)),
    row("Luck", (side) => signed(side.luck), "strong"),
    row("Skill", (side) => signed(side.skill), "strong"),
    row(game.finished ? "Result" : "Chance now", (side) => percent(side.result), "sum"),
    row("Errors", (side) => `${side.errors} in ${side.decisions}`),
    row("Cost of errors", (side) => percent(side.cost)),
    game.seats.length === 4 &&
      [0, 1].map((place) =>
        row(
          sides.map((side) => name(inOrder(side)[place])).join(" / "),
          (side) => percent(game.seats[inOrder(side)[place]].cost),
          "part",
        ),
      ),
    row("Points in the play", (side) => side.points.play),
    row("Points in hands", (side) => side.points.hand),
    row("Points in cribs", (side) => side.points.crib),
  ];
  const key = "Skill is what the others’ errors gave you, less what yours gave away. Luck is the rest.";
  return [
    table(["", ...sides.map((side) => inOrder(side).map(name).join(" & "))], rows.flat().filter(Boolean)),
    h("p", { class: "muted key" }, key),
  ];
}

function worst(own, crib) {
  const errors = own.filter(isError).sort((a, b) => b.cost - a.cost || b.points_cost - a.points_cost);
  if (!errors.length) return h("p", {}, `No errors in ${plural(own.length, "decision")}. Well played.`);
  const tile = (decision) =>
    h(
      "li",
      {},
      h("p", {}, grade(decision.grade), h("b", {}, `−${decision.loss}`)),
      h("p", { class: "muted" }, `Deal ${decision.deal} · ${moment(decision)} · ${crib(decision)}`),
      decision.laid.length > 0 && h("p", {}, h("span", {}, "After ", chips(decision.laid))),
      h("p", {}, h("span", {}, "Holding ", chips(decision.hand))),
      h(
        "p",
        {},
        h("span", {}, decision.phase === "discard" ? "You threw " : "You laid ", chips(decision.played)),
        button("Try again", () => tryAgain(decision)),
      ),
    );
  return h("ol", { class: "tiles" }, errors.slice(0, WORST_SHOWN).map(tile));
}

function everyDecision(game, name, crib, side) {
  const holder = h("div");

  function draw(everyone) {
    const rows = game.deals.flatMap((deal, index) => {
      const luck = h(
        "span",
        { class: "muted" },
        ` · ${crib(deal)} · your luck ${signed(side.luck_by_deal[index])}`,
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

  const row = (decision) => [
    decision.scene
      ? button(moment(decision), () => look(decision), { class: "link" })
      : `${name(decision.seat)}: ${moment(decision).toLowerCase()}`,
    chips(decision.hand),
    chips(decision.played),
    [grade(decision.grade), isError(decision) && ` −${decision.loss}`],
    isError(decision) && chips(decision.best),
  ];
  const box = h("input", { type: "checkbox", onchange: () => draw(box.checked) });
  draw(false);
  return [h("label", { class: "tick" }, box, "Show the other players’ too"), holder];
}
