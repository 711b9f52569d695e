// The player's preferences, kept by the browser.
import { choice, dialog, h } from "./dom.js";

const KEY = "cribbage-settings-1";
const BEATS = { slow: 1700, normal: 1000, fast: 450, instant: 0 }; // milliseconds

export const settings = {
  speed: "normal",
  theme: "auto",
  countOwn: false,
  explain: true,
  name: "",
  ...stored(),
};
export const beat = () => BEATS[settings.speed] ?? BEATS.normal;

function stored() {
  try {
    return JSON.parse(localStorage.getItem(KEY) ?? "{}");
  } catch {
    return {};
  }
}

export function remember(changes) {
  Object.assign(settings, changes);
  try {
    localStorage.setItem(KEY, JSON.stringify(settings));
  } catch {
    // Storage is off, so the settings last until the page closes.
  }
  applyTheme();
  dispatchEvent(new Event("settings"));
}

export function applyTheme() {
  Object.assign(document.documentElement.dataset, { theme: settings.theme, speed: settings.speed });
}

export function tick(name, label) {
  const onchange = (event) => remember({ [name]: event.target.checked });
  return h(
    "label",
    { class: "tick" },
    h("input", { type: "checkbox", checked: settings[name], onchange }),
    label,
  );
}

export function openSettings() {
  const titled = (values) => values.map((value) => [value, value[0].toUpperCase() + value.slice(1)]);
  const onchange = ({ target }) => target.type === "radio" && remember({ [target.name]: target.value });
  dialog(
    "Settings",
    h(
      "form",
      { class: "stack", onchange },
      choice("Speed of play", "speed", titled(Object.keys(BEATS)), settings.speed),
      choice("Theme", "theme", titled(["auto", "light", "dark"]), settings.theme),
      tick("explain", "Explain each phase as it comes"),
      tick("countOwn", "Let me count my own hands (no muggins)"),
      h(
        "p",
        { class: "muted" },
        "Keys: 1 to 6 pick a card, arrows move along the hand, Enter confirms, H is a hint.",
      ),
    ),
  );
}
