"""The reasons for a card in the play: what it pegs, the replies that it allows, and the score."""

from collections import Counter
from typing import NamedTuple

from crib_agents.analysis import Analysis, MoveAnalysis
from crib_agents.explanations.grades import GRADES, grade_of
from crib_agents.explanations.words import is_opponent, listed, needs, points_text, race_text
from crib_env import layout as at
from crib_env.deck.cards import RANK_NAMES, card_text, cards_text
from crib_env.deck.counting import Count, pips, score_play
from crib_env.engine import reading
from crib_env.engine.bits import rank_of
from crib_env.engine.reading import View
from crib_env.layout import Row

# Smaller gaps than this, in average points, are not worth a sentence.
_NOTABLE = 0.15


class _Reply(NamedTuple):
    rank: int
    scored: Count
    copies: int  # that have not been seen


class _Card:
    def __init__(self, view: Row, move: MoveAnalysis) -> None:
        self.seen = seen = View(view)
        self.move = move
        (self.card,) = move.cards
        self.name = card_text(self.card)
        self.pile = [*reading.cards_in_count(view), self.card]
        self.count = pips(self.pile)
        self.points = move.points_now or 0
        self.wins = self.points >= needs(seen, seen.seat)
        known = {*seen.hand, *seen.discards, seen.starter, *(card for _, card in seen.plays)}
        self.unseen = [card for card in range(52) if card not in known]
        self.replier = None if self.wins else self._next_opponent(view)
        self.replies = [] if self.replier is None else self._scoring_replies(view, self.replier)

    def _next_opponent(self, view: Row) -> int | None:
        """The next seat that may be able to lay a card on this one, unless that is a partner."""
        for places in range(1, self.seen.players):
            seat = (self.seen.seat + places) % self.seen.players
            if self.seen.held[seat] and self._playable(view, seat):
                return seat if is_opponent(self.seen, seat) else None
        return None

    def _playable(self, view: Row, seat: int) -> list[int]:
        """The unseen cards that fit under 31, less those that the seat's gos rule out."""
        possible = [card for card in self.unseen if rank_of(card) >= view[at.GO_ROOM + seat]]
        return [card for card in possible if self.count + pips([card]) <= at.MAX_COUNT]

    def _scoring_replies(self, view: Row, seat: int) -> list[_Reply]:
        copies = Counter(map(rank_of, self._playable(view, seat)))
        replies = [_Reply(rank, score_play([*self.pile, 4 * rank]), count) for rank, count in copies.items()]
        return sorted(
            (reply for reply in replies if reply.scored.total), key=lambda reply: -reply.scored.total
        )

    @property
    def scoring_replies(self) -> int:
        return sum(reply.copies for reply in self.replies)

    @property
    def losing_replies(self) -> int:
        """How many unseen cards would win the game for the next player at once."""
        need = 0 if self.replier is None else needs(self.seen, self.replier)
        return sum(reply.copies for reply in self.replies if reply.scored.total >= need)


def merits(view: Row, analysis: Analysis, move: MoveAnalysis) -> list[str]:
    """What a best card does, and why it beats one that would peg more or is less safe."""
    best = _Card(view, move)
    sentences = [_pegs(best), *_allows(best), *_answer(best)]
    errors = [_Card(view, other) for other in analysis.moves if grade_of(other, analysis) in GRADES]
    if best.wins or not errors:
        return sentences
    greedy = max(errors, key=lambda card: card.points)
    if greedy.points > best.points:
        sentences += [_pegs(greedy, instead=True), *_allows(greedy), *_averages(greedy, best)]
        return sentences + _the_score(analysis, greedy, best)
    risky = max(errors, key=lambda card: card.scoring_replies)
    if risky.scoring_replies > best.scoring_replies and best.replier is not None:
        sentences.append(f"After {risky.name}, {risky.scoring_replies} of the unseen cards would score.")
    return sentences


