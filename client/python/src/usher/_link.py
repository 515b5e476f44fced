"""The connections to a daemon, for either kind of client."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from socket import IPPROTO_TCP, SO_KEEPALIVE, SOL_SOCKET, TCP_KEEPIDLE, TCP_KEEPINTVL
from typing import Generic, TypeVar

import httpx2

from . import _daemon
from ._remote import FilePath, Remote

Transport = TypeVar("Transport", httpx2.HTTPTransport, httpx2.AsyncHTTPTransport)

# A call has no time limit, so the kernel must notice a machine that has gone.
KEEP_ALIVE = [(SOL_SOCKET, SO_KEEPALIVE, 1), (IPPROTO_TCP, TCP_KEEPIDLE, 15), (IPPROTO_TCP, TCP_KEEPINTVL, 15)]


class Link(Generic[Transport]):
    """Has no transport until the first request, and a new one if the daemon has gone since."""

    def __init__(self, kind: Callable[..., Transport], socket: FilePath | None, remote: Remote | None) -> None:
        self.transport: Transport | None = None
        self._kind: Callable[..., Transport] = kind
        self._socket = socket
        self._remote = remote
        self._lock = threading.Lock()

    def address(self, request: httpx2.Request) -> None:
        if self._remote:
            self._remote.address(request)

    def renew(self, stale: Transport | None) -> Transport:
        """Replace a transport that cannot connect, unless another caller has already."""
        with self._lock:
            limits = httpx2.Limits(max_connections=None)  # no call waits for another's connection
            if self._remote:
                self.transport = self.transport or self._kind(
                    verify=self._remote.trust, limits=limits, socket_options=KEEP_ALIVE
                )
            elif self.transport is None or self.transport is stale:
                socket = _daemon.start() if self._socket is None else os.fspath(self._socket)
                # There is no TLS, so no certificates are loaded.
                self.transport = self._kind(uds=socket, limits=limits, verify=False)
            return self.transport


@contextmanager
def answered() -> Iterator[None]:
    """Keep the HTTP library's errors from callers."""
    try:
        yield
    except httpx2.LocalProtocolError as error:
        raise ValueError(f"the request cannot be sent: {error}") from error
    except httpx2.TransportError as error:
        cure = "`usher status` says where it is"
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            cure = "use a name that its certificate has, and as ca or USHER_CA the file that its `usher status` names"
        raise ConnectionError(f"no answer from the daemon: {error!r}; {cure}") from error
