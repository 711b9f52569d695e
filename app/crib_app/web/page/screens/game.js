// A game in progress. The server's snapshots and the player's actions change one state, which is then drawn.
/** @import { Actions, Snapshot, State } from "../game/types" */
/** @import { Visit } from "../parts/types" */
import { tallyLine } from "../game/finale.js";
import { follow } from "../game/follow.js";
import { gameScreen, portrait } from "../game/render.js";
import { friendsSeats } from "../game/seats.js";
import { lookBack } from "../game/show.js";
import { sound } from "../game/sounds.js";
import { ended, keepForReload, nextBeat, opened, received, waitingFor } from "../game/state.js";
import { get, post, Refusal, remove } from "../parts/api.js";
import { confirm, toast } from "../parts/dom.js";
import { scoreLine } from "../parts/ending.js";
import { toggled } from "../parts/felt.js";
import { me } from "../parts/player.js";
import { beat } from "../parts/settings.js";

/** @type {(root: HTMLElement, visit: Visit) => Promise<void>} */
export async function game(root, { id, query, signal }) {
  /** @type {State} */
  const state = opened(await get(`games/${id}`));
  if (signal.aborted) return;
  const clock = { last: 0, timer: 0 }; // of the telling
  /** @type {HTMLDialogElement | null} The list of seats, while it is open to invite someone. */
  let inviting = null;
  let wrappedUp = false;

  /** @param {Partial<State>} changes */
  function change(changes = {}) {
    if (signal.aborted) return;
    Object.assign(state, changes);
    clearTimeout(clock.timer);
    const before = state.told;
    for (let next = nextBeat(state); next; next = nextBeat(state)) {
      const wait = state.hurry ? 0 : clock.last + next.beats * beat() - performance.now();
      if (wait > 0) {
        clock.timer = setTimeout(change, wait);
        break;
      }
      Object.assign(state, next.changes);
      clock.last = performance.now();
    }
    if (!nextBeat(state)) state.hurry = false;
    if (state.told > before)
      sound(state.game.events[state.told - 1], state.game.winners.includes(state.game.seat));
    keepForReload(state);
    screen.render(state);
    if (friendsSeats(state.game).every(({ joined }) => joined)) inviting?.close();
    if (ended(state) && !wrappedUp) wrapUp();
  }

  async function wrapUp() {
    wrappedUp = true;
    // The review is then ready, and counts in the history. An open table makes only those that are asked for.
    if (!me.open) post(`games/${id}/review`);
    change({ tally: await tallyLine(state.game) });
  }

  /** @type {(seat: number, unseat?: boolean) => Promise<void>} */
  async function newLink(seat, unseat = false) {
    const link = await post(`games/${id}/seats/${seat}/link?unseat=${unseat}`);
    change({ links: { ...state.links, [seat]: link } });
  }

  /** @param {Snapshot} snapshot */
  const receive = (snapshot) => change({ ...received(state, snapshot), offline: false });

  /** @type {(action: "move" | "claim" | "next", details?: object) => Promise<void>} */
  async function send(action, details = {}) {
    if (state.sending) return;
    change({ sending: true });
    try {
      const snapshot = await post(`games/${id}/${action}`, { step: state.game.step, ...details });
      // The stream may have brought this step already, with later news of who is here.
      if (snapshot.step > state.game.step) receive(snapshot);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      toast(error.status ? error.message : "the table did not answer, so that move may not have been made");
    } finally {
      change({ sending: false });
    }
  }

  /** @type {Actions} */
  const act = {
    pick(card) {
      if (waitingFor(state) === "lay") send("move", { cards: [card] });
      else change({ selected: toggled(state.selected, card, state.game.cards_to_throw) });
    },
    discard: () => void send("move", { cards: state.selected }),
    next: () => void send("next"),
    count(points) {
      if (waitingFor(state) === "claim") send("claim", { points });
      else change({ counts: { ...state.counts, [state.told]: points } });
    },
    async hint() {
      const { step, hand } = state.game;
      if (state.hint || !state.game.hints || !["discard", "lay"].includes(waitingFor(state) ?? "")) return;
      change({ hint: "coming" });
      screen.focus();
      /** @type {State["hint"]} */
      let hint = null;
      try {
        hint = await post(`games/${id}/hint`, { step });
      } finally {
        if (state.hint && String(hand) === String(state.game.hand)) change({ hint });
      }
    },
    closeHint() {
      change({ hint: null });
      screen.focus();
    },
    skip: () => change({ hurry: true }),
    retry: () => post(`games/${id}/retry`),
    resign() {
      change({ hurry: true }); // so that the table shows the scores at which the game would end
      const { game } = state;
      const loss = ["a loss", "a skunk", "a double skunk"][game.if_resigned - 1];
      const match = game.resigning_loses_match ? ", and loses you the match" : "";
      async function resign() {
        receive(await post(`games/${id}/resign`));
        scrollTo(0, 0); // On a phone, Resign is below the felt.
      }
      confirm("Resign this game?", `At ${scoreLine(game)} it counts as ${loss}${match}.`, "Resign", resign);
    },
    lookBack: () => lookBack(id),
    seats() {
      const box = screen.openSeats();
      inviting = friendsSeats(state.game).some(({ joined }) => !joined) ? box : null;
    },
    async invite(seat) {
      if (!state.game.people[seat]?.joined) return newLink(seat);
      const consequence =
        "They leave this game, and whoever opens the new link plays on with their cards. To change device, they need only their own Settings.";
      confirm(`Unseat ${state.game.names[seat]}?`, consequence, "Unseat them", () => newLink(seat, true));
    },
    withdraw: (seat) => remove(`games/${id}/seats/${seat}/link`),
    handOver(seat) {
      const consequence =
        "The agent plays on from here, to the end of the match. They keep the games that they finished.";
      async function handOver() {
        await post(`games/${id}/seats/${seat}/agent`);
        for (const box of document.querySelectorAll("dialog")) box.close();
      }
      confirm(`Give ${state.game.names[seat]}’s seat to an agent?`, consequence, "Hand it over", handOver);
    },
  };
  const screen = gameScreen(root, state.game, act);

  /** @param {KeyboardEvent} event */
  function onKey(event) {
    const target = /** @type {HTMLElement} */ (event.target);
    if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
    if (target.closest("input[type=number], dialog")) return;
    if (/^[1-6]$/.test(event.key)) screen.press(Number(event.key) - 1);
    else if (event.key.toLowerCase() === "h") act.hint();
    else if (event.key === "Escape" && state.hint) act.closeHint();
    else if (event.key === "Enter" && !target.closest("a, summary, button:not(.card)")) {
      const main = screen.main();
      if (!main || main.matches(":disabled")) return;
      event.preventDefault();
      main.click();
    }
  }

  addEventListener("keydown", onKey, { signal });
  addEventListener("settings", () => change(), { signal });
  addEventListener("dialogclosed", screen.focus, { signal });
  portrait.addEventListener("change", () => change(), { signal });
  change();
  if (query.has("invite")) {
    history.replaceState(null, "", `#/game/${id}`);
    await Promise.all(friendsSeats(state.game).map(({ seat }) => newLink(seat)));
    act.seats();
  }
  await follow(id, signal, receive, () => change({ offline: true }));
}
