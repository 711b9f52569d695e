"""Making the expert's tables from nothing but the rules and its own play.

Each table depends on the others: what is kept shapes the pegging, and the pegging shapes what is kept. So
they are refitted in rounds, starting from the discards of `expected`.
"""

import functools
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from crib_agents.agent import Moves
from crib_agents.core.rank_sets import MOST_HANDS, hand_numbers, possible_hands
from crib_agents.core.rollouts import opening_deals
from crib_agents.core.win_table import WinTable, write_ledgers
from crib_agents.expert.beliefs import Keeps
from crib_agents.expert.player import Expert
from crib_agents.expert.rollout_policy import PolicyWeights
from crib_agents.expert.self_play import KeptHands, add_pegging, train_policy
from crib_agents.expert.tables import SAMPLE_DEALS, Tables, blank_tables
from crib_agents.simple.baselines import ExpectedAgent
from crib_env import layout as at
from crib_env.engine import rules
from crib_env.engine.bits import rank_at, rank_of
from crib_env.kernels.devices import CPU
from crib_env.kernels.rng import mix, seed_key
from crib_env.layout import Rows

ROUNDS = 2
STEPS = ROUNDS + 2
# The work of one round at an effort of 1, in hands dealt, so that any number of players takes about as long.
_DISCARDS = 150_000
_SELF_PLAY = 1_200_000
_ROLLOUTS_A_HAND = 1000
# And after the last round, in deals that the whole expert plays.
_DEALS_FOR_WINS = 10_000
_BATCH = 10_000  # Ctrl-C waits for compiled code to return.


def fit_tables(
    players: int, seed: int = 0, effort: float = 1.0, on_steps: Callable[[int], None] = lambda _: None
) -> Tables:
    """`effort` scales the number of deals. `on_steps` is told of the STEPS as they end."""
    keys = (mix(seed_key(seed, f"expert for {players}"), n) for n in range(1 << 30))

    def scaled(work: int) -> int:
        return max(round(effort * work / players), 1)

    deals = opening_deals(CPU, players, SAMPLE_DEALS, next(keys), ExpectedAgent().choose)
    tables = _with_wins(blank_tables(players), deals, max(scaled(SAMPLE_DEALS), 20))
    policy = tables.habits.astype(np.float32)
    visits = np.zeros_like(policy)
    for done in range(ROUNDS):
        on_steps(1)
        deals = _discarded(tables, players, scaled(_DISCARDS), next(keys))
        tables = _with_discards(tables, deals)
        kept = (1 << _cards_by_place(deals)[..., : at.KEPT]).sum(axis=2)  # as sets of cards
        _train(policy, visits, kept, scaled(_SELF_PLAY), next(keys))
        pegging = _pegging(policy, kept, tables.keeps, scaled(_ROLLOUTS_A_HAND), next(keys))
        pegging = tables.pegging + (pegging - tables.pegging) / (done + 1)  # the mean over the rounds
        tables = tables._replace(habits=policy.astype(np.float16), pegging=pegging)
    on_steps(1)
    tables = _with_discards(tables, _discarded(tables, players, scaled(2 * _DISCARDS), next(keys)))
    count = max(scaled(2 * _DEALS_FOR_WINS), 20)
    tables = _with_wins(tables, opening_deals(CPU, players, count, next(keys), Expert(tables).choose), count)
    on_steps(1)
    return tables


def _discarded(tables: Tables, players: int, count: int, key: int) -> Rows:
    """Deals with the expert's discards. Their pegging is of no interest, so the quickest player makes it."""
    expert = Expert(tables)
    quick = ExpectedAgent()

    def choose(views: Rows) -> Moves:
        moves = quick.choose(views)
        discarding = views[:, at.PHASE] == at.DISCARDING
        moves[discarding] = expert.choose(views[discarding])
        return moves

    # Self-play needs hands enough to find some that share no card.
    return opening_deals(CPU, players, max(count, SAMPLE_DEALS), key, choose)


def _cards_by_place(deals: Rows) -> NDArray[np.int64]:
    """(deals, place from the dealer, slot): the cards kept, then those thrown."""
    players = int(deals[0, at.PLAYERS])
    by_seat = deals[:, at.HANDS : at.PLAYS].reshape(-1, at.MAX_SEATS, at.MAX_DEALT).astype(np.int64)
    seats = (deals[:, at.DEALER, None] + np.arange(players)) % players
    return np.take_along_axis(by_seat, seats[..., None], axis=1)[..., : rules.cards_dealt(players)]


