"""A game as a person notes it, made into a record, with a note on each thing that had to be supposed."""

import contextlib
import re
import unicodedata
from collections.abc import Iterator
from datetime import datetime, time
from typing import Any

from crib_env import layout as at
from crib_env.deck.cards import Written, card_text, check_distinct, read_cards
from crib_env.deck.suits import SUITS_CHOSEN, deal_with_suits
from crib_env.engine import reading, rules
from crib_env.engine.checks import whole_number
from crib_env.errors import BadInput
from crib_env.formats.files import nearest, parse_json, plain_keys, validated
from crib_records.notes.pegging import Impossible, Laid, Noted, Table, gathered, read_play, written_text
from crib_records.notes.scores import read_scores
from crib_records.record import MAX_DEALS, VERSIONS, Deal, Record, parse_record
from crib_records.replay import RecordedGame

_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth".split()  # noqa: SIM905
_ORDINALS += ["thirteenth", "fourteenth", "fifteenth", "sixteenth"]
_UNSEEN = re.compile(r"\?+|\bx+\b", re.IGNORECASE)
_DATES = ("%Y/%m/%d", "%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y")
_NAMES = {"2": ["You", "Opponent"], "3": ["You", "West", "East"], "4": ["You", "West", "North", "East"]}
_DEAL_KEYS = ("dealer", "hands", "starter", "crib", "discards", "plays", "scores")
# A record with any of these came from a program, which makes no slips to be allowed for.
_EXACT_KEYS = ("seed", "seed_hash", "muggins", "resigned", "notes")


def read_game(text: str) -> RecordedGame:
    """From a record, exported or written by hand, as far as it goes. What was supposed is in its `notes`."""
    try:
        return RecordedGame(parse_record(text))
    except BadInput as exactly:
        given = plain_keys(_whole(parse_json(text)))
        if not isinstance(given, dict) or "deals" not in given or given.get("version", 1) not in VERSIONS:
            raise
        deals = given["deals"] if isinstance(given["deals"], list) else []
        if any(isinstance(deal, dict) and deal.keys() & {"claims", "unseen", "as_pegged"} for deal in deals):
            raise
        played = from_notes(given)  # Its errors are in a player's words.
        if any(given.get(key) is not None for key in _EXACT_KEYS):
            raise exactly from None
        return played


def from_notes(given: dict[str, Any]) -> RecordedGame:
    """From the JSON of a record, with its keys in lower case."""
    deals = given["deals"]
    if not isinstance(deals, list) or not 0 < len(deals) <= MAX_DEALS:
        raise BadInput(f"deals must be a list of from 1 to {MAX_DEALS} deals")
    head, played, notes = _head(given), None, list[str]()
    for number, noted in enumerate(deals, 1):
        if played and played.game.over:
            notes.append(f"The game was over before deal {number}, so the review stops there.")
            break
        reader = _DealReader(head, number, noted, None if played is None else played.game.dealer)
        played = reader.play(played, last=number == len(deals))
        notes += reader.notes
    assert played is not None
    played.record.notes = list(dict.fromkeys(notes)) or None
    return played


def _whole(value: Any) -> Any:
    """With 1.0 as 1 throughout, as spreadsheets write it."""
    if isinstance(value, dict):
        return {key: _whole(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_whole, value))
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _head(given: dict[str, Any]) -> Record:
    """The keys but `deals`, with whatever a person would think too plain to write."""
    first = plain_keys(given["deals"][0])
    seats = given.get("names") or (first.get("hands") if isinstance(first, dict) else None)
    players = given.get("players", max(len(seats), 2) if isinstance(seats, list) else 2)
    fields = {"players": players, "target": 121, "names": _NAMES.get(str(players), _NAMES["2"])}
    fields |= {key: value for key, value in given.items() if key not in _EXACT_KEYS}
    fields |= {
        "version": 2,
        "deals": [],
        "seat": 0,
        "started": _date(given.get("started")),
        "start": None,
    }
    head = validated(Record, fields)
    with _at("seat"):
        fields["seat"] = _seat(given.get("seat", 0), head)
    with _at("start"):
        fields["start"] = _scores(given.get("start"), head)
    return validated(Record, fields)


