package tests_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"usher/protocols"
)

// addGreeter adds a program that needs what its script makes, and what a package that it depends on has. It recommends one more.
func (r repository) addGreeter() {
	r.add("usher-words", "1:1.0", "", `mkdir -p usr/share/usher-words; echo Hello >usr/share/usher-words/first`)
	r.add("usher-extra", "1", "", `program usr/bin/usher-extra true`)
	r.add("usher-greeter", "2", "Pre-Depends: usher-words\nRecommends: usher-extra\nInstalled-Size: 3\n", `
		program usr/bin/usher-greeter 'echo $(cat /usr/share/usher-words/first /etc/usher-greeter /var/lib/usher-greeter/mark)'
		chmod u+s usr/bin/usher-greeter
		program DEBIAN/postinst 'echo world >/etc/usher-greeter; mkdir /var/lib/usher-greeter; id -u >/var/lib/usher-greeter/mark
			chown 5:5 /etc/usher-greeter; echo planted:x:5:5::/:/bin/sh >>/etc/passwd'`)
}

func TestAnImageHasVersionsAndSeatsKeepTheirs(t *testing.T) {
	t.Parallel()
	asEachUser(t, func(t *testing.T, d *daemon) {
		r := d.useRepository()
		list := r.addSystem()
		r.addGreeter()
		r.add("usher-broken", "1", "", `program usr/bin/usher-broken true; program DEBIAN/postinst 'echo no licence key; exit 3'`)
		r.add("usher-editor", "1", "", `program DEBIAN/postinst 'echo ID=edited >>/etc/os-release; rm /usr/bin/ln'`)

		d.fails("usher image new default", "seat", "new", "a", "--image", "default")
		d.fails(`unknown package "usher-greter"; did you mean "usher-greeter"?`, "image", "new", "--list", list, "--add", "usher-greter")
		equal(t, d.stored(), "")
		contains(t, d.usher("image", "new", "--list", list), "Made default:1")
		d.usher("seat", "new", "old", "--image", "default", "--mount", list)
		equal(t, d.usher("sh", "old", "cat /etc/os-release; ls /usr/bin/python3 2>/dev/null; ls "+list), "ID=least\n"+list+"\n")

		for words, names := range map[string][]string{
			`unknown package "usher-none"`: {"usher-greeter", "usher-none"}, `unknown package "usher-greeter+"`: {"usher-greeter+"},
			"only lower-case": {"--", "-oDebug::x=1"}, "no licence key": {"usher-greeter", "usher-broken"},
		} {
			d.fails(words, append([]string{"image", "add"}, names...)...)
		}
		equal(t, d.stored(), "images/default images/default/1")

		contains(t, d.usher("image", "add", "usher-greeter", "usher-editor"), "Made default:2")
		contains(t, d.usher("image", "add", "usher-words"), "no new version")
		d.usher("seat", "new", "new", "--image", "default")
		const probe = "usher-greeter; cat /etc/os-release; ls /usr/bin/{ln,usher-extra}; true"
		equal(t, d.usher("sh", "new", probe), "Hello world 0\nID=least\nID=edited\n")
		contains(t, d.usher("see", "new", "--what", "package", "--query", "usher-words"), `version: "1:1.0"`)
		versions := d.dir + "/state/systems/images/default/"
		equal(t, os.SameFile(must(os.Stat(versions+"1/root/usr/bin/bash")), must(os.Stat(versions+"2/root/usr/bin/bash"))), true)
		equal(t, must(os.Stat(versions+"2/root/usr/bin/usher-greeter")).Mode(), 0o755)
		d.usher("stop")
		equal(t, d.usher("sh", "old", probe), "ID=least\n/usr/bin/ln\n")

		contains(t, d.usher("image", "rollback"), "default:1")
		d.fails("no earlier version", "image", "rollback")
		contains(t, d.usher("seat", "new", "back", "--image", "default", "--json"), `"image":"default:1"`)
		d.fails("default:2 is the system of new", "image", "rm", "default:2")
		d.fails("--image only applies to a new one", "run", "Go", "--dry-run", "--model", "exec:true", "--seat", "new", "--image", "default:1")
		contains(t, d.usher("image", "rollback", "default:2"), "default:2")

		contains(t, d.usher("image", "upgrade"), "up to date")
		r.add("usher-words", "1:2.0", "", `mkdir -p usr/share/usher-words; echo Goodbye >usr/share/usher-words/first`)
		contains(t, d.usher("image", "upgrade"), "Made default:3")
		d.usher("seat", "rm", "new")
		d.usher("seat", "new", "new", "--image", "default")
		equal(t, d.usher("sh", "new", "usher-greeter"), "Goodbye world 0\n")
		config := string(must(os.ReadFile(d.dir + "/.config/usher/config.toml")))
		d.writeConfig(`image = "default:2"`)
		contains(t, d.usher("image", "prune"), "Removed no version.")
		d.writeConfig(config)
		contains(t, d.usher("image", "prune"), "Removed default:2.")
		contains(t, d.usher("image", "ls"), "back, old", "default:1, upgraded")

		// A seat on an image gets a package of its own, and the image stays as it is.
		d.usher("inbox", "approve", d.askFor("old", "usher-extra"))
		d.usher("sh", "old", "usher-extra && ls "+list)
		d.usher("sh", "back", "! usher-extra")
		d.usher("seat", "export", "old", "-o", "old.tar.gz")
		_, remarks, err := d.try("seat", "import", "old.tar.gz", "moved")
		check(t, err)
		contains(t, remarks, "Left behind: the packages usher-extra")
		equal(t, d.usher("sh", "moved", "usher-greeter"), "Goodbye world 0\n")

		d.usher("seat", "rm", "old", "back", "new", "moved")
		d.usher("image", "rm", "default")
		equal(t, d.stored(), "")
		d.fails(`no archive holds one: this daemon has no image "default"`, "seat", "import", "old.tar.gz", "elsewhere")
		d.usher("seat", "import", "old.tar.gz", "elsewhere", "--image", "host")
	})
}

