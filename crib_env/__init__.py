"""Cribbage: cards, counting, rules and environments."""

from crib_env.cards import card_text, parse_cards
from crib_env.counting import score_hand
from crib_env.errors import BadInput, IllegalMove

__all__ = ["BadInput", "IllegalMove", "card_text", "parse_cards", "score_hand"]
