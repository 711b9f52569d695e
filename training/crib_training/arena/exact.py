"""Exact measures on a short deck, in cribbage points a deal."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

from rich.console import Console

from crib_agents.agent import Agent
from crib_agents.short_deck.agent import StrategyAgent
from crib_agents.short_deck.asking import some_views, strategy_of
from crib_agents.short_deck.game import Game, Table, game_of
from crib_agents.short_deck.tree import DEALER, PONE, ROLES
from crib_agents.simple.mixture import Mixture
from crib_training.arena.repeatable import POSITIONS, check_repeatable
from crib_training.arena.seating import guarded, is_users, seated


@dataclass(frozen=True)
class ExactExploitability:
    agent: str
    ranks: str
    exploitability: float  # the mean of the next two, which is half of NashConv
    pone_response: float  # a best response's margin as pone
    dealer_response: float
    pegging: float  # the exploitability by a response that has to discard as the agent does
    value: float  # the dealer's margin when the agent plays itself
    information_states: int

    def as_json(self) -> dict[str, Any]:
        return asdict(self)


def exact_exploitability(
    agent: Any, ranks: str, on_states: Callable[[int], None] = lambda count: None
) -> ExactExploitability:
    """`on_states` is told how many more information states the agent has been asked about."""
    game = game_of(ranks)
    with seated([agent], 2) as (player,):
        strategy = _checked_strategy(game, player, on_states)
    margins = []
    pegging = 0.0
    for role in ROLES:
        response, discard_values = game.best_response(role, strategy[1 - role])
        margins.append(float((response.discard * discard_values).sum()))
        pegging += float((strategy[role].discard * discard_values).sum()) / 2
    return ExactExploitability(
        agent=player.name,
        ranks=game.deck.name,
        exploitability=sum(margins) / 2,
        pone_response=margins[PONE],
        dealer_response=margins[DEALER],
        pegging=pegging,
        value=game.margin(DEALER, strategy[DEALER], strategy[PONE]),
        information_states=game.information_states,
    )


def exact_response(agent: Any, ranks: str) -> StrategyAgent:
    """An agent that best-responds to this one in both roles, discard included."""
    game = game_of(ranks)
    with seated([agent], 2) as (player,):
        strategy = _checked_strategy(game, player)
    responses = [game.best_response(role, strategy[1 - role])[0] for role in ROLES]
    return StrategyAgent.of(game, responses, f"best response to {player.name}")


def exact_margin(agent: Any, opponent: Any, ranks: str) -> float:
    """The agent's expected points a deal less the opponent's, over both roles."""
    game = game_of(ranks)
    with seated([agent, opponent], 2) as players:
        own, other = (_checked_strategy(game, player) for player in players)
    return sum(game.margin(role, own[role], other[1 - role]) for role in ROLES) / 2


def print_exact(found: ExactExploitability, console: Console) -> None:
    console.print(
        f"On the short deck {found.ranks}, {found.agent} is exploitable by {found.exploitability:.4f} points "
        f"a deal, and by {found.pegging:.4f} in the pegging alone.\n\n"
        f"A best response's margin is {found.pone_response:+.4f} as pone and {found.dealer_response:+.4f} as "
        "the dealer. The exploitability is their mean, which is half of NashConv. When the agent plays "
        f"itself, the dealer's margin is {found.value:+.4f}. These figures are exact, over all "
        f"{found.information_states:,} information states."
    )


def _checked_strategy(
    game: Game, agent: Agent, on_states: Callable[[int], None] = lambda count: None
) -> list[Table]:
    if isinstance(agent, Mixture):
        strategies = [_checked_strategy(game, member.agent) for member in agent.members]
        return game.average(strategies, [member.prob for member in agent.members])
    agent = guarded(agent)
    if is_users(agent):
        check_repeatable(agent, some_views(game, POSITIONS))
    return strategy_of(game, agent, on_states)
