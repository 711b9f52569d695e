// How to play. The words are in learn.html; the server counts its worked hands.
import { away, get } from "../parts/api.js";
import { chips } from "../parts/cards.js";
import { counted } from "../parts/counted.js";
import { fill, h } from "../parts/dom.js";

/** @param {HTMLElement} root */
export async function learn(root) {
  const text = await fetch("learn.html")
    .then((response) => (response.ok ? response.text() : Promise.reject()))
    .catch(() => Promise.reject(away()));
  const page = new DOMParser().parseFromString(text, "text/html");
  for (const place of page.querySelectorAll("[data-cards]")) {
    place.replaceChildren(chips(String(place.textContent).split(" ")));
  }
  const places = /** @type {NodeListOf<HTMLElement>} */ (page.querySelectorAll("[data-hand]"));
  const worked = [...places].map(async (place) => {
    const hand = await get(`count?${new URLSearchParams(Object(place.dataset))}`);
    const shown = counted(place.title, hand, hand.starter);
    fill(shown.note, h("p", {}, place.textContent));
    place.replaceWith(shown.itemise());
  });
  await Promise.all(worked);
  fill(root, page.querySelector("article"));
}
