"""The learner: regress the differences between the options that were tried."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from crib_agents.core.win_table import WinTable
from crib_agents.features.writing import FeatureWriter
from crib_agents.network.checkpoints import Checkpoint
from crib_env.kernels.devices import Device
from crib_env.kernels.rng import seed_key
from crib_training.run_folder import RunStopped
from crib_training.selfplay.config import Config
from crib_training.selfplay.experience import Experience, Lesson
from crib_training.selfplay.network import OptionScorer, ValueNetwork

_MAX_GRADIENT = 2.0  # A rare swing from a lost game to a won one makes a huge target.
_MOMENTS = ("step", "exp_avg", "exp_avg_sq")


class Learner:
    def __init__(self, config: Config, device: Device) -> None:
        self.device, self._deals_per_step = device, config.deals_per_step
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed_key(config.seed, "weights"))
            self.network = ValueNetwork(config.shape, device)
        self._optimiser = torch.optim.AdamW(
            self.network.parameters(), weight_decay=config.weight_decay, fused=True
        )
        self.use_table(WinTable.even(config.players, config.objective == "skunk"))

    def use_table(self, table: WinTable) -> None:
        self.table, self.writer = table, FeatureWriter(table.values, self.device)

    def learn(self, experience: Experience, rate: float) -> dict[str, float]:
        """One pass over the experience. Returns each phase's loss, in points squared."""
        self._optimiser.param_groups[0]["lr"] = rate
        losses, steps = [], max(1, round(len(experience.finished) / self._deals_per_step))
        for step in range(steps):
            losses.append(self.losses(experience, slice(step, None, steps)))
            self._optimiser.zero_grad()
            torch.autograd.backward(losses[-1].sum())
            torch.nn.utils.clip_grad_norm_(self.network.parameters(), _MAX_GRADIENT, foreach=True)
            self._optimiser.step()
        discard, play = torch.stack(losses).detach().mean(0).tolist()
        if not np.isfinite(discard + play):
            raise RunStopped("the loss is no longer finite; a lower learning_rate may cure that")
        return {"loss/discard": discard, "loss/play": play}

    def losses(self, experience: Experience, rows: slice) -> Tensor:
        return torch.stack(
            [
                self._loss(self.network.discard, experience.discards, rows, playing=False),
                self._loss(self.network.play, experience.plays, rows, playing=True),
            ]
        )

    def weights(self) -> dict[str, NDArray[Any]]:
        """A copy of all that an agent needs."""
        tensors = {name: weight.cpu().numpy().copy() for name, weight in self.network.state_dict().items()}
        return tensors | {"win_table": self.table.values}

    def moments(self) -> dict[str, NDArray[Any]]:
        return {
            f"optimiser.{name}.{moment}": self._optimiser.state[weight][moment].cpu().numpy()
            for name, weight in self.network.named_parameters()
            for moment in (_MOMENTS if weight in self._optimiser.state else ())
        }

    def load_moments(self, checkpoint: Checkpoint) -> None:
        for name, weight in self.network.named_parameters():
            if f"optimiser.{name}.step" in checkpoint.tensors:
                for moment in _MOMENTS:
                    saved = checkpoint.tensor(
                        f"optimiser.{name}.{moment}", *(() if moment == "step" else weight.shape)
                    )
                    self._optimiser.state[weight][moment] = torch.tensor(saved, device=weight.device)

    def _loss(self, scorer: OptionScorer, lesson: Lesson, rows: slice, playing: bool) -> Tensor:
        views = self.device.join([lesson.views[rows]])  # Kernels want their rows side by side.
        tried, targets = torch.as_tensor(lesson.tried[rows]), torch.as_tensor(lesson.targets[rows])
        errors = (scorer(*map(torch.as_tensor, self.writer(views, playing)), tried) - targets) * tried
        # The luck of the deal is common to a decision's options, so taking off their mean cancels it.
        errors = (errors - errors.sum(1, keepdim=True) / tried.sum(1, keepdim=True)) * tried
        loss: Tensor = errors.square().sum() / tried.sum().clamp(min=1)
        return loss
