// The way in: a visitor's first screen, and where a link leads.
/** @import { Child, Visit } from "../parts/types" */
import { keepToken, post } from "../parts/api.js";
import { button, fill, h } from "../parts/dom.js";
import { me, recordingNotice } from "../parts/player.js";
import { remember, settings } from "../parts/settings.js";

/** @type {(root: HTMLElement, ...children: Child[]) => void} */
const notice = (root, ...children) =>
  void fill(root, h("section", { class: "panel notice stack" }, h("h1", {}, "Cribbage"), children));

/** @type {(root: HTMLElement, greeting: string, onName: (name: string) => Promise<void>) => void} */
function askName(root, greeting, onName) {
  const name = me.name || settings.name;
  const field = h("input", { value: name, maxlength: 40, required: true, autocomplete: "nickname" });
  const sit = h("button", { class: "primary large" }, "Sit down");

  /** @param {Event} event */
  async function onsubmit(event) {
    event.preventDefault();
    remember({ name: field.value });
    sit.disabled = true;
    try {
      await onName(field.value);
    } finally {
      sit.disabled = false;
    }
  }
  const label = h("label", { class: "field" }, "Your name", field);
  notice(root, h("p", {}, greeting), h("form", { class: "stack", onsubmit }, label, sit), recordingNotice());
  field.focus();
}

/**
 * What someone sees whom the table does not know.
 * @param {HTMLElement} root
 */
export function welcome(root) {
  if (me.open) {
    askName(root, "Pick a name, and play an agent or invite a friend.", async (name) => {
      keepToken((await post("players", { name })).token ?? "");
      dispatchEvent(new Event("signedup"));
    });
    return;
  }
  const own = [
    "If the table is yours, open the whole address that ",
    h("code", {}, "crib play"),
    " printed.",
  ];
  const invited = "This table is by invitation. Open the link that you were sent, or ask for a new one.";
  notice(root, h("p", {}, invited), h("p", { class: "muted" }, own));
}

/** @type {(root: HTMLElement, visit: Visit) => Promise<void>} */
export async function join(root, { query, signal }) {
  const link = query.get("seat") ?? "";
  /** @param {string | null} game */
  const goTo = (game) => void (signal.aborted || location.replace(game ? `#/game/${game}` : "#/"));

  /** @param {string} [name] */
  async function use(name) {
    const { token, game } = await post("link/use", { link, name });
    if (token) keepToken(token);
    if (name) me.name = name.trim();
    goTo(game);
  }

  const target = await post("link", { link });
  if (target.host !== null) askName(root, `${target.host} has kept you a seat.`, use);
  else if (target.player !== null) {
    const loss =
      me.known && h("p", { class: "fault" }, `This browser will stop being ${me.name || "the owner"}.`);
    const carryOn = button(`Carry on as ${target.player}`, () => use(), { class: "primary large" });
    notice(root, h("p", {}, `This link brings ${target.player}’s games to this browser.`), loss, carryOn);
  } else goTo(target.game);
}
