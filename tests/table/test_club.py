"""The shuffle, the cut for deal, muggins, resigning and matches."""

import collections
import hashlib
import hmac

import pytest

from crib_app.table.board import outcome, teller_for
from crib_app.table.dealing import Terms
from crib_env import layout as at
from crib_env.deck.cards import cards_text
from crib_env.errors import BadInput, IllegalMove
from crib_records.club import uncounted
from crib_records.record import Record, parse_record, read_record
from crib_records.replay import RecordedGame, cuts, shuffle_fault
from crib_records.shuffle import cut_for_deal, shuffled
from table.games import SAMPLE, new_game, random_game, random_steps

# The dealer pegs two gos. Then the hands are worth 12 and 2, and the crib 2.
DEAL = {
    "dealer": 1,
    "hands": ["7C 8D 8H 9S AC 4D", "2C 4S QD KD 2H 6S"],
    "starter": "KC",
    "discards": ["AC 4D", "2H 6S"],
    "plays": [[0, "7C"], [1, "QD"], [0, "9S"], [1, "4S"], [0, "8D"], [1, "KD"], [0, "8H"], [1, "2C"]],
}


def at_the_show(scores=None, version=3):
    played = RecordedGame(
        Record(version=version, players=2, target=61, names=["A", "B"], muggins=True, deals=[DEAL])
    )
    assert played.game.scores == [0, 2] and [left.points for left in uncounted(played.game.state)] == [
        12,
        2,
        2,
    ]
    if scores:
        played.game.state[at.SCORES : at.SCORES + 2] = scores
    return played


def test_cards_are_dealt_as_the_docs_say():
    played = random_game(3)
    key = bytes.fromhex(played.record.seed)
    for number, deal in enumerate(played.record.deals, 1):
        hashes = {
            hmac.new(key, f"deal {number} card {card}".encode(), hashlib.sha256).hexdigest(): card
            for card in range(52)
        }
        deck = [hashes[digest] for digest in sorted(hashes)]
        assert deal.hands == [sorted(deck[first : first + 5]) for first in (0, 5, 10)]
        assert [deal.starter, deal.crib] == deck[15:17]


def test_every_bit_of_the_seed_counts():
    assert len({cards_text(shuffled(f"{1 << bit:032x}", "deal 1")) for bit in range(128)}) == 128


