import contextlib
import json
import sqlite3
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from crib_agents import load
from crib_app.table.database import FILE_NAME
from crib_app.table.dealing import Terms
from crib_app.table.host import Host
from crib_app.table.opponents import Opponents
from crib_app.table.store import Store
from crib_app.table.stored_game import StoredGame
from crib_app.web import listening
from crib_app.web.snapshots import Surroundings, snapshot
from crib_env import View
from crib_env.deck.cards import parse_card
from crib_env.errors import BadInput
from crib_records.record import MAX_BYTES, hash_of_seed
from table.games import CARD, SAMPLE, new_game, next_request, play_until, random_steps, start, without_cuts

NOWHERE = Surroundings(
    **dict.fromkeys(Surroundings.model_fields, False)
    | {"present": [], "fault": None, "revealed": None, "share_url": None}
)


def stored(host):
    with contextlib.closing(sqlite3.connect(host.store.folder / FILE_NAME)) as db:
        return list(db.iterdump())


def finished_review(client, game_id):
    while not (answer := client.post(f"/api/games/{game_id}/review").json())["review"]:
        assert answer["done"] <= answer["total"]
        time.sleep(0.05)
    return answer["review"]


@pytest.mark.slow
def test_no_response_holds_a_hidden_card_or_the_seed(client, host):
    game = start(client, players=3)
    here, response = f"/api/games/{game['id']}", client.get(f"/api/games/{game['id']}")
    while game["outcome"] is None:
        played = host.store.load(game["id"])
        deal = played.record.deals[-1]
        seen = {*deal.hands[0], *(card for _, card in deal.plays)}
        seen |= set() if played.discarding else {deal.starter}
        if played.game.deal_over:
            seen |= {deal.crib, *(card for hand in deal.hands for card in hand)}
        responses = [response, client.post(f"{here}/move", json={"step": game["step"], "cards": []})]
        if game["deal"] == 1:
            refused = [
                client.get(f"{here}/record"),
                client.post(f"{here}/review"),
                client.post(f"{here}/rematch"),
            ]
            assert {response.status_code for response in refused} == {400}
            responses += [
                *refused,
                client.get("/api/history"),
                client.get("/api/unfinished"),
                client.get(here),
            ]
            responses.append(client.post(f"{here}/hint", json={"step": game["step"]}))
        text = without_cuts(" ".join(response.text for response in responses))
        assert set(map(parse_card, game["hand"])) <= set(map(parse_card, CARD.findall(text))) <= seen
        assert played.record.seed not in text and str(int(played.record.seed, 16)) not in text
        sealed, (path, body) = game["seed_hash"], next_request(game)
        game = (response := client.post(path, json=body)).json()
    assert hash_of_seed(game["seed"]) == sealed


@pytest.mark.parametrize("players", [2, 3, 4])
def test_a_snapshot_is_the_same_whatever_is_hidden(players):
    for played in random_steps(new_game(players, first_dealer=1)):
        if not played.game.deal_over:
            other, seat = played.clone(), played.step % players
            other.game, other.record.seed, deal = (
                played.game.redeal(seat, 1),
                "f" * 32,
                other.record.deals[-1],
            )
            deal.hands = deal.starter = deal.crib = None
            deal.discards = [
                cards if by == seat else [0] * len(cards) for by, cards in enumerate(deal.discards)
            ]
            other.turns = [turn._replace(view=None, cards=()) for turn in played.turns]
            one, two = (snapshot(StoredGame.alone("id", each), seat, NOWHERE) for each in (other, played))
            assert one == two


@pytest.mark.slow
def test_a_bad_move_says_why_and_changes_nothing(client, host):
    game = {"outcome": 0}
    while game["outcome"] is not None:  # until a card does not fit
        game = play_until(
            client,
            start(client, players=3),
            lambda game: game["outcome"] or 0 < len(game["legal"]) < len(game["hand"]),
        )
    here, step, before = f"/api/games/{game['id']}", game["step"], stored(host)
    for path, body, status, cause in [
        ("move", {"step": step, "cards": game["hand"][-1:]}, 400, "past 31"),
        ("move", {"step": step, "cards": game["discards"][:1]}, 400, "does not hold"),
        ("move", {"step": step, "cards": game["hand"][:2]}, 400, "takes one card"),
        ("move", {"step": step, "cards": ["5X"]}, 422, "not a card"),
        ("move", {"cards": game["legal"][:1]}, 422, "step"),
        ("move", {"step": step - 1, "cards": game["legal"][:1]}, 409, "moved on"),
        ("hint", {"step": step + 1}, 409, "moved on"),
        ("advance", {"step": step}, 400, "your turn"),
    ]:
        response = client.post(f"{here}/{path}", json=body)
        assert response.status_code == status and cause in response.json()["error"]
    assert client.get("/api/games/nothing").status_code == 404
    assert stored(host) == before


