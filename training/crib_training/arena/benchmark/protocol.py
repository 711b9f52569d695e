"""The benchmark's fixed protocol, and the file that holds all that it found."""

import json
import os
import re
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeAlias, TypeVar

from pydantic import BaseModel, ConfigDict

from crib_agents.agent import Agent
from crib_agents.external.guarded import AgentFault
from crib_agents.short_deck.game import game_of
from crib_env import __version__
from crib_env.errors import BadInput
from crib_env.formats.files import parse_json, read_text, validated, write_atomically
from crib_training.arena.best_response.result import Exploitability
from crib_training.arena.evaluation import check_match, evaluate
from crib_training.arena.exact import ExactExploitability
from crib_training.arena.journal import Journal
from crib_training.arena.measures import exploitability
from crib_training.arena.results import Result
from crib_training.arena.seating import fingerprint, seated

Found = TypeVar("Found")
Advance: TypeAlias = Callable[[int], None]
# Given a part's name and its amount of work, this yields the function that hears of work done.
Progress: TypeAlias = Callable[[str, int], AbstractContextManager[Advance]]

MINUTES = 60.0  # for each part
_GRACE = 0.025  # the share of its time by which a part may fall behind
_DECIMALS = 5  # of a set's luck-adjusted share of wins. All its digits would double the file.
_LIST_OF_NUMBERS = re.compile(r"\[\n[-+.,e\d\s]+\]")


@dataclass(frozen=True)
class Protocol:
    """The benchmark's settings. Any change here, or in how a part is measured, is a new version."""

    version: int = 1
    seed: int = 2031
    opponents: tuple[str, ...] = ("expert", "guide", "expected")
    games: int = 10_000  # against each, two-handed to 121, on independent deals
    hands: int = 360  # of the exploitability in the full game
    ranks: str = "5678"  # of the exact exploitability


PROTOCOL = Protocol()


class Benchmark(BaseModel):
    """One agent's results. A part that could not be measured is left out or None, and `missing` says why."""

    model_config = ConfigDict(frozen=True)

    format: Literal["cribbage-rl benchmark"] = "cribbage-rl benchmark"
    version: Literal[1] = 1  # of the file's format
    package_version: str
    protocol: Protocol
    agent: str
    fingerprint: str
    missing: dict[str, str]
    short_deck: ExactExploitability | None
    exploitability: Exploitability | None
    matches: dict[str, Result]  # by opponent


class _TooSlow(BadInput):
    pass


def run_benchmark(
    agent: Any,
    *,
    minutes: float = MINUTES,
    cores: int | None = None,
    journal: Journal | None = None,
    progress: Progress = lambda part, total: nullcontext(lambda done: None),
) -> Benchmark:
    """Run the protocol. A part is given up once it is clear that it would take more than `minutes`."""
    protocol = PROTOCOL
    check_match(protocol.games, 2, 121, cores)
    if not minutes > 0:
        raise BadInput(f"minutes must be over 0, not {minutes}")
    missing: dict[str, str] = {}

    def measured(part: str, total: int, measure: Callable[[Advance], Found]) -> Found | None:
        with progress(part, total) as advance:
            try:
                return measure(_on_schedule(advance, total, minutes))
            except AgentFault:
                raise
            except BadInput as refusal:
                # The agent is too slow, keeps state, returns draws for probabilities, or plays another game.
                missing[part] = str(refusal)
                return None

    def match_against(opponent: str, player: Agent) -> Result | None:
        settings: dict[str, Any] = {
            "independent": True,
            "thorough": False,
            "cores": cores,
            "journal": journal,
        }
        return measured(
            f"against {opponent}",
            protocol.games,
            lambda advance: evaluate(
                player, opponent, protocol.games, protocol.seed, on_games=advance, **settings
            ),
        )

    with seated([agent], 2) as (player,):
        matches = {opponent: match_against(opponent, player) for opponent in protocol.opponents}
        estimate = measured(
            "exploitability",
            protocol.hands,
            lambda advance: exploitability(
                player, protocol.hands, protocol.seed, cores=cores, on_hands=advance, journal=journal
            ),
        )
        exact = measured(
            "short deck",
            game_of(protocol.ranks).information_states,
            lambda advance: exploitability(player, ranks=protocol.ranks, on_states=advance),
        )
        return Benchmark(
            package_version=__version__,
            protocol=protocol,
            agent=player.name,
            fingerprint=fingerprint(player),
            missing=missing,
            short_deck=exact,
            exploitability=estimate,
            matches={opponent: result for opponent, result in matches.items() if result},
        )


def benchmark_text(found: Benchmark) -> str:
    """JSON that reads well in a diff: each list of samples is one line."""
    fields = found.model_dump(mode="json")
    for match in fields["matches"].values():
        match["adjusted"]["outcomes"] = [round(share, _DECIMALS) for share in match["adjusted"]["outcomes"]]
    text = json.dumps(fields, indent=2)
    return _LIST_OF_NUMBERS.sub(lambda numbers: "".join(numbers[0].split()), text) + "\n"


def write_benchmark(path: Path, found: Benchmark) -> None:
    write_atomically(path, benchmark_text(found).encode())


def read_benchmark(path: str | os.PathLike[str]) -> Benchmark:
    text = read_text(path)
    try:
        return validated(Benchmark, parse_json(text))
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from None


def _on_schedule(advance: Advance, total: int, minutes: float) -> Advance:
    """`advance`, made to raise once the share of time used is past the share of work done by `_GRACE`."""
    start = time.monotonic()
    steps = []

    def checked(done: int) -> None:
        advance(done)
        steps.append(done)
        share_of_time = (time.monotonic() - start) / 60 / minutes
        if sum(steps) < total and share_of_time > sum(steps) / total + _GRACE:
            raise _TooSlow(f"it would take over {minutes:g} minutes")

    return checked