def test_the_low_cut_deals_and_a_tie_cuts_again():
    dealers, ties = collections.Counter(), 0
    for number in range(400):
        dealer, rounds = cut_for_deal(f"{number:032x}", 4)
        seats = [0, 1, 2, 3]
        for cut in rounds:
            assert list(cut) == seats and len(seats) > 1
            ranks = {seat: card // 4 for seat, card in cut.items()}
            seats = [seat for seat in seats if ranks[seat] == min(ranks.values())]
        assert seats == [dealer]
        dealers[dealer], ties = dealers[dealer] + 1, ties + (len(rounds) > 1)
    assert ties > 20 and min(dealers.values()) > 70
    played = new_game(4, number=399)
    assert (played.game.dealer, cuts(played.record)) == (dealer, rounds)


def test_verifying_catches_the_wrong_dealer_or_the_wrong_shuffle():
    record = random_game().record
    assert shuffle_fault(record) is None
    for change in ({"first_dealer": 1 - record.deals[0].dealer}, {"shuffle": 1}):
        assert "deal 1 has" in shuffle_fault(record.model_copy(update=change))


@pytest.mark.parametrize(
    ("before", "claim", "after", "words"),
    [
        ([0, 0], 12, [12, 0], ""),
        ([0, 0], 8, [8, 4], "You claim 8. Muggins! B pegs 4"),
        ([0, 0], 14, [12, 2], "You claim 14, but it is only 12. Muggins! B pegs 2"),
        ([0, 50], 29, [12, 61], "You claim 29, but it is only 12. Muggins! B pegs 17"),
        ([55, 60], 14, [61, 60], "You claim 14, but it is only 12"),
        ([55, 60], 8, [61, 60], "You claim 8, which is enough"),
        ([50, 60], 8, [58, 61], "You claim 8. Muggins! B pegs 4"),
    ],
)
def test_muggins(before, claim, after, words):
    played = at_the_show(before)
    told = len(played.events)
    played.claim(claim)
    assert played.game.scores == after and teller_for(played.record, 0).muggins(played.events[told]) == words
    assert played.winners == [seat for seat in (0, 1) if after[seat] == 61]
    assert [(left.seat, left.kind) for left in uncounted(played.game.state)] == [(1, "hand"), (1, "crib")]


@pytest.mark.parametrize(("version", "scores"), [(2, [12, 2]), (3, [12, 19])])
def test_a_stored_game_keeps_the_rule_that_it_was_played_under(version, scores):
    played = at_the_show(version=version)
    played.claim(29)
    assert RecordedGame(parse_record(played.record.as_text())).game.scores == scores


def test_only_the_count_that_is_due_can_be_claimed():
    played = at_the_show()
    for bad in (
        lambda: played.claim(2, 1),
        lambda: played.claim(30),
        lambda: played.claim(-1),
        played.next_deal,
    ):
        with pytest.raises(IllegalMove):
            bad()
    assert played.step == at_the_show().step


@pytest.mark.parametrize("players", [2, 3, 4])
def test_true_claims_make_the_same_game_as_no_muggins(players):
    plain, played = random_game(players), new_game(players, muggins=True)
    for turn in plain.turns:
        if played.game.deal_over:
            played.next_deal()
        played.move(turn.cards)
        while due := played.to_claim:
            played.claim(due.points)
    assert played.game.state.tolist() == plain.game.state.tolist() and played.winners == plain.winners


@pytest.mark.parametrize(("players", "seat", "taker"), [(3, 2, 0), (4, 3, 0), (4, 0, 1)])
def test_the_next_opponent_to_the_left_takes_what_is_missed(players, seat, taker):
    steps = random_steps(new_game(players, 121, muggins=True))
    played = next(one for one in steps if one.to_claim and one.to_claim.seat == seat and one.to_claim.points)
    before, missed = played.game.scores, played.to_claim.points
    played.claim(0)
    assert (played.game.scores[seat], played.game.scores[taker]) == (before[seat], before[taker] + missed)


@pytest.mark.parametrize(
    ("scores", "outcomes"),
    [
        ([100, 20], [-1, 1]),
        ([90, 20], [-2, 2]),
        ([95, 10, 30], [-1, -1, 1]),
        ([60, 70, 60, 70], [-3, 3, -3, 3]),
    ],
)
def test_resigning_loses_at_the_scores_as_they_stand(scores, outcomes):
    played = new_game(len(scores), 121)
    played.game.state[at.SCORES : at.SCORES + len(scores)] = scores
    played.resign(0)
    assert [outcome(played, seat) for seat in range(len(scores))] == outcomes and played.game.scores == scores
    with pytest.raises(IllegalMove, match="over"):
        played.resign(1)


def test_an_old_game_that_is_resigned_still_verifies():
    record = read_record(SAMPLE)
    played = RecordedGame(record.model_copy(update={"deals": record.deals[:2]}))
    played.resign(0)
    again = parse_record(played.record.as_text())
    assert again.version == 2 and shuffle_fault(again) is None and RecordedGame(again).winners == [1]
    with pytest.raises(BadInput, match="played out"):
        RecordedGame(again.model_copy(update={"deals": record.deals}))


@pytest.mark.parametrize(
    ("best_of", "skunks", "losers", "won"),
    [(3, False, [0, 1, 1], [2, 1]), (3, True, [1], [2, 0]), (7, True, [0, 1, 0], [2, 4])],
)
def test_a_match(host, best_of, skunks, losers, won):
    game_id = host.start(Terms(target=61, best_of=best_of, skunks=skunks, muggins=True))
    for number, loser in enumerate(losers, 1):
        ended = host.resign(game_id, loser)  # on 0, which is a skunk
        assert ended.number == number and (ended.next_game is None) == (number == len(losers))
        if game_id := ended.next_game:
            record = host.store.load(game_id).record
            assert record.deals[0].dealer == loser and not cuts(record) and record.muggins
            assert record.seed != ended.played.record.seed and shuffle_fault(record) is None
    assert host.store.game(ended.id).match.won(2) == won
