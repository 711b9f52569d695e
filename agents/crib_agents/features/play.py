"""Features of each card that could be laid in the pegging."""

from crib_agents.core import options
from crib_agents.core.averages import CLUBS
from crib_agents.core.win_table import WinProbs
from crib_agents.features import scores as score_features
from crib_agents.features.sparse import FIGURES, SLOTS, Floats, Ids, Sizes, Vocabulary, put
from crib_env import layout as at
from crib_env.engine import rules
from crib_env.engine.bits import from_rank, nibble, rank_at, rank_of, suit_of, unsigned
from crib_env.engine.dealing import lowest_card, set_size, unseen_cards
from crib_env.engine.scoring import RankPoints, hand_index, push_rank, rank_pips, suit_points
from crib_env.engine.short_deck import short_ranks
from crib_env.kernels.compiled import inlined, row_function
from crib_env.layout import Row

_ids = Vocabulary(score_features.END)
_STAGE = _ids.block(4, at.MAX_PLAYS)  # places left of the dealer, cards laid
_HELD = _ids.block(13)  # a rank in my hand
_OUT_OF_PLAY = _ids.block(13)  # the starter, and what I have thrown or laid
_LAID_BY = _ids.block(3, 4, 13)  # places to my left, which of their cards, its rank
# A short deck has two players, so it puts the other two seats' ids to its own use.
_SHOWN = _LAID_BY + 4 * 13  # the starter, or how many I held after laying a card; its rank
_UNSEEN = _SHOWN + 4 * 13  # one to four unseen cards, their rank
_LATEST_TWO = _ids.block(13, 13)  # the ranks last laid by the seat that will reply
_OTHER_HAND = _ids.block(3, 5, 2)  # places to my left, cards held, said go
_GO_ROOM = _ids.block(3, 10)  # places to my left, the room that they could not use
_IN_COUNT = _ids.block(3, 13)  # how far back, rank
_COUNT = _ids.block(at.MAX_COUNT)
_NEED_AFTER_SHOW = _ids.block(2, score_features.NEED_BUCKETS)  # dealing or not, my need less my hand
CONTEXT_END = _ids.size
_RANK = _ids.block(2, 4, 13)  # dealing or not, cards held, rank
_NEW_COUNT = _ids.block(5, at.MAX_COUNT + 1)  # the replier's cards, count
_ONTO = _ids.block(13, 14)  # rank, the rank under it
_COPIES = _ids.block(4, 2)  # unseen cards of the rank, another in hand
_NEED_LEFT = _ids.block(2, 7)  # without and with my show
_LEFT_RANK = _ids.block(13, 13)  # rank, a rank still held
_LEFT_REACH = _ids.block(at.MAX_COUNT + 11)  # the count plus a card still held
_REPLY_POINTS = _ids.block(8, 8)  # the reply's points, my answer's
_REPLY_RANK = _ids.block(2, 13)  # dealing or not, a scoring reply
_REPLY_TELL = _ids.block(13, 13)  # a scoring reply, a rank that the replier has laid
SIZE = _ids.size

# An option's figures, as docs/features.md gives them.
NOW, THREAT, ANSWER, LOSES, GO, _NOW_ON_OFFENCE, _THREAT_ON_OFFENCE = range(FIGURES)

_TEN_CARDS = from_rank(CLUBS, 9)


@row_function
def write_play_features(
    view: Row,
    points_table: RankPoints,
    win_probs: WinProbs,
    ids: Ids,
    weights: Floats,
    sizes: Sizes,
    obvious: Floats,
    whole_lists: bool,
) -> None:
    """Write the context and each open option's list, as `sparse.py` lays them out."""
    seat = unsigned(view[at.TURN])
    hand = rules.hand_at(seat)
    history = rules.history_of(view)
    need = view[at.TARGET] - view[at.SCORES + seat]
    own_show = _own_show(view, points_table)
    replier = _replier_of(view)
    size, offence = score_features.put_scores(view, win_probs, own_show, ids[0], weights[0])
    sizes[0] = _put_context(view, history, replier, need - own_show, ids[0], weights[0], size)
    unseen = unseen_cards(view)
    points_now = points_by_rank(history, view[at.COUNT])
    for option in range(view[at.HELD + seat]):
        if options.can_lay(view, option):
            now = nibble(points_now, rank_of(view[hand + option]))
            option_ids = ids[option + 1]
            figures = weights[option + 1]
            for figure in range(FIGURES):
                put(option_ids, figures, figure, figure, 0.0)
            size = SLOTS  # A full list takes nothing more.
            if whole_lists:
                size = _put_card(view, option, history, replier, unseen, option_ids, figures)
                for with_show in range(2):
                    left = need - now - with_show * own_show
                    if left < 7:
                        size = put(option_ids, figures, size, _NEED_LEFT + 7 * with_show + max(left, 0), 1.0)
            size = _put_replies(view, option, history, replier, unseen, option_ids, figures, size)
            figures[NOW] = now / 2
            figures[_NOW_ON_OFFENCE] = now * offence
            figures[_THREAT_ON_OFFENCE] = figures[THREAT] * offence * 2
            sizes[option + 1] = size
            obvious[option] = now


@inlined
@row_function
def _own_show(view: Row, points_table: RankPoints) -> int:
    """What the mover's hand will score in the show."""
    hand = rules.hand_at(view[at.TURN])
    a, b, c, d = view[hand], view[hand + 1], view[hand + 2], view[hand + 3]
    points: int = points_table[hand_index(a, b, c, d) + rank_of(view[at.STARTER])]
    if short_ranks(view):
        return points
    return points + suit_points(a, b, c, d, suit_of(view[at.STARTER]), False)


@inlined
@row_function
def _replier_of(view: Row) -> int:
    """The first opponent to my left who may still play in this count, or NONE."""
    players = view[at.PLAYERS]
    seat = view[at.TURN]
    for places in range(1, players):
        other = rules.seat_after(players, seat, places)
        opponent = rules.side_of(players, other) != rules.side_of(players, seat)
        if opponent and view[at.HELD + other] and not view[at.SAID_GO + other]:
            return other
    return at.NONE


@inlined
@row_function
def _put_context(
    view: Row, history: int, replier: int, need: int, ids: Ids, weights: Floats, size: int
) -> int:
    """Add what all the options share to the context, and return its size. `need` allows for my show."""
    players = view[at.PLAYERS]
    seat = unsigned(view[at.TURN])
    role = rules.places_left(players, view[at.DEALER], seat)
    size = put(ids, weights, size, _STAGE + at.MAX_PLAYS * role + view[at.LAID], 1.0)
    size = put(ids, weights, size, _COUNT + view[at.COUNT], 1.0)
    bucket = score_features.NEED_BUCKETS * (role == 0) + score_features.need_bucket(need)
    size = put(ids, weights, size, _NEED_AFTER_SHOW + bucket, 1.0)
    size = put(ids, weights, size, _OUT_OF_PLAY + rank_of(view[at.STARTER]), 0.5)
    for slot in range(rules.cards_dealt(players)):
        block = _HELD if slot < view[at.HELD + seat] else _OUT_OF_PLAY
        size = put(ids, weights, size, block + rank_of(view[rules.hand_at(seat) + slot]), 0.5)
    for back in range(min(3, view[at.LAID] - view[at.COUNT_START])):
        size = put(ids, weights, size, _IN_COUNT + 13 * back + rank_at(history, back), 1.0)
    for places in range(players - 1):
        other = rules.seat_after(players, seat, places + 1)
        hand = rules.hand_at(other)
        held = unsigned(view[at.HELD + other])
        size = put(ids, weights, size, _OTHER_HAND + (5 * places + held) * 2 + view[at.SAID_GO + other], 1.0)
        if held and view[at.GO_ROOM + other]:
            size = put(ids, weights, size, _GO_ROOM + 10 * places + view[at.GO_ROOM + other], 1.0)
        for slot in range(held, at.KEPT if held else 0):
            rank = rank_of(view[hand + slot])
            size = put(ids, weights, size, _LAID_BY + (4 * places + slot) * 13 + rank, 1.0)
        if other == replier and held <= 2:
            latest = rank_of(view[hand + held])
            before = rank_of(view[hand + held + 1])
            size = put(ids, weights, size, _LATEST_TWO + 13 * latest + before, 0.5)
    if short_ranks(view):
        size = _put_short_deck(view, ids, weights, size)
    return size


