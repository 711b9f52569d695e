// The fields that say who is playing and how the game stands, and the marking of one that is wrong.
/** @import { Refusal } from "../parts/api.js" */
/** @import { Attributes, Child } from "../parts/types" */
import { button, fill, h, sentence } from "../parts/dom.js";
import { nameOf } from "../parts/felt.js";

/** @typedef {HTMLInputElement | HTMLSelectElement} Control */

/** @type {(label: Child, control: Child, kind?: string) => HTMLElement} */
export const field = (label, control, kind = "") => h("label", { class: `field ${kind}` }, label, control);

/** @type {(name: string, placeholder?: string, more?: Attributes) => HTMLInputElement} */
export const textInput = (name, placeholder, more = {}) =>
  h("input", { name, placeholder, autocomplete: "off", spellcheck: "false", ...more });

/** @param {(string | number)[][]} labelled Each value, and its label. */
const options = (labelled) => labelled.map(([value, label]) => h("option", { value }, label));

/**
 * Players, Dealer, Scores and Game to.
 * @param {string} scoresLabel
 */
export function tableFields(scoresLabel, dealerLabel = "Dealer") {
  const counts = Object.entries({ 2: "Two", 3: "Three", 4: "Four" });
  const players = h("select", { name: "players", onchange: listDealers }, options(counts));
  const scores = textInput("scores", "0-0");
  // A star in the scores would overrule the choice.
  const dropStar = () => (scores.value = scores.value.replaceAll("*", ""));
  const dealer = h("select", { name: "dealer", onchange: dropStar });
  const target = h("select", { name: "target" }, options([121, 61].map((score) => [score, score])));

  // The dealer stays if that name is still at the table, and is otherwise the seat on your right.
  function listDealers() {
    const table = { players: Number(players.value), seat: 0 };
    const was = dealer.selectedOptions[0]?.text ?? "You";
    const names = Array.from({ length: table.players }, (_, seat) => nameOf(table, seat));
    fill(dealer, options([...names.entries()]));
    dealer.selectedIndex = names.includes(was) ? names.indexOf(was) : names.length - 1;
  }

  listDealers();
  return [
    field("Players", players),
    field(dealerLabel, dealer),
    field(scoresLabel, scores),
    field("Game to", target),
  ];
}

/** @type {(form: HTMLFormElement) => Record<string, string>} */
export const valuesOf = (form) =>
  Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, String(value)]));

/** @type {(form: HTMLFormElement, name: string) => Control | null} */
const controlOf = (form, name) => /** @type {Control | null} */ (form.elements.namedItem(name));

/** @type {(form: HTMLFormElement, values: object) => void} */
export function setValues(form, values) {
  // Players goes first, since it decides who can be the dealer.
  const entries = Object.entries(values);
  for (const [name, value] of [...entries.filter(([name]) => name === "players"), ...entries]) {
    const control = controlOf(form, name);
    if (!control || control.value === String(value)) continue;
    control.value = String(value);
    if (control instanceof HTMLSelectElement && control.selectedIndex < 0) control.selectedIndex = 0;
    if (name === "players") control.dispatchEvent(new Event("change"));
  }
}

/**
 * Shows a refusal in `holder` and marks its field, or with none clears both. A question has its answers.
 * @type {(form: HTMLFormElement, holder: HTMLElement, error: Refusal | null, onanswer?: () => unknown) => void}
 */
export function markFault(form, holder, error, onanswer) {
  const wrong = error && controlOf(form, error.field);
  for (const control of form.elements) control.ariaInvalid = control === wrong ? "true" : null;
  const answers = Object.entries(error?.choices ?? {}).map(([label, value]) =>
    button(label, () => {
      if (wrong) wrong.value = value;
      return onanswer?.();
    }),
  );
  fill(holder, error && h("p", { class: answers.length ? "" : "fault" }, sentence(error.message)), answers);
}
