"""How bad a move is, and its figures as text."""

from crib_agents.analysis import Analysis, MoveAnalysis

# The least cost of each grade of error, as a chance of winning. Early in a game, one point is about 0.025.
GRADES = {"blunder": 0.03, "mistake": 0.01, "slip": 0.003}
# The same once the game is decided, in points.
GRADES_BY_POINTS = {"blunder": 3.0, "mistake": 1.0, "slip": 0.3}


def cost_of(move: MoveAnalysis, analysis: Analysis) -> float:
    """The chance of winning that a move gives up: none, if the gap is noise or too small to matter."""
    gap = analysis.moves[0].win_probability - move.win_probability
    return gap if gap > move.noise and gap >= GRADES["slip"] else 0.0


def points_cost_of(move: MoveAnalysis) -> float:
    """The points that a move gives up in a decided game, on the same terms as `cost_of`."""
    gap = move.points_behind or 0.0
    return gap if gap > (move.points_noise or 0.0) and gap >= GRADES_BY_POINTS["slip"] else 0.0


def grade_of(move: MoveAnalysis, analysis: Analysis) -> str:
    """One of `GRADES`, or else "best" or "close"."""
    for cost, grades in (cost_of(move, analysis), GRADES), (points_cost_of(move), GRADES_BY_POINTS):
        if cost:
            return next(grade for grade, least in grades.items() if cost >= least)
    if analysis.decided:
        return "close" if move.points_behind else "best"
    return "best" if move.win_probability == analysis.moves[0].win_probability else "close"


def chance_text(move: MoveAnalysis) -> str:
    """The chance of winning, to no more digits than are known, and as a certainty only if it is one."""
    percent = 100 * move.win_probability
    digits = _digits(100 * move.margin)
    least = 10.0**-digits
    if percent in (0, 100):
        return f"{percent:.0f}%"
    if percent < least:
        return f"<{least:.{digits}f}%"
    if percent > 100 - least:
        return f">{100 - least:.{digits}f}%"
    return f"{percent:.{digits}f}%"


def margin_text(move: MoveAnalysis) -> str:
    """How far the chance may be out, in percentage points. Nothing if it would not show."""
    margin = 100 * move.margin
    return f"{margin:.{_digits(margin)}f}" if margin >= 0.05 else ""


def behind_text(move: MoveAnalysis, analysis: Analysis) -> str:
    """The gap to the best move: in the chance of winning or, in a decided game, in points."""
    if analysis.decided:
        return f"{move.points_behind or 0:.1f} points"
    gap = 100 * max(analysis.moves[0].win_probability - move.win_probability, 0)
    return f"{gap:.{_digits(100 * move.noise)}f}%"


def _digits(margin: float) -> int:
    return int(margin < 0.95)