@row_function
def _put_short_deck(view: Row, ids: Ids, weights: Floats, size: int) -> int:
    """With few ranks, it matters just which cards are unseen, and which of mine the opponent has seen."""
    seat = view[at.TURN]
    size = put(ids, weights, size, _SHOWN + rank_of(view[at.STARTER]), 1.0)
    for slot in range(view[at.HELD + seat], at.KEPT):
        size = put(ids, weights, size, _SHOWN + 13 * slot + rank_of(view[rules.hand_at(seat) + slot]), 1.0)
    unseen = unseen_cards(view)
    for rank in range(13):
        copies = set_size(nibble(unseen, rank))
        if copies:
            size = put(ids, weights, size, _UNSEEN + 13 * (copies - 1) + rank, 1.0)
    return size


@row_function
def _put_card(
    view: Row, option: int, history: int, replier: int, unseen: int, ids: Ids, weights: Floats
) -> int:
    """Start an option's list with the card laid and the cards left, and return its size."""
    seat = view[at.TURN]
    hand = rules.hand_at(seat)
    held = view[at.HELD + seat]
    rank = rank_of(view[hand + option])
    count = view[at.COUNT] + rank_pips(rank)
    size = put(ids, weights, FIGURES, _RANK + (4 * (seat == view[at.DEALER]) + held - 1) * 13 + rank, 1.0)
    replier_holds = 0 if replier == at.NONE else view[at.HELD + replier]
    size = put(ids, weights, size, _NEW_COUNT + (at.MAX_COUNT + 1) * replier_holds + count, 1.0)
    size = put(ids, weights, size, _ONTO + 14 * rank + nibble(history, 0), 1.0)
    paired = 0
    for slot in range(held):
        if slot != option:
            other = rank_of(view[hand + slot])
            paired |= other == rank
            size = put(ids, weights, size, _LEFT_RANK + 13 * rank + other, 1.0)
            size = put(ids, weights, size, _LEFT_REACH + count + rank_pips(other), 1.0)
    return put(ids, weights, size, _COPIES + 2 * set_size(nibble(unseen, rank)) + paired, 1.0)


@inlined
@row_function
def _put_replies(
    view: Row, option: int, history: int, replier: int, unseen: int, ids: Ids, weights: Floats, size: int
) -> int:
    """Add the scoring replies to an option's list, each weighted by how often a random hand holds it."""
    seat = view[at.TURN]
    rank = rank_of(view[rules.hand_at(seat) + option])
    history = push_rank(history, rank)
    count = view[at.COUNT] + rank_pips(rank)
    room = at.MAX_COUNT - count
    if replier == at.NONE or room == 0:
        weights[GO] = room > 0
        return size
    held = view[at.HELD + replier]
    need = view[at.TARGET] - view[at.SCORES + replier]
    possible = from_rank(unseen, view[at.GO_ROOM + replier])
    pool = set_size(possible)
    if room < 10:
        playable = pool - set_size(from_rank(possible, room))
        weights[GO] = _prob_of_none(playable, pool, held)
    reply_points = points_by_rank(history, count)
    replies = possible & _whole_ranks(reply_points)
    while replies:
        reply = rank_of(lowest_card(replies))
        replies = from_rank(replies, reply + 1)
        scored = nibble(reply_points, reply)
        prob = 1 - _prob_of_none(set_size(nibble(possible, reply)), pool, held)
        answer = _best_answer(view, option, push_rank(history, reply), count + rank_pips(reply))
        threat = prob * scored
        weights[THREAT] += threat
        weights[ANSWER] += prob * answer
        weights[LOSES] += 3 * prob * (scored >= need)
        if size < SLOTS:
            size = put(ids, weights, size, _REPLY_POINTS + 8 * min(scored, 7) + min(answer, 7), 2 * prob)
            size = put(ids, weights, size, _REPLY_RANK + 13 * (seat == view[at.DEALER]) + reply, threat)
            for field in range(rules.hand_at(replier) + held, rules.hand_at(replier) + at.KEPT):
                size = put(ids, weights, size, _REPLY_TELL + 13 * reply + rank_of(view[field]), threat)
    return size


