"""The words for what happens at the table, from the side of the person whose game it is."""

from collections.abc import Callable, Iterable

from crib_env.deck.cards import RANKS, SUIT_SYMBOLS, SUITS
from crib_env.deck.counting import Count
from crib_env.engine import rules
from crib_env.engine.events import Event
from crib_env.formats.record import Record
from crib_env.formats.replay import RecordedGame


def card_label(card: int, symbols: bool = True) -> str:
    return rank_label(card // 4) + (SUIT_SYMBOLS if symbols else SUITS)[card % 4]


def rank_label(rank: int) -> str:
    return RANKS[rank].replace("T", "10")


def side_seats(players: int) -> list[list[int]]:
    return [
        [seat for seat in range(players) if rules.side_of(players, seat) == side]
        for side in range(rules.side_count(players))
    ]


def skunk_lines(target: int) -> list[int]:
    """The highest scores that are skunked and double skunked."""
    holes = reversed(range(target - 1))
    return [hole for hole in holes if rules.games_lost(hole, target) > rules.games_lost(hole + 1, target)]


def outcome(played: RecordedGame) -> int | None:
    """1, 2 or 3 for the person's win, skunk or double skunk; minus that for a loss; None until the end."""
    if not played.game.over:
        return None
    scores, target = played.game.scores, played.game.target
    own = scores[played.record.seat]
    return int(rules.games_lost(min(scores), target) if own == target else -rules.games_lost(own, target))


def pegs(played: RecordedGame) -> list[list[list[int]]]:
    """Each side's two pegs at this deal's start, and after each of its events. The back peg leapfrogs."""
    standing = [[0, 0] for _ in side_seats(played.game.players)]
    found = [standing]
    for turn in played.turns:
        for event in turn.events:
            standing = [list(pair) for pair in standing]
            for pair, score in zip(standing, event.scores, strict=False):
                if score > max(pair):
                    pair[pair.index(min(pair))] = score
            found = [*found, standing] if turn.deal == played.game.deal_number else [standing]
    return found


class Teller:
    def __init__(self, record: Record, label: Callable[[int], str] = card_label) -> None:
        self._record, self._label = record, label

    def name(self, seat: int) -> str:
        return "You" if seat == self._record.seat else self._record.names[seat]

    def whose(self, seat: int) -> str:
        return "Your" if seat == self._record.seat else f"{self.name(seat)}'s"

    def side(self, seats: Iterable[int]) -> str:
        return " & ".join(
            self.name(seat) for seat in sorted(seats, key=lambda seat: seat != self._record.seat)
        )

    def event(self, event: Event) -> str:
        does = self._does
        match event.kind:
            case "discard":
                return f"{does(event.seat, 'discard')}."
            case "cut":
                heels = f" {does(event.seat, 'peg')} {event.points} for his heels." if event.points else ""
                return f"The starter is {self._label(event.cards[0])}.{heels}"
            case "lay":
                laid = f"{does(event.seat, 'lay')} {self._label(event.cards[0])}"
                return f"{laid}: {reasons(event.scored)}." if event.points else f"{laid}: {event.count}."
            case "go":
                return f"{does(event.seat, 'say')} go."
            case "last card":
                return (
                    f"{does(event.seat, 'peg')} {event.points} for the {event.scored.combinations[0].name}."
                )
            case "hand" | "crib":
                return f"{self.whose(event.seat)} {event.kind}: {event.scored}."
            case "win":
                return self._result(event)

    def _result(self, win: Event) -> str:
        target, sentences = self._record.target, []
        for seats in sorted(side_seats(self._record.players), key=lambda seats: -win.scores[seats[0]]):
            many, score = len(seats) > 1 or self._record.seat in seats, win.scores[seats[0]]
            if score == target:
                sentences.append(f"{self.side(seats)} {'win' if many else 'wins'}.")
            elif (worth := rules.games_lost(score, target)) > 1:
                skunked = "skunked" if worth == 2 else "double skunked"
                sentences.append(f"{self.side(seats)} {'are' if many else 'is'} {skunked}.")
        return " ".join(sentences)

    def _does(self, seat: int, verb: str) -> str:
        return f"{self.name(seat)} {verb}{'s' * (seat != self._record.seat)}"


def reasons(scored: Count) -> str:
    return " and ".join(f"{found.name} for {found.points}" for found in scored.combinations)
