"""A game with the people at it, and the match that it is part of."""

from dataclasses import dataclass, field

from crib_app.table.board import outcome
from crib_env.engine import rules
from crib_records.club import games_lost_by
from crib_records.replay import RecordedGame


@dataclass
class Seat:
    """A person's seat. Agents have the rest."""

    link: str | None = None  # the hash of a friend's token
    joined: bool = False
    behind: bool = False  # still looking at the show, though the next deal is out


@dataclass
class Match:
    """What lasts from game to game. A single game with friends is a match of one."""

    id: str
    agent: str  # who takes the seats that no person has
    best_of: int
    skunks: bool  # count as two games, and double skunks as three
    hints: bool
    seats: dict[int, Seat]
    results: list[list[int]] = field(default_factory=list)  # for each finished game, the games won by side

    def won(self, sides: int, games: int | None = None) -> list[int]:
        """By side, in the first `games`."""
        return [sum(result[side] for result in self.results[:games]) for side in range(sides)]

    def decided(self, sides: int, games: int | None = None) -> bool:
        return max(self.won(sides, games)) > self.best_of // 2

    def add_result(self, played: RecordedGame) -> None:
        worth = [outcome(played, side) or 0 for side in range(rules.side_count(played.game.players))]
        self.results.append([max(0, each) if self.skunks else int(each > 0) for each in worth])


@dataclass
class Sitting:
    id: str
    played: RecordedGame
    match: Match | None = None  # None for one person's single game
    number: int = 1  # of the game in its match
    next_game: str | None = None

    @property
    def table_id(self) -> str:
        """The same for all the games of a match."""
        return self.match.id if self.match else self.id

    @property
    def owner(self) -> int:
        return self.played.record.seat

    @property
    def people(self) -> dict[int, Seat]:
        return self.match.seats if self.match else {self.owner: Seat(joined=True)}

    @property
    def agent(self) -> str:
        return self.match.agent if self.match else self.played.record.opponent

    @property
    def written(self) -> bool:
        """It was played elsewhere, so it has no secrets, and no more cards to deal."""
        return self.played.record.seed is None

    @property
    def hints(self) -> bool:
        return self.match is None or self.match.hints or len(self.people) == 1

    @property
    def agents_due(self) -> list[int]:
        return [seat for seat in self.played.waiting_for if seat not in self.people and not self.written]

    def is_behind(self, seat: int) -> bool:
        return not self.played.game.over and seat in self.people and self.people[seat].behind

    def as_seen_by(self, seat: int) -> RecordedGame:
        """The game, or the show before it if that seat has not moved on yet."""
        return (self.played.last_deal if self.is_behind(seat) else None) or self.played


def next_dealer(played: RecordedGame) -> int:
    """A loser deals first in the next game: the lower of two, or the one whose deal comes sooner."""
    game, win = played.game, played.events[-1]
    if played.record.resigned is not None and game.players == 3:
        return played.record.resigned
    in_turn = [(game.dealer + places) % game.players for places in range(1, game.players + 1)]
    return min(
        (seat for seat in in_turn if games_lost_by(win, seat, game.target)), key=win.scores.__getitem__
    )
