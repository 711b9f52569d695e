"""The reasons for a discard: what it keeps, what it gives the crib, and what the score calls for."""

import functools
from itertools import combinations

from crib_agents.analysis import Analysis, MoveAnalysis
from crib_agents.explanations.words import (
    combinations_text,
    is_opponent,
    listed,
    needs,
    points_text,
    race_text,
)
from crib_env.deck.cards import JACK, RANKS, card_text, cards_text
from crib_env.deck.counting import Combination, pips, score_play
from crib_env.engine.bits import rank_of, suit_of
from crib_env.engine.reading import View
from crib_env.engine.scoring import hand_points, rank_points

# Smaller gaps than these, in average points, are not worth a sentence. The pegging's is a noisy figure.
_NOTABLE = 0.25
_NOTABLE_IN_PEGGING = 0.5
# A side that needs no more than this is likely to go out with an ordinary hand, or a dealer with a good deal.
_ONE_HAND = 8
_ONE_DEAL = 24


class _Discard:
    def __init__(self, seen: View, move: MoveAnalysis) -> None:
        self.move = move
        self.name = cards_text(move.cards)
        self.kept = [card for card in seen.hand if card not in move.cards]
        self.thrown = sorted([*seen.discards, *move.cards])
        self.hand = move.hand_average or 0.0
        self.crib = move.crib_average or 0.0
        self.total = move.total or 0.0

    @functools.cached_property
    def by_starter(self) -> dict[int, int]:
        """What the hand counts with each card that could be cut."""
        starters = sorted(set(range(52)) - {*self.kept, *self.thrown})
        a, b, c, d = self.kept
        return {starter: int(hand_points(rank_points(), a, b, c, d, starter, False)) for starter in starters}

    @functools.cached_property
    def made(self) -> list[Combination]:
        """The combinations among the four cards, each pair apart."""
        groups = [group for size in (2, 3, 4) for group in combinations(self.kept, size)]
        made = [Combination("fifteen", group, 2) for group in groups if pips(group) == 15]
        # Sorted cards that score as a run when laid are one in the hand too.
        runs = [found for group in groups for found in score_play(group).combinations if found.kind == "run"]
        made += [run for run in dict.fromkeys(runs) if run.points == max(each.points for each in runs)]
        pairs = [two for two in combinations(self.kept, 2) if rank_of(two[0]) == rank_of(two[1])]
        made += [Combination("pair", two, 2) for two in pairs]
        if len(set(map(suit_of, self.kept))) == 1:
            made.append(Combination("flush", tuple(self.kept), len(self.kept)))
        return made

    def starters_for(self, points: int) -> int:
        return sum(count >= points for count in self.by_starter.values())


def merits(seen: View, analysis: Analysis, move: MoveAnalysis) -> list[str]:
    """What a best discard does."""
    best = _Discard(seen, move)
    holds = combinations_text(best.made) if best.made else "no points"
    sentences = [
        f"Throwing {best.name} keeps {cards_text(best.kept)}, which has {holds} before the starter is cut.",
        f"With the starter, that hand counts {_range_text(move)}.",
        f"{_gift(seen, best)} With {_the_throw(best)}, that crib averages {best.crib:.1f} points.",
    ]
    need = needs(seen, seen.seat)
    if enough := best.starters_for(need):
        starters = f"{enough} of the {len(best.by_starter)} possible starters"
        sentences.append(f"{_your_need(seen)}, and this hand alone makes that with {starters}.")
    biggest = _Discard(seen, max(analysis.moves, key=lambda other: other.hand_average or 0.0))
    if biggest.hand - best.hand >= _NOTABLE:
        bigger = f"Throwing {biggest.name} would keep a bigger hand, averaging {biggest.hand:.1f}"
        losses = _advantages(seen, best, biggest, "worse")
        if losses and best.total > biggest.total:
            sentences.append(f"{bigger}, but is {listed(losses)}.")
        elif not analysis.decided:
            sentences.append(f"{bigger}, but does not win more often at this score.")
    return sentences


def faults(seen: View, analysis: Analysis, move: MoveAnalysis, is_error: bool) -> list[str]:
    """How a discard differs from the best, the largest loss first."""
    own, best = _Discard(seen, move), _Discard(seen, analysis.moves[0])
    losses = []
    if (gap := best.hand - own.hand) >= _NOTABLE:
        losses.append((gap, _smaller_hand(own, best)))
    if (gap := _crib_gain(seen, best, own)) >= _NOTABLE:
        losses.append((gap, _worse_crib(seen, own, best)))
    if (gap := best.move.pegging - move.pegging) >= _NOTABLE_IN_PEGGING:
        hands = f"{cards_text(best.kept)} is about {gap:.1f} points better than {cards_text(own.kept)}"
        losses.append((gap, [f"In the play, {hands}, counting what both sides peg."]))
    sentences = [sentence for _, group in sorted(losses, reverse=True) for sentence in group]
    if gains := _advantages(seen, own, best, "better"):
        sentences.append(f"In its favour, throwing {own.name} is {listed(gains)}.")
    if not analysis.decided:
        sentences += _the_score(seen, own, best, is_error)
    return sentences or ["The two are worth nearly the same in the hand, in the crib and in the play."]


