//go:build slow

package tests_test

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"usher/protocols"
)

// timed runs a command that must succeed, and logs how long it took.
func (d *daemon) timed(args ...string) {
	d.t.Helper()
	start := time.Now()
	stdout := d.usher(args...)
	d.t.Logf("%.1f s: usher %q\n%s", time.Since(start).Seconds(), args, stdout)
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

func TestARemoteAgentAsksForAPackageAndAPersonInstallsItInTheConsole(t *testing.T) {
	d := newListening(t)
	r := d.useRepository()
	r.addGreeter()
	d.usher("image", "new", "--list", r.addSystem())
	d.usher("seat", "new", "hidden", "--image", "default")
	agent := d.remote("agent", "--seat", "a", "--rights", "drive,watch")
	agent.usher("seat", "new", "a", "--image", "default")
	lacks(t, agent.usher("image", "ls"), "hidden")
	agent.fails("no token may use", "image", "add", "usher-greeter")
	_, err := agent.Seat("a").Ask(t.Context(), protocols.AskRequest{For: "package", Name: "usher-greeter", Text: "To <b>greet</b>"})
	check(t, err)
	agent.fails("lacks the right approve", "inbox", "approve", "q1")

	p := openTab(startChromium(t), t, must(d.Seat("a").Watch(t.Context(), protocols.WatchRequest{})).URL)
	p.shows("To <b>greet</b>", "usher-greeter 2: made by a test", "2 with what they need")
	p.press("Install")
	p.shows("Nothing needs you", "The seat now has usher-greeter.")
	equal(t, agent.usher("sh", "a", "usher-greeter"), "Hello world 0\n")
}

// The system service has a mount inside /usr, and only some of root's capabilities.
func TestAPackageIsInstalledAsUnderTheSystemService(t *testing.T) {
	var under []string
	if os.Geteuid() == 0 {
		capabilities := "-all"
		for _, name := range regexp.MustCompile(`CAP_(\w+)`).FindAllSubmatch(must(os.ReadFile("../deploy/usher.service")), -1) {
			capabilities += ",+" + strings.ToLower(string(name[1]))
		}
		under = []string{"unshare", "--mount", "sh", "-c", `mount -t tmpfs -o ro none /usr/share/doc && exec "$@"`, "sh",
			"setpriv", "--no-new-privs", "--bounding-set=" + capabilities}
	}
	d := newDaemonUnder(t, under)
	d.useRepository().addGreeter()
	d.usher("seat", "new", "a")
	const docs = "ls /usr/share/doc | wc -l"
	before := d.usher("sh", "a", docs)
	d.usher("inbox", "approve", d.askFor("a", "usher-greeter"))
	equal(t, d.usher("sh", "a", "usher-greeter; "+docs), "Hello world 0\n"+before)
}
