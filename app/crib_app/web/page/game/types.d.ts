// What the server sends a seat (see snapshots.py), and what the game screen keeps. Lists go by seat.

/** As in "5H". */
export type Card = string;

export interface Phrase {
  cards: Card[];
  points: number;
  phrase: string;
  kind: string;
}

export interface Happening {
  kind: "discard" | "cut" | "lay" | "go" | "last card" | "hand" | "crib" | "win";
  seat: number;
  cards: Card[];
  points: number;
  called: Phrase[];
  count: number;
  /** The first card of a count. */
  leads: boolean;
  text: string;
  /** What the player says aloud, if anything. */
  call: string;
  /** What came of a wrong claim, if anything. */
  muggins: string;
}

export interface Person {
  owner: boolean;
  linked: boolean;
  joined: boolean;
  /** Still looking at the last show. */
  behind: boolean;
}

export interface Match {
  id: string;
  best_of: number;
  skunks: boolean;
  number: number;
  /** Games won by each side, before this one and with it. */
  before: number[];
  won: number[];
  decided: boolean;
  next: string | null;
}

export type Asked = "discard" | "lay" | "claim" | "deal" | "end";

export interface Snapshot {
  id: string;
  step: number;
  deal: number;
  players: number;
  target: number;
  seat: number;
  dealer: number;
  names: string[];
  /** Null for an agent. */
  people: (Person | null)[];
  present: number[];
  sides: number[][];
  opponent: string;
  level: string;
  asked: Asked | null;
  waiting_for: number[];
  discarding: boolean;
  own_crib: boolean;
  cards_to_throw: number;
  hand: Card[];
  legal: Card[];
  discards: Card[];
  held: number[];
  starter: Card | null;
  count_start: number;
  scores: number[];
  /** Each side's two pegs, at the deal's start and after each event. */
  pegs: number[][][];
  cuts: [number, Card][][];
  events: Happening[];
  to_claim: Pick<Happening, "kind" | "seat" | "cards"> | null;
  uncounted: Happening[];
  outcome: number | null;
  winners: number[];
  if_resigned: number;
  muggins: boolean;
  hints: boolean;
  match: Match | null;
  rematch: boolean;
  can_play_again: boolean;
  can_replay: boolean;
  can_compare: boolean;
  seed_hash: string | null;
  seed: string | null;
  fault: string | null;
}

export interface Hint {
  moves: { cards: Card[] }[];
  form: object;
}

export interface State {
  /** The latest snapshot. The table shows it only as far as it has been told. */
  game: Snapshot;
  /** How many of its events have been told. */
  told: number;
  /** How many phrases of the next event have been said, once its cards are turned up. */
  said: number | null;
  /** How many laid cards have been pushed aside, their count being over. */
  swept: number;
  /** Whether the last event told is new, and so is animated. */
  fresh: boolean;
  hurry: boolean;
  selected: Card[];
  hint: Hint | "coming" | null;
  /** What the player counted for their own hands, by event. Null in a show that was over before they came. */
  counts: Record<number, number> | null;
  sending: boolean;
  offline: boolean;
}

export interface Actions {
  pick(card: Card): void;
  discard(): void;
  count(points: number): void;
  hint(): void;
  closeHint(): void;
  skip(): void;
  next(): void;
  retry(): void;
  resign(): void;
  lookBack(): void;
  seats(): void;
}
