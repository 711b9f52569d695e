"""The game's description, as OpenSpiel asks for it."""

from typing import Any

import pyspiel  # type: ignore[import-not-found]

from crib_agents.open_spiel.observer import Observer
from crib_agents.open_spiel.short_deck import ShortDeckState
from crib_agents.open_spiel.state import CribbageState
from crib_env.deck.cards import ranks_text
from crib_env.engine import rules
from crib_env.envs.rewards import POINTS, SKUNK
from crib_env.envs.settings import Settings, read_settings
from crib_env.errors import BadInput

NAME = "cribbage_rl"
_DEFAULTS = {
    "players": 2,
    "target": 121,
    "reward": "win",
    "episode": "game",
    "features": False,
    "pay_as_pegged": False,
    "ranks": "",
}


def _game_type(pay_as_pegged: bool = False) -> Any:
    kind = pyspiel.GameType
    return kind(
        short_name=NAME,
        long_name="Cribbage (cribbage-rl)",
        dynamics=kind.Dynamics.SEQUENTIAL,
        chance_mode=kind.ChanceMode.EXPLICIT_STOCHASTIC,
        information=kind.Information.IMPERFECT_INFORMATION,
        utility=kind.Utility.ZERO_SUM,
        reward_model=kind.RewardModel.REWARDS if pay_as_pegged else kind.RewardModel.TERMINAL,
        max_num_players=4,
        min_num_players=2,
        provides_information_state_string=True,
        provides_information_state_tensor=True,
        provides_observation_string=True,
        provides_observation_tensor=True,
        parameter_specification=_DEFAULTS,
    )


def _settings_of(params: dict[str, Any]) -> Settings:
    """OpenSpiel fills in the defaults itself, so a default counts as left out: a short deck has others."""
    reward = None if params["reward"] == _DEFAULTS["reward"] else params["reward"]
    episode = None if params["episode"] == _DEFAULTS["episode"] else params["episode"]
    ranks = str(params["ranks"]).strip("\"'") or None
    return read_settings(params["players"], params["target"], reward, episode, ranks)


class CribbageGame(pyspiel.Game):  # type: ignore[misc]
    def __init__(self, params: dict[str, Any] | None = None) -> None:
        given: dict[str, Any] = _DEFAULTS | (params or {})
        settings = _settings_of(given)
        if settings.ranks:
            # The game is saved as text, in which OpenSpiel would take unquoted ranks for a number.
            given |= {"reward": "points", "episode": "deal", "ranks": f'"{ranks_text(settings.ranks)}"'}
        self.settings = settings
        self.features = bool(given["features"])
        self.pay_as_pegged = bool(given["pay_as_pegged"])
        if self.pay_as_pegged and settings.reward != POINTS:
            raise BadInput("pay_as_pegged needs reward=points")
        players = settings.players
        target = settings.target
        # Every deal scores at least the point for its last card.
        self.most_deals = 1 if settings.one_deal else rules.side_count(players) * (target - 1) + 1
        stake = {POINTS: target, SKUNK: rules.games_lost(0, target)}.get(settings.reward, 1)
        info = pyspiel.GameInfo(
            num_distinct_actions=52,
            max_chance_outcomes=52,
            num_players=players,
            min_utility=-stake,
            max_utility=stake,
            utility_sum=0.0,
            # Python games have one bound for the moves and for the chance nodes, which are the more.
            max_game_length=1 + self.most_deals * (players * rules.cards_dealt(players) + 2),
        )
        super().__init__(_game_type(self.pay_as_pegged), info, given)

    def __reduce__(self) -> tuple[Any, ...]:
        """OpenSpiel would restore only the C++ half of the game."""
        return type(self), (self.get_parameters(),)

    def new_initial_state(self) -> CribbageState:
        return ShortDeckState(self) if self.settings.ranks else CribbageState(self)

    def make_py_observer(self, iig_obs_type: Any = None, params: Any = None) -> Observer | None:
        """None for any kind of observation but all that one seat has seen, as `make_observation` expects."""
        if params:
            raise BadInput(f"{NAME}'s observer takes no parameters, and was given {params!r:.60}")
        kind = iig_obs_type or pyspiel.IIGObservationType(perfect_recall=False)
        if not kind.public_info or kind.private_info != pyspiel.PrivateInfoType.SINGLE_PLAYER:
            return None
        # On a short deck, the observation alone has perfect recall.
        deals_recalled = self.most_deals if kind.perfect_recall and not self.settings.ranks else 0
        return Observer(self.settings.players, deals_recalled, self.features)


pyspiel.register_game(_game_type(), CribbageGame)
