"""The search engine: what each move is worth against a model of the opponents.

opponents, fallible   what another seat does
posterior             the hidden cards, given what it has done
response, rollouts    the two searches: exact in two-handed pegging, and Monte Carlo
evaluation            `evaluate`, which joins those
players               `best` and `responder:SPEC`
"""

from crib_agents.search.evaluation import ARENA_ROLLOUTS, MAX_ROLLOUTS, TABLE_ROLLOUTS, evaluate
from crib_agents.search.players import ResponderAgent, SearchAgent

__all__ = ["ARENA_ROLLOUTS", "MAX_ROLLOUTS", "TABLE_ROLLOUTS", "ResponderAgent", "SearchAgent", "evaluate"]
