"""Every card and every count in an explanation is read back from its words, and counted afresh here."""

import functools
import random
import re
from collections import Counter
from dataclasses import replace
from itertools import combinations
from statistics import fmean, mean

import pytest

from crib_agents.analysis import analyze
from crib_agents.explanations.explain import explain
from crib_agents.review import has_choice
from crib_agents.search.fallible import ordinary_player
from crib_env import View
from crib_env.engine.game import Game

RANKS = "A23456789TJQK"
NAMES = "ace two three four five six seven eight nine ten jack queen king".split()  # noqa: SIM905
DECK = [rank + suit for rank in RANKS for suit in "CDHS"]
CARD = "[2-9ATJQK][CDHS]"
CARDS = f"({CARD}(?: {CARD})*)"


def pips(cards):
    return sum(min(RANKS.index(card[0]) + 1, 10) for card in cards)


def is_run(cards):
    ranks = {RANKS.index(card[0]) for card in cards}
    return len(cards) >= 3 and len(ranks) == len(cards) == max(ranks) - min(ranks) + 1


def scoring(cards):
    """Each fifteen, pair and longest run, with its points."""
    groups = [group for size in range(2, 6) for group in combinations(cards, size)]
    longest = max((len(group) for group in groups if is_run(group)), default=0)
    found = {("fifteen", frozenset(group)): 2 for group in groups if pips(group) == 15}
    found |= {("pair", frozenset(two)): 2 for two in combinations(cards, 2) if two[0][0] == two[1][0]}
    return found | {
        ("run", frozenset(group)): longest
        for group in combinations(cards, longest)
        if longest and is_run(group)
    }


def held(four):
    return scoring(four) | ({("flush", frozenset(four)): 4} if len({card[1] for card in four}) == 1 else {})


BY_RANKS = {}


def hand_count(four, starter):
    ranks = "".join(sorted(card[0] for card in (*four, starter)))
    if ranks not in BY_RANKS:
        BY_RANKS[ranks] = sum(scoring([*four, starter]).values())
    suits = {card[1] for card in four}
    return BY_RANKS[ranks] + (len(suits) == 1) * (4 + (starter[1] in suits)) + ("J" + starter[1] in four)


def pegs(pile):
    alike = next(size for size in range(len(pile), 0, -1) if len({card[0] for card in pile[-size:]}) == 1)
    run = max((size for size in range(3, len(pile) + 1) if is_run(pile[-size:])), default=0)
    return 2 * (pips(pile) in (15, 31)) + alike * (alike - 1) + run


def named(text):
    """The combinations in "two fifteens (5H JD, 5C JD) for 4 and a pair (5C 5H) for 2"."""
    found = {}
    for number, kind, groups, points in re.findall(
        r"(\w+) (fifteen|pair|run|flush)s? \((.*?)\) for (\d+)", text
    ):
        groups = groups.split(", ")
        assert number == ["a", *NAMES[1:]][len(groups) - 1]
        found |= {(kind, frozenset(group.split())): int(points) / len(groups) for group in groups}
    return found


def lacking(some, others):
    return {key: points for key, points in some.items() if key not in others}


