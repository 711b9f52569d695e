"""Friends at the table, over real connections."""

import re
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from crib_app.table import players
from crib_app.table.archive import read_games
from crib_app.web import live
from crib_app.web.address import open_for_guests
from crib_env.deck.cards import parse_card
from crib_env.errors import BadInput
from crib_records.record import hash_of_seed, parse_record
from table.games import CARD, without_cuts
from table.people import Person, play_until, seated


@pytest.fixture
def seat_people(served, stack):
    return lambda **terms: seated(stack, stack.enter_context(Person(served.owner, served.token)), **terms)


@pytest.mark.slow
@pytest.mark.parametrize(
    "terms",
    [{"muggins": True}, {"players": 4, "friends": [1, 2]}],
    ids=str,
)
def test_no_seat_is_sent_a_card_a_token_or_a_seed_before_its_time(seat_people, host, terms, capfd):
    people, history = seat_people(best_of=3, **terms), {}
    game_id, save = people[0].here.split("/")[1], host.store.save
    history[1] = host.store.load(game_id)

    def keep(stored):
        if stored.id == game_id:
            history[stored.played.step] = stored.played.clone()
        save(stored)

    host.store.save = keep
    with ThreadPoolExecutor(len(people)) as pool:
        ends = list(pool.map(Person.play_out, people.values()))
    seed, next_seed = ends[0]["seed"], host.store.load(ends[0]["match"]["next"]).record.seed
    assert hash_of_seed(seed) == ends[0]["seed_hash"]
    links = [person.link for person in host.store.game(game_id).people.values() if person.link]
    tokens = [person.token for person in people.values()] + [people[1].link]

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
        b"".join(file.read_bytes() for file in host.store.folder.glob("games*"))
        + str(capfd.readouterr()).encode()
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


@pytest.mark.slow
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
        assert {one["seat"] for one in review["decisions"] if one["scene"]} == {seat}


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


def test_an_invitation_is_used_once_and_then_belongs_to_that_browser(seat_people, served, stack):
    owner, guest = seat_people().values()
    game = guest.look()
    stranger = stack.enter_context(Person(served.guests))
    for other in (stranger, owner):
        for path in ("link", "link/use"):
            refused = other.post(path, json={"link": guest.link, "name": "Eve"})
            assert refused.status_code == 410 and list(refused.json()) == ["error"]
    with Person(served.guests, guest.link) as holder:
        assert holder.get(guest.here).status_code == 401
    assert guest.post("link", json={"link": guest.link}).json()["game"] == game["id"] and guest.look() == game

    owner.start(friends=[1])
    _, link = owner.invite()
    assert "already have a seat" in owner.post("link/use", json={"link": link, "name": "Me"}).text
    assert stranger.post("link", json={"link": link}).json()["host"] == "Host"
    with ThreadPoolExecutor(4) as pool:
        tries = pool.map(lambda name: stranger.post("link/use", json={"link": link, "name": name}), "ABCD")
    assert sorted(reply.status_code for reply in tries) == [200, 410, 410, 410]


def test_a_guest_moves_to_another_device_once_and_in_good_time(seat_people, served, stack, monkeypatch):
    owner, guest = seat_people().values()
    link = guest.post("me/link").json()["url"].rpartition("=")[2]
    phone, thief = (stack.enter_context(Person(served.guests)) for _ in range(2))
    assert phone.post("link", json={"link": link}).json()["player"] == "Guest 1"
    assert phone.accept(link, None).get(guest.here).json() == guest.look()
    assert thief.post("link/use", json={"link": link}).status_code == 410
    monkeypatch.setattr(players, "DEVICE_LINK_SECONDS", 0)
    link = guest.post("me/link").json()["url"].rpartition("=")[2]
    assert thief.post("link/use", json={"link": link}).status_code == 410
    assert owner.post("me/link").status_code == 403


def test_a_new_link_unseats_nobody_unless_it_is_meant_to(seat_people):
    owner, guest = seat_people().values()
    owners, guests = owner.events(), guest.events()
    assert next(owners)["present"] == [0] and next(guests)["present"] == [0, 1]
    for method in ("POST", "DELETE"):
        assert owner.request(method, f"{owner.here}/seats/1/link").status_code == 409
    assert "only the person" in guest.post(f"{owner.here}/seats/1/link?unseat=true").text
    owner.invite(unseat=True)
    assert [event["status"] for event in guests if "status" in event] == [404]
    assert next(game for game in owners if not game["people"][1]["joined"] and game["present"] == [0])


