// @ts-nocheck
// A game in progress: tells each event in turn, and sends the player's moves.
import { get, post } from "../parts/api.js";
import { counted } from "../parts/counted.js";
import { button, fill, h, narrow, pause, toast } from "../parts/dom.js";
import { ending } from "../parts/ending.js";
import { discardPrompt, hand, nameOf, toggled } from "../parts/felt.js";
import { analysisLink, movesTable } from "../parts/moves.js";
import { beat, remember, settings } from "../parts/settings.js";
import { isShow, say, showTitle, stage } from "../parts/stage.js";
import { lesson } from "../parts/tutor.js";

const RETRY_MS = 2000;

export async function game(root, { id, signal }) {
  let now = await get(`games/${id}`); // the latest snapshot
  let told, pile, selected, hint, showing;
  let busy = false;
  let hurry = false;
  let wake = () => {};

  const cards = hand(pick);
  const coach = h("section", { class: "panel coach", "aria-label": "Hint", hidden: true });
  const buttons = {
    hint: button("Hint", askHint),
    discard: button("Discard", () => void act("move", selected), { class: "primary" }),
    skip: button("Skip", skip),
    next: button("Next deal", () => void act("advance"), { class: "primary" }),
  };
  const actions = h("div", { class: "actions" }, Object.values(buttons));
  const view = stage(now, { hand: cards.element, actions, coach });
  const ownTurn = () => !busy && now.turn === now.seat;
  // The player may pick cards for the crib while the others are still thinking.
  const choosing = () => now.discarding && !now.discards.length;
  const row = (event) => counted(showTitle(now, event), event, now.starter);

  function draw(fresh = false) {
    view.draw(now, told, pile, fresh);
    drawControls();
  }

  function drawControls() {
    const waitingFor = now.turn !== null && now.turn !== now.seat && told === now.events.length;
    const open = choosing() ? now.hand : ownTurn() ? now.legal : [];
    cards.update(now.hand, {
      open,
      selected: choosing() ? selected : null,
      dimmed: ownTurn(),
      best: hint?.moves[0].cards,
    });
    view.felt.classList.toggle("showing", showing);
    view.felt.classList.toggle("over", view.finale.hasChildNodes());
    root.dataset.waiting = busy
      ? ""
      : now.outcome !== null
        ? "end"
        : now.turn === null
          ? "deal"
          : choosing()
            ? "discard"
            : "lay";
    const thinking = waitingFor ? `${nameOf(now, now.turn)} is thinking…` : "";
    say(
      view.prompt,
      choosing() ? discardPrompt(now, now.cards_to_throw) : ownTurn() ? "Your turn." : thinking,
    );
    view.lesson.hidden = !settings.explain;
    if (!busy || showing || choosing()) say(view.lesson, lesson(now, showing));
    buttons.hint.hidden = showing || now.turn === null;
    buttons.hint.disabled = !ownTurn();
    buttons.discard.hidden = !choosing();
    buttons.discard.disabled = !choosing() || !ownTurn() || selected.length !== now.cards_to_throw;
    buttons.skip.hidden = !showing || told === now.events.length;
    buttons.next.hidden = root.dataset.waiting !== "deal";
    coach.hidden = !hint;
  }

  // Show a snapshot whole, with nothing left to tell.
  function jumpTo(snapshot) {
    now = snapshot;
    [told, pile, selected, hint] = [now.events.length, pileOf(now), [], null];
    showing = now.events.some(isShow);
    fill(
      view.shown,
      now.events.filter(isShow).map((event) => row(event).finish()),
    );
    fill(view.finale);
    if (!showing) scrollTo(0, 0);
  }

  const pileOf = ({ count, count_start }) => ({ count, count_start });

  function wait(beats) {
    if (hurry || !beat()) return;
    return Promise.race([pause(beats * beat()), new Promise((done) => (wake = done))]);
  }

  function skip() {
    hurry = true;
    wake();
  }

  async function tell() {
    while (told < now.events.length && !signal.aborted) {
      const event = now.events[told];
      if (isShow(event)) await count(event);
      if (event.kind === "lay") pile.count = event.count;
      told += 1;
      draw(true);
      const yourMove = told === now.events.length && now.turn === now.seat && pile.count === now.count;
      if (!yourMove) await wait(event.points ? 1.3 : event.kind === "discard" ? 0.3 : 0.8);
    }
    if (pile.count !== now.count) {
      pile = pileOf(now);
      draw();
    }
  }

  async function count(event) {
    const shown = row(event);
    showing = true;
    view.shown.append(shown.element);
    drawControls();
    shown.element.scrollIntoView({ block: "nearest" });
    if (settings.countOwn && event.seat === now.seat && !hurry) await askCount(shown, event.points);
    for (const _ of event.combinations) {
      await wait(0.9);
      shown.sayNext();
    }
    await wait(0.9);
    shown.finish();
  }

  async function askCount(shown, points) {
    const field = h("input", { type: "number", min: 0, max: 29, required: true, "aria-label": "Your count" });
    const form = h(
      "form",
      { class: "own-count" },
      "Your count?",
      field,
      h("button", { class: "primary" }, "Count"),
    );
    fill(shown.note, form);
    field.focus();
    await new Promise((done) => {
      wake = done;
      form.addEventListener("submit", (event) => done(event.preventDefault()));
    });
    const short = points - field.valueAsNumber;
    const verdict = short
      ? `You said ${field.value}: ${short > 0 ? `you missed ${short}` : `${-short} too many`}.`
      : "You counted it right.";
    fill(shown.note, !Number.isNaN(short) && h("p", { role: "status" }, verdict));
  }

  // Send one step. If the server will not take it, find out where the game stands instead.
  async function send(action, move) {
    try {
      return { snapshot: await post(`games/${id}/${action}`, { step: now.step, cards: move }) };
    } catch (error) {
      if (error.status !== 409 || move) toast(error.message);
      const stuck = !move && ![0, 409].includes(error.status);
      while (!signal.aborted) {
        try {
          return { snapshot: await get(`games/${id}`), jump: true, stuck };
        } catch (again) {
          if (again.status) throw again;
          toast(again.message);
          await pause(RETRY_MS);
        }
      }
      return { snapshot: now, stuck: true };
    }
  }

  // Make the player's step, if any, and then play on until it is their turn again.
  async function act(action, move) {
    if (busy) return;
    [busy, hurry, hint] = [true, false, null];
    drawControls();
    const agentsMove = () => (now.turn !== null && now.turn !== now.seat ? send("advance") : null);
    for (let coming = action ? send(action, move) : agentsMove(); coming && !signal.aborted; ) {
      const { snapshot, jump, stuck } = await coming;
      if (jump || snapshot.deal !== now.deal) jumpTo(snapshot);
      if (stuck) return drawStuck();
      now = snapshot;
      if (told === now.events.length) draw();
      coming = agentsMove(); // The agent thinks while the last move is being told.
      await tell();
    }
    if (signal.aborted) return;
    busy = false;
    if (now.outcome !== null) fill(view.finale, ending(now));
    drawControls();
    if (action && now.outcome !== null && settings.explain) remember({ explain: false });
    if (now.outcome !== null) view.finale.scrollIntoView({ block: "nearest" });
    moveFocus();
  }

  function drawStuck() {
    draw();
    const retry = button("Try again", () => location.reload());
    fill(view.prompt, `${nameOf(now, now.turn ?? now.dealer)} could not move. `, retry);
  }

  function moveFocus() {
    if (document.querySelector("dialog")) return;
    if (now.turn === now.seat) cards.focus();
    else (view.finale.querySelector("a") ?? buttons.next).focus();
  }

  function pick(text) {
    if (!choosing()) return void act("move", [text]);
    selected = toggled(selected, text, now.cards_to_throw);
    drawControls();
  }

  async function askHint() {
    const { step } = now;
    const answer = await post(`games/${id}/hint`, { step });
    if (step !== now.step || busy) return;
    hint = answer;
    fill(coach, h("h2", {}, "Hint"), movesTable(now, hint.moves), analysisLink(hint.form));
    drawControls();
  }

  function onKey(event) {
    if (
      event.ctrlKey ||
      event.metaKey ||
      event.altKey ||
      event.repeat ||
      event.target.closest("input, dialog")
    )
      return;
    if (/^[1-6]$/.test(event.key)) cards.press(event.key - 1);
    else if (event.key.toLowerCase() === "h") buttons.hint.click();
    else if (event.key === "Enter" && !buttons.discard.disabled && event.target.matches("body, .card")) {
      event.preventDefault();
      buttons.discard.click();
    }
  }

  // Another window may have played on while this one was in the background.
  async function catchUp() {
    const snapshot = !busy && (await get(`games/${id}`));
    if (!snapshot || busy || snapshot.step <= now.step) return;
    jumpTo(snapshot);
    draw();
    act();
  }

  if (signal.aborted) return;
  addEventListener("keydown", onKey, { signal });
  addEventListener("focus", catchUp, { signal });
  addEventListener("settings", drawControls, { signal });
  narrow.addEventListener(
    "change",
    () => {
      view.setBoard();
      draw();
    },
    { signal },
  );
  fill(root, view.elements);
  jumpTo(now);
  draw();
  await act();
}
