"""A real window whose accessibility tree is made up, and misbehaves.

Usage: unruly.py KIND, with NO_AT_BRIDGE=1. It behaves until the file "go" is
there; the kinds are in CHILDREN.
"""
import os
import signal
import socket
import sys
import threading
import time

import gi

gi.require_version("Gtk", "3.0")
from gi.repository import Gio, GLib, Gtk  # noqa: E402

KIND = sys.argv[1]
PREFIX = "/org/a11y/atspi/accessible/"
PART = 43 if KIND == "late" else 39  # a button, or a panel
SHOWING = 1 << 24 | 1 << 25 | 1 << 30
# The numbers of an object's children. 0 is the window.
CHILDREN = {
    "cyclic": lambda n: [(n + 1) % 3, n, n],
    "deep": lambda n: [n + 1],
    "wide": lambda n: range(1000 * n + 1, 1000 * n + 1001),
    "boundless": lambda n: range(1, 2 ** 31) if n == 0 else [],
    "slow": lambda n: range(1, 900) if n == 0 else [],
    "late": lambda n: [1] if n == 0 else [],
    "mute": lambda n: [],
    "flooding": lambda n: [],
    "crashing": lambda n: os.kill(os.getpid(), signal.SIGSEGV),
}
unruly = False


def answer(member, number, args):
    """Returns the signature and the value of a reply."""
    children = [0] if number < 0 else CHILDREN[KIND](number) if unruly else []
    name = f"Part {number}" if number else "Unruly"
    if member == "GetChildren":
        return "a(so)", [("", PREFIX + str(n)) for n in children]
    if member == "GetChildAtIndex":
        return "(so)", ("", PREFIX + str(children[args[0]]))
    return {
        "GetRole": ("u", PART if number else 23),
        "GetState": ("au", [SHOWING, 0]),
        "GetExtents": ("(iiii)", (0, 0, 300, 200)),
        "GetAll": ("a{sv}", {"Name": GLib.Variant("s", name),
                             "ChildCount": GLib.Variant("i", len(children))}),
    }.get(member, ("v", GLib.Variant("s", "")))


def serve(bus, call, incoming):
    if not incoming or not (call.get_path() or "").startswith(PREFIX):
        return call
    if unruly and KIND == "mute":
        return None
    if unruly and KIND == "slow":
        time.sleep(0.05)
    if unruly and KIND == "late" and not os.path.exists("woken"):
        time.sleep(4)  # longer than a look waits
        open("woken", "wb").close()
    last = call.get_path()[len(PREFIX):]
    kind, value = answer(call.get_member(),
                         -1 if last == "root" else int(last), call.get_body())
    reply = Gio.DBusMessage.new_method_reply(call)
    reply.set_body(GLib.Variant(f"({kind})", (value,)))
    bus.send_message(reply, Gio.DBusSendMessageFlags.NONE)
    return None


def event():
    message = Gio.DBusMessage.new_signal(
        PREFIX + "0", "org.a11y.atspi.Event.Object", "ChildrenChanged")
    message.set_body(GLib.Variant("(sii)", ("add", 0, 0)))
    return message


def flood():
    """Writes events straight to a socket, as fast as the bus takes them."""
    message = event()
    message.set_serial(1)
    burst = message.to_blob(Gio.DBusCapabilityFlags.NONE) * 100
    raw = socket.socket(fileno=os.dup(bus.get_stream().get_socket().get_fd()))
    raw.setblocking(True)
    for count in range(sys.maxsize):
        raw.sendall(burst)
        if count == 300:  # that is more events than are remembered
            open("flooded", "wb").close()


def turn():
    global unruly
    unruly = os.path.exists("go")
    if unruly:
        bus.send_message(event(), Gio.DBusSendMessageFlags.NONE)
        bus.flush_sync()
        if KIND == "flooding":
            threading.Thread(target=flood, daemon=True).start()
        os.remove("go")
    return not unruly


bus = Gio.bus_get_sync(Gio.BusType.SESSION)
bus.add_filter(serve)
bus.call_sync("org.a11y.atspi.Registry", PREFIX + "root",
              "org.a11y.atspi.Socket", "Embed",
              GLib.Variant("((so))", (("", PREFIX + "root"),)), None, 0, -1)
GLib.timeout_add(20, turn)
Gtk.Window(title="Unruly", resizable=False).show_all()
Gtk.main()