def _smaller_hand(own: _Discard, best: _Discard) -> list[str]:
    sentences = []
    broken = [found for found in best.made if found not in own.made]
    # Trading one fifteen for another gives nothing up.
    if broken and sorted(found.name for found in own.made) != sorted(found.name for found in best.made):
        sentence = (
            f"Throwing {own.name} gives up {combinations_text(broken)}, which throwing {best.name} keeps."
        )
        if instead := [found for found in own.made if found not in best.made]:
            sentence += f" It keeps {combinations_text(instead)} instead."
        sentences.append(sentence)
    own_hand, best_hand = cards_text(own.kept), cards_text(best.kept)
    sentences.append(
        f"With the starter, keeping {own_hand} averages {own.hand:.1f} points, "
        f"and keeping {best_hand} averages {best.hand:.1f}."
    )
    if sum(found.points for found in best.made) <= sum(found.points for found in own.made):
        starter = max(best.by_starter, key=lambda card: best.by_starter[card] - own.by_starter[card])
        sentences.append(
            f"The better hand gains more from the cut: if {card_text(starter)} is cut, "
            f"it counts {best.by_starter[starter]} and the other {own.by_starter[starter]}."
        )
    return sentences


def _worse_crib(seen: View, own: _Discard, best: _Discard) -> list[str]:
    richer = own if own.crib > best.crib else best
    averages = f"{own.crib:.1f} points with {_the_throw(own)}, and {best.crib:.1f} with {_the_throw(best)}"
    sentence = f"{_whose_crib(seen).capitalize()} averages {averages}."
    return [sentence, _gift(seen, richer)] if _promise(richer.thrown) else [sentence]


def _the_score(seen: View, own: _Discard, best: _Discard, is_error: bool) -> list[str]:
    sentences = []
    need = needs(seen, seen.seat)
    if is_error and own.total >= best.total - _NOTABLE:
        totals = f"{own.total:.1f} against {best.total:.1f}"
        worth = "nearly as good" if own.total < best.total else "no worse"
        sentences.append(
            f"On average points, throwing {own.name} is {worth} ({totals}), "
            f"but the score decides: {race_text(seen)}."
        )
    if best.starters_for(need) > own.starters_for(need):
        sentences.append(
            f"{_your_need(seen)}. Of the {len(best.by_starter)} possible starters, {best.starters_for(need)} "
            f"give you that in the hand after throwing {best.name}, and {own.starters_for(need)} after "
            f"throwing {own.name}."
        )
    gives_more = is_opponent(seen, seen.dealer) and own.crib - best.crib >= _NOTABLE
    if is_error and gives_more and _ONE_HAND < needs(seen, seen.dealer) <= _ONE_DEAL:
        need_text = points_text(needs(seen, seen.dealer))
        sentences.append(
            f"Defence matters: the dealer needs only {need_text}, so a rich crib could end the game."
        )
    pone = (seen.dealer + 1) % seen.players
    if sentences and is_opponent(seen, pone) and needs(seen, pone) <= _ONE_HAND:
        sentences.append(
            f"An opponent needs only {points_text(needs(seen, pone))} and counts first, "
            "so what you peg in the play may be all that you get."
        )
    return sentences


def _advantages(seen: View, one: _Discard, other: _Discard, word: str) -> list[str]:
    """Where `one` beats `other`, such as "1.2 points better in the hand"."""
    gaps = [
        (one.hand - other.hand, _NOTABLE, "in the hand"),
        (_crib_gain(seen, one, other), _NOTABLE, "for you in the crib"),
        (one.move.pegging - other.move.pegging, _NOTABLE_IN_PEGGING, "in the play"),
    ]
    return [f"{gap:.1f} points {word} {place}" for gap, least, place in gaps if gap >= least]


def _crib_gain(seen: View, one: _Discard, other: _Discard) -> float:
    return other.crib - one.crib if is_opponent(seen, seen.dealer) else one.crib - other.crib


def _gift(seen: View, discard: _Discard) -> str:
    alone = "nothing that scores or connects" if len(discard.thrown) > 1 else "no five and no jack"
    promise = _promise(discard.thrown) or alone
    return f"Throwing {discard.name} gives {_whose_crib(seen)} {promise}."


def _promise(thrown: list[int]) -> str:
    """The chief thing that a throw brings to a crib, if anything."""
    ranks = list(map(rank_of, thrown))
    gap = ranks[-1] - ranks[0] if len(ranks) > 1 else None
    if pips(thrown) == 15:
        return "a fifteen, worth 2 already"
    if gap == 0:
        return "a pair, worth 2 already"
    if RANKS.index("5") in ranks:
        return "a five, which makes fifteen with any ten, jack, queen or king"
    if pips(thrown) == 5:
        return "cards that add up to five, and so make fifteen with any ten, jack, queen or king"
    if gap in (1, 2):
        return "two cards that need only one more for a run"
    return "a jack, which pegs 1 if the starter is of its suit" if JACK in ranks else ""


def _the_throw(discard: _Discard) -> str:
    return f"{cards_text(discard.thrown)} in it"


def _whose_crib(seen: View) -> str:
    if not is_opponent(seen, seen.dealer):
        return "your crib" if seen.dealer == seen.seat else "your partner's crib"
    return "the dealer's crib" if seen.players == 3 else "their crib"


def _your_need(seen: View) -> str:
    first = " and you count first" * (seen.seat == (seen.dealer + 1) % seen.players)
    return f"You need {points_text(needs(seen, seen.seat))} to win{first}"


def _range_text(move: MoveAnalysis) -> str:
    if move.hand_least == move.hand_most:
        return f"{move.hand_least} whatever is cut"
    return f"from {move.hand_least} to {move.hand_most}, and averages {move.hand_average:.1f}"
