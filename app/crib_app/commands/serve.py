import contextlib
from pathlib import Path
from typing import Annotated

import typer


def serve(
    host: Annotated[
        str, typer.Option(metavar="H", help="The address to listen on; 0.0.0.0 for your whole network.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(metavar="P", min=0, max=65535, help="The port to listen on.")] = 8200,
    data: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where games are kept. [default: your data folder]")
    ] = None,
    opponent: Annotated[
        list[str] | None,
        typer.Option(metavar="AGENT", help="An agent to offer. Repeat it for more. [default: the levels]"),
    ] = None,
    blind: Annotated[
        bool, typer.Option("--blind", help="Draw the agent at random, and name it only at the end.")
    ] = False,
    url: Annotated[
        str | None,
        typer.Option(help="The address in invitations. [default: the one that the inviter's page is at]"),
    ] = None,
) -> None:
    """Run an open table, at which any visitor plays.

    Example: crib serve --opponent net --opponent expert --blind
    """
    from crib_app.table.host import Host
    from crib_app.table.opponents import Opponents
    from crib_app.table.store import Store
    from crib_app.web import listening
    from crib_app.web.address import address_of, checked_url
    from crib_app.web.server import create_app

    url = None if url is None else checked_url(url, "--url")
    host = host.strip().strip("[]")
    with (
        listening.bound(host, port) as listener,
        contextlib.closing(Opponents(*opponent or (), public=True, blind=blind)) as opponents,
        contextlib.closing(Store(data)) as store,
    ):
        app = create_app(Host(store, opponents), share_url=url)
        print(f"The table is open to anyone at {address_of(listener, host)}")
        for label in opponents.levels:
            if (shown := opponents.shown_as(label)) != label:
                print(f"Visitors know {label} as {shown}.")
        print(f"Games are kept in {store.folder}, for crib results. Ctrl-C stops it.", flush=True)
        listening.serve(app, [listener])
