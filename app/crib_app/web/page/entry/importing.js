// Bringing games in from files.
import { Refusal, remove, upload } from "../parts/api.js";
import { button, day, fill, h, sentence } from "../parts/dom.js";

// What came of importing a file. It stays until it is dismissed.
async function imported(file, refresh) {
  const box = h("div", { class: "panel message", role: "status" });
  const dismiss = (label = "Dismiss") => button(label, () => box.remove(), { class: "quiet" });
  const say = (words, ...actions) =>
    fill(box, h("p", {}, h("b", {}, `${file.name}: `), words), h("div", { class: "actions" }, actions));
  try {
    const { id, new: fresh, notes, like } = await upload("records", file);
    const review = h("a", { class: "button", href: `#/review/${id}` }, "Review");
    const words = [fresh ? "Imported." : "It is already here.", ...notes].join(" ");
    if (!like) return say(words, review, dismiss());
    const replace = async () => {
      await remove(`games/${like.id}`);
      say(`${words} It has replaced the first.`, review, dismiss());
      await refresh();
    };
    const offer = `${words} It looks like a correction of the game against ${like.level} on ${day(like.started)}.`;
    return say(offer, button("Replace the first", replace, { class: "primary" }), dismiss("Keep both"));
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    box.role = "alert";
    return say(h("span", { class: "fault" }, sentence(error.message)), dismiss());
  }
}

/**
 * What came of each file goes into `messages`, and `refresh` draws the history again.
 * @type {(messages: HTMLElement, refresh: () => Promise<void>) => HTMLElement[]}
 */
export function importButton(messages, refresh) {
  async function onchange() {
    const files = [...(picker.files ?? [])];
    picker.value = "";
    for (const file of files) messages.append(await imported(file, refresh));
    await refresh();
  }
  const picker = h("input", {
    type: "file",
    accept: ".json,application/json",
    multiple: true,
    hidden: true,
    onchange,
  });
  return [button("Import a game", () => picker.click()), picker];
}
