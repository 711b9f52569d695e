// The form above the deck in Enter a game: who plays, from what scores, and when.
import { h } from "../parts/dom.js";
import { field, tableFields, textInput, valuesOf } from "./fields.js";

// By the number of players, the labels of the other seats' names, from the writer's left.
const SEAT_LABELS = [
  ["Against"],
  ["On your left", "On your right"],
  ["On your left", "Your partner", "On your right"],
];

/** @param {() => unknown} onchange */
export function termsForm(onchange) {
  const today = new Date().toLocaleDateString("sv");
  const labels = [1, 2, 3].map(() => h("span"));
  const names = labels.map((label, place) =>
    field(label, textInput(`name${place + 1}`, "a name", { maxlength: 40 })),
  );
  const fault = h("div", { class: "actions faults", role: "alert" });
  /** @param {SubmitEvent} event */
  const onsubmit = (event) => event.preventDefault();
  const form = h(
    "form",
    { class: "panel position-form terms", onsubmit, onchange },
    tableFields("Scores at the start", "First dealer"),
    names,
    field("Date", h("input", { name: "started", type: "date", value: today, max: today })),
    fault,
  );

  function labelSeats() {
    const texts = SEAT_LABELS[Number(valuesOf(form).players) - 2];
    for (const [place, label] of labels.entries()) {
      label.textContent = texts[place] ?? "";
      names[place].hidden = place >= texts.length;
    }
  }
  return { form, fault, labelSeats };
}
