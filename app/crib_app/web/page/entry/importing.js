// Bringing games in from files: a game's record, or a zip of many.
/** @import { Child } from "../parts/types" */
import { Refusal, remove, upload } from "../parts/api.js";
import { button, confirm, day, fill, h, plural, sentence } from "../parts/dom.js";

/**
 * A box that says what came of importing a file. It stays until it is dismissed.
 * @param {File} file
 */
function messageFor(file) {
  const box = h("div", { class: "panel message", role: "status" });
  const dismiss = (label = "Dismiss") => button(label, () => box.remove(), { class: "quiet" });
  /** @type {(words: Child, ...actions: Child[]) => unknown} */
  const say = (words, ...actions) =>
    fill(box, h("p", {}, h("b", {}, `${file.name}: `), words), h("div", { class: "actions" }, actions));
  say("Importing…");
  return { box, say, dismiss };
}

/** @typedef {(file: File, message: ReturnType<typeof messageFor>, refresh: () => Promise<void>) => Promise<unknown>} Importer */

/** @type {Importer} */
async function importGame(file, { say, dismiss }, refresh) {
  const { id, new: fresh, notes, like } = await upload("records", file);
  const review = h("a", { class: "button", href: `#/review/${id}` }, "Review");
  const words = [fresh ? "Imported." : "It is already here.", ...notes.map(sentence)].join(" ");
  if (!like) return say(words, review, dismiss());
  const first = `the game against ${like.level} on ${day(like.started)}`;
  const replace = () =>
    confirm("Replace the first?", sentence(`${first} will be gone for good`), "Replace", async () => {
      await remove(`games/${like.id}`);
      say(`${words} It has replaced the first.`, review, dismiss());
      await refresh();
    });
  const offer = `${words} It looks like a correction of ${first}.`;
  return say(offer, review, button("Replace the first", replace), dismiss("Keep both"));
}

/** @type {Importer} */
async function importZip(file, { say, dismiss }) {
  const { added, already_here, refused, causes } = await upload("records/zip", file);
  const words = [
    `${plural(added, "game")} imported.`,
    already_here > 0 && ` Already here: ${already_here.toLocaleString()}.`,
    refused > 0 &&
      ` Refused: ${refused.toLocaleString()}${refused > causes.length ? ", such as these" : ""}.`,
    causes.map((cause) => [h("br"), h("span", { class: "fault" }, cause)]),
  ];
  return say(words, dismiss());
}

/**
 * What came of each file goes into `messages`, and `refresh` draws the history again.
 * @type {(messages: HTMLElement, refresh: () => Promise<void>) => HTMLElement[]}
 */
export function importButton(messages, refresh) {
  async function onchange() {
    const files = [...(picker.files ?? [])];
    picker.value = "";
    for (const file of files) {
      const message = messageFor(file);
      messages.append(message.box);
      const isZip = (await file.slice(0, 2).text()) === "PK";
      await (isZip ? importZip : importGame)(file, message, refresh).catch((error) => {
        if (!(error instanceof Refusal)) throw error;
        message.box.role = "alert";
        message.say(h("span", { class: "fault" }, sentence(error.message)), message.dismiss());
      });
    }
    await refresh();
  }
  const accept = ".json,.zip,application/json,application/zip";
  const picker = h("input", { type: "file", accept, multiple: true, hidden: true, onchange });
  return [button("Import", () => picker.click()), picker];
}
