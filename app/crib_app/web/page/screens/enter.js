// A game from a real board, entered by clicking, deal by deal. `#/enter/ID` reopens one that is stored.
/** @import { DealNotes, Entry, GameSoFar } from "../contract" */
/** @import { Draft, InHand, Progress } from "../entry/draft.js" */
/** @import { Choice } from "../entry/picker.js" */
/** @import { Child, Visit } from "../parts/types" */
import * as drafts from "../entry/draft.js";
import { field, markFault, setValues, textInput, valuesOf } from "../entry/fields.js";
import { mend } from "../entry/mending.js";
import { DECK, inTurn, picker, promptFor } from "../entry/picker.js";
import { dealSoFar } from "../entry/so-far.js";
import { termsForm } from "../entry/terms.js";
import { get, post, Refusal } from "../parts/api.js";
import { button, confirm, fill, h, plural, sentence } from "../parts/dom.js";
import { scoreLine } from "../parts/ending.js";
import { dealSheet } from "../parts/scoresheet.js";
import { thisTab } from "../parts/storage.js";

const UNFINISHED = "entry-unfinished";

/** @param {unknown} error */
function refusal(error) {
  if (error instanceof Refusal) return error;
  throw error;
}

/** @type {(root: HTMLElement, visit: Visit) => Promise<void>} */
export async function enter(root, { id, signal }) {
  /** @type {Draft} */
  let draft =
    drafts.keptDraft(id) ?? (id ? drafts.draftFrom(await get(`games/${id}/notes`)) : drafts.newDraft());
  /** @type {Entry} How the deal in hand stands. */
  let entry;
  const terms = termsForm(() => queue(show));
  const deck = picker((text) => queue(() => pick(text)));
  const queue = inTurn(deck.element);
  const current = h("div", { class: "stack" });
  const earlier = h("div", { class: "stack" });
  const offers = h("div", { class: "actions" });

  const now = () => draft.steps[draft.steps.length - 1];
  const names = () => drafts.namesOf(draft);
  const dealInHand = () => drafts.notesOf(now().inHand, entry);
  const checkRecord = drafts.checker();
  /** @param {object[]} deals */
  const check = (deals) => checkRecord(drafts.recordOf(draft, deals));
  /** @type {(label: string, action: () => unknown, kind?: string) => HTMLElement} */
  const queued = (label, action, kind = "") => button(label, () => queue(action), { class: kind });

  /** @param {Partial<Progress>} change */
  function advance(change) {
    draft.steps.push({ ...now(), ...change });
    return show();
  }

  /** @param {Partial<InHand>} change */
  const changeInHand = (change) => advance({ inHand: { ...now().inHand, ...change } });

  /** @param {{cards?: string[], go?: boolean}} click */
  async function click(click) {
    const { form } = await post("entry", {
      form: entry.form,
      kept: now().inHand.kept,
      from_start: true,
      ...click,
    });
    const { hand, discards, starter, plays } = form;
    return changeInHand({ cards: { hand, discards, starter, plays } });
  }

  /** @param {string[]} cards */
  const addToCrib = (cards) => changeInHand({ crib: [...now().inHand.crib, ...cards] });
  const cribWanted = () => 4 - entry.discards.length - now().inHand.crib.length;

  /** @param {string} text It may have been clicked before an earlier click was answered. */
  function pick(text) {
    if (!deck.isOpen(text)) return null;
    return entry.field ? click({ cards: [text] }) : addToCrib([text]);
  }

  function undo() {
    if (draft.steps.length > 1) draft.steps.pop();
    return show();
  }

  /** @type {() => Choice} */
  const undoing = () => ["Undo", draft.steps.length > 1 ? () => queue(undo) : null];

  /** @param {DealNotes[]} deals Stores the game, in place of the one that it was opened from. */
  async function review(deals) {
    const { over } = await check(deals);
    const stored = await post(`records?replaces=${id}`, drafts.recordOf(draft, deals));
    drafts.keepDraft(id, null);
    drafts.keepDraft(stored.id, draft);
    thisTab.set(UNFINISHED, over ? null : stored.id);
    history.replaceState(null, "", `#/enter/${stored.id}`);
    location.hash = `#/review/${stored.id}`;
  }

  function startAgain() {
    const loss = id ? "The changes made since the last review" : "The cards entered so far";
    confirm("Start again?", `${loss} will be gone.`, "Start again", async () => {
      draft = id ? drafts.draftFrom(await get(`games/${id}/notes`)) : drafts.newDraft();
      setValues(terms.form, draft.terms);
      return queue(show);
    });
  }

  /** @param {number} index */
  function openMending(index) {
    const { deals } = now();
    /** @param {object} deal */
    async function save(deal) {
      const { as_read } = await check([...deals.slice(0, index), deal]);
      if (!as_read.deals[index]) throw new Refusal("the game was over before this deal", 400);
      await queue(() => advance({ deals: deals.with(index, as_read.deals[index]) }));
    }
    const takeOut = () => queue(() => advance({ deals: deals.slice(0, -1), inHand: drafts.NO_CARDS }));
    mend(index + 1, deals[index], names(), { save, remove: index === deals.length - 1 ? takeOut : null });
  }

  async function show() {
    draft.terms = valuesOf(terms.form);
    terms.labelSeats();
    const { deals, inHand } = now();
    terms.form.classList.toggle("begun", deals.length > 0 || inHand.cards.hand !== "");
    offer();
    /** @type {GameSoFar | null} */
    let soFar = null;
    try {
      // A star in the scores at the start sets the first dealer.
      const { players, dealer, scores, target } = draft.terms;
      if (scores.includes("*")) {
        const first = await post("entry", { form: { players, dealer, scores, target } });
        setValues(terms.form, { dealer: first.form.dealer });
        draft.terms = valuesOf(terms.form);
      }
      soFar = deals.length ? await check(deals) : null;
      if (soFar && !soFar.deal_over) {
        draft.steps[draft.steps.length - 1] = {
          deals: deals.slice(0, -1),
          inHand: drafts.takenUp(soFar.as_read.deals[deals.length - 1]),
        };
        return await show();
      }
      markFault(terms.form, terms.fault, null);
      await (soFar?.over ? showTheEnd() : showDealInHand(soFar));
    } catch (error) {
      markFault(terms.form, terms.fault, refusal(error), () => queue(show));
      deck.update("", [], [["Try again", () => queue(show)], undoing()]);
      fill(current);
    }
    showEarlierDeals(soFar);
    if (!signal.aborted) drafts.keepDraft(id, draft);
  }

  /** @param {Child[]} more */
  function offer(...more) {
    const unfinished = !id && draft.steps.length === 1 && thisTab.get(UNFINISHED);
    fill(
      offers,
      more,
      unfinished && h("a", { class: "button", href: `#/enter/${unfinished}` }, "Carry on with the last one"),
      draft.steps.length > 1 && button("Start again", startAgain, { class: "quiet" }),
    );
  }

  function showTheEnd() {
    deck.update("The game is over.", [], [undoing()]);
    fill(current);
    offer(queued("Review", () => review(now().deals), "primary"));
  }

  /** @param {GameSoFar | null} soFar */
  function showEarlierDeals(soFar) {
    const { deals } = now();
    const sheets = deals.map((_, index) => {
      const mending = button(`Mend deal ${index + 1}`, () => openMending(index), { class: "link" });
      const sheet = soFar?.deals[index];
      return sheet ? dealSheet({ names: names(), seat: 0 }, sheet, mending) : h("p", {}, mending);
    });
    const notes = (soFar?.notes ?? []).map((note) => h("p", { class: "slip" }, note));
    fill(earlier, deals.length > 0 && h("section", { class: "panel entered" }, notes, sheets.reverse()));
  }

  /** @param {GameSoFar | null} soFar */
  async function showDealInHand(soFar) {
    const { deals, inHand } = now();
    const { players, target } = draft.terms;
    const last = soFar?.deals.at(-1);
    const scores = last ? scoreLine({ scores: last.scores, seat: 0 }) : draft.terms.scores;
    const form = { players, target, scores, dealer: drafts.dealerOf(draft, deals.length), ...inHand.cards };
    entry = await post("entry", { form, kept: inHand.kept, from_start: true });
    const prefix = `Deal ${deals.length + 1}. `;
    if (entry.field) {
      const named = Object.entries(draft.terms).some(([name, value]) => name.startsWith("name") && value);
      deck.update(prefix + promptFor(entry, named ? names() : undefined), entry.open, [
        entry.may_go && ["Go", () => queue(() => click({ go: true }))],
        entry.field === "hand" &&
          entry.hand.length === 4 && ["I kept these four", () => queue(() => changeInHand({ kept: true }))],
        undoing(),
      ]);
    } else {
      const counted = await check([...deals, dealInHand()]).catch((error) => {
        // What was typed may be the fault, and it must stay in view to be mended.
        refusal(error);
        return check([...deals, { ...dealInHand(), scores: "", crib_points: "" }]);
      });
      if (counted.deal_over || cribWanted() <= 0) return showCount(counted);
      const seen = [entry.discards, entry.starter, entry.plays, inHand.crib].flat(2);
      const skip = () => queue(() => addToCrib(Array(cribWanted()).fill("?")));
      const prompt = `${prefix}Click the rest of the crib: ${plural(cribWanted(), "card")} to go.`;
      deck.update(
        prompt,
        DECK.filter((text) => !seen.includes(text)),
        [["I didn’t see", skip], undoing()],
      );
    }
    const thrown = entry.field !== "hand" && entry.field !== "discards";
    const whole = thrown ? [...deals, dealInHand()] : deals;
    fill(current, dealSoFar(entry, names()));
    offer(whole.length > 0 && queued("Review what is here", () => review(whole)));
  }

  /** @param {GameSoFar} counted The game with the deal in hand, whose cards are all in. */
  function showCount(counted) {
    const { deals, inHand } = now();
    const sheet = counted.deals[deals.length];
    const cribUnseen =
      sheet.crib.cards.includes(null) &&
      (!counted.over || Boolean(inHand.more.crib_points || inHand.more.scores));
    const refused = h("p", { class: "fault", role: "alert" });

    // What is typed goes straight into the draft, so that no redrawing loses it.
    /** @type {(name: "scores" | "crib_points", placeholder: string) => HTMLInputElement} */
    function typed(name, placeholder) {
      function oninput() {
        const { inHand } = now();
        now().inHand = { ...inHand, more: { ...inHand.more, [name]: input.value } };
        drafts.keepDraft(id, draft);
      }
      const input = textInput(name, placeholder, { value: inHand.more[name], oninput });
      return input;
    }

    /** @type {(label: string, action: (whole: DealNotes[], soFar: GameSoFar) => unknown, kind: string) => HTMLElement} */
    const ending = (label, action, kind) =>
      queued(
        label,
        async () => {
          const whole = [...deals, dealInHand()];
          try {
            await action(whole, await check(whole));
          } catch (error) {
            refused.textContent = sentence(refusal(error).message);
          }
        },
        kind,
      );

    /** @type {(whole: DealNotes[], soFar: GameSoFar) => unknown} */
    function nextDeal(whole, soFar) {
      if (!soFar.deal_over) throw new Refusal("give the crib’s points, or the scores on the board", 400);
      return advance({ deals: whole, inHand: drafts.NO_CARDS });
    }

    const byTheCards = scoreLine({ scores: sheet.scores, seat: 0 }).replaceAll("–", "-");
    const advice = cribUnseen
      ? "Some of the crib was not seen, so it has not been counted. Give its points, or the scores."
      : "If the board says otherwise, give its scores.";
    deck.update(
      `Deal ${deals.length + 1} is in.${counted.over ? " The game is over." : ""}`,
      [],
      [undoing()],
    );
    const panel = h(
      "section",
      { class: "panel deal-in" },
      dealSheet({ names: names(), seat: 0 }, sheet, `Deal ${deals.length + 1}`),
      h("p", { class: "muted key" }, advice),
      cribUnseen && field("The crib’s points", typed("crib_points", "")),
      field("Scores on the board, yours first", typed("scores", cribUnseen ? "" : byTheCards)),
      refused,
      h(
        "div",
        { class: "actions" },
        ending("Review", review, counted.over ? "primary" : ""),
        ending("Next deal", nextDeal, counted.over ? "" : "primary"),
      ),
    );
    fill(current, panel);
  }

  setValues(terms.form, draft.terms);
  const heading = h("div", { class: "heading" }, h("h1", {}, id ? "Edit a game" : "Enter a game"), offers);
  const answer = h("div", { class: "answer" }, current, earlier);
  fill(root, heading, h("div", { class: "stack" }, terms.form, deck.element), answer);
  await queue(show);
}
