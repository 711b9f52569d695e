import contextlib
import functools
import itertools
import json
import types

import pytest
from fastapi.testclient import TestClient

from crib_app.table import dealing
from crib_app.table.host import Host
from crib_app.table.opponents import Opponents
from crib_app.table.store import Store
from crib_app.web import judged, limits, practice
from crib_app.web.address import open_for_guests
from crib_app.web.listening import listen, serving
from crib_app.web.server import create_app
from table import pages


@pytest.fixture
def known_shuffles(monkeypatch):
    """Games are dealt from the seeds c0ffee...01, 02 and so on."""
    seeds = (f"c0ffee{number:026x}" for number in itertools.count(1))
    monkeypatch.setattr(dealing, "secrets", types.SimpleNamespace(token_hex=lambda _: next(seeds)))


@pytest.fixture
def open_store(tmp_path):
    """Opens a data folder. It outlasts the server and its pages, whose last requests would otherwise fail."""
    with contextlib.ExitStack() as stores:
        yield lambda name: stores.enter_context(contextlib.closing(Store(tmp_path / name)))


@pytest.fixture
def host(open_store, known_shuffles, monkeypatch):
    # A rough analysis takes the same path as a thorough one.
    monkeypatch.setattr(judged, "review", functools.partial(judged.review, rollouts=200))
    monkeypatch.setattr(judged, "analyze", functools.partial(judged.analyze, rollouts=200))
    monkeypatch.setattr(practice, "analyze", functools.partial(practice.analyze, rollouts=200))
    monkeypatch.setattr(limits, "RATE", 1e6)  # Tests play far faster than people.
    return Host(open_store("data"), Opponents("greedy"))


@pytest.fixture
def stack():
    with contextlib.ExitStack() as stack:
        yield stack


@pytest.fixture
def client(host):
    """The owner, at a table that is not shared."""
    app = create_app(host)
    headers = {"Authorization": f"Bearer {app.state.table.players.owner_token}"}
    with TestClient(app, base_url="http://127.0.0.1:8121", headers=headers) as client:
        yield client


@pytest.fixture
def served(host):
    """A shared table on loopback. `restart` starts it again at the same addresses."""
    with contextlib.ExitStack() as running:
        found = types.SimpleNamespace(ports=[0, 0])

        def restart(opponents=host.opponents, share=True):
            running.close()
            host.opponents = opponents
            own = running.enter_context(listen(found.ports[0]))
            guests = running.enter_context(open_for_guests(f"127.0.0.1:{found.ports[1]}", None))
            found.ports = [listener.getsockname()[1] for listener in (own, guests.listener)]
            found.owner = f"http://127.0.0.1:{found.ports[0]}/"
            found.guests = guests.url
            found.app = create_app(host, target=61, share_url=guests.url if share else None)
            found.table = found.app.state.table
            found.token = found.table.players.owner_token
            running.enter_context(serving(found.app, [own, guests.listener], log_config=None))

        found.restart = restart
        restart()
        yield found


@pytest.fixture(scope="module")
def browser():
    if not pages.CHROMIUM:
        pytest.skip("needs Chromium, on PATH or named by $CHROMIUM")
    with pages.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=pages.CHROMIUM, args=pages.OFFLINE.split())


@pytest.fixture
def visit(browser, served):
    """Opens a fragment of the owner's page, or an address that guests use, in a browser context of its own.

    Any console error, or any request that leaves the table, fails the test.
    """
    contexts = []
    faults = []

    def open_page(place="", width=1280, refusals=False, **settings):
        def note(message):
            if message.type == "error" and not (refusals and "Failed to load resource" in message.text):
                faults.append(message.text)

        as_owner = not place.startswith(served.guests)
        address = served.owner if as_owner else served.guests
        kept = {"settings-1": {"speed": "instant"} | settings} | ({"token": served.token} if as_owner else {})
        items = [{"name": f"cribbage-{key}", "value": json.dumps(value)} for key, value in kept.items()]
        stored = {"origins": [{"origin": address.rstrip("/"), "localStorage": items}]}
        context = browser.new_context(viewport={"width": width, "height": 760}, storage_state=stored)
        contexts.append(context)
        context.set_default_timeout(pages.PATIENCE)
        context.on("console", note)
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("request", lambda request: request.url.startswith(address) or faults.append(request.url))
        page = context.new_page()
        page.goto(address + place.removeprefix(address))
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []
