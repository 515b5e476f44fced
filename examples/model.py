#!/usr/bin/env python3
"""A program in the place of a model. It types its task into an editor, and saves it.

    usher run "Dear Ana, the café opens at 9" --model exec:examples/model.py

Usher writes one line of JSON for each turn, and reads one back; docs/backends.md has
the fields. This program decides by rules. To try a model of your own, call it in
their place, with the setup's system prompt and tools.
"""
import json
import re
import sys
from typing import Any, Generator

Json = dict[str, Any]


def act(*steps: Json) -> Json:
    return {"calls": [{"tool": "act", "args": {"steps": steps}}]}


def ref(outline: str, start: str) -> str:
    """Return the ref of the first line of an outline that starts so."""
    found = re.search(rf"^ *- {re.escape(start)}.*?\[ref=(e\d+)\]", outline, re.M)
    if not found:
        sys.exit(f"the screen has no {start}")
    return found[1]


def write_note(note: str) -> Generator[Json, str, None]:
    """Yield each reply, and receive the text of its call's result."""
    editor = yield act({"do": "open", "argv": ["mousepad"]})
    menu = yield act({"do": "type", "on": ref(editor, "textbox"), "text": note},
                     {"do": "click", "on": ref(editor, 'menuitem "File"')})
    dialog = yield act({"do": "click", "on": ref(menu, 'menuitem "Save As')},
                       {"do": "wait", "on": "textbox:Name", "timeout_s": 30})
    yield act({"do": "type", "on": ref(dialog, 'textbox "Name'), "text": "note.txt", "replace": True},
              {"do": "click", "on": ref(dialog, 'button "Save"')},
              {"do": "wait", "on": "window:note.txt", "timeout_s": 30})
    yield {"text": "Saved as note.txt."}


def send(reply: Json) -> None:
    print(json.dumps({"version": 1, **reply}), flush=True)


def main() -> None:
    first = json.loads(sys.stdin.buffer.readline())
    if first["version"] != 1:
        sys.exit("this program speaks version 1")
    replies = write_note(first["text"].split("\n\n")[0])  # the seat's past and screen may follow
    send(next(replies))
    for line in sys.stdin.buffer:
        for result in json.loads(line)["results"]:
            send({"error": result["text"]} if result["is_error"] else replies.send(result["text"]))


if __name__ == "__main__":
    main()
