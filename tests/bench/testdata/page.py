"""A screenful of text that takes typing, and scrolls three lines for Down."""
import random

import gi

gi.require_versions({"Gdk": "3.0", "Gtk": "3.0"})
from gi.repository import Gdk, Gtk  # noqa: E402


def scroll(_, event):
    if event.keyval == Gdk.KEY_Down:
        view.props.vadjustment.props.value += 51
    return event.keyval == Gdk.KEY_Down


def word():
    return "".join(random.choices("etaoinshrdlu", k=random.randint(2, 9)))


random.seed(1)
Gtk.Settings.get_default().set_properties(
    gtk_enable_animations=False, gtk_font_name="DejaVu Sans 11",
    gtk_xft_antialias=1, gtk_xft_rgba="none", gtk_xft_dpi=96 * 1024)
view = Gtk.TextView(monospace=True, cursor_visible=False)
text = view.props.buffer
text.set_text("".join("\n" + " ".join(word() for _ in range(18))
                      for _ in range(1000)))
text.place_cursor(text.get_start_iter())
view.connect("key-press-event", scroll)
hidden = Gtk.PolicyType.EXTERNAL
window = Gtk.Window(
    default_width=1280, default_height=800, decorated=False,
    child=Gtk.ScrolledWindow(
        child=view, hscrollbar_policy=hidden, vscrollbar_policy=hidden))
window.show_all()
Gtk.main()
