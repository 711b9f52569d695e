"""One way in to both exploitabilities: the estimate in the full game, and the exact one on a short deck."""

from typing import Any, overload

from crib_env.errors import BadInput
from crib_training.arena.best_response import measure
from crib_training.arena.best_response.result import Exploitability
from crib_training.arena.exact import ExactExploitability, exact_exploitability


@overload
def exploitability(
    agent: Any, hands: int | None = None, seed: int = 0, *, ranks: None = None, **settings: Any
) -> Exploitability: ...
@overload
def exploitability(agent: Any, *, ranks: str, **settings: Any) -> ExactExploitability: ...
def exploitability(
    agent: Any, hands: int | None = None, seed: int = 0, *, ranks: str | None = None, **settings: Any
) -> Exploitability | ExactExploitability:
    """How much a best response gains against `agent`, which is anything that `crib_agents.load` takes.

    In the full game this is an estimate from so many `hands`, as a fraction of games; `settings` are `cores`,
    `on_hands` and `journal`. With `ranks`, such as "5678", it is exact, in cribbage points a deal.
    """
    if ranks is None:
        return measure.exploitability(agent, measure.HANDS if hands is None else hands, seed, **settings)
    if hands is not None:
        raise BadInput("on a short deck every hand is counted, so leave out the number of hands")
    settings.pop("cores", None)  # It is an upper limit, and one is used.
    return exact_exploitability(agent, ranks, **settings)
