// What lies on the table: the starter, the cards laid, the crib, and the player's hand.
/** @import { Deal } from "../contract" */
/** @import { Child } from "./types" */
import { back, card, cardName } from "./cards.js";
import { fill, h } from "./dom.js";

/** @typedef {{seat: number, players: number, names?: string[]}} Seating */

/**
 * `names` are by seat. Without them, seats are named from the player's place.
 * @type {(scene: Seating, seat: number) => string}
 */
export function nameOf(scene, seat) {
  if (seat === scene.seat) return "You";
  const others = [["Opponent"], ["West", "East"], ["West", "Partner", "East"]][scene.players - 2];
  return scene.names?.[seat] ?? others[((seat - scene.seat + scene.players) % scene.players) - 1];
}

/** @type {(scene: Seating, seat: number) => string} */
export function whose(scene, seat) {
  if (seat === scene.seat) return "Your";
  return scene.names || scene.players > 2 ? `${nameOf(scene, seat)}’s` : "Their";
}

/**
 * The name under a card, and its initial, which the stylesheet shows where the name would not fit.
 * @type {(scene: Seating, seat: number) => HTMLElement}
 */
export function laidBy(scene, seat) {
  const names = Array.from({ length: scene.players }, (_, each) => [...nameOf(scene, each).split(" ")[0]]);
  const own = names[seat];
  const sameInitial = names.filter((name) => name[0] === own[0]).length > 1;
  const initial = h("span", { class: "initial" }, own.slice(0, sameInitial ? 2 : 1).join(""));
  const size = own.length <= 4 ? "short" : own.length <= 8 ? "long" : "too-long";
  return h(
    "small",
    { "aria-hidden": "true", class: size },
    h("span", { class: "in-full" }, own.join("")),
    initial,
  );
}

/** @type {(kind: string, content: Child, caption: string) => HTMLElement} */
const spot = (kind, content, caption) =>
  h("figure", { class: `spot ${kind}` }, content, h("figcaption", {}, caption));

/**
 * @param {Seating & Pick<Deal, "dealer" | "own_crib" | "starter" | "plays" | "count" | "count_start" | "discards"> & {held?: number[]}} scene
 * @param {string | false} [fresh] What has just arrived, "lay" or "cut", so that it alone is animated.
 * @param {Child} [instead] What takes the place of the cards laid.
 */
export function centre(scene, fresh, instead) {
  /** @type {(play: [number, string], index: number) => HTMLElement} */
  const laid = ([seat, text], index) => {
    const classes = [
      "laid",
      seat === scene.seat ? "own" : "other",
      index < scene.count_start ? "spent" : "",
      fresh === "lay" && index === scene.plays.length - 1 ? "fresh" : "",
    ];
    const face = card(text);
    face.ariaLabel = `${cardName(text)}, laid by ${nameOf(scene, seat)}`;
    return h("span", { class: classes.join(" "), title: face.ariaLabel }, face, laidBy(scene, seat));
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

/** @type {(scene: Seating & {dealer: number}, wanted: number) => string} */
export function discardPrompt(scene, wanted) {
  const crib = whose(scene, scene.dealer).replace(/^(Your|Their)$/, (word) => word.toLowerCase());
  return `Choose ${wanted === 1 ? "a card" : "two cards"} for ${crib} crib.`;
}

/**
 * The player's cards, as buttons. They stay in place between updates, so that focus does too.
 * @param {(card: string) => void} onpick
 */
export function hand(onpick) {
  const element = h("div", { class: "hand", role: "group", "aria-label": "Your hand", onkeydown });
  const buttons = () => /** @type {HTMLElement[]} */ ([...element.children]);

  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    const move = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (move)
      buttons()
        .at((buttons().indexOf(/** @type {HTMLElement} */ (event.target)) + move) % buttons().length)
        ?.focus();
  }

  /** @param {string} text */
  function create(text) {
    const made = card(text, "button");
    made.addEventListener(
      "click",
      (event) => event.detail < 2 && made.ariaDisabled !== "true" && onpick(text),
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
  /** @param {number} index */
  const press = (index) => buttons()[index]?.click();
  return { element, update, focus, press };
}

/**
 * The selection after a click. A pick too many replaces the earliest.
 * @type {(selected: string[], text: string, wanted: number) => string[]}
 */
export const toggled = (selected, text, wanted) =>
  selected.includes(text) ? selected.filter((other) => other !== text) : [...selected, text].slice(-wanted);
