"""The client whose calls block."""

from collections.abc import Callable
from contextlib import closing, suppress
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

import httpx2
from typing_extensions import Self

from . import _calls, _daemon, _remote
from ._link import Link, answered

P = ParamSpec("P")
S = TypeVar("S")
T = TypeVar("T")


def _method(make: Callable[Concatenate[S, P], _calls.Call[T]]) -> Callable[Concatenate[S, P], T]:
    @wraps(make)
    def method(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> T:
        call = make(self, *args, **kwargs)
        with answered(), closing(_send(self._link, call.request)) as response:
            response.read()
        return call.read(response)

    return method


def _send(link: Link[httpx2.HTTPTransport], request: httpx2.Request) -> httpx2.Response:
    link.address(request)
    request.extensions["trace"] = _check_peer
    if transport := link.transport:
        with suppress(httpx2.ConnectError):  # nothing was sent
            return transport.handle_request(request)
    return link.renew(transport).handle_request(request)


def _check_peer(event: str, info: dict[str, Any]) -> None:
    if error := _daemon.stranger(event, info):
        info["return_value"].close()
        raise error


class Seat:
    """A handle on a seat, which a Client gives. The end of a `with` block removes the seat."""

    def __init__(self, link: Link[httpx2.HTTPTransport], name: str, scratch: bool) -> None:
        self.name = name
        self._link = link
        self._scratch = scratch

    see = _method(_calls.see)
    act = _method(_calls.act)
    sh = _method(_calls.sh)
    ask = _method(_calls.ask)
    call = _method(_calls.call)
    screenshot = _method(_calls.screenshot)
    read = _method(_calls.read)
    write = _method(_calls.write)
    remove = _method(_calls.remove)

    def __repr__(self) -> str:
        return f"<usher.Seat {self.name}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with _calls.unless_gone():
            self.remove(purge=self._scratch)


class Client:
    """Talks to the daemon on `socket` or at `host`, or else to that of the usher command, which it starts if need be.

    A `host` is on another machine, and needs a `token`. `ca` is the file of the authority that vouches for it. Their
    defaults are in USHER_HOST, USHER_TOKEN or USHER_TOKEN_FILE, and USHER_CA.

    Threads may share it.
    """

    def __init__(
        self,
        socket: _remote.FilePath | None = None,
        *,
        host: str | None = None,
        token: str | None = None,
        ca: _remote.FilePath | None = None,
    ) -> None:
        self._link = Link(httpx2.HTTPTransport, socket, _remote.find(socket, host, token, ca))

    new_seat = _method(_calls.new_seat)
    tools = _method(_calls.tools)
    request = _method(_calls.request)

    def seat(self, name: str) -> Seat:
        """Return a handle on the seat of that name."""
        return self._seat(name, False)

    def _seat(self, name: str, scratch: bool) -> Seat:
        return Seat(self._link, name, scratch)

    def close(self) -> None:
        """Close the connections. The daemon and its seats stay."""
        if self._link.transport:
            self._link.transport.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
