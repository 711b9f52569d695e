"""A game with the people at it, and the match that it is part of."""

from dataclasses import dataclass, field
from typing import Self

from crib_app.table.board import filed_under, outcome
from crib_app.table.opponents import FRIENDS, PEOPLE
from crib_env.engine import rules
from crib_env.errors import BadInput
from crib_records.club import games_lost_by
from crib_records.replay import RecordedGame

OWNER = 1  # the player whose data folder it is


class NoSuchGame(BadInput):
    """The same for a game that is another's as for one that never was."""

    def __init__(self) -> None:
        super().__init__("you have no such game: it may have been deleted, or your seat given to another")


@dataclass
class Seat:
    """A person's seat. Agents have the rest."""

    player: int | None = None  # None until an invitation is accepted
    link: str | None = None  # the hash of that invitation
    behind: bool = False  # still looking at the show, though the next deal is out
    removed: bool = False  # The player has deleted the game from their history.


@dataclass
class Match:
    """What lasts from game to game. A single game that is blind, or has friends, is a match of one."""

    id: str
    best_of: int
    skunks: bool  # count as two games, and double skunks as three
    hints: bool
    blind: bool = False  # Its agent is a secret until it is over.
    over: bool = False  # decided, or called off
    rematch: str | None = None  # the match that the same people went on to
    names: list[str] = field(default_factory=list)  # for its later games, once a seat has changed hands
    results: list[list[int]] = field(default_factory=list)  # for each finished game, the games won by side

    def won(self, sides: int, games: int | None = None) -> list[int]:
        """The games that each side has won, out of the first `games`."""
        return [sum(result[side] for result in self.results[:games]) for side in range(sides)]

    def decided(self, sides: int, games: int | None = None) -> bool:
        return max(self.won(sides, games)) > self.best_of // 2

    def result_of(self, played: RecordedGame) -> list[int]:
        """What a finished game is worth to each side."""
        worth = [outcome(played, side) or 0 for side in range(rules.side_count(played.game.players))]
        return [max(0, games) if self.skunks else int(games > 0) for games in worth]


@dataclass
class StoredGame:
    id: str
    played: RecordedGame
    agent: str  # the label of the agent in the seats that no person has
    people: dict[int, Seat]  # by seat
    match: Match | None = None
    number: int = 1  # of the game in its match
    next_game: str | None = None
    imported: bool = False
    handed_over: bool = False  # A seat changed hands after moves had been made in it.

    @classmethod
    def alone(cls, game_id: str, played: RecordedGame, player: int = OWNER) -> Self:
        """One person's single game, from the record's own seat."""
        return cls(game_id, played, played.record.opponent, {played.record.seat: Seat(player)})

    @property
    def table_id(self) -> str:
        """An id that all the games of a match share."""
        return self.match.id if self.match else self.id

    @property
    def host_seat(self) -> int:
        """The seat of the person who started the game, and so makes its invitations."""
        return self.played.record.seat

    @property
    def names(self) -> list[str]:
        """Who is in each seat now. The record also names anyone who had it earlier in the game."""
        return (self.match and self.match.names) or self.played.record.names

    @property
    def written(self) -> bool:
        """Whether it was played elsewhere, and so has no secrets and no more cards to deal."""
        return self.played.record.seed is None

    @property
    def hints(self) -> bool:
        return self.match is None or self.match.hints or len(self.people) == 1

    @property
    def agents_due(self) -> list[int]:
        if self.written or (self.match and self.match.over):
            return []
        return [seat for seat in self.played.waiting_for if seat not in self.people]

    def seat_of(self, player: int) -> int:
        """Every request for a game comes through here, so nobody reaches one in which they have no seat."""
        for seat, person in self.people.items():
            if person.player == player and not person.removed:
                return seat
        raise NoSuchGame

    def is_behind(self, seat: int) -> bool:
        return not self.played.game.over and seat in self.people and self.people[seat].behind

    def as_seen_by(self, seat: int) -> RecordedGame:
        """The game, or the show before it if that seat has not moved on yet."""
        return (self.played.last_deal if self.is_behind(seat) else None) or self.played

    def filed_under(self, seat: int) -> str:
        """Whom the seat's history has the game against: an agent by its label, or people by their names."""
        record = self.played.record
        if record.opponent != FRIENDS:
            return filed_under(record)
        side = rules.side_of(record.players, seat)
        against = [other for other in range(record.players) if rules.side_of(record.players, other) != side]
        named = [other for other in against if other in self.people] or against
        partners = [other for other in self.people if other != seat and other not in against]
        opponents = " & ".join(sorted(record.names[other] for other in named))
        return PEOPLE + opponents + "".join(f", with {record.names[other]}" for other in partners)

    def resigning_loses_match(self, seat: int) -> bool:
        if self.match is None or self.match.best_of == 1 or self.played.game.over:
            return False
        resigned = self.played.clone()
        resigned.resign(seat)
        result = self.match.result_of(resigned)
        totals = map(sum, zip(self.match.won(len(result)), result, strict=True))
        return max(totals) > self.match.best_of // 2


def next_dealer(played: RecordedGame) -> int:
    """A loser deals first in the next game: the lower of two, or the one whose deal comes sooner."""
    game = played.game
    if played.record.resigned is not None and game.players == 3:
        return played.record.resigned
    win = played.events[-1]
    in_turn = [(game.dealer + places) % game.players for places in range(1, game.players + 1)]
    losers = [seat for seat in in_turn if games_lost_by(win, seat, game.target)]
    return min(losers, key=lambda seat: win.scores[seat])
