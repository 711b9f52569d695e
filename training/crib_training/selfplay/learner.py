"""The learner: it regresses the differences between the options that were tried, by AdamW."""

import numpy as np
import torch
from torch import Tensor

from crib_agents.core.tensor_files import Tensors
from crib_agents.core.win_table import WinTable
from crib_agents.features.writing import FeatureWriter
from crib_agents.network.checkpoints import Checkpoint
from crib_env.kernels.devices import Device
from crib_env.kernels.rng import seed_key
from crib_training.adam import adam_state, load_adam_state
from crib_training.run_folder import RunStopped
from crib_training.selfplay.config import Config
from crib_training.selfplay.experience import Experience, Samples
from crib_training.selfplay.network import OptionScorer, ValueNetwork

_MAX_GRADIENT = 2.0  # A rare swing from a lost game to a won one makes a huge target.


class Learner:
    def __init__(self, config: Config, device: Device) -> None:
        self.device = device
        self._deals_per_step = config.deals_per_step
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed_key(config.seed, "weights"))
            self.network = ValueNetwork(config.shape, device)
        self._optimiser = torch.optim.AdamW(
            self.network.parameters(), weight_decay=config.weight_decay, fused=True
        )
        self.use_table(WinTable.even(config.players, config.objective == "skunk"))

    def use_table(self, table: WinTable) -> None:
        self.table = table
        self.writer = FeatureWriter(table.values, self.device)

    def learn(self, experience: Experience, rate: float) -> dict[str, float]:
        """One pass over the experience. Returns each phase's loss, in points squared."""
        self._optimiser.param_groups[0]["lr"] = rate
        steps = max(1, round(len(experience.finished) / self._deals_per_step))
        losses = []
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
        """The discard's and the pegging's, over some of the samples."""
        return torch.stack(
            [
                self._loss(self.network.discard, experience.discards, rows, playing=False),
                self._loss(self.network.play, experience.plays, rows, playing=True),
            ]
        )

    def weights(self) -> Tensors:
        """A copy of all that an agent needs."""
        tensors = {name: weight.cpu().numpy().copy() for name, weight in self.network.state_dict().items()}
        return tensors | {"win_table": self.table.values}

    def moments(self) -> Tensors:
        return adam_state(self._optimiser, self.network.named_parameters("optimiser"))

    def load_moments(self, checkpoint: Checkpoint) -> None:
        load_adam_state(self._optimiser, self.network.named_parameters("optimiser"), checkpoint)

    def _loss(self, scorer: OptionScorer, samples: Samples, rows: slice, playing: bool) -> Tensor:
        views = self.device.join([samples.views[rows]])  # Kernels want their rows side by side.
        tried = torch.as_tensor(samples.tried[rows])
        values = scorer(*map(torch.as_tensor, self.writer(views, playing)), tried)
        errors = (values - torch.as_tensor(samples.targets[rows])) * tried
        # The luck of the deal is common to a decision's options, so taking off their mean cancels it.
        errors = (errors - errors.sum(1, keepdim=True) / tried.sum(1, keepdim=True)) * tried
        loss: Tensor = errors.square().sum() / tried.sum().clamp(min=1)
        return loss
