"""Features of each way to discard."""

import numpy as np

from crib_agents.core import options
from crib_agents.core.averages import CLUBS, CRIB_SCALE, CribTotals
from crib_agents.core.win_table import WinProbs
from crib_agents.features import scores as score_features
from crib_agents.features.sparse import FIGURES, Floats, Ids, Sizes, Vocabulary, put
from crib_env import layout as at
from crib_env.deck.cards import JACK
from crib_env.engine import rules
from crib_env.engine.bits import nibble, of_rank, rank_of, suit_of, unsigned
from crib_env.engine.dealing import deck_of, lowest_card, set_size
from crib_env.engine.scoring import RankPoints, hand_index, rank_pips, suit_points
from crib_env.engine.short_deck import short_ranks
from crib_env.kernels.compiled import inlined, row_function
from crib_env.layout import Row

_ids = Vocabulary(score_features.END)
_ROLE = _ids.block(4)  # places left of the dealer
CONTEXT_END = _ids.size
_THROWN = _ids.block(2, 13, 14)  # whose crib, two ranks (the second 13 for none)
_SUITED = _ids.block(2)  # whose crib, if the two cards thrown are of one suit
_KEPT = _ids.block(2, 13)  # whose crib, a rank kept
_KEPT_TOGETHER = _ids.block(2, 13, 13)  # whose crib, two ranks kept
_KEPT_PIPS = _ids.block(21)  # half of what the cards kept add up to
_SCORE = _ids.block(17)  # what the hand may score, weighted by its probability
SIZE = _ids.size

# An option's figures, as docs/features.md gives them. Four start at _COUNTS_OUT.
_HAND, _CRIB, _HAND_ON_OFFENCE, _COUNTS_OUT = range(4)
_PEGGED_FIRST = (0, 1, 3, 6)
_SCORES = 30  # A hand scores from 0 to 29.

# _SHARES[n, k] is k / n, for up to 47 starters. It is a running sum, as the networks were trained on those.
_SHARES = np.zeros((48, 48), np.float32)
for _ways in range(1, 48):
    _SHARES[1:, _ways] = _SHARES[1:, _ways - 1] + 1 / np.arange(1, 48)
# The same in fixed point, which holds them exactly. Integers can be added up in any order, so all at once.
_ONE = 1 << 29
_FIXED_SHARES = (_SHARES.astype(np.float64) * _ONE).astype(np.int64)


@row_function
def write_discard_features(
    view: Row,
    points_table: RankPoints,
    cribs: CribTotals,
    win_probs: WinProbs,
    ids: Ids,
    weights: Floats,
    sizes: Sizes,
    obvious: Floats,
    whole_lists: bool,
) -> None:
    """Write the context and each open option's list, as `sparse.py` lays them out."""
    players = view[at.PLAYERS]
    seat = view[at.TURN]
    size, offence = score_features.put_scores(view, win_probs, score_features.USUAL_HAND, ids[0], weights[0])
    sizes[0] = put(ids[0], weights[0], size, _ROLE + rules.places_left(players, view[at.DEALER], seat), 1.0)
    own_crib = int(rules.side_of(players, seat) == rules.side_of(players, view[at.DEALER]))
    crib_sign = 2 * own_crib - 1
    need = view[at.TARGET] - view[at.SCORES + seat]
    dealt = options.dealt_cards(view)
    starters = deck_of(view) & ~dealt
    has_suits = short_ranks(view) == 0
    # The figures alone need only the scores that could count out.
    least_listed = 0 if whole_lists else max(need - _PEGGED_FIRST[-1], 0)
    for option in range(options.option_count(view)):
        first, second = options.thrown_cards(view, dealt, option)
        if options.can_throw(view, first, second):
            kept = options.kept_cards(dealt, first, second)
            option_ids = ids[option + 1]
            figures = weights[option + 1]
            _tally_scores(points_table, kept, starters, has_suits, option_ids)
            average = _average_score(set_size(starters), option_ids)
            size = _put_scores(least_listed, set_size(starters), need, option_ids, figures)
            crib = cribs[first, second] / CRIB_SCALE
            figures[_HAND] = (average - 7) / 3
            figures[_CRIB] = (crib - 4.7) * crib_sign
            figures[_HAND_ON_OFFENCE] = figures[_HAND] * offence * 3
            obvious[option] = average + crib * crib_sign
            if whole_lists:
                size = _put_cards(kept, first, second, own_crib, option_ids, figures, size)
            sizes[option + 1] = size


