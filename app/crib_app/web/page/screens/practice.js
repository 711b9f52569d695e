// The two drills: count a hand, and choose a discard.
import { post } from "../parts/api.js";
import { card } from "../parts/cards.js";
import { counted } from "../parts/counted.js";
import { button, fill, h } from "../parts/dom.js";
import { puzzle } from "../parts/puzzle.js";

const KINDS = { fifteen: "Fifteens", pair: "Pairs", run: "Runs", flush: "Flush", nobs: "Nobs" };

export async function practice(root, { id }) {
  const drill = id === "discard" ? "discard" : "count";
  const tab = (name, label) =>
    h("a", { href: `#/practice/${name}`, "aria-current": name === drill && "page" }, label);
  const tabs = h(
    "nav",
    { class: "tabs", "aria-label": "Drills" },
    tab("count", "Count a hand"),
    tab("discard", "Choose a discard"),
  );
  const holder = h("div");
  fill(root, h("div", { class: "heading" }, h("h1", {}, "Practice"), tabs), holder);
  await (drill === "count" ? countDrill(holder, { right: 0, tried: 0 }) : discardDrill(holder));
}

async function discardDrill(holder) {
  const { scene, form } = await post("practice/discard");
  const moves = post("analysis", form).then((answer) => answer.moves);
  fill(
    holder,
    puzzle(
      { scene, form, moves },
      button("Next hand", () => discardDrill(holder), { class: "primary" }),
    ),
  );
}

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

  function onsubmit(event) {
    event.preventDefault();
    const faults = fields.flatMap((field) => {
      const short = hand.by_kind[field.kind] - said(field);
      field.input.disabled = true;
      field.verdict.textContent = short ? `✗ It is ${hand.by_kind[field.kind]}` : "✓";
      if (!short) return [];
      return `${short > 0 ? `missed ${short}` : `counted ${-short} too many`} in ${field.name.toLowerCase()}`;
    });
    run = { right: run.right + !faults.length, tried: run.tried + 1 };
    const verdict = faults.length ? `You ${new Intl.ListFormat("en-GB").format(faults)}.` : "Right.";
    status.textContent = `${verdict} ${run.right} of ${run.tried} so far.`;
    cards.replaceWith(counted(hand.crib ? "The crib" : "The hand", hand, hand.starter).finish());
    fill(
      actions,
      button("Next hand", () => countDrill(holder, run), { class: "primary" }),
    ).firstChild.focus();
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
