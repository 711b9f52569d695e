import sys
import textwrap
from typing import TYPE_CHECKING, Annotated, Any

import typer

from crib_app.output import AsJson, console, print_json

if TYPE_CHECKING:
    from crib_agents.analysis import Analysis, MoveAnalysis
    from crib_env.engine.reading import Row
    from crib_records.notes.position import WrittenPosition

_TEXT_WIDTH = 100
_KEY = (
    "Win is the share of games that you win from here, and Behind is its gap to the best move. "
    "Play is your pegging less theirs, from here to the last card."
)
_KEY_TO_REPLIES = (
    " Reply is their average points straight back."
    " Beside the likely reply is the share of replies that have that rank."
)


def analyze(
    cards: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[CARDS]", help="The cards dealt, or pone's four for the lead. Ranks will do."
        ),
    ] = None,
    dealer: Annotated[bool, typer.Option("--dealer", help="The crib is yours.")] = False,
    pone: Annotated[bool, typer.Option("--pone", help="You sit at the dealer's left.")] = False,
    scores: Annotated[
        str | None,
        typer.Option(
            metavar="MINE-THEIRS",
            help="With three players, MINE-LEFT-RIGHT. A * marks the dealer's. [default: 0-0]",
        ),
    ] = None,
    players: Annotated[int | None, typer.Option(help="2, 3 or 4. [default: 2]")] = None,
    target: Annotated[int | None, typer.Option(help="121 or 61. [default: 121]")] = None,
    position: Annotated[
        str | None, typer.Option(metavar="FILE", help="Any position, as the bot protocol has it. - is stdin.")
    ] = None,
    rollouts: Annotated[int | None, typer.Option(help="More are slower and more precise.")] = None,
    as_json: AsJson = False,
) -> None:
    """Rank every move by its chance of winning.

    Example: crib analyze 5h 5d 6c jh qs kd --pone --scores 98-104
    """
    from dataclasses import replace

    from crib_agents import analysis
    from crib_agents.explanations.explain import explain
    from crib_env.errors import BadInput

    if position is not None:
        if cards or dealer or pone or (scores, players, target) != (None, None, None):
            raise BadInput("--position holds the cards, the dealer and the scores, so give it alone")
        view, notes = _from_file(position)
    elif not cards:
        raise BadInput("give the cards that you were dealt, or --position FILE")
    else:
        table = 2 if players is None else players, 121 if target is None else target
        view, notes = _from_cards(" ".join(cards), dealer, pone, scores or "", *table)
    found = replace(
        analysis.analyze(view) if rollouts is None else analysis.analyze(view, rollouts), notes=notes
    )
    if as_json:
        shown = found.as_json()
        for move, entry in zip(found.moves, shown["moves"], strict=True):
            entry["why"] = explain(found, move)
        print_json(shown | {"position": _position_json(view), "note": " ".join(notes) or None})
    else:
        _print(view, found)


def _position_json(view: "Row") -> dict[str, Any]:
    from crib_env.formats.position import Position
    from crib_records.notes.position import noted_starter

    position = Position.from_view(view).as_json()
    return position if noted_starter(view) is not None else position | {"starter": None}


def _from_file(path: str) -> "WrittenPosition":
    from crib_env.errors import BadInput
    from crib_env.formats.files import parse_json, read_stream, read_text
    from crib_records.notes.position import read_position

    text = None if path == "-" else read_text(path)
    try:
        value = parse_json(read_stream(sys.stdin.buffer) if text is None else text)
        if isinstance(value, list) and len(value) != 1:
            raise BadInput(f"it is an array of {len(value)}, and analyze takes one position")
        return read_position(value[0] if isinstance(value, list) else value)
    except BadInput as error:
        raise BadInput(f"{'stdin' if text is None else path}: {error}") from None