func TestAnApprovedPackageAppearsInARunningSeatAndNotOnTheHost(t *testing.T) {
	t.Parallel()
	d := ordinaryDaemon(t)
	r := d.useRepository()
	r.addGreeter()
	r.add("usher-huge", "1", "Installed-Size: 5242880\n", "")
	r.add("usher-rival", "1", "Conflicts: bubblewrap\n", "")
	d.usher("seat", "new", "a")
	d.usher("seat", "new", "b")
	d.usher("sh", "a", "sleep 1000 >/dev/null 2>&1 & echo $! >pid; echo kept >/var/tmp/file")
	d.fails(`{"for": "package", "name": "usher-greeter"`, "act", "a", "open", "usher-greeter")
	for words, names := range map[string]string{
		`unknown package "usher-greter"; did you mean "usher-greeter"?`: "usher-greter", `needs "name"`: "please install an editor",
		"has bash already": "bash", `"usher-greeter=2"`: "usher-greeter=2", `"./a.deb"`: "./a.deb", `"$(id)"`: "$(id)", `"bash-"`: "bash-",
		`unknown package "usher.greeter"`: "usher.greeter", "at most 10": "a1,a2,a3,a4,a5,a6,a7,a8,a9,b1,b2",
		"that takes 5.0 GiB": "usher-huge", "will be REMOVED": "usher-rival",
	} {
		d.fails(words, "ask", "a", "package", names)
	}
	equal(t, strings.TrimSpace(d.usher("inbox", "ls", "--all", "--json")), "[]")

	d.usher("inbox", "deny", d.askFor("a", "usher-greeter"))
	id := d.askFor("a", "usher-greeter")
	contains(t, d.usher("inbox", "show", id), "usher-greeter 2: made by a test", "2 packages, 3.0 KiB")
	d.usher("sh", "a", "! usher-greeter")
	equal(t, d.stored(), "")
	d.usher("inbox", "approve", id)
	contains(t, d.usher("ask", "a", "--id", id), "The seat now has usher-greeter.")
	equal(t, d.usher("sh", "a", "kill -0 $(cat pid) && usher-greeter && cat /var/tmp/file && echo more >/var/tmp/file"), "Hello world 0\nkept\n")
	d.usher("sh", "a", "! usher-extra && ! grep planted /etc/passwd && ! touch /usr/bin/x && ! touch /etc/x && ! touch /var/lib/usher-greeter/x")
	d.usher("sh", "b", "! usher-greeter")
	contains(t, d.usher("contract", "--seat", "a"), "approved for it: usher-greeter")
	contains(t, d.usher("see", "a", "--what", "package", "--query", "usher-greeter"), `status: "installed"`)
	contains(t, d.usher("ledger", "export"), `"names":"usher-greeter"`, "The seat now has usher-greeter.")

	d.usher("stop")
	d.usher("seat", "fork", "a", "c")
	for _, seat := range []string{"a", "c"} {
		equal(t, d.usher("sh", seat, "usher-greeter"), "Hello world 0\n")
	}
	d.usher("seat", "rm", "a", "c")
	equal(t, d.stored(), "")
	for _, path := range []string{"/usr/bin/usher-greeter", "/etc/usher-greeter", "/var/lib/usher-greeter"} {
		_, err := os.Lstat(path)
		equal(t, os.IsNotExist(err), true)
	}
	lacks(t, string(must(os.ReadFile("/var/lib/dpkg/status"))), "usher-greeter")
}

