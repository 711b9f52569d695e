"""The compiled side of `meter`. Each call of a kernel handles one deal of one sequence of deals."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from crib_agents.core.win_table import LEDGER_STEPS, Ledger, WinProbs, order_of, pick, value_after_ledger
from crib_env import layout as at
from crib_env.engine import dealing, rules
from crib_env.engine.scoring import RankPoints, hand_points
from crib_env.kernels.compiled import Kernel, row_function
from crib_env.kernels.rng import below, mix
from crib_env.layout import Row, Rows
from crib_training.arena.referee import NOTED_SCORES, Notes, noted_crib

Needs: TypeAlias = tuple[int, int, int]
Numbers: TypeAlias = NDArray[np.int64]

CARDS, CUT, KINDS = range(3)
DRAWS = 128


@Kernel
def deal_again(i: int, sequences: Numbers, numbers: Numbers, players: int, key: int, states: Rows) -> None:
    """A sequence's deal as it was dealt, but at the start of a game to 121."""
    game_key = mix(key, sequences[i])
    dealing.start_game(states[i], players, 121, game_key)
    dealing.deal(states[i], (states[i, at.DEALER] + numbers[i]) % players, mix(game_key, numbers[i]))


@Kernel
def weigh_luck(
    i: int,
    sequences: Numbers,
    numbers: Numbers,
    replays: Rows,
    ledgers: Ledger,
    first: int,
    sharing: int,
    deals: NDArray[np.int32],
    notes: Notes,
    target: int,
    pool: Ledger,
    key: int,
    table: WinProbs,
    points: RankPoints,
    luck: NDArray[np.float64],
) -> None:
    """Add the agent's luck of each kind to `luck[i]`, over the games that share the deal.

    This spoils `ledgers[i]`."""
    replay = replays[i]
    ledger = ledgers[i]
    key = mix(mix(key, sequences[i]), numbers[i])
    players = replay[at.PLAYERS]
    dealer = replay[at.DEALER]
    sides = rules.side_count(players)
    for kind in range(KINDS):
        for game in range((sequences[i] - first) * sharing, (sequences[i] - first + 1) * sharing):
            if numbers[i] < deals[game]:
                note = notes[game, numbers[i]]
                order = order_of(players, dealer, game % sides)
                needs = _needs(note, players, dealer, target)
                if kind == CARDS:
                    luck[i, CARDS] += _luck_of_cards(ledger, pool, key, table, needs, order)
                else:
                    # The replay's own pegging would not do here, since it depends on the starter.
                    usual = pool[below(key, len(pool))]
                    luck[i, CUT] += _luck_of_cut(replay, note, usual, ledger, points, table, needs, order)


@row_function
def _needs(note: Notes, players: int, dealer: int, target: int) -> Needs:
    return (
        target - note[NOTED_SCORES + (dealer + 1) % players],
        target - note[NOTED_SCORES + (dealer + 2) % players],
        target - note[NOTED_SCORES + (dealer + 3) % players],
    )


@row_function
def _win_prob(table: WinProbs, ledger: Ledger, needs: Needs, order: int) -> float:
    return pick(value_after_ledger(table, 0, ledger, needs[0], needs[1], needs[2]), order)


@row_function
def _luck_of_cards(
    ledger: Ledger, pool: Ledger, key: int, table: WinProbs, needs: Needs, order: int
) -> float:
    usual = 0.0
    for draw in range(DRAWS):
        usual += _win_prob(table, pool[below(mix(key, draw), len(pool))], needs, order)
    return _win_prob(table, ledger, needs, order) - usual / DRAWS


@row_function
def _luck_of_cut(
    replay: Row,
    note: Notes,
    usual: Ledger,
    scratch: Ledger,
    points: RankPoints,
    table: WinProbs,
    needs: Needs,
    order: int,
) -> float:
    """What this starter, against all that could have been cut, did for the discards that were really made."""
    a, b, c, d = rules.shown_cards(replay, replay[at.PLAYERS])
    replayed = (1 << a) | (1 << b) | (1 << c) | (1 << d)
    real = noted_crib(note)
    if real == replayed:
        return 0.0
    for step in range(LEDGER_STEPS):
        for side in range(3):
            scratch[step, side] = usual[step, side]
    starters = dealing.unseen_cards(replay) | 1 << replay[at.STARTER]
    luck = 0.0
    share = 1 / dealing.set_size(starters)
    while starters:
        starter = dealing.lowest_card(starters)
        starters &= starters - 1
        _write_show(replay, real, starter, points, scratch)
        gain = _win_prob(table, scratch, needs, order)
        _write_show(replay, replayed, starter, points, scratch)
        gain -= _win_prob(table, scratch, needs, order)
        luck += gain * ((starter == replay[at.STARTER]) - share)
    return luck


@row_function
def _write_show(replay: Row, crib: int, starter: int, points: RankPoints, ledger: Ledger) -> None:
    """Replace the ledger's show with that of the replay's cards, had these gone to the crib."""
    players = replay[at.PLAYERS]
    first_step = 1 + players * at.KEPT
    for step in range(first_step, LEDGER_STEPS):
        for side in range(3):
            ledger[step, side] = ledger[step - 1, side]
        if step - first_step <= players:
            seat = rules.shown_by(replay, step - first_step)
            is_crib = step - first_step == players
            dealt = 0
            for slot in range(rules.cards_dealt(players)):
                dealt |= 1 << replay[rules.hand_at(seat) + slot]
            scored = _points_of(points, crib if is_crib else dealt & ~crib, starter, is_crib)
            ledger[step, order_of(players, replay[at.DEALER], seat)] += scored


@row_function
def _points_of(points: RankPoints, cards: int, starter: int, is_crib: bool) -> int:
    second = cards & (cards - 1)
    third = second & (second - 1)
    a, b = dealing.lowest_card(cards), dealing.lowest_card(second)
    c, d = dealing.lowest_card(third), dealing.lowest_card(third & (third - 1))
    return hand_points(points, a, b, c, d, starter, is_crib)
