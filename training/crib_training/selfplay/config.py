"""A run's settings. configs/defaults.toml explains each one.

A default never changes, and a new setting's default leaves it off, so that a stored config keeps its meaning.
"""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import tomli_w
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator

from crib_agents.network.checkpoints import Objective, Widths
from crib_env.deck.cards import parse_ranks, ranks_text
from crib_env.errors import BadInput
from crib_env.formats.files import nearest, parse_toml, plain_keys, read_text, user_path, validated
from crib_env.formats.shipped import shipped_folder

VERSION = 1
MAX_DEALS_AT_ONCE = 1 << 20
MAX_LEAGUE = 64
BUDGETS = ("deals", "minutes")
SELF_PLAY, LOOKAHEAD, OPENER = "self-play", "lookahead", "opener"  # the stages of a run, in order


def canonical_ranks(ranks: Any) -> str:
    """A short deck's ranks as we write them, or nothing for the full game."""
    text = str(ranks) if type(ranks) is int else ranks  # TOML reads a bare 5678 as a number.
    return "" if text in ("", None) else ranks_text(parse_ranks(text))


Share = Annotated[float, Field(ge=0, le=1)]
Ranks = Annotated[str, BeforeValidator(canonical_ranks)]


class Config(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    version: int = VERSION
    players: Literal[2, 3, 4] = 2
    objective: Objective = "win"
    ranks: Ranks = ""
    seed: int = 0
    init: str = ""
    init_parts: Literal["keep", "drop"] = "keep"
    opponent: str | list[str] = ""

    deals: Annotated[int, Field(ge=0, le=10**15)] = 300_000
    minutes: Annotated[float, Field(ge=0)] = 0
    lookahead_share: Share = 0
    opener_share: Share = 0

    device: Literal["auto", "cpu", "cuda"] = "auto"
    cores: Annotated[int, Field(ge=0, le=1024)] = 0
    cluster: str = ""

    play_widths: Widths = [128, 64]
    discard_widths: Widths = [64, 64]
    policy: Literal["auto", "greedy", "softmax"] = "auto"

    deals_per_iteration: Annotated[int, Field(ge=16, le=MAX_DEALS_AT_ONCE)] = 4096
    steps_per_iteration: Annotated[int, Field(ge=1, le=1024)] = 16
    learning_rate: Annotated[float, Field(ge=0)] = 3e-3
    weight_decay: Annotated[float, Field(ge=0)] = 0.01
    noise: Annotated[float, Field(ge=0, le=100)] = 0.2
    final_noise: Annotated[float, Field(ge=0, le=100)] = 0.05
    play_margin: Annotated[float, Field(gt=0, le=1000)] = 0.5
    discards_tried: Annotated[int, Field(ge=2, le=15)] = 3
    discard_share: Annotated[float, Field(gt=0, le=1)] = 0.25
    short_games: Share = 0

    table_fits: Annotated[int, Field(ge=0, le=1000)] = 2
    table_deals: Annotated[int, Field(ge=16, le=MAX_DEALS_AT_ONCE)] = 8000

    checkpoint_seconds: Annotated[float, Field(ge=0)] = 15
    snapshots: Annotated[int, Field(ge=0, le=10_000)] = 0
    evaluations: Annotated[int, Field(ge=0, le=10_000)] = 5
    evaluation_games: Annotated[int, Field(ge=12, le=10_000_000)] = 600

    @property
    def shape(self) -> dict[str, list[int]]:
        return {"discard": self.discard_widths, "play": self.play_widths}

    @property
    def deals_per_step(self) -> float:
        return self.deals_per_iteration / self.steps_per_iteration

    @property
    def is_softmax(self) -> bool:
        """Whether the saved agent mixes its moves."""
        return self.policy == "softmax" or (self.policy == "auto" and bool(self.ranks))

    @property
    def league(self) -> list[str]:
        """The opponents, as a list however they were given."""
        return self.opponent if isinstance(self.opponent, list) else [self.opponent or "self"]

    @property
    def stages(self) -> dict[str, tuple[float, float]]:
        """The shares of the budget at which each of the run's stages starts and ends."""
        opener_start = 1 - self.opener_share
        lookahead_start = max(opener_start - self.lookahead_share, 0)
        spans = {
            SELF_PLAY: (0.0, lookahead_start),
            LOOKAHEAD: (lookahead_start, opener_start),
            OPENER: (opener_start, 1.0),
        }
        return {stage: (start, end) for stage, (start, end) in spans.items() if end - start > 1e-12}

    def spent(self, deals: int, seconds: float) -> float:
        """The share of the budget."""
        by_deals = deals / self.deals if self.deals else 0
        by_time = seconds / 60 / self.minutes if self.minutes else 0
        return min(1.0, max(by_deals, by_time))

    @field_validator("*", mode="before")
    @classmethod
    def _no_switches(cls, value: Any) -> Any:
        if isinstance(value, bool):
            raise ValueError("this setting is not true or false")
        return value.strip() if isinstance(value, str) else value

    @field_validator("objective", "device", "players", "policy", "init_parts", mode="before")
    @classmethod
    def _any_spelling(cls, value: Any) -> Any:
        word = value.strip().lower() if isinstance(value, str) else value
        return int(word) if word in ("2", "3", "4") else word

    @field_validator("opponent", mode="before")
    @classmethod
    def _spec_or_league(cls, value: Any) -> Any:
        if isinstance(value, str):
            return value
        if not isinstance(value, list) or not all(isinstance(spec, str) and spec.strip() for spec in value):
            raise ValueError(
                f'give an agent\'s spec or a list, such as ["self", "expert"], not {value!r:.60}'
            )
        if not 1 <= len(value) <= MAX_LEAGUE:
            raise ValueError(f"a league has 1 to {MAX_LEAGUE} entries; a folder of snapshots counts as one")
        return [spec.strip() for spec in value]

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if not self.deals and not self.minutes:
            raise ValueError("a run needs a budget: set deals or minutes above 0")
        if self.ranks and (self.players != 2 or self.objective != "win" or self.short_games):
            raise ValueError("a short deck is one deal for two: leave out players, objective and short_games")
        if self.lookahead_share + self.opener_share > 1:
            raise ValueError("lookahead_share and opener_share add up to more than the whole budget, 1")
        return self

    def changed(self, changes: dict[str, Any], source: str) -> "Config":
        """With other values. A new budget replaces the old one, whether that was in deals or in minutes."""
        try:
            changes = plain_keys(changes)
            if changes.get("version", VERSION) not in (VERSION, str(VERSION)):
                raise BadInput(f"its version is {changes['version']!r:.20}, and this release reads {VERSION}")
            unset = dict.fromkeys(BUDGETS, 0) if any(key in changes for key in BUDGETS) else {}
            return validated(Config, self.model_dump(exclude_unset=True) | unset | changes)
        except BadInput as error:
            raise BadInput(f"{source}: {error}") from None

    def as_toml(self) -> str:
        return tomli_w.dumps(self.model_dump())


def shipped_name(name: str | os.PathLike[str]) -> str:
    """The shipped config that `name` stands for, or nothing. A file of that name comes first."""
    word = str(name).strip().lower()
    return word if word in _shipped() and not user_path(name).is_file() else ""


def load_config(name: str | os.PathLike[str]) -> Config:
    """A TOML file, or a shipped config by name. What it leaves out is as in `defaults`."""
    path = _shipped().get(shipped_name(name), user_path(name))
    if not path.suffix and not path.exists():
        raise BadInput(f"there is no config called {str(name)!r}: {nearest(str(name), [*_shipped(), 'ppo'])}")
    text = read_text(path)
    if not text.strip():
        raise BadInput(f"{path}: it is empty; to set nothing, use quick")
    try:
        fields = parse_toml(text)
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from None
    return Config().changed(fields, str(path))


def parse_settings(settings: Iterable[str]) -> dict[str, Any]:
    """Read `key=value` pairs. A value is TOML, or else plain text."""
    changes = {}
    for setting in settings:
        key, equals, text = setting.partition("=")
        if not equals:
            raise BadInput(f"--set takes key=value, such as seed=1, not {setting!r:.60}")
        key = key.strip().lower().replace("-", "_")
        changes[key] = _parse_value(key, text)
    return changes


def _parse_value(key: str, text: str) -> Any:
    is_league = key == "opponent" and text.strip().startswith("[") and text.strip().endswith("]")
    if key in ("init", "opponent") and not is_league:  # A path such as 2026 is no number.
        return text
    try:
        return parse_toml(f"value = {text}")["value"]
    except BadInput:
        # A shell takes the quotes out of ["self","expert"].
        return text.strip()[1:-1].split(",") if is_league else text


def _shipped() -> dict[str, Path]:
    return {file.stem: file for file in sorted(shipped_folder("configs").glob("*.toml"))}
