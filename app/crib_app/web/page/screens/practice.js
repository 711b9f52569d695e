// The drills: count a hand, choose a discard, lay a card, and try one's own mistakes again.
/** @import { Visit } from "../parts/types" */
import { post } from "../parts/api.js";
import { card } from "../parts/cards.js";
import { counted, countLesson, missed } from "../parts/counted.js";
import { button, day, fill, h, plural } from "../parts/dom.js";
import { positionOf, puzzle } from "../parts/puzzle.js";

const KINDS = { fifteen: "Fifteens", pair: "Pairs", run: "Runs", flush: "Flush", nobs: "Nobs" };

const DRILLS = {
  count: "Count a hand",
  discard: "Choose a discard",
  peg: "Lay a card",
  mistakes: "Your mistakes",
};

/** @type {(root: HTMLElement, visit: Visit) => Promise<void>} */
export async function practice(root, { id, query }) {
  const drill = Object.hasOwn(DRILLS, id) ? id : "count";
  /** @param {[string, string]} drill */
  const tab = ([name, label]) =>
    h("a", { href: `#/practice/${name}`, "aria-current": name === drill && "page" }, label);
  const tabs = h("nav", { class: "tabs", "aria-label": "Drills" }, Object.entries(DRILLS).map(tab));
  const holder = h("div", { class: "stack waits" });
  const anywhere = query.has("anywhere");
  const onchange = () => location.assign(`#/practice/discard${anywhere ? "" : "?anywhere"}`);
  const box = h("input", { type: "checkbox", checked: anywhere, onchange });
  const scores = drill === "discard" && h("label", { class: "tick" }, box, "At any score, not only 0–0");
  fill(root, h("div", { class: "heading" }, h("h1", {}, "Practice"), tabs), scores, holder);
  if (drill === "count") await countDrill(holder, { right: 0, tried: 0 });
  else if (drill === "mistakes") await mistakeDrill(holder, "");
  else await moveDrill(holder, drill === "peg" ? "practice/peg" : `practice/discard?anywhere=${anywhere}`);
}

/** @type {(label: string, holder: HTMLElement, action: () => Promise<void>) => HTMLElement} */
function nextButton(label, holder, action) {
  const onward = () => action().then(() => holder.getBoundingClientRect().top < 0 && scrollTo(0, 0));
  return button(label, onward, { class: "primary" });
}

/** @type {(holder: HTMLElement, path: "practice/peg" | `practice/discard?${string}`) => Promise<void>} */
async function moveDrill(holder, path) {
  const { scene, form } = await post(path);
  // The answer is worked out while the player thinks, and asked for again if that fails.
  const early = post("analysis", form).catch(() => null);
  const moves = async () => ((await early) ?? (await post("analysis", form))).moves;
  const next = nextButton("Next hand", holder, () => moveDrill(holder, path));
  fill(holder, puzzle({ scene, form, moves }, next));
}

/** @type {(holder: HTMLElement, after: string) => Promise<void>} */
async function mistakeDrill(holder, after) {
  const { mistake, count } = await post(`practice/mistake?after=${after}`);
  const position = mistake && positionOf(mistake);
  if (!mistake || !position) {
    const words = h("p", {}, "Your errors come back here as puzzles, once a game has been reviewed.");
    const link = h("a", { class: "button", href: "#/history" }, "Review a game");
    fill(holder, h("section", { class: "panel notice" }, words, link));
    return;
  }
  const { game } = mistake;
  const from = h(
    "a",
    { href: `#/review/${game.id}` },
    `your game against ${game.level} on ${day(game.started)}`,
  );
  const source = h(
    "p",
    { class: "muted" },
    `From deal ${mistake.deal} of `,
    from,
    `. You have ${plural(count, "puzzle")}.`,
  );
  fill(
    holder,
    source,
    puzzle(
      position,
      nextButton("Next mistake", holder, () => mistakeDrill(holder, mistake.key)),
    ),
  );
}

/** @type {(holder: HTMLElement, run: {right: number, tried: number}) => Promise<void>} */
async function countDrill(holder, run) {
  const hand = await post("practice/count");
  const fields = Object.entries(KINDS).map(([kind, name]) => {
    const input = h("input", {
      type: "number",
      name: kind,
      min: 0,
      max: 29,
      placeholder: 0,
      inputmode: "numeric",
    });
    const verdict = h("small");
    return { kind, name, input, verdict, label: h("label", { class: "field" }, name, input, verdict) };
  });
  /** @param {{input: HTMLInputElement}} field */
  const said = ({ input }) => input.valueAsNumber || 0;
  const total = () => fields.reduce((sum, field) => sum + said(field), 0);
  const check = h("button", { class: "primary" }, "Check: 0 points");
  const actions = h("div", { class: "actions" }, check);
  const status = h(
    "p",
    { class: "prompt", role: "status" },
    `How many points for each, in this ${hand.crib ? "crib" : "hand"}?`,
  );
  const starter = h("figure", { class: "spot" }, card(hand.starter), h("figcaption", {}, "Starter"));
  const cards = h(
    "div",
    { class: "to-count" },
    hand.cards.map((text) => card(text)),
    starter,
  );

  /** @param {SubmitEvent} event */
  function onsubmit(event) {
    event.preventDefault();
    const faults = fields.flatMap((field) => {
      const short = hand.by_kind[field.kind] - said(field);
      field.input.disabled = true;
      field.verdict.textContent = short ? `✗ It is ${hand.by_kind[field.kind]}` : "✓";
      if (!short) return [];
      return `${short > 0 ? `missed ${short}` : `counted ${-short} too many`} in ${field.name.toLowerCase()}`;
    });
    run = { right: run.right + Number(!faults.length), tried: run.tried + 1 };
    const verdict = faults.length ? `You ${new Intl.ListFormat("en-GB").format(faults)}.` : "Right.";
    status.textContent = `${verdict} ${run.right} of ${run.tried} so far.`;
    const marks = fields.flatMap((field) => {
      const ofKind = hand.combinations.filter((one) => one.kind === field.kind);
      return [...missed(ofKind, hand.by_kind[field.kind] - said(field))];
    });
    const shown = counted(hand.crib ? "The crib" : "The hand", hand, hand.starter);
    fill(shown.note, countLesson(hand.combinations));
    cards.replaceWith(shown.itemise(new Map(marks)));
    const next = button("Next hand", () => countDrill(holder, run), { class: "primary" });
    fill(actions, next);
    next.focus({ preventScroll: true });
  }

  const oninput = () => (check.textContent = `Check: ${total()} points`);
  const kinds = h(
    "div",
    { class: "kinds" },
    fields.map((field) => field.label),
  );
  fill(holder, h("form", { class: "felt drill", onsubmit, oninput }, cards, status, kinds, actions));
  if (run.tried) fields[0].input.focus();
}
