"""Where the modules of earlier releases are now. Programs and pickles still find each by its old path."""

import importlib
import importlib.abc
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

MODULES = {
    "crib_agents.averages": "crib_agents.core.averages",
    "crib_agents.baselines": "crib_agents.simple.baselines",
    "crib_agents.beliefs": "crib_agents.search.beliefs",
    "crib_agents.bots": "crib_agents.external.bots",
    "crib_agents.checkpoints": "crib_agents.network.checkpoints",
    "crib_agents.guarded": "crib_agents.external.guarded",
    "crib_agents.guide": "crib_agents.simple.guide",
    "crib_agents.gym_env": "crib_agents.gym.gym_env",
    "crib_agents.importing": "crib_agents.external.importing",
    "crib_agents.inference": "crib_agents.network.inference",
    "crib_agents.net": "crib_agents.network.net",
    "crib_agents.opponents": "crib_agents.gym.pool",
    "crib_agents.options": "crib_agents.core.options",
    "crib_agents.ppo_agent": "crib_agents.network.ppo_agent",
    "crib_agents.python_agents": "crib_agents.external.python_agents",
    "crib_agents.rollouts": "crib_agents.core.rollouts",
    "crib_agents.serving": "crib_agents.external.serving",
    "crib_agents.vector_env": "crib_agents.gym.vector_env",
    "crib_agents.vectors": "crib_agents.network.simd",
    "crib_agents.win_table": "crib_agents.core.win_table",
    "crib_agents.wrappers": "crib_agents.gym.wrappers",
    "crib_env.aec": "crib_env.envs.aec",
    "crib_env.backends": "crib_env.kernels.backends",
    "crib_env.batch": "crib_env.envs.batch",
    "crib_env.cards": "crib_env.deck.cards",
    "crib_env.chance": "crib_env.kernels.chance",
    "crib_env.checks": "crib_env.engine.checks",
    "crib_env.compiled": "crib_env.kernels.compiled",
    "crib_env.counting": "crib_env.deck.counting",
    "crib_env.dealing": "crib_env.engine.dealing",
    "crib_env.devices": "crib_env.kernels.devices",
    "crib_env.episode": "crib_env.envs.episode",
    "crib_env.events": "crib_env.engine.events",
    "crib_env.files": "crib_env.formats.files",
    "crib_env.first_deal": "crib_env.envs.first_deal",
    "crib_env.game": "crib_env.engine.game",
    "crib_env.picture": "crib_env.render.picture",
    "crib_env.playouts": "crib_env.engine.playouts",
    "crib_env.position": "crib_env.formats.position",
    "crib_env.reading": "crib_env.engine.reading",
    "crib_env.record": "crib_env.formats.record",
    "crib_env.rendering": "crib_env.render.text",
    "crib_env.replay": "crib_env.formats.replay",
    "crib_env.rewards": "crib_env.envs.rewards",
    "crib_env.rules": "crib_env.engine.rules",
    "crib_env.scene": "crib_env.render.scene",
    "crib_env.scoring": "crib_env.engine.scoring",
    "crib_env.settings": "crib_env.envs.settings",
    "crib_env.shipped": "crib_env.formats.shipped",
    "crib_env.stepping": "crib_env.envs.stepping",
    "crib_env.suits": "crib_env.deck.suits",
    "crib_env.tables": "crib_env.envs.slots",
    "crib_env.views": "crib_env.engine.views",
    "crib_training.arena.hindsight": "crib_training.arena.luck.hindsight",
    "crib_training.arena.hindsight_kernels": "crib_training.arena.luck.hindsight_kernels",
    "crib_training.arena.luck_kernels": "crib_training.arena.luck.meter_kernels",
    "crib_training.ppo.running": "crib_training.ppo.method",
    "crib_training.selfplay.acting": "crib_training.selfplay.experience",
    "crib_training.selfplay.opponents": "crib_training.selfplay.seating",
    "crib_training.selfplay.running": "crib_training.selfplay.method",
}
# Classes that were renamed as their module moved.
NAMES = {
    "crib_agents.opponents": {"Opponents": "Pool"},
    "crib_env.tables": {"Tables": "Slots"},
}


def on_first_use(package: str, name: str, homes: dict[str, str]) -> Any:
    """A package's `__getattr__`: a name from its module in `homes`, or a module by its old name."""
    if name in homes:
        return getattr(importlib.import_module(f"{package}.{homes[name]}"), name)
    if f"{package}.{name}" not in MODULES:
        raise AttributeError(f"module {package!r} has no attribute {name!r}")
    return importlib.import_module(f"{package}.{name}")


def restore(instance: object, pickled: dict[str, Any]) -> None:
    """The `__setstate__` of a class whose `_slots` were once `_tables`."""
    vars(instance).update({"_slots" if name == "_tables" else name: item for name, item in pickled.items()})


class _OldPaths(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in MODULES else None

    def exec_module(self, module: ModuleType) -> None:
        """The old path gives the new module itself, so that there is one of each class."""
        moved = sys.modules[module.__name__] = importlib.import_module(MODULES[module.__name__])
        for old, new in NAMES.get(module.__name__, {}).items():
            setattr(moved, old, getattr(moved, new))


sys.meta_path.append(_OldPaths())
