"""Finding the daemon, and knowing that it is ours."""

import json
import os
import socket
import struct
import subprocess
from typing import Any


def start() -> str:
    """Return the socket of the daemon that the usher command uses, which that starts if need be."""
    try:
        status = subprocess.run(
            ["usher", "status", "--json"], stdin=subprocess.DEVNULL, capture_output=True, check=False
        )
    except FileNotFoundError:
        raise ConnectionError(
            "usher is not on the PATH; install it with `make install`, or give the client the daemon's socket"
        ) from None
    if status.returncode != 0:
        raise ConnectionError(f"`usher status` failed: {status.stderr.decode(errors='replace').strip()}")
    return str(json.loads(status.stdout)["socket"])


def trusted(peer: int, own: int) -> bool:
    return peer in (0, own)


def stranger(event: str, info: dict[str, Any]) -> ConnectionError | None:
    """Given an event of the HTTP library's trace, object to a new connection that another user answers."""
    if event != "connection.connect_unix_socket.complete":
        return None
    peer = struct.Struct("iII")
    connection = info["return_value"].get_extra_info("socket")
    _, user, _ = peer.unpack(connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, peer.size))
    if trusted(user, os.geteuid()):
        return None
    return ConnectionError(f"user {user} listens on the socket, and is neither you nor root; use a daemon of your own")
