"""The connections to a daemon, for either kind of client."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Generic, TypeVar

import httpx2

from . import _daemon

Transport = TypeVar("Transport", httpx2.HTTPTransport, httpx2.AsyncHTTPTransport)


class Link(Generic[Transport]):
    """Has no transport until the first request, and a new one if the daemon has gone since."""

    def __init__(self, kind: Callable[..., Transport], socket: str | os.PathLike[str] | None) -> None:
        self.transport: Transport | None = None
        self._kind: Callable[..., Transport] = kind
        self._socket = socket
        self._lock = threading.Lock()

    def renew(self, stale: Transport | None) -> Transport:
        """Replace a transport that cannot connect, unless another caller has already."""
        with self._lock:
            if self.transport is None or self.transport is stale:
                socket = _daemon.start() if self._socket is None else os.fspath(self._socket)
                # No call waits for another's connection. There is no TLS, so no certificates are loaded.
                self.transport = self._kind(uds=socket, limits=httpx2.Limits(max_connections=None), verify=False)
            return self.transport


@contextmanager
def answered() -> Iterator[None]:
    """Keep the HTTP library's errors from callers."""
    try:
        yield
    except httpx2.LocalProtocolError as error:
        raise ValueError(f"the request cannot be sent: {error}") from error
    except httpx2.TransportError as error:
        raise ConnectionError(f"no answer from the daemon: {error!r}; `usher status` says where it is") from error
