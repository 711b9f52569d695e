// Any position, with every move ranked. The URL holds the position.
import { post, Refusal } from "../parts/api.js";
import { fill, h, sentence } from "../parts/dom.js";
import { nameOf } from "../parts/felt.js";
import { solved } from "../parts/puzzle.js";

const BLANK = {
  players: "2",
  target: "121",
  dealer: "0",
  scores: "",
  hand: "",
  discards: "",
  starter: "",
  plays: "",
};
const EXAMPLES = {
  "a discard": { hand: "2C 3D 5H 7S 8S JD", dealer: 1, scores: "0-0" },
  "a reply to the lead": {
    hand: "4C 6D 9S KH",
    discards: "AH QD",
    starter: "7C",
    plays: "4H",
    scores: "52-58",
  },
  "an endgame": { hand: "AC 4D 5H 6S TD KC", dealer: 1, scores: "113-118" },
};
const linkTo = (position) => `#/analysis?${new URLSearchParams(position)}`;

export async function analysis(root, { query }) {
  const given = Object.fromEntries(
    Object.entries(BLANK).map(([name, blank]) => [name, query.get(name) ?? blank]),
  );
  const options = (name, labelled) =>
    labelled.map(([value, label]) => h("option", { value, selected: String(value) === given[name] }, label));
  const field = (label, control, kind = "") => h("label", { class: `field ${kind}` }, label, control);
  const text = (name, placeholder) =>
    h("input", {
      name,
      value: given[name],
      placeholder,
      required: name === "hand",
      autocomplete: "off",
      spellcheck: "false",
    });
  const dealer = h("select", { name: "dealer" });
  const players = h(
    "select",
    { name: "players", onchange: listDealers },
    options("players", [
      [2, "Two"],
      [3, "Three"],
      [4, "Four"],
    ]),
  );

  function listDealers() {
    const table = { players: Number(players.value), seat: 0 };
    fill(
      dealer,
      options(
        "dealer",
        Array.from({ length: table.players }, (_, seat) => [seat, nameOf(table, seat)]),
      ),
    );
  }

  function onsubmit(event) {
    event.preventDefault();
    location.hash = linkTo([...new FormData(event.target)].filter(([, value]) => value));
  }

  const form = h(
    "form",
    { class: "panel position-form", onsubmit },
    field("Your cards", text("hand", "5H 5C 6D 7S JD KC"), "wide"),
    field("Players", players),
    field("Dealer", dealer),
    field("Scores, yours first", text("scores", "0-0")),
    field(
      "Game to",
      h(
        "select",
        { name: "target" },
        options("target", [
          [121, "121"],
          [61, "61"],
        ]),
      ),
    ),
    field("Cards laid by all, in order", text("plays", "once the play has begun"), "wide"),
    field("You threw", text("discards")),
    field("Starter", text("starter")),
    h("button", { class: "primary wide" }, "Analyse"),
  );
  const examples = Object.entries(EXAMPLES).map(([label, position], index) => [
    index ? ", " : "",
    h("a", { href: linkTo(position) }, label),
  ]);
  const result = h(
    "div",
    {},
    h("p", { class: "muted" }, "Type a position, or try ", examples, ". The address keeps it, to bookmark."),
  );
  listDealers();
  fill(root, h("div", { class: "heading" }, h("h1", {}, "Analysis")), form, result);
  if (!given.hand) return;
  fill(result, h("p", { class: "muted", role: "status" }, "Thinking…"));
  try {
    const { scene, moves } = await post("analysis", given);
    fill(result, solved(scene, moves));
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    fill(result, h("p", { class: "fault", role: "alert" }, sentence(error.message)));
  }
}
