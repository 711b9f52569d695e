// The game screen's state: how it follows the server's snapshots, and what can be read from it.
/** @import { Asked, Happening, Snapshot, State } from "./types" */
import { settings } from "../parts/settings.js";
import { thisTab } from "../parts/storage.js";

/** @param {Pick<Happening, "kind">} event */
export const isShow = (event) => event.kind === "hand" || event.kind === "crib";

/**
 * A game as it stands, with nothing left to tell but a hand that the player had yet to count.
 * @param {Snapshot} game
 */
export function opened(game) {
  const kept = thisTab.get(`counts-${game.id}`);
  /** @type {State} */
  const state = {
    ...dealt(game),
    told: game.events.length,
    swept: game.count_start,
    counts: kept?.deal === game.deal ? kept.counts : game.events.some(isShow) ? null : {},
    tally: "",
    links: thisTab.get(`links-${game.match?.id}`) ?? {},
    sending: false,
    offline: false,
  };
  const owed = game.events.findIndex((_, index) => owesCount(state, index));
  return owed < 0 ? state : { ...state, told: owed, said: 0 };
}

/** @type {(game: Snapshot) => Omit<State, "tally" | "links" | "sending" | "offline">} */
const dealt = (game) => ({
  game,
  told: 0,
  said: null,
  swept: 0,
  fresh: false,
  hurry: false,
  selected: [],
  hint: null,
  counts: {},
});

/** @param {State} state */
export function keepForReload({ game, counts, links }) {
  thisTab.set(`counts-${game.id}`, { deal: game.deal, counts });
  if (game.match) thisTab.set(`links-${game.match.id}`, links);
}

/** @type {(state: State, game: Snapshot) => Partial<State>} */
export function received(state, game) {
  if (game.step < state.game.step) return {};
  if (game.deal !== state.game.deal) return dealt(game);
  const moved = game.hand.length !== state.game.hand.length || game.outcome !== null;
  // After a resignation there is no suspense left, so the rest is told at once.
  return moved ? { game, hint: null, selected: [], hurry: state.hurry || resigned(game) } : { game };
}

/** @param {Snapshot} game */
export const resigned = (game) => game.outcome !== null && !game.scores.includes(game.target);

/** @type {(state: State, index: number) => boolean} */
function owesCount({ game, counts }, index) {
  const event = game.events[index];
  const own = event && isShow(event) && event.seat === game.seat;
  return Boolean(
    own && settings.countOwn && !game.muggins && !resigned(game) && counts && !(index in counts),
  );
}

/**
 * The next thing to tell, and how many beats after the last. A person's move waits for nothing.
 * @type {(state: State) => {beats: number, changes: Partial<State>} | null}
 */
export function nextBeat(state) {
  const { game, told, said } = state;
  const event = game.events[told];
  const before = game.events[told - 1];
  if (!event) {
    const sweep = game.count_start > pile(state).count_start && !showing(state);
    return sweep ? { beats: 1.2, changes: { swept: game.count_start } } : null;
  }
  const byPerson = game.people[event.seat] !== null;
  if (isShow(event)) {
    if (said === null) return { beats: game.muggins && byPerson ? 0 : 1.2, changes: { said: 0 } };
    if (owesCount(state, told)) return null;
    if (said < event.called.length) return { beats: 0.9, changes: { said: said + 1 } };
  }
  const atOnce = event.kind === "discard" || (event.kind === "lay" && byPerson);
  const beats = atOnce ? 0 : before?.points && !isShow(event) ? 1.3 : 0.8;
  return { beats, changes: { told: told + 1, said: null, fresh: true } };
}

/** @param {State} state */
export const settled = (state) => state.told === state.game.events.length && !nextBeat(state);

/** @param {State} state */
export const ended = (state) => state.game.outcome !== null && settled(state);

/** @param {State} state */
export const showing = ({ game, told, said }) =>
  said !== null ||
  game.events.slice(0, told).some(isShow) ||
  (told === game.events.length && game.outcome !== null && game.uncounted.length > 0);

/** @param {State} state */
export const inShow = (state) => showing(state) || (settled(state) && state.game.to_claim !== null);

/**
 * What the player can do now. They may discard while the others' discards are still being told.
 * @type {(state: State) => Asked | "count" | null}
 */
export function waitingFor(state) {
  if (state.sending) return null;
  if (state.said !== null && owesCount(state, state.told)) return "count";
  return state.game.asked === "discard" || settled(state) ? state.game.asked : null;
}

/**
 * The cards laid and the gos said, as far as they have been told.
 * @param {State} state
 */
export function pile({ game, told, swept }) {
  const events = game.events.slice(0, told);
  const lays = events.filter((event) => event.kind === "lay");
  const start = Math.max(
    swept,
    lays.findLastIndex((event) => event.leads),
  );
  const inCount = start < lays.length ? events.slice(events.indexOf(lays[start])) : [];
  return {
    plays: lays.map((event) => /** @type {[number, string]} */ ([event.seat, event.cards[0]])),
    count_start: start,
    count: inCount.findLast((event) => event.kind === "lay")?.count ?? 0,
    gos: inCount.filter((event) => event.kind === "go").map((event) => event.seat),
    starter: events.some((event) => event.kind === "cut") ? game.starter : null,
  };
}
