"""Friends at the table, over real connections."""

import contextlib
import json
import re
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import httpx
import pytest

from crib_app.table.live import MAX_WINDOWS
from crib_app.web.sharing import limits
from crib_app.web.sharing.address import open_for_guests
from crib_app.web.sharing.guests import create_guest_app
from crib_env.deck.cards import parse_card
from crib_env.errors import BadInput
from crib_records.record import hash_of_seed, parse_record
from table.sitting import CARD, without_cuts

PLAIN = httpx.create_ssl_context(verify=False)  # Nothing here is HTTPS, and loading certificates is slow.


class Person(httpx.Client):
    """Keeps all that it is sent."""

    def __init__(self, url, token=None):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        super().__init__(base_url=f"{url}api", headers=headers, timeout=120, trust_env=False, verify=PLAIN)
        self.token, self.heard, self.here = token, [], ""

    def request(self, *words, **options):
        response = super().request(*words, **options)
        self.heard.append(f"{response.headers} {response.text}")
        return response

    def look(self):
        return self.get(self.here).raise_for_status().json()

    def events(self):
        with self.stream("GET", f"{self.here}/events") as response:
            self.heard.append(str(response.raise_for_status().headers))
            for line in response.iter_lines():
                self.heard.append(line)
                if line.startswith("data:"):
                    yield json.loads(line[5:])

    def act(self, game):
        path, details = {
            "discard": ("move", {"cards": game["hand"][: game["cards_to_throw"]]}),
            "lay": ("move", {"cards": game["legal"][:1]}),
            "claim": ("claim", {"points": 4}),
            "deal": ("next", {}),
        }[game["asked"]]
        return self.post(f"{self.here}/{path}", json={"step": game["step"]} | details)

    def play_out(self):
        done = 0
        for game in self.events():
            if game["asked"] == "end":
                return game
            if game["asked"] and game["step"] >= done:
                done = self.act(game).raise_for_status().json()["step"]
                if game["asked"] == "discard":  # Ask for what is still secret.
                    self.get(f"{self.here}/record"), self.post(f"{self.here}/review")
                    self.get(f"{self.here}/last-deal"), self.get("history"), self.get("seat")


@pytest.fixture
def seat_people(served, monkeypatch):
    monkeypatch.setattr(limits, "RATE", 1e6)
    with contextlib.ExitStack() as stack:
        yield lambda **terms: seated(stack, served.owner, **terms)


def seated(stack, url, friends=(1,), **terms):
    """The owner and each friend, by seat."""
    people = {0: (owner := stack.enter_context(Person(url)))}
    started = owner.post("games", json={"target": 61, "friends": friends} | terms).raise_for_status()
    owner.here = f"games/{started.json()['id']}"
    for seat in friends:
        address, token = owner.post(f"{owner.here}/seats/{seat}/link").json()["url"].split("#/join?seat=")
        owner.heard.pop()  # A link's own reply is the one time for its token.
        people[seat] = guest = stack.enter_context(Person(address, token))
        guest.here = f"games/{guest.post('seat', json={'name': f'Guest {seat}'}).json()['game']}"
    return people


def routes_of(app):
    return {(method.upper(), path) for path, methods in app.openapi()["paths"].items() for method in methods}


def play_until(people, done):
    while not done(people[0].look()):
        for person in people.values():
            if (game := person.look())["asked"] and not done(game):
                person.act(game).raise_for_status()