@inlined
@row_function
def _tally_scores(
    points_table: RankPoints, kept: tuple[int, int, int, int], starters: int, has_suits: bool, ids: Ids
) -> None:
    """Count in `ids[FIGURES + score]` the starters that give each score."""
    a, b, c, d = kept
    for slot in range(FIGURES + _SCORES):
        ids[slot] = 0
    index = hand_index(a, b, c, d)
    cards = (1 << a) | (1 << b) | (1 << c) | (1 << d)
    flush = cards & (CLUBS << suit_of(a)) == cards
    if has_suits & (flush | (of_rank(cards, JACK) != 0)):
        for suit in range(4):
            added = suit_points(a, b, c, d, suit, False)
            _tally_ranks(points_table, index, added, (starters >> suit) & CLUBS, ids)
    else:
        _tally_ranks(points_table, index, 0, _copies_by_rank(starters), ids)


@inlined
@row_function
def _tally_ranks(points_table: RankPoints, index: int, added: int, copies: int, ids: Ids) -> None:
    """Tally starters that add the same points by suit. `copies` has a nibble for how many each rank has."""
    for rank in range(13):
        score = added + points_table[np.uint32(index) + rank]
        ids[FIGURES + unsigned(score)] += nibble(copies, rank)


@row_function
def _copies_by_rank(cards: int) -> int:
    """How many cards of each rank a set has, a nibble each: the first two steps of `set_size`."""
    pairs = cards - ((cards >> 1) & 0x5555555555555555)
    return (pairs & 0x3333333333333333) + ((pairs >> 2) & 0x3333333333333333)


@inlined
@row_function
def _average_score(starters: int, ids: Ids) -> float:
    """The mean of a tally."""
    total = 0
    for score in range(_SCORES):
        total += score * _FIXED_SHARES[starters, unsigned(ids[FIGURES + score])]
    return total / _ONE


@inlined
@row_function
def _put_scores(least: int, starters: int, need: int, ids: Ids, weights: Floats) -> int:
    """Turn the tally into a list of the hand's scores from `least` up, and return its size.

    The list grows over the tally, but never passes the score that is being read.
    """
    for figure in range(FIGURES):
        ids[figure] = figure
        weights[figure] = 0
    size = FIGURES
    scores = 0  # a bit for each
    if least < _SCORES:
        for score in range(_SCORES):
            scores |= int((ids[FIGURES + score] > 0) & (score >= least)) << score
    while scores:
        score = lowest_card(scores)
        scores &= scores - 1
        prob = _SHARES[starters, unsigned(ids[FIGURES + score])] + 0.0  # as a float64
        if score + _PEGGED_FIRST[-1] >= need:
            for figure, pegged in enumerate(_PEGGED_FIRST):
                weights[_COUNTS_OUT + figure] += 2 * prob * (score + pegged >= need)
        size = put(ids, weights, size, _SCORE + min(score, 16), prob)
    return size


@row_function
def _put_cards(
    kept: tuple[int, int, int, int],
    first: int,
    second: int,
    own_crib: int,
    ids: Ids,
    weights: Floats,
    size: int,
) -> int:
    """Add the ranks thrown and kept to an option's list, and return its size."""
    other = 13 if second == at.NONE else rank_of(second)
    size = put(ids, weights, size, _THROWN + (13 * own_crib + rank_of(first)) * 14 + other, 1.0)
    if second != at.NONE and suit_of(first) == suit_of(second):
        size = put(ids, weights, size, _SUITED + own_crib, 1.0)
    pips = 0
    for card in kept:
        crib_and_rank = 13 * own_crib + rank_of(card)
        pips += rank_pips(rank_of(card))
        size = put(ids, weights, size, _KEPT + crib_and_rank, 1.0)
        for higher in kept:
            if higher > card:
                size = put(ids, weights, size, _KEPT_TOGETHER + 13 * crib_and_rank + rank_of(higher), 0.5)
    return put(ids, weights, size, _KEPT_PIPS + pips // 2, 1.0)
