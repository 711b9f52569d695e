"""A game as a person notes it, made into a record, with a note on each slip and each thing supposed."""

from typing import Any

from crib_env import layout as at
from crib_env.deck.cards import card_text
from crib_env.deck.counting import score_hand
from crib_env.engine import reading
from crib_env.errors import BadInput
from crib_env.formats.files import parse_json, plain_keys, validated
from crib_records.notes import fields
from crib_records.notes.checking import Checked, ScoreCheck
from crib_records.notes.deal import ORDINALS, NotedDeal
from crib_records.notes.fields import REMARK_KEYS, at_place
from crib_records.notes.stand_ins import with_stand_ins
from crib_records.record import MAX_DEALS, MAX_NOTE, MAX_NOTES, VERSION, VERSIONS, Deal, Record, parse_record
from crib_records.replay import RecordedGame

SUITS_UNKNOWN = (
    "Cards with no suit are taken to make no flush or nobs, unless the scores show one. "
    "Any suit shown for them is a stand-in."
)

_NAMES = {"2": ["You", "Opponent"], "3": ["You", "West", "East"], "4": ["You", "West", "North", "East"]}
# A record with any of these came from a program, which makes no slips to be allowed for.
_EXACT_KEYS = ("seed", "seed_hash", "muggins", "resigned")
_EXACT_DEAL_KEYS = ("claims", "unseen", "unsuited", "unplaced", "counts", "as_pegged")


def read_game(text: str) -> RecordedGame:
    """From a record, exported or written by hand, as far as it goes. What was found is in its `notes`."""
    try:
        return RecordedGame(parse_record(text))
    except BadInput as read_exactly:
        given = plain_keys(_whole(parse_json(text)))
        if not isinstance(given, dict) or "deals" not in given or given.get("version", 1) not in VERSIONS:
            raise
        deals = given["deals"] if isinstance(given["deals"], list) else []
        if any(isinstance(deal, dict) and deal.keys() & _EXACT_DEAL_KEYS for deal in deals):
            raise
        played = from_notes(given)  # Its errors are in a player's words.
        if any(given.get(key) is not None for key in _EXACT_KEYS):
            raise read_exactly from None
        return played


def from_notes(given: dict[str, Any]) -> RecordedGame:
    """From the JSON of a record, with its keys in lower case."""
    deals = given["deals"]
    if not isinstance(deals, list) or not 0 < len(deals) <= MAX_DEALS:
        raise BadInput(f"deals must be a list of from 1 to {MAX_DEALS} deals")
    game, starred = _without_deals(given)
    played = None
    notes: list[str] = []
    for number, written in enumerate(deals, 1):
        if played is None:
            noted = NotedDeal(game, number, written, None, starred)
        elif played.game.over:
            notes.append(f"The game was over before deal {number}, so the review stops there.")
            break
        else:
            noted = NotedDeal(game, number, written, (played.game.dealer + 1) % game.players, None)
        played = _play_on(played, noted, is_last=number == len(deals))
        notes += noted.notes
    assert played is not None
    if any(deal.unsuited for deal in played.record.deals):
        notes.insert(0, SUITS_UNKNOWN)
    played.record.notes = [note[:MAX_NOTE] for note in dict.fromkeys(notes)][:MAX_NOTES] or None
    return played


def _whole(value: Any) -> Any:
    """With 1.0 as 1 throughout, as spreadsheets write it."""
    if isinstance(value, dict):
        return {key: _whole(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_whole, value))
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _without_deals(given: dict[str, Any]) -> tuple[Record, int | None]:
    """The record's other keys, with what a person would think too plain to write. And any starred side."""
    first = plain_keys(given["deals"][0])
    seats = given.get("names") or (first.get("hands") if isinstance(first, dict) else None)
    players = given.get("players", max(len(seats), 2) if isinstance(seats, list) else 2)
    keys = {"players": players, "target": 121, "names": _NAMES.get(str(players), _NAMES["2"])}
    keys |= {key: value for key, value in given.items() if key not in (*_EXACT_KEYS, *REMARK_KEYS)}
    keys |= {"version": VERSION, "deals": [], "seat": 0, "start": None}
    keys["started"] = fields.read_date(given.get("started"))
    keys["remark"] = _as_one(fields.read_remarks(given))
    game = validated(Record, keys)
    with at_place("seat"):
        keys["seat"] = fields.read_seat(given.get("seat", 0), game)
    with at_place("start"):
        start = fields.read_noted_scores(given.get("start"), game)
        keys["start"] = start.by_seat if start and any(start.by_seat) else None
        return validated(Record, keys), start.dealing if start else None