def test_a_guest_whose_seat_goes_to_an_agent_keeps_their_games_and_the_credit_for_their_moves(
    seat_people, host
):
    owner, guest = seat_people(best_of=5).values()
    first = guest.here
    owner.here = guest.here = f"games/{owner.post(f'{first}/resign').json()['match']['next']}"
    guest.act(guest.look()).raise_for_status()
    assert owner.post(f"{owner.here}/seats/0/agent").status_code == 400
    owner.post(f"{owner.here}/seats/1/agent").raise_for_status()
    assert guest.get(guest.here).status_code == 404 and guest.get(f"{first}/record").status_code == 200
    assert [(game["level"], game["outcome"]) for game in guest.get("history").json()["games"]] == [
        ("Host", 2)
    ]

    third = owner.post(f"{owner.here}/resign").json()["match"]["next"]
    record = parse_record(owner.get(f"{owner.here}/record").text)
    assert record.names == ["Host", "Guest 1 / Beginner"]
    assert record.notes == ["Beginner took over from Guest 1 in deal 1, after move 1 of that seat."]
    assert owner.get(f"games/{third}").json()["names"] == ["Host", "Beginner"]
    levels = [game["level"] for game in owner.get("history").json()["games"]]
    assert levels == ["Beginner", "Guest 1 / Beginner", "Guest 1"]
    assert [game.handed_over for game in read_games(host.store.folder)] == [False, True, False]


def test_a_rematch_is_started_once_and_a_deleted_game_stays_with_the_other_player(seat_people):
    owner, guest = people = seat_people(muggins=True).values()
    assert guest.post(f"{guest.here}/rematch").status_code == 400
    assert guest.post(f"{guest.here}/resign").json()["can_rematch"]
    again = guest.post(f"{guest.here}/rematch").json()["id"]
    assert owner.look()["match"]["rematch"] and owner.post(f"{owner.here}/rematch").json()["id"] == again
    for seat, person in enumerate(people):
        person.here = f"games/{again}"
        game = person.look()
        assert (game["seat"], game["names"], game["muggins"]) == (seat, ["Host", "Guest 1"], True)
    owner.delete(owner.here).raise_for_status()
    assert owner.get(owner.here).status_code == 404 and owner.get("history").json()["total"] == 1
    assert guest.look()["outcome"] > 0 and guest.get("history").json()["total"] == 2


def test_deleting_the_current_game_of_a_match_between_people_strands_neither(seat_people):
    owner, guest = seat_people(best_of=5).values()
    second = owner.post(f"{owner.here}/resign").json()["match"]["next"]
    guest.delete(f"games/{second}").raise_for_status()
    for game, following in [(guest.look(), None), (owner.look(), second)]:
        assert game["match"]["called_off"] and game["can_rematch"] and game["match"]["next"] == following
    assert guest.post(f"{guest.here}/rematch").status_code == 201


def test_a_page_that_polls_is_present_and_sets_the_agent_moving(seat_people, served, monkeypatch):
    monkeypatch.setattr(live, "POLL_LEASE_SECONDS", 0.3)
    owner, guest = seat_people(players=3).values()
    assert 2 in owner.look()["waiting_for"]
    while 2 in (game := guest.get(f"{guest.here}/poll").json())["waiting_for"]:
        time.sleep(0.01)
    assert game["present"] == [1]
    while owner.look()["present"]:
        time.sleep(0.05)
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
    guest.post(f"{guest.here}/retry").raise_for_status()
    assert not next(game for game in watching if 2 not in game["waiting_for"])["fault"]


@pytest.mark.parametrize(
    ("name", "cause"),
    [(" ", "at least 1"), ("x" * 41, "at most 40"), ("\x1b[2J", "control"), ("host", "taken")],
)
def test_a_bad_name_says_why_and_leaves_the_link_good(served, name, cause):
    with Person(served.owner, served.token) as owner, Person(served.guests) as guest:
        owner.start(friends=[1])
        _, link = owner.invite()
        assert cause in guest.post("link/use", json={"link": link, "name": name}).json()["error"]
        assert guest.accept(link, "Ann").look()["names"] == ["Host", "Ann"]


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