class Reader:
    """Checks the sentences about one position, and tallies the kinds that it met."""

    def __init__(self, game, met):
        self.game, self.met, self.seen = game, met, View(game.view(game.turn))
        self.hand = [DECK[card] for card in self.seen.hand]
        self.pile = [DECK[card] for _, card in self.seen.plays[self.seen.count_start :]]
        shown = [*self.seen.hand, *self.seen.discards, self.seen.starter, *(c for _, c in self.seen.plays)]
        self.unseen = [text for card, text in enumerate(DECK) if card not in shown]
        self.need = self.seen.target - self.seen.scores[self.seen.seat]

    def each(self, kind, pattern, text):
        for found in re.finditer(pattern, text):
            self.met[kind] += 1
            yield found.groups()

    def keeping(self, thrown):
        assert set(thrown.split()) < set(self.hand)
        return [card for card in self.hand if card not in thrown.split()]

    def counts(self, four):
        assert len(four) == 4 and set(four) < set(self.hand)
        return [hand_count(four, starter) for starter in self.unseen]

    def enough(self, thrown):
        return sum(count >= self.need for count in self.counts(self.keeping(thrown)))

    def discard(self, text):
        pattern = rf"Throwing {CARDS} keeps {CARDS}, which has (.*?) before the starter is cut\. (.*?)\. Thr"
        for thrown, four, holds, spread in self.each("keeps", pattern, text):
            counts = self.counts(self.keeping(thrown))
            assert four.split() == self.keeping(thrown) and named(holds) == held(four.split())
            assert spread.endswith(
                f"from {min(counts)} to {max(counts)}, and averages {mean(counts):.1f}"
                if min(counts) < max(counts)
                else f"{counts[0]} whatever is cut"
            )
            for enough, total in self.each("enough", r"makes that with (\d+) of the (\d+)", text):
                assert (int(enough), int(total)) == (self.enough(thrown), len(self.unseen))
        pattern = (
            rf"Throwing {CARDS} gives up (.*?), which throwing {CARDS} keeps\.(?: It keeps (.*?) instead)?"
        )
        for own, lost, best, instead in self.each("gives up", pattern, text):
            own, best = held(self.keeping(own)), held(self.keeping(best))
            assert named(lost) == lacking(best, own) and named(instead or "") == lacking(own, best)
        hands = list(self.each("averages", rf"keeping {CARDS} averages (\d+\.\d)", text))
        for four, average in hands:
            assert f"{mean(self.counts(four.split())):.1f}" == average
        for starter, *counts in self.each(
            "cut", rf"if ({CARD}) is cut, it counts (\d+) and the other (\d+)", text
        ):
            assert starter in self.unseen and int(counts[0]) > int(counts[1])
            assert [str(hand_count(four.split(), starter)) for four, _ in hands[::-1]] == counts
        for thrown, average in self.each(
            "bigger", rf"{CARDS} would keep a bigger hand, averaging (\d+\.\d)", text
        ):
            assert f"{mean(self.counts(self.keeping(thrown))):.1f}" == average
        for (need,) in self.each("need", r"[Yy]ou need (\d+)", text):
            assert int(need) == self.need
        pattern = rf"(\d+) give you that in the hand after throwing {CARDS}, and (\d+) after throwing {CARDS}"
        for more, best, fewer, own in self.each("counts out", pattern, text):
            assert int(more) == self.enough(best) > int(fewer) == self.enough(own)
        for (need,) in self.each("dealer needs", r"dealer needs only (\d+)", text):
            assert int(need) == self.seen.target - self.seen.scores[self.seen.dealer]
        for thrown, whose, gift in self.each("gift", rf"Throwing {CARDS} gives ([\w' ]+) crib (.*?)\.", text):
            cards = thrown.split()
            ranks = "".join(card[0] for card in cards)
            facts = {
                "a fifteen": pips(cards) == 15,
                "a pair": len(set(ranks)) < len(ranks),
                "a five": "5" in ranks,
                "cards that add up to five": pips(cards) == 5,
                "two cards that need only one more": any(is_run([*cards, third]) for third in DECK),
                "a jack": "J" in ranks,
            }
            said = [fact for words, fact in facts.items() if gift.startswith(words)]
            assert said == [True] or (gift.startswith("no") and not any(facts.values()))
            sides = 3 if self.seen.players == 3 else 2
            assert whose.startswith("your") == ((self.seen.dealer - self.seen.seat) % sides == 0)

    def card(self, text):
        for part in re.split("(?=Laying )", text)[1:]:
            card, count, pegged = re.match(
                rf"Laying ({CARD})(?: instead)? makes the count (\d+)(.*?)\.", part
            ).groups()
            pile = [*self.pile, card]
            points = sum(map(int, re.findall(r"(\d+) for (?!the)", pegged)))
            assert card in self.hand and (int(count), points) == (pips(pile), pegs(pile))
            for (cards,) in self.each("combination", rf"\({CARDS}\)", pegged):
                assert pile[-len(cards.split()) :] == cards.split()
            after = self.game.clone()
            events = after.play(DECK.index(card))
            for _ in self.each("go", "1 for the", pegged):
                assert "last card" in [event.kind for event in events]
            for _ in self.each("wins", "wins the game", pegged):
                assert after.over and after.scores[self.seen.seat] == after.target
            self.replies(part, pile, after)

    def replies(self, text, pile, after):
        said = {}
        for ways, copies, total in self.each("replies", r"In reply, (.*?)\. So (\d+) of the (\d+)", text):
            for way in ways.split("; "):
                ranks, points = re.match(r"an? (.*) pegs (\d+) for", way).groups()
                said |= {RANKS[NAMES.index(name)]: int(points) for name in re.split(", | or ", ranks)}
            assert int(copies) == sum(card[0] in said for card in self.unseen) and int(total) == len(
                self.unseen
            )
            assert all(pips([*pile, rank]) <= 31 and pegs([*pile, rank]) == said[rank] for rank in said)
        if (said or "No reply" in text) and not any(self.seen.said_go) and self.seen.count_start == 0:
            possible = [card[0] for card in self.unseen if pips([*pile, card]) <= 31]
            assert set(said) == {rank for rank in possible if pegs([*pile, rank])}
        if (said or "No reply" in text) and after.players == 2 and after.turn != self.seen.seat:
            # Whatever gos have ruled out, no reply that the opponent really holds is missing.
            held_now = [DECK[card] for card in after.legal_cards()] if View(after.view(0)).count else []
            assert all(card[0] in said for card in held_now if pegs([*pile, card]))
        pattern = rf"If they reply with an? (\w+), your ({CARD}) pegs (\d+) back"
        for name, answer, points in self.each("answer", pattern, text):
            longer = [*pile, RANKS[NAMES.index(name)], answer]
            assert answer in set(self.hand) - set(pile) and pips(longer) <= 31 and pegs(longer) == int(points)
        pattern = rf"only (\d+) points?: (\d+) of the unseen cards would win .*? straight after ({CARD})"
        for need, copies, card in self.each("defence", pattern, text):
            laid = [*self.pile, card]
            winning = [
                each for each in self.unseen if pips([*laid, each]) <= 31 and pegs([*laid, each]) >= int(need)
            ]
            assert self.seen.target - int(need) in self.seen.scores and 0 < int(copies) <= len(winning)
            assert int(copies) == len(winning) or self.seen.count_start or any(self.seen.said_go)


