// Requests to the table's server. A reply's type follows from its path.
/** @import { ReplyTo } from "./types" */
import { h } from "./dom.js";
import { everyTab } from "./storage.js";

/** A request that failed. `status` is 0 if the server is away. */
export class Refusal extends Error {
  /**
   * @param {string} message
   * @param {number} status
   * @param {{field?: string, choices?: Record<string, string>}} place
   */
  constructor(message, status, { field = "", choices = {} } = {}) {
    super(message);
    this.status = status;
    this.field = field; // of a form, with the answers if this is a question
    this.choices = choices;
    this.passing = status === 0 || status === 429 || status >= 500;
  }
}

/** @type {() => string | null} The secret by which the table knows this browser's player. */
export const token = () => everyTab.get("token");

/** @param {string} given */
export const keepToken = (given) => everyTab.set("token", given.replace(/[^\w-]/g, ""));

export const away = () => new Refusal("the table is not answering", 0);

/** @type {(path: string, options?: RequestInit) => Promise<Response>} */
export async function answered(path, options = {}) {
  const headers = {
    "Content-Type": "application/json",
    ...(token() && { Authorization: `Bearer ${token()}` }),
  };
  const response = await fetch(`api/${path}`, { ...options, headers }).catch(() => Promise.reject(away()));
  if (response.ok) return response;
  if (response.status === 500) throw new Refusal("the table had a fault: see its terminal", 500);
  const cause = await read(response);
  throw new Refusal(cause.error ?? away().message, response.status, cause);
}

/** @param {Response} response What is not JSON is a proxy's page, or a reply cut short. */
const read = (response) => response.json().catch(() => Promise.reject(away()));

/** @type {(path: string, options: RequestInit) => Promise<any>} */
const request = async (path, options) => read(await answered(path, options));

/** @type {<Path extends string>(path: Path, signal?: AbortSignal) => Promise<ReplyTo<"GET", Path>>} */
export const get = (path, signal) => request(path, { signal });

/** @type {<Path extends string>(path: Path, value?: unknown) => Promise<ReplyTo<"POST", Path>>} */
export const post = (path, value = {}) => request(path, { method: "POST", body: JSON.stringify(value) });

/** @type {<Path extends string>(path: Path, file: Blob) => Promise<ReplyTo<"POST", Path>>} */
export const upload = (path, body) => request(path, { method: "POST", body });

/** @type {<Path extends string>(path: Path) => Promise<ReplyTo<"DELETE", Path>>} */
export const remove = (path) => request(path, { method: "DELETE" });

/**
 * Saves a reply as a file. A plain link would not carry the token.
 * @type {(path: string, name: string) => Promise<void>}
 */
export async function download(path, name) {
  const href = URL.createObjectURL(await (await answered(path)).blob());
  h("a", { href, download: name }).click();
}

/** @param {string} id */
export const exportGame = (id) => download(`games/${id}/record`, `cribbage-${id}.json`);

/** @param {Record<string, unknown> & {friends?: number[]}} terms */
export async function startGame(terms) {
  location.hash = `#/game/${(await post("games", terms)).id}${terms.friends?.length ? "?invite" : ""}`;
}

/**
 * Between people, a new match in the same seats. Against agents, the same deals from the next seat.
 * @param {string} id
 */
export async function startRematch(id) {
  location.hash = `#/game/${(await post(`games/${id}/rematch`)).id}`;
}
