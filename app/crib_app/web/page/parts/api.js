// Requests to the table's server.

/** A request that failed. `status` is 0 if the server is away. */
export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

async function request(method, path, body) {
  let response, answer;
  try {
    response = await fetch(`api/${path}`, { method, body, headers: { "Content-Type": "application/json" } });
    answer =
      response.status === 500 ? { error: "the table had a fault: see its terminal" } : await response.json();
  } catch {
    throw new Refusal("the table is not answering: is crib play running?", 0);
  }
  if (!response.ok) throw new Refusal(answer.error, response.status);
  return answer;
}

export const get = (path) => request("GET", path);
export const post = (path, value = {}) => request("POST", path, JSON.stringify(value));
export const upload = (path, file) => request("POST", path, file);
export const remove = (path) => request("DELETE", path);

export async function startGame(choices) {
  location.hash = `#/game/${(await post("games", choices)).id}`;
}

export async function startRematch(id) {
  location.hash = `#/game/${(await post(`games/${id}/rematch`)).id}`;
}
