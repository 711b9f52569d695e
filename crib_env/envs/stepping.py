"""The kernels that run many episodes. Each game has a state and a row of counters."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from crib_env import layout as at
from crib_env.engine import dealing, rules
from crib_env.engine.bits import unsigned
from crib_env.engine.scoring import RankPoints
from crib_env.engine.short_deck import short_ranks
from crib_env.engine.shown import Shown, write_shown
from crib_env.engine.views import copy_row, write_view
from crib_env.envs.rewards import Rewards, pay_forfeit, step_and_pay
from crib_env.kernels.compiled import Kernel, inlined, row_function
from crib_env.kernels.rng import below, mix
from crib_env.layout import Row, Rows
from crib_env.observation import Mask, Observation, write_mask, write_observation

Ints: TypeAlias = NDArray[np.int64]
Flags: TypeAlias = NDArray[np.bool_]

# Counters. LEGAL is the set of cards in the last mask that `BatchEnv` gave, to check the next card by.
GAME, DEAL, LEGAL, COUNTERS = range(4)
# Table i of a batch plays the seed's games i, i + GAME_STRIDE, ..., whatever the size of the batch.
GAME_STRIDE = 1 << 32


@row_function
def arrange(state: Row, setup: Row, game_key: int) -> None:
    """Change a game's first deal to suit a row from `first_deal.read_options`."""
    dealer = state[at.DEALER] if setup[at.DEALER] == at.NONE else setup[at.DEALER]
    copy_row(setup, state)
    if setup[at.PHASE] == at.PLAYING:
        _start_at_pegging(state, setup, dealer, mix(game_key, 0))
    elif dealing.unseen_cards(setup) == dealing.deck_of(setup):
        dealing.deal(state, dealer, mix(game_key, 0))
    else:
        state[at.DEALER] = dealer
        state[at.TURN] = rules.seat_after(state[at.PLAYERS], dealer, 1)
        dealing.deal_unseen(state, mix(game_key, 0))


@row_function
def _start_at_pegging(state: Row, setup: Row, dealer: int, key: int) -> None:
    """A deal that his heels would end never gets to the pegging, so it is dealt again."""
    attempt = 0
    while attempt == 0 or state[at.PHASE] != at.PLAYING:
        copy_row(setup, state)
        state[at.DEALER] = dealer
        dealing.deal_unseen(state, mix(key, attempt))
        rules.end_discard(state, dealer)
        attempt += 1


@row_function
def _restart(state: Row, counters: Ints, key: int) -> None:
    counters[GAME] += GAME_STRIDE
    counters[DEAL] = 0
    game_key = mix(key, counters[GAME])
    dealing.start_game(state, state[at.PLAYERS], state[at.TARGET], game_key, short_ranks(state))


@inlined
@row_function
def _carry_on(state: Row, counters: Ints, key: int, one_deal: bool) -> bool:
    """Deal again if that is due. True if the episode is over."""
    if state[at.PHASE] == at.DEAL_OVER and not one_deal:
        counters[DEAL] += 1
        dealing.next_deal(state, mix(key, counters[GAME]), counters[DEAL])
    return bool(state[at.PHASE] > at.PLAYING)


@row_function
def observe_seat(state: Row, seat: int, view: Row, observation: Observation, mask: Mask) -> None:
    write_view(state, seat, view)
    write_observation(view, observation)
    write_mask(view, mask)


@Kernel
def restart_games(i: int, games: Ints, states: Rows, counters: Ints, key: int) -> None:
    _restart(states[games[i]], counters[games[i]], key)


@Kernel
def arrange_games(i: int, games: Ints, states: Rows, counters: Ints, key: int, setups: Rows) -> None:
    """`setups` has a row for each slot, or one for all."""
    game = games[i]
    arrange(states[game], setups[min(game, len(setups) - 1)], mix(key, counters[game, GAME]))


