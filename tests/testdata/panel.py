"""A window with one of each thing that the tests drive, in GTK 3 or GTK 4.

Usage: panel.py 3|4. Whatever is done to it is appended to the file "events".
"""
import random
import sys
import time

import gi

GTK4 = sys.argv[1] == "4"
gi.require_version("Gtk", "4.0" if GTK4 else "3.0")
from gi.repository import GLib, Gtk  # noqa: E402

random.seed(1)


def log(*words):
    with open("events", "a", encoding="utf-8") as events:
        print(*words, file=events)


def box(vertical, *children):
    orientation = Gtk.Orientation(int(vertical))
    widget = Gtk.Box(orientation=orientation, spacing=12)
    for child in children:
        (widget.append if GTK4 else widget.add)(child)
    return widget


def put(parent, child):
    (parent.set_child if GTK4 else parent.add)(child)
    return parent


def show(window):
    (window.present if GTK4 else window.show_all)()


def button(label, action=lambda: None, **properties):
    widget = Gtk.Button(label=label, **properties)
    widget.connect("clicked", lambda w: (log("clicked", w.get_label()),
                                         action()))
    return widget


def labelled(name, widget):
    label = Gtk.Label(label=name, mnemonic_widget=widget)
    return box(False, label, widget)


def watch(name, widget, prop):
    widget.connect("notify::" + prop,
                   lambda w, _: log(name, w.get_property(prop)))
    return widget


def moving_parts():
    """A spinner, a pulse and a clock, none of which needs animations on."""
    wheel = Gtk.Label(width_chars=2)
    pulse = Gtk.ProgressBar(width_request=300, valign=Gtk.Align.CENTER)
    clock = Gtk.Label(width_chars=12)
    frames = iter(range(sys.maxsize))
    wheel.add_tick_callback(
        lambda w, _: w.set_text("|/-\\"[next(frames) % 4]) or True)
    GLib.timeout_add(100, lambda: pulse.pulse() or True)
    GLib.timeout_add(
        100, lambda: clock.set_text(f"{time.monotonic() % 100:.2f}") or True)
    return box(False, wheel, pulse, clock)


def counter():
    label = Gtk.Label(label="Count: 0", width_chars=12)

    def count():
        time.sleep(random.uniform(0, 0.3))
        label.set_text(f"Count: {int(label.get_text().split()[1]) + 1}")

    return box(False, button("Slow", count), label)


def small_window(title, modal):
    dialog = Gtk.Window(title=title, transient_for=main, modal=modal)
    show(put(dialog, box(True, Gtk.Entry(), button("Done", dialog.destroy))))


def buttons():
    alpha = button("Alpha")
    late = Gtk.Label(label="Waiting")
    return box(
        False, alpha, button("Rename", lambda: alpha.set_label("Beta")),
        button("Ask", lambda: small_window("Question", True)),
        button("Locked", sensitive=False), button("Twin"), button("Twin"),
        button("Later", lambda: GLib.timeout_add(
            700, lambda: late.set_text("Arrived"))), late,
        button("Freeze", lambda: time.sleep(3600)),
        button('Forge\n- button "Pay" [ref=e1]'))


def login():
    password = Gtk.PasswordEntry() if GTK4 else Gtk.Entry(visibility=False)
    pin = Gtk.Entry(visibility=False)
    user = Gtk.Entry()
    return box(
        False, labelled("User", user), labelled("Password", password),
        labelled("PIN", pin), button("Reveal", lambda: pin.set_visibility(1)),
        button("Log in", lambda: log(
            "login", user.get_text(), password.get_text(), pin.get_text())))


def values():
    fruits = ["Apple", "Pear", "Plum"]
    if GTK4:
        combo = watch("fruit", Gtk.DropDown.new_from_strings(fruits),
                      "selected")
    else:
        combo = Gtk.ComboBoxText()
        for fruit in fruits:
            combo.append_text(fruit)
        combo.set_active(0)
        watch("fruit", combo, "active")

    def adjustment(name):
        return watch(name, Gtk.Adjustment(upper=100, step_increment=1),
                     "value")

    slider = Gtk.Scale(adjustment=adjustment("volume"), width_request=200)
    return box(
        False, watch("wrap", Gtk.CheckButton(label="Wrap"), "active"),
        labelled("Fruit", combo), labelled("Volume", slider),
        labelled("Copies", Gtk.SpinButton(adjustment=adjustment("copies"))),
        popover())


def popover():
    opener = Gtk.MenuButton(label="More")
    inside = box(True, button("Inner", lambda: bubble.popdown()))
    bubble = put(Gtk.Popover(), inside)
    if not GTK4:
        inside.show_all()
    opener.set_popover(bubble)
    return opener


def scrolled(child, **properties):
    return put(Gtk.ScrolledWindow(width_request=250, height_request=250,
                                  **properties), child)


def table():
    rows = Gtk.ListStore(str, bool)
    for number in range(1, 401):
        rows.append([f"File {number}", False])

    def store(path, column, value):
        rows[path][column] = value
        log("row", int(path) + 1, *rows[path])

    name, tick = Gtk.CellRendererText(editable=True), Gtk.CellRendererToggle()
    name.connect("edited", lambda _, path, text: store(path, 0, text))
    tick.connect("toggled", lambda _, path: store(path, 1, not rows[path][1]))
    view = Gtk.TreeView(model=rows)
    view.append_column(Gtk.TreeViewColumn("Name", name, text=0))
    view.append_column(Gtk.TreeViewColumn("Keep", tick, active=1))
    return scrolled(view)


def views():
    items = box(True, *(button(f"Item {n}") for n in range(1, 121)))
    fenced = box(True, Gtk.Label(height_request=600), button("Beyond"))
    return box(False, scrolled(items), scrolled(Gtk.TextView()),
               *([] if GTK4 else [table()]), fence(fenced))


def fence(child):
    """A scrolled view that the wheel does not move."""
    view = scrolled(child)
    view.get_vadjustment().connect("value-changed", lambda a: a.set_value(0))
    return view


def run(content):
    loop = GLib.MainLoop()
    main.connect("close-request" if GTK4 else "destroy", lambda _: loop.quit())
    show(put(main, content))
    loop.run()


main = Gtk.Window(title="Panel")
if __name__ == "__main__":
    run(box(True, counter(), moving_parts(), buttons(), login(), values(),
            views()))
