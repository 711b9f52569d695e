// Shows the screen that the URL's fragment names.
import { get, isGuest, Refusal, takeSeat } from "./parts/api.js";
import { button, byId, h, pause, sentence, toast } from "./parts/dom.js";
import { loadSettings, openSettings } from "./parts/settings.js";
import { analysis } from "./screens/analysis.js";
import { compare } from "./screens/compare.js";
import { enter } from "./screens/enter.js";
import { game } from "./screens/game.js";
import { history } from "./screens/history.js";
import { home } from "./screens/home.js";
import { join } from "./screens/join.js";
import { learn } from "./screens/learn.js";
import { practice } from "./screens/practice.js";
import { review } from "./screens/review.js";

const SCREENS = { analysis, compare, enter, game, history, home, learn, practice, review };
const GUESTS_SCREENS = { game, join, review };
let visit = new AbortController();

async function show() {
  visit.abort();
  visit = new AbortController();
  const { signal } = visit;
  const [, asked, id, query] = location.hash.match(/^#?\/?(\w*)\/?(\w*)\??(.*)/) ?? [];
  const token = asked === "join" && new URLSearchParams(query).get("seat");
  if (token) takeSeat(token);
  const [screens, first] = isGuest() ? [GUESTS_SCREENS, "join"] : [SCREENS, "home"];
  const name = Object.hasOwn(screens, asked) ? asked : first;
  document.body.classList.toggle("guest", isGuest());
  const root = h("div", { class: `screen ${name}` });
  byId("main").replaceChildren(root);
  for (const link of document.querySelectorAll("nav [data-for]")) {
    link.ariaCurrent = link.getAttribute("data-for")?.split(" ").includes(name) ? "page" : null;
  }
  scrollTo(0, 0);
  try {
    await screens[name](root, { id, query: new URLSearchParams(query), signal });
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const back = error.status !== 401 && h("a", { class: "button", href: "#/" }, "Back to the table");
    const again = error.passing && button("Try again", show, { class: "primary" });
    root.className = "screen";
    root.replaceChildren(
      h("section", { class: "panel notice" }, h("p", {}, sentence(error.message)), again, back),
    );
  }
}

async function waitForAgents() {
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
addEventListener("unhandledrejection", (event) => {
  if (!(event.reason instanceof Refusal)) return;
  event.preventDefault();
  toast(event.reason.message);
});
byId("settings").addEventListener("click", openSettings);
addEventListener("storage", loadSettings);
loadSettings();
show();
if (!isGuest()) waitForAgents();
