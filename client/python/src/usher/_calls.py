"""Each method of a client and of a seat, written once.

A function here sends nothing. It returns a Call: a request, and how to read the response.
_sync and _async each make methods of these functions, with the same signatures.
"""

import io
import json
import posixpath
import secrets
import tarfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, Protocol, TypeVar, cast
from urllib.parse import quote

from httpx2 import Request, Response
from typing_extensions import Unpack

from ._replies import ActReply, AskReply, Error, Image, Result, SeeReply, ShReply, load
from ._requests import ActOptions, AskOptions, ScreenshotOptions, SeatOptions, SeeOptions, Step, Tool

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)

TOOLS = ("see", "act", "sh", "ask")


@dataclass(frozen=True)
class Call(Generic[T]):
    request: Request
    read: Callable[[Response], T]


class AnyClient(Protocol[T_co]):
    def _seat(self, name: str, scratch: bool) -> T_co: ...


class AnySeat(Protocol):
    name: str


def _request(method: str, path: str, body: object = None, **more: Any) -> Request:
    return Request(method, "http://usher" + path, json=body, **more)


def _path(seat: AnySeat, route: str = "") -> str:
    # Dots too, or the name ".." would lead to another route.
    return "/v1/seats/" + quote(seat.name, safe="").replace(".", "%2E") + route


def _checked(response: Response) -> Response:
    if response.is_success:
        return response
    try:
        failure = response.json()
        code, message = failure["error"]["code"], failure["error"]["message"]
    except (ValueError, LookupError, TypeError):
        raise ConnectionError(f"the server is not Usher's daemon: it answered {response.text[:100]!r}") from None
    raise Error(code, message, load(ActReply, failure) if "done" in failure else None)


def _json(request: Request, read: Callable[[Any], T]) -> Call[T]:
    return Call(request, lambda response: read(_checked(response).json()))


def _tool(seat: AnySeat, tool: str, args: Mapping[str, object], reply: type[T]) -> Call[T]:
    return _json(_request("POST", _path(seat, "/" + tool), args), partial(load, reply))


def new_seat(self: AnyClient[T], name: str | None = None, **options: Unpack[SeatOptions]) -> Call[T]:
    """Make a seat. The end of a `with` block removes it, and if it was given no name, its files too."""
    body = {"name": "seat-" + secrets.token_hex(5) if name is None else name, **options}
    return _json(_request("POST", "/v1/seats", body), lambda seat: self._seat(seat["name"], name is None))


def tools(self: object) -> Call[list[Tool]]:
    """Return the definitions of see, act, sh and ask, to give to a model."""
    return _json(_request("GET", "/v1/tools"), list)


def request(self: object, method: str, path: str, body: object = None) -> Call[Any]:
    """Use any route that takes and gives JSON, as in request("GET", "/v1/seats")."""
    if not path.startswith("/"):
        raise ValueError(f"a path starts with a slash, as /v1/seats does; got {path!r}")
    return _json(_request(method, path, body), lambda reply: reply)


def see(self: AnySeat, find: str = "", **options: Unpack[SeeOptions]) -> Call[SeeReply]:
    """Read the screen, or only the matches of a target such as "button:Save"."""
    return _tool(self, "see", {"find": find, **options}, SeeReply)


def act(self: AnySeat, *steps: Step, **options: Unpack[ActOptions]) -> Call[ActReply]:
    """Do the steps in order. Each settles before the next, and the first that fails raises Error."""
    return _tool(self, "act", {"steps": steps, **options}, ActReply)


def sh(self: AnySeat, command: str, *, timeout_s: float = 60) -> Call[ShReply]:
    """Run a shell command in /workspace. A status other than 0 raises nothing."""
    return _tool(self, "sh", {"command": command, "timeout_s": timeout_s}, ShReply)


def ask(self: AnySeat, kind: str = "", text: str = "", **options: Unpack[AskOptions]) -> Call[AskReply]:
    """Ask a person for something, such as "help"; or with `id`, ask after an earlier request."""
    return _tool(self, "ask", {"for": kind, "text": text, **options}, AskReply)


def screenshot(self: AnySeat, **options: Unpack[ScreenshotOptions]) -> Call[Image]:
    """Take a picture of the screen."""
    args = {"image": True, "tree": False, **options}
    return _json(_request("POST", _path(self, "/see"), args), lambda reply: load(Image, reply["image"]))


def call(self: AnySeat, tool: str, args: Mapping[str, object] | str, *, run: str = "", id: str = "") -> Call[Result]:
    """Make a model's call, with its arguments as a mapping or as JSON. A failure is a Result too.

    `run` files the call under a run in the ledger. An `id` that the seat has seen gets the stored reply.
    """
    if tool not in TOOLS:  # a name that a model made up must not reach another of the seat's routes
        unknown = Error("bad_request", f"unknown tool {tool!r:.64}. The tools are see, act, sh and ask")
        return _json(_request("GET", _path(self)), lambda _: _failed(unknown))

    def read(response: Response) -> Result:
        try:
            return load(Result, _checked(response).json())
        except Error as error:
            return _failed(error)

    content = args if isinstance(args, str) else json.dumps(dict(args), ensure_ascii=False)
    headers = {"Content-Type": "application/json", "Usher-Run": run, "Usher-Call": id}
    # Half of a surrogate pair, which a model can write, goes as JSON's escape for it.
    data = content.encode(errors="backslashreplace")
    return Call(_request("POST", _path(self, "/" + tool), content=data, headers=headers), read)


def _failed(error: Error) -> Result:
    return Result(text=f"error {error}", error=error)


def read(self: AnySeat, path: str) -> Call[bytes]:
    """Return a file's contents. A path is relative to /workspace, or absolute under it or /home/agent."""

    def unpack(response: Response) -> bytes:
        with tarfile.open(fileobj=io.BytesIO(_checked(response).content), mode="r:") as tar:
            entry = tar.next()
            if not entry or not entry.isfile() or entry.name != posixpath.basename(path):
                raise Error("bad_request", f"{path!r} is not a regular file; `usher cp` copies folders and links")
            return cast(io.BufferedReader, tar.extractfile(entry)).read()

    return Call(_request("GET", _path(self, "/files"), params={"path": path}), unpack)


def write(self: AnySeat, path: str, data: bytes | str) -> Call[None]:
    """Write a file, and make its folders if they are missing. Text is written as UTF-8."""
    folder, name = posixpath.split(path)
    if name in ("", ".", ".."):
        raise ValueError(f"{path!r} does not end in a file's name")
    content = data.encode() if isinstance(data, str) else data
    entry, packed = tarfile.TarInfo(name), io.BytesIO()
    entry.size, entry.mtime = len(content), int(time.time())
    with tarfile.open(fileobj=packed, mode="w") as tar:
        tar.addfile(entry, io.BytesIO(content))
    put = _request("PUT", _path(self, "/files"), params={"path": folder}, content=packed.getvalue())
    return _json(put, lambda _: None)


def remove(self: AnySeat, *, purge: bool = False) -> Call[None]:
    """End the seat's programs and remove it. Without `purge`, its files stay for the next seat of that name."""
    return _json(_request("DELETE", _path(self), params={"purge": purge}), lambda _: None)


@contextmanager
def unless_gone() -> Iterator[None]:
    """Let the removal of a seat pass if it has been removed already."""
    try:
        yield
    except Error as error:
        if error.code != "no_seat":
            raise
