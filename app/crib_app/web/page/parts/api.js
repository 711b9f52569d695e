// Requests to the table's server. A failure has `status`, which is 0 if the server is away.
async function request(method, path, body) {
  let response, answer;
  try {
    response = await fetch(`api/${path}`, { method, body, headers: { "Content-Type": "application/json" } });
    answer =
      response.status === 500 ? { error: "the table had a fault: see its terminal" } : await response.json();
  } catch {
    throw Object.assign(
      new Error("the table is not answering. Your moves are saved: is crib play running?"),
      {
        status: 0,
      },
    );
  }
  if (!response.ok) throw Object.assign(new Error(answer.error), { status: response.status });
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
