"""Cards, the board and hints as lines of text. Colour and symbols are extras: plain ASCII says it all."""

import math
import textwrap
from collections.abc import Iterable

from rich.table import Table
from rich.text import Text

from crib_agents.analysis import Analysis
from crib_agents.explanations.grades import GRADES, behind_text, chance_text, grade_of, margin_text
from crib_app.output import console
from crib_app.table.board import card_label, pegs, rank_label, skunk_lines, teller_for
from crib_env.render.telling import side_seats
from crib_records.replay import RecordedGame

_TRACK = 60  # characters
_RED_CARD = r"\b(10|[2-9AJQK])([♦♥]|[DH]\b)"


class Screen:
    def __init__(self) -> None:
        self.console = console()
        self._symbols = self.console.encoding.startswith("utf")

    def label(self, card: int) -> str:
        return card_label(card, self._symbols)

    def cards(self, cards: Iterable[int]) -> str:
        return " ".join(map(self.label, cards))

    def say(self, line: str = "", style: str = "") -> None:
        """Print a line, keeping its indent if it wraps."""
        indent = " " * (len(line) - len(line.lstrip(" ")))
        for part in textwrap.wrap(line, self.console.width, subsequent_indent=indent) or [""]:
            self.console.print(_coloured(part, style))

    def heading(self, line: str) -> None:
        self.say()
        self.say(line, "bold")

    def table(self, headings: list[str], rows: Iterable[list[str]]) -> None:
        table = Table(*headings, box=None, header_style="dim", padding=(0, 0, 0, 2))
        for row in rows:
            table.add_row(*map(_coloured, row))
        self.console.print(table)

    def board(self, played: RecordedGame) -> None:
        """A track for each side: `o` is the back peg and `O` the front, and `|` a skunk line."""
        target = played.game.target
        teller = teller_for(played.record, played.record.seat)
        sides = sorted(side_seats(played.game.players), key=lambda seats: played.record.seat not in seats)
        holes = pegs(played)[-1]
        width = min(_TRACK, max(10, self.console.width - 22))

        def place(score: int) -> int:
            return math.ceil(score * width / (target - 1)) if score < target else width + 1

        for seats in sides:
            back, front = sorted(holes[seats[0]])
            track = ["=" if 0 < hole < place(front) else "." for hole in range(width + 1)] + ["*"]
            track[place(back)] = "o"
            track[place(front)] = "O"
            for line in skunk_lines(target):
                track.insert(place(line) + 1, "|")
            self.say(f"{teller.side(seats):<13.13} {front:>3} {''.join(track)}", "bold")

    def ranking(self, analysis: Analysis, own_crib: bool) -> None:
        rows = []
        for move in analysis.moves:
            verdict = grade_of(move, analysis)
            if move.crib_average is not None:
                hand = f"{move.hand_average:.1f} ({move.hand_least}-{move.hand_most})"
                crib = f"{'+' if own_crib else '-'}{move.crib_average:.1f}"
                figures = [hand, crib, f"{move.pegging:+.1f}", f"{move.total:.1f}"]
            else:
                reply = "none" if move.likely_reply is None else rank_label(move.likely_reply)
                likely = f"{move.reply_points:.1f} (likeliest {reply}, {move.likely_reply_chance:.0%})"
                figures = [str(move.points_now), likely, f"{move.pegging:+.1f}"]
            verdict = f"-{behind_text(move, analysis)}" if verdict in GRADES else verdict
            margin = margin_text(move)
            rows.append(
                [self.cards(move.cards), chance_text(move) + (margin and f" +/-{margin}"), verdict, *figures]
            )
        if analysis.decided:
            self.say("The game is decided, so the moves are ranked by points and the skunk line.")
        throwing = analysis.moves[0].crib_average is not None
        figures = ["Hand", "Crib", "Play", "Total"] if throwing else ["Pegs", "Reply", "Play"]
        self.table(["Throw" if throwing else "Lay", "Win", "", *figures], rows)


def _coloured(line: str, style: str = "") -> Text:
    text = Text(line, style)
    text.highlight_regex(_RED_CARD, "red")
    return text
