"""`crib results`, against counts made from the records."""

import contextlib
import json
import sqlite3

import numpy as np
import pytest

from crib_app.table import results
from crib_app.table.database import FILE_NAME
from crib_app.table.dealing import Terms
from crib_app.table.players import Players
from crib_env import View
from table.games import random_game


def play(host, player, agent, until=lambda played: played.game.over, **terms):
    """A game in which the person plays as `greedy` does."""
    with host.changing(host.start(Terms(target=61, opponent=agent, **terms), player)) as stored:
        played = stored.played
        while not until(played):
            if played.game.deal_over:
                played.next_deal()
            seat = played.game.turn
            move = host.opponents.agent(agent if seat else "greedy").choose(played.view_to_move(seat)[None])
            played.move(move[0, : played.cards_wanted].tolist())
    return stored.id


@pytest.mark.slow
def test_the_results_agree_with_a_count_from_the_records(host, crib):
    people = [Players(host.store).add(name)[0].id for name in "ABC"]
    games = [play(host, people[game % 3], ("guide", "greedy")[game % 2]) for game in range(24)]
    host.delete(games[0], people[0])  # A visitor cannot take a game out of the count.
    host.resign(host.start(Terms(target=61, opponent="guide"), people[0]), 0)
    left, deleted, _ = (play(host, people[1], "guide", lambda game: game.game.deal_number) for _ in range(3))
    host.delete(deleted, people[1])
    host.store.note_hint(games[2], 0)
    with host.store.transaction() as db:
        db.execute("UPDATE games SET moved = '2020-01-01T00:00:00+00:00' WHERE id = ?", (left,))
    host.replay(games[1], people[1])
    host.start(Terms(friends=[1]))
    host.add_record(people[0], random_game().record)

    with contextlib.closing(sqlite3.connect(host.store.folder / FILE_NAME)) as db:
        records = [json.loads(text) for (text,) in db.execute("SELECT record FROM records")]
    found = crib("results", "--data", host.store.folder, "--json").json()
    assert found["left_out"] == {"imported": 1, "with friends": 1, "replayed deals": 1}
    greedy, guide = found["agents"]
    for row in (greedy, guide):
        own = [
            one
            for one in records
            if one["opponent"] == row["agent"] and "started" in one and not one["rematch"]
        ]
        wins = sum(one["deals"][-1]["scores"][1] == 61 or "resigned" in one for one in own)
        losses = sum(one["deals"][-1]["scores"][0] == 61 for one in own)
        assert (row["wins"], row["losses"], row["people"]) == (wins, losses, 3)
        assert row["games"] + row["abandoned"] + row["in_progress"] == len(own)
        assert row["interval"][0] < row["win_rate"] == pytest.approx(wins / (wins + losses))
        assert row["adjusted"]["win_rate"] != row["win_rate"]
    assert [guide[key] for key in ("abandoned", "in_progress", "resigned", "hinted")] == [2, 1, 1, 1]
    assert guide["with_abandoned"] == pytest.approx([guide["wins"] / 15, (guide["wins"] + 2) / 15])
    printed = crib("results", "--data", host.store.folder).out
    assert "2 abandoned" in printed and f"{guide['win_rate']:.1%}" in printed


def test_luck_is_measured_on_each_deal_as_it_was_dealt():
    played = random_game(3, muggins=True)
    first_turns = [next(turn for turn in played.turns if turn.deal == deal) for deal in range(3)]
    for state, turn in zip(results._deals_as_dealt(played.record), first_turns, strict=False):
        game = played.game.clone()
        game.state[:] = state
        assert View(game.view(turn.seat)) == View(turn.view)


@pytest.mark.parametrize("spread", [0.0, 0.15])
def test_the_interval_holds_the_true_rate_though_people_differ_and_some_play_far_more(spread):
    rng = np.random.default_rng(0)
    held = 0
    for _ in range(400):
        people = np.repeat(np.arange(20), rng.geometric(0.05, 20))
        wins = rng.random(len(people)) < (0.6 + spread * rng.standard_normal(20))[people]
        low, high = results.estimate(wins.astype(float), people.tolist()).interval
        held += low < 0.6 < high
    assert 0.92 < held / 400 < 0.995


def test_a_folder_with_no_games_is_refused_and_left_alone(crib, tmp_path):
    ran = crib("results", "--data", "nowhere")
    assert ran.status == 2 and "has no games.sqlite" in ran.err and not (tmp_path / "nowhere").exists()
