"""Adam's state as a checkpoint's tensors, and back."""

from collections.abc import Iterable

import torch

from crib_agents.core.tensor_files import Tensors
from crib_agents.network.checkpoints import Checkpoint

NamedWeights = Iterable[tuple[str, torch.Tensor]]


def adam_state(optimiser: torch.optim.Optimizer, weights: NamedWeights) -> Tensors:
    """Each weight's step count and moments, as `NAME.step` and so on. A new optimiser has none."""
    return {
        f"{name}.{part}": tensor.cpu().numpy()
        for name, weight in weights
        for part, tensor in optimiser.state.get(weight, {}).items()
    }


def load_adam_state(optimiser: torch.optim.Optimizer, weights: NamedWeights, saved: Checkpoint) -> None:
    for name, weight in weights:
        if f"{name}.step" in saved.tensors:
            shapes = {"step": (), "exp_avg": weight.shape, "exp_avg_sq": weight.shape}
            optimiser.state[weight] = {
                part: torch.tensor(saved.tensor(f"{name}.{part}", *shape), device=weight.device)
                for part, shape in shapes.items()
            }
