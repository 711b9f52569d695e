"""Every game in a data folder, for study. The folder is only read, and a table may be running on it."""

import contextlib
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from crib_app.table.opponents import FRIENDS
from crib_app.table.store import Store
from crib_env.errors import BadInput
from crib_records.replay import RecordedGame


class ArchivedGame(NamedTuple):
    id: str
    played: RecordedGame  # It may be unfinished, in which case its cards are still secret.
    people: dict[int, int | None]  # by seat, the player's number. None for a friend who is not known.
    agent: str  # the label of the agent in the other seats
    imported: bool
    handed_over: bool  # A seat changed hands in the game, as its record's notes tell.
    with_friends: bool
    hints: int  # that were asked for
    deleted: bool  # from the history of someone who played it
    moved: datetime  # when it last changed


def read_games(folder: Path | None = None) -> Iterator[ArchivedGame]:
    """The folder's games, oldest first. By default it is the user's own data folder."""
    query = """
        SELECT id, moved, total(hints) AS hints FROM games JOIN seats ON game = id
        GROUP BY id ORDER BY started, number
    """
    with contextlib.closing(Store(folder, read_only=True)) as store:
        for row in store.rows(query):
            try:
                stored = store.game(row["id"])
            except BadInput as error:
                raise BadInput(f"game {row['id']} in {store.folder} is damaged: {error}") from None
            yield ArchivedGame(
                id=stored.id,
                played=stored.played,
                people={seat: person.player for seat, person in stored.people.items()},
                agent=stored.agent,
                imported=stored.imported,
                handed_over=stored.handed_over,
                with_friends=stored.played.record.opponent == FRIENDS,
                hints=int(row["hints"]),
                deleted=any(person.removed for person in stored.people.values()),
                moved=datetime.fromisoformat(row["moved"]),
            )
