//go:build slow

package tests_test

import (
	"os/exec"
	"testing"
	"time"
)

// timed runs a command that must succeed, and logs how long it took.
func (d *daemon) timed(args ...string) string {
	d.t.Helper()
	start := time.Now()
	stdout := d.usher(args...)
	d.t.Logf("%.1f s: usher %q\n%s", time.Since(start).Seconds(), args, stdout)
	return stdout
}

// calculates has a seat ask for a calculator, and use it while its editor stays open.
func (d *daemon) calculates(seat string) {
	d.t.Helper()
	d.usher("act", seat, "open", "mousepad")
	d.usher("act", seat, "type", "Still here")
	d.fails(`{"for": "package", "name": "galculator"`, "act", seat, "open", "galculator")
	d.timed("inbox", "approve", d.askFor(seat, "galculator"))
	d.usher("act", seat, "open", "galculator")
	for _, button := range []string{"6", "*", "7", "="} {
		d.usher("act", seat, "click", "button:"+button)
	}
	contains(d.t, d.usher("see", seat), ": 42")
	d.usher("act", seat, "window", "window:galculator", "close")
	contains(d.t, d.usher("see", seat), "Still here")
	d.usher("stop")
	contains(d.t, d.usher("act", seat, "open", "galculator"), "galculator")
}

func TestDebiansProgramsOpenFromAnImageAndAfterAnApproval(t *testing.T) {
	asEachUser(t, func(t *testing.T, d *daemon) {
		d.fails(`unknown package "mouspad"; did you mean "mousepad"?`, "image", "add", "mouspad")
		equal(t, d.stored(), "")
		d.timed("image", "new")
		d.timed("image", "add", "mousepad")
		d.timed("image", "add", "jq")
		d.usher("seat", "new", "a", "--image", "default")
		equal(t, d.usher("sh", "a", `! command -v python3 && jq -n 6*7 && dpkg --audit`), "42\n")
		d.calculates("a")
	})
}

func TestDebiansProgramsComeToASeatOnTheHostsSystem(t *testing.T) {
	asEachUser(t, func(t *testing.T, d *daemon) {
		d.usher("seat", "new", "a")
		d.calculates("a")
		// One needs Perl's modules and its own data, one a link that its script makes, and one a user of its own.
		d.timed("inbox", "approve", d.askFor("a", "cowsay,figlet,memcached"))
		contains(t, d.usher("sh", "a", "cowsay moo && figlet -f term hello && memcached -V && command -v galculator"), "< moo >", "hello", "memcached 1.")
		if exec.Command("dpkg-query", "--status", "galculator").Run() == nil {
			t.Error("the host has the package")
		}
	})
}
