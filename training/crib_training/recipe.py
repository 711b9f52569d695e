"""Our method as a run: self-play, then a lookahead, then an opener, each for its share of the budget."""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from crib_agents.core.tensor_files import Tensors
from crib_agents.network.checkpoints import Checkpoint, read_checkpoint
from crib_agents.network.net import NetAgent, network_agent, parts_of, with_parts
from crib_env.errors import BadInput
from crib_env.kernels.devices import CPU, Device
from crib_env.kernels.rng import mix, seed_key
from crib_training.lookahead import LookaheadFit
from crib_training.openings import OpenerFit
from crib_training.run_folder import RunFolder
from crib_training.running import Callbacks, Method, run
from crib_training.selfplay import resolving
from crib_training.selfplay.config import LOOKAHEAD, OPENER, SELF_PLAY, Config, load_config
from crib_training.selfplay.monitoring import points_by_phase, win_rates
from crib_training.selfplay.resolving import Source
from crib_training.selfplay.trainer import Trainer
from crib_training.short_decks import short_deck_figures
from crib_training.torch_device import choose_device

_CURVE_SECONDS = 2
_NEARLY_DONE = 0.999
_FIT_PREFIX = "optimiser.fit."  # of a fit's own tensors, in a run's state


class Fit(Protocol):
    """A stage that fits one part of an agent, and leaves the network's own weights as they are."""

    deals_per_step: int

    def step(self, deals: int, done: float) -> dict[str, float]:
        """Learn a little, with `done` of the stage behind it. Returns figures for the curves."""

    def checkpoint(self) -> Checkpoint:
        """The network with the part as it is now."""

    def state(self) -> Tensors:
        """What `restore` needs."""

    def restore(self, state: Tensors) -> None: ...


_FITS: dict[str, Callable[[NetAgent, int, int], Fit]] = {LOOKAHEAD: LookaheadFit, OPENER: OpenerFit}


@dataclass(frozen=True)
class Outcome:
    model: Path
    config: Config
    deals: int
    seconds: float  # of training, without compiling, evaluating and saving


def train(
    config: Config | Source | None,
    out: Path,
    resume: bool = False,
    changes: dict[str, Any] | None = None,
    tell: Callable[[str], None] = lambda message: None,
    watch: Callable[[Method], object] | None = None,
    device: Device | None = None,
) -> Outcome:
    """A run from a config that is already in hand, on any device."""
    folder = RunFolder(out, resume)
    source = Source(config) if isinstance(config, Config) else config
    recipe = Recipe(source, folder, changes or {}, tell, device)
    run(recipe, folder, Callbacks(tell, watch))
    return Outcome(folder.model, recipe.config, recipe.deals, recipe.seconds)