def _date(value: Any) -> Any:
    """A date alone is its noon, and a time with no zone is this computer's."""
    if not isinstance(value, str):
        return value
    text, found = value.strip(), set[datetime]()
    with contextlib.suppress(ValueError):
        found.add(datetime.fromisoformat(text))
    for form in _DATES:
        with contextlib.suppress(ValueError):
            found.add(datetime.strptime(re.sub(r"(?<=\d)(st|nd|rd|th)\b|,", "", text), form))
    if len(found) != 1 or not 1700 < (moment := found.pop()).year < 3000:
        raise BadInput(f"started: write the date with its year first, as in 2026-12-20, not {text!r:.40}")
    return (moment if ":" in text else datetime.combine(moment, time(12))).astimezone(moment.tzinfo)


def _seat(value: Any, head: Record) -> int:
    if isinstance(value, str):
        wanted, *names = (
            unicodedata.normalize("NFKC", name).strip().casefold() for name in (value, *head.names)
        )
        if wanted in names:
            return names.index(wanted)
        if not re.fullmatch("[0-9]", value.strip()):
            raise BadInput(f"no player is called {value!r:.50}: {nearest(value, head.names)}")
        value = int(value)
    return whole_number("a seat", value, 0, head.players - 1)


def _scores(value: Any, head: Record) -> list[int] | None:
    """By seat, from those of the seats or of the sides."""
    if value is None:
        return None
    if isinstance(value, list):
        value = "-".join(map(str, value[:2] if len(value) == 4 and value[:2] == value[2:] else value))
    try:
        return [min(score, head.target) for score in read_scores(str(value), head.players).by_seat]
    except BadInput as error:
        raise BadInput(str(error).replace("yours first", f"{head.names[0]}'s first")) from None


def _cards(value: Any) -> list[Written]:
    """Less those written as `?`."""
    parts = value if isinstance(value, list) else [value]
    texts = [str(part) if type(part) is int else part for part in parts if part is not None]
    cards = [
        card
        for text in texts
        for card in read_cards(_UNSEEN.sub(" ", text) if isinstance(text, str) else text)
    ]
    check_distinct(cards)
    return cards


@contextlib.contextmanager
def _at(place: str) -> Iterator[None]:
    try:
        yield
    except BadInput as error:
        raise BadInput(f"{place}: {error}") from None


