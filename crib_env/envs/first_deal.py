"""The options of `reset`, which set up an episode's first deal."""

from collections.abc import Mapping, Sequence
from typing import Any, cast

import numpy as np

from crib_env import layout as at
from crib_env.deck.cards import (
    JACK,
    RANK_NAMES,
    Written,
    card_text,
    check_distinct,
    parse_cards,
    ranks_text,
    read_cards,
)
from crib_env.engine.bits import rank_of
from crib_env.engine.checks import checked_scores, whole_number
from crib_env.engine.dealing import clear_table
from crib_env.engine.rules import HIS_HEELS
from crib_env.engine.short_deck import set_short_ranks, short_ranks
from crib_env.envs.settings import Settings
from crib_env.errors import BadInput
from crib_env.layout import Row, Rows

OPTIONS = ("scores", "dealer", "hands", "starter", "crib", "discards")
# PettingZoo's `api_test` resets with this key, and expects it to be ignored.
_PROBE = "options"


def read_options(options: Mapping[str, Any] | None, settings: Settings) -> Row | None:
    """A state with NONE for the dealer and the cards that are left to chance, or None if everything is."""
    if options is None:
        return None
    if not isinstance(options, Mapping):
        raise BadInput(f"reset options are a dict, not {type(options).__name__}")
    for name in options:
        if name not in (*OPTIONS, _PROBE):
            raise BadInput(f"there is no reset option {name!r:.40}: choose from {', '.join(OPTIONS)}")
    given = {name: options[name] for name in OPTIONS if options.get(name) is not None}
    if not given:
        return None
    players = settings.players
    setup = np.zeros(at.SIZE, np.int8)
    setup[at.PLAYERS] = players
    setup[at.TARGET] = settings.target
    clear_table(setup, 0)
    set_short_ranks(setup, settings.ranks)
    setup[at.DEALER] = at.NONE
    if "dealer" in given:
        setup[at.DEALER] = whole_number("dealer", given["dealer"], 0, players - 1)
    if "scores" in given:
        if settings.ranks:
            raise BadInput("a short deck plays one deal from 0-0, so it has no option scores")
        scores = _listed("scores", given["scores"])
        setup[at.SCORES : at.SCORES + players] = checked_scores(scores, players, settings.target)
    hands = _by_seat("hands", given.get("hands", [None] * players), players)
    if "discards" in given:
        _place_for_pegging(setup, hands, _by_seat("discards", given["discards"], players))
    else:
        _place_hands(setup, hands)
    if "starter" in given:
        (setup[at.STARTER],) = _cards(setup, "starter", given["starter"], 1)
    if "crib" in given:
        if players != 3:
            raise BadInput("the option crib is for three players: only their crib gets a card from the deck")
        (setup[at.CRIB_EXTRA],) = _cards(setup, "crib", given["crib"], 1)
    if settings.ranks:
        _give_suits(setup)
    check_distinct([Written(*divmod(card, 4)) for card in setup[at.CARDS :].tolist() if card != at.NONE])
    _check_heels(setup[None])
    return setup


def read_batch_options(options: Mapping[str, Any] | None, settings: Settings, games: int) -> Rows | None:
    """One such state for all the games, or one for each if `scores` has a row for each."""
    scores = options.get("scores") if isinstance(options, Mapping) else None
    if options is None or not _has_rows(scores):
        setup = read_options(options, settings)
        return None if setup is None else setup[None]
    players = settings.players
    by_game = np.asarray(scores, object if isinstance(scores, list | tuple) else None)
    if by_game.shape != (games, players):
        raise BadInput(f"scores for each game must have shape {(games, players)}, not {by_game.shape}")
    level = cast(Row, read_options({**options, "scores": [0] * players}, settings))
    setups = np.tile(level, (games, 1))
    for game, row in enumerate(by_game.tolist()):
        try:
            setups[game, at.SCORES : at.SCORES + players] = checked_scores(row, players, settings.target)
        except BadInput as error:
            raise BadInput(f"game {game}: {error}") from None
    _check_heels(setups)
    return setups


def _has_rows(scores: Any) -> bool:
    if isinstance(scores, list | tuple):
        return any(isinstance(row, list | tuple) or np.ndim(row) for row in scores[:1])
    return getattr(scores, "ndim", 0) > 1


