#!/usr/bin/env python3
"""Solves tasks of MiniWoB++ by rules, as a model of `usher eval miniwob --model exec:solve.py`.

It has what a model has: the task, whose second line is the utterance, and the text of each result.
It calls only see and act.
"""
import json
import re
import sys

import clicks  # noqa: F401
import forms  # noqa: F401
import sites  # noqa: F401
import widgets  # noqa: F401
from page import SOLVERS, Page, Step, Stuck


def call(tool: str, args: Step) -> str:
    print(json.dumps({"calls": [{"tool": tool, "args": args}]}), flush=True)
    result = json.loads(sys.stdin.buffer.readline())["results"][0]
    if result["is_error"]:
        raise Stuck(result["text"])
    return str(result["text"])


def solve(page: Page, utterance: str) -> str:
    for pattern, solver in SOLVERS.items():
        if match := re.fullmatch(pattern, utterance):
            try:
                solver(page, *match.groups())
            except (Stuck, LookupError, ValueError) as why:  # a miss, where a crash would count in no rate
                return f"Stuck: {why}"
            return "Done."
    return f"No solver takes: {utterance}"


if __name__ == "__main__":
    task = json.loads(sys.stdin.buffer.readline())["text"]
    print(json.dumps({"text": solve(Page(call), task.splitlines()[1])}), flush=True)
