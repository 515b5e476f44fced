"""Changes gtk3-widget-factory over D-Bus, behind the back of what reads it.

`X Y` toggles the checkbox at that point, and `dark` toggles the dark theme.
"""
import sys
import time

from gi.repository import Gio, GLib

CHECK_BOX, WINDOW = 7, 1
bus = Gio.bus_get_sync(Gio.BusType.SESSION)


def call(name, path, method, signature="()", *args):
    return bus.call_sync(name, path, *method.rsplit(".", 1),
                         GLib.Variant(signature, args), None, 0, -1, None)


def ask_bus(method, *args):
    return call("org.freedesktop.DBus", "/", "org.freedesktop.DBus." + method,
                *args)[0]


def connections():
    for name in ask_bus("ListNames"):
        try:
            pid = ask_bus("GetConnectionUnixProcessID", "(s)", name)
            with open(f"/proc/{pid}/comm") as command:
                if command.read().startswith("gtk3-widget"):
                    yield name
        except (GLib.Error, FileNotFoundError):
            pass  # it has left, or is outside the sandbox


def toggle_theme(name):
    call(name, "/org/gtk/WidgetFactory/window/1", "org.gtk.Actions.Activate",
         "(sava{sv})", "dark", [], {})
    await_drawn(name)


def await_drawn(name):
    """Returns once the application has answered within a frame for six frames.

    Restyling takes it several long turns, which no screenshot should be timed with.
    """
    frame = 1 / 60
    prompt_since = time.monotonic()
    while (asked := time.monotonic()) - prompt_since < 6 * frame:
        call(name, "/org/gtk/WidgetFactory/window/1", "org.gtk.Actions.Describe",
             "(s)", "dark")
        if time.monotonic() - asked > frame:
            prompt_since = time.monotonic()


def toggle_checkbox(name):
    x, y = map(int, sys.argv[1:])
    items = call(name, "/org/a11y/atspi/cache",
                 "org.a11y.atspi.Cache.GetItems").get_child_value(0)
    for item in map(items.get_child_value, range(items.n_children())):
        if item[7] == CHECK_BOX:
            node = item[0]
            if call(*node, "org.a11y.atspi.Component.Contains", "(iiu)",
                    x, y, WINDOW)[0]:
                call(*node, "org.a11y.atspi.Action.DoAction", "(i)", 0)
                return
    sys.exit(f"no checkbox is at {x},{y}")


# The application has one connection for its actions, and one for its tree.
failure = "gtk3-widget-factory is not on the bus"
for name in connections():
    try:
        (toggle_theme if sys.argv[1] == "dark" else toggle_checkbox)(name)
        sys.exit()
    except GLib.Error as error:
        failure = error.message
sys.exit(failure)
