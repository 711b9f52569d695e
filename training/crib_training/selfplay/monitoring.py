"""Figures for a run's curves."""

from crib_agents.agent import Agent
from crib_agents.loading import load
from crib_env import layout as at
from crib_env.layout import Rows
from crib_training.arena import evaluate
from crib_training.selfplay.seating import on_device
from crib_training.selfplay.trainer import Trainer

_BASELINES = ("random", "greedy", "guide", "expected")  # `expert` would take longer than a short run.


def points_by_phase(finished: Rows) -> dict[str, float]:
    """Average points of the dealer and of pone, on the dealer's left, in deals that were shown in full."""
    players = int(finished[0, at.PLAYERS])
    deals = finished[finished[:, at.SHOWN] == players + 1]
    if not len(deals):
        return {}
    pegged = deals[:, at.PEGGED : at.SHOWN]
    shown = deals[:, at.SHOW_POINTS : at.CARDS]
    # For each card laid, how many places to the dealer's left its player sits.
    places = (deals[:, at.PLAYED_BY : at.PLAYED_BY + at.MAX_PLAYS] - deals[:, at.DEALER, None]) % players
    return {
        "points/pone_play": float((pegged * (places == 1)).sum(1).mean()),
        "points/pone_hand": float(shown[:, 0].mean()),
        "points/dealer_play": float(((pegged * (places == 0)).sum(1) + deals[:, at.HEELS]).mean()),
        "points/dealer_hand": float(shown[:, players - 1].mean()),
        "points/crib": float(shown[:, players].mean()),
    }


def win_rates(trainer: Trainer, agent: Agent, seed: int) -> dict[str, float]:
    """Against the quick baselines and the league's fixed agents."""
    config = trainer.config
    rivals = {name: on_device(load(name), trainer.device, config.players) for name in _BASELINES}
    for spec, opponent in trainer.league.agents.items():
        rivals["opponent" if spec == config.opponent else spec] = opponent
    match = config.evaluation_games, seed, config.players
    return {
        f"win_rate/{name}": evaluate(
            agent, rival, *match, adjust=False, cores=1, device=trainer.device
        ).win_rate
        for name, rival in rivals.items()
    }
