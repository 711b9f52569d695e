import random

import numpy as np
import pytest

from crib_env import BadInput, layout, observation
from crib_env.engine import reading
from crib_env.engine.views import view_of
from crib_env.observation import observe, views_from
from engine.playing import positions


def with_hidden_cards_shuffled(state, seat, rng):
    """Made without the engine's own idea of what is hidden."""
    seen = {*reading.hand(state, seat), *reading.discards(state, seat), reading.starter(state)}
    seen |= {card for _, card in reading.plays(state)}
    hidden = [card for card in range(52) if card not in seen]
    swap = dict(zip(hidden, rng.sample(hidden, len(hidden)), strict=True))
    other = state.copy()
    other[layout.CARDS : layout.PLAYS] = [swap.get(card, card) for card in state[layout.CARDS : layout.PLAYS]]
    other[layout.SHOW_POINTS : layout.CARDS] = rng.randrange(30)
    return other


def all_views(players, games):
    return np.array([game.view(seat) for game in positions(players, games) for seat in range(players)])


@pytest.mark.parametrize("players", [2, 3, 4])
def test_hidden_cards_change_no_view_observation_or_mask(players):
    rng, changed, views, others = random.Random(0), 0, [], []
    for game in positions(players, 8):
        for seat in range(players):
            other = with_hidden_cards_shuffled(game.state, seat, rng)
            changed += (other != game.state)[layout.CARDS :].any()
            views.append(game.view(seat))
            others.append(view_of(other, seat))
    assert changed > 0.99 * len(views)
    np.testing.assert_array_equal(views, others)
    np.testing.assert_equal(observe(np.array(views)), observe(np.array(others)))


@pytest.mark.parametrize("players", [2, 3, 4])
def test_an_observation_says_what_the_specification_says(players):
    for game in positions(players, 2):
        for seat in range(players):
            (seen,), (mask,) = observe(game.view(seat)[None])
            hand, discards, starter, *laid = seen[: observation.SCORES].reshape(7, 52)
            assert np.flatnonzero(hand).tolist() == reading.hand(game.state, seat)
            assert np.flatnonzero(discards).tolist() == reading.discards(game.state, seat)
            assert next(iter(np.flatnonzero(starter)), None) == reading.starter(game.state)
            order = sorted(
                (laid[places][card], (seat + places) % players, card) for places, card in np.argwhere(laid)
            )
            assert order == [(number, *play) for number, play in enumerate(reading.plays(game.state), 1)]
            assert seen[observation.SCORES :][:players].tolist() == game.scores[seat:] + game.scores[:seat]
            dealer, turn = (game.dealer - seat) % players, (game.turn - seat) % players
            assert seen[observation.DEALER :].tolist() == [dealer, turn, seat, players, game.target]
            assert np.flatnonzero(mask).tolist() == (game.legal_cards() if seat == game.turn else [])
            assert ((seen >= 0) & (seen <= observation.upper_bounds())).all()


@pytest.mark.parametrize("players", [2, 3, 4])
@pytest.mark.parametrize("dtype", [np.int8, np.float32])
def test_an_observation_holds_the_whole_view(players, dtype):
    views = all_views(players, 10)
    np.testing.assert_array_equal(views_from(observe(views)[0].astype(dtype)), views)


def test_garbage_is_refused():
    good = observe(all_views(2, 1))[0][40:41]
    noise = np.random.default_rng(0).integers(0, observation.upper_bounds() + 1, (50, 1, observation.SIZE))
    wrong = [
        good[0],
        good[:, :-1],
        good * 0,
        good / 121,
        good + 256.0,
        good * np.nan,
        -good,
        good.astype(str),
    ]
    for bad in [*wrong, *noise]:
        with pytest.raises(BadInput, match="observation"):
            views_from(bad)


@pytest.mark.parametrize("players", [2, 3, 4])
def test_a_damaged_observation_is_refused_or_is_safe_to_act_on(players):
    """Compiled code indexes by what a view holds, so whatever gets through must be in range."""
    rng, refused = np.random.default_rng(players), 0
    good, high = observe(all_views(players, 3))[0], observation.upper_bounds()
    for seen in good[rng.integers(len(good), size=4000)]:
        for entry in rng.integers(rng.choice([0, observation.SCORES]), observation.SIZE, rng.integers(1, 3)):
            seen[entry] = rng.integers(high[entry] + 1)
        try:
            (view,) = views_from(seen[None])
        except BadInput:
            refused += 1
            continue
        seat, plays = int(view[layout.VIEWER]), reading.plays(view)
        cards = [*reading.hand(view, seat), *reading.discards(view, seat), *(card for _, card in plays)]
        assert len(set(cards)) == len(cards)
        assert len(reading.hand(view, seat)) == view[layout.HELD + seat]
        assert len(plays) == view[layout.LAID] >= view[layout.COUNT_START] >= 0
        assert max(seat, view[layout.TURN], view[layout.DEALER]) < view[layout.PLAYERS]
    assert 1000 < refused < 4000
