// A hand with its count as players say it. Pointing at a phrase lights its cards.
import { card } from "./cards.js";
import { h } from "./dom.js";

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

  function light(combination) {
    for (const face of faces) {
      const within = combination?.cards.includes(face.dataset.card);
      face.classList.toggle("lit", within === true);
      face.classList.toggle("dim", within === false);
    }
  }

  let said = 0;

  function sayNext() {
    const combination = combinations[said++];
    const [on, off] = [() => light(combination), () => light(null)];
    const pointing = { tabindex: 0, onpointerenter: on, onpointerleave: off, onfocus: on, onblur: off };
    words.append(h("span", pointing, combination.phrase), said < combinations.length ? ", " : ".");
    total.textContent = Number(total.textContent) + combination.points;
    on();
  }

  function sayUpTo(phrases) {
    while (said < phrases) sayNext();
  }

  let finished = false;

  function finish() {
    if (finished) return element;
    finished = true;
    sayUpTo(combinations.length);
    if (!points) words.textContent = "No score.";
    total.textContent = points;
    light(null);
    return element;
  }
  return { element, note, sayUpTo, finish };
}