@pytest.mark.parametrize(
    "terms",
    [{"muggins": True}, {"players": 4, "friends": [1, 2]}],
    ids=str,
)
def test_no_seat_is_sent_a_card_a_token_or_a_seed_before_its_time(seat_people, host, terms, capfd):
    people, history = seat_people(best_of=3, **terms), {}
    game_id, save = people[0].here.split("/")[1], host.store.save
    history[1] = host.store.load(game_id)

    def keep(sitting):
        if sitting.id == game_id:
            history[sitting.played.step] = sitting.played.clone()
        save(sitting)

    host.store.save = keep
    with ThreadPoolExecutor(len(people)) as pool:
        ends = list(pool.map(Person.play_out, people.values()))
    seed, next_seed = ends[0]["seed"], host.store.load(ends[0]["match"]["next"]).record.seed
    assert hash_of_seed(seed) == ends[0]["seed_hash"]
    links = [person.link for person in host.store.sitting(game_id).people.values() if person.link]
    tokens = [person.token for person in people.values() if person.token]

    for seat, person in people.items():
        assert not any(secret in text for text in person.heard for secret in [*tokens, *links, next_seed])
        steps = set()
        for text in person.heard:
            cards = set(map(parse_card, CARD.findall(without_cuts(text))))
            if '"seed_hash"' not in text:  # Beside snapshots, only a look back has cards.
                back = re.search(r'"deal":(\d+)', text)
                ended = [one for one in history.values() if back and len(one.record.deals) == int(back[1])]
                assert seed not in text and cards <= (seen_by(seat, ended[-1]) if ended else set())
                continue
            played = history[step := int(re.search(r'"step": ?(\d+)', text)[1])]
            assert set(played.record.deals[-1].hands[seat]) <= cards <= seen_by(seat, played)
            assert (seed in text) == played.game.over
            steps.add(step)
        assert len(steps) > 25
    written = (
        b"".join(file.read_bytes() for file in host.store.folder.iterdir()) + str(capfd.readouterr()).encode()
    )
    assert links[0].encode() in written and not any(token.encode() in written for token in tokens)


def seen_by(seat, played):
    """From the record and the rules, and not through the code that hides cards."""
    deal, players = played.record.deals[-1], played.game.players
    seen = {*deal.hands[seat], *(card for _, card in deal.plays)}
    if not all(deal.discards):
        return seen
    counted = played.game.over or (len(deal.plays) == 4 * players and not played.record.muggins)
    if counted or len(deal.claims or []) >= players:  # The crib is turned up last.
        seen |= {deal.crib, *(card for hand in deal.hands for card in hand)}
    return seen | {deal.starter}


def test_every_route_with_no_token_another_games_and_a_withdrawn_one(seat_people, served, host):
    people, elsewhere = seat_people(players=3, friends=[1, 2], hints=True), seat_people()
    owner, guest, withdrawn = people.values()
    assert owner.delete(f"{owner.here}/seats/2/link").status_code == 200
    guests_routes = routes_of(create_guest_app(served.table))
    assert {path.rpartition("/")[2] for _, path in guests_routes} == {
        *(
            "seat",
            "{game_id}",
            "events",
            "move",
            "claim",
            "next",
            "resign",
            "hint",
            "last-deal",
            "review",
            "record",
        )
    }
    before, game_id = list(host.store._db.iterdump()), owner.here.split("/")[1]
    with Person(served.guests) as nobody, Person(served.guests, guest.token[:-1]) as guesser:
        for method, route in routes_of(served.app) | guests_routes:
            path = route.format(game_id=game_id, seat=1).removeprefix("/api/")
            for person in (nobody, guesser, withdrawn):
                assert person.request(method, path, json={"step": 1}).status_code == 401, route
            if "{game_id}" in route:
                assert elsewhere[1].request(method, path, json={"step": 1}).status_code in (404, 405), route
            if (method, route) not in guests_routes:
                assert guest.request(method, path, json={"step": 1}).status_code in (404, 405), route
    assert list(host.store._db.iterdump()) == before


