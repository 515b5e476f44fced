"""A web page as a model has it: the text of see, and the steps of act."""
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

Step = dict[str, Any]
Solver = Callable[..., None]

SOLVERS: dict[str, Solver] = {}

LINE = re.compile(r'( *)- (\w+)(?: "((?:[^"\\]|\\.)*)")?((?: \[\w+\])*) \[ref=(e\d+)\](?: \((.*?)\))?(?:: (.*))?')


class Stuck(Exception):
    """A call failed, or the outline lacks what a solver needs."""


def solves(utterance: str) -> Callable[[Solver], Solver]:
    """Register a solver, which gets the page and the groups of the pattern that its utterance matches."""
    return lambda solver: SOLVERS.setdefault(utterance, solver)


@dataclass
class Line:
    """A line of an outline, with those below it."""

    role: str = ""
    name: str = ""
    states: str = ""
    ref: str = ""
    notes: str = ""
    value: str = ""
    children: list["Line"] = field(default_factory=list)

    def __iter__(self) -> Iterator["Line"]:
        for child in self.children:
            yield child
            yield from child

    def all(self, role: str = "", name: str | None = None, state: str = "") -> list["Line"]:
        return [e for e in self if role in ("", e.role) and name in (None, e.name) and state in e.states]

    def one(self, role: str = "", name: str | None = None, state: str = "") -> "Line":
        for found in self.all(role, name, state):
            return found
        raise Stuck(f"the outline has no {role} {name!r} {state}")


def unescape(text: str) -> str:
    return re.sub(r"\\(.)", lambda m: {"n": "\n", "t": "\t"}.get(m[1], m[1]), text)


def parse(outline: str) -> Line:
    path = [Line()]
    for match in filter(None, map(LINE.fullmatch, outline.split("\n"))):
        indent, role, name, states, ref, notes, value = match.groups("")
        del path[len(indent) // 2 + 1:]
        path.append(Line(role, unescape(name), states, ref, notes, unescape(value)))
        path[-2].children.append(path[-1])
    return path[0]


def step(do: str, on: Line | str, **fields: Any) -> Step:
    return {"do": do, "on": on.ref if isinstance(on, Line) else on, **fields}


def click(on: Line | str, **fields: Any) -> Step:
    return step("click", on, **fields)


def put(on: Line | str, value: object) -> Step:
    return step("set", on, value=str(value))


def write(on: Line | str, text: str) -> Step:
    return step("type", on, text=text)


def key(keys: str, repeat: int = 1) -> Step:
    return {"do": "key", "keys": keys, "repeat": repeat}


SUBMIT = click("button:Submit")


class Page:
    def __init__(self, call: Callable[[str, Step], str]) -> None:
        self.call = call

    def see(self) -> Line:
        return parse(self.call("see", {})).one("document")

    def find(self, target: str) -> Line:
        return parse(self.call("see", {"find": target}))

    def act(self, *steps: Step) -> None:
        self.call("act", {"steps": steps})
