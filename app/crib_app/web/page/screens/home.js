// Choosing a game, or going back to an unfinished one.
import { get, startGame } from "../parts/api.js";
import { card } from "../parts/cards.js";
import { choice, fill, h, when } from "../parts/dom.js";
import { scoreLine } from "../parts/ending.js";
import { remember, settings, tick } from "../parts/settings.js";

export async function home(root) {
  const [{ levels, offered }, { games }] = await Promise.all([get("table"), get("unfinished")]);
  const start = h("button", { class: "primary large" }, "Deal");

  async function onsubmit(event) {
    event.preventDefault();
    const { players, target, opponent, name } = Object.fromEntries(new FormData(event.target));
    remember({ name });
    start.disabled = true;
    try {
      await startGame({ players: Number(players), target: Number(target), opponent, name });
    } finally {
      start.disabled = false;
    }
  }

  const level = ({ opponent, name, about }) => [opponent, [h("b", {}, name), h("small", {}, about)]];
  const nameField = h("input", {
    name: "name",
    value: settings.name,
    maxlength: 40,
    placeholder: "You",
    autocomplete: "nickname",
  });
  const form = h(
    "form",
    { class: "panel stack", onsubmit },
    h("h2", {}, "New game"),
    choice("Opponent", "opponent", levels.map(level), offered.opponent, "levels"),
    h(
      "div",
      { class: "fields" },
      choice(
        "Players",
        "players",
        [
          [2, "Two"],
          [3, "Three"],
          [4, "Four"],
        ],
        offered.players,
      ),
      choice(
        "Game to",
        "target",
        [
          [121, "121"],
          [61, "61"],
        ],
        offered.target,
      ),
      h("label", { class: "field" }, "Your name", nameField),
    ),
    tick("explain", "Explain each phase as it comes"),
    start,
  );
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
  fill(root, welcome, form);
}
