"""Figures for a run's curves."""

from crib_agents.loading import load
from crib_env import layout as at
from crib_env.kernels.rng import mix, seed_key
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
    pegged, shown = deals[:, at.PEGGED : at.SHOWN], deals[:, at.SHOW_POINTS : at.CARDS]
    places = (deals[:, at.PLAYED_BY : at.PLAYED_BY + at.MAX_PLAYS] - deals[:, at.DEALER, None]) % players
    return {
        "points/pone_play": float((pegged * (places == 1)).sum(1).mean()),
        "points/pone_hand": float(shown[:, 0].mean()),
        "points/dealer_play": float(((pegged * (places == 0)).sum(1) + deals[:, at.HEELS]).mean()),
        "points/dealer_hand": float(shown[:, players - 1].mean()),
        "points/crib": float(shown[:, players].mean()),
    }


def win_rates(trainer: Trainer) -> dict[str, float]:
    """Against the quick baselines, and a counter-player's opponent, on deals of their own."""
    config, device, agent = trainer.config, trainer.device, trainer.agent()
    seed = mix(seed_key(config.seed, "curves"), trainer.progress.evaluations)
    rivals = {name: on_device(load(name), device, config.players) for name in _BASELINES}
    if trainer.opponent:
        rivals["opponent"] = trainer.opponent
    table = config.evaluation_games, seed, config.players
    return {
        f"win_rate/{name}": evaluate(agent, rival, *table, adjust=False, cores=1, device=device).win_rate
        for name, rival in rivals.items()
    }
