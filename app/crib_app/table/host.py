"""Runs games for people and agents, saving every step."""

import contextlib
import hashlib
import secrets
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

from pydantic import BaseModel, Field, StrictBool, StrictInt

from crib_app.table.history import first_played
from crib_app.table.opponents import FRIENDS, Opponents, level_name, seat_name
from crib_app.table.sitting import Match, Seat, Sitting, next_dealer
from crib_app.table.store import StaleMove, Store
from crib_env.engine import rules
from crib_env.engine.checks import check_table
from crib_env.engine.reading import Row, cards_of
from crib_env.errors import BadInput, IllegalMove
from crib_env.formats.files import validated
from crib_records.record import MAX_NAME, MAX_SPEC, VERSION, Record, hash_of_seed
from crib_records.replay import RecordedGame, shuffle_fault


class Terms(BaseModel, extra="forbid"):
    """What the owner chooses for a game or a match. The owner has seat 0."""

    players: StrictInt = 2
    target: StrictInt = 121
    opponent: str | None = Field(default=None, max_length=MAX_SPEC)
    name: str = Field(default="", max_length=MAX_NAME)
    friends: list[StrictInt] = Field(default=[], max_length=3)  # their seats
    best_of: StrictInt = 1
    skunks: StrictBool = False
    muggins: StrictBool = False
    hints: StrictBool = False  # between people


class Host:
    def __init__(self, store: Store, opponents: Opponents) -> None:
        self.store, self.opponents = store, opponents
        # Each is told the id of a match, or of a game outside any, once a change to it has been saved.
        self.listeners: list[Callable[[str], None]] = []

    def start(self, terms: Terms) -> str:
        """Start a game on a fresh shuffle, and return its id."""
        check_table(terms.players, terms.target)
        if terms.best_of not in (1, 3, 5, 7):
            raise BadInput(f"a match is the best of 3, 5 or 7 games, not {terms.best_of}")
        if not set(terms.friends) <= set(range(1, terms.players)):
            raise BadInput(f"friends have seats from 1 to {terms.players - 1}, not {terms.friends}")
        agent, people = terms.opponent or self.opponents.default, {0, *terms.friends}
        self.opponents.check(agent, terms.players)
        names = [terms.name.strip() or ("Host" if terms.friends else "You"), *_others(terms.players, agent)]
        if terms.friends and terms.players == 2:
            names[1] = "Friend"
        elif terms.friends and terms.players == 4:  # "Partner" would be true only for the owner.
            names[2] = "North"
        table = {"players": terms.players, "target": terms.target, "muggins": terms.muggins or None}
        sitting = _dealt(**table, names=names, opponent=FRIENDS if terms.friends else agent)
        if terms.friends or terms.best_of > 1:
            seats = {seat: Seat(joined=not seat) for seat in people}
            sitting.match = Match(sitting.id, agent, terms.best_of, terms.skunks, terms.hints, seats)
        self.store.add(sitting)
        return sitting.id

    def rematch(self, game_id: str) -> str:
        """The same deals again, with the person one seat to the left."""
        old = self.finished(game_id).played.record
        if old.seed is None:
            raise BadInput("this record has no seed, so its deals cannot be dealt again")
        if not self.can_seat(old):
            raise BadInput(f"{level_name(old.opponent)} is not at this table to play these deals again")
        opponent = old.opponent
        self.opponents.check(opponent, old.players)
        seat, names = (old.seat + 1) % old.players, [old.names[old.seat], *_others(old.players, opponent)]
        same = {"version", "players", "target", "seed", "shuffle", "first_dealer", "muggins"}
        names = names[-seat:] + names[:-seat]
        sitting = _dealt(
            **old.model_dump(include=same), names=names, seat=seat, opponent=opponent, rematch=True
        )
        self.store.add(sitting)
        return sitting.id

    def can_seat(self, record: Record) -> bool:
        """Whether a game's opponent is here to be played again."""
        return record.opponent in self.opponents.levels

    def what_next(self, sitting: Sitting) -> dict[str, bool]:
        """What can be done with a game once it is over."""
        record, over = sitting.played.record, sitting.played.game.over
        return {
            "written": sitting.written,
            "can_play_again": self.can_seat(record),
            "can_replay": self.can_seat(record) and not sitting.written,
            "can_compare": over and record.rematch and first_played(self.store, sitting.id) is not None,
        }

    def add_record(self, record: Record) -> tuple[str, bool]:
        """The id of an imported game, and whether it is new here."""
        played = RecordedGame(record)
        if record.seed and not played.game.over:
            raise BadInput("the record was dealt by a table, and stops before the end of its game")
        if (record.seed or record.seed_hash) and (fault := shuffle_fault(record)):
            raise BadInput(f"the record does not match its shuffle: {fault}")
        game_id = _id_of(played.record)
        return game_id, self.store.add(Sitting(game_id, played))

    def delete(self, game_id: str) -> None:
        self._tell(self.store.delete(game_id) or game_id)

    def move(self, game_id: str, seat: int, step: int, cards: Sequence[int]) -> Sitting:
        """A seat's discard or card, made only if that is still the choice that it had at `step`."""
        with self.changing(game_id) as sitting:
            _check_step(sitting, seat, step)
            sitting.played.move(cards, seat)
        return sitting

    def claim(self, game_id: str, seat: int, step: int, points: int) -> Sitting:
        with self.changing(game_id) as sitting:
            _check_step(sitting, seat, step)
            sitting.played.claim(points, seat)
        return sitting

    def move_on(self, game_id: str, seat: int, step: int) -> Sitting:
        """Leave the show. The first to do so has the next deal dealt; the others keep their show."""
        with self.changing(game_id) as sitting:
            if sitting.as_seen_by(seat).step != step:
                raise StaleMove
            if not sitting.is_behind(seat):
                sitting.played.next_deal()
                for person in sitting.people.values():
                    person.behind = True
            sitting.people[seat].behind = False
        return sitting

    def resign(self, game_id: str, seat: int) -> Sitting:
        with self.changing(game_id) as sitting:
            sitting.played.resign(seat)
        return sitting

    def advance(self, game_id: str, step: int) -> Sitting:
        """One step that is no choice of the owner's: an agent's move, or the next deal."""
        sitting = self.store.sitting(game_id)
        played = sitting.as_seen_by(sitting.owner)
        if played.game.deal_over:
            return self.move_on(game_id, sitting.owner, step)
        if played.step != step:
            raise StaleMove
        if (seat := played.waiting_for[0]) in sitting.people:
            raise IllegalMove("it is your turn" if seat == sitting.owner else "it is a friend's turn")
        return self.move_agent(sitting, seat)

    def move_agent(self, sitting: Sitting, seat: int) -> Sitting:
        """The agent thinks outside any transaction, so that nobody else waits for it."""
        played = sitting.played
        if due := played.to_claim:
            return self.claim(sitting.id, seat, played.step, due.points)
        move = self.opponents.agent(sitting.agent).choose(played.view_to_move(seat)[None])
        return self.move(sitting.id, seat, played.step, cards_of(move[0]))

    def finished(self, game_id: str) -> Sitting:
        sitting = self.store.sitting(game_id)
        if not sitting.played.game.over and not sitting.written:
            raise IllegalMove("the game is not finished, so its cards and its seed are still secret")
        return sitting

    @contextlib.contextmanager
    def changing(self, game_id: str) -> Iterator[Sitting]:
        """A game to change. All is saved, with a match's next game if this one ends, or nothing."""
        with self.store.transaction():
            sitting = self.store.sitting(game_id)
            was_over = sitting.played.game.over
            if sitting.written and not was_over:
                raise IllegalMove("this game was written down, and cannot be played on")
            yield sitting
            if sitting.match and sitting.played.game.over and not was_over:
                self._go_on_with(sitting.match, sitting)
            self.store.save(sitting)
        self._tell(sitting.table_id)

    def _go_on_with(self, match: Match, ended: Sitting) -> None:
        record = ended.played.record
        match.add_result(ended.played)
        for person in match.seats.values():
            person.behind = False
        if not match.decided(rules.side_count(record.players)):
            same = record.model_dump(include={"players", "target", "names", "opponent", "muggins"})
            following = _dealt(**same, first_dealer=next_dealer(ended.played))
            following.match, following.number, ended.next_game = match, ended.number + 1, following.id
            self.store.add(following)

    def _tell(self, table_id: str) -> None:
        for listener in self.listeners:
            listener(table_id)


