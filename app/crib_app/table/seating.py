"""Friends' seats: their links, their names, and handing one to an agent."""

import contextlib
import hashlib
import secrets
from collections.abc import Iterator

from pydantic import BaseModel

from crib_app.table.host import Host
from crib_app.table.opponents import seat_name
from crib_app.table.sitting import Sitting
from crib_env.errors import BadInput
from crib_records.record import Name


class Introduction(BaseModel, extra="forbid"):
    name: Name


def hash_of_token(token: str) -> str:
    """All that is stored of a link. A token is too long to guess, so its hash needs no salt."""
    return hashlib.sha256(token.encode()).hexdigest()


def new_link(host: Host, game_id: str, seat: int) -> str:
    """The token for a friend's seat, in place of any earlier one."""
    token = secrets.token_urlsafe(24)
    with _friends_seat(host, game_id, seat) as sitting:
        sitting.people[seat].link, sitting.people[seat].joined = hash_of_token(token), False
    return token


def withdraw_link(host: Host, game_id: str, seat: int) -> None:
    with _friends_seat(host, game_id, seat) as sitting:
        sitting.people[seat].link, sitting.people[seat].joined = None, False


def hand_to_agent(host: Host, game_id: str, seat: int) -> None:
    """For the rest of the match."""
    with _friends_seat(host, game_id, seat) as sitting:
        if sitting.played.game.over:
            raise BadInput("the game is over")
        del sitting.people[seat]
        name, taken = seat_name(sitting.agent), sitting.played.record.names
        _rename(sitting, seat, f"{name} {seat}" if name in taken else name)


def join(host: Host, game_id: str, seat: int, name: str) -> None:
    with _friends_seat(host, game_id, seat) as sitting:
        others = [other for place, other in enumerate(sitting.played.record.names) if place != seat]
        if name.casefold() in map(str.casefold, [*others, "You"]):
            raise BadInput(f"the name {name} is taken at this table: choose another")
        if not sitting.played.game.over:  # A finished game's record stays as it was exported.
            _rename(sitting, seat, name)
        sitting.people[seat].joined = True


def _rename(sitting: Sitting, seat: int, name: str) -> None:
    record = sitting.played.record
    record.names = [name if place == seat else old for place, old in enumerate(record.names)]


@contextlib.contextmanager
def _friends_seat(host: Host, game_id: str, seat: int) -> Iterator[Sitting]:
    """The latest game of the match, whichever of its games is named."""
    match = host.store.sitting(game_id).match
    with host.changing((match and host.store.latest_in(match.id)) or game_id) as sitting:
        if seat == sitting.owner or seat not in sitting.people:
            raise BadInput(f"seat {seat} is not a friend's")
        yield sitting
