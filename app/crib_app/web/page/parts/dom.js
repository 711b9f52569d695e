// Building elements. Strings only ever become text nodes, so a name can never be markup.
/** @import { Attributes, Child } from "./types" */

/** @type {<Made extends Element>(element: Made, attributes: Attributes, children: Child) => Made} */
function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), /** @type {EventListener} */ (value));
    else if (value !== false && value != null)
      element.setAttribute(name, value === true ? "" : String(value));
  }
  return fill(element, children);
}

/** @type {(child: Child) => (Node | string)[]} */
function flattened(child) {
  if (child === false || child == null) return [];
  if (typeof child !== "object") return [String(child)];
  return child instanceof Node ? [child] : child.flatMap(flattened);
}

/** @type {<Filled extends Element>(element: Filled, ...children: Child[]) => Filled} */
export function fill(element, ...children) {
  element.replaceChildren(...flattened(children));
  return element;
}

/** @type {WeakMap<Element, string>} */
const drawn = new WeakMap();

/**
 * Fills an element only if the children's markup has changed, so that focus and animations are not cut short.
 * Returns whether it had.
 * @type {(element: Element, ...children: Child[]) => boolean}
 */
export function redraw(element, ...children) {
  const fresh = h("div", {}, children);
  const markup = fresh.innerHTML;
  if (drawn.get(element) === markup) return false;
  drawn.set(element, markup);
  element.replaceChildren(...fresh.childNodes);
  return true;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export const h = (tag, attributes = {}, ...children) =>
  build(document.createElement(tag), attributes, children);

/** @type {(tag: string, attributes?: Attributes, ...children: Child[]) => SVGElement} */
export const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** @param {string} id One of the fixed parts of index.html. */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

export const narrow = matchMedia("(max-width: 760px)");
/** @param {number} ms */
export const pause = (ms) => new Promise((done) => setTimeout(done, ms));
/** @param {number} chance */
export const percent = (chance) => `${(100 * chance).toFixed(1)}%`;
/** @type {(count: number, word: string) => string} */
export const plural = (count, word) => `${count.toLocaleString()} ${word}${count === 1 ? "" : "s"}`;
/** @param {string} text */
export const sentence = (text) => text[0].toUpperCase() + text.slice(1) + (/[.?!]$/.test(text) ? "" : ".");
/** @param {string} time */
export const day = (time) => new Date(time).toLocaleDateString([], { dateStyle: "medium" });
/** @param {string} time */
export const when = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

/** @type {(value: number, size: string) => string} */
const signedText = (value, size) => (/[1-9]/.test(size) ? (value < 0 ? "−" : "+") + size : size);
/** @param {number} chance */
export const signed = (chance) => signedText(chance, percent(Math.abs(chance)));
/** @param {number} value */
export const points = (value) => signedText(value, Math.abs(value).toFixed(1));

/**
 * Scrolls only if the element's top is out of sight, or near the foot of the window.
 * @param {Element} element
 */
export function bringIntoView(element) {
  const { top } = element.getBoundingClientRect();
  if (top < 0 || top > innerHeight - 200) element.scrollIntoView({ block: "start" });
}

/**
 * A button that takes one press at a time, so that a double click acts once.
 * @type {(label: Child, action: () => unknown, attributes?: Attributes) => HTMLButtonElement}
 */
export function button(label, action, attributes = {}) {
  /** @param {MouseEvent} event */
  async function onclick(event) {
    if (made.ariaBusy || event.detail > 1) return;
    made.ariaBusy = "true";
    try {
      await action();
    } finally {
      made.ariaBusy = null;
    }
  }
  const made = h("button", { type: "button", onclick, ...attributes }, label);
  return made;
}

/**
 * Radio buttons. Each option is a value and its label.
 * @type {(legend: string, name: string, options: Child[][], chosen: unknown, kind?: string) => HTMLElement}
 */
export function choice(legend, name, options, chosen, kind = "segments") {
  /** @param {Child[]} option */
  const option = ([value, label]) =>
    h(
      "label",
      {},
      h("input", { type: "radio", name, value, checked: value === chosen }),
      h("span", {}, label),
    );
  return h("fieldset", {}, h("legend", {}, legend), h("div", { class: kind }, options.map(option)));
}

/**
 * A row is a list of cells, or a `tr` element.
 * @type {(headings: Child[], rows: Child[], attributes?: Attributes) => HTMLElement}
 */
export function table(headings, rows, attributes = {}) {
  const head = h(
    "thead",
    {},
    h(
      "tr",
      {},
      headings.map((text) => h("th", { scope: "col" }, text)),
    ),
  );
  /** @param {Child} cells */
  const row = (cells) =>
    Array.isArray(cells)
      ? h(
          "tr",
          {},
          cells.map((cell) => h("td", {}, cell)),
        )
      : cells;
  return h("div", { class: "scrolls" }, h("table", attributes, head, h("tbody", {}, rows.map(row))));
}

/** @type {(title: string, ...children: Child[]) => HTMLDialogElement} */
export function dialog(title, ...children) {
  const close = h("button", { class: "quiet close", "aria-label": "Close", onclick: () => box.close() }, "×");
  function onclose() {
    box.remove();
    dispatchEvent(new Event("dialogclosed"));
  }
  /** @type {HTMLDialogElement} */
  const box = h("dialog", { "aria-label": title, onclose }, h("h2", {}, title), children, close);
  addEventListener("hashchange", () => box.close(), { once: true });
  document.body.append(box);
  box.showModal();
  // A browser starts at a group's first radio button, whichever is chosen.
  const first = document.activeElement;
  if (first instanceof HTMLInputElement && first.type === "radio") {
    /** @type {HTMLElement | null} */ (box.querySelector(`[name="${first.name}"]:checked`))?.focus();
  }
  return box;
}

/**
 * Asks before `action`, which cannot be undone.
 * @type {(question: string, consequence: string, label: string, action: () => unknown) => void}
 */
export function confirm(question, consequence, label, action) {
  async function agree() {
    await action();
    box.close();
  }
  const choices = [button("Cancel", () => box.close()), button(label, agree, { class: "danger" })];
  const box = dialog(question, h("p", {}, consequence), h("div", { class: "actions" }, choices));
}

let toastTimer = 0;

/** @param {string} message */
export function toast(message) {
  const box = byId("toast");
  box.textContent = sentence(message);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => box.replaceChildren(), 5000);
}
