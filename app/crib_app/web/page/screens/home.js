// Choosing a game, or going back to an unfinished one.
import { get, startGame } from "../parts/api.js";
import { card } from "../parts/cards.js";
import { choice, fill, h, redraw, when } from "../parts/dom.js";
import { scoreLine } from "../parts/ending.js";
import { remember, settings, tick } from "../parts/settings.js";

const OTHER_SEATS = { 2: ["The other seat"], 3: ["Left", "Right"], 4: ["Left", "Partner", "Right"] };
const PLAIN = { friends: [], best_of: 1, skunks: false, muggins: false, hints: false };

function newGame({ levels, offered, sharing }) {
  // The last choice holds until the command line offers something else.
  const last =
    JSON.stringify(settings.lastGame?.offered) === JSON.stringify(offered) && settings.lastGame?.terms;
  const chosen = { ...PLAIN, ...offered, ...last };
  const start = h("button", { class: "primary large" }, "Deal");
  const box = (name, label, value = "on", checked = chosen[name]) =>
    h("label", { class: "tick" }, h("input", { type: "checkbox", name, value, checked }), label);
  const [friends, opponents] = [h("div", { class: "ticks" }), h("div")];
  const [skunks, hints] = [box("skunks", "A skunk counts as two games"), box("hints", "Allow hints")];

  function terms() {
    const given = new FormData(form);
    const [players, target, best_of] = ["players", "target", "best_of"].map((name) =>
      Number(given.get(name)),
    );
    const [skunks, muggins, hints] = ["skunks", "muggins", "hints"].map((name) => given.has(name));
    const seats = given.getAll("friends").map(Number);
    const opponent = given.get("opponent") ?? chosen.opponent;
    return {
      players,
      target,
      best_of,
      skunks,
      muggins,
      hints,
      opponent,
      friends: seats.filter((seat) => seat < players),
    };
  }

  function fit() {
    const { players, opponent, best_of } = terms();
    const seated = friends.hasChildNodes() ? terms().friends : chosen.friends;
    const seat = (label, index) => box("friends", label, String(index + 1), seated.includes(index + 1));
    if (sharing) redraw(friends, players, () => OTHER_SEATS[players].map(seat));
    const able = levels.filter((level) => level.players.includes(players));
    const pick = [opponent, offered.opponent, "best"].find((one) =>
      able.some((level) => level.opponent === one),
    );
    const level = ({ opponent, name, about }) => [opponent, [h("b", {}, name), " ", h("small", {}, about)]];
    redraw(opponents, players, () => choice("Opponent", "opponent", able.map(level), pick, "levels"));
    opponents.hidden = terms().friends.length === players - 1;
    hints.hidden = !terms().friends.length;
    skunks.hidden = best_of === 1;
  }

  async function onsubmit(event) {
    event.preventDefault();
    remember({ name: name.value, lastGame: { offered, terms: terms() } });
    start.disabled = true;
    try {
      await startGame({ ...terms(), name: name.value });
    } finally {
      start.disabled = false;
    }
  }

  const name = h("input", {
    value: settings.name,
    maxlength: 40,
    placeholder: "You",
    autocomplete: "nickname",
  });
  const numbers = (legend, key, labels) =>
    choice(
      legend,
      key,
      Object.entries(labels).map(([value, label]) => [Number(value), label]),
      chosen[key],
    );
  const form = h(
    "form",
    { class: "panel stack", onsubmit, onchange: fit },
    h("h2", {}, "New game"),
    h(
      "div",
      { class: "fields" },
      numbers("Players", "players", { 2: "Two", 3: "Three", 4: "Four" }),
      numbers("Game to", "target", { 121: "121", 61: "61" }),
      numbers("Best of", "best_of", { 1: "1", 3: "3", 5: "5", 7: "7" }),
      h("label", { class: "field" }, "Your name", name),
      sharing && h("fieldset", {}, h("legend", {}, "Friends sit at"), friends),
    ),
    opponents,
    h(
      "div",
      { class: "ticks" },
      box("muggins", "Muggins"),
      skunks,
      hints,
      tick("explain", "Explain each phase as it comes"),
    ),
    start,
    !sharing &&
      h(
        "p",
        { class: "muted key" },
        "To play friends, start the table with ",
        h("code", {}, "crib play --share 0.0.0.0"),
        ".",
      ),
  );
  fit();
  return form;
}

export async function home(root) {
  const [table, { games }] = await Promise.all([get("table"), get("unfinished")]);
  const unfinished = (game) =>
    h(
      "a",
      { class: "resume", href: `#/game/${game.id}` },
      h("span", {}, h("b", {}, `Carry on against ${game.level}`), h("small", {}, when(game.started))),
      h("b", {}, scoreLine(game)),
    );
  const welcome = h(
    "section",
    { class: "felt welcome" },
    h(
      "div",
      { class: "fan", "aria-hidden": "true" },
      ["5C", "5D", "JS", "5H", "5S"].map((text) => card(text)),
    ),
    h("h1", {}, "Fifteen two, fifteen four."),
    h(
      "p",
      {},
      "Play a strong opponent that sees only its own cards. Then find out what was luck, and what was you.",
    ),
    games.map(unfinished),
  );
  fill(root, welcome, newGame(table));
}
