"""From the command line to a socket, and to the address that links carry."""

import contextlib
import ipaddress
import socket
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import SplitResult, urlsplit

import psutil

from crib_app.web.listening import bound
from crib_env.errors import BadInput

DEFAULT_PORT = 8200  # Links carry the port, so it never moves by itself.


class Guests(NamedTuple):
    listener: socket.socket
    url: str


@contextlib.contextmanager
def open_for_guests(share: str, url: str | None) -> Iterator[Guests]:
    where = _parts(f"//{share.strip()}")
    if not where or where.path or where.hostname is None or where.hostname.isdigit():
        raise BadInput(f"--share takes HOST or HOST:PORT, as in 0.0.0.0 or [::1]:8200, not {share!r:.80}")
    url = None if url is None else checked_url(url, "--share-url")
    try:
        listener = bound(where.hostname, DEFAULT_PORT if where.port is None else where.port)
    except BadInput as error:
        raise BadInput(f"--share: {error}") from None
    with listener:
        yield Guests(listener, url or address_of(listener, where.hostname))


def checked_url(url: str, option: str) -> str:
    """An address that links can be added to."""
    parts = _parts(url.strip())
    if not parts or parts.scheme not in ("http", "https"):
        raise BadInput(f"{option} takes an address such as https://crib.example.org, not {url!r:.80}")
    return url.strip().rstrip("/") + "/"


def address_of(listener: socket.socket, host: str) -> str:
    """Where others can reach a socket that was bound to `host`."""
    address, port = listener.getsockname()[:2]
    if ipaddress.ip_address(address).is_unspecified:
        host = _own_address(listener.family)
    return f"http://{f'[{host}]' if ':' in host else host}:{port}/"


def _parts(url: str) -> SplitResult | None:
    """A URL's parts. None unless it has a host, a sound port if any, and can have a link added to it."""
    try:
        parts = urlsplit(url)
        _ = parts.port
    except ValueError:
        return None
    return parts if parts.hostname and not set(url) & set("?#@ ") and url.isprintable() else None


def _own_address(family: socket.AddressFamily) -> str:
    """This computer's likeliest address on a home network, where 192.168 is commoner than a VPN's 10."""
    up = {name for name, state in psutil.net_if_stats().items() if state.isup}
    cards = [one for name, card in psutil.net_if_addrs().items() if name in up for one in card]
    found = [ipaddress.ip_address(one.address) for one in cards if one.family == family]
    usable = [str(one) for one in found if not (one.is_loopback or one.is_link_local)]
    return min(usable, key=lambda one: (not one.startswith("192.168."), one), default=socket.gethostname())