class Recipe:
    def __init__(
        self,
        source: Source | None,
        folder: RunFolder,
        changes: dict[str, Any],
        tell: Callable[[str], None],
        device: Device | None = None,
    ) -> None:
        """With no `source`, a new run is `quick`, and a resumed one keeps its settings but for `changes`."""
        stored, state = _stored_run(folder)
        if stored:
            earlier = state.header.progress.get("source", {}) if state else {}
            edits = resolving.edits_to(source, earlier, stored) if source else {}
            config = resolving.resumed(stored, edits, changes, tell)
            self._source = source.as_json() if source else earlier
        else:
            source = source or Source.named("quick")
            config = source.config.changed(changes, "settings")
            self._source = source.as_json()

        init = resolving.starting_weights(config) if config.init and not state else None
        if init:
            config = resolving.fitted_to(config, init, changes)
        config = resolving.with_possible_stages(config, changes)
        start = state or init
        self._parts = parts_of(start) if start and resolving.can_have_parts(config) else {}
        if config.opener_share and not config.lookahead_share and not self._parts:
            raise BadInput("a network with an opener needs a lookahead too: set lookahead_share above 0")
        if init:
            config = resolving.with_parts_of(config, init, changes, tell)

        self.config = config
        self.snapshots = config.snapshots
        self.checkpoint_seconds = config.checkpoint_seconds
        # A config that has not changed is not written again, so that the user's comments in it stay.
        is_kept = stored and folder.config.exists() and stored.model_dump() == config.model_dump()
        self.config_file = "" if is_kept else config.as_toml()
        self.trainer = Trainer(config, device or choose_device(config.device, tell), folder.snapshots)
        if init:
            self.trainer.start_from(init)
        self.stage = SELF_PLAY
        self._fit: Fit | None = None
        self._fit_state: Tensors = {}  # that of a resumed run, until its stage carries on
        self._recent: dict[str, list[float]] = defaultdict(list)

    @property
    def memory_settings(self) -> str:
        if self.stage == OPENER:
            return "opener_share to 0, since solving the pegging takes over 2 GB"
        return "deals_per_iteration, or else table_deals, evaluation_games or the widths"

    @property
    def deals(self) -> int:
        return self.trainer.progress.deals

    @property
    def seconds(self) -> float:
        return self.trainer.progress.seconds

    @property
    def done(self) -> float:
        spent = self.config.spent(self.deals, self.seconds)
        if not self._stage_due():
            return 1.0
        return spent if spent < 1 else _NEARLY_DONE

    def restore(self, state: Checkpoint) -> None:
        self.trainer.restore(state)
        self._fit_state = {
            name.removeprefix(_FIT_PREFIX): tensor
            for name, tensor in state.tensors.items()
            if name.startswith(_FIT_PREFIX)
        }

    def prepare(self) -> None:
        self.trainer.progress.source = self._source
        self.trainer.prepare()
        self._recorded_deals = self.deals
        self._recorded_seconds = self.seconds

    def iterate(self) -> dict[str, float]:
        """Figures are averaged over a couple of seconds, and short matches are spread over the run."""
        self._enter(self._stage_due())
        figures = self._step_fit(self._fit) if self._fit else self.trainer.iterate()
        for name, figure in figures.items():
            self._recent[name].append(figure)

        progress = self.trainer.progress
        evaluations_due = int(self.done * self.config.evaluations + 1e-9)
        evaluating = progress.evaluations < evaluations_due
        ends_stage = self._stage_due() != self.stage
        if not (evaluating or ends_stage or self.seconds - self._recorded_seconds >= _CURVE_SECONDS):
            return {}
        figures = self._recent_figures()
        if evaluating:
            progress.evaluations = evaluations_due
            figures |= self._evaluate()
        return figures

    def model(self) -> Checkpoint:
        return with_parts(self.trainer.model(), self._parts)

    def state(self) -> Checkpoint:
        state = with_parts(self.trainer.state(), self._parts)
        fit_state = self._fit.state() if self._fit else self._fit_state
        return Checkpoint(
            state.header, state.tensors | {_FIT_PREFIX + name: fit_state[name] for name in fit_state}
        )

    def close(self) -> None:
        self.trainer.close()

    def _stage_due(self) -> str:
        """The first stage with some of its share left, if any. Even the least share gets a fit one step."""
        config = self.config
        for stage, (_, end) in config.stages.items():
            has_deals = not config.deals or self._deals_until(end) > 0
            has_time = not config.minutes or self.seconds < 60 * config.minutes * end
            is_unfitted = stage != SELF_PLAY and stage not in self.trainer.progress.stages
            if (has_deals and has_time) or is_unfitted:
                return stage
        return ""

    def _deals_until(self, share: float) -> int:
        return round(self.config.deals * share) - self.deals

    def _enter(self, stage: str) -> None:
        """Setting a fit up is not charged to the budget. A larger budget may send a run back a stage."""
        progress = self.trainer.progress
        self.stage = stage
        if progress.stages[-1:] != [stage]:
            order = [SELF_PLAY, LOOKAHEAD, OPENER]
            progress.stages = [one for one in progress.stages if order.index(one) < order.index(stage)]
            progress.stages.append(stage)
            self._fit = None
            self._fit_state = {}
            if stage == SELF_PLAY and LOOKAHEAD in self.config.stages and not self.config.init:
                self._parts = {}  # They were fitted to a network that is about to change.
        if stage != SELF_PLAY and not self._fit:
            self._fit = _FITS[stage](NetAgent(self.model()), self.config.seed, self.trainer.cores)
            if self._fit_state:
                self._fit.restore(self._fit_state)

    def _step_fit(self, fit: Fit) -> dict[str, float]:
        config = self.config
        start, end = config.stages[self.stage]
        deals = fit.deals_per_step
        if config.deals:
            between_snapshots = math.ceil(config.deals / max(config.snapshots, 1))
            deals = max(1, min(deals, between_snapshots, self._deals_until(end)))
        done = (config.spent(self.deals, self.seconds) - start) / (end - start)
        with self.trainer.progress.timing():
            figures = fit.step(deals, min(max(done, 0), 1))
            self._parts = parts_of(fit.checkpoint())
        self.trainer.progress.deals += deals
        return figures

    def _recent_figures(self) -> dict[str, float]:
        trainer = self.trainer
        figures = {name: float(np.mean(values)) for name, values in self._recent.items()}
        figures["cpu_seconds"] = trainer.progress.cpu_seconds
        figures["speed/deals_a_second"] = (self.deals - self._recorded_deals) / (
            self.seconds - self._recorded_seconds
        )
        if self.stage == SELF_PLAY:
            figures |= points_by_phase(trainer.device.get(trainer.pending.finished))
        self._recorded_deals = self.deals
        self._recorded_seconds = self.seconds
        self._recent.clear()
        return figures

    def _evaluate(self) -> dict[str, float]:
        """On deals that training does not use."""
        trainer = self.trainer
        config = self.config
        seed = mix(seed_key(config.seed, "curves"), trainer.progress.evaluations)
        if config.ranks:
            return short_deck_figures(
                network_agent(self.model()), config.ranks, config.evaluation_games, seed
            )
        # A lookahead and an opener run on the CPU alone, so a GPU's matches are played without them.
        return win_rates(
            trainer, network_agent(self.model()) if trainer.device is CPU else trainer.agent(), seed
        )


def _stored_run(folder: RunFolder) -> tuple[Config | None, Checkpoint | None]:
    """The settings and the last checkpoint of the run to resume, as far as there are any."""
    if not folder.resume or not folder.holds_run():
        return None, None
    if not folder.state.exists():
        return load_config(folder.config), None
    state = read_checkpoint(folder.state)
    if state.header.kind != "values":
        raise BadInput(f"{folder.path} holds a PPO run: to resume it, name ppo or no config")
    if folder.config.exists():
        return load_config(folder.config), state
    return Config().changed(state.header.config, state.source), state
