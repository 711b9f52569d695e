"""The shuffle for games between people, in which no card that is seen says anything of another.

The environments' mixer is fast, but it can be run backwards. Here the whole seed keys HMAC-SHA256
(RFC 2104).
"""

import hmac
import itertools

from crib_env.engine.bits import rank_of


def shuffled(seed: str, purpose: str) -> list[int]:
    """The deck, top card first, in the order of each card's hash. `purpose` is "deal 1" or "cut 1", say."""
    key = bytes.fromhex(seed)
    return sorted(range(52), key=lambda card: hmac.digest(key, f"{purpose} card {card}".encode(), "sha256"))


def cut_for_deal(seed: str, players: int) -> tuple[int, list[dict[int, int]]]:
    """Who deals first, and the card that each seat cut in each round. Those who tie for low cut again."""
    seats = list(range(players))
    rounds = []
    for number in itertools.count(1):
        cut = dict(zip(seats, shuffled(seed, f"cut {number}"), strict=False))
        rounds.append(cut)
        seats = [seat for seat, card in cut.items() if rank_of(card) == rank_of(min(cut.values()))]
        if len(seats) == 1:
            break
    return seats[0], rounds
