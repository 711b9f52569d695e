// What the game screen keeps, and what can be done on it.
import type { Hint, Link, Snapshot } from "../contract";

export type { Deal, Happening, Snapshot } from "../contract";

/** As in "5H". */
export type Card = string;
export type Asked = NonNullable<Snapshot["asked"]>;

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
  /** The player's record against this opponent, once the game is over. */
  tally: string;
  /** The invitations that this tab has made, by seat. The server keeps only their hashes. */
  links: Record<number, Link>;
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
  invite(seat: number): Promise<void>;
  withdraw(seat: number): Promise<unknown>;
  handOver(seat: number): void;
}
