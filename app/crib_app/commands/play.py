import contextlib
from collections.abc import Iterator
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
    from crib_app.table.dealing import Terms
    from crib_app.table.host import Host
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

        game_id = _unfinished(host) if resume else host.start(Terms(players=players, target=target))
        TerminalGame(host, game_id).run()


def _unfinished(host: "Host") -> str:
    """The owner's latest unfinished game against agents alone."""
    from crib_app.table.history import History
    from crib_app.table.stored_game import OWNER
    from crib_env.errors import BadInput

    history = History(host.store, OWNER)
    for game in history.latest(history.count(), unfinished=True):
        if len(host.store.game(game.id).people) == 1:
            return game.id
    raise BadInput(f"there is no unfinished game against agents in {host.store.folder}")


def _in_browser(
    host: "Host",
    players: int,
    target: int,
    port: int | None,
    open_it: bool,
    share: str | None,
    url: str | None,
) -> None:
    from crib_app.web.address import open_for_guests
    from crib_app.web.listening import listen, serve
    from crib_app.web.server import create_app

    with contextlib.ExitStack() as stack:
        guests = None if share is None else stack.enter_context(open_for_guests(share, url))
        listener = stack.enter_context(listen(port))
        app = create_app(host, players, target, guests.url if guests else None)
        address = f"http://127.0.0.1:{listener.getsockname()[1]}/#token={app.state.table.players.owner_token}"
        print(f"The table is at {address}")
        if guests:
            print(f"Friends' links, which the page makes, lead to {guests.url}")
        print(f"Games are kept in {host.store.folder}. Ctrl-C stops it.", flush=True)
        if open_it:
            stack.enter_context(_opened_in_browser(address, host.store.folder))
        serve(app, [listener, guests.listener] if guests else [listener])


@contextlib.contextmanager
def _opened_in_browser(address: str, folder: Path) -> Iterator[None]:
    """Open a private file that leads to the address, as Jupyter does, since a command line is public."""
    import tempfile
    import threading
    import webbrowser

    with tempfile.TemporaryDirectory(prefix="opening-", dir=folder) as private:
        page = Path(private, "table.html").resolve()
        redirect = f'<meta http-equiv="refresh" content="0;url={address}"><a href="{address}">The table</a>'
        page.write_text(f"<!doctype html><title>Cribbage</title>{redirect}", encoding="utf-8")
        print("If the browser does not show the table, open that address yourself, and keep it private.")
        # Some browsers do not return until they are closed.
        threading.Thread(target=webbrowser.open, args=(page.as_uri(),), daemon=True).start()
        yield
