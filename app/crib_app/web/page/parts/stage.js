// @ts-nocheck
// Draws a game as it stood after `told` of this deal's events.
import { board, lookOf, pegIcon } from "./board.js";
import { back, chips } from "./cards.js";
import { fill, h, narrow } from "./dom.js";
import { centre, nameOf, whose } from "./felt.js";

export function stage(first, { hand, actions, coach }) {
  const parts = Object.fromEntries(
    ["rail", "others", "centre", "own", "finale", "shown"].map((name) => [name, h("div", { class: name })]),
  );
  const call = h("p", { class: "call", role: "status" });
  const prompt = h("p", { class: "prompt", role: "status" });
  const lesson = h("p", { class: "lesson" });
  const [heading, log, shuffle] = [h("h2"), h("ol", { class: "log" }), h("details", { class: "shuffle" })];
  const felt = h(
    "section",
    { class: "felt", "aria-label": "The table" },
    [parts.others, parts.finale, parts.centre, parts.shown, call, lesson, prompt, hand],
    h("div", { class: "near" }, parts.own, actions),
  );
  const aside = h("aside", {}, coach, h("section", { class: "panel deal" }, heading, log, shuffle));
  let pegBoard;

  function setBoard() {
    pegBoard = board(first, !narrow.matches);
    fill(parts.rail, pegBoard.element);
  }

  // `pile` has the count and where it started, which lag behind the game until a go has been told.
  function draw(game, told, pile, fresh) {
    const events = game.events.slice(0, told);
    const [latest, standing] = [events.at(-1), game.pegs[told]];
    const cut = events.some((event) => event.kind === "cut");
    let laid = 0;
    const gos = events.filter(({ kind }) => {
      laid += kind === "lay";
      return laid > pile.count_start && kind === "go";
    });

    function plate(seat) {
      const score = Math.max(...standing[game.sides.findIndex((seats) => seats.includes(seat))]);
      const [own, thrown] = [seat === game.seat, game.discards.length > 0];
      const backs = { class: "backs", role: "img", "aria-label": `${game.held[seat]} cards in hand` };
      const gained = fresh && latest.seat === seat && latest.points > 0;
      return h(
        "div",
        { class: `seat ${game.turn === seat && told === game.events.length ? "turn" : ""}` },
        h(
          "p",
          { class: "plate" },
          pegIcon(lookOf(game, seat)),
          h("span", { class: "name" }, game.names[seat]),
          h("b", { class: "score" }, score),
          gained && h("span", { class: "gain", "aria-hidden": "true" }, `+${latest.points}`),
        ),
        h(
          "div",
          { class: "tags" },
          !own && game.held[seat] > 0 && h("div", backs, Array.from({ length: game.held[seat] }, back)),
          game.dealer === seat && h("span", { class: "tag" }, "Dealer"),
          gos.some((go) => go.seat === seat) && h("span", { class: "tag go" }, "Go"),
          own && thrown && h("span", { class: "thrown" }, "Threw ", chips(game.discards)),
        ),
      );
    }

    const others = Array.from(
      { length: game.players - 1 },
      (_, places) => (game.seat + places + 1) % game.players,
    );
    pegBoard.place(standing);
    parts.others.dataset.seats = others.length;
    fill(parts.others, others.map(plate));
    fill(parts.own, plate(game.seat));
    fill(
      parts.centre,
      centre({ ...game, ...pile, starter: cut ? game.starter : null }, fresh && latest.kind),
    );
    const dealing = game.dealer === game.seat ? "You deal." : `${nameOf(game, game.dealer)} deals.`;
    say(call, latest?.text ?? dealing);
    call.classList.toggle("scoring", latest?.points > 0);
    heading.textContent = `Deal ${game.deal}`;
    fill(
      log,
      h("li", {}, dealing),
      events.map((event) => logLine(game, event)),
    );
    log.scrollTop = log.scrollHeight;
    fill(shuffle, shuffleNotes(game));
  }

  setBoard();
  return { elements: [parts.rail, felt, aside], felt, prompt, lesson, ...parts, draw, setBoard };
}

// Screen readers speak a status each time it is set, so set it only when it changes.
export function say(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export const isShow = (event) => event.kind === "hand" || event.kind === "crib";
export const showTitle = (game, event) => `${whose(game, event.seat)} ${event.kind}`;

function logLine(game, event) {
  const words = h("span", {}, isShow(event) ? showTitle(game, event) : event.text);
  const scoring = event.points > 0 || isShow(event);
  return h("li", { class: scoring && "scoring" }, words, scoring && h("b", {}, `+${event.points}`));
}

function shuffleNotes(game) {
  if (!game.seed_hash) return h("summary", {}, "This record has no seed");
  const fixed = game.rematch
    ? "These deals come from the seed of an earlier game, whose SHA-256 is"
    : "Every deal was fixed before the first card by a secret seed, whose SHA-256 is";
  return [
    h("summary", {}, "Shuffle ", h("code", {}, game.seed_hash.slice(0, 12))),
    h("p", {}, `${fixed} `, h("code", {}, game.seed_hash)),
    game.seed
      ? h(
          "p",
          {},
          "The seed was ",
          h("code", {}, game.seed),
          ". Export the game, and ",
          h("code", {}, "crib verify FILE"),
          " checks every card.",
        )
      : h("p", {}, "The seed is shown here when the game ends."),
  ];
}