def view_for_hint(sitting: Sitting, seat: int, step: int) -> Row:
    if not sitting.hints:
        raise IllegalMove("this game is being played without hints")
    _check_step(sitting, seat, step)
    return sitting.played.view_to_move(seat)


def _check_step(sitting: Sitting, seat: int, step: int) -> None:
    """Others' discards do not make one's own stale, since everyone throws at once."""
    played, earliest = sitting.played, sitting.played.step
    if played.discarding and seat in played.waiting_for:
        earliest = played.last_deal.step + 1 if played.last_deal else 1
    if sitting.is_behind(seat) or not earliest <= step <= played.step:
        raise StaleMove


def _others(players: int, agent: str) -> list[str]:
    return {2: [seat_name(agent)], 3: ["West", "East"], 4: ["West", "Partner", "East"]}[players]


def _dealt(**fields: Any) -> Sitting:
    seed = fields.get("seed") or secrets.token_hex(16)
    sealed: dict[str, Any] = {
        "started": datetime.now(UTC),
        "seed": seed,
        "seed_hash": hash_of_seed(seed),
        "deals": [],
    }
    played = RecordedGame(validated(Record, {"version": VERSION} | fields | sealed))
    return Sitting(_id_of(played.record), played)


def _id_of(record: Record) -> str:
    """The same for a game and for its export, so that importing one twice counts it once."""
    cards = record.seed_hash if record.started and record.seed_hash else record.as_text()
    return hashlib.sha256(f"{record.started} {record.seat} {cards}".encode()).hexdigest()[:16]