def test_a_token_acts_and_sees_as_its_own_seat_alone(seat_people):
    people = seat_people(players=3, friends=[1, 2], hints=True, muggins=True)
    here, games = people[0].here, [person.look() for person in people.values()]
    assert [game["seat"] for game in games] == [0, 1, 2] and people[1].get(f"{here}?seat=2").json() == games[
        1
    ]
    assert people[1].act(games[2]).status_code == 400
    assert (
        people[1].post(f"{here}/move", json={"step": 1, "cards": games[2]["hand"][:1], "seat": 2}).status_code
        == 422
    )
    for seat, person in people.items():
        moves = person.post(f"{here}/hint", json={"step": 1}).json()["moves"]
        assert sorted(move["cards"][0] for move in moves) == sorted(games[seat]["hand"])
    for stage in ("starter", "to_claim"):
        play_until(people, lambda game, stage=stage: game[stage])
        (due,) = people[0].look()["waiting_for"]
        for other in set(people) - {due}:
            refused = people[other].act(people[due].look())
            assert refused.status_code == 400 and "not your" in refused.json()["error"]
    people[2].post(f"{here}/resign").raise_for_status()
    for seat, person in people.items():
        record = parse_record(person.get(f"{here}/record").text)
        assert (record.seat, record.resigned, record.names) == (seat, 2, ["Host", "Guest 1", "Guest 2"])
        while not (review := person.post(f"{here}/review").json()["review"]):
            time.sleep(0.05)
        assert review["seat"] == seat and review["outcome"] == person.look()["outcome"]
        assert {one["seat"] for one in review["decisions"] if "scene" in one} == {seat}


def test_hints_are_off_between_people_unless_chosen(seat_people):
    for person in seat_people().values():
        assert "without hints" in person.post(f"{person.here}/hint", json={"step": 1}).json()["error"]


def test_moves_at_once_all_count_and_none_twice(seat_people):
    people = seat_people(players=4, friends=[1, 2, 3])
    games = {seat: person.look() for seat, person in people.items()}
    with ThreadPoolExecutor(8) as pool:
        sent = {seat: [pool.submit(people[seat].act, game) for _ in range(2)] for seat, game in games.items()}
    for seat, person in people.items():
        assert sorted(one.result().status_code for one in sent[seat]) == [200, 409]
        assert person.look()["discards"] == games[seat]["hand"][:1] and person.look()["step"] == 5


def test_each_moves_on_from_the_show_at_their_own_pace(seat_people):
    owner, guest = (people := seat_people()).values()
    play_until(people, lambda game: game["asked"] == "deal")
    show = guest.look()
    dealt = owner.act(owner.look()).json()
    assert (
        dealt["deal"] == 2 and dealt["people"][1]["behind"] and owner.act(dealt).json()["waiting_for"] == [1]
    )
    assert guest.look() | {"people": None} == show | {"people": None}
    assert guest.act(show).json()["asked"] == "discard" and guest.act(show).status_code == 409
    assert guest.get(f"{guest.here}/last-deal").json()["events"] == show["events"]


def test_a_stream_ends_with_its_link_and_an_agent_can_take_the_seat(seat_people, served):
    owner, guest = seat_people().values()
    owners, guests = owner.events(), guest.events()
    assert next(owners)["present"] == [0] and next(guests)["present"] == [0, 1]
    owner.post(f"{owner.here}/seats/1/link").raise_for_status()
    assert [event["status"] for event in guests] == [401]
    assert next(game for game in owners if not game["people"][1]["joined"] and game["present"] == [0])
    assert owner.post(f"{owner.here}/seats/0/agent").status_code == 400
    owner.post(f"{owner.here}/seats/1/agent").raise_for_status()
    assert next(game for game in owners if game["waiting_for"] == [0])["names"] == ["Host", "Beginner"]
    owners.close()
    for _ in range(500):
        time.sleep(0.01 * len(served.table.live._tables))
    assert not served.table.live._tables


def test_an_agent_that_fails_is_reported_and_tried_again(seat_people, host, monkeypatch):
    def fail(views):
        raise BadInput("/home/me/agent.py is broken")

    owner, guest = seat_people(players=3).values()
    with monkeypatch.context() as patch:
        patch.setattr(host.opponents.agent("greedy"), "choose", fail)
        watching = owner.events()
        assert "broken" in next(game["fault"] for game in watching if game["fault"])
        assert guest.look()["fault"] and "agent.py" not in guest.heard[-1]
    assert not next(game for game in owner.events() if 2 not in game["waiting_for"])["fault"]