def test_nobody_moves_for_an_agent_or_sees_its_hint(client):
    game = play_until(client, start(client), lambda game: game["turn"] == 1 and game["starter"])
    for path, extra in [("move", {"cards": ["5H"]}), ("hint", {})]:
        response = client.post(f"/api/games/{game['id']}/{path}", json={"step": game["step"]} | extra)
        assert (response.status_code, response.json()["error"]) == (400, "it is not your turn")


@pytest.mark.slow
def test_of_rival_requests_exactly_one_counts(client):
    game = start(client)
    with ThreadPoolExecutor(4) as pool:
        for _ in range(25):
            path, body = next_request(game)
            rivals = [pool.submit(client.post, path, json=body) for _ in range(4)]
            assert sorted(rival.result().status_code for rival in rivals) == [200, 409, 409, 409]
            game = client.get(f"/api/games/{game['id']}").json()
            assert game["step"] == body["step"] + 1


def test_a_second_server_on_the_same_folder_keeps_in_step(host):
    game_id = host.start(Terms(target=61))
    with contextlib.closing(Store(host.store.folder)) as store:
        for one in [host, Host(store, host.opponents)] * 4:
            played = one.store.load(game_id)
            if played.game.turn:
                one.advance(game_id, 0, played.step)
            else:
                one.move(game_id, 0, played.step, played.game.legal_cards()[: played.cards_wanted])
    assert len(host.store.load(game_id).turns) == 8


def test_a_bad_record_says_why_and_changes_nothing(client, host):
    record, before = json.loads(SAMPLE.read_bytes()), stored(host)
    for body, status, cause in [
        (b"\x89PNG\0\0\0\xff", 400, "not text"),
        (b"{", 400, "not valid JSON"),
        (json.dumps(record | {"deals": record["deals"][1:]}), 400, "impossible"),
        (json.dumps(record | {"deals": record["deals"][:1]}), 400, "before the end"),
        (json.dumps(record | {"seed": "0" * 32}), 400, "shuffle"),
        (json.dumps(record | {"\ud800": 1}), 400, ""),
        (b" " * (MAX_BYTES + 1), 413, "limit"),
        (iter([b"{}"]), 411, "Content-Length"),
    ]:
        response = client.post("/api/records", content=body)
        assert response.status_code == status and cause in response.json()["error"]
    assert stored(host) == before


@pytest.mark.slow
def test_export_import_rematch_and_history(client):
    game = play_until(client, start(client, name="  Zoë'); DROP TABLE games;--"))
    here = f"/api/games/{game['id']}"
    exported = client.get(f"{here}/record").text
    assert (
        client.post("/api/records", content=exported).json().items()
        >= {"id": game["id"], "new": False}.items()
    )
    assert client.delete(here).status_code == 200 and client.get(here).status_code == 404
    assert client.post("/api/records", content=exported.encode("utf-16")).json()["new"]
    assert client.get(here).json() == game and game["names"][0] == "Zoë'); DROP TABLE games;--"

    again = client.get(f"/api/games/{client.post(f'{here}/rematch').json()['id']}").json()
    assert (again["seat"], again["hand"]) == (1, json.loads(exported)["deals"][0]["hands"][1])
    assert again["names"] == game["names"][::-1] and again["rematch"]

    review, history = finished_review(client, game["id"]), client.get("/api/history").json()
    assert [row["outcome"] for row in history["games"]] == [None, game["outcome"]]
    assert [(row["won"], row["lost"]) for row in history["tallies"]] == [
        (game["outcome"] > 0, game["outcome"] < 0)
    ]
    assert [row["cost"] for row in history["costs"]] == [pytest.approx(review["sides"][0]["cost"])]


