import sys
from typing import TYPE_CHECKING, Annotated

import typer

from crib_app.output import AsJson, console, print_json

if TYPE_CHECKING:
    from crib_agents.analysis import MoveAnalysis
    from crib_env.formats.position import Position


def analyze(
    cards: Annotated[
        list[str] | None, typer.Argument(metavar="[CARDS]", help="The cards you were dealt, or ranks alone.")
    ] = None,
    dealer: Annotated[bool, typer.Option("--dealer", help="The crib is yours.")] = False,
    pone: Annotated[bool, typer.Option("--pone", help="You sit at the dealer's left.")] = False,
    scores: Annotated[
        str | None,
        typer.Option(metavar="MINE-THEIRS", help="With three players, MINE-LEFT-RIGHT. [default: 0-0]"),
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
    from crib_agents import analysis
    from crib_env.errors import BadInput

    if position is not None:
        if cards or dealer or pone or (scores, players, target) != (None, None, None):
            raise BadInput("--position holds the cards, the dealer and the scores, so give it alone")
        given, remark = _from_file(position), None
    elif not cards:
        raise BadInput("give the cards that you were dealt, or --position FILE")
    elif dealer == pone:
        raise BadInput("say whose crib it is, with one of --dealer (yours) and --pone (theirs)")
    else:
        table = 2 if players is None else players, 121 if target is None else target
        given, remark = _from_cards(" ".join(cards), dealer, scores, *table)
    found = analysis.analyze(given) if rollouts is None else analysis.analyze(given, rollouts)
    if as_json:
        print_json(found.as_json() | {"position": given.as_json(), "note": remark})
    else:
        _print(given, remark, found.moves)


def _from_file(path: str) -> "Position":
    from crib_env.errors import BadInput
    from crib_env.formats.files import MAX_FILE_BYTES, decode_text, parse_json, read_text
    from crib_env.formats.position import parse_position

    text = None if path == "-" else read_text(path)
    try:
        value = parse_json(decode_text(sys.stdin.buffer.read(MAX_FILE_BYTES)) if text is None else text)
        if isinstance(value, list) and len(value) != 1:
            raise BadInput(f"it is an array of {len(value)}, and analyze takes one position")
        return parse_position(value[0] if isinstance(value, list) else value)
    except BadInput as error:
        raise BadInput(f"{'stdin' if text is None else path}: {error}") from None


def _from_cards(
    text: str, dealer: bool, scores: str | None, players: int, target: int
) -> tuple["Position", str | None]:
    from crib_env.deck.cards import cards_text, read_cards
    from crib_env.deck.suits import with_suits
    from crib_env.engine.checks import check_table
    from crib_env.engine.rules import cards_dealt
    from crib_env.errors import BadInput
    from crib_env.formats.position import parse_position
    from crib_env.formats.scores import parse_scores

    check_table(players, target)
    typed = read_cards(text, cards_dealt(players))
    try:
        by_seat = parse_scores(scores or "", players)
    except BadInput as error:
        raise BadInput(f"--scores: {error}") from None
    position = {
        "players": players,
        "target": target,
        "seat": 0,
        "dealer": 0 if dealer else players - 1,
        "scores": by_seat,
        "hand": cards_text(with_suits(typed)),
    }
    chosen = any(card.suit is None for card in typed)
    return parse_position(position), "Suits were chosen so as to make no flush." if chosen else None


def _print(position: "Position", remark: str | None, moves: list["MoveAnalysis"]) -> None:
    from crib_env.deck.cards import card_text, cards_text
    from crib_env.engine.reading import View
    from crib_env.engine.rules import side_count, side_of
    from crib_training.arena.report import print_table

    players, seat = position.players, position.seat
    scores = "-".join(str(position.scores[(seat + left) % players]) for left in range(side_count(players)))
    crib = "your" if side_of(players, seat) == side_of(players, position.dealer) else "their"
    count = (
        f", starter {position.starter}, count {View(position.to_view()).count}" if position.starter else ""
    )
    print(f"Holding {' '.join(position.hand)} at {scores}, {crib} crib{count}.")
    if remark:
        print(remark)

    rows = []
    for move in moves:
        gap = 100 * (move.win_probability - moves[0].win_probability)
        behind = "" if move is moves[0] else f"{gap:+.2f} +/- {100 * move.noise:.2f}"
        chance = [f"{move.win_probability:.2%}", behind]
        if position.starter:
            rows.append([cards_text(move.cards), *chance, *_card_cells(move)])
        else:
            thrown = list(map(card_text, move.cards))
            kept = " ".join(card for card in position.hand if card not in thrown)
            hand = f"{move.hand_average:.2f}", f"{move.hand_least}-{move.hand_most}"
            rows.append([" ".join(thrown), kept, *chance, *hand, f"{move.crib_average:.2f}"])
    if position.starter:
        headings = ["Lay", "Wins", "Behind best", "Pegs", "Reply pegs", "Likely reply"]
    else:
        headings = ["Throw", "Keep", "Wins", "Behind best", "Hand", "Range", "Crib"]
    print_table(console(), headings, rows)


def _card_cells(move: "MoveAnalysis") -> list[str]:
    from crib_env.deck.cards import RANK_NAMES

    reply = "none" if move.likely_reply is None else RANK_NAMES[move.likely_reply]
    return [
        f"{move.points_now}",
        f"{move.reply_points:.2f}",
        f"{reply} ({move.likely_reply_chance or 0:.0%})",
    ]
