"""Who can reach what, at a private table and an open one, and how much the server bears."""

import asyncio
import contextlib
import io
import json
import socket
import threading
import time
import typing
import zipfile

import httpx
import pytest

from crib_app.table.opponents import Opponents
from crib_app.web import contract, judged, limits
from crib_app.web.guard import OPEN_ROUTES
from crib_app.web.listening import Connection, listen, serving
from crib_app.web.queues import Busy, Queue
from crib_app.web.server import create_app
from crib_env import BadInput
from crib_env.deck.cards import card_text
from table.games import CARD, without_cuts
from table.people import Person, seated, visitor


def routes_of(app):
    return sorted(
        (method.upper(), path) for path, methods in app.openapi()["paths"].items() for method in methods
    )


def dump(host):
    with host.store.transaction(writing=False) as db:
        return [line for line in db.iterdump() if not line.startswith('INSERT INTO "device_links"')]


def ask(person, method, path, body=None):
    """The status and the text of a reply. Of a stream, the first event."""
    with person.stream(method, path, json=body or {"step": 1}) as reply:
        text = next(reply.iter_lines()) if path.endswith("events") else reply.read().decode(errors="replace")
    return reply.status_code, text


@pytest.mark.slow
@pytest.mark.parametrize("is_open", [False, True])
def test_every_route_as_the_owner_a_guest_another_visitor_and_nobody(served, host, stack, is_open):
    served.restart(Opponents("greedy", public=is_open))
    owner = stack.enter_context(Person(served.owner, served.token))
    other = visitor(stack, served.guests, "Other") if is_open else seated(stack, owner)[1]
    guest = seated(stack, owner, hints=True)[1]
    people = {owner, guest, other}
    nobodies = [stack.enter_context(Person(served.guests, token)) for token in (None, "x" * 32, guest.link)]

    games = {guest.here: {owner: 0, guest: 1}}
    for person in (owner, guest, other) if is_open else (owner,):
        for finished in (False, True):
            person.start(name="Solo")
            games[person.here] = {person: 0}
            if finished:
                person.post(f"{person.here}/resign").raise_for_status()

    before = dump(host)
    for method, route in routes_of(served.app):
        for here, seats in games.items() if "{game_id}" in route else [("games/none", {})]:
            path = route.format(game_id=here.split("/")[1], seat=1).removeprefix("/api/")
            for nobody in nobodies:
                status, text = ask(nobody, method, path)
                assert not CARD.search(text) and (status == 401 or (method, route) in OPEN_ROUTES), route
            for outsider in people - set(seats) if seats else ():
                body = {"move": {"cards": ["5H"]}, "claim": {"points": 1}}.get(route.rpartition("/")[2], {})
                status, text = ask(outsider, method, path, {"step": 1} | body)
                assert status in (403, 404) and list(json.loads(text)) == ["error"], route
    assert dump(host) == before

    for person in people:
        others = [here.split("/")[1] for here, seats in games.items() if person not in seats]
        for method, route in routes_of(served.app):
            if "{game_id}" not in route:
                status, text = ask(person, method, route.removeprefix("/api/"))
                assert not any(game_id in text for game_id in others), route
                assert status == 403 or person is owner or not route.startswith("/api/records"), route
        exported = zipfile.ZipFile(io.BytesIO(person.get("history/export").content)).namelist()
        assert len(exported) == 1 + (is_open or person is owner)
        assert (person.post("games", json={}).status_code == 201) == (is_open or person is owner)

    # Those who do have seats try every route too, those that would end the game last.
    (shared, seats), *_ = games.items()
    played = host.store.load(shared.split("/")[1])
    hands = played.record.deals[0].hands
    for person, seat in reversed(seats.items()):
        for method, route in routes_of(served.app):
            if "{game_id}" in route and not route.endswith(("resign", "agent")) and method != "DELETE":
                path = route.format(game_id=shared.split("/")[1], seat=1 - seat).removeprefix("/api/")
                text = without_cuts(ask(person, method, path)[1])
                assert set(CARD.findall(text)) <= set(map(card_text, hands[seat])), route
        hint = person.post(f"{shared}/hint", json={"step": 1}).json()
        assert hint == judged.hint_for(played.view_to_move(seat)).model_dump(mode="json")
    for method, what in [("POST", "agent"), ("DELETE", "link")]:
        assert guest.request(method, f"{shared}/seats/0/{what}").status_code == 400
    assert [person.get(shared).json()["seat"] for person in seats] == [0, 1]


def test_every_route_that_sends_json_has_a_model(served):
    replies = contract.replies()
    routes = {f"{method} {route.removeprefix('/api/')}" for method, route in routes_of(served.app)}
    assert routes - set(replies) == {"GET games/{game_id}/record", "GET history/export"}
    assert [route for route, model in replies.items() if typing.get_origin(model) is dict] == []


def test_only_an_open_table_takes_visitors(served):
    with Person(served.guests) as stranger:
        assert stranger.post("players", json={"name": "Eve"}).status_code == 403


def test_a_blind_match_names_its_agent_only_at_the_end(served, stack):
    served.restart(Opponents("greedy", "guide", public=True, blind=True))
    person = visitor(stack, served.guests, "Visitor")
    first = person.start(best_of=3, opponent="guide")["id"]
    second = person.post(f"games/{first}/resign").json()["match"]["next"]
    for path in ("table", "history", "unfinished", f"games/{first}/record", f"games/{second}/poll"):
        person.get(path).raise_for_status()
    person.post(f"games/{first}/rematch")
    files = zipfile.ZipFile(io.BytesIO(person.get("history/export").content))
    heard = " ".join([*person.heard, *(files.read(name).decode() for name in files.namelist())]).lower()
    assert not any(word in heard for word in ("greedy", "guide", "beginner", "club"))

    revealed = person.post(f"games/{second}/resign").json()["revealed"]
    assert [game["level"] for game in person.get("history").json()["games"]] == [revealed] * 2
    assert {"greedy": "Beginner", "guide": "Club"}[
        person.get(f"games/{first}/record").json()["opponent"]
    ] == revealed
    assert {served.table.host.opponents.pick("guide", 2) for _ in range(50)} == {"greedy", "guide"}


