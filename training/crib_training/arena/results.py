"""What a match found. Everything is from the agent's side, and rates are fractions."""

import dataclasses
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crib_env.engine import rules
from crib_training.arena import referee
from crib_training.arena.intervals import Interval, equivalent_games, mean_interval, rate_interval
from crib_training.arena.matches import Match


@dataclass(frozen=True)
class Points:
    """Points a deal. `play` is the pegging, with his heels."""

    play: float
    hand: float
    crib: float


@dataclass(frozen=True)
class Averages:
    """One side's points in deals that start far from the end. Every side but the dealer's is pone."""

    pone: Points
    dealer: Points


@dataclass(frozen=True)
class Adjusted:
    """The win rate with the luck of the cards taken out."""

    win_rate: float
    ci95: Interval
    worth_games: int  # how many games the raw rate would need to be as precise
    outcomes: tuple[float, ...] = field(default=(), repr=False)  # each set's, without its luck


@dataclass(frozen=True)
class Result:
    agent: str
    opponent: str
    players: int
    target: int
    seed: int
    games: int
    wins: int
    win_rate: float
    ci95: Interval
    adjusted: Adjusted | None
    skunks: float  # the share of games that the agent won with a loser skunked
    skunked: float  # the share in which it was skunked
    game_points: float  # won less lost a game, as the "skunk" reward pays them
    game_points_ci95: Interval
    points_gained: Points  # the agent's points a deal, less an opposing side's
    agent_averages: Averages
    opponent_averages: Averages
    independent: bool = False  # whether the games of a set had cards of their own
    outcomes: tuple[float, ...] = field(default=(), repr=False)  # the agent's share of each set's games

    @property
    def best_estimate(self) -> "Adjusted | Result":
        return self.adjusted or self

    def as_json(self) -> dict[str, Any]:
        """Every field but the outcomes, of which there may be millions."""
        adjusted = self.adjusted and dataclasses.replace(self.adjusted, outcomes=())
        return dataclasses.asdict(
            dataclasses.replace(self, adjusted=adjusted, outcomes=()),
            dict_factory=lambda fields: {name: value for name, value in fields if name != "outcomes"},
        )


def win_shares(scores: NDArray[np.int8], match: Match) -> NDArray[np.float64]:
    """The agent's share of each set's games, from the final scores (games, sides)."""
    shares: NDArray[np.float64] = (_own(scores, match.sides) == match.target).mean(axis=1)
    return shares


def summarise(
    match: Match, scores: NDArray[np.int8], tally: NDArray[np.int64], adjusted: NDArray[np.float64] | None
) -> Result:
    """`tally` is the sum of the games' tallies, and `adjusted` each set's share without its luck."""
    sides = match.sides
    shares = win_shares(scores, match)
    stakes = [rules.games_lost(score, match.target) for score in range(match.target)]
    lost = np.array([*stakes, 0])[scores]
    own_loss = _own(lost, sides).ravel()
    won = own_loss == 0
    payments = np.where(won, lost.sum(axis=1), -own_loss) / (sides - 1)

    a_deal = tally[..., referee.PLAY :] / np.maximum(tally[..., : referee.PLAY], 1)
    mine = a_deal[referee.AGENT]
    theirs = a_deal[referee.OPPONENT]
    lead = mine - theirs
    gained = ((sides - 1) * lead[referee.PONE] + lead[referee.DEALER]) / sides
    possible = -max(stakes) / (sides - 1), float(max(stakes))
    win_rate, ci95 = rate_interval(shares, sides)
    game_points, game_points_ci95 = mean_interval(payments.reshape(-1, sides).mean(axis=1), possible)
    return Result(
        agent=match.agent.name,
        opponent=match.opponent.name,
        players=match.players,
        target=match.target,
        seed=match.seed,
        games=len(scores),
        wins=int(won.sum()),
        win_rate=win_rate,
        ci95=ci95,
        adjusted=None if adjusted is None else _adjusted(adjusted, shares, sides),
        skunks=float((won & (lost.max(axis=1) > 1)).mean()),
        skunked=float((own_loss > 1).mean()),
        game_points=game_points,
        game_points_ci95=game_points_ci95,
        points_gained=Points(*gained.tolist()),
        agent_averages=Averages(*(Points(*role) for role in mine.tolist())),
        opponent_averages=Averages(*(Points(*role) for role in theirs.tolist())),
        independent=match.independent,
        outcomes=tuple(shares.tolist()),
    )


def _own(by_side: NDArray[Any], sides: int) -> NDArray[Any]:
    """(sets, sides): the agent's entry in each game."""
    return by_side.reshape(-1, sides, sides).diagonal(axis1=1, axis2=2)


def _adjusted(adjusted: NDArray[np.float64], raw: NDArray[np.float64], sides: int) -> Adjusted:
    saving = equivalent_games(adjusted, sides) / equivalent_games(raw, sides)
    return Adjusted(
        *rate_interval(adjusted, sides), round(len(raw) * sides * saving), tuple(adjusted.tolist())
    )
