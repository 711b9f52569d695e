// What lies on the table: the starter, the cards laid, the crib, and the player's hand.
import { back, card, cardName } from "./cards.js";
import { fill, h } from "./dom.js";

// `names` are by seat. Without them, seats are named from the player's place.
export function nameOf(scene, seat) {
  if (seat === scene.seat) return "You";
  const others = [["Opponent"], ["West", "East"], ["West", "Partner", "East"]][scene.players - 2];
  return scene.names?.[seat] ?? others[((seat - scene.seat + scene.players) % scene.players) - 1];
}

export function whose(scene, seat) {
  if (seat === scene.seat) return "Your";
  return scene.names || scene.players > 2 ? `${nameOf(scene, seat)}’s` : "Their";
}

const spot = (kind, content, caption) =>
  h("figure", { class: `spot ${kind}` }, content, h("figcaption", {}, caption));

// `fresh` names what has just arrived, "lay" or "cut", so that it alone is animated.
// `instead` takes the place of the cards laid.
export function centre(scene, fresh, instead) {
  const laid = ([seat, text], index) => {
    const classes = [
      "laid",
      seat === scene.seat ? "own" : "other",
      index < scene.count_start ? "spent" : "",
      fresh === "lay" && index === scene.plays.length - 1 ? "fresh" : "",
    ];
    const face = card(text);
    face.ariaLabel = `${cardName(text)}, laid by ${nameOf(scene, seat)}`;
    const by = h("small", { "aria-hidden": "true" }, nameOf(scene, seat));
    return h("span", { class: classes.join(" "), title: face.ariaLabel }, face, by);
  };
  const count = h("p", { class: "count" }, "Count ", h("b", {}, scene.count));
  const starter = scene.starter ? card(scene.starter) : back();
  starter.classList.toggle("turning", fresh === "cut");
  const thrown = scene.starter || scene.discards.length || new Set(scene.held).size > 1;
  return [
    spot("deck", starter, scene.starter ? "Starter" : "Deck"),
    h(
      "div",
      { class: "play" },
      h("div", { class: "pile" }, instead ?? scene.plays.map(laid)),
      scene.starter && count,
    ),
    spot(
      `crib ${scene.own_crib ? "own" : ""}`,
      thrown ? back() : h("span", { class: "card empty" }),
      scene.players === 2 && !scene.own_crib ? "Their crib" : `${whose(scene, scene.dealer)} crib`,
    ),
  ];
}

export function discardPrompt(scene, wanted) {
  const crib = whose(scene, scene.dealer).replace(/^(Your|Their)$/, (word) => word.toLowerCase());
  return `Choose ${wanted === 1 ? "a card" : "two cards"} for ${crib} crib.`;
}

// The player's cards, as buttons. They stay in place between updates, so that focus does too.
export function hand(onpick) {
  const element = h("div", { class: "hand", role: "group", "aria-label": "Your hand", onkeydown });
  const buttons = () => /** @type {HTMLElement[]} */ ([...element.children]);

  function onkeydown(event) {
    const move = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (move)
      buttons()
        .at((buttons().indexOf(event.target) + move) % buttons().length)
        ?.focus();
  }

  function create(text) {
    const made = card(text, "button");
    made.addEventListener(
      "click",
      (event) => /** @type {UIEvent} */ (event).detail < 2 && made.ariaDisabled !== "true" && onpick(text),
    );
    return made;
  }

  /** @type {(cards: string[], marks: {open: string[], selected?: string[] | null, dimmed?: boolean, best?: string[]}) => void} */
  function update(cards, { open, selected = null, dimmed = false, best = [] }) {
    for (const gone of buttons().filter((made) => !cards.includes(String(made.dataset.card)))) gone.remove();
    if (buttons().length !== cards.length) fill(element, cards.map(create));
    for (const made of buttons()) {
      const text = String(made.dataset.card);
      made.ariaDisabled = String(!open.includes(text));
      made.ariaPressed = selected && String(selected.includes(text));
      made.classList.toggle("dim", dimmed && !open.includes(text));
      made.classList.toggle("best", best.includes(text));
    }
  }

  const focus = () =>
    buttons()
      .find((made) => made.ariaDisabled === "false")
      ?.focus({ preventScroll: true });
  return { element, update, focus, press: (index) => buttons()[index]?.click() };
}

// The selection after a click. A pick too many replaces the earliest.
export const toggled = (selected, text, wanted) =>
  selected.includes(text) ? selected.filter((other) => other !== text) : [...selected, text].slice(-wanted);
