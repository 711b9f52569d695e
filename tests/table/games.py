"""Ways to play games for the table's tests."""

import random
import re
from pathlib import Path

from crib_env import View
from crib_records.record import Record, hash_of_seed
from crib_records.replay import RecordedGame

SAMPLES = Path(__file__).parents[1] / "samples"
SAMPLE = SAMPLES / "record.json"
CARD = re.compile(r"(?<![0-9A-Za-z])(?:10|[2-9ATJQK])[CDHS♣♦♥♠](?![0-9A-Za-z])")


def without_cuts(text):
    """A reply, less the cards that say nothing of the deal's.

    The cut for deal is from a shuffle of its own, and a hint's reasons name starters that might come.
    """
    return re.sub(r'"cuts": ?\[.*?\], ?"to_claim"|"why": ?\[.*?"\]', "", text)


def new_game(players=2, target=61, number=0, **terms):
    seed = f"{number:032x}"
    names = ["Me", "West", "North", "East"][:players]
    table = {"version": 2, "players": players, "target": target, "names": names, "opponent": "greedy"}
    return RecordedGame(Record(**table | terms, seed=seed, seed_hash=hash_of_seed(seed), deals=[]))


def random_steps(played, number=0):
    """Plays on at random, yielding after each step."""
    draw = random.Random(number)
    while not played.game.over:
        if played.game.deal_over:
            played.next_deal()
        elif due := played.to_claim:
            played.claim(draw.choice([due.points, draw.randrange(12)]))
        else:
            seat = draw.choice(played.waiting_for)
            played.move(draw.sample(View(played.view_to_move(seat)).legal_cards, played.cards_wanted), seat)
        yield played


def random_game(players=2, target=61, number=0, **terms):
    *_, played = random_steps(new_game(players, target, number, **terms), number)
    return played


def start(client, **choices):
    started = client.post("/api/games", json={"target": 61, "opponent": "greedy"} | choices)
    assert started.status_code == 201, started.text
    return client.get(f"/api/games/{started.json()['id']}").json()


def next_request(game):
    """The path and body of a legal next step."""
    if game["legal"]:
        cards = game["legal"][: game["cards_wanted"]]
        return f"/api/games/{game['id']}/move", {"step": game["step"], "cards": cards}
    return f"/api/games/{game['id']}/advance", {"step": game["step"]}


def play_until(client, game, done=lambda game: game["outcome"] is not None):
    while not done(game):
        path, body = next_request(game)
        response = client.post(path, json=body)
        assert response.status_code == 200, response.text
        game = response.json()
    return game
