"""The client for asyncio. Cancelling a call hangs up, which ends it in the daemon too."""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import aclosing, suppress
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

import httpx2
from typing_extensions import Self

from . import _calls, _daemon, _remote
from ._link import Link, answered

P = ParamSpec("P")
S = TypeVar("S")
T = TypeVar("T")


def _method(
    make: Callable[Concatenate[S, P], _calls.Call[T]],
) -> Callable[Concatenate[S, P], Coroutine[Any, Any, T]]:
    @wraps(make)
    async def method(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> T:
        call = make(self, *args, **kwargs)
        with answered():
            async with aclosing(await _send(self._link, call.request)) as response:
                await response.aread()
        return call.read(response)

    return method


async def _send(link: Link[httpx2.AsyncHTTPTransport], request: httpx2.Request) -> httpx2.Response:
    link.address(request)
    request.extensions["trace"] = _check_peer
    if transport := link.transport:
        with suppress(httpx2.ConnectError):  # nothing was sent
            return await transport.handle_async_request(request)
    transport = await asyncio.to_thread(link.renew, transport)
    return await transport.handle_async_request(request)


async def _check_peer(event: str, info: dict[str, Any]) -> None:
    if error := _daemon.stranger(event, info):
        await info["return_value"].aclose()
        raise error


class AsyncSeat:
    """A handle on a seat, which an AsyncClient gives. The end of an `async with` block removes the seat."""

    def __init__(self, link: Link[httpx2.AsyncHTTPTransport], name: str, scratch: bool) -> None:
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
        return f"<usher.AsyncSeat {self.name}>"

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        with _calls.unless_gone():
            await self.remove(purge=self._scratch)


class AsyncClient:
    """Talks to the daemon on `socket` or at `host`, or else to that of the usher command, which it starts if need be.

    A `host` is on another machine, and needs a `token`. `ca` is the file of the authority that vouches for it. Their
    defaults are in USHER_HOST, USHER_TOKEN or USHER_TOKEN_FILE, and USHER_CA.

    The tasks of one event loop may share it.
    """

    def __init__(
        self,
        socket: _remote.FilePath | None = None,
        *,
        host: str | None = None,
        token: str | None = None,
        ca: _remote.FilePath | None = None,
    ) -> None:
        self._link = Link(httpx2.AsyncHTTPTransport, socket, _remote.find(socket, host, token, ca))

    new_seat = _method(_calls.new_seat)
    tools = _method(_calls.tools)
    request = _method(_calls.request)

    def seat(self, name: str) -> AsyncSeat:
        """Return a handle on the seat of that name."""
        return self._seat(name, False)

    def _seat(self, name: str, scratch: bool) -> AsyncSeat:
        return AsyncSeat(self._link, name, scratch)

    async def close(self) -> None:
        """Close the connections. The daemon and its seats stay."""
        if self._link.transport:
            await self._link.transport.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
