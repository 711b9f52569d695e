// The fields that say who is playing and how the game stands, and the marking of one that is wrong.
import { button, fill, h, sentence } from "../parts/dom.js";
import { nameOf } from "../parts/felt.js";

export const field = (label, control, kind = "") => h("label", { class: `field ${kind}` }, label, control);
export const textInput = (name, placeholder, more = {}) =>
  h("input", { name, placeholder, autocomplete: "off", spellcheck: "false", ...more });

const options = (labelled) => labelled.map(([value, label]) => h("option", { value }, label));

/** Players, Dealer, Scores and Game to. */
export function tableFields(scoresLabel) {
  const counts = Object.entries({ 2: "Two", 3: "Three", 4: "Four" });
  const players = h("select", { name: "players", onchange: listDealers }, options(counts));
  const dealer = h("select", { name: "dealer" });
  const target = h("select", { name: "target" }, options([121, 61].map((score) => [score, score])));

  // The dealer stays if that name is still at the table, and is otherwise the seat on your right.
  function listDealers() {
    const [table, was] = [{ players: Number(players.value), seat: 0 }, dealer.selectedOptions[0]?.text];
    const names = Array.from({ length: table.players }, (_, seat) => nameOf(table, seat));
    fill(dealer, options([...names.entries()]));
    dealer.selectedIndex = names.includes(was ?? "You") ? names.indexOf(was ?? "You") : names.length - 1;
  }

  listDealers();
  return [
    field("Players", players),
    field("Dealer", dealer),
    field(scoresLabel, textInput("scores", "0-0")),
    field("Game to", target),
  ];
}

export const valuesOf = (form) => Object.fromEntries(new FormData(form));

export function setValues(form, values) {
  if ("players" in values && form.elements.players.value !== String(values.players)) {
    form.elements.players.value = values.players;
    form.elements.players.selectedIndex = Math.max(form.elements.players.selectedIndex, 0);
    form.elements.players.dispatchEvent(new Event("change"));
  }
  for (const [name, value] of Object.entries(values)) {
    const control = form.elements[name];
    if (control && name !== "players") control.value = value;
    if (control?.selectedIndex < 0) control.selectedIndex = 0;
  }
}

/** Shows a refusal in `holder` and marks its field, or with none clears both. A question has its answers. */
export function markFault(form, holder, error, onanswer) {
  for (const control of form.elements) control.ariaInvalid = control.name === error?.field ? "true" : null;
  const answer = ([label, value]) =>
    button(label, () => {
      form.elements[error.field].value = value;
      return onanswer();
    });
  const answers = Object.entries(error?.choices ?? {}).map(answer);
  const words = error && h("p", { class: answers.length ? "" : "fault" }, sentence(error.message));
  fill(holder, words, answers);
}
