"""The value network in torch, for learning and for the GPU. `inference.py` is its CPU twin."""

from itertools import pairwise
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from crib_agents.core import options
from crib_agents.features.sparse import CLOSED, Floats, Ids, Sizes
from crib_agents.features.versions import feature_set
from crib_agents.features.writing import FeatureWriter
from crib_agents.network.checkpoints import Checkpoint
from crib_agents.network.simd import LANES, add_rows
from crib_agents.network.values import ValueAgent
from crib_env import layout as at
from crib_env.errors import BadInput
from crib_env.kernels.compiled import row_function
from crib_env.kernels.devices import CPU, Device
from crib_env.layout import Rows

VIEWS_AT_ONCE = 1 << 16  # so that memory does not grow with the size of an iteration


class OptionScorer(nn.Module):
    """One phase's network: the context and an option are embedded and summed, then go through ReLUs."""

    def __init__(self, vocabulary: int, widths: list[int]) -> None:
        super().__init__()
        self.embedding = nn.Parameter(torch.randn(vocabulary, widths[0]) * 0.03)
        self.hidden = nn.ModuleList(nn.Linear(inputs, outputs) for inputs, outputs in pairwise(widths))
        self.output = nn.Linear(widths[-1], 1, bias=False)

    def forward(self, ids: Tensor, weights: Tensor, sizes: Tensor, obvious: Tensor, wanted: Tensor) -> Tensor:
        """The values (n, options) of the `wanted` options, from `Features`. The others are 0.

        A value is the network's output added to `obvious`, the points that the option plainly scores.
        """
        if torch.onnx.is_in_onnx_export():
            raise BadInput(
                "an export would freeze this module's features: export crib_training.as_torch(spec)"
            )
        rows, chosen = wanted.nonzero(as_tuple=True)
        if ids.is_cuda or self.embedding.shape[1] % LANES:
            summed = self.embed(ids, weights, rows, chosen)
        else:
            summed = _CompiledEmbedding.apply(self.embedding, ids, weights, sizes, rows, chosen)  # type: ignore[no-untyped-call]
        hidden = summed.relu()
        for layer in self.hidden:
            hidden = layer(hidden).relu_()
        values = self.output(hidden)[:, 0].float() + obvious[rows, chosen]
        return torch.zeros_like(obvious).index_put((rows, chosen), values)

    def embed(self, ids: Tensor, weights: Tensor, rows: Tensor, chosen: Tensor) -> Tensor:
        """The first layer for option `chosen[k]` of view `rows[k]`: its own features and its context's."""

        def bag(ids: Tensor, weights: Tensor) -> Tensor:
            # Without the unused slots, which would all pile their gradients on one row.
            used = weights != 0
            sizes = used.sum(1)
            return nn.functional.embedding_bag(
                ids[used].long(),
                self.embedding,
                sizes.cumsum(0) - sizes,
                mode="sum",
                per_sample_weights=weights[used],
            )

        return bag(ids[:, 0], weights[:, 0])[rows] + bag(ids[rows, chosen + 1], weights[rows, chosen + 1])


class ValueNetwork(nn.Module):
    """A scorer for the discard and one for the pegging."""

    def __init__(self, shape: dict[str, list[int]], device: Device = CPU, features_version: int = 1) -> None:
        super().__init__()
        vocabulary = feature_set(features_version).vocabulary
        self.discard = OptionScorer(vocabulary["discard"], shape["discard"])
        self.play = OptionScorer(vocabulary["play"], shape["play"])
        self.to(getattr(device, "name", "cpu"))

    def load_checkpoint(self, checkpoint: Checkpoint) -> None:
        weights = self.state_dict().items()
        self.load_state_dict(
            {name: torch.tensor(checkpoint.tensor(name, *old.shape)) for name, old in weights}
        )