func TestAMirrorWithNoSignatureIsRefused(t *testing.T) {
	t.Parallel()
	d := newDaemon(t)
	r := d.useRepository()
	list := r.addSystem()
	d.writeConfig(fmt.Sprintf(`mirrors = ["deb file:%s ./"]`, r.dir))
	d.fails("does not have a Release file", "image", "new", "--list", list)
	equal(t, d.stored(), "")
}

func TestAKilledDaemonLeavesNoHalfVersionAndTakesAnInstallationUpAgain(t *testing.T) {
	t.Parallel()
	d := newDaemon(t)
	r := d.useRepository()
	list := r.addSystem()
	r.addGreeter()
	forever := fmt.Sprint(1_000_000 + d.PID) // by which its process is known
	r.add("usher-slow", "1", "", `program usr/bin/usher-slow true; program DEBIAN/postinst ': >/etc/begun; sleep `+forever+`'`)
	d.usher("image", "new", "--list", list)
	d.usher("seat", "new", "a", "--image", "default")
	await := func(what string, met func() bool) {
		for deadline := time.Now().Add(runPatience); !met(); time.Sleep(20 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatal("still waiting for " + what)
			}
		}
	}
	killDuring := func(args ...string) {
		ended := make(chan error)
		go func() { _, _, err := d.try(args...); ended <- err }()
		await("the script to begin", func() bool {
			return len(must(filepath.Glob(d.dir+"/state/systems/scratch/*/*/changes/etc/begun"))) > 0
		})
		d.crash()
		equal(t, <-ended != nil, true)
		await("the script to end with the daemon", func() bool { return exec.Command("pgrep", "-f", "^sleep "+forever+"$").Run() != nil })
	}

	killDuring("image", "add", "usher-slow")
	d.start()
	equal(t, d.stored(), "images/default images/default/1")
	id := d.askFor("a", "usher-slow")
	killDuring("inbox", "approve", id)
	r.add("usher-slow", "2", "", `program usr/bin/usher-slow true`)
	check(t, os.RemoveAll(d.dir+"/state/systems/apt"))
	var reply protocols.AskReply
	check(t, json.Unmarshal([]byte(d.usher("ask", "a", "--id", id, "--wait", "2m", "--json")), &reply))
	equal(t, reply.Result.State, protocols.ResultDone)

	// A second package comes to a running seat beside the first, whose earlier copy takes no more room.
	d.usher("sh", "a", "usher-slow; sleep 1000 </usr/bin/usher-slow >/dev/null 2>&1 & echo $! >pid")
	d.usher("inbox", "approve", d.askFor("a", "usher-greeter"))
	equal(t, d.usher("sh", "a", "usher-slow && usher-greeter && cat /proc/$(cat pid)/fd/0"), "Hello world 0\n#!/bin/sh\nset -e\ntrue\n")
	equal(t, d.stored(), "images/default images/default/1 layer")

	// The files of packages are a cache, which is filled again. Those of an image are not.
	d.usher("stop")
	check(t, os.RemoveAll(d.dir+"/state/systems/layers"))
	contains(t, d.usher("sh", "a", "until usher-greeter; do sleep 0.1; done 2>/dev/null"), "Hello world 0")
	d.usher("stop")
	check(t, os.RemoveAll(d.dir+"/state/systems/images"))
	d.fails(`the seat's system is default:1, and this daemon has no image "default"`, "sh", "a", "true")
}
