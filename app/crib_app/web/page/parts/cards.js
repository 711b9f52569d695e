// Playing cards, drawn in SVG from their text, such as "5H".
import { h, svg } from "./dom.js";

/** @type {Record<string, {name: string, path: string}>} */
const SUITS = {
  C: {
    name: "clubs",
    path: "M-22-26a22 22 0 1 1 44 0a22 22 0 1 1-44 0M-47 13a22 22 0 1 1 44 0a22 22 0 1 1-44 0M3 13a22 22 0 1 1 44 0a22 22 0 1 1-44 0M-12-12H12L4 14C4 32 9 43 16 48H-16C-9 43-4 32-4 14Z",
  },
  D: { name: "diamonds", path: "M0-50Q18-22 40 0Q18 22 0 50Q-18 22-40 0Q-18-22 0-50Z" },
  H: {
    name: "hearts",
    path: "M0 47C-12 26-46 5-46-20C-46-36-35-45-23-45C-12-45-3-37 0-26C3-37 12-45 23-45C35-45 46-36 46-20C46 5 12 26 0 47Z",
  },
  S: {
    name: "spades",
    path: "M0-48C12-28 44-10 44 13C44 27 35 34 24 34C15 34 8 30 4 23C5 35 9 43 16 48H-16C-9 43-5 35-4 23C-8 30-15 34-24 34C-35 34-44 27-44 13C-44-10-12-28 0-48Z",
  },
};
/** @type {Record<string, string>} */
const RANK_NAMES = { A: "ace", T: "10", J: "jack", Q: "queen", K: "king" };

// Heights of the pips from the centre: in the two outer columns, and in the middle one.
/** @type {Record<string, number[][]>} */
const PIPS = {
  2: [[], [-39, 39]],
  3: [[], [-39, 0, 39]],
  4: [[-39, 39], []],
  5: [[-39, 39], [0]],
  6: [[-39, 0, 39], []],
  7: [[-39, 0, 39], [-19.5]],
  8: [
    [-39, 0, 39],
    [-19.5, 19.5],
  ],
  9: [[-39, -13, 13, 39], [0]],
  T: [
    [-39, -13, 13, 39],
    [-26, 26],
  ],
};

// The upper half of each court figure, as [class, path], back to front.
const ROBE = [
  ["ink", "M-23 0V-6C-21-15-12-18-7-19H7C12-18 21-15 23-6V0Z"],
  ["blue", "M-11 0L-9-19H9L11 0Z"],
  ["gold", "M-14-16.5L-9-19L0-6L9-19L14-16.5L0 0Z"],
];
const FACE = [
  ["skin", "M-8-37H8V-27C8-21 4-17 0-17C-4-17-8-21-8-27Z"],
  ["line", "M-5.2-31h3M2.2-31h3M0-30v4"],
];
/** @type {Record<string, string[][]>} */
const COURTS = {
  J: [
    ["gold", "M-10-38H10L12-23Q9-20 6-23H-6Q-9-20-12-23Z"],
    ...FACE,
    ["line", "M-2-22.5h4"],
    ["blue", "M4-43Q9-53 20-51Q17-43 7-40Z"],
    ["ink", "M-12-36Q-17-46-2-46Q14-46 11-36Z"],
  ],
  Q: [
    ["hair", "M-9-38H9Q13-28 15-15H-15Q-13-28-9-38Z"],
    ...FACE,
    ["ink", "M-2.4-23h4.8Q0-19.6-2.4-23Z"],
    ["gold", "M-9-35L-12-45L-5-41L0-50L5-41L12-45L9-35Q0-38-9-35Z"],
  ],
  K: [
    ["grey", "M-10-38H10L13-21H-13Z"],
    ...FACE,
    ["grey", "M-8-27Q-4-23 0-25Q4-23 8-27Q9-15 0-10Q-9-15-8-27Z"],
    ["line", "M-2-22h4"],
    ["gold", "M-11-35L-14-50L-7-43L-4-51L0-44L4-51L7-43L14-50L11-35Z"],
  ],
};

/** @param {string} text */
const rankLabel = (text) => text[0].replace("T", "10");
/** @param {string} text */
const colour = (text) => ("DH".includes(text[1]) ? "red" : "black");
/** @param {string} text */
export const cardName = (text) => `${RANK_NAMES[text[0]] ?? text[0]} of ${SUITS[text[1]].name}`;

/** @type {(suit: string, x: number, y: number, size: number, flipped?: boolean) => SVGElement} */
function pip(suit, x, y, size, flipped = false) {
  const scale = size / 100;
  return svg("path", {
    d: SUITS[suit].path,
    transform: `translate(${x} ${y}) scale(${flipped ? -scale : scale})`,
  });
}

/** @param {() => SVGElement[]} draw */
const bothWays = (draw) => [svg("g", {}, draw()), svg("g", { transform: "rotate(180)" }, draw())];

/** @param {string} text */
function middle(text) {
  const [rank, suit] = text;
  if (rank === "A") return pip(suit, 0, 0, 46);
  if (rank in COURTS) {
    const figure = () => [...ROBE, ...COURTS[rank]].map(([part, d]) => svg("path", { class: part, d }));
    return [svg("rect", { class: "frame", x: -24, y: -55, width: 48, height: 110, rx: 3 }), bothWays(figure)];
  }
  const [outer, inner] = PIPS[rank];
  const places = [
    ...outer.flatMap((y) => [
      [-15, y],
      [15, y],
    ]),
    ...inner.map((y) => [0, y]),
  ];
  return places.map(([x, y]) => pip(suit, x, y, 19, y > 0));
}

// Each card has a full face, and a bolder one that the stylesheet shows when it is small.
/** @param {string} text */
function face(text) {
  const label = rankLabel(text);
  /** @param {number} width */
  const squeezed = (width) =>
    label.length > 1 ? { textLength: width, lengthAdjust: "spacingAndGlyphs" } : {};
  const index = () => [svg("text", { x: -37, y: -46, ...squeezed(21) }, label), pip(text[1], -37, -35, 12.5)];
  return svg(
    "svg",
    { viewBox: "-50 -70 100 140", "aria-hidden": "true" },
    svg("g", { class: "full" }, bothWays(index), middle(text)),
    svg(
      "g",
      { class: "bold" },
      svg("text", { x: -23, y: -25, ...squeezed(44) }, label),
      pip(text[1], -23, -2, 27),
      pip(text[1], 16, 36, 48),
    ),
  );
}

/** @type {(text: string, tag?: "span" | "button") => HTMLElement} */
export function card(text, tag = "span") {
  const role = tag === "span" ? "img" : null;
  return h(
    tag,
    { class: `card ${colour(text)}`, role, "aria-label": cardName(text), "data-card": text },
    face(text),
  );
}

export const back = () => h("span", { class: "card back" });

/**
 * Cards within a line of text.
 * @param {string[]} texts
 */
export function chips(texts) {
  /** @param {string} text */
  const suit = (text) => svg("svg", { viewBox: "-50 -50 100 100" }, svg("path", { d: SUITS[text[1]].path }));
  /** @param {string} text */
  const chip = (text) =>
    h(
      "span",
      { class: `chip ${colour(text)}`, role: "img", "aria-label": cardName(text) },
      rankLabel(text),
      suit(text),
    );
  return h("span", { class: "chips" }, texts.map(chip));
}
