// Choosing a game, or going back to an unfinished one.
/** @import { Offer, OfferedLevel, PastGame } from "../contract" */
import { get, post, startGame } from "../parts/api.js";
import { card } from "../parts/cards.js";
import { choice, fill, h, when } from "../parts/dom.js";
import { scoreLine } from "../parts/ending.js";
import { me, recordingNotice } from "../parts/player.js";
import { remember, settings, tick } from "../parts/settings.js";

/** @type {Record<number, string[]>} */
const OTHER_SEATS = { 2: ["The other seat"], 3: ["Left", "Right"], 4: ["Left", "Partner", "Right"] };
const PLAIN = {
  friends: /** @type {number[]} */ ([]),
  best_of: 1,
  skunks: false,
  muggins: false,
  hints: false,
};

/** @type {(name: string, label: string, checked: boolean, value?: number) => HTMLElement} */
const box = (name, label, checked, value) =>
  h("label", { class: "tick" }, h("input", { type: "checkbox", name, value, checked }), label);

/** @type {(legend: string, name: string, labels: Record<number, string>, chosen: number) => HTMLElement} */
const numbers = (legend, name, labels, chosen) =>
  choice(legend, name, Object.entries(labels), String(chosen));

/** @type {(levels: OfferedLevel[], players: number, preferred: (string | null)[]) => HTMLElement} */
function opponentChoice(levels, players, preferred) {
  if (me.blind)
    return h("p", {}, "Your opponent is an agent drawn at random. You are told which at the end.");
  const able = levels.filter((level) => level.players.includes(players));
  if (!able.length) return h("p", {}, `No agent here plays with ${players} players.`);
  const labels = able.map((level) => level.opponent);
  const picked = [...preferred, "best"].find((label) => label && labels.includes(label)) ?? labels[0];
  const options = able.map(({ opponent, name, about }) => [
    opponent,
    [h("b", {}, name), " ", h("small", {}, about)],
  ]);
  return choice("Opponent", "opponent", options, picked, "levels");
}

/** @param {Offer} offer */
function newGame({ levels, offered, sharing }) {
  // The last choice holds until the command line offers something else.
  const sameOffer = JSON.stringify(settings.lastGame?.offered) === JSON.stringify(offered);
  const chosen = { ...PLAIN, ...offered, ...(sameOffer && settings.lastGame?.terms) };
  const start = h("button", { class: "primary large" }, "Deal");
  const friends = h("div", { class: "ticks" });
  const opponents = h("div");
  const skunks = box("skunks", "A skunk counts as two games", chosen.skunks);
  const hints = box("hints", "Allow hints", chosen.hints);
  const name = h("input", {
    value: me.owner ? settings.name : me.name,
    maxlength: 40,
    placeholder: "You",
    autocomplete: "nickname",
  });

  function terms() {
    const given = new FormData(form);
    const players = Number(given.get("players"));
    return {
      players,
      target: Number(given.get("target")),
      best_of: Number(given.get("best_of")),
      skunks: given.has("skunks"),
      muggins: given.has("muggins"),
      hints: given.has("hints"),
      opponent: given.get("opponent")?.toString() ?? offered.opponent,
      friends: given
        .getAll("friends")
        .map(Number)
        .filter((seat) => seat < players),
    };
  }

  let drawnFor = 0; // players

  /** @param {{players: number, opponent: string | null, friends: number[]}} wanted */
  function drawSeats({ players, opponent, friends: seated }) {
    drawnFor = players;
    const seats = OTHER_SEATS[players].map((label, index) =>
      box("friends", label, seated.includes(index + 1), index + 1),
    );
    fill(friends, seats);
    fill(opponents, opponentChoice(levels, players, [opponent, offered.opponent]));
  }

  function fit() {
    if (terms().players !== drawnFor) drawSeats(terms());
    const { players, best_of, friends } = terms();
    opponents.hidden = friends.length === players - 1;
    hints.hidden = !friends.length;
    skunks.hidden = best_of === 1;
    name.required = friends.length > 0; // Their histories will have it.
  }

  /** @param {Event} event */
  async function onsubmit(event) {
    event.preventDefault();
    remember({ name: name.value, lastGame: { offered, terms: terms() } });
    start.disabled = true;
    try {
      if (!me.owner && name.value.trim() && name.value !== me.name) {
        await post("me", { name: name.value });
        me.name = name.value;
      }
      await startGame({ ...terms(), name: name.value });
    } finally {
      start.disabled = false;
    }
  }

  const toShare = ["To play friends, start the table with ", h("code", {}, "crib play --share 0.0.0.0"), "."];
  const form = h(
    "form",
    { class: "panel stack", onsubmit, onchange: fit },
    h("h2", {}, "New game"),
    h(
      "div",
      { class: "fields" },
      numbers("Players", "players", { 2: "Two", 3: "Three", 4: "Four" }, chosen.players),
      numbers("Game to", "target", { 121: "121", 61: "61" }, chosen.target),
      numbers("Best of", "best_of", { 1: "1", 3: "3", 5: "5", 7: "7" }, chosen.best_of),
      h("label", { class: "field" }, "Your name", name),
      sharing && h("fieldset", {}, h("legend", {}, "Friends sit at"), friends),
    ),
    opponents,
    h(
      "div",
      { class: "ticks" },
      box("muggins", "Muggins", chosen.muggins),
      skunks,
      hints,
      tick("explain", "Explain each phase as it comes"),
    ),
    start,
    me.open && recordingNotice(),
    !sharing && h("p", { class: "muted key" }, toShare),
  );
  drawSeats(chosen);
  fit();
  return form;
}

/** @param {PastGame} game */
function unfinished(game) {
  const match = game.match_score;
  const place = match && `Game ${game.number} of a best of ${match.best_of}, at ${match.won.join("–")} · `;
  return h(
    "a",
    { class: "resume", href: `#/game/${game.id}` },
    h("span", {}, h("b", {}, `Carry on against ${game.level}`), h("small", {}, place, when(game.started))),
    h("b", {}, scoreLine(game)),
  );
}

const guestsPanel = () =>
  h(
    "section",
    { class: "panel stack" },
    h("h2", {}, `Welcome, ${me.name}`),
    h(
      "p",
      {},
      "Your host starts the games at this table. Those that you have played are in History, with their reviews and a rematch.",
    ),
    h("div", { class: "actions" }, h("a", { class: "button", href: "#/history" }, "Your games")),
  );

/** @param {HTMLElement} root */
export async function home(root) {
  const [offer, { games }] = await Promise.all([get("table"), get("unfinished")]);
  const fan = ["5C", "5D", "JS", "5H", "5S"].map((text) => card(text));
  const welcome = h(
    "section",
    { class: "felt welcome" },
    h("div", { class: "fan", "aria-hidden": "true" }, fan),
    h("h1", {}, "Fifteen two, fifteen four."),
    me.may_start &&
      h(
        "p",
        {},
        "Play a strong opponent that sees only its own cards. Then find out what was luck, and what was you.",
      ),
    games.map(unfinished),
  );
  fill(root, welcome, me.may_start ? newGame(offer) : guestsPanel());
}
