// A game from a real board, entered by clicking, deal by deal. It is kept in the tab until it is reviewed.

import { field, markFault, setValues, tableFields, textInput, valuesOf } from "../entry/fields.js";
import { inTurn, picker, promptFor } from "../entry/picker.js";
import { post, Refusal } from "../parts/api.js";
import { card, chips } from "../parts/cards.js";
import { button, confirm, fill, h, sentence } from "../parts/dom.js";
import { scoreLine } from "../parts/ending.js";
import { centre, nameOf } from "../parts/felt.js";
import { dealSheet } from "../parts/scoresheet.js";
import { thisTab } from "../parts/storage.js";

const KEY = "cribbage-entry-1";
const DECK = [..."A23456789TJQK"].flatMap((rank) => [..."CDHS"].map((suit) => rank + suit));
const today = () => new Date().toLocaleDateString("sv");

// A draft has the finished `deals`, the `form` of the one in hand, and what the others have `thrown` in it.
const freshDeal = (deals, table) => ({ deals, form: { ...table, hand: "" }, thrown: [[]], kept: false });

function stored() {
  try {
    const { terms, drafts } = JSON.parse(thisTab.get(KEY) ?? "");
    return drafts[0].form && { terms, drafts };
  } catch {
    return null;
  }
}

export async function enter(root) {
  const fault = h("div", { class: "actions faults", role: "alert" });
  const terms = h(
    "form",
    { class: "panel position-form terms", onsubmit: (event) => event.preventDefault(), onchange },
    tableFields("Scores at the start"),
    field("Against", textInput("names", "names, from your left", { maxlength: 120 }), "wider"),
    field("Date", h("input", { name: "started", type: "date", value: today(), max: today() })),
    fault,
  );
  const table = () => {
    const { players, dealer, scores, target } = valuesOf(terms);
    return { players, dealer, scores, target };
  };
  const [view, ending] = [h("div", { class: "answer stack" }), h("div", { class: "actions" })];
  const deck = picker((text) => queue(() => pick(text)));
  const queue = inTurn(deck.element);
  const found = stored();
  setValues(terms, found?.terms ?? {});
  let drafts = found?.drafts ?? [freshDeal([], table())];
  let entry;

  function names() {
    const players = Number(table().players);
    const given = String(valuesOf(terms).names).split(players === 2 ? /$^/ : /[,;&]|\band\b/);
    const named = (_, seat) => given[seat - 1]?.trim().slice(0, 40) || nameOf({ players, seat: 0 }, seat);
    return Array.from({ length: players }, named);
  }

  // The table is fixed once a card is in, but for the names and the date.
  function onchange() {
    if (drafts.length === 1) drafts = [freshDeal([], table())];
    queue(() => show());
  }

  const toThrow = () => (names().length === 2 ? 2 : 1);
  // The other seat whose throw is still to be given. A null stands for a card that was not seen.
  const thrower = ({ thrown }) =>
    names().findIndex((_, seat) => seat && (thrown[seat] ?? []).length < toThrow());

  const noted = ({ form, thrown }, more = {}) => ({
    dealer: entry.form.dealer,
    hands: [form.hand],
    discards: [entry.discards, ...thrown.slice(1)],
    starter: entry.starter,
    plays: entry.plays,
    ...more,
  });

  function record(deals) {
    const { players, target, scores } = table();
    const start = /[1-9]/.test(String(scores)) ? scores : null;
    const started = valuesOf(terms).started || null;
    return {
      version: 2,
      players: Number(players),
      target: Number(target),
      names: names(),
      started,
      start,
      deals,
    };
  }

  async function click(change) {
    const draft = drafts.at(-1);
    const { form } = await post("entry", { form: draft.form, kept: draft.kept, ...change });
    return add({ ...draft, form });
  }

  function add(draft) {
    drafts.push(draft);
    return show();
  }

  function throwFor(cards) {
    const [draft, seat] = [drafts.at(-1), thrower(drafts.at(-1))];
    const thrown = names().map((_, each) => [...(draft.thrown[each] ?? []), ...(each === seat ? cards : [])]);
    return add({ ...draft, thrown: thrown.map((each) => each.slice(0, toThrow())) });
  }

  const pick = (text) => (entry.field ? click({ cards: [text] }) : throwFor([text]));

  function undo() {
    drafts.pop();
    return show();
  }

  async function review(deals) {
    const { id } = await post("records", record(deals));
    thisTab.set(KEY, "");
    location.hash = `#/review/${id}`;
  }

  function startAgain() {
    confirm("Start again?", "The cards entered so far will be gone.", "Start again", () => {
      drafts = [freshDeal([], table())];
      return show();
    });
  }

  async function show() {
    const draft = drafts.at(-1);
    thisTab.set(KEY, JSON.stringify({ terms: valuesOf(terms), drafts }));
    terms.classList.toggle("fixed", drafts.length > 1);
    const undoing = ["Undo", drafts.length > 1 ? () => queue(undo) : null];
    try {
      entry = await post("entry", { form: draft.form, kept: draft.kept });
      markFault(terms, fault, null);
      await (entry.field || (!entry.over && thrower(draft) > 0)
        ? showDeal(draft, undoing)
        : showCount(draft, undoing));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      markFault(terms, fault, error, onchange);
      deck.update("", [], [["Try again", () => queue(show)], undoing]);
    }
  }

  function showDeal(draft, undoing) {
    const [players, seat] = [names().length, thrower(draft)];
    const prefix = `Deal ${draft.deals.length + 1}. `;
    if (entry.field) {
      const forget = () => queue(() => add({ ...draft, kept: true }));
      deck.update(prefix + promptFor(entry, valuesOf(terms).names ? names() : undefined), entry.open, [
        entry.may_go && ["Go", () => queue(() => click({ go: true }))],
        entry.field === "hand" && entry.hand.length === 4 && ["I kept these four", forget],
        undoing,
      ]);
    } else {
      const seen = [entry.discards, entry.starter, entry.plays, draft.thrown].flat(2);
      const unseen = DECK.filter((text) => !seen.includes(text));
      const skip = ["I didn’t see", () => queue(() => throwFor([null, null]))];
      deck.update(`${prefix}What did ${names()[seat]} throw to the crib?`, unseen, [skip, undoing]);
    }
    const own_crib = entry.form.dealer % (players === 3 ? 3 : 2) === 0;
    const scene = {
      ...entry,
      players,
      seat: 0,
      dealer: entry.form.dealer,
      own_crib,
      held: [],
      names: names(),
    };
    const thrown = entry.discards.length > 0 && h("span", {}, "You threw ", chips(entry.discards));
    const cards = entry.hand.map((text) => card(text));
    const felt = h(
      "div",
      { class: "felt position" },
      h("p", { class: "standing" }, h("span", {}, "Scores ", h("b", {}, scoreLine(scene))), thrown),
      h("div", { class: "centre" }, centre(scene)),
      h("div", { class: "hand" }, cards),
    );
    const begun = entry.field !== "hand" && entry.field !== "discards";
    const deals = begun ? [...draft.deals, noted(draft)] : draft.deals;
    fill(view, felt);
    fill(ending, offers(deals.length > 0 && button("Review what is here", () => review(deals))));
  }

  async function showCount(draft, undoing) {
    const { deals, over } = await post("records/check", record([...draft.deals, noted(draft)]));
    const line = deals.at(-1);
    const counted = scoreLine({ scores: line.scores, seat: 0 }).replaceAll("–", "-");
    const known = over || [...line.hands, line.crib].every((shown) => shown.points !== null);
    const board = textInput("board", counted, { value: known ? counted : "" });
    const whole = () => [...draft.deals, noted(draft, board.value.trim() ? { scores: board.value } : {})];

    const refused = h("p", { class: "fault", role: "alert" });
    const faultShown = (action) => () =>
      action().catch((error) => {
        if (!(error instanceof Refusal)) throw error;
        refused.textContent = sentence(error.message);
      });

    async function nextDeal() {
      const checked = await post("records/check", record(whole()));
      if (checked.over) return review(whole());
      const scores = scoreLine({ scores: checked.deals.at(-1).scores, seat: 0 });
      return add(freshDeal(whole(), { ...table(), scores, dealer: (line.dealer + 1) % names().length }));
    }

    const words = known
      ? "If the board says otherwise, put its scores."
      : "Some cards were not seen, so put the board’s scores.";
    deck.update(`Deal ${deals.length} is in.${over ? " The game is over." : ""}`, [], [undoing]);
    const sheet = dealSheet({ names: names(), seat: 0 }, line, `Deal ${deals.length}`);
    const next = [
      button(
        "Review",
        faultShown(() => review(whole())),
        { class: over ? "primary" : "" },
      ),
      !over &&
        button(
          "Next deal",
          faultShown(() => queue(nextDeal)),
          { class: "primary" },
        ),
    ];
    const scores = field("Scores on the board, yours first", board);
    const parts = [
      sheet,
      scores,
      refused,
      h("p", { class: "muted key" }, words),
      h("div", { class: "actions" }, next),
    ];
    fill(view, h("section", { class: "panel" }, parts));
    fill(ending, offers());
  }

  const offers = (...more) => [
    more,
    drafts.length > 1 && button("Start again", startAgain, { class: "quiet" }),
  ];
  const heading = h("div", { class: "heading" }, h("h1", {}, "Enter a game"), ending);
  fill(root, heading, h("div", { class: "stack" }, terms, deck.element), view);
  await queue(show);
}