@pytest.mark.parametrize(
    ("name", "cause"),
    [(" ", "at least 1"), ("x" * 41, "at most 40"), ("\x1b[2J", "control"), ("host", "taken")],
)
def test_a_bad_name_says_why(seat_people, name, cause):
    guest = seat_people()[1]
    assert cause in guest.post("seat", json={"name": name}).json()["error"]
    assert guest.look()["names"][1] == "Guest 1"


def test_the_limits_on_guests(seat_people, served, monkeypatch):
    owner, guest, other = seat_people(players=3, friends=[1, 2]).values()
    assert guest.post("seat", content=b" " * (limits.MAX_BYTES + 1)).status_code == 413
    windows = [guest.events() for _ in range(MAX_WINDOWS + 1)]
    assert all(map(next, windows)) and "newer windows" in list(windows[0])[-1]["error"]

    address = urlsplit(served.guests).hostname, urlsplit(served.guests).port
    for limit, value, sent in [("REQUEST_SECONDS", 0.05, b"GET / HT"), ("MAX_CONNECTIONS", MAX_WINDOWS, b"")]:
        with monkeypatch.context() as patch:
            patch.setattr(limits, limit, value)
            with (
                socket.create_connection(address, timeout=5) as line,
                contextlib.suppress(ConnectionResetError),
            ):
                line.sendall(sent)
                assert line.recv(100) == b""

    monkeypatch.setattr(limits, "RATE", 0.0)
    monkeypatch.setattr(limits, "BURST", 3.0)
    assert [guest.get(guest.here).status_code for _ in range(5)] == [200, 200, 200, 429, 429]
    assert other.look() and owner.look()


def test_without_share_there_are_no_friends(client):
    assert "--share" in client.post("/api/games", json={"friends": [1]}).json()["error"]


@pytest.mark.parametrize(
    ("share", "url", "cause"),
    [
        ("8200", None, "HOST:PORT"),
        ("127.0.0.1:70000", None, "HOST:PORT"),
        ("http://127.0.0.1:0", None, "HOST:PORT"),
        ("127.0.0.1:0", "crib.example", "--share-url takes"),
        ("127.0.0.1:0", "https://crib.example/#/", "--share-url takes"),
    ],
)
def test_a_bad_address_says_why(share, url, cause):
    with pytest.raises(BadInput, match=cause), open_for_guests(share, url):
        pass


def test_links_carry_the_share_url():
    with open_for_guests("127.0.0.1:0", "https://crib.example/club") as guests:
        assert guests.url == "https://crib.example/club/"


def test_a_killed_server_loses_no_move_and_keeps_its_links(tmp_path):
    @contextlib.contextmanager
    def table():
        words = ["play", "--no-browser", "--port", "0", "--share", "127.0.0.1:0", "--opponent", "greedy"]
        command = [sys.executable, "-m", "crib_app", *words, "--data", tmp_path]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            try:
                yield [process.stdout.readline().split()[-1] for _ in range(2)]
            finally:
                process.kill()

    with contextlib.ExitStack() as stack:
        with table() as (address, _):
            people = seated(stack, address)
            play_until(people, lambda game: game["deal"] == 2)
            # The dealer's discard is out of turn, so it is only in the record.
            early = people[people[0].look()["dealer"]]
            move = early.look()
            early.act(move).raise_for_status()
            before = [person.look() for person in people.values()]
        with table() as addresses:
            for person, address, game in zip(people.values(), addresses, before, strict=True):
                person.base_url = f"{address}api"
                assert person.look() == game
            assert early.act(move).status_code == 409
            play_until(people, lambda game: game["deal"] == 3)
