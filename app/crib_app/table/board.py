"""How a game stands: its pegs, its skunk lines and its result. And the table's way of writing cards."""

from collections.abc import Callable

from crib_env.deck.cards import RANKS, SUIT_SYMBOLS, SUITS
from crib_env.engine import rules
from crib_records.club import games_lost_by
from crib_records.record import Record
from crib_records.replay import RecordedGame
from crib_records.scoresheet import scoresheet
from crib_records.telling import ClubTeller


def card_label(card: int, symbols: bool = True) -> str:
    return rank_label(card // 4) + (SUIT_SYMBOLS if symbols else SUITS)[card % 4]


def rank_label(rank: int) -> str:
    return RANKS[rank].replace("T", "10")


def teller_for(record: Record, viewer: int, label: Callable[[int], str] = card_label) -> ClubTeller:
    return ClubTeller(record.names, record.target, viewer, label)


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


def totals(played: RecordedGame) -> dict[str, int]:
    """For the record's own seat: its lead over the best of the others, and sums over deals played out."""
    seat, players, scores = played.record.seat, played.record.players, played.game.scores
    side, lines = rules.side_of(players, seat), [line for line in scoresheet(played) if line.played_out]
    counts: dict[str, list[int | None]] = {
        "hand": [line.hands[seat].points for line in lines],
        "crib": [line.crib.points for line in lines if line.dealer == seat],
        "play": [line.pegged[side]["play"] for line in lines],
    }
    sums = {
        "spread": scores[seat]
        - max(scores[other] for other in range(players) if rules.side_of(players, other) != side)
    }
    for kind, points in counts.items():
        known = [each for each in points if each is not None]
        sums |= {f"{kind}s": len(known), f"{kind}_points": sum(known)}
    return sums


def pegs(played: RecordedGame) -> list[list[list[int]]]:
    """Each side's two pegs at this deal's start, and after each of its events. The back peg leapfrogs."""
    earlier = [event for turn in played.turns if turn.deal < played.game.deal_number for event in turn.events]
    found = [[[0, 0] for _ in range(rules.side_count(played.game.players))]]
    for event in [*(event for event in earlier if event.points), *played.events]:
        found.append([list(pair) for pair in found[-1]])
        for pair, score in zip(found[-1], event.scores, strict=False):
            if score > max(pair):
                pair[pair.index(min(pair))] = score
    return found[-1 - len(played.events) :]
