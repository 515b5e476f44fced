//go:build slow

package tests_test

import "testing"

func TestATrialWaitsForAnApplicationThatIsSlowToAnswer(t *testing.T) {
	d := newDaemon(t)
	d.writeTask("a.toml", `version = 1
instruction = "Wait."
apps = [["/usr/bin/python3", "-c", """
import gi, time
gi.require_version("Gtk", "3.0")
from gi.repository import GLib, Gtk
window = Gtk.Window(title="Slow")
window.connect("focus-in-event", lambda *_: GLib.idle_add(start) and False)
def start():
    time.sleep(8)
    open("started", "w")
window.show_all()
Gtk.main()"""], ["mousepad"]]
check.script = "test -e /workspace/started && grep Mousepad screen.txt"
`)
	_, outcomes := d.evaluate(false, "a.toml", "--model", "nothing")
	equal(t, outcomes, "a nothing passed\n")
}
