// Building elements. Strings only ever become text nodes, so a name can never be markup.
function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child !== false && child != null));
  return element;
}

const drawnFrom = new WeakMap();

/** Fills an element afresh only if `source` has changed, so that focus and animations are not cut short. */
export function redraw(element, source, make) {
  const key = JSON.stringify(source);
  if (drawnFrom.get(element) === key) return false;
  drawnFrom.set(element, key);
  fill(element, make());
  return true;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export const h = (tag, attributes = {}, ...children) =>
  build(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** One of the fixed parts of index.html. */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

export const narrow = matchMedia("(max-width: 760px)");
export const pause = (ms) => new Promise((done) => setTimeout(done, ms));
export const percent = (chance) => `${(100 * chance).toFixed(1)}%`;
export const plural = (count, word) => `${count.toLocaleString()} ${word}${count === 1 ? "" : "s"}`;
export const sentence = (text) => text[0].toUpperCase() + text.slice(1) + (/[.?!]$/.test(text) ? "" : ".");
export const day = (time) => new Date(time).toLocaleDateString([], { dateStyle: "medium" });
export const when = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

const signedText = (value, size) => (/[1-9]/.test(size) ? (value < 0 ? "−" : "+") + size : size);
export const signed = (chance) => signedText(chance, percent(Math.abs(chance)));
export const points = (value) => signedText(value, Math.abs(value).toFixed(1));

/** Scrolls only if the element's top is out of sight, or near the foot of the window. */
export function bringIntoView(element) {
  const { top } = element.getBoundingClientRect();
  if (top < 0 || top > innerHeight - 200) element.scrollIntoView({ block: "start" });
}

// A button that takes one press at a time, so that a double click acts once.
export function button(label, action, attributes = {}) {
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

export function choice(legend, name, options, chosen, kind = "segments") {
  const option = ([value, label]) =>
    h(
      "label",
      {},
      h("input", { type: "radio", name, value, checked: value === chosen }),
      h("span", {}, label),
    );
  return h("fieldset", {}, h("legend", {}, legend), h("div", { class: kind }, options.map(option)));
}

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

export function dialog(title, ...children) {
  const close = h("button", { class: "quiet close", "aria-label": "Close", onclick: () => box.close() }, "×");
  function onclose() {
    box.remove();
    dispatchEvent(new Event("dialogclosed"));
  }
  const box = h("dialog", { "aria-label": title, onclose }, h("h2", {}, title), children, close);
  addEventListener("hashchange", () => box.close(), { once: true });
  document.body.append(box);
  box.showModal();
  return box;
}

/** Asks before `action`, which cannot be undone. */
export function confirm(question, consequence, label, action) {
  async function agree() {
    await action();
    box.close();
  }
  const choices = [button("Cancel", () => box.close()), button(label, agree, { class: "danger" })];
  const box = dialog(question, h("p", {}, consequence), h("div", { class: "actions" }, choices));
}

let toastTimer;

export function toast(message) {
  const box = byId("toast");
  box.textContent = sentence(message);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => box.replaceChildren(), 5000);
}