class TorchAgent(ValueAgent):
    """Plays by the live network, on its device."""

    name = "learner"

    def __init__(self, network: ValueNetwork, writer: FeatureWriter) -> None:
        self.network = network
        self.writer = writer
        self.device = writer.device

    @torch.no_grad()
    def values(self, views: Rows) -> Floats:
        values: Floats = self.device.zeros((len(views), options.MAX_OPTIONS), np.float32) + CLOSED
        for phase, scorer in ((at.DISCARDING, self.network.discard), (at.PLAYING, self.network.play)):
            (in_phase,) = self.device.where(views[:, at.PHASE] == phase)
            for start in range(0, len(in_phase), VIEWS_AT_ONCE):
                rows = in_phase[start : start + VIEWS_AT_ONCE]
                features: Any = self.writer(views[rows], all_playing=phase == at.PLAYING)
                is_open = features.sizes[:, 1:] > 0
                values[rows, : is_open.shape[1]] = scorer(*features, is_open).where(is_open, CLOSED)
        return values


class _CompiledEmbedding(torch.autograd.Function):
    """`OptionScorer.embed` for the CPU, where torch's gradient of an embedding bag is slow."""

    @staticmethod
    def forward(ctx: Any, embedding: Tensor, *lists: Tensor) -> Tensor:
        ctx.lists = [tensor.contiguous().numpy() for tensor in lists]
        ctx.shape = embedding.shape
        summed = torch.empty(len(lists[-1]), embedding.shape[1])
        context = np.empty(embedding.shape[1], np.float32)
        _sum_rows(embedding.detach().numpy(), *ctx.lists, context, summed.numpy())  # type: ignore[call-arg]
        return summed

    @staticmethod
    def backward(ctx: Any, *upstream: Tensor) -> tuple[Tensor | None, ...]:
        gradient = torch.zeros(ctx.shape)
        context = np.zeros(ctx.shape[1], np.float32)
        _spread_rows(gradient.numpy(), *ctx.lists, context, upstream[0].contiguous().numpy())  # type: ignore[call-arg]
        return gradient, *[None] * len(ctx.lists)


@row_function
def _sum_rows(
    embedding: Floats,
    ids: Ids,
    weights: Floats,
    sizes: Sizes,
    rows: NDArray[np.int64],
    chosen: NDArray[np.int64],
    context: Floats,
    summed: Floats,
) -> None:
    """The forward pass. A view's options are consecutive, so its `context` is summed once for them all."""
    width = embedding.shape[1]
    for k in range(len(rows)):
        row = rows[k]
        option = chosen[k] + 1  # List 0 is the context.
        for column in range(0, width, LANES):
            shared = context[column:]
            matrix = embedding[0][column:]
            if k == 0 or row != rows[k - 1]:
                for lane in range(LANES):
                    shared[lane] = 0
                add_rows(shared, shared, matrix, width, ids[row, 0], weights[row, 0], sizes[row, 0])
            add_rows(
                summed[k][column:],
                shared,
                matrix,
                width,
                ids[row, option],
                weights[row, option],
                sizes[row, option],
            )


@row_function
def _spread_rows(
    gradient: Floats,
    ids: Ids,
    weights: Floats,
    sizes: Sizes,
    rows: NDArray[np.int64],
    chosen: NDArray[np.int64],
    context: Floats,
    upstream: Floats,
) -> None:
    """The backward pass. `context` gathers the gradient that a view's options share."""
    for k in range(len(rows)):
        row = rows[k]
        option = chosen[k] + 1  # List 0 is the context.
        _add_to_rows(gradient, ids[row, option], weights[row, option], sizes[row, option], upstream[k])
        for unit in range(len(context)):
            context[unit] += upstream[k, unit]
        if k == len(rows) - 1 or row != rows[k + 1]:
            _add_to_rows(gradient, ids[row, 0], weights[row, 0], sizes[row, 0], context)
            for unit in range(len(context)):
                context[unit] = 0


@row_function
def _add_to_rows(gradient: Floats, ids: Ids, weights: Floats, size: int, upstream: Floats) -> None:
    for slot in range(size):
        row = gradient[ids[slot]]
        weight = weights[slot]
        if weight:
            for unit in range(len(upstream)):
                row[unit] += weight * upstream[unit]
