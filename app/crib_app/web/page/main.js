// Shows the screen that the URL's fragment names.
/** @import { Visit } from "./parts/types" */
import { get, keepToken, Refusal } from "./parts/api.js";
import { button, byId, h, pause, sentence, toast } from "./parts/dom.js";
import { identify, me } from "./parts/player.js";
import { loadSettings, openSettings } from "./parts/settings.js";
import { analysis } from "./screens/analysis.js";
import { compare } from "./screens/compare.js";
import { enter } from "./screens/enter.js";
import { game } from "./screens/game.js";
import { history } from "./screens/history.js";
import { home } from "./screens/home.js";
import { join, welcome } from "./screens/join.js";
import { learn } from "./screens/learn.js";
import { practice } from "./screens/practice.js";
import { review } from "./screens/review.js";

/** @typedef {(root: HTMLElement, visit: Visit) => unknown} Screen */

let visit = new AbortController();
let waited = false;

/** @returns {Record<string, Screen>} The screens that are open to this player. */
function screens() {
  if (!me.known) return { join, welcome };
  const study = me.may_start && { analysis, compare, learn, practice };
  return { game, history, home, join, review, ...study, ...(me.owner && { enter }) };
}

/** @param {string} screen */
function markMenu(screen) {
  byId("menu").hidden = !me.known;
  for (const link of byId("menu").querySelectorAll("a")) {
    link.hidden = link.hasAttribute("data-study") && !me.may_start;
    link.ariaCurrent = link.dataset.for?.split(" ").includes(screen) ? "page" : null;
  }
}

/** The owner's token comes in the address. It leaves at once, so that no bookmark or screenshot has it. */
function takeToken() {
  const given = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!given) return;
  keepToken(given);
  window.history.replaceState(null, "", "#/");
}

async function show() {
  visit.abort();
  visit = new AbortController();
  const { signal } = visit;
  takeToken();
  const [, asked, id, query] = location.hash.match(/^#?\/?(\w*)\/?(\w*)\??(.*)/) ?? [];
  const root = h("div", { class: "screen" });
  byId("main").replaceChildren(root);
  scrollTo(0, 0);
  try {
    await identify();
    if (signal.aborted) return;
    if (me.known && !waited) waitForAgents();
    const name = Object.hasOwn(screens(), asked) ? asked : me.known ? "home" : "welcome";
    root.classList.add(name === "welcome" ? "join" : name);
    markMenu(name);
    await screens()[name](root, { id, query: new URLSearchParams(query), signal });
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const back = (me.known || me.open) && h("a", { class: "button", href: "#/" }, "Back to the table");
    const again = error.passing && button("Try again", show, { class: "primary" });
    root.className = "screen";
    root.replaceChildren(
      h("section", { class: "panel notice" }, h("p", {}, sentence(error.message)), again, back),
    );
  }
}

async function waitForAgents() {
  waited = true;
  const banner = byId("waking");
  for (let table = await get("table"); !table.ready; table = await get("table")) {
    banner.hidden = !table.compiling;
    banner.textContent =
      "Compiling the players for this computer. It happens once, and takes about a minute.";
    await pause(500);
  }
  banner.hidden = true;
}

addEventListener("hashchange", show);
addEventListener("signedup", show);
addEventListener("unhandledrejection", (event) => {
  if (!(event.reason instanceof Refusal)) return;
  event.preventDefault();
  toast(event.reason.message);
});
byId("settings").addEventListener("click", openSettings);
addEventListener("storage", loadSettings);
loadSettings();
show();
