"""A scene as pixels: the board, each seat's cards, the count and the latest news."""

import functools
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from crib_env.deck.cards import SUITS, rank_text
from crib_env.engine.rules import side_count
from crib_env.render.scene import Scene

# Video encoders want sides that are multiples of 16.
WIDTH = 768
_MARGIN = 16
_ROW = 80  # the height of a seat's row
_LINE = 18  # the height of a line of text
_NEWS_LINES = 8
_CARD_WIDTH, _CARD_HEIGHT = 42, 60
_CARD_STEP = 46
_HAND_X, _LAID_X, _CRIB_X = 144, 440, 664
_FINE = 4  # Cards are drawn this much larger and shrunk, which smooths their edges.
_FELT = "#17553a"
_WOOD = "#d9b277"
_HOLE = "#7a5a2c"
_CHALK = "#ffffff"
_FADED = "#b4d6c4"
_PEGS = ("#c62828", "#1c57b5", "#1d1d1d")


def draw(scene: Scene) -> NDArray[np.uint8]:
    """(height, WIDTH, 3). The height depends on the number of players alone."""
    image = Image.new("RGB", (WIDTH, _ROW * (len(scene.seats) + 2) + _LINE * _NEWS_LINES + 48), _FELT)
    pen = ImageDraw.Draw(image)
    sides = side_count(len(scene.seats))
    _board(pen, [seat.score for seat in scene.seats[:sides]], scene.target)
    top = _ROW + 32
    for label, left in (("hand", _HAND_X), ("laid", _LAID_X), ("crib", _CRIB_X)):
        pen.text((left, top - _LINE), label, _FADED, _font(13))
    for number, seat in enumerate(scene.seats):
        pen.circle((_MARGIN + 6, top + 10), 6, _PEGS[number % sides], _CHALK)
        pen.text((_MARGIN + 18, top), seat.name, _CHALK, _font(16))
        pen.text((_MARGIN, top + 20), str(seat.score), _CHALK, _font(22))
        pen.text((_MARGIN, top + 46), seat.notes, _FADED, _font(13))
        for cards, left in ((seat.hand, _HAND_X), (seat.laid, _LAID_X), (seat.discards, _CRIB_X)):
            _spread(image, cards, left, top, _CARD_STEP, scene.has_suits)
        top += _ROW
    pen.line((_MARGIN, top - 10, WIDTH - _MARGIN, top - 10), _FADED)
    pen.text((_MARGIN, top + 16), f"count {scene.count}", _CHALK, _font(22))
    _spread(image, scene.pile, _HAND_X, top, 34 if len(scene.pile) > 9 else _CARD_STEP, scene.has_suits)
    pen.text((_CRIB_X - 8, top + 22), "starter", _FADED, _font(13), anchor="ra")
    _spread(image, [scene.starter], _CRIB_X, top, _CARD_STEP, scene.has_suits)
    for line, news in enumerate(scene.news[-_NEWS_LINES:]):
        pen.text((_MARGIN, top + _ROW - 4 + _LINE * line), news, _CHALK, _font(14))
    return np.array(image)


def _board(pen: ImageDraw.ImageDraw, scores: list[int], target: int) -> None:
    pen.rounded_rectangle((_MARGIN, _MARGIN, WIDTH - _MARGIN, _ROW), 8, _WOOD)
    span = WIDTH - 2 * _MARGIN - 28

    def spaced(hole: int) -> float:
        """Holes come in fives, with a gap of 0.7 holes before each five."""
        return hole + (hole + 4) // 5 * 0.7

    def across(hole: int) -> int:
        return _MARGIN + 14 + round(span * spaced(hole) / spaced(target))

    for hole in range(30, target, 30):
        pen.text((across(hole), _ROW - 3), str(hole), _HOLE, _font(11), anchor="md")
    for side, score in enumerate(scores):
        y = _MARGIN + 52 * (side + 1) // (len(scores) + 1)
        for hole in range(target + 1):
            pen.rectangle((across(hole) - 1, y - 1, across(hole), y), _PEGS[side] if hole < score else _HOLE)
        pen.circle((across(score), y), 5, _PEGS[side], _CHALK)


def _spread(
    image: Image.Image, cards: Sequence[int | None], left: int, top: int, step: int, has_suits: bool
) -> None:
    for place, card in enumerate(cards):
        face = _card(card, has_suits)
        image.paste(face, (left + place * step, top), face)


@functools.cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


@functools.cache
def _card(card: int | None, has_suits: bool) -> Image.Image:
    width, height = _CARD_WIDTH * _FINE, _CARD_HEIGHT * _FINE
    image = Image.new("RGBA", (width, height))
    pen = ImageDraw.Draw(image)
    pen.rounded_rectangle((0, 0, width - 1, height - 1), 20, "#fdfbf5", "#555555", 3)
    if card is None:
        pen.rounded_rectangle((14, 14, width - 15, height - 15), 12, "#33508f")
        return image.reduce(_FINE)
    rank = rank_text(card).replace("T", "10")
    suit = SUITS[card % 4]
    ink = "#c62828" if has_suits and suit in "DH" else "#161616"
    pen.text(
        (width // 2, 64 if has_suits else height // 2), rank, ink, _font(96), anchor="mm", stroke_width=2
    )
    if has_suits:
        _pip(pen, suit, width // 2, 166, ink)
    return image.reduce(_FINE)


def _pip(pen: ImageDraw.ImageDraw, suit: str, x: int, y: int, ink: str) -> None:
    """Pillow's own font has no suits."""
    stem = [(0, 5), (-18, 50), (18, 50)]
    lobes, polygons = {
        "C": ([(0, -25), (-25, 11), (25, 11), (0, 0)], [stem]),
        "D": ([], [[(0, -50), (38, 0), (0, 50), (-38, 0)]]),
        "H": ([(-22, -19), (22, -19)], [[(-41, -5), (0, -19), (41, -5), (0, 46)]]),
        "S": ([(-22, 11), (22, 11)], [[(-40, -4), (0, 11), (40, -4), (0, -50)], stem]),
    }[suit]
    for right, down in lobes:
        pen.circle((x + right, y + down), 23 if right or down else 12, ink)
    for corners in polygons:
        pen.polygon([(x + right, y + down) for right, down in corners], ink)
