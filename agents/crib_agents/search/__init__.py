"""Checking the network's close moves by playing them out on imagined cards."""

from crib_agents.search.searching import ARENA_ROLLOUTS as ARENA_ROLLOUTS
from crib_agents.search.searching import MAX_ROLLOUTS as MAX_ROLLOUTS
from crib_agents.search.searching import TABLE_ROLLOUTS as TABLE_ROLLOUTS
from crib_agents.search.searching import Findings as Findings
from crib_agents.search.searching import SearchAgent as SearchAgent
from crib_agents.search.searching import hand_scores as hand_scores
from crib_agents.search.searching import search as search
