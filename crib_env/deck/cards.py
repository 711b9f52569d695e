"""Cards as ints (`4 * rank + suit`), and as people write them."""

import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

from crib_env.errors import BadInput

RANKS = "A23456789TJQK"
SUITS = "CDHS"
SUIT_SYMBOLS = "♣♦♥♠"
RANK_NAMES = (
    *("ace", "two", "three", "four", "five", "six", "seven"),
    *("eight", "nine", "ten", "jack", "queen", "king"),
)
SUIT_NAMES = ("clubs", "diamonds", "hearts", "spades")
JACK = RANKS.index("J")
MAX_TEXT = 4096
FEWEST_RANKS = 4  # A deal takes 13 cards.

_RANK_WORDS = {
    **{word: rank for words in (RANKS.lower(), RANK_NAMES) for rank, word in enumerate(words)},
    **{"1": 0, "deuce": 1, "10": 9, "0": 9},
}
_SUIT_WORDS = {
    word: suit
    for words in (SUITS.lower(), SUIT_SYMBOLS, "♧♢♡♤", SUIT_NAMES, [name[:-1] for name in SUIT_NAMES])
    for suit, word in enumerate(words)
} | {"❤": SUITS.index("H")}
_SPELLINGS = sorted([*_RANK_WORDS, *_SUIT_WORDS, "of"], key=len, reverse=True)
_SEPARATORS = re.compile(r"[\s,;\-\u2010-\u2015\u2212]+")
# Emoji selectors, zero-width marks and byte-order marks come along with pasted text.
_INVISIBLE = re.compile("[\ufe0e\ufe0f\u200b-\u200f\u2060\ufeff]")


class Written(NamedTuple):
    """A card as it was typed, perhaps without a suit."""

    rank: int
    suit: int | None


def card_text(card: int) -> str:
    return RANKS[card // 4] + SUITS[card % 4]


def rank_text(card: int) -> str:
    return RANKS[card // 4]


def cards_text(cards: Iterable[int]) -> str:
    return " ".join(map(card_text, cards))


def parse_cards(text: str, count: int | None = None) -> list[int]:
    """Read cards such as `5h 10♦, king of clubs`; exactly `count` of them, if that is given."""
    cards = []
    for rank, suit in read_cards(text, count):
        if suit is None:
            raise BadInput(f"the {RANK_NAMES[rank]} has no suit: write it like {RANKS[rank]}H")
        cards.append(4 * rank + suit)
    return cards


def parse_card(text: str) -> int:
    return parse_cards(text, 1)[0]


def parse_ranks(text: str) -> int:
    """A short deck's ranks, such as `5678` or `10 J Q K`, as a set with a bit for each rank."""
    if not isinstance(text, str):
        raise BadInput(f'ranks are written as text, such as "5678", not as {text!r:.40}')
    try:
        written = read_cards(text)
    except BadInput as error:
        raise BadInput(f'ranks are written like "5678" or "TJQK": {error}') from None
    ranks = 0
    for rank, suit in written:
        if suit is not None:
            raise BadInput(f'a short deck has no suits: give ranks alone, such as "5678", not {text!r:.40}')
        if ranks & (1 << rank):
            raise BadInput(f"the ranks {text!r:.40} name the {RANK_NAMES[rank]} twice")
        ranks |= 1 << rank
    if len(written) < FEWEST_RANKS:
        raise BadInput(f'a short deck needs {FEWEST_RANKS} ranks or more, such as "5678", not {text!r:.40}')
    return ranks


def ranks_text(ranks: int) -> str:
    """The set that `parse_ranks` gives, as text with the lowest rank first."""
    return "".join(letter for rank, letter in enumerate(RANKS) if ranks & (1 << rank))


def read_cards(text: str, count: int | None = None) -> list[Written]:
    """As `parse_cards`, but a rank may stand without a suit."""
    if not isinstance(text, str):
        raise BadInput(f"cards are written as text, such as '5H', not as {type(text).__name__}")
    if len(text) > MAX_TEXT:
        raise BadInput(f"that is {len(text):,} characters of cards; the limit is {MAX_TEXT:,}")
    cards: list[Written] = []
    spelt: list[bool] = []  # by card: its rank was a word
    for word in _SEPARATORS.split(_INVISIBLE.sub("", unicodedata.normalize("NFKC", text))):
        parts = _spell(word)
        _check_number(word)
        for place, part in enumerate(parts):
            if part in _RANK_WORDS:
                cards.append(Written(_RANK_WORDS[part], None))
                spelt.append(len(part) > 2)
            elif part in _SUIT_WORDS:
                if not cards or cards[-1].suit is not None:
                    raise BadInput(f"{word[:40]!r} has a suit with no rank before it: write cards like 5H")
                # A suit on its own goes to all the ranks before it, but not in `5 6 7 jack of spades`.
                first = len(cards) - 1
                while not place and first and cards[first - 1].suit is None and spelt[first - 1] >= spelt[-1]:
                    first -= 1
                cards[first:] = [Written(rank, _SUIT_WORDS[part]) for rank, _ in cards[first:]]
    check_distinct(cards)
    if count is not None and len(cards) != count:
        raise BadInput(f"expected {count} card{'s' * (count != 1)}, got {len(cards)}")
    return cards


def check_distinct(cards: list[Written]) -> None:
    for index, (rank, suit) in enumerate(cards):
        if suit is not None and (rank, suit) in cards[:index]:
            raise BadInput(f"{card_text(4 * rank + suit)} appears twice")
        if sum(earlier.rank == rank for earlier in cards[:index]) == 4:
            raise BadInput(f"there is a fifth {RANK_NAMES[rank]}, and a deck has four")


def _check_number(word: str) -> None:
    """Digits that run together are several cards only where none of them has a suit, as in `4456`."""
    for digits, suit in re.findall(r"([0-9]{2,})([cdhs♣♦♥♠♧♢♡♤❤](?!ix|even|euce))?", word.lower()):
        if digits in ("11", "12", "13"):
            rank = int(digits) - 1
            raise BadInput(f"{word[:40]!r} is not a card: write {RANKS[rank]} for a {RANK_NAMES[rank]}")
        if suit and digits != "10":
            raise BadInput(f"{word[:40]!r} is not a card: give each card its own suit, as in 5H 6H")


def _spell(word: str) -> list[str]:
    """Split a word into ranks and suits, preferring long spellings (`5sixh` is 5, six, h)."""
    lower = word.lower()
    first_part = {len(lower): ""}  # for each place from which the rest of the word can be spelt
    for start in reversed(range(len(lower))):
        for part in _SPELLINGS:
            if lower.startswith(part, start) and start + len(part) in first_part:
                first_part[start] = part
                break
    if 0 not in first_part:
        raise BadInput(f"{word[:40]!r} is not a card: write cards like 5H, 10d or 'king of clubs'")
    parts = []
    start = 0
    while start < len(lower):
        parts.append(first_part[start])
        start += len(parts[-1])
    return parts
