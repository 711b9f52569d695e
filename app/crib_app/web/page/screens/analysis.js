// Any position, typed or clicked, with every move ranked. The URL holds the position.
/** @import { Choice } from "../entry/picker.js" */
/** @import { Visit } from "../parts/types" */
import { field, markFault, setValues, tableFields, textInput, valuesOf } from "../entry/fields.js";
import { inTurn, picker, promptFor } from "../entry/picker.js";
import { post, Refusal } from "../parts/api.js";
import { bringIntoView, button, fill, h, sentence } from "../parts/dom.js";
import { solved } from "../parts/puzzle.js";

const NO_CARDS = { hand: "", discards: "", starter: "", plays: "" };
const EXAMPLES = {
  "a discard": { hand: "2C 3D 5H 7S 8S JD", dealer: "1", scores: "0-0" },
  "a lead before the cut": { hand: "6C 7D 8H 9S", dealer: "1", scores: "0-0" },
  "a reply to the lead": {
    hand: "4C 6D 9S KH",
    discards: "AH QD",
    starter: "7C",
    plays: "4H",
    scores: "52-58",
  },
  "an endgame": { hand: "AC 4D 5H 6S TD KC", dealer: "1", scores: "113-118" },
};

/** @param {Record<string, string>} position */
const linkTo = (position) =>
  `#/analysis?${new URLSearchParams(Object.entries(position).filter(([, value]) => value !== ""))}`;

/** @param {string} words */
const note = (words) => h("p", { class: "panel muted placeholder" }, words);

function welcome() {
  const examples = Object.entries(EXAMPLES).map(([label, position], index) => [
    index ? ", " : "",
    h("a", { href: linkTo(position) }, label),
  ]);
  const whole = h("a", { href: "#/enter" }, "enter a whole game");
  return h(
    "section",
    { class: "panel muted" },
    h("p", {}, "Click the cards or type them, or try ", examples, ". The address keeps it, to bookmark."),
    h(
      "p",
      {},
      "Give the scores as they stand: what a clicked card pegs is added. Ranks alone will do. The cards laid may have “go”, players’ names and running counts among them.",
    ),
    h("p", {}, "To have every decision reviewed, ", whole, "."),
  );
}

