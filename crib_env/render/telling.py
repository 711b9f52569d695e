"""The words for what happens in a game: for the environments' renders, the terminal and the browser."""

from collections.abc import Callable, Iterable, Sequence

from crib_env.deck.cards import card_text
from crib_env.deck.counting import Count
from crib_env.engine import rules
from crib_env.engine.events import Event


def side_seats(players: int) -> list[list[int]]:
    return [
        [seat for seat in range(players) if rules.side_of(players, seat) == side]
        for side in range(rules.side_count(players))
    ]


class Teller:
    """Tells a game to `viewer`, who is "You", or else to an onlooker."""

    def __init__(
        self,
        names: Sequence[str],
        target: int,
        viewer: int | None = None,
        label: Callable[[int], str] = card_text,
    ) -> None:
        self._names = names
        self._target = target
        self._viewer = viewer
        self._label = label

    def name(self, seat: int) -> str:
        return "You" if seat == self._viewer else self._names[seat]

    def whose(self, seat: int) -> str:
        return "Your" if seat == self._viewer else f"{self.name(seat)}'s"

    def side(self, seats: Iterable[int]) -> str:
        return " & ".join(self.name(seat) for seat in sorted(seats, key=lambda seat: seat != self._viewer))

    def event(self, event: Event) -> str:
        """What happened, with no full stop at the end."""
        seat = event.seat
        does = self._does
        cards = " ".join(map(self._label, event.cards))
        why = f": {reasons(event.scored)}" if event.points else ""
        match event.kind:
            case "discard":
                return does(seat, "discard")
            case "cut":
                return f"{does(seat, 'turn')} up {cards}{why}"
            case "lay":
                return f"{does(seat, 'lay')} {cards}, count {event.count}{why}"
            case "go":
                return f"{does(seat, 'say')} go"
            case "last card":
                return f"{does(seat, 'peg')} {event.points} for the {event.scored.combinations[0].name}"
            case "hand" | "crib":
                return (
                    f"{does(seat, 'show')} {'the crib ' * (event.kind == 'crib')}{cards} for {event.points}"
                )
            case "win":
                return self._result(event)

    def _result(self, win: Event) -> str:
        sentences = []
        lost = [self._games_lost(win, seat) for seat in range(len(win.scores))]
        for seats in sorted(side_seats(len(lost)), key=lambda seats: lost[seats[0]]):
            many = len(seats) > 1 or self._viewer in seats
            worth = lost[seats[0]]
            if not worth:
                sentences.append(f"{self.side(seats)} {'win' if many else 'wins'}")
            elif worth > 1:
                sentences.append(
                    f"{self.side(seats)} {'are' if many else 'is'} {'double ' * (worth > 2)}skunked"
                )
        return ". ".join(sentences)

    def _games_lost(self, win: Event, seat: int) -> int:
        players = len(win.scores)
        if rules.side_of(players, seat) == rules.side_of(players, win.seat):
            return 0
        return int(rules.games_lost(win.scores[seat], self._target))

    def _does(self, seat: int, verb: str) -> str:
        return f"{self.name(seat)} {verb}{'s' * (seat != self._viewer)}"


def reasons(scored: Count) -> str:
    return " and ".join(f"{found.name} for {found.points}" for found in scored.combinations)
