"""The rules that only people need: muggins and resigning. The environments know nothing of them."""

from dataclasses import dataclass

from crib_env import layout as at
from crib_env.deck.counting import Count, score_hand
from crib_env.engine import reading, rules
from crib_env.engine.events import Event
from crib_env.layout import Row

MAX_CLAIM = 29


@dataclass(frozen=True)
class Claim(Event):
    """A hand or crib under muggins. `scored` is its true count, and `scores` are after both have pegged."""

    claimed: int
    taker: int | None  # who pegged what the claim missed


@dataclass(frozen=True)
class Resignation(Event):
    """A win for `seat`."""

    resigned: int


def count_of(state: Row, turn: int) -> Event:
    """The show's count number `turn`, in full, with nothing pegged for it."""
    cards, crib = tuple(sorted(map(int, rules.shown_cards(state, turn)))), turn == int(state[at.PLAYERS])
    scored = score_hand(cards, int(state[at.STARTER]), crib)
    seat, scores = int(rules.shown_by(state, turn)), tuple(reading.scores(state))
    return Event("crib" if crib else "hand", seat, cards, scored, scores, 0)


def uncounted(state: Row) -> list[Event]:
    """The hands and the crib that are still to be counted, or that never were. None before the cut."""
    players = int(state[at.PLAYERS])
    if state[at.HELD : at.HELD + players].max() > at.KEPT:
        return []
    return [count_of(state, turn) for turn in range(state[at.SHOWN], players + 1)]


def claim(state: Row, claimed: int) -> list[Event]:
    """Peg the show's next count under muggins."""
    players, turn = int(state[at.PLAYERS]), int(state[at.SHOWN])
    due, taker = count_of(state, turn), None
    state[at.SHOWN] += 1
    state[at.SHOW_POINTS + turn] = pegged = min(claimed, due.points)
    won = rules.peg(state, due.seat, pegged)
    if not won and pegged < due.points:
        taker = int(rules.seat_after(players, due.seat, 1))
        won = rules.peg(state, taker, due.points - pegged)
    if not won and turn == players:
        state[at.PHASE] = at.DEAL_OVER
    scores = tuple(reading.scores(state))
    win = Event("win", due.seat if taker is None else taker, (), Count(()), scores, 0)
    return [Claim(due.kind, due.seat, due.cards, due.scored, scores, 0, claimed, taker), *[win] * bool(won)]


def resign(state: Row, seat: int) -> Resignation:
    """End the game. Of two other sides the leader wins, or on a tie the one to the left."""
    players, scores = int(state[at.PLAYERS]), tuple(reading.scores(state))
    others = [(seat + places) % players for places in range(1, rules.side_count(players))]
    state[at.PHASE] = at.GAME_OVER
    return Resignation("win", max(others, key=scores.__getitem__), (), Count(()), scores, 0, seat)


def games_lost_by(win: Event, seat: int, target: int) -> int:
    """0 for a win, 1 for a loss, and more for a skunk. Nobody is skunked by another side's resigning."""
    side = [rules.side_of(len(win.scores), each) for each in range(len(win.scores))]
    if side[seat] == side[win.seat]:
        return 0
    if isinstance(win, Resignation) and side[seat] != side[win.resigned]:
        return 1
    return int(rules.games_lost(win.scores[seat], target))
