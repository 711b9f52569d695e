import itertools
from collections import Counter

import numpy as np
import pytest

from crib_agents import load
from crib_agents.core.averages import CRIB_SCALE, crib_totals
from crib_agents.core.rank_sets import MOST_HANDS, hand_numbers, possible_hands
from crib_agents.core.win_table import needs_of, order_of, value_at_end
from crib_agents.expert import ExpertAgent, rollout_policy
from crib_agents.expert.beliefs import sample_hands, weigh_hands
from crib_agents.expert.cribs import crib_probs, crib_row
from crib_agents.expert.player import Expert
from crib_agents.expert.show import CRIB_SIZES, add_show, wins_after_deal
from crib_agents.expert.tables import FILE_NAME, blank_tables, read_tables
from crib_env import layout as at
from crib_env import parse_cards
from crib_env.engine import reading, rules
from crib_env.engine.dealing import unseen_cards
from crib_env.engine.scoring import hand_points, rank_pips, rank_points
from crib_env.errors import BadInput
from crib_env.formats.shipped import shipped_folder
from engine.playing import positions
from players.asking import card, kept, play_view, random_hands, throw

EXPERT = load("expert")


def shipped(players):
    return read_tables(shipped_folder("checkpoints") / FILE_NAME, players)


def packed(cards):
    return sum(card // 4 + 1 << 4 * slot for slot, card in enumerate(sorted(cards)))


def beliefs(view, seat, keeps, policy):
    hands, weights = possible_hands()[view[at.HELD + seat]], np.zeros(MOST_HANDS)
    weigh_hands(view, seat, hands, keeps, policy, weights)
    return {hand: weight for hand, weight in zip(hands.tolist(), weights.tolist(), strict=False) if weight}


def test_it_takes_every_card_that_pegs_out():
    found = 0
    for game in itertools.chain(*(positions(players, 3) for players in (2, 3, 4))):
        if game.state[at.PHASE] == at.PLAYING:
            game.state[at.SCORES : at.SCORES + game.players] = game.target - 2
            after = {option: game.clone() for option in game.legal_cards()}
            for option, twin in after.items():
                twin.play(option)
            if winning := [option for option, twin in after.items() if twin.over]:
                assert EXPERT.choose(game.view(game.turn)[None])[0, 0] in winning
                found += 1
    assert found > 100


@pytest.mark.parametrize("target", [61, 121])
def test_it_risks_a_pair_only_if_it_needs_the_points(target):
    def reply(need):
        return card(EXPERT, "5H 5S JD", "4C JS", (target - need, target - 6), target)

    # With the starter its hand counts 10, and counts first. A third jack would give the dealer the game.
    assert reply(10) != "JD"
    assert reply(13) == "JD"


@pytest.mark.parametrize("target", [61, 121])
def test_counting_first_it_keeps_a_hand_that_is_sure_to_go_out_whatever_that_gives_the_crib(target):
    changed = 0
    for hand in random_hands(60):
        cards = sorted(parse_cards(hand))
        starters = [card for card in range(52) if card not in cards]
        sure = {
            four: min(hand_points(rank_points(), *four, starter, False) for starter in starters)
            for four in itertools.combinations(cards, 4)
        }
        if need := max(sure.values()):
            scores = target - need, target - 20
            assert sure[tuple(kept(EXPERT, hand, dealing=False, scores=scores, target=target))] == need
            changed += sure[tuple(kept(EXPERT, hand, dealing=False, target=target))] < need
    assert changed > 2


def test_it_keeps_lower_cards_when_only_pegging_can_win():
    def pips_kept(scores):
        hands = (kept(EXPERT, hand, dealing=True, scores=scores) for hand in random_hands(60))
        return np.mean([sum(rank_pips(card // 4) for card in hand) for hand in hands])

    assert pips_kept((117, 118)) < pips_kept((0, 0)) - 2


def test_it_still_plays_for_points_in_a_game_as_good_as_lost_or_won():
    for scores in (0, 120), (100, 0):
        assert throw(EXPERT, "2C 5D 5H 5S 9C JD", dealing=False, scores=scores) == "2C 9C"
    assert card(EXPERT, "2C 8H JS", "8D 8S", scores=(3, 110)) == "8H"


@pytest.mark.parametrize("players", [2, 3, 4])
def test_beliefs_equal_a_count_of_the_hands_times_the_chance_of_each_play(players):
    expert, checked, turns = Expert(shipped(players)), 0, []
    for game in positions(players, 1):
        if game.state[at.PHASE] != at.PLAYING:
            turns = []
            continue
        view, seat = game.view(game.turn), (game.turn + 1) % players
        if 1 <= view[at.HELD + seat] <= 2:
            laid = [card for by, card in reading.plays(view) if by == seat]
            unseen = [card for card in range(52) if unseen_cards(view) >> card & 1]
            unseen = [card for card in unseen if rank_pips(card // 4) > view[at.GO_ROOM + seat]]
            ways = Counter(
                tuple(card // 4 * 4 for card in cards)
                for cards in itertools.combinations(unseen, view[at.HELD + seat])
            )
            expected = {}
            for held, weight in ways.items():
                weight *= expert.keeps[0].reshape((13,) * 4)[tuple(card // 4 for card in (*held, *laid))]
                for n, then in enumerate(state for state in turns if state[at.TURN] == seat):
                    moment = rollout_policy.stage_in(then), rules.history_of(then), int(then[at.COUNT])
                    rest = packed([*held, *laid[n + 1 :]])
                    weight *= rollout_policy.laying_prob(expert.policy, *moment, laid[n] // 4, rest)
                expected[packed(held)] = weight
            assert beliefs(view, seat, expert.keeps[0], expert.policy) == pytest.approx(expected, rel=1e-4)
            checked += 1
        turns.append(game.state)
    assert checked > 10


def test_a_dealer_who_did_not_make_fifteen_is_unlikely_to_hold_a_five():
    expert = Expert(shipped(2))

    def chance_of_a_five(laid):
        weights = beliefs(play_view("AC 2D 3H", laid), 1, expert.keeps[0], expert.policy)
        return sum(weight for hand, weight in weights.items() if "5" in f"{hand:x}") / sum(weights.values())

    assert chance_of_a_five("TS 9D") < chance_of_a_five("7S 9D") / 3


def test_hands_are_picked_in_proportion_to_their_weights():
    picks = np.zeros(8, np.int64)
    sample_hands(np.array([1, 2, 3, 4, 5, 0]), np.array([0, 1, 0, 3, 0.0]), 0.5, picks)
    assert picks.tolist() == [2, 2, 4, 4, 4, 4, 4, 4]


def test_hand_numbers_lead_back_to_the_hands():
    ranks = np.indices((13,) * 4).reshape(4, -1).T
    assert possible_hands()[4][hand_numbers()].tolist() == [packed(4 * four) for four in ranks]


@pytest.mark.parametrize(
    ("players", "text"), [(2, "5C 5D"), (2, "2H 3H"), (2, "9C JD"), (3, "5C"), (4, "JS")]
)
def test_if_others_threw_at_random_the_crib_would_have_its_exact_average(players, text):
    first, second, *_ = *parse_cards(text), at.NONE
    probs = crib_probs(blank_tables(players).throws, 0)
    starters = [card for card in range(52) if card not in (first, second)]
    average = np.mean(
        [probs[crib_row(first, second, card // 4)] @ np.arange(CRIB_SIZES) for card in starters]
    )
    assert average == pytest.approx(crib_totals()[first, second] / CRIB_SCALE, abs=0.03)


def test_a_throw_makes_less_in_ones_own_crib_since_the_pone_spoils_it():
    own, theirs = Expert(shipped(2)).cribs[:, crib_row(*parse_cards("7C 9D"), 2)] @ np.arange(CRIB_SIZES)
    assert own < theirs - 0.2


@pytest.mark.parametrize("players", [2, 3, 4])
def test_the_show_agrees_with_the_rules_and_the_win_table(players):
    wins = shipped(players).wins
    after_deal, rng, ended = wins_after_deal(wins), np.random.default_rng(0), Counter()
    for game in positions(players, 12):
        if game.state[at.PHASE] != at.DEAL_OVER:
            continue
        state = game.state
        state[at.SCORES : at.SCORES + players] = np.resize(
            game.target - rng.integers(1, 30, len(after_deal)), players
        )
        needs = sum(int(need) << 8 * side for side, need in enumerate(needs_of(state)))
        *hands, crib = (
            hand_points(rank_points(), *rules.shown_cards(state, turn), state[at.STARTER], turn == players)
            for turn in range(players + 1)
        )
        rules.show(state, rank_points())
        ended[game.over] += 1
        for seat in range(players):
            win_probs, counts = (
                np.zeros(CRIB_SIZES),
                sum(points << 8 * turn for turn, points in enumerate(hands)),
            )
            add_show(win_probs, after_deal, players, order_of(players, game.dealer, seat), needs, counts)
            assert win_probs[crib] == pytest.approx(value_at_end(wins, 0, state, seat), abs=1e-6)
    assert min(ended[True], ended[False]) > 5


@pytest.mark.parametrize("worlds", [0, -1, 2.5, "many"])
def test_the_number_of_worlds_is_checked(worlds):
    with pytest.raises(BadInput, match="worlds must be"):
        ExpertAgent(worlds=worlds)