def test_visitors_are_not_shown_the_path_of_an_agent(served, stack, tmp_path):
    (file := tmp_path / "secret.py").write_text("from crib_agents import load\nagent = load('greedy')\n")
    served.restart(Opponents(f"{file}:agent", public=True))
    person = visitor(stack, served.guests, "Visitor")
    [level] = person.get("table").json()["levels"]
    assert person.post("games", json={"opponent": "best"}).status_code == 400
    person.start(opponent=level["opponent"])
    assert person.post(f"{person.here}/resign").json()["can_play_again"]
    person.get(f"{person.here}/record"), person.get("history")
    assert level["name"].startswith("Agent ") and "secret" not in "".join(person.heard)


def test_visitors_are_shown_a_spec_only_if_all_of_it_is_built_in():
    shown_as = Opponents(public=True).shown_as
    assert [shown_as(spec) for spec in ("net", "best:500", "solver:net")] == ["net", "best:500", "solver:net"]
    for spec in ("solver:runs/secret", "responder:runs/secret", "net:secret", "cmd:secret", "secret", "2026"):
        assert shown_as(spec).startswith("Agent ")


def test_limits_hold_for_each_player_though_all_come_from_one_address(served, stack):
    served.restart(Opponents("greedy", public=True))
    flooder, other = (visitor(stack, served.guests, name) for name in ("A", "B"))
    assert flooder.post("me", content=b" " * (limits.MAX_BYTES + 1)).status_code == 413
    flooder.start()
    windows = [flooder.events() for _ in range(limits.MAX_STREAMS + 1)]
    assert all(map(next, windows)) and "newer windows" in list(windows[0])[-1]["error"]
    for window in windows:
        window.close()

    for allowances in (served.table.allowances, served.table.newcomers):
        allowances.rate = 0.0
        allowances.burst = 3.0
    assert [flooder.get("me").status_code for _ in range(5)] == [200, 200, 200, 429, 429]
    assert other.get("me").status_code == 200
    with Person(served.guests) as proxy:
        forwarded = [{"X-Forwarded-For": f"192.0.2.{last}"} for last in (1, 1, 1, 1, 2)]
        replies = [proxy.post("players", json={"name": "C"}, headers=headers) for headers in forwarded]
    assert [reply.status_code for reply in replies] == [201, 201, 201, 429, 201]


def test_a_queue_is_bounded_and_one_callers_flood_does_not_hold_up_another():
    async def flood():
        queue = Queue(workers=1, places=2)
        done = []
        callers = ["flooder"] * 17 + ["other", "third"]
        jobs = [queue.run(caller, lambda caller=caller: done.append(caller)) for caller in callers]
        return done, await asyncio.gather(*jobs, return_exceptions=True)

    done, ends = asyncio.run(flood())
    assert done == ["flooder", "other", *["flooder"] * 15]
    assert [place for place, end in enumerate(ends) if isinstance(end, Busy)] == [16, 18]


def test_reviews_wait_in_a_bounded_queue_while_moves_go_on(served, stack, monkeypatch):
    served.restart(Opponents("greedy", public=True))
    monkeypatch.setattr(limits, "REVIEW_PLACES", 2)
    stuck = threading.Event()
    stack.callback(stuck.set)
    served.table.reviews._review = lambda *_: stuck.wait()
    statuses = []
    for name, games in [("A", 3), ("B", 1), ("C", 1)]:
        person = visitor(stack, served.guests, name)
        for _ in range(games):
            person.start()
            person.post(f"{person.here}/resign")
            statuses.append(person.post(f"{person.here}/review").status_code)
    assert statuses == [200, 200, 200, 200, 429]
    assert person.act(person.start()).status_code == 200
    served.table.reviews.close()


@pytest.mark.parametrize(("protocol", "status"), [("h11", 503), (Connection, 200)])
def test_connections_that_never_ask_would_lock_everyone_out_of_plain_uvicorn(
    host, monkeypatch, protocol, status
):
    monkeypatch.setattr(limits, "REQUEST_SECONDS", 0.2)
    options = {"http": protocol, "limit_concurrency": 3, "timeout_keep_alive": 0.2, "log_config": None}
    with contextlib.ExitStack() as stack:
        listener = stack.enter_context(listen(0))
        address = listener.getsockname()
        stack.enter_context(serving(create_app(host), [listener], **options))
        for _ in range(3):
            line = stack.enter_context(socket.create_connection(address))
            line.sendall(b"GET / HT")
        line.settimeout(30 if protocol is Connection else 0.6)
        with contextlib.suppress(TimeoutError, ConnectionResetError):
            line.recv(1)  # until it is dropped, if it ever is
        monkeypatch.setattr(limits, "REQUEST_SECONDS", 10)
        time.sleep(0.05)
        assert (
            httpx.get(f"http://127.0.0.1:{address[1]}/", trust_env=False, verify=False).status_code == status
        )


def test_two_specs_that_would_share_a_label_are_refused(tmp_path):
    folder = tmp_path / ("long" * 50)
    folder.mkdir()
    (folder / "far_away.py").write_text(
        "def first(observation, mask): return mask.argmax(-1)\nsecond = first\n"
    )
    with pytest.raises(BadInput, match="shorten one"):
        Opponents(f"{folder}/far_away.py:first", f"{folder}/far_away.py:second")