class _DealReader:
    def __init__(self, head: Record, number: int, given: Any, last_dealer: int | None) -> None:
        self.head, self.name, self.notes = head, f"deal {number}", list[str]()
        self.size = rules.cards_dealt(head.players)
        with _at(self.name):
            if not isinstance(given := plain_keys(given), dict):
                raise BadInput('a deal is an object, with keys such as "hands" and "plays"')
            if key := next((key for key in given if key not in _DEAL_KEYS), None):
                raise BadInput(f"unknown key {key!r:.40}: {nearest(key, _DEAL_KEYS)}")
            self.dealer = self._dealer(given.get("dealer"), last_dealer)
        self.hands, self.thrown = (
            self._by_seat(given, "hands", "hand"),
            self._by_seat(given, "discards", "throw"),
        )
        self.starter, self.extra = (self._one(given, key) for key in ("starter", "crib"))
        with _at(f"{self.name}, the scores"):
            self.scores = _scores(given.get("scores"), head)
        for seat, name in enumerate(head.names):
            with _at(self.name):
                self._take_throw(seat, name)
        self.laid = self._plays(given.get("plays") or [])

    def play(self, played: RecordedGame | None, last: bool) -> RecordedGame:
        """Add the deal to the game so far."""
        with _at(self.name):
            deal, plays = self._completed(last)
            if played is None:
                played = RecordedGame(self.head.model_copy(update={"deals": [deal]}))
            else:
                played.add_deal(deal)
        done = 0
        while done < len(plays) and not played.game.over:
            played.move([plays[done]])
            done += 1
        game, unseen = played.game, set(deal.unseen or ())
        if self._board_differs(played, played_on=done < len(plays)):
            self._take_the_boards_scores(played, deal)
        elif not game.deal_over and not last:
            self._refuse_unfinished(played, deal)
        elif done < len(plays):
            how = f"its {_ORDINALS[done - 1]} card, {card_text(plays[done - 1])}" if done else "his heels"
            won = f"{self.head.names[played.winners[0]]} reached {game.target} in {self.name}, on {how}."
            self.notes.append(f"{won} The cards laid after that are left out.")
        elif not self.scores and any(
            unseen & {*event.cards} for event in played.events if event.kind != "cut"
        ):
            guessed = f"In {self.name}, cards that nobody noted were made up and counted."
            self.notes.append(f"{guessed} Give its scores to set that right.")
        return played

    def _board_differs(self, played: RecordedGame, played_on: bool) -> bool:
        """People who play on past the end may peg on too, which is no miscount."""
        if self.scores is None or self.scores == played.game.scores:
            return False
        out = {seat for seat, score in enumerate(self.scores) if score == played.game.target}
        return not (played.game.over and {*played.winners} <= out and (played_on or out != {*played.winners}))

    def _take_the_boards_scores(self, played: RecordedGame, deal: Deal) -> None:
        game, scores = played.game, self.scores or []
        if self.laid and not game.deal_over and max(scores) < game.target:
            self._refuse_unfinished(played, deal)
        if game.deal_over and not deal.unseen:
            sides = range(rules.side_count(game.players))
            counted, pegged = (
                ", ".join(f"{self.head.names[side]} {each[side]}" for side in sides)
                for each in (game.scores, scores)
            )
            cause = f"the cards come to {counted}, but the board said {pegged}, which stands"
            self.notes.append(f"A miscount in {self.name}: {cause}.")
        with _at(f"{self.name}, the scores"):
            played.take_scores(scores)

    def _refuse_unfinished(self, played: RecordedGame, deal: Deal) -> None:
        if not self.laid:
            raise BadInput(f"{self.name} has no plays: give them, or else the scores after it")
        seat = played.game.turn
        held = [
            card_text(card)
            for card in reading.hand(played.game.state, seat)
            if card not in (deal.unseen or ())
        ]
        raise BadInput(
            f"{self.name} stops short: {self.head.names[seat]} still holds {' '.join(held) or 'a card'}"
        )

    def _dealer(self, value: Any, last_dealer: int | None) -> int:
        due = None if last_dealer is None else (last_dealer + 1) % self.head.players
        if value is None:
            if due is None:
                raise BadInput('say who dealt, with "dealer"')
            return due
        dealer = _seat(value, self.head)
        if due is not None and dealer != due:
            raise BadInput(f"the deal passes to {self.head.names[due]}, not to {self.head.names[dealer]}")
        return dealer

    def _by_seat(self, given: dict[str, Any], key: str, word: str) -> list[list[Written]]:
        value, seats = given.get(key) or [], [list[Written]() for _ in self.head.names]
        with _at(f"{self.name}, {key}"):
            if not isinstance(value, list | dict) or len(value) > len(seats):
                raise BadInput(f"give a list, with the cards of each of the {len(seats)} players")
            named = (
                [(_seat(who, self.head), cards) for who, cards in value.items()]
                if isinstance(value, dict)
                else list(enumerate(value))
            )
        for seat, cards in named:
            with _at(f"{self.name}, {self.head.names[seat]}'s {word}"):
                seats[seat] = _cards(cards)
        return seats

    def _one(self, given: dict[str, Any], key: str) -> Written | None:
        with _at(f"{self.name}, the {'starter' if key == 'starter' else 'card dealt to the crib'}"):
            if len(cards := _cards(given.get(key))) > 1:
                raise BadInput(f"that is one card, not {len(cards)}")
            if cards and key == "crib" and self.head.players != 3:
                raise BadInput("the crib gets a card from the deck only with three players")
        return cards[0] if cards else None

    def _take_throw(self, seat: int, name: str) -> None:
        """Leave in the hand only what was not thrown. Four cards beside a throw are those that were kept."""
        hand, thrown = self.hands[seat], self.thrown[seat]
        if len(hand) > self.size:
            raise BadInput(f"{name} has {len(hand)} cards, and {self.size} are dealt")
        if len(thrown) > self.size - at.KEPT:
            raise BadInput(
                f"{name} throws {len(thrown)} cards, and the crib takes {self.size - at.KEPT} from each"
            )
        if len(hand) <= at.KEPT:
            self.hands[seat] = [card for card in hand if card.suit is None or card not in thrown]
            return
        cards, places = gathered(hand, thrown)
        if len(cards) > self.size:
            raise BadInput(f"{name} throws {written_text(cards[-1])}, but was not dealt it")
        self.hands[seat] = [card for place, card in enumerate(cards) if place not in places]
        self.thrown[seat] = [cards[place] for place in places]

    def _still_held(self, seat: int, laid: list[Written]) -> list[Written]:
        (cards, places), names = gathered(self.hands[seat], laid), self.head.names
        if len(cards) > max(len(self.hands[seat]), at.KEPT):
            raise BadInput(f"{names[seat]} lays {written_text(cards[-1])}, but does not hold it")
        for card in (card for card in laid if card.suit is not None):
            for other in set(range(self.head.players)) - {seat}:
                if card in self.hands[other]:
                    raise BadInput(f"{names[seat]} lays {written_text(card)}, which is {names[other]}'s")
        # Of a hand whose throw is not known, any card that has not been laid may have gone to the crib.
        return (
            [] if len(cards) > at.KEPT else [card for place, card in enumerate(cards) if place not in places]
        )

    def _plays(self, value: Any) -> list[Laid]:
        names = self.head.names
        seats = {str(seat): seat for seat in range(len(names))} | {
            name.lower(): seat for seat, name in enumerate(names)
        }
        noted: list[Noted] = []
        for part in value if isinstance(value, list) else [value]:
            laid = sum(card is not None for _, card in noted)
            place = (
                f"{self.name}, the {_ORDINALS[min(laid, at.MAX_PLAYS - 1)]} card"
                if part is not value
                else f"{self.name}, the play"
            )
            with _at(place):
                if isinstance(part, list) and len(part) != 2:
                    raise BadInput('write a card laid as ["North", "5H"], or as "5H"')
                seat, text = (_seat(part[0], self.head), part[1]) if isinstance(part, list) else (None, part)
            with _at(place if seat is None else f"{place}, laid by {names[seat]}"):
                noted += [
                    each if seat is None else Noted(seat, each.card) for each in read_play(str(text), seats)
                ]
                if sum(card is not None for _, card in noted) > len(names) * at.KEPT:
                    raise BadInput(f"only {len(names) * at.KEPT} cards are laid in a deal")
        try:
            readings = Table(names, self.dealer, self._still_held).readings(noted)
        except Impossible as error:
            raise BadInput(f"{self.name}, the {_ORDINALS[error.place]} card: {error}") from None
        for number, ways in enumerate(zip(*readings, strict=True)):
            if len(who := sorted({names[seat] for seat, _ in ways})) > 1:
                card = written_text(ways[0][1])
                raise BadInput(
                    f"{self.name}, the {_ORDINALS[number]} card: say who laid {card}, {' or '.join(who)}"
                )
        return readings[0]

    def _completed(self, last: bool) -> tuple[Deal, list[int]]:
        """The deal up to the cut, with every card given a suit or made up, and then the cards laid."""
        seats, gathering = range(self.head.players), []
        for seat in seats:
            gathering.append(gathered(self.hands[seat], [card for who, card in self.laid if who == seat]))
        groups = [cards + thrown for (cards, _), thrown in zip(gathering, self.thrown, strict=True)]
        groups.append([self.extra] if self.extra else [])
        starter, (*dealt, extra) = deal_with_suits(groups, self.starter)
        if any(
            card.suit is None for group in (*groups, [self.starter] if self.starter else []) for card in group
        ):
            self.notes.append(SUITS_CHOSEN)
        if starter is None and self.laid:
            raise BadInput("cards were laid, so the starter must be given")

        # High cards are the ones that no go rules out.
        deck = sorted(set(range(52)) - {starter, *extra, *(card for cards in dealt for card in cards)})
        unseen: list[int] = []

        def made_up(count: int, end: int = -1) -> list[int]:
            cards = [deck.pop(end) for _ in range(count)]
            unseen.extend(cards)
            return cards

        laid, discards = [], []
        # A record may end with a hand that is still to be thrown from.
        throwing = last and starter is None and not self.scores
        for cards, (held, places) in zip(dealt, gathering, strict=True):
            laid.append([cards[place] for place in places])
            thrown, spare = cards[len(held) :], sorted(set(cards[: len(held)]) - set(laid[-1]))
            if len(held) > at.KEPT and not (throwing and not thrown):
                thrown += spare[: len(held) - at.KEPT]
                unseen += spare if len(places) < at.KEPT else []  # Which of them were thrown is not known.
            cards += made_up(max(at.KEPT - len(held), 0))
            cards += (more := made_up(self.size - len(cards), 0))
            discards.append([] if len(held) > at.KEPT and not thrown else sorted(thrown + more))
            if discards[-1] and len(discards[-1]) < self.size - at.KEPT:
                discards[-1] = []
        crib = (extra or made_up(1, 0))[0] if self.head.players == 3 else None
        cut = made_up(1, 0)[0] if starter is None else starter
        deal = Deal.model_construct(
            dealer=self.dealer,
            hands=dealt,
            starter=cut,
            crib=crib,
            discards=discards,
            plays=[],
            unseen=sorted(unseen) or None,
        )
        return deal, [laid[seat].pop(0) for seat, _ in self.laid]
