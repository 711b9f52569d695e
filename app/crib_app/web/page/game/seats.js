// The owner's list of friends' seats, with a link and a QR code for each.
/** @import { Snapshot } from "./types" */
import { post, remove } from "../parts/api.js";
import { button, confirm, dialog, h, redraw, toast } from "../parts/dom.js";
import { thisTab } from "../parts/storage.js";

/** @param {Snapshot} game */
export const friendsSeats = (game) =>
  game.people.flatMap((person, seat) => (person && !person.owner ? [{ seat, ...person }] : []));

/**
 * The server keeps only a link's hash, so this tab remembers the links that it made.
 * @param {() => Snapshot} latest
 */
export function seats(latest) {
  const list = h("div", { class: "stack seats" });
  const key = (seat) => `link-${latest().match?.id}-${seat}`;
  const path = (seat, what) => `games/${latest().id}/seats/${seat}/${what}`;

  async function invite(seat) {
    thisTab.set(key(seat), await post(path(seat, "link")));
    render();
  }

  function shared({ url, qr }) {
    const field = h("input", {
      readonly: true,
      value: url,
      "aria-label": "Link",
      onfocus: () => field.select(),
    });
    const copy = () =>
      navigator.clipboard.writeText(url).then(
        () => toast("the link is copied"),
        () => field.focus(),
      );
    return h(
      "div",
      { class: "invitation" },
      h("img", { src: qr, alt: "The link as a QR code" }),
      h(
        "div",
        { class: "field" },
        "Send this, or let them scan it. Whoever has it plays the seat.",
        field,
        button("Copy", copy),
      ),
    );
  }

  /** @param {ReturnType<typeof friendsSeats>[number]} friend */
  function entry({ seat, linked, joined }) {
    const game = latest();
    const [name, link] = [game.names[seat], thisTab.get(key(seat))];
    const here = game.present.includes(seat) ? "at the table" : "away";
    const status = joined ? here : linked ? "has not come yet" : "has no link";
    const partner = game.sides.some((side) => side.includes(seat) && side.includes(game.seat));
    const handOver = () =>
      confirm(
        `Give ${name}’s seat to an agent?`,
        "Their link stops working, and the agent plays on from here.",
        "Hand it over",
        () => post(path(seat, "agent")),
      );
    return h(
      "section",
      { class: "stack" },
      h(
        "h3",
        {},
        name,
        partner && ", your partner,",
        h("span", { class: "muted" }, ` ${joined ? "is " : ""}${status}`),
      ),
      linked && link && !(joined && game.present.includes(seat)) && shared(link),
      h(
        "div",
        { class: "actions" },
        button("New link", () => invite(seat)),
        linked && button("Withdraw link", () => remove(path(seat, "link"))),
        game.outcome === null && button("Hand to an agent", handOver),
      ),
    );
  }

  function render() {
    const [game, friends] = [latest(), friendsSeats(latest())];
    const links = friends.map(({ seat }) => thisTab.get(key(seat))?.url);
    redraw(list, [friends, links, game.names, game.present, game.outcome], () => friends.map(entry));
    const allHere = friends.every(({ joined }) => joined);
    if (!friends.length || (inviting && allHere)) list.closest("dialog")?.close();
  }

  let inviting = false;

  function open() {
    inviting = friendsSeats(latest()).some(({ joined }) => !joined);
    render();
    dialog("Friends’ seats", list);
  }

  /** Straight after the owner has started the game. */
  async function inviteAll() {
    await Promise.all(friendsSeats(latest()).map(({ seat }) => invite(seat)));
    open();
  }
  return { open, inviteAll, render };
}
