"""The short-deck game: the referee's rules without suits, seen through ranks alone."""

import random

import numpy as np
import pytest
from pettingzoo.test import api_test

from crib_env import BadInput, BatchEnv, Game, IllegalMove, View, env, random_playouts, raw_env
from crib_env import layout as at
from crib_env.deck.cards import parse_ranks, ranks_text
from crib_env.engine import rules
from crib_env.engine.short_deck import batch_ranks
from crib_env.engine.views import view_of
from crib_env.formats.position import parse_position, position_of
from crib_env.observation import SHORT_DECK, observe, views_from
from engine.playing import dealt
from engine.referee import Referee


def ranks_of(cards):
    return tuple(sorted(card // 4 for card in cards))


def positions(ranks, games):
    rng = random.Random(0)
    for number in range(games):
        game = Game(number=number, ranks=ranks)
        while not game.over:
            yield game.clone()
            game.play(rng.choice(game.legal_cards()))
        yield game


@pytest.mark.parametrize("ranks", ["5678", "A234", "5TJQK"])
def test_a_deal_follows_the_referee_with_no_flush_or_nobs(ranks):
    rng = random.Random(1)
    for number in range(100):
        game = Game(number=number, ranks=ranks)
        hands, starter, _ = dealt(game.state)
        cards = [*hands[0], *hands[1], starter]
        assert len(set(cards)) == 13 and all(parse_ranks(ranks) >> (card // 4) & 1 for card in cards)
        referee = Referee(hands, starter, [], game.dealer, [0, 0], 121, suits=False)
        while referee.legal:
            assert (game.turn, ranks_of(game.legal_cards())) == (referee.turn, ranks_of(referee.legal))
            choice = rng.randrange(len(referee.legal))
            expected = referee.play(referee.legal[choice])
            events = game.play(game.legal_cards()[choice])
            assert [(one.kind, one.seat, ranks_of(one.cards), one.points, one.scores) for one in events] == [
                (kind, seat, ranks_of(cards), points, scores)
                for kind, seat, cards, points, scores in expected
            ]
            assert not any(card % 4 for event in events for card in event.cards)
        assert game.over and game.scores == referee.scores
    with pytest.raises(IllegalMove, match="game is over"):
        game.next_deal()


def information_state(state, seat):
    """The ranks that a seat has seen and how, read from the whole state."""
    slots = state[at.HANDS + at.MAX_DEALT * seat :][: at.MAX_DEALT].tolist()
    held = int(state[at.HELD + seat])
    starter = None if state[at.PHASE] == at.DISCARDING else state[at.STARTER] // 4
    laid = [(state[at.PLAYED_BY + k] == seat, state[at.PLAYS + k] // 4) for k in range(state[at.LAID])]
    own = ranks_of(slots[:held]), ranks_of(slots[max(held, at.KEPT) :])
    return seat == state[at.DEALER], own, state[at.HELD + 1 - seat], starter, tuple(laid)


def test_views_and_observations_match_information_states_one_to_one():
    batch, seen = BatchEnv(200, ranks="5678"), {}
    step = batch.reset()
    for _ in range(60):
        for state, observation, mask in zip(batch.state(), step.observation, step.action_mask, strict=True):
            seat = int(state[at.TURN])
            told = view_of(state, seat).tobytes(), observation.tobytes(), mask.tobytes()
            assert seen.setdefault(information_state(state, seat), told) == told
        step = batch.step(batch.random_actions())
    assert len({observation for _, observation, _ in seen.values()}) == len(seen) < 0.8 * 200 * 60


def test_an_observation_carries_the_view_and_its_deck():
    views = np.stack([game.view(seat) for game in positions("A5JQK", 20) for seat in (0, 1)])
    observations, _ = observe(views)
    assert np.array_equal(views_from(observations), views)
    assert {ranks_text(ranks) for ranks in batch_ranks(views)} == {View(views[0]).ranks} == {"A5JQK"}
    assert (views[:, at.DEALER] == 1).all()
    assert View(Game().view(0)).ranks is None
    for change in (slice(0, 1), slice(0, 8 * 4)):
        spoilt = observations[:1].copy()
        spoilt[0, SHORT_DECK:][change] = 0
        with pytest.raises(BadInput, match="not one that a game can give"):
            views_from(spoilt)


def test_a_position_carries_the_view_for_those_who_take_short_decks():
    for game in positions("5678", 10):
        if not game.over:
            view = game.view(game.turn)
            sent = position_of(view).as_json()
            assert np.array_equal(parse_position(sent, short_decks=True).to_view(), view)
    with pytest.raises(BadInput, match="ranks"):
        parse_position(sent)
    sent = {"ranks": "5678", "seat": 0, "dealer": 1, "scores": [0, 0]}
    for hand, cause in [("5C 5D 6C 7C 8C 9C", "9C is not in the deck"), ("5C 5H 6C 7C 8C 8D", "fixed order")]:
        with pytest.raises(BadInput, match=cause):
            parse_position(sent | {"hand": hand}, short_decks=True)


def test_the_legal_cards_are_the_masks_and_a_discard_keeps_a_view_canonical():
    for game in positions("5678", 20):
        view = game.view(game.turn)
        legal = [card for card in range(52) if rules.is_legal(game.state, card)]
        assert legal == game.legal_cards() == np.flatnonzero(observe(view[None])[1]).tolist()
        for card in legal if len(legal) == at.MAX_DEALT else ():
            after, moved = game.clone(), view.copy()
            after.play(card)
            rules.move(moved, card)
            assert np.array_equal(moved, after.view(game.turn))


def test_redealing_keeps_the_deck_the_seats_and_the_view():
    for game in positions("5678", 5):
        if not game.over:
            view = game.view(game.turn)
            twin = game.redeal(game.turn, 3)
            assert (twin.dealer, twin.scores) == (game.dealer, game.scores)
            assert np.array_equal(twin.view(game.turn), view)
            rebuilt = Game.from_observation(observe(view[None])[0][0])
            assert np.array_equal(rebuilt.view(rebuilt.turn), view)
            assert random_playouts(twin, 5).max() < 121


def test_the_environments_pay_each_seat_its_margin():
    single, batch = raw_env(ranks="5678"), BatchEnv(1, seed=4, ranks="5678")
    single.reset(seed=4)
    step = batch.reset()
    for _ in range(10):
        paid = np.zeros(2)
        for _ in range(12):
            assert np.array_equal(single.last()[0]["observation"], step.observation[0])
            assert single.agent_selection == f"player_{step.seat[0]}"
            cards = batch.random_actions()
            single.step(int(cards[0]))
            step = batch.step(cards)
            assert list(single.rewards.values()) == step.rewards[0].tolist()
            paid += step.rewards[0]
        assert step.done[0] and all(single.terminations.values())
        assert paid.tolist() == (step.scores[0] - step.scores[0, ::-1]).tolist()
        single.reset()


def test_always_playing_the_lowest_card_gives_the_dealer_its_exact_margin():
    batch = BatchEnv(40_000, ranks="5678")
    step = batch.reset(options={"dealer": 1})
    for _ in range(12):
        step = batch.step(step.action_mask.argmax(axis=1))
    margins = step.scores[:, 1] - step.scores[:, 0]
    assert abs(margins.mean() - 18.9307) < 3 * margins.std() / np.sqrt(len(margins))


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_pettingzoo_accepts_it():
    api_test(env(ranks="5678"), num_cycles=30)


def test_options_and_renders_go_by_rank():
    single = raw_env(ranks="5678", render_mode="ansi")
    single.reset(
        options={"dealer": 0, "hands": ["555566", "7H 7S 8 8 8 6"], "discards": ["55", "88"], "starter": "7"}
    )
    single.step(int(single.last()[0]["action_mask"].argmax()))
    text = single.render()
    assert "player_1 lays 6, count 6" in text and "hand 5 5 6 6 " in text and "starter 7 " in text
    for options, cause in [
        ({"starter": "9"}, "deck 5678 has no nine"),
        ({"hands": ["555566", None], "starter": "5"}, "fifth five"),
        ({"scores": [1, 2]}, "no option scores"),
    ]:
        with pytest.raises(BadInput, match=cause):
            single.reset(options=options)


@pytest.mark.parametrize("text", ["TJQK", "kqjt", "10 J Q K", "ten, jack, queen, king", "10JQK\n"])
def test_ranks_can_be_written_as_people_do(text):
    assert Game(ranks=text).ranks == "TJQK"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"ranks": "567"}, "4 ranks or more"),
        ({"ranks": ""}, "4 ranks or more"),
        ({"ranks": "55678"}, "five twice"),
        ({"ranks": "567X"}, 'written like "5678"'),
        ({"ranks": "5H 6 7 8"}, "no suits"),
        ({"ranks": "5-9"}, "4 ranks or more"),
        ({"ranks": 5678}, "as text"),
        ({"ranks": "5678", "players": 3}, "two players"),
        ({"ranks": "5678", "target": 61}, "nobody pegs out"),
        ({"ranks": "5678", "reward": "win"}, "leave out reward"),
        ({"ranks": "5678", "episode": "game"}, "leave out reward and episode"),
    ],
)
def test_what_a_short_deck_cannot_be_is_refused(arguments, cause):
    with pytest.raises(BadInput, match=cause):
        env(**arguments)
