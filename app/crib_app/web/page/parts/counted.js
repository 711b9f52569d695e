// A hand with its count: as players say it, or as a list. Pointing at a combination lights its cards.
/** @import { Combination } from "../contract" */
import { card, chips } from "./cards.js";
import { fill, h } from "./dom.js";

/**
 * What the words of a count mean, for someone who has not heard one. Nothing if they are plain.
 * @param {Combination[]} combinations
 */
export function countLesson(combinations) {
  const last = combinations.at(-1);
  if (!last) return "Players call a hand of no score “nineteen”, since no hand can make 19.";
  if (combinations.length === 1) return "";
  const phrase = last.phrase.replace(/^and /, "");
  return `The spoken numbers are a running total: “${phrase}” adds ${last.points}, which brings it to ${sum(combinations)}.`;
}

/** @param {Combination[]} combinations */
const sum = (combinations) => combinations.reduce((total, one) => total + one.points, 0);

/**
 * A mark for each combination that a count `short` of the truth did miss, or may have.
 * @type {(combinations: Combination[], short: number) => Map<Combination, string>}
 */
export function missed(combinations, short) {
  if (short <= 0) return new Map();
  /** @type {Combination[][]} */
  let sets = [[]];
  for (const one of combinations) sets = sets.flatMap((set) => [set, [...set, one]]);
  const fitting = sets.filter((set) => sum(set) === short);
  /** @param {Combination} one */
  function mark(one) {
    if (!fitting.length) return combinations.length === 1 ? "counted short" : "perhaps counted short";
    const times = fitting.filter((set) => set.includes(one)).length;
    return times === fitting.length ? "missed" : times ? "perhaps missed" : "";
  }
  return new Map(combinations.map((one) => [one, mark(one)]));
}

/**
 * @param {string} title
 * @param {{cards: string[], combinations: Combination[], points: number}} hand
 * @param {string} starter
 */
export function counted(title, { cards, combinations, points }, starter) {
  const cut = card(starter);
  cut.classList.add("starter");
  cut.ariaLabel += ", the starter";
  const faces = [...cards.map((text) => card(text)), cut];
  const words = h("p", { class: "phrases" });
  const total = h("b", { class: "total" });
  const note = h("div", { class: "note" });
  const element = h(
    "div",
    { class: "counted" },
    h("div", { class: "five" }, faces),
    h("div", { class: "saying" }, h("h3", {}, title), words, note),
    total,
  );
  let said = 0;
  let finished = false;

  /** @param {Combination | null} combination */
  function light(combination) {
    for (const face of faces) {
      const within = combination?.cards.includes(String(face.dataset.card));
      face.classList.toggle("lit", within === true);
      face.classList.toggle("dim", within === false);
    }
  }

  /** @param {Combination} combination */
  function pointing(combination) {
    const on = () => light(combination);
    const off = () => light(null);
    return { tabindex: 0, onpointerenter: on, onpointerleave: off, onfocus: on, onblur: off };
  }

  /** @param {number} phrases */
  function sayUpTo(phrases) {
    while (said < phrases) {
      const combination = combinations[said++];
      words.append(
        h("span", pointing(combination), combination.phrase),
        said < combinations.length ? ", " : ".",
      );
      total.textContent = String(sum(combinations.slice(0, said)));
      light(combination);
    }
  }

  function finish() {
    if (finished) return element;
    finished = true;
    sayUpTo(combinations.length);
    if (!points) words.textContent = "No score.";
    total.textContent = String(points);
    light(null);
    return element;
  }

  /**
   * Finishes, with a line for each combination in place of the sentence.
   * @param {Map<Combination, string>} marks From `missed`.
   * @param {Combination[]} parts The combinations, if the spoken count takes some of them together.
   */
  function itemise(marks = new Map(), parts = combinations) {
    /** @param {Combination} one */
    const line = (one) =>
      h(
        "span",
        { class: `item ${marks.get(one) ? "missed" : ""}`, role: "listitem", ...pointing(one) },
        chips(one.cards),
        h("span", { class: "worth" }, `${one.name.replace(/^a /, "")}: `, h("b", {}, one.points)),
        h("em", {}, marks.get(one)),
        h("i", {}, `“${one.phrase}”`),
      );
    finish();
    if (parts.length) {
      Object.assign(words, { className: "phrases items", role: "list" });
      fill(words, parts.map(line));
    }
    return element;
  }
  return { element, note, sayUpTo, finish, itemise };
}
