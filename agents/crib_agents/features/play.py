"""Features of each card that could be laid."""

from crib_agents.core import options
from crib_agents.core.win_table import WinProbs
from crib_agents.features import scores as score_features
from crib_agents.features.sparse import FIGURES, SLOTS, Floats, Ids, Sizes, Vocabulary, put
from crib_env import layout as at
from crib_env.engine import rules
from crib_env.engine.dealing import set_size, unseen_cards
from crib_env.engine.scoring import RankPoints, hand_points, peg_points, push_rank, rank_pips
from crib_env.kernels.compiled import row_function
from crib_env.layout import Row

_ids = Vocabulary(score_features.END)
_STAGE = _ids.block(4, at.MAX_PLAYS)  # places left of the dealer, cards laid
_HELD = _ids.block(13)
_OUT_OF_PLAY = _ids.block(13)  # the starter, and what I have thrown or laid
_LAID_BY = _ids.block(3, 4, 13)  # places to my left, which of their cards, its rank
_LATEST_TWO = _ids.block(13, 13)  # of the seat that will reply
_OTHER_HAND = _ids.block(3, 5, 2)  # places to my left, cards held, said go
_GO_ROOM = _ids.block(3, 10)
_IN_COUNT = _ids.block(3, 13)  # how far back, rank
_COUNT = _ids.block(at.MAX_COUNT)
_NEED_AFTER_SHOW = _ids.block(2, score_features.NEED_BUCKETS)
CONTEXT_END = _ids.size
_RANK = _ids.block(2, 4, 13)  # dealing or not, cards held, rank
_NEW_COUNT = _ids.block(5, at.MAX_COUNT + 1)  # the replier's cards, count
_ONTO = _ids.block(13, 14)  # rank, the rank under it
_COPIES = _ids.block(4, 2)  # unseen cards of the rank, another in hand
_NEED_LEFT = _ids.block(2, 7)  # without and with my show
_LEFT_RANK = _ids.block(13, 13)  # rank, a rank still held
_LEFT_REACH = _ids.block(at.MAX_COUNT + 11)  # the count plus a card still held
_REPLY_POINTS = _ids.block(8, 8)  # the reply's points, my answer's
_REPLY_RANK = _ids.block(2, 13)
_REPLY_TELL = _ids.block(13, 13)  # a scoring reply, a rank that the replier has laid
SIZE = _ids.size

# An option's figures. The last two are the points now and the threat, times the stance.
NOW, THREAT, ANSWER, LOSES, GO, _KEEN_NOW, _KEEN_THREAT = range(FIGURES)


@row_function
def write_play_features(
    view: Row,
    points: RankPoints,
    table: WinProbs,
    ids: Ids,
    weights: Floats,
    sizes: Sizes,
    obvious: Floats,
    whole_lists: bool,
) -> None:
    seat, history = view[at.TURN], rules.history_of(view)
    hand, need = rules.hand_at(seat), view[at.TARGET] - view[at.SCORES + seat]
    shown = hand_points(
        points, view[hand], view[hand + 1], view[hand + 2], view[hand + 3], view[at.STARTER], False
    )
    replier = replier_of(view)
    size, stance = score_features.put_standing(view, table, shown, ids[0], weights[0])
    sizes[0] = _put_context(view, history, replier, need - shown, ids[0], weights[0], size)
    unseen = unseen_cards(view)
    for option in range(view[at.HELD + seat]):
        if options.can_lay(view, option):
            now = peg_points(history, view[at.COUNT], view[hand + option] >> 2)
            option_ids, figures = ids[option + 1], weights[option + 1]
            for figure in range(FIGURES):
                put(option_ids, figures, figure, figure, 0.0)
            size = SLOTS  # A full list takes nothing more.
            if whole_lists:
                size = _put_card(view, option, history, replier, unseen, option_ids, figures)
            for with_show in range(2):
                left = need - now - with_show * shown
                if left < 7:
                    size = put(option_ids, figures, size, _NEED_LEFT + 7 * with_show + max(left, 0), 1.0)
            sizes[option + 1] = _put_replies(
                view, option, history, replier, unseen, option_ids, figures, size
            )
            figures[NOW] = now / 2
            figures[_KEEN_NOW] = now * stance
            figures[_KEEN_THREAT] = figures[THREAT] * stance * 2
            obvious[option] = now


@row_function
def replier_of(view: Row) -> int:
    """The first opponent to my left who may still play in this count, or NONE."""
    players, seat = view[at.PLAYERS], view[at.TURN]
    for places in range(1, players):
        other = rules.seat_after(players, seat, places)
        opponent = rules.side_of(players, other) != rules.side_of(players, seat)
        if opponent and view[at.HELD + other] and not view[at.SAID_GO + other]:
            return other
    return at.NONE


