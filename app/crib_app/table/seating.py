"""Friends' seats: inviting someone to one, taking one, and handing one to the agent."""

import contextlib
from collections.abc import Iterator
from typing import NamedTuple

from crib_app.table.host import Host
from crib_app.table.opponents import HIDDEN, seat_name
from crib_app.table.players import hash_of_token, new_token
from crib_app.table.stored_game import Seat, StoredGame
from crib_env.errors import BadInput
from crib_records.record import MAX_NAME


class DeadLink(BadInput):
    def __init__(self) -> None:
        super().__init__("this link has been used or withdrawn, and each works only once: ask for a new one")


class SeatTaken(BadInput):
    """The request would unseat someone, and did not say that it meant to."""


class Invitation(NamedTuple):
    game: StoredGame  # the latest that it is for
    seat: int
    accepted_by: int | None


def invite(host: Host, game_id: str, player: int, seat: int, unseat: bool = False) -> str:
    """The secret of an invitation to a friend's seat, in place of any earlier one."""
    secret = new_token()
    with _friends_seat(host, game_id, player, seat) as stored:
        person = stored.people[seat]
        if person.player is not None and stored.played.game.over:
            raise BadInput("the game is over")
        if person.player is not None and not unseat:
            raise SeatTaken(f"{stored.names[seat]} has that seat, and a new link would take it from them")
        _replace_link(host, stored, seat, hash_of_token(secret))
    return secret


def withdraw(host: Host, game_id: str, player: int, seat: int) -> None:
    with _friends_seat(host, game_id, player, seat) as stored:
        if stored.people[seat].player is not None:
            raise SeatTaken(f"{stored.names[seat]} has already taken that seat")
        _replace_link(host, stored, seat, None)


def hand_to_agent(host: Host, game_id: str, player: int, seat: int) -> None:
    """The agent has the seat for the rest of the match. The friend keeps the games that they finished."""
    with _friends_seat(host, game_id, player, seat) as stored:
        if stored.played.game.over:
            raise BadInput("the game is over")
        _replace_link(host, stored, seat, None)
        del stored.people[seat]
        name = seat_name(HIDDEN if stored.match and stored.match.blind else stored.agent)
        _change_hands(stored, seat, f"{name} {seat}" if name in stored.names else name)


def invitation(host: Host, secret: str, player: int | None) -> Invitation:
    """What a link is for. Once it has been accepted, only the player who did so is told anything."""
    query = """
        SELECT game, seat, player FROM seats JOIN games ON id = game
        WHERE link = ? ORDER BY started DESC, number DESC LIMIT 1
    """
    for row in host.store.rows(query, hash_of_token(secret)):
        if row["player"] in (None, player):
            return Invitation(host.store.game(row["game"]), row["seat"], row["player"])
    raise DeadLink


def accept(host: Host, secret: str, player: int, name: str) -> str:
    """Give the player the seat, in every game that was kept for it. Returns the latest game's id."""
    with host.store.transaction() as db:
        game, seat, accepted_by = invitation(host, secret, player)
        if accepted_by is not None:
            return game.id
        if any(person.player == player for person in game.people.values()):
            raise BadInput("you already have a seat in that game: send the link to a friend")
        others = [other for place, other in enumerate(game.names) if place != seat]
        if name.casefold() in map(str.casefold, [*others, "You"]):
            raise BadInput(f"the name {name} is taken at this table: choose another")
        db.execute(
            "UPDATE seats SET player = ? WHERE link = ? AND player IS NULL", (player, hash_of_token(secret))
        )
        with host.changing(game.id) as stored:
            if not stored.played.game.over:  # A finished game's record stays as it was exported.
                _change_hands(stored, seat, name)
    return game.id


def _replace_link(host: Host, stored: StoredGame, seat: int, link: str | None) -> None:
    """Empty the seat. Earlier games that nobody came to go with the new link."""
    person = stored.people[seat]
    with host.store.transaction() as db:
        # A used link is forgotten, or its holder would be sent to a game that is no longer the latest.
        query = "UPDATE seats SET link = CASE WHEN player IS NULL THEN ? END WHERE link = ?"
        db.execute(query, (link if person.player is None else None, person.link))
    stored.people[seat] = Seat(link=link, behind=person.behind)


def _change_hands(stored: StoredGame, seat: int, name: str) -> None:
    """Name the seat's new holder. If moves were made in it, this game's record says who made which."""
    assert stored.match
    before = stored.names[seat]
    if name == before:
        return
    stored.match.names = _with(stored.names, seat, name)
    record = stored.played.record
    moves = sum(bool(deal.discards[seat]) + sum(by == seat for by, _ in deal.plays) for deal in record.deals)
    if moves:
        stored.handed_over = True
        note = f"{name} took over from {before} in deal {len(record.deals)}, after move {moves} of that seat."
        record.notes = [*(record.notes or ())[-20:], note]
        half = (MAX_NAME - len(" / ")) // 2
        name = f"{before[:half]} / {name[:half]}"
    record.names = _with(record.names, seat, name)


def _with(names: list[str], seat: int, name: str) -> list[str]:
    return [name if place == seat else old for place, old in enumerate(names)]


@contextlib.contextmanager
def _friends_seat(host: Host, game_id: str, player: int, seat: int) -> Iterator[StoredGame]:
    """The latest game of the match, whichever of its games is named, for its host to change."""
    named = host.store.game(game_id)
    if named.seat_of(player) != named.host_seat:
        raise BadInput("only the person who started the game can change its seats")
    with host.changing(host.store.games_in(named.match.id)[-1] if named.match else game_id) as stored:
        if seat == stored.host_seat or seat not in stored.people:
            raise BadInput(f"seat {seat} is not a friend's")
        yield stored