def test_only_the_command_line_names_an_agent_to_load(client, tmp_path):
    (module := tmp_path / "agent.py").write_text(f"open({str(tmp_path / 'loaded')!r}, 'w').close()")
    for spec in (f"{module}:agent", f'cmd:"{sys.executable}" "{module}"', "best:9999999"):
        response = client.post("/api/games", json={"opponent": spec})
        assert response.status_code == 400 and "not at this table" in response.json()["error"]
        record = json.loads(SAMPLE.read_bytes()) | {"opponent": spec, "started": None}
        game_id = client.post("/api/records", json=record).json()["id"]
        assert "not at this table" in client.post(f"/api/games/{game_id}/rematch").json()["error"]
    assert not (tmp_path / "loaded").exists()
    assert Opponents("Expected").agent("expected").name == "expected"


@pytest.mark.parametrize("players", [2, 3, 4])
@pytest.mark.slow
def test_every_level_plays_at_every_table(client, players):
    for level in client.get("/api/table").json()["levels"]:
        if players not in level["players"]:
            assert (
                client.post(
                    "/api/games", json={"players": players, "opponent": level["opponent"]}
                ).status_code
                == 400
            )
            continue
        game = start(client, players=players, opponent=level["opponent"])
        assert play_until(client, game, lambda game: len(game["plays"]) == 2)["level"] == level["name"]


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "cards.example"},
        {"Host": "127.0.0.1.example:8121"},
        {"Origin": "http://cards.example"},
        {"Origin": "http://127.0.0.1:9000"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_other_sites_are_refused(client, host, headers):
    assert client.post("/api/games", json={}, headers=headers).status_code == 403
    assert client.get("/api/history", headers=headers).status_code == 403
    assert client.get("/api/history").json()["total"] == 0
    assert client.post("/api/games", json={}, headers={"Origin": "http://127.0.0.1:8121"}).status_code == 201


@pytest.mark.parametrize(
    ("form", "cause"),
    [
        ({"hand": "5H 5H 6C 7D 8S 9S"}, "5H appears twice"),
        ({"hand": "5H 6C"}, "dealt 6 cards, and this is 2"),
        ({"hand": "AH 5H 6C 7D 8S 9S", "scores": "12"}, "give 2 scores"),
        ({"hand": "AH 5H 6C 7D 8S 9S", "scores": "121-3"}, "is over"),
        ({"hand": "AH 5H 6C 7D", "discards": "8S 9S", "starter": "2C"}, "it is Opponent's turn"),
    ],
)
def test_an_impossible_position_says_why(client, form, cause):
    response = client.post("/api/analysis", json=form)
    assert response.status_code == 400 and cause in response.json()["error"]


def test_a_busy_port(crib, monkeypatch):
    with listening.listen(0) as taken:
        monkeypatch.setattr(listening, "DEFAULT_PORT", port := taken.getsockname()[1])
        with listening.listen(None) as other:
            assert other.getsockname()[0] == "127.0.0.1" and other.getsockname()[1] != port
        ran = crib("play", "--port", port, "--no-browser", "--data", "data")
    assert ran.status == 2 and f"port {port}: it is in use" in ran.err


def test_a_store_that_cannot_be_used_is_left_alone(tmp_path):
    (file := tmp_path / FILE_NAME).write_bytes(b"a shopping list" * 100)
    with pytest.raises(BadInput, match="not a database"):
        Store(tmp_path)
    assert file.read_bytes() == b"a shopping list" * 100
    file.unlink()
    with contextlib.closing(sqlite3.connect(file)) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(BadInput, match="newer version"):
        Store(tmp_path)


def test_the_solver_has_a_time_limit_at_a_table_alone():
    assert Opponents().agent("solver").time_limit < 3
    assert load("solver").time_limit == float("inf")


def test_an_agent_ponders_its_own_view_while_the_person_chooses(client, host, monkeypatch):
    views = []
    monkeypatch.setattr(host.opponents.agent("greedy"), "ponder", views.append)
    game = play_until(client, start(client), lambda game: game["starter"] and game["legal"])
    played = host.store.load(game["id"])
    assert (views[-1] == played.game.view(1)).all()
    assert {View(view).seat for view in views} == {1}
