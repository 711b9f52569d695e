// The player's preferences, kept by the browser.
import { button, choice, dialog, h } from "./dom.js";
import { me, moveToAnotherDevice } from "./player.js";
import { everyTab } from "./storage.js";

const KEY = "settings-1";
/** @type {Record<string, number>} */
const BEATS = { slow: 1700, normal: 1000, fast: 450, instant: 0 }; // milliseconds

/** @typedef {"countOwn" | "explain" | "sound"} Switch */

export const settings = {
  speed: "normal",
  theme: "auto",
  countOwn: false,
  explain: true,
  sound: true,
  name: "",
  /** @type {{offered: object, terms: object} | null} The last game chosen, and what was on offer then. */
  lastGame: null,
};
export const beat = () => BEATS[settings.speed] ?? BEATS.normal;

/** @param {Partial<typeof settings>} changes Only these are written, so that another tab's are kept. */
export function remember(changes) {
  everyTab.set(KEY, { ...everyTab.get(KEY), ...changes });
  loadSettings();
}

export function loadSettings() {
  Object.assign(settings, everyTab.get(KEY));
  Object.assign(document.documentElement.dataset, { theme: settings.theme, speed: settings.speed });
  for (const box of document.querySelectorAll("input")) {
    if (box.dataset.setting) box.checked = settings[/** @type {Switch} */ (box.dataset.setting)];
  }
  dispatchEvent(new Event("settings"));
}

/** @type {(name: Switch, label: string) => HTMLElement} */
export function tick(name, label) {
  /** @param {Event} event */
  const onchange = ({ target }) => target instanceof HTMLInputElement && remember({ [name]: target.checked });
  return h(
    "label",
    { class: "tick" },
    h("input", { type: "checkbox", checked: settings[name], "data-setting": name, onchange }),
    label,
  );
}

export function openSettings() {
  /** @param {string[]} values */
  const titled = (values) => values.map((value) => [value, value[0].toUpperCase() + value.slice(1)]);
  /** @param {Event} event */
  const onchange = ({ target }) =>
    target instanceof HTMLInputElement &&
    target.type === "radio" &&
    remember({ [target.name]: target.value });
  dialog(
    "Settings",
    h(
      "form",
      { class: "stack", onchange },
      choice("Speed of play", "speed", titled(Object.keys(BEATS)), settings.speed),
      choice("Theme", "theme", titled(["auto", "light", "dark"]), settings.theme),
      tick("explain", "Explain each phase as it comes"),
      tick("countOwn", "Let me count my own hands, with nothing at stake"),
      tick("sound", "Quiet sounds"),
      me.known && !me.owner && button("Use another device", moveToAnotherDevice),
      h(
        "p",
        { class: "muted" },
        "Keys: 1 to 6 pick a card, arrows move along the hand, Enter confirms, H is a hint.",
      ),
    ),
  );
}