@inlined
@Kernel
def observe_movers(
    i: int, states: Rows, counters: Ints, views: Rows, observations: Observation, masks: Mask, seats: Ints
) -> None:
    """`views` is scratch: a row for each game, or just one if the games are taken in turn."""
    view = views[min(i, len(views) - 1)]
    seats[i] = states[i, at.TURN]
    write_view(states[i], seats[i], view)
    write_observation(view, observations[i])
    # This is `write_mask` with no branches, and it keeps the set of legal cards too.
    for card in range(52):
        masks[i, card] = 0
    seat = unsigned(view[at.TURN])
    hand = rules.hand_at(seat)
    held = view[at.HELD + seat]
    too_high = rules.first_too_high(view[at.COUNT])
    legal = 0
    for slot in range(at.MAX_DEALT - 1, -1, -1):  # An empty slot comes first, and clears card 0 again.
        card = unsigned(view[hand + slot]) * (slot < held)
        masks[i, card] = (slot < held) & (card < too_high)
        legal |= int(slot < held) << card
    legal &= (1 << too_high) - 1
    counters[i, LEGAL] = legal


@inlined
@Kernel
def find_illegal(i: int, counters: Ints, cards: Ints, found: Ints) -> None:
    """Put a game whose card is illegal in `found[0]`, which starts as NONE."""
    card = np.int64(cards[i])
    is_legal = 0 <= card < 52 and (counters[i, LEGAL] >> card) & 1
    if not is_legal and found[0] == at.NONE:
        found[0] = i


@inlined
@Kernel
def pick_random_cards(i: int, counters: Ints, key: int, call: int, cards: Ints) -> None:
    legal = counters[i, LEGAL]
    skipped = below(mix(mix(key, call), i), dealing.set_size(legal))
    for slot in range(at.MAX_DEALT - 1):  # Drop the lowest card, `skipped` times over.
        legal &= legal - (slot < skipped)
    cards[i] = dealing.lowest_card(legal)


@inlined
@Kernel
def step_games(
    i: int,
    states: Rows,
    counters: Ints,
    key: int,
    reward: int,
    one_deal: bool,
    points_table: RankPoints,
    cards: Ints,
    rewards: Rewards,
    done: Flags,
    scores: Ints,
    deal_over: Flags,
) -> None:
    """A legal card in every game, restarting those that end."""
    state = states[i]
    last = unsigned(state[at.PLAYERS] - 1)
    for seat in range(at.MAX_SEATS):  # Loops of a fixed length are unrolled.
        rewards[i, min(seat, last)] = 0
    step_and_pay(state, cards[i], reward, points_table, rewards[i])
    for seat in range(at.MAX_SEATS):
        scores[i, min(seat, last)] = state[at.SCORES + min(seat, last)]
    deal_over[i] = state[at.PHASE] > at.PLAYING
    done[i] = _carry_on(state, counters[i], key, one_deal)
    if done[i]:
        _restart(state, counters[i], key)


@inlined
@Kernel
def play_or_forfeit(
    i: int,
    states: Rows,
    counters: Ints,
    key: int,
    reward: int,
    one_deal: bool,
    points_table: RankPoints,
    games: Ints,
    cards: Ints,
    rewards: Rewards,
    done: Flags,
    shown: Shown,
    legal: Flags,
) -> None:
    """A card in each of some games, adding to their rewards. Those that end are left as they ended."""
    game = max(games[i], 0)  # Known not to be negative, it needs no test as an index.
    legal[i] = rules.is_legal(states[game], cards[i])
    if legal[i]:
        step_and_pay(states[game], cards[i], reward, points_table, rewards[game])
        if states[game, at.PHASE] > at.PLAYING:
            write_shown(states[game], shown[game])
        done[game] = _carry_on(states[game], counters[game], key, one_deal)
    else:
        pay_forfeit(states[game], reward, rewards[game])
        done[game] = True


@inlined
@Kernel
def write_seat_views(i: int, states: Rows, seat: int, views: Rows) -> None:
    write_view(states[i], seat, views[i])
