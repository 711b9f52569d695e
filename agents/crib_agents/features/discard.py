"""Features of each way to discard."""

import numpy as np

from crib_agents.core import options
from crib_agents.core.averages import CLUBS, CRIB_SCALE, CribTotals
from crib_agents.core.win_table import WinProbs
from crib_agents.features import scores as score_features
from crib_agents.features.sparse import FIGURES, Floats, Ids, Sizes, Vocabulary, put
from crib_env import layout as at
from crib_env.engine import rules
from crib_env.engine.dealing import DECK, lowest_card, set_size
from crib_env.engine.scoring import RankPoints, hand_index, rank_pips, suit_points
from crib_env.kernels.compiled import row_function
from crib_env.layout import Row

_SCORES = 30
_ids = Vocabulary(score_features.END)
_ROLE = _ids.block(4)
CONTEXT_END = _ids.size
_THROWN = _ids.block(2, 13, 14)  # whose crib, two ranks (the second 13 for none)
_SUITED = _ids.block(2)
_KEPT = _ids.block(2, 13)
_KEPT_TOGETHER = _ids.block(2, 13, 13)
_KEPT_PIPS = _ids.block(21)
_SCORE = _ids.block(17)  # weighted by its chance
SIZE = _ids.size

_FEWEST_STARTERS = 52 - at.MAX_DEALT
# By how many starters there are, the chance of so many of them. The networks were trained on running sums.
_SHARES = np.zeros((2, _FEWEST_STARTERS + 2), np.float32)
for _ways in range(_FEWEST_STARTERS + 1):
    _SHARES[:, _ways + 1] = _SHARES[:, _ways] + 1 / (_FEWEST_STARTERS + np.arange(2))


@row_function
def write_discard_features(
    view: Row,
    points: RankPoints,
    cribs: CribTotals,
    table: WinProbs,
    ids: Ids,
    weights: Floats,
    sizes: Sizes,
    obvious: Floats,
    whole_lists: bool,
) -> None:
    players, seat = view[at.PLAYERS], view[at.TURN]
    size, stance = score_features.put_standing(view, table, score_features.USUAL_HAND, ids[0], weights[0])
    sizes[0] = put(ids[0], weights[0], size, _ROLE + rules.places_left(players, view[at.DEALER], seat), 1.0)
    own_crib = int(rules.side_of(players, seat) == rules.side_of(players, view[at.DEALER]))
    dealt, need = options.dealt_cards(view), view[at.TARGET] - view[at.SCORES + seat]
    for option in range(options.option_count(view)):
        first, second = options.thrown_cards(view, dealt, option)
        if options.can_throw(view, first, second):
            kept = options.kept_cards(dealt, first, second)
            option_ids, figures = ids[option + 1], weights[option + 1]
            size, average = _put_hand(points, kept, DECK & ~dealt, need, option_ids, figures)
            crib = cribs[first, second] / CRIB_SCALE
            figures[0] = (average - 7) / 3
            figures[1] = (crib - 4.7) * (2 * own_crib - 1)
            figures[2] = figures[0] * stance * 3
            obvious[option] = average + crib * (2 * own_crib - 1)
            if whole_lists:
                size = _put_cards(kept, first, second, own_crib, option_ids, figures, size)
            sizes[option + 1] = size


@row_function
def _put_hand(
    points: RankPoints, kept: tuple[int, int, int, int], starters: int, need: int, ids: Ids, weights: Floats
) -> tuple[int, float]:
    """The hand's distribution over the starters. Returns the list's size and the average."""
    a, b, c, d = kept
    # The list's own free slots serve to tally the scores; each is read before it is overwritten.
    for slot in range(FIGURES + _SCORES):
        ids[slot] = slot * (slot < FIGURES)
    for figure in range(FIGURES):
        weights[figure] = 0
    index, left, scores = hand_index(a, b, c, d), starters, 0
    while left:  # Suits that add the same points go together, and mostly that is all four.
        added, alike = suit_points(a, b, c, d, lowest_card(left) & 3, False), 0
        for suit in range(4):
            alike |= (CLUBS << suit) * (suit_points(a, b, c, d, suit, False) == added)
        for rank in range(13):
            score, ways = added + points[index + rank], set_size((left & alike) >> 4 * rank & 15)
            ids[FIGURES + score] += ways
            scores |= int(ways > 0) << score
        left &= ~alike
    size, average, shares = FIGURES, 0.0, _SHARES[set_size(starters) - _FEWEST_STARTERS]
    while scores:
        score = lowest_card(scores)
        scores &= scores - 1
        chance = shares[ids[FIGURES + score]] + 0.0
        average += score * chance
        if score + 6 >= need:
            for figure in range(4):  # Counts out with 0, 1, 3 or 6 points pegged.
                weights[3 + figure] += 2 * chance * (score + figure * (figure + 1) // 2 >= need)
        size = put(ids, weights, size, _SCORE + min(score, 16), chance)
    return size, average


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
    other = 13 if second == at.NONE else second >> 2
    size = put(ids, weights, size, _THROWN + (13 * own_crib + (first >> 2)) * 14 + other, 1.0)
    if second != at.NONE and (first ^ second) & 3 == 0:
        size = put(ids, weights, size, _SUITED + own_crib, 1.0)
    pips = 0
    for card in kept:
        rank = 13 * own_crib + (card >> 2)
        pips += rank_pips(card >> 2)
        size = put(ids, weights, size, _KEPT + rank, 1.0)
        for higher in kept:
            if higher > card:
                size = put(ids, weights, size, _KEPT_TOGETHER + 13 * rank + (higher >> 2), 0.5)
    return put(ids, weights, size, _KEPT_PIPS + pips // 2, 1.0)