def _with_discards(tables: Tables, deals: Rows) -> Tables:
    """The tables, with what was kept and thrown in these deals."""
    ranks = rank_of(_cards_by_place(deals)).transpose(1, 0, 2)
    numbers = hand_numbers().reshape((13,) * at.KEPT)
    keeps = np.empty_like(tables.keeps)
    throws = np.empty_like(tables.throws)
    for place, dealt in enumerate(ranks):
        kept, thrown = np.split(dealt, [at.KEPT], axis=1)
        keeps[place] = _readiness(np.bincount(numbers[tuple(kept.T)], minlength=MOST_HANDS), _ways_to_hold())
        counts = np.zeros(throws.shape[1:])
        np.add.at(counts, tuple(thrown.T), 1)
        throws[place] = _readiness(counts + counts.T, _ordered_ways(counts.ndim))
    return tables._replace(keeps=keeps, throws=throws)


def _readiness(counts: NDArray[np.number], ways: NDArray[np.number]) -> NDArray[np.float64]:
    """How many times more often each was chosen than by chance. It is smoothed, so nothing is ruled out."""
    by_chance = ways / ways.sum() * counts.sum()
    readiness: NDArray[np.float64] = (counts + 0.5) / (by_chance + 0.5) + 0.02
    return readiness


def _ways_to_hold() -> NDArray[np.number]:
    """By a hand's number, the ordered ways to draw it."""
    return np.bincount(hand_numbers(), _ordered_ways(at.KEPT).ravel())


@functools.cache
def _ordered_ways(size: int) -> NDArray[np.int64]:
    """By the ranks of `size` cards, the ways to draw them in that order."""
    ranks = np.indices((13,) * size)
    ways: NDArray[np.int64] = np.prod([4 - (ranks[:n] == ranks[n]).sum(axis=0) for n in range(size)], axis=0)
    return ways


def _train(policy: PolicyWeights, visits: PolicyWeights, kept: KeptHands, deals: int, key: int) -> None:
    """Train the rollout policy in place, with a learning rate that falls to 0."""
    rows = np.zeros((2, at.SIZE), np.int8)
    errors = np.zeros(at.KEPT)
    for done in range(0, deals, _BATCH):
        rate_scale = 1 - done / deals
        train_policy(
            policy, visits, kept, min(_BATCH, deals - done), rate_scale, mix(key, done), rows, errors
        )


def _pegging(
    policy: PolicyWeights, kept: KeptHands, keeps: Keeps, deals: int, key: int
) -> NDArray[np.float32]:
    """`Tables.pegging`, from `deals` rollouts of each hand in each place."""
    players = kept.shape[1]
    pegging = np.zeros((players, MOST_HANDS, rules.side_count(players)))
    state = np.zeros(at.SIZE, np.int8)
    for number, hand in enumerate(possible_hands()[at.KEPT, :MOST_HANDS].tolist()):
        # Every hand meets the same rivals, as far as it can, so that differences are not luck.
        cards = sum(1 << (4 * rank_at(hand, slot) + slot) for slot in range(at.KEPT))  # a suit a slot
        for place in range(players):
            add_pegging(pegging[place, number], policy, kept, place, cards, deals, key, state)
    shares = (keeps * _ways_to_hold())[..., None]
    pegging -= (shares * pegging).sum(axis=1, keepdims=True) / shares.sum(axis=1, keepdims=True)
    # Self-play numbers the sides from the dealer's, and the show from the dealer's left.
    return np.roll(pegging, -1, axis=2).astype(np.float32)


def _with_wins(tables: Tables, deals: Rows, count: int) -> Tables:
    """The tables, with these deals as the samples, and a win table fitted to the first `count`."""
    ledgers = np.zeros_like(tables.ledgers)
    write_ledgers(SAMPLE_DEALS, np.resize(deals, (SAMPLE_DEALS, at.SIZE)), ledgers)
    return tables._replace(ledgers=ledgers, wins=WinTable.fit(deals[:count]).values)
