"""Asking an agent about a position written as text. The agent sits at seat 0 of two."""

import random

from crib_env import parse_cards
from crib_env.deck.cards import cards_text
from crib_env.formats.position import Position


def throw(agent, hand, *, dealing, scores=(0, 0), target=121):
    position = Position(seat=0, dealer=int(not dealing), scores=scores, target=target, hand=hand)
    return cards_text(sorted(agent.choose(position.to_view()[None])[0].tolist()))


def random_hands(count):
    rng = random.Random(0)
    return [cards_text(rng.sample(range(52), 6)) for _ in range(count)]


def kept(agent, hand, **settings):
    return sorted({*parse_cards(hand)} - {*parse_cards(throw(agent, hand, **settings))})


def play_view(hand, laid="", scores=(10, 10), target=121, discards="KC KD", starter="QC"):
    """The seats have taken turns to lay `laid`, so its length says who dealt."""
    cards = cards_text(parse_cards(laid)).split()
    plays = [((len(cards) - n) % 2, card) for n, card in enumerate(cards)]
    known = {"hand": hand, "discards": discards, "starter": starter, "plays": plays}
    return Position(seat=0, dealer=1 - len(cards) % 2, scores=scores, target=target, **known).to_view()


def card(agent, *args, **settings):
    return cards_text([agent.choose(play_view(*args, **settings)[None])[0, 0]])