def faults(view: Row, analysis: Analysis, move: MoveAnalysis) -> list[str]:
    """How a card differs from the best."""
    own, best = _Card(view, move), _Card(view, analysis.moves[0])
    if best.wins:
        return [_pegs(own), _pegs(best, instead=True)]
    replies = _allows(best)
    if replies and replies == _allows(own):
        replies = ["It allows the same replies."]
    return [
        *(_pegs(own), *_allows(own)),
        *(_pegs(best, instead=True), *replies, *_answer(best)),
        *_averages(own, best),
        *_the_score(analysis, own, best),
    ]


def _pegs(card: _Card, instead: bool = False) -> str:
    sentence = f"Laying {card.name}{' instead' * instead} makes the count {card.count}"
    if not card.points:
        return f"{sentence}." if len(card.pile) == 1 else f"{sentence} and pegs nothing at once."
    scored = score_play(card.pile)
    reasons = [
        f"{found.points} for {found.name}" + f" ({cards_text(found.cards)})" * (found.kind in ("pair", "run"))
        for found in scored.combinations
    ]
    if card.points > scored.total:
        reasons.append(f"1 for the {'last card' if sum(card.seen.held) == 1 else 'go'}")
    return f"{sentence} and pegs {listed(reasons)}{', which wins the game' * card.wins}."


def _allows(card: _Card) -> list[str]:
    if card.replier is None:
        return []
    if not card.replies:
        return ["No reply can make fifteen, 31, a pair or a run."]
    by_reason: dict[str, list[int]] = {}
    for reply in card.replies:
        names = listed([found.name for found in reply.scored.combinations])
        by_reason.setdefault(f"{reply.scored.total} for {names}", []).append(reply.rank)
    ways = [f"{_ranks_text(ranks)} pegs {reason}" for reason, ranks in by_reason.items()]
    share = f"{card.scoring_replies} of the {len(card.unseen)} unseen cards"
    return [f"In reply, {'; '.join(ways)}. So {share} would score against you."]


def _answer(card: _Card) -> list[str]:
    """The most that can be pegged straight back on a scoring reply. Only for two players."""
    answers = []
    for reply in card.replies if card.seen.players == 2 and not card.losing_replies else ():
        for answer in set(card.seen.hand) - {card.card}:
            pile = [*card.pile, 4 * reply.rank, answer]
            if pips(pile) <= at.MAX_COUNT and (points := score_play(pile).total):
                answers.append((points, reply.rank, answer))
    if not answers:
        return []
    points, rank, answer = max(answers)
    return [f"If they reply with {_ranks_text([rank])}, your {card_text(answer)} pegs {points} back."]


def _averages(own: _Card, best: _Card) -> list[str]:
    sentences = []
    after_own, after_best = (card.move.reply_points or 0.0 for card in (own, best))
    if abs(after_own - after_best) >= _NOTABLE:
        averages = f"{after_own:.1f} points after {own.name}, and {after_best:.1f} after {best.name}"
        sentences.append(f"Allowing for what players keep and lay, the reply pegs an average of {averages}.")
    if (gap := best.move.pegging - own.move.pegging) >= _NOTABLE:
        better = f"{best.name} is {gap:.1f} points better than {own.name}"
        sentences.append(f"Over the rest of the play, counting what both sides peg, {better} on average.")
    return sentences


def _the_score(analysis: Analysis, own: _Card, best: _Card) -> list[str]:
    seen = own.seen
    if analysis.decided or grade_of(own.move, analysis) not in GRADES:
        return []
    if own.replier is not None and own.losing_replies > best.losing_replies:
        return [
            f"Defence comes first, since the next player needs only {points_text(needs(seen, own.replier))}: "
            f"{own.losing_replies} of the unseen cards would win them the game straight after {own.name}, "
            f"and {best.losing_replies} after {best.name}."
        ]
    if best.move.pegging - own.move.pegging < _NOTABLE:
        as_good = f"On average pegging, {own.name} gives up little or nothing"
        return [f"{as_good}, but the score decides: {race_text(seen)}."]
    return []


def _ranks_text(ranks: list[int]) -> str:
    names = [RANK_NAMES[rank] for rank in sorted(ranks)]
    return f"{'an' if names[0][0] in 'ae' else 'a'} {listed(names, 'or')}"
