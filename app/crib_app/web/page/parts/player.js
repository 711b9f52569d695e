// Who this browser's player is, and what the table lets them do.
/** @import { Link, Me } from "../contract" */
import { get, post, token } from "./api.js";
import { button, dialog, h, toast } from "./dom.js";

/** @type {Me} */
export const me = { known: false, name: "", owner: false, may_start: false, open: false, blind: false };

/** @type {string | null | undefined} */
let askedWith;

export async function identify() {
  const sent = token();
  if (sent === askedWith) return;
  Object.assign(me, await get("me"));
  askedWith = sent;
}

export const recordingNotice = () =>
  h(
    "p",
    { class: "muted key recorded" },
    me.open
      ? "Your name and every move of your games are recorded. Whoever runs this table may study and share them."
      : "Your name and your games are kept on your host’s computer.",
  );

/** @type {(link: Link, advice: string) => HTMLElement} */
export function shownLink({ url, qr }, advice) {
  /** @type {HTMLInputElement} */
  const field = h("input", {
    readonly: true,
    value: url,
    "aria-label": "Link",
    onfocus: () => field.select(),
  });

  async function copy() {
    field.focus();
    // Over plain HTTP, a browser has only the older way.
    if (navigator.clipboard) await navigator.clipboard.writeText(url);
    else if (!document.execCommand("copy")) return;
    toast("the link is copied");
  }
  return h(
    "div",
    { class: "invitation" },
    h("img", { src: qr, alt: "The link as a QR code" }),
    h("div", { class: "field" }, advice, field, button("Copy", copy)),
  );
}

export async function moveToAnotherDevice() {
  const advice =
    "Open this on your other device, and nowhere else: it makes that browser you. It works once, for ten minutes.";
  dialog("Use another device", shownLink(await post("me/link"), advice));
}
