// A dialog in which a deal that has been entered can be changed, as text.
/** @import { DealNotes } from "../contract" */
import { Refusal } from "../parts/api.js";
import { button, dialog, h } from "../parts/dom.js";
import { field, markFault, textInput, valuesOf } from "./fields.js";

/**
 * `save` throws a `Refusal` for a deal that cannot be right, and the dialog then stays open.
 * @param {number} number From 1.
 * @param {DealNotes} deal
 * @param {string[]} names
 * @param {{save: (deal: object) => Promise<unknown>, remove: (() => unknown) | null}} actions
 */
export function mend(number, deal, names, { save, remove }) {
  /** @type {(label: string, name: string, value: string | undefined, kind?: string) => HTMLElement} */
  const text = (label, name, value, kind) => field(label, textInput(name, "", { value }), kind);
  /** @type {(name: string, seat: number) => HTMLElement[]} */
  const cardsOf = (name, seat) => [
    text(seat ? `${name}’s cards` : "Your cards", `hand${seat}`, deal.hands[seat]),
    text(seat ? `${name} threw` : "You threw", `discards${seat}`, deal.discards[seat]),
  ];
  const plays = deal.plays.map(([seat, card]) => `${names[seat]}: ${card}`).join(", ");
  const fault = h("div", { class: "actions faults", role: "alert" });

  async function removeAndClose() {
    await remove?.();
    box.close();
  }

  /** @param {SubmitEvent} event */
  async function onsubmit(event) {
    event.preventDefault();
    const values = valuesOf(form);
    const { starter, crib, crib_points, scores, remark } = values;
    const hands = names.map((_, seat) => values[`hand${seat}`] ?? "");
    const discards = names.map((_, seat) => values[`discards${seat}`] ?? "");
    try {
      await save({ hands, discards, starter, crib, crib_points, scores, remark, plays: values.plays });
      box.close();
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      markFault(form, fault, error);
    }
  }

  const form = h(
    "form",
    { class: "position-form mending", onsubmit },
    // The play tells the others' hands, so they have fields only if more is known of them.
    names.map((name, seat) => (!seat || deal.hands[seat] || deal.discards[seat]) && cardsOf(name, seat)),
    field(
      "Cards laid by all, in order",
      h("textarea", { name: "plays", rows: 3, spellcheck: "false" }, plays),
      "wide",
    ),
    text("Starter", "starter", deal.starter),
    text("The crib’s four cards", "crib", deal.crib),
    text("The crib’s points", "crib_points", deal.crib_points),
    text("Scores after, yours first", "scores", deal.scores),
    text("Remark", "remark", deal.remark, "wide"),
    fault,
    h(
      "div",
      { class: "actions wide" },
      h("button", { class: "primary" }, "Save"),
      remove && button("Take this deal out", removeAndClose, { class: "quiet" }),
    ),
  );
  const box = dialog(`Mend deal ${number}`, form);
}
