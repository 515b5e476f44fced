"""What is sent. Every key is as in the API's JSON, and the daemon checks it."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from typing_extensions import Required, TypedDict

Verb = Literal[
    "open", "click", "type", "key", "set", "scroll", "drag", "move", "down", "up", "window", "clipboard", "wait"
]


class Step(TypedDict, total=False):
    """One thing to do, such as {"do": "click", "on": "button:Save"}. `do` decides which other keys apply."""

    do: Required[Verb]
    argv: Sequence[str]
    on: str
    to: str
    button: str
    count: int
    keys: str
    repeat: int
    hold_ms: int
    text: str
    secret: str
    replace: bool
    value: str | float | bool
    dx: int
    dy: int
    state: str
    box: Sequence[int]
    gone: bool
    timeout_s: float
    ms: int


class Tool(TypedDict):
    """A tool as a model is given it. `parameters` is a JSON Schema."""

    name: str
    description: str
    parameters: dict[str, Any]


class SeatOptions(TypedDict, total=False):
    size: Sequence[int]
    image: str
    mounts: Sequence[str]
    allow: Sequence[str]
    forward: Sequence[int]
    env: Mapping[str, str]
    time_zone: str
    locale: str
    replay: bool
    caps: Mapping[str, float]
    firewall: bool


class ImageOptions(TypedDict, total=False):
    format: Literal["png", "jpeg"]
    scale: float


class ActOptions(ImageOptions, total=False):
    image: bool


class ScreenshotOptions(ImageOptions, total=False):
    region: Sequence[int]
    marks: bool


class SeeOptions(ScreenshotOptions, total=False):
    image: bool
    tree: bool
    what: str
    query: str


class AskOptions(TypedDict, total=False):
    id: str
    wait_s: float
    hosts: Sequence[str]
    to: str
    subject: str
    name: str
    when: str
