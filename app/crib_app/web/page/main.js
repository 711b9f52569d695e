// Shows the screen that the URL's fragment names.
import { get } from "./parts/api.js";
import { h, pause, sentence, toast } from "./parts/dom.js";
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
  const [, asked, id, query] = location.hash.match(/^#?\/?(\w*)\/?(\w*)\??(.*)/);
  const name = Object.hasOwn(SCREENS, asked) ? asked : "home";
  const root = h("div", { class: `screen ${name}` });
  document.querySelector("main").replaceChildren(root);
  for (const link of document.querySelectorAll("nav [data-for]")) {
    link.ariaCurrent = link.dataset.for.split(" ").includes(name) ? "page" : null;
  }
  scrollTo(0, 0);
  try {
    await SCREENS[name](root, { id, query: new URLSearchParams(query), signal });
  } catch (error) {
    if (!("status" in error)) throw error;
    const back = h("a", { class: "button", href: "#/" }, "Back to the table");
    root.className = "screen";
    root.replaceChildren(h("section", { class: "panel notice" }, h("p", {}, sentence(error.message)), back));
  }
}

async function waitForAgents() {
  const banner = document.getElementById("waking");
  for (let table; !(table = await get("table")).ready; await pause(500)) {
    banner.hidden = !table.compiling;
    banner.textContent =
      "Compiling the players for this computer. It happens once, and takes about a minute.";
  }
  banner.hidden = true;
}

addEventListener("hashchange", show);
addEventListener("unhandledrejection", (event) => {
  if (event.reason?.status === undefined) return;
  event.preventDefault();
  toast(event.reason.message);
});
document.getElementById("settings").addEventListener("click", openSettings);
applyTheme();
show();
waitForAgents();