def _check_heels(setups: Rows) -> None:
    first = setups[0]
    if first[at.PHASE] == at.PLAYING and rank_of(first[at.STARTER]) == JACK:
        dealers = slice(None) if first[at.DEALER] == at.NONE else first[at.DEALER]
        if setups[:, at.SCORES : at.HELD][:, dealers].max() >= first[at.TARGET] - HIS_HEELS:
            raise BadInput(
                "at these scores a jack for the starter ends the game, so it cannot start at the pegging"
            )


def _give_suits(setup: Row) -> None:
    """A short deck's cards are read as clubs. Check them against the deck, and make them distinct."""
    fields = [field for field in range(at.CARDS, at.PLAYS) if setup[field] != at.NONE]
    ranks = [rank_of(int(setup[field])) for field in fields]
    check_distinct([Written(rank, None) for rank in ranks])
    deck = short_ranks(setup)
    for place, (field, rank) in enumerate(zip(fields, ranks, strict=True)):
        if not deck & (1 << rank):
            raise BadInput(f"the deck {ranks_text(deck)} has no {RANK_NAMES[rank]}")
        setup[field] = 4 * rank + ranks[:place].count(rank)


def _place_hands(setup: Row, hands: Sequence[Any]) -> None:
    for seat, hand in enumerate(hands):
        if hand is not None:
            field = at.HANDS + at.MAX_DEALT * seat
            size = int(setup[at.HELD + seat])
            setup[field : field + size] = sorted(_cards(setup, f"the hand of seat {seat}", hand, size))


def _place_for_pegging(setup: Row, hands: Sequence[Any], discards: Sequence[Any]) -> None:
    """A hand is all the cards dealt, or the four kept."""
    dealt = int(setup[at.HELD])
    setup[at.PHASE] = at.PLAYING
    for seat, (hand, discard) in enumerate(zip(hands, discards, strict=True)):
        thrown = (
            [] if discard is None else _cards(setup, f"the discards of seat {seat}", discard, dealt - at.KEPT)
        )
        kept = [] if hand is None else _cards(setup, f"the hand of seat {seat}", hand, at.KEPT, dealt)
        if len(kept) == dealt:
            if not thrown:
                raise BadInput(
                    f"seat {seat} has {dealt} cards and no discards: give them, or the four it keeps"
                )
            for card in thrown:
                if card not in kept:
                    raise BadInput(f"seat {seat} cannot discard {card_text(card)}, which it does not hold")
                kept.remove(card)
        slots = setup[at.HANDS + at.MAX_DEALT * seat :]
        slots[: len(kept)] = sorted(kept)
        slots[at.KEPT : at.KEPT + len(thrown)] = sorted(thrown)
        setup[at.HELD + seat] = at.KEPT


def _by_seat(name: str, value: Any, players: int) -> Sequence[Any]:
    if len(entries := _listed(name, value)) != players:
        raise BadInput(f"{name} must have one entry for each of {players} seats, not {len(entries)}")
    return entries


def _listed(name: str, value: Any) -> Sequence[Any]:
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if not isinstance(value, list | tuple):
        raise BadInput(f"{name} must be a list by seat, not {value!r:.60}")
    return value


def _cards(setup: Row, name: str, value: Any, *counts: int) -> list[int]:
    """Cards from text, an int, or a list of either. A short deck's need no suits, and all become clubs."""
    suitless = bool(short_ranks(setup))
    if isinstance(value, np.ndarray):
        value = value.tolist()
    cards = []
    try:
        for part in value if isinstance(value, list | tuple) else [value]:
            if not isinstance(part, str):
                cards.append(whole_number("a card", part, 0, 51))
            elif suitless:
                cards += [4 * card.rank for card in read_cards(part)]
            else:
                cards += parse_cards(part)
    except BadInput as error:
        raise BadInput(f"{name}: {error}") from None
    if len(cards) not in counts:
        wanted = " or ".join(map(str, counts))
        raise BadInput(f"{name} must be {wanted} card{'s' * (counts != (1,))}, not {len(cards)}")
    return [4 * rank_of(card) for card in cards] if suitless else cards
