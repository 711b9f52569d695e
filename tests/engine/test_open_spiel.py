"""OpenSpiel's cribbage is an independent implementation."""

import random

import pyspiel
import pytest

from crib_env import card_text
from engine.playing import arranged, dealt

DEALS = 1000
PASS = 2756
# It counts the show in seat order and does not stop inside it, so we stay away from the game's end.
SAFE_SCORE = 70


def theirs(card):
    return 13 * (card % 4) + card // 4


def ours(action):
    return 4 * (action % 13) + action // 13


def choose(state, cards):
    wanted = {card_text(card) for card in cards}
    (action,) = (a for a in state.legal_actions() if set(state.action_to_string(a).split()[1:]) == wanted)
    state.apply_action(action)


def replay(state, game, rng):
    """Play one deal in both. Returns what OpenSpiel wrongly gives for a four-card flush in the crib."""
    hands, starter, extra = dealt(game.state)
    for card in [card for hand in hands for card in hand] + extra:
        state.apply_action(theirs(card))
    thrown = [rng.sample(hand, len(hand) - 4) for hand in hands]
    while not state.is_chance_node():
        assert len(state.legal_actions()) == (15 if game.players == 2 else 5)
        choose(state, thrown[state.current_player()])
    state.apply_action(theirs(starter))
    while thrown[game.turn]:
        game.play(thrown[game.turn].pop())
    while not game.deal_over:
        assert state.returns() == game.scores
        assert state.current_player() == game.turn
        assert sorted(map(ours, state.legal_actions())) == game.legal_cards()
        card = rng.choice(game.legal_cards())
        events = game.play(card)
        state.apply_action(theirs(card))
        while state.legal_actions() == [PASS]:
            state.apply_action(PASS)
    suits = {card % 4 for card in events[-1].cards}
    return 4 * (len(suits) == 1 and starter % 4 not in suits)


@pytest.mark.parametrize("players", [2, 3, 4])
@pytest.mark.slow
def test_deals_have_the_same_legal_moves_and_points(players):
    rng, peer, flushes = random.Random(players), pyspiel.load_game("cribbage", {"players": players}), 0
    state, dealer = peer.new_initial_state(), 0
    for seed in range(DEALS):
        if max(state.returns()) > SAFE_SCORE:
            state, dealer = peer.new_initial_state(), 0
        game = arranged(players, seed=seed, dealer=dealer, scores=[int(score) for score in state.returns()])
        flush = replay(state, game, rng)
        sides = 3 if players == 3 else 2
        assert state.returns() == [
            score + flush * (seat % sides == dealer % sides) for seat, score in enumerate(game.scores)
        ]
        dealer, flushes = (dealer + 1) % players, flushes + bool(flush)
    assert 0 < flushes < DEALS / 40
