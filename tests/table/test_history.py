import contextlib
import csv
import io
import json
import re
import shutil
import sqlite3
import time
import zipfile
import zlib

import pytest

from crib_app.table import history
from crib_app.table.board import filed_under
from crib_app.table.database import FILE_NAME
from crib_app.table.history import History
from crib_app.table.store import Store
from crib_app.table.stored_game import OWNER, StoredGame
from crib_records.record import parse_record
from crib_records.replay import RecordedGame
from crib_records.scoresheet import scoresheet
from table.games import SAMPLE, SAMPLES, play_until, random_game, start

ONE_DEAL = json.loads((SAMPLES / "written" / "record-one-deal.json").read_text())
WHOLE = json.loads((SAMPLES / "written" / "record-plain-date.json").read_text())


def bring(client, record):
    response = client.post("/api/records", json=record)
    assert response.status_code == 200, response.text
    return response.json()


def reviewed(client, game_id):
    while not (found := client.post(f"/api/games/{game_id}/review").json()["review"]):
        time.sleep(0.02)
    return found


def test_a_written_game_is_filed_under_its_opponent_and_is_never_played_on(client):
    game_id = bring(client, ONE_DEAL)["id"]
    [row] = client.get("/api/history").json()["games"]
    assert (row["level"], row["written"], row["outcome"]) == ("South", 1, None)
    assert client.get("/api/unfinished").json()["games"] == []
    step = client.get(f"/api/games/{game_id}").json()["step"]
    assert "cannot be played on" in client.post(f"/api/games/{game_id}/next", json={"step": step}).text
    found = reviewed(client, game_id)
    assert found["written"] and not found["can_replay"] and not found["finished"]


def test_an_unknown_opponent_of_the_first_release_is_given_a_name(tmp_path):
    with contextlib.closing(sqlite3.connect(shutil.copy(SAMPLES / FILE_NAME, tmp_path))) as db, db:
        db.execute("UPDATE games SET opponent = ''")
    with contextlib.closing(Store(tmp_path)) as store:
        for game in History(store, OWNER).latest(5):
            assert game.opponent == filed_under(
                store.load(game.id).record.model_copy(update={"opponent": ""})
            )


@pytest.mark.parametrize(
    "stored", [b"not zlib", zlib.compress(b"[1]"), zlib.compress(b'{"judge": "1"}'), "text"]
)
def test_a_damaged_or_stale_review_is_redone(client, host, stored):
    game_id = bring(
        client, {"deals": [{"dealer": 0, "hands": ["2c 7d 8h 9c 9d kh"], "discards": ["9c 9d"]}]}
    )["id"]
    first = reviewed(client, game_id)
    with host.store.transaction() as db:
        db.execute("UPDATE reviews SET review = ?", (stored,))
    assert client.post("/api/practice/mistake").json() == {"mistake": None, "count": 0}
    assert reviewed(client, game_id) == first
    assert client.post("/api/practice/mistake").json()["mistake"]["played"] == ["9C", "9D"]


def test_a_replay_is_marked_compared_and_kept_out_of_the_results(client):
    first = play_until(client, start(client))
    before = client.get("/api/history").json()
    again = client.post(f"/api/games/{first['id']}/rematch").json()["id"]
    assert client.get(f"/api/games/{again}/comparison").status_code == 400
    assert play_until(client, client.get(f"/api/games/{again}").json())["can_compare"]
    after = client.get("/api/history").json()
    assert (after["tallies"], after["averages"]) == (before["tallies"], before["averages"])
    assert [(game["replay"], game["first_played"]) for game in after["games"]] == [
        (1, first["id"]),
        (0, None),
    ]
    games = client.get(f"/api/games/{again}/comparison").json()["games"]
    assert [game["seat"] for game in games] == [0, 1]
    assert games[0]["deals"][0]["starter"] == games[1]["deals"][0]["starter"]


def test_an_opponent_that_is_not_here_is_not_swapped_for_another(client, host):
    host.store.add(StoredGame.alone("gone", random_game(opponent="runs/mine")))
    assert not client.get("/api/games/gone").json()["can_replay"]
    assert "runs/mine is not at this table" in client.post("/api/games/gone/rematch").json()["error"]


