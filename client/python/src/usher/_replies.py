"""What comes back. Every field is as in the API's JSON."""

import base64
import html
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import Any, TypeVar

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class Image:
    """A screenshot, which shows in a notebook. Its pixel (x, y) is the screen's origin + (x, y) / scale."""

    mime: str
    data: bytes = field(repr=False)
    width: int
    height: int
    origin: tuple[int, int]
    scale: float

    @property
    def base64(self) -> str:
        """The data as models' APIs take it."""
        return base64.b64encode(self.data).decode()

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        return {self.mime: self.base64}


@dataclass(frozen=True, kw_only=True)
class Window:
    """A top-level window. A box is x, y, width and height, in screen pixels."""

    ref: str
    title: str
    app: str
    box: tuple[int, int, int, int]
    focused: bool


@dataclass(frozen=True, kw_only=True)
class Node:
    """One line of the outline."""

    ref: str
    role: str
    name: str
    value: str
    states: tuple[str, ...] = ()
    box: tuple[int, int, int, int]
    ocr: bool = False


@dataclass(frozen=True, kw_only=True)
class _Shown:
    text: str
    image: Image | None = None

    def _repr_html_(self) -> str:
        # Notebooks typeset what is between dollar signs, but not in a <pre>.
        page = f"<pre>{html.escape(self.text)}</pre>"
        if self.image:
            page += f'<img alt="the screen" src="data:{html.escape(self.image.mime)};base64,{self.image.base64}">'
        return page


@dataclass(frozen=True, kw_only=True)
class SeeReply(_Shown):
    """What a seat shows. `text` is the outline."""

    windows: tuple[Window, ...] = ()
    nodes: tuple[Node, ...] = ()


@dataclass(frozen=True, kw_only=True)
class ActReply(_Shown):
    """What a batch of steps did. `outcome` is changed, no_effect, busy or hung."""

    outcome: str = ""
    done: int
    windows: tuple[Window, ...] = ()
    clipboard: str | None = None


@dataclass(frozen=True, kw_only=True)
class ShReply:
    """How a command ended."""

    text: str
    exit: int
    stdout: str
    stderr: str
    truncated: bool
    timed_out: bool = False


@dataclass(frozen=True, kw_only=True)
class AskReply:
    """Where a request stands. `status` is pending, approved, denied or done."""

    text: str
    id: str
    status: str
    answer: str


class Error(Exception):
    """A request that the daemon refused. After a step that failed, `reply` says how far the batch came."""

    def __init__(self, code: str, message: str, reply: ActReply | None = None) -> None:
        super().__init__(code, message, reply)
        self.code = code
        self.message = message
        self.reply = reply

    def __str__(self) -> str:
        return f"{self.code}: {self.message}" + (f"\n{self.reply.text}" if self.reply else "")


@dataclass(frozen=True, kw_only=True)
class Result(_Shown):
    """How a model's call ended. Show the model `text` and `image`; `text` starts with the error, if there is one."""

    error: Error | None = None


_PARTS: dict[str, Callable[[Any], object]] = {
    "box": tuple,
    "origin": tuple,
    "states": tuple,
    "data": base64.b64decode,
    "image": lambda image: load(Image, image),
    "nodes": lambda nodes: tuple(load(Node, node) for node in nodes),
    "windows": lambda windows: tuple(load(Window, window) for window in windows),
}


def load(kind: type[T], reply: dict[str, Any]) -> T:
    """Make a dataclass of a reply, without the fields that it does not know."""
    known = (f.name for f in fields(kind))  # type: ignore[arg-type]
    given = {name: reply[name] for name in known if reply.get(name) is not None}
    return kind(**{name: _PARTS[name](value) if name in _PARTS else value for name, value in given.items()})
