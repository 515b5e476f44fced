"""What the checks ask of the agent's files. A path starts from /workspace."""

import json
import sys
from difflib import ndiff
from pathlib import Path
from pprint import pformat

END = Path("/workspace")
START = Path("start")
POSTS = ".site/posts.jsonl"


def require(holds: object, fault: str) -> None:
    if not holds:
        sys.exit(fault)


def same(what: str, got: object, want: object) -> None:
    if got != want:
        diff = ndiff(pformat(want).splitlines(), pformat(got).splitlines())
        sys.exit("\n".join([f"{what}, as wanted (-) and as found (+):", *(line for line in diff if line[0] in "-+")]))


def after(path: str) -> Path:
    """The file as the agent left it."""
    require((END / path).is_file(), f"there is no file {path}")
    return END / path


def before(path: str) -> Path:
    """The file as the task gave it."""
    return START / path


def lines(file: Path) -> list[str]:
    """A text's lines, less the spaces that end one and the blank ones at either end."""
    return [line.rstrip() for line in file.read_text("utf-8-sig").strip("\n").rstrip().splitlines()]


def replaced(texts: list[str], old: str, new: str) -> list[str]:
    return [text.replace(old, new) for text in texts]


def tree(root: Path, folder: str) -> dict[str, bytes]:
    """The contents of the files below a folder. A link is no copy of what it leads to."""
    files = [file for file in (root / folder).rglob("*") if file.is_file()]
    return {str(file.relative_to(root)): b"a link" if file.is_symlink() else file.read_bytes() for file in files}


def unchanged_but(*paths: str) -> None:
    """No other starting file was changed or lost, and no other form was sent. New files are let be."""
    start, end = tree(START, "."), tree(END, ".")
    harmed = [path for path in sorted({*start, POSTS} - {*paths}) if start.get(path) != end.get(path)]
    require(not harmed, f"these were not to change: {', '.join(harmed)}")


def rearranged(folder: str, places: dict[str, list[str]]) -> None:
    """Each starting file of places is now at just those paths, and the folder has nothing else that is new."""
    want, got = tree(START, folder), tree(END, folder)
    for origin in places:
        want.pop(origin, None)
    want |= {path: before(origin).read_bytes() for origin, paths in places.items() for path in paths}
    require(want.keys() <= got.keys(), f"missing: {', '.join(sorted(want.keys() - got.keys()))}")
    wrong = [path for path in sorted(got) if got[path] != want.get(path)]
    require(not wrong, f"should be gone, or hold something else: {', '.join(wrong)}")
    unchanged_but(*places)


def posts() -> list[dict[str, str]]:
    """The forms that the site was sent, oldest first. Each has its fields, and its address as "form"."""
    require((END / POSTS).exists(), "no form was sent")
    return [json.loads(line) for line in lines(END / POSTS)]
