"""A run's settings. configs/quick.toml explains each one."""

import os
from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self

import tomli_w
from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from crib_agents.network.checkpoints import Objective, Widths
from crib_env.errors import BadInput
from crib_env.formats.files import nearest, parse_toml, plain_keys, read_text, user_path, validated
from crib_env.formats.shipped import shipped_folder

VERSION = 1
MAX_DEALS_AT_ONCE = 1 << 20
BUDGETS = ("deals", "minutes")


class Config(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    version: int = VERSION
    players: Literal[2, 3, 4] = 2
    objective: Objective = "win"
    seed: int = 0
    init: str = ""
    opponent: str = ""

    deals: Annotated[int, Field(ge=0, le=10**15)] = 300_000
    minutes: Annotated[float, Field(ge=0)] = 0

    device: Literal["auto", "cpu", "cuda"] = "auto"
    cores: Annotated[int, Field(ge=0, le=1024)] = 0
    cluster: str = ""

    play_widths: Widths = [128, 64]
    discard_widths: Widths = [64, 64]

    deals_per_iteration: Annotated[int, Field(ge=16, le=MAX_DEALS_AT_ONCE)] = 4096
    steps_per_iteration: Annotated[int, Field(ge=1, le=1024)] = 16
    learning_rate: Annotated[float, Field(gt=0)] = 3e-3
    weight_decay: Annotated[float, Field(ge=0)] = 0.01
    noise: Annotated[float, Field(ge=0, le=100)] = 0.2
    final_noise: Annotated[float, Field(ge=0, le=100)] = 0.05
    play_margin: Annotated[float, Field(gt=0, le=1000)] = 0.5
    discards_tried: Annotated[int, Field(ge=2, le=15)] = 3
    discard_share: Annotated[float, Field(gt=0, le=1)] = 0.25
    short_games: Annotated[float, Field(ge=0, le=1)] = 0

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

    @field_validator("*", mode="before")
    @classmethod
    def _no_switches(cls, value: Any) -> Any:
        if isinstance(value, bool):
            raise ValueError("this setting is not true or false")
        return value.strip() if isinstance(value, str) else value

    @field_validator("objective", "device", "players", mode="before")
    @classmethod
    def _any_spelling(cls, value: Any) -> Any:
        word = value.strip().lower() if isinstance(value, str) else value
        return int(word) if word in ("2", "3", "4") else word

    @model_validator(mode="after")
    def _has_a_budget(self) -> Self:
        if not self.deals and not self.minutes:
            raise ValueError("a run needs a budget: set deals or minutes above 0")
        return self

    def changed(self, changes: dict[str, Any], source: str) -> "Config":
        """With other values. A new budget replaces the old one, whether that was in deals or in minutes."""
        try:
            changes = plain_keys(changes)
            if changes.get("version", VERSION) not in (VERSION, str(VERSION)):
                raise BadInput(f"its version is {changes['version']!r:.20}, and this release reads {VERSION}")
            unset = dict.fromkeys(BUDGETS, 0) if any(key in changes for key in BUDGETS) else {}
            return validated(Config, self.model_dump() | unset | changes)
        except BadInput as error:
            raise BadInput(f"{source}: {error}") from None

    def as_toml(self) -> str:
        return tomli_w.dumps(self.model_dump())


def load_config(name: str | os.PathLike[str]) -> Config:
    """A TOML file, or a shipped config by name. What a file leaves out is as in `quick`."""
    shipped = {file.stem: file for file in sorted(shipped_folder("configs").glob("*.toml"))}
    path = user_path(name)
    if not path.is_file():
        if str(name).strip().lower() in shipped:
            path = shipped[str(name).strip().lower()]
        elif not path.suffix and not path.exists():
            raise BadInput(f"there is no config called {str(name)!r}: {nearest(str(name), shipped)}")
    if not (text := read_text(path)).strip():
        raise BadInput(f"{path}: it is empty; for the defaults, use quick")
    try:
        fields = parse_toml(text)
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from None
    return Config().changed(fields, str(path))


def parse_settings(settings: Iterable[str]) -> dict[str, Any]:
    """Read `key=value` pairs. A value is TOML, or else plain text."""
    changes = {}
    for setting in settings:
        key, equals, value = setting.partition("=")
        if not equals:
            raise BadInput(f"--set takes key=value, such as seed=1, not {setting!r:.60}")
        key = key.strip().lower().replace("-", "_")
        try:
            changes[key] = value if key in ("init", "opponent") else parse_toml(f"value = {value}")["value"]
        except BadInput:
            changes[key] = value
    return changes