@row_function
def _put_context(
    view: Row, history: int, replier: int, need: int, ids: Ids, weights: Floats, size: int
) -> int:
    players, seat = view[at.PLAYERS], view[at.TURN]
    role = rules.places_left(players, view[at.DEALER], seat)
    size = put(ids, weights, size, _STAGE + at.MAX_PLAYS * role + view[at.LAID], 1.0)
    size = put(ids, weights, size, _COUNT + view[at.COUNT], 1.0)
    bucket = score_features.NEED_BUCKETS * (role == 0) + score_features.need_bucket(need)
    size = put(ids, weights, size, _NEED_AFTER_SHOW + bucket, 1.0)
    size = put(ids, weights, size, _OUT_OF_PLAY + (view[at.STARTER] >> 2), 0.5)
    for slot in range(rules.cards_dealt(players)):
        rank = view[rules.hand_at(seat) + slot] >> 2
        size = put(ids, weights, size, (_HELD if slot < view[at.HELD + seat] else _OUT_OF_PLAY) + rank, 0.5)
    for back in range(min(3, view[at.LAID] - view[at.COUNT_START])):
        size = put(ids, weights, size, _IN_COUNT + 13 * back + (history >> 4 * back & 15) - 1, 1.0)
    for places in range(players - 1):
        other = rules.seat_after(players, seat, places + 1)
        hand, held = rules.hand_at(other), view[at.HELD + other]
        size = put(ids, weights, size, _OTHER_HAND + (5 * places + held) * 2 + view[at.SAID_GO + other], 1.0)
        if held and view[at.GO_ROOM + other]:
            size = put(ids, weights, size, _GO_ROOM + 10 * places + view[at.GO_ROOM + other], 1.0)
        for slot in range(held, at.KEPT if held else 0):
            size = put(
                ids, weights, size, _LAID_BY + (4 * places + slot) * 13 + (view[hand + slot] >> 2), 1.0
            )
        if other == replier and held <= 2:
            latest, before = view[hand + held] >> 2, view[hand + held + 1] >> 2
            size = put(ids, weights, size, _LATEST_TWO + 13 * latest + before, 0.5)
    return size


@row_function
def _put_card(
    view: Row, option: int, history: int, replier: int, unseen: int, ids: Ids, weights: Floats
) -> int:
    seat = view[at.TURN]
    hand, held = rules.hand_at(seat), view[at.HELD + seat]
    rank, size, paired = view[hand + option] >> 2, FIGURES, 0
    count = view[at.COUNT] + rank_pips(rank)
    size = put(ids, weights, size, _RANK + (4 * (seat == view[at.DEALER]) + held - 1) * 13 + rank, 1.0)
    replier_holds = 0 if replier == at.NONE else view[at.HELD + replier]
    size = put(ids, weights, size, _NEW_COUNT + (at.MAX_COUNT + 1) * replier_holds + count, 1.0)
    size = put(ids, weights, size, _ONTO + 14 * rank + (history & 15), 1.0)
    for slot in range(held):
        if slot != option:
            other = view[hand + slot] >> 2
            paired |= other == rank
            size = put(ids, weights, size, _LEFT_RANK + 13 * rank + other, 1.0)
            size = put(ids, weights, size, _LEFT_REACH + count + rank_pips(other), 1.0)
    return put(ids, weights, size, _COPIES + 2 * set_size(unseen >> 4 * rank & 15) + paired, 1.0)


@row_function
def _put_replies(
    view: Row, option: int, history: int, replier: int, unseen: int, ids: Ids, weights: Floats, size: int
) -> int:
    """The scoring replies, each weighted by the chance that a random hand holds it."""
    seat = view[at.TURN]
    rank = view[rules.hand_at(seat) + option] >> 2
    history, count = push_rank(history, rank), view[at.COUNT] + rank_pips(rank)
    room = at.MAX_COUNT - count
    if replier == at.NONE or room == 0:
        weights[GO] = room > 0
        return size
    held, need = view[at.HELD + replier], view[at.TARGET] - view[at.SCORES + replier]
    possible = unseen >> 4 * view[at.GO_ROOM + replier] << 4 * view[at.GO_ROOM + replier]
    pool = set_size(possible)
    if room < 10:
        weights[GO] = _chance_of_none(pool - set_size(possible >> 4 * room), pool, held)
    for reply in range(13 if room >= 10 else room):
        scored = peg_points(history, count, reply)
        if scored and possible >> 4 * reply & 15:
            chance = 1 - _chance_of_none(set_size(possible >> 4 * reply & 15), pool, held)
            answer = _best_answer(view, option, push_rank(history, reply), count + rank_pips(reply))
            threat = chance * scored
            weights[THREAT] += threat
            weights[ANSWER] += chance * answer
            weights[LOSES] += 3 * chance * (scored >= need)
            size = put(ids, weights, size, _REPLY_POINTS + 8 * min(scored, 7) + min(answer, 7), 2 * chance)
            size = put(ids, weights, size, _REPLY_RANK + 13 * (seat == view[at.DEALER]) + reply, threat)
            for slot in range(rules.hand_at(replier) + held, rules.hand_at(replier) + at.KEPT):
                size = put(ids, weights, size, _REPLY_TELL + 13 * reply + (view[slot] >> 2), threat)
    return size


@row_function
def _best_answer(view: Row, option: int, history: int, count: int) -> int:
    best = 0
    for slot in range(view[at.HELD + view[at.TURN]]):
        rank = view[rules.hand_at(view[at.TURN]) + slot] >> 2
        if slot != option and count + rank_pips(rank) <= at.MAX_COUNT:
            best = max(best, peg_points(history, count, rank))
    return best


@row_function
def _chance_of_none(wanted: int, pool: int, held: int) -> float:
    without = every = 1
    for drawn in range(held):
        without *= max(pool - wanted - drawn, 0)
        every *= max(pool - drawn, 1)
    return without / every
