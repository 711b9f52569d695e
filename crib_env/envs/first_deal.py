"""The options of `reset`, which set up an episode's first deal."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from crib_env import layout as at
from crib_env.deck.cards import Written, check_distinct, parse_cards
from crib_env.engine.checks import checked_scores, whole_number
from crib_env.engine.dealing import clear_table
from crib_env.errors import BadInput
from crib_env.layout import Row

OPTIONS = ("scores", "dealer", "hands", "starter", "crib")
# PettingZoo's `api_test` resets with this key, and expects it to be ignored.
_PROBE = "options"


def read_options(options: Mapping[str, Any] | None, players: int, target: int) -> Row | None:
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
    setup = np.zeros(at.SIZE, np.int8)
    setup[at.PLAYERS], setup[at.TARGET] = players, target
    clear_table(setup, 0)
    setup[at.DEALER] = (
        whole_number("dealer", given["dealer"], 0, players - 1) if "dealer" in given else at.NONE
    )
    if "scores" in given:
        setup[at.SCORES : at.SCORES + players] = checked_scores(
            _listed("scores", given["scores"]), players, target
        )
    if "hands" in given:
        _place_hands(setup, _listed("hands", given["hands"]))
    if "starter" in given:
        (setup[at.STARTER],) = _cards("starter", given["starter"], 1)
    if "crib" in given:
        if players != 3:
            raise BadInput("the option crib is for three players: only their crib gets a card from the deck")
        (setup[at.CRIB_EXTRA],) = _cards("crib", given["crib"], 1)
    check_distinct([Written(*divmod(card, 4)) for card in setup[at.CARDS :].tolist() if card != at.NONE])
    return setup


def _place_hands(setup: Row, hands: Sequence[Any]) -> None:
    if len(hands) != setup[at.PLAYERS]:
        raise BadInput(f"hands must have one entry for each of {setup[at.PLAYERS]} seats, not {len(hands)}")
    for seat, hand in enumerate(hands):
        if hand is not None:
            field, size = at.HANDS + at.MAX_DEALT * seat, int(setup[at.HELD + seat])
            setup[field : field + size] = sorted(_cards(f"the hand of seat {seat}", hand, size))


def _listed(name: str, value: Any) -> Sequence[Any]:
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if not isinstance(value, list | tuple):
        raise BadInput(f"{name} must be a list by seat, not {value!r:.60}")
    return value


def _cards(name: str, value: Any, count: int) -> list[int]:
    """Cards from text, an int, or a list of either."""
    if isinstance(value, np.ndarray):
        value = value.tolist()
    cards = []
    try:
        for part in value if isinstance(value, list | tuple) else [value]:
            cards += parse_cards(part) if isinstance(part, str) else [whole_number("a card", part, 0, 51)]
    except BadInput as error:
        raise BadInput(f"{name}: {error}") from None
    if len(cards) != count:
        raise BadInput(f"{name} must be {count} card{'s' * (count != 1)}, not {len(cards)}")
    return cards
