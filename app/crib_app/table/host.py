"""Runs games for one person against agents, saving every step."""

import hashlib
import secrets
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from crib_app.table.opponents import Opponents, seat_name
from crib_app.table.store import StaleMove, Store
from crib_env.engine.checks import check_table
from crib_env.engine.reading import Row, cards_of
from crib_env.errors import BadInput, IllegalMove
from crib_env.formats.files import validated
from crib_env.formats.record import VERSION, Record, hash_of_seed
from crib_env.formats.replay import RecordedGame, shuffle_fault


class Host:
    def __init__(self, store: Store, opponents: Opponents) -> None:
        self.store, self.opponents = store, opponents

    def start(self, players: int, target: int, opponent: str, name: str = "") -> str:
        """Start a game on a fresh shuffle, and return its id."""
        return self._start(players, target, opponent, name, seat=0, seed=secrets.token_hex(16))

    def rematch(self, game_id: str) -> str:
        """The same deals again, with the person one seat to the left."""
        old = self.finished(game_id).record
        if old.seed is None:
            raise BadInput("this record has no seed, so its deals cannot be dealt again")
        opponent = old.opponent if old.opponent in self.opponents.levels else self.opponents.default
        seat, name = (old.seat + 1) % old.players, old.names[old.seat]
        return self._start(old.players, old.target, opponent, name, seat, seed=old.seed, rematch=True)

    def add_record(self, record: Record) -> tuple[str, bool]:
        """The id of an imported game, and whether it is new here."""
        played = RecordedGame(record)
        if not played.game.over:
            raise BadInput("the record stops before the end of its game")
        if (record.seed or record.seed_hash) and (fault := shuffle_fault(record)):
            raise BadInput(f"the record does not match its shuffle: {fault}")
        game_id = _id_of(played.record)
        return game_id, self.store.add(game_id, played)

    def move(self, game_id: str, step: int, cards: Sequence[int]) -> RecordedGame:
        """The person's move, made only if the game is still at `step`."""
        played = self._at(game_id, step)
        own_view(played)
        played.move(cards)
        self.store.save(game_id, played)
        return played

    def advance(self, game_id: str, step: int) -> RecordedGame:
        """One step that is not the person's: an agent's move, or the next deal."""
        played = self._at(game_id, step)
        if played.game.deal_over:
            played.next_deal()
        elif played.game.turn == played.record.seat:
            raise IllegalMove("it is your turn")
        else:
            move = self.opponents.agent(played.record.opponent).choose(
                played.game.view(played.game.turn)[None]
            )
            played.move(cards_of(move[0]))
        self.store.save(game_id, played)
        return played

    def finished(self, game_id: str) -> RecordedGame:
        played = self.store.load(game_id)
        if not played.game.over:
            raise IllegalMove("the game is not finished, so its cards and its seed are still secret")
        return played

    def _at(self, game_id: str, step: int) -> RecordedGame:
        played = self.store.load(game_id)
        if played.step != step:
            raise StaleMove
        return played

    def _start(self, players: int, target: int, opponent: str, name: str, seat: int, **shuffle: Any) -> str:
        check_table(players, target)
        self.opponents.agent(opponent).check_players(players)
        others = {2: [seat_name(opponent)], 3: ["West", "East"], 4: ["West", "Partner", "East"]}[players]
        names = [name.strip() or "You", *others]
        table = {"version": VERSION, "players": players, "target": target, "opponent": opponent, "seat": seat}
        fields = {
            "names": [names[(other - seat) % players] for other in range(players)],
            "started": datetime.now(UTC),
            "seed_hash": hash_of_seed(shuffle["seed"]),
            "deals": [],
        }
        played = RecordedGame(validated(Record, table | fields | shuffle))
        self.store.add(game_id := _id_of(played.record), played)
        return game_id


def own_view(played: RecordedGame) -> Row:
    """What the person has seen, when it is their turn."""
    if played.game.deal_over:
        raise IllegalMove(f"the {'game' if played.game.over else 'deal'} is over")
    if played.game.turn != played.record.seat:
        raise IllegalMove("it is not your turn")
    return played.game.view(played.record.seat)


def _id_of(record: Record) -> str:
    """The same for a game and for its export, so that importing one twice counts it once."""
    cards = record.seed_hash if record.started and record.seed_hash else record.as_text()
    return hashlib.sha256(f"{record.started} {record.seat} {cards}".encode()).hexdigest()[:16]