def _as_one(remarks: list[str]) -> str | None:
    return "; ".join(filter(None, map(str.strip, remarks))) or None


def _play_on(played: RecordedGame | None, noted: NotedDeal, is_last: bool) -> RecordedGame:
    """Add a deal to the game so far, and its notes to `noted.notes`."""
    game = noted.game
    before = played.game.scores if played else game.start or [0] * game.players
    with at_place(noted.name):
        deal = with_stand_ins(noted, may_stop_at_the_throw=is_last)
        check = ScoreCheck(noted, deal, before)
    with at_place(f"{noted.name}, the scores"):
        checked = check.result(is_last)
    plays = deal.plays
    with at_place(noted.name):
        changes = {"plays": [], "counts": _counts_to_keep(deal, checked), "remark": _as_one(noted.remarks)}
        deal = validated(Deal, deal.model_dump() | changes)
        if played is None:
            played = RecordedGame(game.model_copy(update={"deals": [deal]}))
        else:
            played.add_deal(deal)
    for _, card in plays:
        if not played.game.over:
            played.move([card])

    noted.notes += checked.notes
    if noted.laid and not noted.played_out and not played.game.over:
        ends = checked.scores is not None and game.target in checked.scores
        if not ends and (checked.scores or not is_last):
            raise BadInput(_stops_short(played, noted))
    if checked.scores:
        with at_place(f"{noted.name}, the scores"):
            played.take_scores(checked.scores)
    if not played.game.deal_over:
        _note_the_unfinished(played, noted, is_last)
    if (done := len(played.record.deals[-1].plays)) < len(plays):
        how = f"its {ORDINALS[done - 1]} card, {card_text(plays[done - 1][1])}" if done else "his heels"
        winner = next(event.seat for event in played.turns[-1].events if event.kind == "win")
        won = f"{game.names[winner]} reached {game.target} in {noted.name}, on {how}."
        noted.notes.append(f"{won} The cards laid after that are left out.")
    return played


def _counts_to_keep(deal: Deal, checked: Checked) -> list[int | None] | None:
    """Only the counts that the record's cards would not give."""
    unseen = set(deal.unseen or ())
    counts = []
    for count, (_, cards, is_crib) in zip(checked.counts, deal.show, strict=False):
        seen = not unseen & {*cards, deal.starter}
        counts.append(None if seen and count == score_hand(cards, deal.starter, is_crib).total else count)
    return counts if any(count is not None for count in counts) else None


def _stops_short(played: RecordedGame, noted: NotedDeal) -> str:
    seat = played.game.turn
    unseen = played.record.deals[-1].unseen or ()
    held = [card_text(card) for card in reading.hand(played.game.state, seat) if card not in unseen]
    return f"{noted.name} stops short: {noted.game.names[seat]} still holds {' '.join(held) or 'a card'}"


def _note_the_unfinished(played: RecordedGame, noted: NotedDeal, is_last: bool) -> None:
    """The scores after such a deal are not known, so no other can follow it."""
    if played.game.state[at.PHASE] == at.SHOWING:
        wanted = 'its points, as "crib_points", or the scores after it'
        if not is_last:
            raise BadInput(f"{noted.name}: some of the crib was not seen, so give {wanted}")
        stops = f"Some of the crib of {noted.name} was not seen, so the scores stop before it."
        noted.notes.append(f"{stops} To count it, give {wanted}.")
    elif not is_last:
        raise BadInput(f"{noted.name} has no plays: give them, or else the scores after it")
