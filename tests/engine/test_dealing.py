import random

import numpy as np
import pytest

from crib_env import BadInput, BatchEnv, Game, IllegalMove, layout, random_playouts
from crib_env.engine import reading
from engine.playing import arranged, dealt, play, positions
from engine.referee import Referee, value


def assert_uniform(counts):
    """Chi-squared, within five standard deviations."""
    counts = np.asarray(counts)
    freedom = counts.size - 1
    assert ((counts - counts.mean()) ** 2 / counts.mean()).sum() < freedom + 5 * (2 * freedom) ** 0.5 + 10


def deals(game, pick):
    found = []
    while not game.over:
        found.append((game.dealer, dealt(game.state)))
        while not game.deal_over:
            game.play(pick(game.legal_cards()))
        if not game.over:
            game.next_deal()
    return found


@pytest.mark.parametrize("players", [2, 3, 4])
def test_cards_depend_on_the_seed_and_never_on_the_moves(players):
    first, second = deals(Game(players, seed=7), min), deals(Game(players, seed=7), max)
    assert first[:5] == second[:5]
    assert len({str(cards) for _, cards in first + deals(Game(players, seed=8), min)[:5]}) == len(first) + 5


def test_a_seed_deals_the_same_cards_in_every_release():
    game = Game(seed=0)
    assert (game.dealer, dealt(game.state)) == (
        1,
        ([[7, 9, 22, 34, 36, 37], [4, 11, 21, 26, 30, 51]], 28, []),
    )


def test_seeds_are_whole_numbers_of_any_size():
    assert len({str(dealt(Game(seed=seed).state)) for seed in (0, -1, 1, 2**64, 2**64 + 1, np.uint8(2))}) == 6
    with pytest.raises(BadInput, match="seed"):
        Game(seed=1.5)


@pytest.mark.parametrize("players", [2, 3, 4])
def test_deals_and_first_dealers_are_uniform(players):
    env = BatchEnv(50_000, players=players)
    env.reset()
    states = env.state()
    cards = np.sort(states[:, layout.CARDS : layout.PLAYS])
    assert ((cards >= 0).sum(axis=1) == {2: 13, 3: 17, 4: 21}[players]).all()
    assert ((np.diff(cards) > 0) | (cards[:, 1:] < 0)).all()
    assert_uniform(np.bincount(states[:, layout.DEALER], minlength=players))
    assert_uniform(np.bincount(states[:, layout.STARTER], minlength=52))
    for hand in states[:, layout.HANDS : layout.PLAYS].reshape(len(states), 4, -1).swapaxes(0, 1)[:players]:
        assert_uniform(np.bincount(hand[hand >= 0], minlength=52))


def test_a_clone_is_independent():
    game = Game()
    before, twin = game.state.copy(), game.clone()
    assert deals(twin, min)
    np.testing.assert_array_equal(game.state, before)
    assert deals(game.clone(), min) == deals(game, min)


@pytest.mark.parametrize("players", [2, 3, 4])
def test_a_redeal_could_have_led_to_all_that_was_seen(players):
    """The referee replays the deal on the new cards, so it would refuse a go by a seat that could play."""
    rng, gos = random.Random(0), 0
    for game in positions(players, 10):
        seat = rng.randrange(players)
        if game.deal_over:
            with pytest.raises(IllegalMove, match="over"):
                game.redeal(seat, 0)
            continue
        twin = game.redeal(seat, rng.getrandbits(32))
        np.testing.assert_array_equal(twin.view(seat), game.view(seat))
        hands, starter, extra = dealt(twin.state)
        assert (
            len({starter, *extra, *(card for hand in hands for card in hand)})
            == {2: 13, 3: 17, 4: 21}[players]
        )
        referee = Referee(hands, starter, extra, game.dealer, [0] * players, 121)
        for places in range(1, players + 1):
            for card in reading.discards(twin.state, (game.dealer + places) % players):
                referee.play(card)
        for mover, card in reading.plays(game.state):
            assert referee.turn == mover
            referee.play(card)
        assert (referee.turn, referee.legal) == (twin.turn, twin.legal_cards())
        gos += game.state[layout.GO_ROOM : layout.HEELS].any()
    assert gos > 50


def test_a_redeal_is_uniform_over_the_hands_that_fit_two_gos():
    game = arranged(3, dealer=2, hands=["TC 2C 2D 2H AS", "7C 4C 9H 9S KC", "4D 8D 8H 8S KD"], starter="QH")
    play(game, "AS KC KD TC 7C 4D 2C 4C 2D")
    assert game.state[layout.GO_ROOM : layout.GO_ROOM + 3].tolist() == [0, 2, 4]
    seen = {*reading.hand(game.state, 0), *reading.discards(game.state, 0), reading.starter(game.state)}
    unseen = np.array(sorted({*range(52)} - seen - {card for _, card in reading.plays(game.state)}))
    pips, draws = np.array([value([card]) for card in unseen]), 12_000
    counts = np.zeros((3, 52))
    for seed in range(draws):
        state = game.redeal(0, seed).state
        counts[1, reading.hand(state, 1)] += 1
        counts[2, reading.hand(state, 2)] += 1
        counts[0, state[layout.CRIB_EXTRA]] += 1
    # Shuffling, and throwing away what does not fit, is uniform beyond doubt.
    shuffles = np.random.default_rng(0).random((400_000, len(unseen)), np.float32).argsort(axis=1)[:, :6]
    fits = shuffles[(pips[shuffles[:, 1:3]] > 2).all(axis=1) & (pips[shuffles[:, 3:]] > 4).all(axis=1)]
    for found, slots in zip(counts, (fits[:, :1], fits[:, 1:3], fits[:, 3:]), strict=True):
        expected = np.bincount(unseen[slots].ravel(), minlength=52) * draws / len(fits)
        assert (abs(found - expected) <= 4.5 * expected**0.5).all()


def test_a_redeal_owes_nothing_to_the_true_cards_or_to_the_later_deals():
    twins = []
    for seed, hidden in enumerate(["9C 2D 3D 4D 5D 6D", "9C KS QS JS TS 8S"]):
        game = arranged(seed=seed, dealer=0, hands=["AH 2H 3H 4H 5H 6H", hidden], starter="7C")
        play(game, f"{hidden[-5:]} AH 2H 9C")
        twins.append(game.redeal(0, seed=5))
    np.testing.assert_array_equal(twins[0].state, twins[1].state)
    assert deals(twins[0], min) == deals(twins[1], min)


@pytest.mark.parametrize("players", [2, 3, 4])
def test_random_playouts_end_as_random_games_do(players):
    game = Game(players)
    before, scores = (
        game.state.copy(),
        np.concatenate([random_playouts(Game(players, seed=s), 4, s) for s in range(1000)]),
    )
    assert ((scores == 121).sum(axis=1) == (2 if players == 4 else 1)).all()
    np.testing.assert_array_equal(random_playouts(game, 50, 3), random_playouts(game, 50, 3))
    np.testing.assert_array_equal(game.state, before)
    env, ends = BatchEnv(2000, players=players), np.zeros((2000, players))
    env.reset()
    while not ends.any(axis=1).all():
        step = env.step(env.random_actions())
        first = step.done & ~ends.any(axis=1)
        ends[first] = step.scores[first]
    assert scores.min(axis=1).mean() == pytest.approx(ends.min(axis=1).mean(), abs=1.5)
