// Where a friend's link leads: a name, and then the game.
import { get, post } from "../parts/api.js";
import { fill, h } from "../parts/dom.js";
import { remember, settings } from "../parts/settings.js";

export async function join(root, { signal }) {
  const sit = ({ game }) => signal.aborted || location.replace(`#/game/${game}`);
  const seat = await get("seat");
  if (seat.joined) return sit(seat);
  const field = h("input", { value: settings.name, maxlength: 40, required: true, autocomplete: "nickname" });

  async function onsubmit(event) {
    event.preventDefault();
    remember({ name: field.value });
    sit(await post("seat", { name: field.value }));
  }

  fill(
    root,
    h(
      "form",
      { class: "panel notice stack", onsubmit },
      h("h1", {}, "Cribbage"),
      h("p", {}, `${seat.host} has kept you a seat.`),
      h("label", { class: "field" }, "Your name", field),
      h("button", { class: "primary large" }, "Sit down"),
    ),
  );
  field.focus();
}
