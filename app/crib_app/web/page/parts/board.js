// The board: a continuous track with a lane for each side. Lengths are in gaps between holes.
/** @import { Snapshot } from "../contract" */
import { svg } from "./dom.js";

const GROUP = 5.7; // five holes and a space
const STREET = 30;
const PEG_SHAPES = [
  "M-.6 0a.6.6 0 1 0 1.2 0a.6.6 0 1 0-1.2 0",
  "M0-.74L.74 0L0 .74L-.74 0Z",
  "M-.52-.52h1.04v1.04h-1.04Z",
];

/** @param {number} look Sides' pegs differ in shape as well as colour. */
const pegShape = (look) => svg("path", { class: `peg look-${look}`, d: PEG_SHAPES[look] });
/** @param {number} look */
export const pegIcon = (look) =>
  svg("svg", { class: "peg-icon", viewBox: "-.8 -.8 1.6 1.6", "aria-hidden": "true" }, pegShape(look));

/**
 * Sides are counted from the player's own, so that theirs always looks the same.
 * @type {(game: Snapshot, seat: number) => number}
 */
export const lookOf = (game, seat) => (seat - game.seat + game.players) % game.sides.length;

/**
 * The track, as a function from (holes travelled, distance to the outside) to a point.
 * @param {number} target
 * @param {number} radius
 */
function track(target, radius) {
  const long = target > 2 * STREET + 1;
  const straight = long ? 35 : 25;
  const length = (straight / 5) * GROUP;
  /** @param {number} holes */
  const along = (holes) => {
    const group = Math.max(0, Math.min(Math.floor(holes / 5), straight / 5 - 1));
    const within = holes - 5 * group;
    return group * GROUP + within + (within >= 5 ? 0.7 : within > 0 ? 0.35 : 0);
  };
  /** @type {(x: number, y: number, r: number, angle: number) => number[]} */
  const bend = (x, y, r, angle) => [x + r * Math.sin(angle), y - r * Math.cos(angle)];
  /** @type {(holes: number, out: number) => number[]} */
  function at(holes, out) {
    if (holes <= straight) return [along(holes), -radius - out];
    const bent = holes - straight; // holes past the start of the first bend
    const back = bent - 10; // of the second straight
    const home = back - straight; // and of the second bend
    if (back <= 0) return bend(length, 0, radius + out, (Math.PI * bent) / 10);
    if (home <= 0 || !long) return [length - along(back), radius + out];
    if (home <= 5) return bend(0, radius / 2, radius / 2 + out, Math.PI * (1 + home / 5));
    return [along(home - 5), -out];
  }
  return { at, length };
}

/**
 * @param {Snapshot} game
 * @param {boolean} upright
 */
export function board(game, upright) {
  const lanes = game.sides.length;
  const radius = 2.6 + 1.15 * lanes;
  const half = 0.575 * lanes; // of the track's width
  const last = game.target - 1;
  const { at, length } = track(game.target, radius);
  /** @type {(point: number[]) => [number, number]} */
  const turned = ([x, y]) => (upright ? [y, -x] : [x, y]);
  /** @type {(holes: number, out: number) => number[]} */
  const point = (holes, out) => turned(at(holes, out));
  /** @type {(look: number) => number} */
  const lane = (look) => 1.15 * ((lanes - 1) / 2 - look);
  /** @type {(score: number, look: number) => number[]} */
  const hole = (score, look) =>
    score > last
      ? point(last + 1.1, 0)
      : score > 0
        ? point(score - 0.5, lane(look))
        : point(1.5 * score - 1.2, 1.3 * lane(look));
  /** @type {(points: number[][], kind: string) => SVGElement} */
  const line = (points, kind) => svg("polyline", { class: kind, points: points.join(" ") });
  /** @type {(holes: number, reach: number, kind: string) => SVGElement} */
  const across = (holes, reach, kind) => line([point(holes, -reach), point(holes, reach)], kind);
  /** @type {(point: number[], text: string | number, kind: string) => SVGElement} */
  const label = ([x, y], text, kind) => svg("text", { class: kind, x, y: y + 0.32 }, text);
  /** @type {(point: number[], r?: number) => SVGElement} */
  const dot = ([cx, cy], r = 0.2) => svg("circle", { class: "hole", cx, cy, r });
  /** @type {(from: number, to: number, by: number) => number[]} */
  const range = (from, to, by) =>
    Array.from({ length: (to - from) / by + 1 }, (_, index) => from + index * by);
  const looks = range(0, lanes - 1, 1);

  const [left, right, top] = [-radius / 2 - half - 1.5, length + radius + half + 2.2, radius + half + 2];
  const [x, y, width, height] = upright
    ? [-top, -right, 2 * top, right - left]
    : [left, -top, right - left, 2 * top];
  const pegs = game.sides.map(([seat]) =>
    [0, 1].map(() => svg("g", { class: "pin" }, pegShape(lookOf(game, seat)))),
  );
  /** @type {(start: number, index: number) => SVGElement} */
  const street = (start, index) => {
    const [x, y] = point(start + [15, 25, 15, 15][index], half + 0.95);
    const name = ["1ST", "2ND", "3RD", "4TH"][index];
    const transform = upright ? `rotate(-90 ${x} ${y})` : null;
    return svg("g", { transform }, label([x, y], `${name} STREET`, "street"));
  };
  const element = svg(
    "svg",
    { class: "board", viewBox: `${x} ${y} ${width} ${height}`, role: "img" },
    svg(
      "linearGradient",
      { id: "wood", x2: Number(upright), y2: Number(!upright) },
      [0, 0.2, 0.45, 0.7, 1].map((offset, index) => svg("stop", { offset, class: `grain-${index % 2}` })),
    ),
    svg("rect", { class: "wood", x: x + 0.1, y: y + 0.1, width: width - 0.2, height: height - 0.2, rx: 1.5 }),
    looks.map((look) =>
      line(
        range(0, last, 0.25).map((holes) => point(holes, lane(look))),
        `lane look-${look}`,
      ),
    ),
    range(0, last, 5).map((holes) => across(holes, half, holes % STREET ? "bar" : "bar corner")),
    range(10, last, 10)
      .filter((holes) => !game.skunk_lines.includes(holes))
      .map((holes) => label(point(holes, half + 1), holes, "number")),
    range(0, last - STREET, STREET).map(street),
    game.skunk_lines.map((holes, index) => [
      across(holes, half + 0.25, "skunk"),
      label(point(holes, half + 1.1), "S".repeat(index + 1), "skunk-mark"),
    ]),
    looks.map((look) => range(-1, last, 1).map((score) => dot(hole(score, look)))),
    svg("circle", { class: "finish", cx: hole(game.target, 0)[0], cy: hole(game.target, 0)[1], r: 0.66 }),
    dot(hole(game.target, 0), 0.26),
    pegs,
  );

  /** @param {number[][]} holes For each side, those of its two pegs. */
  function place(holes) {
    for (const [side, pair] of holes.entries()) {
      for (const [index, score] of pair.entries()) {
        const [x, y] = hole(score || index - 1, lookOf(game, game.sides[side][0]));
        pegs[side][index].style.transform = `translate(${x}px, ${y}px)`;
        pegs[side][index].classList.toggle("behind", score < Math.max(1, ...pair));
      }
    }
    element.ariaLabel = `The board: ${holes.map((pair) => Math.max(...pair)).join(" to ")}`;
  }
  return { element, place };
}
