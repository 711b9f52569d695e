"""The rules that only people need: muggins and resigning. The environments know nothing of them."""

from dataclasses import dataclass, replace

from crib_env import layout as at
from crib_env.deck.counting import Combination, Count, score_hand
from crib_env.engine import reading, rules
from crib_env.engine.events import Event
from crib_env.layout import Row

MAX_CLAIM = 29
_NO_SCORE = Count(())


@dataclass(frozen=True)
class Claim(Event):
    """A hand or crib under muggins. `scored` is its true count, and `scores` are after both have pegged."""

    claimed: int
    taker: int | None  # the opponent who pegged for a wrong claim

    @property
    def pegged(self) -> int:
        """What the claimant pegged."""
        return min(self.claimed, self.points)

    @property
    def penalty(self) -> int:
        """What the taker pegged."""
        return 0 if self.taker is None else abs(self.claimed - self.points)


@dataclass(frozen=True)
class Resignation(Event):
    """A win for `seat`, because the seat `resigned` gave up."""

    resigned: int


def win_for(seat: int, state: Row) -> Event:
    return Event("win", seat, (), _NO_SCORE, tuple(reading.scores(state)), 0)


def count_of(state: Row, turn: int) -> Event:
    """The show's count number `turn`, in full, with nothing pegged for it."""
    cards = tuple(sorted(map(int, rules.shown_cards(state, turn))))
    is_crib = turn == int(state[at.PLAYERS])
    scored = score_hand(cards, int(state[at.STARTER]), is_crib)
    seat = int(rules.shown_by(state, turn))
    return Event("crib" if is_crib else "hand", seat, cards, scored, tuple(reading.scores(state)), 0)


def uncounted(state: Row) -> list[Event]:
    """The hands and the crib that are still to be counted, or that never were. None before the cut."""
    players = int(state[at.PLAYERS])
    if state[at.HELD : at.HELD + players].max() > at.KEPT:
        return []
    return [count_of(state, turn) for turn in range(state[at.SHOWN], players + 1)]


def claim(state: Row, claimed: int, penalise_excess: bool) -> list[Event]:
    """Peg the show's next count under muggins.

    The next opponent to the left pegs what a claim missed. With `penalise_excess`, that opponent also pegs
    what it claimed too much, as under the American Cribbage Congress's rule 8.4.
    """
    due = count_of(state, int(state[at.SHOWN]))
    won = _peg_count(state, due.seat, min(claimed, due.points))
    taker = None
    if not won and (claimed < due.points or (claimed > due.points and penalise_excess)):
        taker = int(rules.seat_after(int(state[at.PLAYERS]), due.seat, 1))
        won = rules.peg(state, taker, abs(claimed - due.points))
    scores = tuple(reading.scores(state))
    events: list[Event] = [Claim(due.kind, due.seat, due.cards, due.scored, scores, 0, claimed, taker)]
    if won:
        events.append(win_for(due.seat if taker is None else taker, state))
    return events


def peg_as_noted(state: Row, points: int) -> list[Event]:
    """Peg the show's next count at the total that somebody noted, whatever its cards come to."""
    due = count_of(state, int(state[at.SHOWN]))
    if points != due.points:
        due = replace(due, scored=Count((Combination("the noted count", (), points),)))
    won = _peg_count(state, due.seat, points)
    events = [replace(due, scores=tuple(reading.scores(state)))]
    if won:
        events.append(win_for(due.seat, state))
    return events


def _peg_count(state: Row, seat: int, points: int) -> bool:
    """Move the show on by one count, and say whether its points end the game."""
    turn = int(state[at.SHOWN])
    state[at.SHOWN] = turn + 1
    state[at.SHOW_POINTS + turn] = points
    if turn == state[at.PLAYERS]:
        state[at.PHASE] = at.DEAL_OVER
    return bool(rules.peg(state, seat, points))


def resign(state: Row, seat: int) -> Resignation:
    """End the game. Of two other sides the leader wins, or on a tie the one to the left."""
    players = int(state[at.PLAYERS])
    scores = tuple(reading.scores(state))
    others = [(seat + places) % players for places in range(1, rules.side_count(players))]
    state[at.PHASE] = at.GAME_OVER
    return Resignation("win", max(others, key=scores.__getitem__), (), _NO_SCORE, scores, 0, seat)


def games_lost_by(win: Event, seat: int, target: int) -> int:
    """0 for a win, 1 for a loss, and more for a skunk. Nobody is skunked by another side's resigning."""
    side = [rules.side_of(len(win.scores), each) for each in range(len(win.scores))]
    if side[seat] == side[win.seat]:
        return 0
    if isinstance(win, Resignation) and side[seat] != side[win.resigned]:
        return 1
    return int(rules.games_lost(win.scores[seat], target))
