"""A window that stands still: a text field beside a picture of many colours.

The file "text" has what the field holds, and "events" the keys and buttons.
"""
import os

import gi

gi.require_versions({"Gdk": "3.0", "Gtk": "3.0"})
from gi.repository import Gdk, GdkPixbuf, GLib, Gtk  # noqa: E402


def save(buffer):
    with open("text.new", "w", encoding="utf-8") as file:
        file.write(buffer.props.text)
    os.replace("text.new", "text")


def log(_, event, sign):
    is_key, keyval = event.get_keyval()
    name = Gdk.keyval_name(keyval) if is_key else event.get_button()[1]
    with open("events", "a", encoding="utf-8") as events:
        print(f"{sign}{name}", file=events)


Gtk.Settings.get_default().props.gtk_cursor_blink = False
view = Gtk.TextView(hexpand=True)
view.props.buffer.connect("changed", save)
for device in "key", "button":
    view.connect(device + "-press-event", log, "+")
    view.connect(device + "-release-event", log, "-")

colours = bytes(c for y in range(200) for x in range(200)
                for c in (x, y, x * y % 256))
picture = GdkPixbuf.Pixbuf.new_from_bytes(
    GLib.Bytes(colours), GdkPixbuf.Colorspace.RGB, False, 8, 200, 200, 600)

box = Gtk.Box()
box.add(view)
box.add(Gtk.Image.new_from_pixbuf(picture))
window = Gtk.Window(title="Pad", child=box)
window.show_all()
Gtk.main()
