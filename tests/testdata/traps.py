"""Widgets that could lead a click or a password astray, in GTK 3 or GTK 4.

Usage: traps.py 3|4, beside panel.py.
"""
from panel import GTK4, Gtk, box, button, log, put, run, scrolled, show


def expander():
    return put(Gtk.Expander(label="Details"), box(True, button("Inner")))


def toast():
    overlay = put(Gtk.Overlay(), button("Under", height_request=60))
    overlay.add_overlay(button("Toast"))
    return overlay


def shifting():
    """The first time that the pointer is on Keep, Erase takes its place."""
    banner = Gtk.Label(height_request=34)
    keep = button("Keep")
    column = box(True, button("Erase"), keep)

    def shift(*_):
        if keep.get_state_flags() & Gtk.StateFlags.PRELIGHT:
            if not banner.get_parent():
                (column.prepend if GTK4 else column.add)(banner)
                if not GTK4:
                    column.reorder_child(banner, 0)
                    banner.show()

    keep.connect("state-flags-changed", shift)
    return column


def people():
    """Rows that keep their widgets when one is deleted."""
    names = ["Ana", "Bo", "Cy"]
    labels = [Gtk.Label(label=name) for name in names[:2]]

    def delete():
        log("deleted", names.pop(0))
        for label, name in zip(labels, names):
            label.set_text(name)

    return box(True, *(box(False, label, button("Delete", delete))
                       for label in labels))


def ask_pin():
    """A dialog that closes by itself at the sixth digit."""
    dialog = Gtk.Window(title="PIN", modal=True, resizable=False)
    pin = Gtk.Entry(visibility=False)
    pin.connect("changed", lambda _: len(pin.get_text()) == 6 and (
        log("pin", pin.get_text()), dialog.hide()))
    show(put(dialog, pin))


def endless_count():
    label = Gtk.Label(label="0", width_chars=8)

    def count(*_):
        label.set_text(str(int(label.get_text()) + 1))
        return True

    return box(False, button("Count", lambda: label.add_tick_callback(count)),
               label)


def long_choice():
    names = [f"Option {n}" for n in range(80)]
    if GTK4:
        return Gtk.DropDown.new_from_strings(names)
    combo = Gtk.ComboBoxText()
    for name in names:
        combo.append_text(name)
    combo.set_active(0)
    return combo


run(box(True,
        box(False, long_choice(), button("Unlock", ask_pin), endless_count()),
        toast(), people(), scrolled(Gtk.TextView()), expander(), shifting()))
