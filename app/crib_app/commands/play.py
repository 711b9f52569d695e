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
    share: Annotated[
        str | None,
        typer.Option(metavar="HOST[:PORT]", help="Also listen there, for friends who have a link to a seat."),
    ] = None,
    share_url: Annotated[
        str | None,
        typer.Option(metavar="URL", help="The address in their links, behind a tunnel or a proxy."),
    ] = None,
) -> None:
    """Play a game, with hints and a review.

    Example: crib play --opponent expert --players 4
    """
    from crib_app.table.host import Host, Terms
    from crib_app.table.opponents import Opponents
    from crib_app.table.store import Store
    from crib_env.engine.checks import check_table
    from crib_env.errors import BadInput

    check_table(players, target)
    if resume and not terminal:
        raise BadInput("--resume goes with --terminal; the page lists unfinished games by itself")
    if share is not None and terminal:
        raise BadInput("friends play in the browser, so --share does not go with --terminal")
    if share_url is not None and share is None:
        raise BadInput("--share-url needs --share, as in --share 127.0.0.1:8200 behind a tunnel")
    with contextlib.closing(Opponents(opponent)) as opponents, contextlib.closing(Store(data)) as store:
        host = Host(store, opponents)
        if not terminal:
            _in_browser(host, players, target, port, not no_browser, share, share_url)
            return
        from crib_app.terminal.game import TerminalGame

        if not resume:
            game_id = host.start(Terms(players=players, target=target))
        else:
            games = (game["id"] for game in store.latest(store.count(), unfinished=True))
            game_id = next((one for one in games if len(store.sitting(one).people) == 1), "")
        if not game_id:
            raise BadInput(f"there is no unfinished game against agents in {store.folder}")
        TerminalGame(host, game_id).run()


def _in_browser(
    host: "Host",
    players: int,
    target: int,
    port: int | None,
    open_it: bool,
    share: str | None,
    url: str | None,
) -> None:
    import threading
    import webbrowser

    from crib_app.web.listening import listen, serve
    from crib_app.web.server import create_app
    from crib_app.web.sharing.address import open_for_guests
    from crib_app.web.sharing.guests import serving_guests

    with contextlib.ExitStack() as stack:
        guests = None if share is None else stack.enter_context(open_for_guests(share, url))
        listener = stack.enter_context(listen(port))
        app = create_app(host, players, target, guests and guests.url)
        address = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        print(f"The table is at {address}")
        if guests:
            stack.enter_context(serving_guests(app.state.table, guests.listener))
            print(f"Friends' links, which the page makes, lead to {guests.url}")
        print(f"Games are kept in {host.store.folder}. Ctrl-C stops it.", flush=True)
        if open_it:  # Some browsers do not return until they are closed.
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        serve(app, listener)