/** @type {(root: HTMLElement, visit: Visit) => Promise<void>} */
export async function analysis(root, { query, signal }) {
  const fault = h("div", { class: "actions faults", role: "alert" });
  const form = h(
    "form",
    { class: "panel position-form", onsubmit, onchange },
    tableFields("Scores, yours first"),
    field("Your cards", textInput("hand", "5H 5C 6D 7S JD KC"), "wide"),
    field("You threw", textInput("discards")),
    field("Starter", textInput("starter")),
    field("Cards laid by all, in order", textInput("plays", "once the play has begun"), "wider"),
    h("button", { class: "primary" }, "Analyse"),
    fault,
  );
  const answer = h("div", { class: "answer" }, welcome());
  const deck = picker((text) => queue(() => step({ cards: [text] })));
  const queue = inTurn(deck.element);
  /** @type {Record<string, string>[]} The form before each click, for Undo. */
  const earlier = [];
  let kept = false;
  let asked = 0; // Only the latest request's answer is shown.
  /** @type {string | null} The address of the position whose ranking is shown, or on its way. */
  let ranked = null;

  // A ranking must never outlive its position. A change of the table is ranked at once; cards wait for Analyse.
  /** @param {Event} event */
  function onchange(event) {
    const address = linkTo(valuesOf(form));
    const ofCards = /** @type {HTMLInputElement} */ (event.target).name in NO_CARDS;
    if (ranked && ranked !== address && !ofCards) return analyseTyped(false);
    if (ranked && ranked !== address) dropRanking(note("The cards have changed. Press Analyse."));
    history.replaceState(null, "", address);
    return queue(() => step({ quietly: true }));
  }

  /** @param {HTMLElement} instead */
  function dropRanking(instead) {
    asked += 1;
    ranked = null;
    fill(answer, instead);
  }

  /** @param {SubmitEvent} event */
  function onsubmit(event) {
    event.preventDefault();
    return analyseTyped();
  }

  async function analyseTyped(bring = true) {
    const address = linkTo(valuesOf(form));
    if (address !== location.hash) history.pushState(null, "", address);
    queue(() => step({ quietly: true }));
    await analyse(bring);
  }

  /** @param {boolean} bring Whether to scroll to the answer. */
  async function analyse(bring) {
    const turn = ++asked;
    ranked = linkTo(valuesOf(form));
    markFault(form, fault, null);
    fill(answer, h("p", { class: "panel muted placeholder", role: "status" }, "Thinking…"));
    try {
      const found = await post("analysis", valuesOf(form));
      if (turn !== asked || signal.aborted) return;
      setValues(form, { dealer: found.form.dealer });
      ranked = linkTo(valuesOf(form));
      history.replaceState(null, "", ranked);
      /** @param {string[]} cards */
      const onpick = (cards) =>
        queue(() => step({ cards, from: found.form })).then(() => bringIntoView(deck.element));
      const canPlayOn = found.scene.discarding || found.scene.starter !== null;
      const notes = [...found.notes, canPlayOn ? "Click a move to play on from it." : ""].join(" ");
      const ranking = solved(found.scene, found.moves, canPlayOn ? { onpick } : {});
      fill(answer, h("p", { class: "muted key" }, notes), ranking);
      if (bring) bringIntoView(answer);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      if (turn !== asked) return;
      markFault(form, fault, error, () => analyseTyped());
      fill(answer, !error.field && button("Try again", () => analyseTyped()));
      bringIntoView(fault);
    }
  }

  /**
   * Asks what comes next, after any click. `quietly` is for typing, which is judged only on Analyse.
   * @param {{cards?: string[], go?: boolean, from?: object, quietly?: boolean}} click
   */
  async function step({ cards = [], go = false, from = valuesOf(form), quietly = false }) {
    const before = valuesOf(form);
    let entry;
    try {
      entry = await post("entry", { form: from, cards, go, kept });
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      const again = () => queue(() => step({ cards, go }));
      const words = error.field
        ? "Finish or mend what is typed, to go on clicking."
        : sentence(error.message);
      deck.update(words, [], [!error.field && ["Try again", again], undoing(), ["Clear", clear]]);
      return;
    }
    if (signal.aborted) return;
    if (cards.length || go) earlier.push(before);
    const forget = () => {
      kept = true;
      return queue(() => step({}));
    };
    deck.update(promptFor(entry), entry.open, [
      entry.may_go && ["Go", () => queue(() => step({ go: true }))],
      entry.field === "hand" && entry.hand.length === 4 && ["I kept these four", forget],
      undoing(),
      ["Clear", clear],
    ]);
    if (quietly) return;
    setValues(form, entry.form);
    history.replaceState(null, "", linkTo(valuesOf(form)));
    markFault(form, fault, null);
    if (entry.may_analyse) analyse(false);
    else dropRanking(entry.form.hand ? note("The moves are ranked here when it is your turn.") : welcome());
  }

  /** @type {() => Choice} */
  const undoing = () => ["Undo", earlier.length ? () => queue(() => restore(earlier.pop() ?? {})) : null];

  /** @param {Record<string, string>} values */
  function restore(values) {
    setValues(form, values);
    kept &&= Boolean(values.starter);
    return step({});
  }

  function clear() {
    earlier.push(valuesOf(form));
    return queue(() => restore({ ...NO_CARDS, scores: "" }));
  }

  setValues(form, Object.fromEntries(query));
  fill(root, h("div", { class: "stack" }, h("h1", {}, "Analysis"), form, deck.element), answer);
  queue(() => step({ quietly: true }));
  if (query.get("hand")) await analyse(true);
}
