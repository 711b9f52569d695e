// Keeps a page up to date with a game: by a stream of events while one works, and by polling otherwise.
/** @import { Refused, Snapshot } from "../contract" */
import { answered, get, Refusal } from "../parts/api.js";

const POLL_MS = 1000;
const CHECK_MS = 6000; // of silence, before a poll checks on the stream
const REST_MS = 30_000; // before a stream that fell behind is tried again
const TIMEOUT_MS = 10_000;

/**
 * Hands on each snapshot until `signal`. It rejects if the game is no longer the player's.
 *
 * A browser has six connections to a server, and a stream holds one for good. So only the tab that was last
 * opened or looked at has a stream. Behind a proxy that buffers events, even that one must poll.
 * @type {(id: string, signal: AbortSignal, onSnapshot: (game: Snapshot) => void, onDrop: () => void) => Promise<void>}
 */
export async function follow(id, signal, onSnapshot, onDrop) {
  const tabs = new BroadcastChannel("cribbage-stream");
  let claimed = 0; // when this tab took the stream, or 0 if another has it
  /** @type {AbortController | null} */
  let stream = null;
  /** @type {Snapshot | null} The stream's latest. It is trusted only once it has brought one. */
  let streamed = null;
  let restUntil = 0;
  let heardAt = Date.now();
  let wake = () => {};

  function closeStream() {
    stream?.abort();
    stream = streamed = null;
  }

  async function openStream() {
    const own = new AbortController();
    stream = own;
    try {
      for await (const event of events(`games/${id}/events`, own.signal)) {
        if ("error" in event) {
          restUntil = Date.now() + REST_MS;
          break;
        }
        streamed = event;
        heardAt = Date.now();
        onSnapshot(event);
      }
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
    }
    if (stream !== own) return;
    closeStream();
    wake(); // A poll finds out why it ended.
  }

  function claim() {
    if (document.hidden) return;
    claimed = Date.now();
    tabs.postMessage(claimed);
    if (!stream) wake();
  }

  function pollIsDue() {
    const silence = Date.now() - heardAt;
    if (streamed || document.hidden) return silence > CHECK_MS;
    return !stream || silence > POLL_MS / 2; // A stream that has just been opened gets a moment.
  }

  async function poll() {
    const game = await get(`games/${id}/poll`, AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]));
    heardAt = Date.now();
    if (streamed && JSON.stringify(streamed) !== JSON.stringify(game) && game.step >= streamed.step) {
      closeStream();
      restUntil = Date.now() + REST_MS;
    }
    onSnapshot(game);
    if (claimed && !stream && Date.now() > restUntil && !signal.aborted) openStream();
  }

  tabs.onmessage = ({ data }) => {
    if (data < claimed) return;
    claimed = 0;
    closeStream();
  };
  addEventListener("focus", claim, { signal });
  document.addEventListener("visibilitychange", claim, { signal });
  for (const sign of ["online", "offline"]) addEventListener(sign, closeStream, { signal });
  signal.addEventListener("abort", closeStream);
  claim();
  if (claimed) openStream();
  try {
    while (!signal.aborted) {
      try {
        if (pollIsDue()) await poll();
      } catch (error) {
        if (!(error instanceof Refusal && error.passing)) throw error;
        closeStream();
        onDrop();
      }
      await new Promise((done) => {
        wake = () => done(null);
        setTimeout(done, POLL_MS);
      });
    }
  } finally {
    closeStream();
    tabs.close();
  }
}

/**
 * Server-sent events. EventSource would read them, but it cannot send a token except in the address.
 * @param {string} path
 * @param {AbortSignal} signal
 * @returns {AsyncGenerator<Snapshot | Refused>}
 */
async function* events(path, signal) {
  const reader = (await answered(path, { signal })).body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  while (true) {
    const text = (await reader?.read().catch(() => null))?.value;
    if (text === undefined || signal.aborted) return;
    const lines = (rest + text).split("\n");
    rest = lines.pop() ?? "";
    for (const line of lines) if (line.startsWith("data:")) yield JSON.parse(line.slice("data:".length));
  }
}
