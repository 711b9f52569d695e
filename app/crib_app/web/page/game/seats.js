// The host's list of friends' seats, with an invitation for each that is empty.
/** @import { Actions, Snapshot, State } from "./types" */
import { button, h } from "../parts/dom.js";
import { shownLink } from "../parts/player.js";

/**
 * The seats that the player can give out: none, unless they started the game.
 * @param {Snapshot} game
 */
export function friendsSeats(game) {
  if (!game.people[game.seat]?.owner) return [];
  return game.people.flatMap((person, seat) => (person && !person.owner ? [{ seat, ...person }] : []));
}

/** @type {(state: State, act: Actions, friend: ReturnType<typeof friendsSeats>[number]) => HTMLElement} */
function entry({ game, links }, act, { seat, linked, joined }) {
  const here = game.present.includes(seat) ? "is at the table" : "is away";
  const status = joined ? here : linked ? "has not come yet" : "has no link";
  const partner = game.sides.some((side) => side.includes(seat) && side.includes(game.seat));
  // The table may have been restarted at another address since the link was made.
  const live = game.reachable && linked && !joined && links[seat]?.url.startsWith(game.share_url ?? "");
  const playing = game.outcome === null;
  return h(
    "section",
    { class: "stack" },
    h("h3", {}, game.names[seat], partner && ", your partner,", h("span", { class: "muted" }, ` ${status}`)),
    live &&
      shownLink(links[seat], "Send this, or let them scan it. It works once, for whoever opens it first."),
    h(
      "div",
      { class: "actions" },
      game.reachable && (playing || !joined) && button("New link", () => act.invite(seat)),
      linked && !joined && button("Withdraw link", () => act.withdraw(seat)),
      playing && button("Hand to an agent", () => act.handOver(seat)),
    ),
  );
}

/** @type {(state: State, act: Actions) => import("../parts/types").Child} */
export function seatList(state, act) {
  const command = h("code", {}, "crib play --share 0.0.0.0");
  const unreachable = [
    "Friends cannot reach this table now. To let them in, start it again with ",
    command,
    ".",
  ];
  return [
    !state.game.reachable && h("p", { class: "fault" }, unreachable),
    friendsSeats(state.game).map((friend) => entry(state, act, friend)),
  ];
}
