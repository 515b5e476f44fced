"""Answers each line of input with what shows, as JSON, through pyatspi.

It stays in its main loop, so that events keep libatspi's cache true: roles,
names, states and children then cost no call. It skips all that is hidden, and
asks for a box and a value only where an outline has a line.
"""
import json
import sys

import pyatspi
from gi.repository import Atspi, GLib

STATES = {"checked": pyatspi.STATE_CHECKED, "focused": pyatspi.STATE_FOCUSED,
          "mixed": pyatspi.STATE_INDETERMINATE,
          "selected": pyatspi.STATE_SELECTED}
LAYOUT = {pyatspi.ROLE_FILLER, pyatspi.ROLE_PANEL, pyatspi.ROLE_SCROLL_PANE,
          pyatspi.ROLE_VIEWPORT, pyatspi.ROLE_SEPARATOR}
NUMBERS = {pyatspi.ROLE_SLIDER, pyatspi.ROLE_SPIN_BUTTON,
           pyatspi.ROLE_PROGRESS_BAR}
ROLES = {pyatspi.ROLE_CHECK_BOX: "checkbox", pyatspi.ROLE_TEXT: "textbox"}


def describe(node, role, states):
    box = Atspi.Component.get_extents(node, Atspi.CoordType.WINDOW)
    value = ""
    if role == pyatspi.ROLE_TEXT:
        value = Atspi.Text.get_text(node, 0, -1)
    elif role in NUMBERS:
        value = str(Atspi.Value.get_current_value(node))
    names = [name for name, state in STATES.items() if states.contains(state)]
    if not states.contains(pyatspi.STATE_SENSITIVE):
        names.append("disabled")
    return {"role": ROLES.get(role) or Atspi.role_get_name(role),
            "name": node.name, "value": value, "states": names,
            "box": [box.x, box.y, box.width, box.height]}


def showing(parent):
    for i in range(parent.get_child_count()):
        node = parent.get_child_at_index(i)
        states = node and node.get_state_set()
        if states and states.contains(pyatspi.STATE_SHOWING):
            role = node.get_role()
            if role not in LAYOUT:
                yield describe(node, role, states)
            yield from showing(node)


def answer(*_):
    if not sys.stdin.readline():
        pyatspi.Registry.stop()
        return False
    try:
        reply = {"nodes": [n for app in desktop if app for n in showing(app)]}
    except GLib.Error as error:
        reply = {"error": error.message}
    print(json.dumps(reply), flush=True)
    return True


desktop = pyatspi.Registry.getDesktop(0)
pyatspi.Registry.registerEventListener(
    lambda _: None, "object:state-changed", "object:children-changed",
    "object:property-change:accessible-name")
GLib.io_add_watch(sys.stdin, GLib.PRIORITY_LOW, GLib.IO_IN | GLib.IO_HUP,
                  answer)
pyatspi.Registry.start(gil=False)
