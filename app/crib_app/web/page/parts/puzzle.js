// A position on its own felt: to look at, or to choose a move in and see how it ranks.
/** @import { Decision, Move, PositionForm, Scene } from "../contract" */
/** @import { Marks } from "./moves.js" */
/** @import { Child } from "./types" */
import { chips } from "./cards.js";
import { button, fill, h } from "./dom.js";
import { centre, discardPrompt, hand, nameOf, toggled } from "./felt.js";
import { analysisLink, grade, isError, movesTable, sameCards } from "./moves.js";

/** @param {Pick<Decision, "scene" | "form" | "moves" | "played">} decision One of the reader's own. */
export const positionOf = ({ scene, form, moves, played }) =>
  scene && form && moves && { scene, form, moves, played };

const INVITATION = "Make your choice, and every move is ranked here.";

/** @type {(scene: Scene, ...below: Child[]) => HTMLElement} */
function felt(scene, ...below) {
  const sides = scene.players === 3 ? 3 : 2;
  const seats = Array.from({ length: sides }, (_, places) => (scene.seat + places) % scene.players);
  const scores = seats.map((seat) =>
    h("span", {}, `${nameOf(scene, seat)} `, h("b", {}, scene.scores[seat])),
  );
  const thrown = scene.discards.length > 0 && h("span", {}, "You threw ", chips(scene.discards));
  return h(
    "div",
    { class: "felt position" },
    h("p", { class: "standing" }, scores, h("span", {}, `Game to ${scene.target}`), thrown),
    h("div", { class: "centre" }, centre(scene)),
    below,
  );
}

/** @type {(scene: Scene, moves: Move[], marks: Marks) => HTMLElement} */
export function solved(scene, moves, marks) {
  const cards = hand(() => {});
  cards.update(scene.hand, { open: [], best: moves[0].cards });
  const ranking = h("section", { class: "panel ranking" }, movesTable(scene, moves, marks));
  return h("div", { class: "puzzle" }, felt(scene, cards.element), ranking);
}

/**
 * `moves` may be a function that fetches them. `played` is the move that was made in a game.
 * @param {{scene: Scene, form: PositionForm, moves: Move[] | (() => Promise<Move[]>), played?: string[]}} position
 * @param {HTMLElement | null} next A button to offer once the answer is shown.
 */
export function puzzle({ scene, moves, form, played = [] }, next = null) {
  /** @type {string[]} */
  let selected = [];
  const cards = hand((text) => {
    selected = toggled(selected, text, scene.cards_wanted);
    draw();
  });
  const check = button("Check", reveal, { class: "primary" });
  const actions = h("div", { class: "actions" }, check);
  const prompt = scene.discarding ? discardPrompt(scene, scene.cards_wanted) : "Choose the card to lay.";
  const status = h("p", { class: "prompt", role: "status" }, prompt);
  const waiting = h("p", { class: "muted placeholder" }, INVITATION);
  const ranking = h("section", { class: "panel ranking" }, waiting);

  function draw() {
    cards.update(scene.hand, { open: scene.legal, selected, dimmed: true });
    check.disabled = selected.length !== scene.cards_wanted;
  }

  async function reveal() {
    const chosen = selected;
    waiting.textContent = "Thinking…";
    const ranked = await Promise.resolve(typeof moves === "function" ? moves() : moves).finally(() => {
      waiting.textContent = INVITATION;
    });
    const own = ranked.find((move) => sameCards(move.cards, chosen)) ?? ranked[0];
    /** @param {Move} move */
    const level = (move) =>
      move.win_probability === own.win_probability && move.points_behind === own.points_behind;
    const place = 1 + ranked.findIndex(level);
    const loss = own.decided ? own.behind_text : `${own.behind_text.replace("%", "")} wins in 100 games`;
    const cost = isError(own) ? `It gives up ${loss}.` : place > 1 ? "Too close to call." : "";
    cards.update(scene.hand, {
      open: [],
      selected: chosen,
      best: own.grade === "best" ? chosen : ranked[0].cards,
    });
    const then = ranked.find((move) => sameCards(move.cards, played));
    const inTheGame =
      then &&
      h(
        "p",
        {},
        `In the game you ${scene.discarding ? "threw" : "laid"} `,
        chips(played),
        " ",
        grade(then.grade),
      );
    fill(status, grade(own.grade), ` Yours ranks ${place} of ${ranked.length}. ${cost}`);
    fill(ranking, inTheGame, movesTable(scene, ranked, { chosen }), analysisLink(form));
    fill(actions, next);
    next?.focus({ preventScroll: true });
    if (ranking.getBoundingClientRect().top > innerHeight - 200) status.scrollIntoView();
  }

  draw();
  return h("div", { class: "puzzle" }, felt(scene, status, cards.element, actions), ranking);
}
