"""The PPO loop as a run's method: its settings, its own random numbers and its checkpoints."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch

from crib_agents.features import sparse
from crib_agents.network.checkpoints import Checkpoint, Header, read_checkpoint
from crib_agents.network.ppo_agent import ppo_agent
from crib_env.errors import BadInput
from crib_env.formats.files import plain_keys, validated
from crib_env.kernels.rng import mix, seed_key
from crib_training.adam import adam_state, load_adam_state
from crib_training.ppo.loop import Policy, Settings, learn
from crib_training.run_folder import RunFolder, RunStopped
from crib_training.running import Callbacks, run
from crib_training.selfplay.config import BUDGETS, canonical_ranks, parse_settings
from crib_training.short_decks import short_deck_figures

_FIXED = ("players", "reward", "ranks", "seed", "widths")
_EVALUATION_GAMES = 600


def train_ppo(out: Path, minutes: float | None, settings: list[str], resume: bool) -> Path:
    """Train into the folder `out` and return the model's path. `settings` are `key=value` texts."""
    folder = RunFolder(out, resume)
    changes = parse_settings(settings) | ({} if minutes is None else {"minutes": minutes})
    run(Ppo(folder, changes), folder, Callbacks())
    return folder.model


class Ppo:
    stage = "PPO"
    checkpoint_seconds = 15.0
    config_file = ""  # The settings are kept in the checkpoints.
    memory_settings = "games, steps or widths"

    def __init__(self, folder: RunFolder, changes: dict[str, Any]) -> None:
        """A resumed run keeps its own settings; `changes` apply on top either way."""
        changes = plain_keys(changes)
        if extra := changes.keys() & {"init", "cluster"}:
            raise BadInput(f"the reference PPO does not take --{min(extra)}")
        if "ranks" in changes:
            changes["ranks"] = canonical_ranks(changes["ranks"])
        self.settings = validated(Settings, changes)
        if folder.resume and folder.config.exists() and folder.holds_run():
            raise BadInput(f"{folder.path} holds no PPO run to resume: choose another --out")
        if folder.resume and folder.state.exists():
            self.settings = _resumed(read_checkpoint(folder.state), self.settings, changes)
        self.snapshots = self.settings.snapshots
        self.deals = 0
        self.seconds = 0.0
        self._cpu_seconds = 0.0
        self._saved: Checkpoint | None = None

    @property
    def done(self) -> float:
        return self.settings.spent(self.deals, self.seconds)

    def restore(self, state: Checkpoint) -> None:
        self.deals = state.header.deals
        self.seconds = float(state.header.progress["seconds"])
        self._cpu_seconds = float(state.header.progress.get("cpu_seconds", 0))
        self._saved = state

    def prepare(self) -> None:
        torch.set_num_threads(self.settings.threads or torch.get_num_threads())
        seed = mix(seed_key(self.settings.seed, "ppo"), self.deals)  # A resumed run gets new deals.
        self._rng_state = torch.Generator().manual_seed(seed).get_state()
        with self._own_rng():
            self.policy = Policy(self.settings.widths)
        self.optimizer = torch.optim.Adam(self.policy.parameters(), fused=True)
        if self._saved:
            self._load(self._saved)
        self._updates = learn(self.policy, self.optimizer, self.settings, self.seconds, self.deals)

    def iterate(self) -> dict[str, float]:
        evaluations_made = self._evaluations_due()
        with self._own_rng():
            figures = next(self._updates)
        self.deals += int(figures.pop("deals"))
        self.seconds = figures.pop("seconds")
        self._cpu_seconds += figures.pop("cpu_seconds")
        if not all(weights.isfinite().all() for weights in self.policy.parameters()):
            raise RunStopped("the weights are no longer finite; a lower learning_rate may cure that")
        figures = {f"ppo/{name}": figure for name, figure in figures.items()}
        figures["cpu_seconds"] = self._cpu_seconds
        if self.settings.ranks and self._evaluations_due() > evaluations_made:
            seed = mix(seed_key(self.settings.seed, "curves"), evaluations_made)
            figures |= short_deck_figures(
                ppo_agent(self.model()), self.settings.ranks, _EVALUATION_GAMES, seed
            )
        return figures

    def model(self) -> Checkpoint:
        header = Header.model_validate(
            {
                "kind": "ppo",
                "players": self.settings.players,
                "objective": "skunk" if self.settings.reward == "skunk" else "win",
                "ranks": self.settings.ranks,
                # An equilibrium mixes, so on a short deck the agent samples its policy.
                "temperature": 1 if self.settings.ranks else 0,
                "features_version": sparse.VERSION,
                "shape": {"policy": self.settings.widths},
                "config": self.settings.model_dump(),
                "seed": self.settings.seed,
                "deals": self.deals,
                "progress": {"seconds": self.seconds, "cpu_seconds": self._cpu_seconds},
            }
        )
        return Checkpoint(header, {name: value.numpy() for name, value in self.policy.state_dict().items()})

    def state(self) -> Checkpoint:
        model = self.model()
        moments = adam_state(self.optimizer, self.policy.named_parameters())
        return Checkpoint(model.header, model.tensors | moments)

    def close(self) -> None:
        pass

    def _evaluations_due(self) -> int:
        return int(self.done * self.settings.evaluations + 1e-9)

    def _load(self, saved: Checkpoint) -> None:
        for name, weights in self.policy.named_parameters():
            weights.data = torch.tensor(saved.tensor(name, *weights.shape))
        load_adam_state(self.optimizer, self.policy.named_parameters(), saved)

    @contextlib.contextmanager
    def _own_rng(self) -> Iterator[None]:
        """The loop draws from torch's one generator, which the caller and its callbacks use too."""
        with torch.random.fork_rng(devices=[]):
            torch.set_rng_state(self._rng_state)
            yield
            self._rng_state = torch.get_rng_state()


def _resumed(saved: Checkpoint, chosen: Settings, changes: dict[str, Any]) -> Settings:
    if saved.header.kind != "ppo":
        raise BadInput(f"{saved.source} is not from a PPO run: choose another --out")
    stored = validated(Settings, saved.header.config)
    for key in changes.keys() & _FIXED:
        if getattr(chosen, key) != getattr(stored, key):
            raise BadInput(f"this run has {key}={getattr(stored, key)}, and resuming cannot change that")
    changed = {*changes, *(BUDGETS if changes.keys() & BUDGETS else ())}  # A new budget replaces the old.
    return stored.model_copy(update={key: getattr(chosen, key) for key in changed})