@inlined
@row_function
def points_by_rank(history: int, count: int) -> int:
    """`peg_points` for all 13 ranks at once, a nibble each. A rank that would pass 31 has 0."""
    points = 2 * (_ranks_counting(15 - count) | _ranks_counting(31 - count))
    latest = _rank_bit(history, 0)
    second = _rank_bit(history, 1) & latest
    third = _rank_bit(history, 2) & second
    points += 2 * latest + 4 * second + 6 * third
    # Go back until a rank repeats. A card makes a run of those so far if it fills their gap, or adds an end.
    ranks = latest
    runs = 0
    length = 1
    while length < 3 or (nibble(history, length) != 0) & (ranks != 0):
        earlier = _rank_bit(history, length)
        ranks = (ranks | earlier) * ((earlier & ~ranks != 0) & (ranks != 0))
        length += 1
        lowest = ranks & -ranks
        run = lowest * (CLUBS & ((16 << (4 * length)) - 1))  # one longer than the cards so far
        makers = (run & ~ranks) * (ranks & ~run == 0)
        makers |= (lowest >> 4) * (ranks == run & (run >> 4))
        runs = (runs & ~(15 * makers)) | ((length + 1) * makers)
    return (points + runs) & ((1 << rules.first_too_high(count)) - 1)


@row_function
def _rank_bit(history: int, slot: int) -> int:
    """1 in the nibble of the rank at `slot`, or 0 if the slot is empty."""
    return (1 << (4 * nibble(history, slot))) >> 4


@row_function
def _ranks_counting(pips: int) -> int:
    """1 in the nibble of each rank that adds `pips` to the count."""
    ranks = _TEN_CARDS if pips == 10 else 1 << (4 * ((pips - 1) & 15))
    return ranks * ((pips > 0) & (pips <= 10))


@row_function
def _whole_ranks(by_rank: int) -> int:
    """The set of all cards whose rank's nibble is not 0."""
    any_bit = by_rank | (by_rank >> 2)
    return 15 * ((any_bit | (any_bit >> 1)) & CLUBS)


@inlined
@row_function
def _best_answer(view: Row, option: int, history: int, count: int) -> int:
    """The most that one of my other cards would score on a reply."""
    seat = unsigned(view[at.TURN])
    points = points_by_rank(history, count)
    best = 0
    for slot in range(at.KEPT):
        in_hand = (slot != option) & (slot < view[at.HELD + seat])
        best = max(best, in_hand * nibble(points, rank_of(view[rules.hand_at(seat) + slot])))
    return best


@row_function
def _prob_of_none(wanted: int, pool: int, held: int) -> float:
    """The probability that `held` cards drawn from `pool` include none of the `wanted`."""
    without = 1
    every = 1
    for drawn in range(at.KEPT):  # A loop of a fixed length has no branch to guess wrong.
        without *= max(pool - wanted - drawn, 0) if drawn < held else 1
        every *= max(pool - drawn, 1) if drawn < held else 1
    return without / every
