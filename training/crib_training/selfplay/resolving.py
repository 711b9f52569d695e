"""From a config, the changes asked for and what a run's folder holds, to the settings that the run uses."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from crib_agents.features.versions import feature_set
from crib_agents.network.checkpoints import Checkpoint, read_checkpoint
from crib_agents.network.net import NetAgent, ShippedNet
from crib_env.errors import BadInput
from crib_env.formats.files import plain_keys, user_path
from crib_training.selfplay.config import BUDGETS, LOOKAHEAD, OPENER, Config, load_config, shipped_name

# A run that changed these would no longer be the same run.
_FIXED = (
    "players",
    "objective",
    "ranks",
    "seed",
    "init",
    "init_parts",
    "opponent",
    "play_widths",
    "discard_widths",
)
_NO_PARTS = {"lookahead_share": 0, "opener_share": 0}


@dataclass(frozen=True)
class Source:
    """The config that was named for a run, before any `--set`."""

    config: Config
    shipped: str = ""  # its name, if it is one of ours

    @classmethod
    def named(cls, name: str) -> "Source":
        return cls(load_config(name), shipped_name(name))

    def as_json(self) -> dict[str, Any]:
        return {"shipped": self.shipped, "settings": self.config.model_dump()}


def edits_to(source: Source, earlier: dict[str, Any], stored: Config) -> dict[str, Any]:
    """The settings in which a config differs from the `earlier` one of a run, as `Source.as_json` gave it.

    The others stay as the run has them, so that naming the same config again does not undo a `--set`.
    """
    now = source.config.model_dump()
    if source.shipped and source.shipped == earlier.get("shipped"):
        return {}  # A later release may have retuned it.
    if earlier:
        before = Config().model_dump() | earlier["settings"]
        keys = {key for key in now if now[key] != before[key]}
    else:
        # The run has no record of its config, so only what this one spells out can count.
        keys = {key for key in source.config.model_fields_set if now[key] != getattr(stored, key)}
        if source.shipped:  # It may have gained settings since, so it is only checked for being the same run.
            keys &= set(_FIXED) & stored.model_fields_set
    if keys & set(BUDGETS):
        keys |= set(BUDGETS)
    return {key: now[key] for key in now if key in keys}


def resumed(
    stored: Config, edits: dict[str, Any], changes: dict[str, Any], tell: Callable[[str], None]
) -> Config:
    """A run's own settings, with its config's `edits` and then the `changes` of the command line."""
    config = stored.changed(edits, "the config").changed(changes, "settings")
    differences = [key for key, value in config if value != getattr(stored, key)]
    for key in differences:
        if key in _FIXED:
            remedy = "" if key in plain_keys(changes) else ". To carry on as it was, name no config"
            raise BadInput(
                f"this run has {key} = {getattr(stored, key)!r}, and a resumed run cannot change that to "
                f"{getattr(config, key)!r}{remedy}"
            )
    if differences:
        tell("Changed: " + ", ".join(f"{key} = {getattr(config, key)!r}" for key in differences) + ".")
    return config


def starting_weights(config: Config) -> Checkpoint:
    if config.init in ("net", "net-skunk"):
        agent = ShippedNet("win" if config.init == "net" else "skunk").network(config.players)
    else:
        agent = NetAgent(read_checkpoint(user_path(config.init)))
    return (agent if config.init_parts == "keep" else agent.trunk).checkpoint


def fitted_to(config: Config, init: Checkpoint, changes: dict[str, Any]) -> Config:
    """With the widths of the weights that it starts from. Other widths, if asked for, are refused."""
    widths = {f"{phase}_widths": widths for phase, widths in init.header.shape.items()}
    for key, found in widths.items():
        wanted = getattr(config, key)
        is_asked_for = key in plain_keys(changes) or wanted != getattr(Config(), key)
        if is_asked_for and wanted != found:
            raise BadInput(
                f"{key} is {wanted}, but the weights of {config.init} have {found}: "
                f"set {key} to that, or start with no init"
            )
    keeps_mixing = config.policy == "auto" and init.header.temperature
    return config.changed(widths | ({"policy": "softmax"} if keeps_mixing else {}), "init")


def can_have_parts(config: Config) -> bool:
    """Whether the run's game is the one that a lookahead and an opener are for."""
    return config.players == 2 and config.objective == "win" and not config.ranks


def with_possible_stages(config: Config, changes: dict[str, Any]) -> Config:
    """A config's lookahead and opener are left out of a game that has none. Asking for them is refused."""
    if can_have_parts(config):
        return config
    for key in _NO_PARTS:
        if key in plain_keys(changes) and getattr(config, key):
            raise BadInput(f"{key}: that stage is only for two players who play the whole game to win")
    return config.changed(_NO_PARTS, "settings")


def with_parts_of(
    config: Config, init: Checkpoint, changes: dict[str, Any], tell: Callable[[str], None]
) -> Config:
    """Settle which of the starting agent's parts are fitted again, and say what becomes of the others."""
    features = feature_set(init.header.features_version)
    parts = [LOOKAHEAD] * features.lookahead + [OPENER] * features.openings
    if (
        not config.learning_rate
    ):  # A network that does not learn keeps its parts, unless `changes` says not to.
        shares = {f"{part}_share" for part in parts} - plain_keys(changes).keys()
        config = config.changed(dict.fromkeys(shares, 0), "init")
    for part in parts:
        if not can_have_parts(config):
            tell(f"The {part} of {config.init} is for another game, so it is left out.")
        elif config.learning_rate and part not in config.stages:
            tell(
                f"The {part} of {config.init} stays as it is. To fit it to the new weights, set {part}_share."
            )
    return config