def test_the_averages_the_filter_and_the_export(client):
    bring(client, json.loads(SAMPLE.read_text()))
    bring(client, WHOLE | {"names": ["North", "=1+1"]})
    start(client)
    found = client.get("/api/history", params={"opponent": "=1+1"}).json()
    played = RecordedGame(parse_record(json.dumps(WHOLE | {"started": None})))
    lines = [line for line in scoresheet(played) if line.played_out]
    assert found["total"] == len(found["tallies"]) == 1 and len(found["opponents"]) >= 2
    assert found["averages"]["spread"] == played.game.scores[0] - played.game.scores[1]
    assert found["averages"]["hand"] == pytest.approx(
        sum(line.hands[0].points for line in lines) / len(lines)
    )
    files = zipfile.ZipFile(io.BytesIO(client.get("/api/history/export").content))
    rows = list(csv.DictReader(io.StringIO(files.read("games.csv").decode("utf-8-sig"))))
    assert len(rows) == 2 and "'=1+1" in [row["opponent"] for row in rows]
    for row in rows:
        assert not bring(client, json.loads(files.read(f"cribbage-{row['id']}.json")))["new"]


def test_the_level_is_the_one_whose_errors_are_nearest(client, host):
    game_id = bring(client, WHOLE)["id"]
    assert client.get("/api/history").json()["level"]["name"] is None
    for label, name in (("guide", "Club"), ("greedy", "Beginner")):
        own = {"decisions": 100, "cost": 110 * history.LEVEL_COSTS[label]}
        host.store.save_review(game_id, {"seats": [own], "judge": history.judge_version(2)})
        assert client.get("/api/history").json()["level"]["name"] == name


@pytest.mark.parametrize("sample", ["games.sqlite", "games-v2.sqlite", "games-v3.sqlite"])
def test_every_stored_game_is_added_up(tmp_path, sample):
    shutil.copy(SAMPLES / sample, tmp_path / FILE_NAME)
    with contextlib.closing(Store(tmp_path)) as store:
        past = History(store, OWNER)
        while (averages := past.averages()).uncounted:
            pass
        games = past.latest(100)
        for game in games:
            record = store.load(game.id).record
            assert (game.replay, game.written) == (record.rematch, record.seed is None) and game.opponent
        assert averages.games == sum(game.outcome is not None and not game.replay for game in games)
        assert 2 < averages.hand < 14


@pytest.mark.parametrize("name", ["=1+1", "a;=1+1", 'a;"@SUM(A1)', "a; -1", "a,+1", "a|=1"])
def test_no_name_becomes_a_formula_whatever_the_separator(client, name):
    bring(client, WHOLE | {"names": ["North", name]})
    sheet = zipfile.ZipFile(io.BytesIO(client.get("/api/history/export").content)).read("games.csv")
    [row] = csv.DictReader(io.StringIO(sheet.decode("utf-8-sig")))
    assert row["opponent"].replace("'", "") == name
    cells = re.split("[;,|]", row["opponent"])
    assert not any(cell.lstrip(' "').startswith(("=", "+", "-", "@")) for cell in cells)


@pytest.mark.slow
def test_a_resigned_game_does_not_count_as_well_played(client):
    whole = bring(client, WHOLE)["id"]
    at_once = start(client)["id"]
    later = play_until(client, start(client), lambda game: game["starter"])["id"]
    for game_id in (at_once, later):
        client.post(f"/api/games/{game_id}/resign")
    for game_id in (whole, at_once, later):
        reviewed(client, game_id)
    found = client.get("/api/history").json()
    assert [game["id"] for game in found["games"] if game["cost"] is None] == [at_once]
    assert [game["id"] for game in found["costs"]] == [whole]


def test_a_match_is_listed_with_its_result_and_deleting_its_current_game_calls_it_off(client):
    first = start(client, best_of=3)
    assert (
        not first["resigning_loses_match"] and start(client, best_of=3, skunks=True)["resigning_loses_match"]
    )
    second = client.post(f"/api/games/{first['id']}/resign").json()["match"]["next"]
    assert client.get(f"/api/games/{second}").json()["resigning_loses_match"]
    standing = {"best_of": 3, "won": [0, 1], "over": False, "outcome": None}
    current = client.get("/api/unfinished").json()["games"][0]
    assert (current["id"], current["number"], current["match_score"]) == (second, 2, standing)

    client.delete(f"/api/games/{second}")
    match = client.get(f"/api/games/{first['id']}").json()["match"]
    assert match["called_off"] and match["next"] is None
    [listed] = [one for one in client.get("/api/history").json()["matches"] if one["games"] == [first["id"]]]
    assert listed["score"] == standing | {"over": True} and listed["unfinished"] is None
