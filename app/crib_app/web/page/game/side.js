// What is beside the felt: the hint, the deal's heading and log, and the shuffle.
/** @import { Actions, Snapshot, State } from "./types" */
import { button, h } from "../parts/dom.js";
import { analysisLink, movesTable } from "../parts/moves.js";
import { dealLine } from "./players.js";
import { logLine } from "./show.js";

/** @type {(state: State, act: Actions) => import("../parts/types").Child} */
export function hintPanel({ game, hint }, act) {
  if (!hint) return null;
  const close = button("×", act.closeHint, { class: "quiet", "aria-label": "Close the hint" });
  const heading = h("h2", {}, "Hint", close);
  if (hint === "coming") return [heading, h("p", { class: "muted", role: "status" }, "Thinking…")];
  return [heading, movesTable(game, hint.moves), analysisLink(hint.form)];
}

/** @param {Snapshot} game */
export function dealHeading({ match, deal, muggins }) {
  const series = match && match.best_of > 1 ? match : null;
  const terms = [series && `best of ${series.best_of}`, muggins && "muggins"].filter(Boolean);
  const place = series ? `Game ${series.number}, deal ${deal}` : `Deal ${deal}`;
  return [place, " ", h("small", { class: "muted" }, terms.join(", "))];
}

/** @param {State} state */
export const logLines = ({ game, told }) => [
  h("li", {}, dealLine(game)),
  game.events.slice(0, told).map((event) => logLine(game, event)),
];

/** @param {Snapshot} game */
export function shuffleNotes(game) {
  if (!game.seed_hash) return h("summary", {}, "This record has no seed");
  /** @param {string | null} text */
  const code = (text) => h("code", {}, text);
  const fixed = game.rematch
    ? "These deals come from the seed of an earlier game, whose SHA-256 is"
    : "Every deal was fixed before the first card by a secret seed, whose SHA-256 is";
  const seed = [
    "The seed was ",
    code(game.seed),
    ". Export the game, and ",
    code("crib verify FILE"),
    " checks every card.",
  ];
  return [
    h("summary", {}, "Shuffle ", code(game.seed_hash.slice(0, 12))),
    h("p", {}, `${fixed} `, code(game.seed_hash)),
    h("p", {}, game.seed ? seed : "The seed is shown here when the game ends."),
  ];
}
