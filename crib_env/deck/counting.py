"""The count for people: every combination, in the order that players say it."""

import operator
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations

from crib_env.deck.cards import JACK, card_text
from crib_env.errors import BadInput

_PAIRS = {2: "a pair", 3: "a pair royal", 4: "a double pair royal"}
# By the points of the runs and of the pairs within them.
_MANY_RUNS = {8: "a double run", 10: "a double run of four", 15: "a triple run", 16: "a double double run"}
_UNITS = (
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven"),
    *("twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"),
)


@dataclass(frozen=True)
class Combination:
    """`kind` is fifteen, pair, run, flush, nobs, thirty-one, go, last card or heels; or, as called, runs."""

    kind: str
    cards: tuple[int, ...]
    points: int

    @property
    def name(self) -> str:
        if self.kind == "pair":
            return _PAIRS[len(self.cards)]
        if self.kind == "runs":
            return _MANY_RUNS[self.points]
        if self.kind == "run":
            return f"a run of {in_words(len(self.cards))}"
        return {"flush": "a flush", "nobs": "his nobs", "heels": "his heels"}.get(self.kind, self.kind)


@dataclass(frozen=True)
class Count:
    combinations: tuple[Combination, ...]

    @property
    def total(self) -> int:
        return sum(combination.points for combination in self.combinations)

    def phrases(self) -> list[str]:
        """What a player says for each combination, with the running total."""
        phrases = []
        total = 0
        for combination in self.combinations:
            total += combination.points
            if combination.kind == "fifteen":
                phrases.append(f"fifteen {in_words(total)}")
            elif phrases:
                phrases.append(f"and {combination.name} is {in_words(total)}")
            else:
                phrases.append(
                    f"{combination.name} {'for' if combination.kind == 'runs' else 'is'} {in_words(total)}"
                )
        return phrases

    def as_called(self) -> "Count":
        """The same count as a club calls it, with runs that share cards, and their pairs, taken at once."""
        runs = [one for one in self.combinations if one.kind == "run"]
        if len(runs) < 2:
            return self
        cards = tuple(sorted({card for run in runs for card in run.cards}))
        within = [one for one in self.combinations if one.kind in ("pair", "run")]
        whole = Combination("runs", cards, sum(one.points for one in within))
        kept = [one for one in self.combinations if one not in within[1:]]
        return Count(tuple(whole if one is within[0] else one for one in kept))

    def __str__(self) -> str:
        return ", ".join(self.phrases()) or "no score"


def pips(cards: Iterable[int]) -> int:
    """What the cards add up to, with court cards as 10."""
    return sum(min(card // 4 + 1, 10) for card in cards)


def score_hand(hand: Iterable[int], starter: int, crib: bool = False) -> Count:
    """Count four cards with the starter."""
    *held, starter = _checked([*hand, starter])
    cards = sorted([*held, starter])
    groups = [group for size in range(2, 6) for group in combinations(cards, size)]
    found = [Combination("fifteen", group, 2) for group in groups if pips(group) == 15]
    for rank in range(13):
        alike = tuple(card for card in cards if card // 4 == rank)
        if len(alike) > 1:
            found.append(_pair(alike))
    runs = [group for group in groups if _is_run(group)]  # The last is a longest, and only those score.
    found += [Combination("run", run, len(run)) for run in runs if len(run) == len(runs[-1])]
    suited = tuple(card for card in cards if card % 4 == held[0] % 4)
    if set(held) <= set(suited) and (len(suited) == 5 or not crib):
        found.append(Combination("flush", suited, len(suited)))
    if (nobs := 4 * JACK + starter % 4) in held:
        found.append(Combination("nobs", (nobs,), 1))
    return Count(tuple(found))


def score_play(cards: Sequence[int]) -> Count:
    """What the last of `cards`, those laid since the count was 0, scores. A go is not included."""
    found = []
    if kind := {15: "fifteen", 31: "thirty-one"}.get(pips(cards)):
        found.append(Combination(kind, tuple(cards), 2))
    for length in range(len(cards), 1, -1):
        latest = tuple(cards[-length:])
        if len({card // 4 for card in latest}) == 1:
            return Count((*found, _pair(latest)))
        if _is_run(latest):
            return Count((*found, Combination("run", latest, length)))
    return Count(tuple(found))


def _pair(alike: tuple[int, ...]) -> Combination:
    return Combination("pair", alike, len(alike) * (len(alike) - 1))


def _is_run(cards: Sequence[int]) -> bool:
    ranks = sorted(card // 4 for card in cards)
    return len(ranks) >= 3 and ranks == list(range(ranks[0], ranks[0] + len(ranks)))


def in_words(number: int) -> str:
    """A number from 0 to 39, spelt out."""
    if number < 20:
        return _UNITS[number]
    return f"{'twenty' if number < 30 else 'thirty'}-{_UNITS[number % 10]}".removesuffix("-zero")


def _checked(given: list[int]) -> list[int]:
    try:
        cards = [operator.index(card) for card in given]
    except TypeError:
        raise BadInput("cards are ints from 0 to 51; parse_cards reads them from text") from None
    if len(cards) != 5:
        raise BadInput(f"a hand has 4 cards, not {len(cards) - 1}")
    for card in cards:
        if not 0 <= card < 52:
            raise BadInput(f"{card} is not a card: cards are 0 to 51")
        if cards.count(card) > 1:
            raise BadInput(f"{card_text(card)} appears twice")
    return cards


def how_to_read(count: Count) -> str:
    """For a learner: what the numbers in a spoken count mean. Nothing for a count of one combination."""
    if not count.combinations:
        return 'Players call a hand of no score "nineteen", since no hand can make 19.'
    if len(count.combinations) == 1:
        return ""
    phrase = count.phrases()[-1].removeprefix("and ")
    adds = f"adds {count.combinations[-1].points}, which brings it to {count.total}"
    return f'The spoken numbers are a running total: "{phrase}" {adds}.'
