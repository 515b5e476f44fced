"""A daemon on another machine: where it is, how to know it, and what to show it."""

import os
import re
import ssl
from dataclasses import dataclass, field
from pathlib import Path

import httpx2

USUAL_PORT = 7443
CONNECT_SECONDS = 15

FilePath = str | os.PathLike[str]


@dataclass(frozen=True)
class Remote:
    url: httpx2.URL
    trust: ssl.SSLContext
    token: str = field(repr=False)

    def address(self, request: httpx2.Request) -> None:
        """Turn a request for the socket into one for this daemon."""
        request.url = self.url.copy_with(raw_path=request.url.raw_path)
        request.headers["Host"] = self.url.netloc.decode()
        request.headers["Authorization"] = "Bearer " + self.token
        request.extensions["timeout"] = {"connect": CONNECT_SECONDS}


def find(socket: FilePath | None, host: str | None, token: str | None, ca: FilePath | None) -> Remote | None:
    """Return the daemon that the arguments name, or else the variables; None for one on this machine."""
    if socket is not None and host is not None:
        raise ValueError("give socket or host, not both")
    if socket is None and host is None:
        host = _variable("USHER_HOST") or None
    if host is None:
        if token is not None or ca is not None:
            raise ValueError("token and ca are for a daemon on another machine; give host too, or set USHER_HOST")
        return None
    return Remote(_url(host), _trust(ca or _variable("USHER_CA")), _checked(_token() if token is None else token))


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()


def _url(host: str) -> httpx2.URL:
    # The host is not quoted, as it may hold a password.
    parts = re.fullmatch(r"(https://)?([\w.-]+|\[[0-9A-Fa-f:.]+\])(?::(\d{1,5}))?/?", host)
    if not parts:
        raise ValueError("a daemon's host is HOST, HOST:PORT or https://HOST:PORT, with no more; it speaks only TLS")
    scheme, name, port = parts.groups()
    return httpx2.URL(f"https://{name}:{port or (443 if scheme else USUAL_PORT)}")


def _trust(ca: FilePath) -> ssl.SSLContext:
    try:
        authorities = Path(ca).read_text(encoding="utf-8-sig") if ca else None
        if authorities == "":  # which ssl would take for the system's
            raise ValueError("it is empty")
        trust = ssl.create_default_context(cadata=authorities)
    except (OSError, ValueError, TypeError) as error:
        raise ValueError(
            f"{os.fspath(ca)} is no certificate in PEM ({error}); copy the one that `usher status` names on the "
            "daemon's machine"
        ) from None
    trust.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN  # so that the file may hold the daemon's own certificate
    return trust


def _token() -> str:
    token, path = _variable("USHER_TOKEN"), _variable("USHER_TOKEN_FILE")
    if token and path:
        raise ValueError("both USHER_TOKEN and USHER_TOKEN_FILE are set; unset one")
    try:
        return Path(path).read_text(encoding="utf-8-sig", errors="replace") if path else token
    except OSError as error:  # without the path, in case the token itself was put there
        raise ValueError(f"cannot read the file of USHER_TOKEN_FILE: {error.strerror}") from None


def _checked(token: str) -> str:
    if not re.fullmatch(r"[!-~]{1,512}", token := token.strip()):
        raise ValueError(
            "a daemon on another machine needs a token, which is one word: give token, or set USHER_TOKEN or "
            "USHER_TOKEN_FILE. `usher token new` makes one there"
        )
    return token
