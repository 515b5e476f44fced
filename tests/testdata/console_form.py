"""A form that stands still, for the tests of the console.

Usage: console_form.py TITLE. The file "text" has what is in the field, and the
file "events" gets a line for each click, turn of the wheel and Control key.
"""
import sys

import gi

gi.require_version("Gtk", "3.0")
gi.require_version("Gdk", "3.0")
from gi.repository import Gdk, Gtk  # noqa: E402


def write(name, mode, text):
    with open(name, mode, encoding="utf-8") as file:
        file.write(text)


def log(*words):
    write("events", "a", " ".join(map(str, words)) + "\n")


def control(_, event, way):
    if event.keyval == Gdk.KEY_Control_L:
        log("control", way)


settings = Gtk.Settings.get_default()
settings.props.gtk_cursor_blink = False
settings.props.gtk_enable_animations = False

field = Gtk.Entry()
field.get_accessible().set_name("Name")
field.connect("changed", lambda _: write("text", "w", field.get_text()))

pad = Gtk.EventBox(child=Gtk.Label(label="Pad"), height_request=200)
pad.add_events(Gdk.EventMask.SCROLL_MASK)
pad.connect("button-release-event", lambda _, e: log("button", e.button))
pad.connect("scroll-event", lambda _, e: log("scroll", e.direction.value_nick))

column = Gtk.Box(orientation=Gtk.Orientation.VERTICAL, margin=24)
column.add(field)
column.add(pad)
window = Gtk.Window(title=sys.argv[1], child=column, default_width=600)
window.connect("key-press-event", control, "down")
window.connect("key-release-event", control, "up")
window.show_all()
Gtk.main()
