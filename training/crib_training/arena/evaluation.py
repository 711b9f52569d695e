"""A whole match: its sets split into blocks, the blocks shared among threads, and the result."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple, overload

import numpy as np
from numpy.typing import NDArray

from crib_agents.agent import Agent
from crib_agents.external.guarded import GuardedAgent
from crib_agents.external.remembering import guarded_if_remembering
from crib_agents.network.net import ShippedNet
from crib_agents.search import SearchAgent
from crib_env.deck.cards import parse_ranks
from crib_env.engine.checks import check_table, whole_number
from crib_env.errors import BadInput
from crib_env.kernels.devices import CPU, Device, usable_cores
from crib_training.arena.journal import Journal
from crib_training.arena.luck import LuckMeter, without_luck
from crib_training.arena.margins import Margin, summarise_margins
from crib_training.arena.matches import Match, play_sets
from crib_training.arena.results import Result, summarise, win_shares
from crib_training.arena.seating import fingerprint, is_users, seated
from crib_training.arena.threads import Threads

BASELINES = ("random", "greedy", "guide", "expected", "expert")
MAX_GAMES = 20_000_000
MAX_CORES = 1024
# Blocks depend on the number of sets alone, so that the number of cores cannot change a result.
_BLOCKS = 64
_LEAST_BLOCK = 25
_MOST_BLOCK = 1000
_DEVICE_BLOCK = 1 << 17


class Played(NamedTuple):
    scores: NDArray[np.int8]  # (games, sides), at the end
    tally: NDArray[np.int64]  # summed over the games
    adjusted: NDArray[np.float64] | None  # each set's share of wins, without its luck


@overload
def evaluate(agent: Any, opponent: Any, *table: int, ranks: None = None, **settings: Any) -> Result: ...
@overload
def evaluate(agent: Any, opponent: Any, *table: int, ranks: str, **settings: Any) -> Margin: ...
def evaluate(  # type: ignore[misc]
    agent: Any,
    opponent: Any,
    games: int = 10_000,
    seed: int = 0,
    players: int = 2,
    target: int = 121,
    *,
    adjust: bool = True,
    thorough: bool | None = None,
    cores: int | None = None,
    device: Device = CPU,
    on_games: Callable[[int], None] | None = None,
    independent: bool = False,
    paired: bool = False,
    journal: Journal | None = None,
    ranks: str | None = None,
) -> Result | Margin:
    """Play `agent` against `opponent`: each is an agent or anything else that `crib_agents.load` takes.

    Games come in sets, with the agent once on each side, so `games` is rounded up to whole sets. Between our
    own agents a set is `paired`: its games have the same cards. With a user's agent, which might remember
    them, games are `independent`, and each opponent has other cards. Either can be asked for.

    `adjust` adds the luck-adjusted estimate, and `thorough` makes it sharper and far slower; by default it is
    thorough if `best` plays. `cores` is all of them by default, or one with a user's agent, whose own random
    draws then repeat. On another `device`, both agents must be made for it. `on_games` is told of games as
    they end, and `journal` saves them.

    With `ranks`, such as "5678", a game is one deal of that short deck, and the result is a `Margin`.
    """
    check_match(games, players, target, cores)
    rank_set = 0 if ranks is None else parse_ranks(ranks)
    if rank_set and (players, target) != (2, 121):
        raise BadInput("a short deck is one deal between two players, so leave out players and target")
    with seated([agent, opponent], players) as (first, second):
        match = Match(first, second, seed, int(players), int(target), ranks=rank_set)
        if deals_independently(first, second, independent, paired):
            match = replace(match, independent=True, stream=f" against {second.name}")
        played = play_match(match, games, adjust and not rank_set, thorough, cores, device, on_games, journal)
        return summarise_margins(match, played.scores) if rank_set else summarise(match, *played)


def check_match(games: int, players: int, target: int, cores: int | None) -> None:
    check_table(players, target)
    whole_number("games", games, 1, MAX_GAMES)
    if cores is not None:
        whole_number("cores", cores, 1, MAX_CORES)


def deals_independently(agent: Agent, opponent: Agent, independent: bool, paired: bool) -> bool:
    """Paired deals show an agent the hands that its opponent will hold, so a user's must ask for them."""
    if independent and paired:
        raise BadInput("deals are either paired or independent: ask for one of the two")
    return bool(independent or (not paired and (is_users(agent) or is_users(opponent))))


def play_match(
    match: Match,
    games: int,
    adjust: bool = True,
    thorough: bool | None = None,
    cores: int | None = None,
    device: Device = CPU,
    on_games: Callable[[int], None] | None = None,
    journal: Journal | None = None,
) -> Played:
    agents = [guarded_if_remembering(one) for one in (match.agent, match.opponent)]
    if cores is None:
        serial = device is not CPU or any(isinstance(one, GuardedAgent) for one in agents)
        cores = 1 if serial else usable_cores()
    if thorough is None:
        thorough = any(isinstance(one, SearchAgent) for one in agents)
    threads = Threads(cores)
    match = replace(match, agent=threads.seat(agents[0]), opponent=threads.seat(agents[1]))
    meter = None
    if adjust:
        reference = ShippedNet().network(match.players).trunk
        meter = LuckMeter(match, games, reference, reference.table, threads.map)
    journal = journal or Journal()
    cards = [match.key, match.players, match.target, match.independent, match.ranks]
    settings = [*map(fingerprint, agents), *cards, int(games), bool(adjust), bool(thorough)]

    def report(ended: int) -> None:
        threads.stop_if_asked()
        if on_games and ended:
            on_games(ended)

    def play(block: range) -> list[Any]:
        sheet = play_sets(match, block, device, report)
        luck = None
        if meter and thorough:
            luck = meter.measure_thoroughly(block, sheet, threads.stop_if_asked)
        elif meter:
            luck = meter.measure(block, sheet)
        return [sheet.scores.copy(), sheet.tallies.sum(axis=0, dtype=np.int64), luck]

    def play_unless_saved(block: range) -> Any:
        key = [settings, block.start]
        if key in journal:
            report(len(block) * match.sides)
        return journal.part(key, lambda: play(block))

    by_block, tallies, luck = zip(
        *threads.map(play_unless_saved, blocks_of(match, games, device)), strict=True
    )
    scores = np.concatenate(by_block).astype(np.int8)
    adjusted = without_luck(win_shares(scores, match), np.concatenate(luck)) if meter else None
    return Played(scores, np.sum(tallies, axis=0), adjusted)


def blocks_of(match: Match, games: int, device: Device = CPU) -> list[range]:
    """The numbers of the sets that are played side by side."""
    sets = math.ceil(games / match.sides)
    size = min(max(math.ceil(sets / _BLOCKS), _LEAST_BLOCK), _MOST_BLOCK) if device is CPU else _DEVICE_BLOCK
    if not match.ranks and (match.agent.slow or match.opponent.slow):
        size = 1  # A batch is no quicker, and one round of its moves would hold up Ctrl-C for minutes.
    return [range(start, min(start + size, sets)) for start in range(0, sets, size)]
