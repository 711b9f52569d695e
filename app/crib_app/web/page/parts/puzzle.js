// A position on its own felt: to look at, or to choose a move in and see how it ranks.
import { chips } from "./cards.js";
import { button, fill, h, percent } from "./dom.js";
import { centre, discardPrompt, hand, nameOf, toggled } from "./felt.js";
import { analysisLink, grade, movesTable, sameCards } from "./moves.js";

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

export function solved(scene, moves, chosen = []) {
  const cards = hand(() => {});
  cards.update(scene.hand, { open: [], best: moves[0].cards });
  const ranking = h("section", { class: "panel ranking" }, movesTable(scene, moves, chosen));
  return h("div", { class: "puzzle" }, felt(scene, cards.element), ranking);
}

// `moves` may be a promise. `next` is a button to offer once the answer is shown.
export function puzzle({ scene, moves, form }, /** @type {HTMLElement | null} */ next = null) {
  let selected = [];
  const cards = hand((text) => {
    selected = toggled(selected, text, scene.cards_wanted);
    draw();
  });
  const check = button("Check", reveal, { class: "primary" });
  const actions = h("div", { class: "actions" }, check);
  const prompt = scene.discarding ? discardPrompt(scene, scene.cards_wanted) : "Choose the card to lay.";
  const status = h("p", { class: "prompt", role: "status" }, prompt);
  const waiting = h("p", { class: "muted placeholder" }, "Make your choice, and every move is ranked here.");
  const ranking = h("section", { class: "panel ranking" }, waiting);

  function draw() {
    cards.update(scene.hand, { open: scene.legal, selected, dimmed: true });
    check.disabled = selected.length !== scene.cards_wanted;
  }

  async function reveal() {
    cards.update(scene.hand, { open: [], selected });
    const ranked = await moves;
    const own = ranked.find((move) => sameCards(move.cards, selected));
    const place = 1 + ranked.filter((move) => move.win_probability > own.win_probability).length;
    const cost = own.cost ? `It gives up ${percent(own.cost)}.` : place > 1 ? "Too close to call." : "";
    cards.update(scene.hand, { open: [], selected, best: own.grade === "best" ? selected : ranked[0].cards });
    fill(status, grade(own.grade), ` Yours ranks ${place} of ${ranked.length}. ${cost}`);
    fill(ranking, movesTable(scene, ranked, selected), analysisLink(form));
    fill(actions, next);
    next?.focus({ preventScroll: true });
  }

  draw();
  return h("div", { class: "puzzle" }, felt(scene, status, cards.element, actions), ranking);
}
