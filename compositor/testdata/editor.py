"""A GTK window with a text view, for the compositor's tests.

Usage: editor.py VERSION [fixed]. F5 prints the text as a line of JSON and
clears it, and F6 opens a dialog that is taller than any screen.
"""
import json
import sys

import gi

gi.require_version("Gtk", sys.argv[1] + ".0")
from gi.repository import GLib, Gtk  # noqa: E402

gtk4 = sys.argv[1] == "4"


def put(parent, child):
    (parent.set_child if gtk4 else parent.add)(child)
    if not gtk4:
        child.show()
    return child


def on_key(_controller, keyval, _code, _state):
    if keyval == 0xFFC2:
        text = view.get_buffer()
        print(json.dumps(text.props.text), flush=True)
        text.set_text("")
    elif keyval == 0xFFC3:
        Gtk.Window(title="Tall", transient_for=window, default_width=300, default_height=5000).present()
    return False


window = Gtk.Window(title="Editor", default_width=400, default_height=300, resizable="fixed" not in sys.argv)
view = put(put(window, Gtk.ScrolledWindow()), Gtk.TextView())
keys = Gtk.EventControllerKey() if gtk4 else Gtk.EventControllerKey(widget=window)
keys.connect("key-pressed", on_key)
if gtk4:
    window.add_controller(keys)
view.grab_focus()
window.present()
GLib.MainLoop().run()
