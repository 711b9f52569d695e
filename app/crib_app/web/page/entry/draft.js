// A game that is being entered: what the tab keeps of it, and the record that it makes.
/** @import { DealNotes, Entry, GameNotes, GameSoFar } from "../contract" */
import { post } from "../parts/api.js";
import { nameOf } from "../parts/felt.js";
import { thisTab } from "../parts/storage.js";

/**
 * The deal whose cards are being clicked.
 * @typedef {object} InHand
 * @property {{hand: string, discards: string, starter: string, plays: string}} cards As `api/entry` takes them.
 * @property {boolean} kept The hand is the four that were kept, and the throw is forgotten.
 * @property {string[]} crib The cards of the crib that are not the writer's own throw. "?" was not seen.
 * @property {Partial<DealNotes>} more What was typed, or came with a game that was reopened.
 */

/** @typedef {{deals: DealNotes[], inHand: InHand}} Progress */

/**
 * @typedef {object} Draft
 * @property {Record<string, string>} terms The values of the form above the deck.
 * @property {Partial<GameNotes>} original The stored game that it was opened from, if any.
 * @property {Progress[]} steps The last is how it stands, and the others are for Undo.
 */

const KEY = "entry-2";
const STEPS_KEPT = 60;

/** @type {InHand} */
export const NO_CARDS = {
  cards: { hand: "", discards: "", starter: "", plays: "" },
  kept: false,
  crib: [],
  more: {},
};

/** @type {(id: string) => Draft | null} `id` is the stored game's, or "" before there is one. */
export const keptDraft = (id) => thisTab.get(`${KEY}-${id}`);

/** @type {(id: string, draft: Draft | null) => void} */
export const keepDraft = (id, draft) =>
  thisTab.set(`${KEY}-${id}`, draft && { ...draft, steps: draft.steps.slice(-STEPS_KEPT) });

/** @type {() => Draft} */
export const newDraft = () => ({ terms: {}, original: {}, steps: [{ deals: [], inHand: NO_CARDS }] });

/** @param {string | null | undefined} time */
const dateOf = (time) => (time ? new Date(time).toLocaleDateString("sv") : "");

/** @type {(notes: GameNotes) => Draft} */
export function draftFrom(notes) {
  const names = notes.names.map((name, seat) => [`name${seat}`, name]);
  const terms = {
    players: String(notes.players),
    dealer: String(notes.deals[0].dealer),
    scores: notes.start,
    target: String(notes.target),
    started: dateOf(notes.started),
    ...Object.fromEntries(names),
  };
  return { terms, original: notes, steps: [{ deals: notes.deals, inHand: NO_CARDS }] };
}

/** @type {(draft: Draft) => string[]} */
export function namesOf({ terms, original }) {
  const table = { players: Number(terms.players), seat: 0 };
  /** @param {number} seat */
  const given = (seat) => (seat ? terms[`name${seat}`]?.trim() : original.names?.[0]);
  return Array.from({ length: table.players }, (_, seat) => given(seat) || nameOf(table, seat));
}

/** @type {(draft: Draft, deal: number) => number} The deal passes left from the first dealer. */
export const dealerOf = ({ terms }, deal) => (Number(terms.dealer) + deal) % Number(terms.players);

/** @type {(draft: Draft, deals: object[]) => object} As `api/records` takes it. */
export function recordOf(draft, deals) {
  const { terms, original } = draft;
  return {
    players: Number(terms.players),
    target: Number(terms.target),
    names: namesOf(draft),
    opponent: original.opponent ?? "",
    remark: original.remark ?? null,
    started: (terms.started === dateOf(original.started) ? original.started : terms.started) || null,
    start: terms.scores,
    deals: deals.map((deal, number) => ({ ...deal, dealer: dealerOf(draft, number) })),
  };
}

/** @type {() => (record: object) => Promise<GameSoFar>} Most clicks leave the finished deals as they were. */
export function checker() {
  /** @type {Map<string, GameSoFar>} */
  const answers = new Map();
  return async (record) => {
    const key = JSON.stringify(record);
    const answer = answers.get(key) ?? (await post("records/check", record));
    answers.set(key, answer);
    return answer;
  };
}

/** @type {(inHand: InHand, entry: Entry) => DealNotes} */
export function notesOf({ cards, crib, more }, entry) {
  const whole = [...entry.discards, ...crib];
  /** @type {[number, string][]} */
  const gos = entry.last_gos.map((seat) => [seat, "go"]);
  return {
    crib_points: "",
    scores: "",
    remark: "",
    ...more,
    dealer: entry.form.dealer,
    hands: [cards.hand, ...(more.hands ?? []).slice(1)],
    discards: [entry.discards.join(" "), ...(more.discards ?? []).slice(1)],
    crib: whole.length === 4 && crib.some((text) => text !== "?") ? whole.join(" ") : (more.crib ?? ""),
    starter: entry.starter ?? "",
    plays: [...entry.plays, ...gos],
  };
}

/** @type {(deal: DealNotes) => InHand} A deal that stops short, to be clicked on from there. */
export function takenUp(deal) {
  const plays = deal.plays.map(([seat, text]) => `${seat}: ${text}`).join(", ");
  return {
    cards: { hand: deal.hands[0], discards: deal.discards[0], starter: deal.starter, plays },
    kept: !deal.discards[0] && deal.hands[0].split(" ").length === 4,
    crib: [],
    more: deal,
  };
}
