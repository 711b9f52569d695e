// A chart of percentages from 0 to `top`, with x from 0 to `span`, drawn at its holder's width.
/** @import { Child } from "./types" */
import { fill, h, svg } from "./dom.js";

const MARGIN = { left: 44, right: 12, top: 12, bottom: 26 };

/** @typedef {(value: number) => number} Scale */

/**
 * `marks` draws the data, given the two scales. A tick is its x, its text, and perhaps the text's anchor.
 * @param {{label: string, span: number, top: number, height: number, ticks: (string | number)[][], marks: (x: Scale, y: Scale) => Child}} plan
 */
export function chart({ label, span, top, height, ticks, marks }) {
  const holder = h("div", { class: "chart" });
  holder.style.height = `${height}px`;

  /** @param {number} width */
  function draw(width) {
    /** @type {Scale} */
    const x = (value) => MARGIN.left + ((width - MARGIN.left - MARGIN.right) * value) / span;
    /** @type {Scale} */
    const y = (value) => height - MARGIN.bottom - ((height - MARGIN.top - MARGIN.bottom) * value) / top;
    /** @param {number} value */
    const rule = (value) => [
      svg("line", { class: "rule", x1: x(0), x2: x(span), y1: y(value), y2: y(value) }),
      svg("text", { x: x(0) - 8, y: y(value) + 4, "text-anchor": "end" }, `${+(100 * value).toFixed(1)}%`),
    ];
    /** @param {(string | number)[]} tick */
    const tick = ([at, text, anchor = "middle"]) =>
      svg("text", { x: x(Number(at)), y: height - 6, "text-anchor": anchor }, text);
    const parts = [[0, top / 2, top].map(rule), ticks.map(tick), marks(x, y)];
    fill(holder, svg("svg", { width, height, role: "img", "aria-label": label }, parts));
  }

  new ResizeObserver(([{ contentRect }]) => contentRect.width && draw(contentRect.width)).observe(holder);
  return holder;
}
