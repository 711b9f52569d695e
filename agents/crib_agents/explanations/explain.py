"""A move's explanation: its verdict, and then the reasons."""

from crib_agents.analysis import Analysis, MoveAnalysis
from crib_agents.explanations import discards, pegging
from crib_agents.explanations.grades import GRADES, behind_text, chance_text, grade_of
from crib_env.deck.cards import cards_text
from crib_env.engine.reading import View


def explain(analysis: Analysis, move: MoveAnalysis | None = None) -> list[str]:
    """Sentences for the seat to move: why a move falls short of the best, or what the best does."""
    move = move or analysis.moves[0]
    view = analysis.view
    assert view is not None, "only what analyze() returns can be explained"
    seen = View(view)
    grade = grade_of(move, analysis)
    if grade == "best":
        reasons = (
            discards.merits(seen, analysis, move) if seen.discarding else pegging.merits(view, analysis, move)
        )
    elif seen.discarding:
        reasons = discards.faults(seen, analysis, move, grade in GRADES)
    else:
        reasons = pegging.faults(view, analysis, move)
    return [_verdict(analysis, move, "throwing" if seen.discarding else "laying"), *reasons]


def _verdict(analysis: Analysis, move: MoveAnalysis, verb: str) -> str:
    best = analysis.moves[0]
    own_name, best_name = (f"{verb} {cards_text(each.cards)}" for each in (move, best))
    grade = grade_of(move, analysis)
    if analysis.decided:
        result = "won" if best.win_probability > 0.5 else "lost"
        settled = f"The game is as good as {result}, so only the margin and any skunk are at stake"
        if grade == "best":
            return f"{settled}. No move is better than {own_name}."
        return f"{settled}. By that measure, {own_name} is {behind_text(move, analysis)} behind {best_name}."
    wins = f"After {own_name}, you win {chance_text(move)} of games from here"
    if grade == "best":
        return f"{wins}. No move wins more."
    wins += f", and after {best_name} you win {chance_text(best)}"
    if grade == "close":
        return f"{wins}. That gap is too small, or too uncertain, to call an error."
    more = behind_text(move, analysis).removesuffix("%")
    return f"{wins}. So this move loses about {more} more games in every 100."
