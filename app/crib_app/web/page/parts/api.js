// Requests to the table's server.
import { h, pause } from "./dom.js";
import { everyTab, thisTab } from "./storage.js";

const RETRY_MS = 1000;
const SILENCE_MS = 40_000; // The server sends something every 15 seconds.

/** A request that failed. `status` is 0 if the server is away. */
export class Refusal extends Error {
  constructor(message, status, { field = "", choices = {} } = {}) {
    super(message);
    this.status = status;
    this.field = field; // of a form, with the answers if this is a question
    this.choices = choices;
    this.passing = status === 0 || status === 429 || status >= 500;
  }
}

// A friend's token. Each tab keeps its own, so that one browser can hold two seats.
const token = () => thisTab.get("seat") ?? everyTab.get("seat");
export const isGuest = () => token() !== null;

export function takeSeat(given) {
  for (const shelf of [thisTab, everyTab]) shelf.set("seat", given.replace(/[^\w-]/g, ""));
}

export const away = () =>
  new Refusal(`the table is not answering${isGuest() ? "" : ": is crib play running?"}`, 0);

async function answered(path, options = {}) {
  const headers = {
    "Content-Type": "application/json",
    ...(isGuest() && { Authorization: `Bearer ${token()}` }),
  };
  const response = await fetch(`api/${path}`, { ...options, headers }).catch(() => Promise.reject(away()));
  if (response.ok) return response;
  if (response.status === 500) throw new Refusal("the table had a fault: see its terminal", 500);
  const cause = await read(response);
  throw new Refusal(cause.error, response.status, cause);
}

// What is not JSON is a proxy's page, or a reply cut short.
const read = (response) => response.json().catch(() => Promise.reject(away()));
const request = async (method, path, body) => read(await answered(path, { method, body }));

export const get = (path) => request("GET", path);
export const post = (path, value = {}) => request("POST", path, JSON.stringify(value));
export const upload = (path, file) => request("POST", path, file);
export const remove = (path) => request("DELETE", path);

/**
 * Hands on each server-sent event until `signal`, connecting again whenever the line drops.
 * EventSource would do this, but it cannot send a token except in the address.
 * @type {(path: string, signal: AbortSignal, onEvent: (value: any) => void, onDrop: () => void) => Promise<void>}
 */
export async function follow(path, signal, onEvent, onDrop) {
  while (!signal.aborted) {
    const line = new AbortController();
    const drop = () => line.abort();
    let silence = setTimeout(drop, SILENCE_MS);
    for (const sign of ["online", "offline"]) addEventListener(sign, drop, { signal: line.signal });
    try {
      const response = await answered(path, { signal: AbortSignal.any([signal, line.signal]) });
      const reader = /** @type {ReadableStream} */ (response.body)
        .pipeThrough(new TextDecoderStream())
        .getReader();
      const next = () =>
        reader.read().then(
          ({ value }) => value,
          () => undefined,
        );
      for (let text = await next(), rest = ""; text !== undefined; text = await next()) {
        clearTimeout(silence);
        silence = setTimeout(drop, SILENCE_MS);
        const lines = (rest + text).split("\n");
        rest = lines.pop() ?? "";
        for (const data of lines.filter((one) => one.startsWith("data:"))) {
          const value = JSON.parse(data.slice("data:".length));
          if (value.error) throw new Refusal(value.error, value.status);
          onEvent(value);
        }
      }
    } catch (error) {
      if (!(error instanceof Refusal && [0, 429, 503].includes(error.status))) throw error;
    } finally {
      clearTimeout(silence);
      drop();
    }
    onDrop();
    await pause(RETRY_MS);
  }
}

/** A plain link would not carry a guest's token. */
export async function exportGame(id) {
  const href = URL.createObjectURL(await (await answered(`games/${id}/record`)).blob());
  h("a", { href, download: `cribbage-${id}.json` }).click();
}

export async function startGame(terms) {
  location.hash = `#/game/${(await post("games", terms)).id}${terms.friends?.length ? "?invite" : ""}`;
}

export async function startRematch(id) {
  location.hash = `#/game/${(await post(`games/${id}/rematch`)).id}`;
}