def random_positions(count):
    """Games at a real choice. More are near the end, and fewer are of the kinds that are slow to analyse."""
    draw = random.Random(0)
    while count > 0:
        game = Game(draw.choice([2, 2, 2, 3, 4]), 61, draw.randrange(10**9))
        while not game.over:
            if game.deal_over:
                game.next_deal()
            seen = View(view := game.view(game.turn))
            share = 0.6 if max(game.scores) > 45 else 0.2
            if game.players == 2 and seen.discarding:
                share *= not seen.discards
            elif len(seen.plays) < 4:
                share *= 0.08 if game.players == 2 else 0.3
            if has_choice(view) and draw.random() < share:
                count -= 1
                yield game.clone()
            game.play(draw.choice(game.legal_cards()))


@pytest.mark.slow
def test_every_explanation_agrees_with_an_independent_count(monkeypatch):
    # Asking for the opponent's throws at each late score would take most of the time, and change no count.
    by_band = functools.cache(lambda network: replace(ordinary_player(network), real_within=0, _tables={}))
    monkeypatch.setattr("crib_agents.analysis.ordinary_player", by_band)
    met, draw = Counter(), random.Random(1)
    for game in random_positions(1000):
        reader = Reader(game, met)
        analysis = analyze(game.view(game.turn), 6)
        for move in (analysis.moves[0], *draw.sample(analysis.moves[1:], min(2, len(analysis.moves) - 1))):
            verdict, *reasons = explain(analysis, move)
            assert reasons and ("of games from here" in verdict or "as good as" in verdict)
            (reader.discard if reader.seen.discarding else reader.card)(" ".join(reasons))
    assert len(met) == 16, f"some kind of sentence never came up: {met}"


def why(position, cards):
    analysis = analyze({"seat": 0, "dealer": 1, "scores": [0, 0]} | position, 400)
    wanted = sorted(map(DECK.index, cards.split()))
    return " ".join(explain(analysis, next(move for move in analysis.moves if sorted(move.cards) == wanted)))


def test_a_wrong_discard_names_what_it_breaks_up_and_what_it_gives_away():
    text = why({"hand": "2C 5H 5D 9S JC KD"}, "5H 5D")
    assert "gives up four fifteens (5D JC, 5D KD, 5H JC, 5H KD) for 8 and a pair (5D 5H) for 2" in text
    assert "gives their crib a pair" in text and "more games in every 100" in text


def test_a_card_that_lets_the_opponent_out_says_why_the_score_calls_for_defence():
    position = {"hand": "4C 5D 9S KH", "discards": "AH QD", "starter": "7C", "scores": [116, 119]}
    text = why(position, "5D")
    assert "a ten, jack, queen or king pegs 2 for fifteen" in text
    assert "needs only 2 points: 17 of the unseen cards would win them the game straight after 5D" in text


@pytest.mark.slow
def test_pones_four_cards_rank_the_leads_over_every_starter(crib):
    found = crib("analyze", "6-7-8-9", "--pone", "--scores", "118-119", "--rollouts", 400, "--json").json()
    assert sorted(move["cards"][0][0] for move in found["moves"]) == list("6789")
    assert found["position"]["starter"] is None and "every starter" in found["note"]
    hand, lead = found["position"]["hand"], found["moves"][0]
    chances, copies = [], []
    for rank in RANKS.replace("J", ""):  # A jack would end the game before the lead.
        starters = [card for card in DECK if card[0] == rank and card not in hand]
        position = {"seat": 0, "dealer": 1, "scores": [118, 119], "hand": hand, "starter": starters[0]}
        moves = analyze(position, 100).as_json()["moves"]
        chances += [move["win_probability"] for move in moves if move["cards"] == lead["cards"]]
        copies.append(len(starters))
    assert lead["win_probability"] == pytest.approx(fmean(chances, copies), abs=0.001)
    assert "four cards are pone's" in crib("analyze", "6-7-8-9", "--dealer").err


def test_a_count_explains_the_running_total_and_nineteen(crib):
    assert '"a pair is six" adds 2, which brings it to 6' in crib("score", "7 8 8 K", "--starter", "2").out
    assert "nineteen" in crib("score", "2 4 6 8", "--starter", "K").out
