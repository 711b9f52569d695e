import contextlib
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from crib_app.table.host import Host


def play(
    opponent: Annotated[
        str, typer.Option(metavar="AGENT", help="Any agent. The page offers levels too.")
    ] = "best",
    players: Annotated[int, typer.Option(help="2, 3 or 4; agents take the other seats.")] = 2,
    target: Annotated[int, typer.Option(help="121 or 61.")] = 121,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="[default: 8121, or the next free]")
    ] = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the address.")] = False,
    data: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where games are kept. [default: your data folder]")
    ] = None,
    terminal: Annotated[bool, typer.Option("--terminal", help="Play here, not in the browser.")] = False,
    resume: Annotated[
        bool, typer.Option("--resume", help="With --terminal: carry on the last game.")
    ] = False,
) -> None:
    """Play a game, with hints and a review.

    Example: crib play --opponent expert --players 4
    """
    from crib_app.table.host import Host
    from crib_app.table.opponents import Opponents
    from crib_app.table.store import Store
    from crib_env.engine.checks import check_table
    from crib_env.errors import BadInput

    check_table(players, target)
    if resume and not terminal:
        raise BadInput("--resume goes with --terminal; the page lists unfinished games by itself")
    with contextlib.closing(Opponents(opponent)) as opponents, contextlib.closing(Store(data)) as store:
        host = Host(store, opponents)
        if not terminal:
            _in_browser(host, players, target, port, not no_browser)
            return
        from crib_app.terminal.game import TerminalGame

        if not resume:
            game_id = host.start(players, target, opponents.default)
        elif unfinished := store.latest(1, unfinished=True):
            game_id = unfinished[0]["id"]
        else:
            raise BadInput(f"there is no unfinished game in {store.folder}")
        TerminalGame(host, game_id).run()


def _in_browser(host: "Host", players: int, target: int, port: int | None, open_it: bool) -> None:
    import threading
    import webbrowser

    from crib_app.web.server import create_app, listen, serve

    app = create_app(host, players, target)
    with listen(port) as listener:
        address = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        print(
            f"The table is at {address}\nGames are kept in {host.store.folder}. Ctrl-C stops it.", flush=True
        )
        if open_it:  # Some browsers do not return until they are closed.
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        serve(app, listener)
