"""The environments' render modes."""

import math
import warnings
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from crib_env.deck.cards import card_text, rank_text
from crib_env.engine.events import Event
from crib_env.layout import Row
from crib_env.render.scene import Scene, scene_of

_HOLES_A_MARK = 3


def render(row: Row, events: Sequence[Event], over: bool, mode: str | None) -> str | NDArray[np.uint8] | None:
    """Show a state or a view, with the events that led to it."""
    if mode is None:
        warnings.warn("render() shows nothing: the environment was made without a render_mode", stacklevel=4)
        return None
    scene = scene_of(row, events, over)
    if mode == "rgb_array":
        from crib_env.render.picture import draw  # Pillow loads only for those who want pictures.

        return draw(scene)
    if mode == "ansi":
        return _as_text(scene)
    print(_as_text(scene), end="\n\n")
    return None


def _as_text(scene: Scene) -> str:
    """ASCII only, for any terminal or log."""
    label = card_text if scene.has_suits else rank_text

    def listed(cards: Sequence[int | None]) -> str:
        return " ".join("??" if card is None else label(card) for card in cards)

    lines = list(scene.news)
    track_length = math.ceil(scene.target / _HOLES_A_MARK)
    for seat in scene.seats:
        track = "=" * math.ceil(seat.score / _HOLES_A_MARK)
        lines.append(f"{seat.name} [{track:.<{track_length}}] {seat.score:>3}  {seat.notes}")
        hand, laid, crib = map(listed, (seat.hand, seat.laid, seat.discards))
        lines.append(f"  hand {hand:<18} laid {laid:<12} crib {crib}")
    lines.append(f"starter {listed([scene.starter])}   count {scene.count:>2}   {listed(scene.pile)}")
    return "\n".join(line.rstrip() for line in lines)