def _from_cards(
    text: str, dealer: bool, pone: bool, scores: str, players: int, target: int
) -> "WrittenPosition":
    from crib_env.deck.cards import read_cards
    from crib_env.engine.checks import check_table
    from crib_env.engine.reading import KEPT
    from crib_env.engine.rules import cards_dealt
    from crib_env.errors import BadInput
    from crib_records.notes.plays import written_text
    from crib_records.notes.position import read_position
    from crib_records.notes.scores import read_scores

    check_table(players, target)
    try:
        by_seat, starred = read_scores(scores, players)
    except BadInput as error:
        raise BadInput(f"--scores: {error}") from None
    if dealer == pone and (dealer or starred is None):
        raise BadInput(
            "say whose crib it is, with --dealer (yours), --pone (theirs) or a star on the dealer's score"
        )
    # With four, a star on their score is taken for the seat on your right, as --pone is.
    by_star = players - 1 if players == 4 and starred else starred
    seat = 0 if dealer else players - 1 if pone else by_star
    if by_star not in (None, seat):
        raise BadInput(
            f"a star marks the dealer's score, and --{'dealer' if dealer else 'pone'} says otherwise"
        )
    hand = list(map(written_text, read_cards(text)))
    if len(hand) == KEPT and seat != players - 1:
        raise BadInput(f"four cards are pone's, for the lead. For a discard, give all {cards_dealt(players)}")
    if len(hand) not in (KEPT, cards_dealt(players)):
        raise BadInput(
            f"expected {cards_dealt(players)} cards, got {len(hand)}. Or give pone's four, for the lead"
        )
    return read_position(
        {"players": players, "target": target, "seat": 0, "dealer": seat, "scores": by_seat, "hand": hand}
    )


def _print(view: "Row", found: "Analysis") -> None:
    from crib_agents.explanations.explain import explain
    from crib_agents.explanations.grades import behind_text, chance_text, grade_of, margin_text
    from crib_env.deck.cards import card_text, cards_text
    from crib_env.engine.reading import View
    from crib_env.engine.rules import side_count, side_of
    from crib_records.notes.position import noted_starter
    from crib_training.arena.report import print_table

    seen = View(view)
    scores = "-".join(
        str(seen.scores[(seen.seat + left) % seen.players]) for left in range(side_count(seen.players))
    )
    own_crib = side_of(seen.players, seen.seat) == side_of(seen.players, seen.dealer)
    starter = noted_starter(view)
    count = "" if starter is None else f", starter {card_text(starter)}, count {seen.count}"
    print(f"Holding {cards_text(seen.hand)} at {scores}, {'your' if own_crib else 'their'} crib{count}.")
    for remark in found.notes:
        print(remark)
    if found.decided:
        print("The game is decided, so the moves are ranked by points and the skunk line.")

    rows = []
    for move in found.moves:
        margin = margin_text(move)
        chance = chance_text(move) + (margin and f" +/- {margin}")
        figures = [chance, "" if move is found.moves[0] else behind_text(move, found)]
        if seen.discarding:
            kept = cards_text(card for card in seen.hand if card not in move.cards)
            figures += [f"{move.hand_average:.1f}", f"{move.hand_least}-{move.hand_most}"]
            figures += [f"{'+' if own_crib else '-'}{move.crib_average:.1f}", f"{move.pegging:+.1f}"]
            rows.append([cards_text(move.cards), kept, *figures, f"{move.total:.1f}"])
        else:
            rows.append([cards_text(move.cards), *figures, *_card_cells(move), f"{move.pegging:+.1f}"])
    if seen.discarding:
        headings = ["Throw", "Keep", "Win", "Behind", "Hand", "Range", "Crib", "Play", "Total"]
    else:
        headings = ["Lay", "Win", "Behind", "Pegs", "Reply", "Likely reply", "Play"]
    print_table(console(), headings, rows)
    width = min(console().width, _TEXT_WIDTH)
    print(textwrap.fill(_KEY + ("" if seen.discarding else _KEY_TO_REPLIES), width))
    # The best move, and the best that is not as good.
    others = [move for move in found.moves if grade_of(move, found) != "best"]
    for move in (found.moves[0], *others[:1]):
        print(f"\n{textwrap.fill(' '.join(explain(found, move)), width)}")


def _card_cells(move: "MoveAnalysis") -> list[str]:
    from crib_env.deck.cards import RANK_NAMES

    reply = "none" if move.likely_reply is None else RANK_NAMES[move.likely_reply]
    return [
        f"{move.points_now}",
        f"{move.reply_points:.1f}",
        f"{reply} ({move.likely_reply_chance or 0:.0%})",
    ]
