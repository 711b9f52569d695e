"""`crib train ppo`: the loop, with a run's folder, curves and checkpoints."""

import signal
import sys
import time
from pathlib import Path
from typing import Any

import torch

from crib_agents.features import sparse
from crib_agents.network.checkpoints import Checkpoint, Header, read_checkpoint, write_checkpoint
from crib_env.errors import BadInput
from crib_env.formats.files import validated
from crib_env.kernels.chance import mix, seed_key
from crib_training.ppo.loop import Policy, Settings, learn
from crib_training.run_folder import Curves, RunFolder, RunStopped
from crib_training.selfplay.config import parse_settings
from crib_training.stopping import stop_signals

_FIXED = ("players", "reward", "seed", "widths")
_MOMENTS = ("exp_avg", "exp_avg_sq")
_SAVE_SECONDS = 15


def train_ppo(out: Path, minutes: float | None, settings: list[str], resume: bool) -> Path:
    """Train into the folder `out` and return the model's path. `settings` are `key=value` texts."""
    changes = parse_settings(settings) | ({} if minutes is None else {"minutes": minutes})
    chosen = validated(Settings, changes)
    with RunFolder(out, resume) as folder, torch.random.fork_rng(devices=[]):
        saved = read_checkpoint(folder.state) if folder.state.exists() else None
        if saved:
            chosen = _resumed(saved, chosen, changes)
        elif folder.model.exists() or folder.config.exists():
            raise BadInput(f"{out} holds no PPO run to resume: choose another --out")
        run, usual_threads = _Run(chosen, saved), torch.get_num_threads()
        try:
            torch.set_num_threads(chosen.threads or usual_threads)
            run.train(folder)
        except OSError as error:
            raise RunStopped(f"training stopped: cannot write to {out}: {error.strerror}") from None
        finally:
            torch.set_num_threads(usual_threads)
    return folder.model


def _resumed(saved: Checkpoint, chosen: Settings, changes: dict[str, Any]) -> Settings:
    if saved.header.kind != "ppo":
        raise BadInput(f"{saved.source} is not from a PPO run: choose another --out")
    stored = validated(Settings, saved.header.config)
    for key in changes.keys() & _FIXED:
        if getattr(chosen, key) != getattr(stored, key):
            raise BadInput(f"this run has {key}={getattr(stored, key)}, and resuming cannot change that")
    return stored.model_copy(update={key: getattr(chosen, key) for key in changes})


class _Run:
    def __init__(self, settings: Settings, saved: Checkpoint | None) -> None:
        self.settings = settings
        self.deals = saved.header.deals if saved else 0
        self.seconds = float(saved.header.progress["seconds"]) if saved else 0.0
        torch.manual_seed(mix(seed_key(settings.seed, "ppo"), self.deals))  # A resumed run gets new deals.
        self.policy = Policy(settings.widths)
        self.optimizer = torch.optim.Adam(self.policy.parameters(), fused=True)
        if saved:
            for name, weights in self.policy.named_parameters():
                weights.data = torch.tensor(saved.tensor(name, *weights.shape))
                self.optimizer.state[weights] = {
                    "step": torch.tensor(saved.tensor(f"{name}.step").item()),
                    **{
                        part: torch.tensor(saved.tensor(f"{name}.{part}", *weights.shape))
                        for part in _MOMENTS
                    },
                }

    def train(self, folder: RunFolder) -> None:
        curves, saved_at = Curves(folder.path / "tensorboard", self.deals), time.monotonic()
        with stop_signals() as signals:
            for figures in learn(self.policy, self.optimizer, self.settings, self.seconds):
                self.deals, self.seconds = self.deals + int(figures.pop("deals")), figures.pop("seconds")
                if not all(weights.isfinite().all() for weights in self.policy.parameters()):
                    raise RunStopped("training stopped: the weights are not finite; lower learning_rate")
                curves.add(self.deals, {f"ppo/{name}": figure for name, figure in figures.items()})
                if signals:
                    break
                if time.monotonic() - saved_at >= _SAVE_SECONDS:
                    self._save(folder)
                    saved_at, done = time.monotonic(), min(self.seconds / (60 * self.settings.minutes), 1)
                    print(f"Training {done:.0%}: {self.deals:,} deals", file=sys.stderr)
            self._save(folder)
        if signals:
            print(f"Stopped and saved. To carry on, add: --out {folder.path} --resume", file=sys.stderr)
            signal.raise_signal(signals[0])

    def _save(self, folder: RunFolder) -> None:
        header = Header.model_validate(
            {
                "kind": "ppo",
                "players": self.settings.players,
                "objective": "skunk" if self.settings.reward == "skunk" else "win",
                "features_version": sparse.VERSION,
                "shape": {"policy": self.settings.widths},
                "config": self.settings.model_dump(),
                "seed": self.settings.seed,
                "deals": self.deals,
                "progress": {"seconds": self.seconds},
            }
        )
        model = {name: weights.numpy() for name, weights in self.policy.state_dict().items()}
        moments = {
            f"{name}.{part}": tensor.numpy()
            for name, weights in self.policy.named_parameters()
            for part, tensor in self.optimizer.state[weights].items()
        }
        write_checkpoint(folder.state, Checkpoint(header, model | moments))
        write_checkpoint(folder.model, Checkpoint(header, model))
