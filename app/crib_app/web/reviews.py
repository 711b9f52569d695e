"""Reviews, worked out in the background while the page shows their progress, and then kept."""

import logging
import threading
from typing import Any

from crib_agents.review import judge_version, review
from crib_app.table.board import outcome
from crib_app.table.host import Host
from crib_app.table.sitting import Sitting
from crib_app.table.store import StoreFailed
from crib_app.web.position_form import PositionForm
from crib_app.web.snapshots import ranking, scene
from crib_env.errors import BadInput


class Reviews:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._progress: dict[str, tuple[int, int]] = {}
        self._failures: dict[str, str] = {}
        self._asking, self._working = threading.Lock(), threading.Lock()
        self._closed = False

    def ask(self, game_id: str, seat: int) -> dict[str, Any]:
        """The review from `seat` if it is ready; otherwise how far it has got, starting it if need be."""
        sitting = self._host.finished(game_id)
        with self._asking:
            # The worker saves before it clears its progress, so look in the opposite order.
            if (progress := self._progress.get(game_id)) is None:
                if found := self.kept(game_id, sitting.played.game.players):
                    return {"review": _from_seat(found, sitting, seat) | self._host.what_next(sitting)}
                if failure := self._failures.pop(game_id, None):
                    raise StoreFailed(f"the review failed: {failure}")
                progress = self._progress[game_id] = (0, 0)
                threading.Thread(target=self._work, args=(sitting,), daemon=True).start()
        return {"review": None, "done": progress[0], "total": progress[1]}

    def kept(self, game_id: str, players: int) -> dict[str, Any] | None:
        """The stored review, unless it is damaged or an earlier judge made it."""
        found = self._host.store.review(game_id)
        return found if isinstance(found, dict) and found.get("judge") == judge_version(players) else None

    def close(self) -> None:
        self._closed = True
        with self._working:
            pass

    def _work(self, sitting: Sitting) -> None:
        game_id, played = sitting.id, sitting.played

        def note(done: int, total: int) -> None:
            if self._closed:
                raise BadInput("the table has closed")
            self._progress[game_id] = (done, total)

        try:
            with self._working:
                reviewed = review(played, progress=note)
                shown = reviewed.as_json()
                for decision, entry in zip(reviewed.decisions, shown["decisions"], strict=True):
                    if decision.turn.seat in sitting.people:
                        view = decision.turn.view
                        entry["form"] = PositionForm.from_view(view).model_dump()
                        entry["scene"], entry["moves"] = scene(view), ranking(decision.analysis)
                self._host.store.save_review(game_id, shown, sitting.owner)
        except Exception as error:
            if not isinstance(error, BadInput):
                logging.getLogger(__name__).exception("a review failed")
            self._failures[game_id] = str(error) or type(error).__name__
        finally:
            del self._progress[game_id]


def _from_seat(kept: dict[str, Any], sitting: Sitting, seat: int) -> dict[str, Any]:
    """One review is kept for all the people at a game. Each can try only their own decisions again."""
    for decision in kept["decisions"]:
        for key in ("form", "scene", "moves") if decision["seat"] != seat else ():
            decision.pop(key, None)
    return kept | {"seat": seat, "outcome": outcome(sitting.played, seat)}
