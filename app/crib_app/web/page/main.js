// Shows the screen that the URL's fragment names.
import { get, Refusal } from "./parts/api.js";
import { byId, h, pause, sentence, toast } from "./parts/dom.js";
import { applyTheme, openSettings } from "./parts/settings.js";
import { analysis } from "./screens/analysis.js";
import { game } from "./screens/game.js";
import { history } from "./screens/history.js";
import { home } from "./screens/home.js";
import { learn } from "./screens/learn.js";
import { practice } from "./screens/practice.js";
import { review } from "./screens/review.js";

const SCREENS = { analysis, game, history, home, learn, practice, review };
let visit = new AbortController();

async function show() {
  visit.abort();
  visit = new AbortController();
  const { signal } = visit;
  const [, asked, id, query] = location.hash.match(/^#?\/?(\w*)\/?(\w*)\??(.*)/) ?? [];
  const name = Object.hasOwn(SCREENS, asked) ? asked : "home";
  const root = h("div", { class: `screen ${name}` });
  byId("main").replaceChildren(root);
  for (const link of document.querySelectorAll("nav [data-for]")) {
    link.ariaCurrent = link.getAttribute("data-for")?.split(" ").includes(name) ? "page" : null;
  }
  scrollTo(0, 0);
  try {
    await SCREENS[name](root, { id, query: new URLSearchParams(query), signal });
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const back = h("a", { class: "button", href: "#/" }, "Back to the table");
    root.className = "screen";
    root.replaceChildren(h("section", { class: "panel notice" }, h("p", {}, sentence(error.message)), back));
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
applyTheme();
show();
waitForAgents();
