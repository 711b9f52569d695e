"""How a game stands: its pegs, its skunk lines and its result. And the table's way of writing cards."""

import functools
from collections.abc import Callable, Sequence

from crib_env.deck.cards import RANKS, SUIT_SYMBOLS, SUITS
from crib_env.engine import rules
from crib_records.club import games_lost_by
from crib_records.record import Record
from crib_records.replay import RecordedGame
from crib_records.scoresheet import scoresheet
from crib_records.telling import ClubTeller


def card_label(card: int, symbols: bool = True) -> str:
    rank, suit = divmod(card, len(SUITS))
    return rank_label(rank) + (SUIT_SYMBOLS if symbols else SUITS)[suit]


def rank_label(rank: int) -> str:
    return RANKS[rank].replace("T", "10")


def teller_for(record: Record, viewer: int, label: Callable[[int], str] = card_label) -> ClubTeller:
    return ClubTeller(record.names, record.target, viewer, label)


@functools.cache
def skunk_lines(target: int) -> list[int]:
    """The highest scores that are skunked and double skunked."""
    holes = reversed(range(target - 1))
    return [hole for hole in holes if rules.games_lost(hole, target) > rules.games_lost(hole + 1, target)]


def outcome(played: RecordedGame, seat: int) -> int | None:
    """1, 2 or 3 for the seat's win, skunk or double skunk; minus that for a loss; None until the end."""
    if not played.game.over:
        return None
    lost = [games_lost_by(played.events[-1], each, played.game.target) for each in range(played.game.players)]
    return -lost[seat] or max(lost)


def filed_under(record: Record) -> str:
    """The opponent's label or, for a game that has none, the opponents' names."""
    own = rules.side_of(record.players, record.seat)
    others = (name for seat, name in enumerate(record.names) if rules.side_of(record.players, seat) != own)
    return record.opponent or " & ".join(others)


def totals(played: RecordedGame, seat: int) -> dict[str, int]:
    """A seat's lead over the best of the other sides, and its sums over the deals that were played out."""
    players = played.record.players
    scores = played.game.scores
    side = rules.side_of(players, seat)
    lines = [line for line in scoresheet(played) if line.played_out]
    counts: dict[str, list[int | None]] = {
        "hand": [line.hands[seat].points for line in lines],
        "crib": [line.crib.points for line in lines if line.dealer == seat],
        "play": [line.pegged[side]["play"] for line in lines],
    }
    best_other = max(scores[other] for other in range(players) if rules.side_of(players, other) != side)
    sums = {"spread": scores[seat] - best_other}
    for kind, points in counts.items():
        known = [each for each in points if each is not None]
        sums |= {f"{kind}s": len(known), f"{kind}_points": sum(known)}
    return sums


def pegs(played: RecordedGame) -> list[list[list[int]]]:
    """Each side's two pegs at this deal's start, and after each of its events."""
    sides = range(rules.side_count(played.game.players))
    if played.record.seed is None:  # A real board's scores stand, whatever the cards came to.
        line = scoresheet(played)[-1]
        return [[[line.before[side], line.scores[side]] for side in sides]] * (1 + len(played.events))
    holes = [[0, 0] for _ in sides]
    deal = played.game.deal_number
    earlier = (event.scores for turn in played.turns if turn.deal < deal for event in turn.events)
    for scores in dict.fromkeys(earlier):
        _leapfrog(holes, scores)
    found = [[list(pair) for pair in holes]]
    for event in played.events:
        _leapfrog(holes, event.scores)
        found.append([list(pair) for pair in holes])
    return found


def _leapfrog(holes: list[list[int]], scores: Sequence[int]) -> None:
    """A side that has scored moves its back peg ahead of its front one."""
    for pair, score in zip(holes, scores, strict=False):
        if score > max(pair):
            pair[pair.index(min(pair))] = score
