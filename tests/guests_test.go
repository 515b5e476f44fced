package tests_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"usher/internal/chattest"
	"usher/protocols"
)

// guest returns the command line of a user with no account, pointed at a shared socket.
func guest(t *testing.T, public string, uid int) *daemon {
	dir := filepath.Join(public, fmt.Sprint(uid))
	check(t, os.Mkdir(dir, 0o700))
	check(t, os.Chown(dir, uid, uid))
	return &daemon{
		t: t, dir: dir,
		env: []string{noFirewall, "PATH=" + os.Getenv("PATH"), "HOME=" + dir, "GORACE=atexit_sleep_ms=0", "USHER_SOCKET=" + public + "/run/usher.sock"},
		// The binary's own folder is closed to the user.
		under: []string{"sh", "-c", fmt.Sprintf(`exec setpriv --reuid=%d --regid=%[1]d --clear-groups %s/usher "$@"`, uid, public)},
	}
}

func (d *daemon) fails(words string, args ...string) {
	d.t.Helper()
	stdout, stderr, err := d.try(args...)
	if err == nil {
		d.t.Fatalf("usher %q gives %s", args, stdout)
	}
	contains(d.t, stderr, words)
}

func TestUsersShareARootDaemonAndNothingElse(t *testing.T) {
	t.Parallel()
	inOwnNetwork(t, func(t *testing.T) {
		public := must(os.MkdirTemp("/tmp", "usher-test-"))
		t.Cleanup(func() { _ = os.RemoveAll(public) })
		check(t, os.Chmod(public, 0o755))
		root := newDaemon(t)
		configure := func(users string) {
			root.usher("stop")
			config := filepath.Join(root.dir, ".config/usher/config.toml")
			check(t, os.MkdirAll(filepath.Dir(config), 0o700))
			check(t, os.WriteFile(config, fmt.Appendf(nil, "[share]\nusers = [%s]\nsocket = '%s/run/usher.sock'\n", users, public), 0o600))
		}
		if os.Geteuid() != 0 {
			configure("61001")
			root.fails("only a root daemon", "status")
			return
		}
		check(t, os.WriteFile(public+"/usher", must(os.ReadFile(must(binary()))), 0o755))
		ana, ben, stranger := guest(t, public, 61001), guest(t, public, 61002), guest(t, public, 61003)
		configure(`"no-such-user"`)
		root.fails(`has no user "no-such-user"`, "status")
		report, _, _ := root.try("doctor")
		contains(t, report, "FAIL  configuration", "no-such-user")
		configure("1879048192")
		root.fails("those of seats", "status")
		ana.fails("no daemon answers at USHER_SOCKET", "seat", "ls")
		configure(`61001, "61002", "root", "nobody"`)
		root.start()

		stranger.fails("user 61003 has no right", "seat", "ls")
		report, _, _ = stranger.try("doctor")
		contains(t, report, "FAIL  shared daemon", "has no right")
		for name, user := range map[string]*daemon{"ana": ana, "ben": ben, "root": root} {
			user.usher("seat", "new", "a", "--allow", "*.example.com")
			user.usher("sh", "a", "echo "+name+"s > whose")
		}
		ana.usher("cp", "a:whose", "copy")
		equal(t, string(must(os.ReadFile(ana.dir+"/copy"))), "anas\n")
		equal(t, ben.usher("sh", "a", "cat whose"), "bens\n")
		entries := ana.usher("ledger", "export")
		contains(t, entries, "anas")
		lacks(t, entries+ana.usher("ledger", "summary"), "bens", "roots", "61002")
		ana.usher("ledger", "verify")
		ana.fails("only the daemon's own user", "stop")

		serveAt(t, "203.0.113.10:80", saying("public"))
		inside := serveAt(t, "10.9.8.7:80", saying("private"))
		equal(t, ana.usher("sh", "a", "curl -s www.example.com"), "public")
		contains(t, ana.usher("sh", "a", "curl -s inside.example.com"), "private address")
		ana.fails("only the seats of the daemon's own user", "ask", "a", "host", "10.9.8.7")
		equal(t, inside.connections.Load(), 0)
		contains(t, ana.usher("ledger", "export"), "203.0.113.10")
		lacks(t, ben.usher("ledger", "export")+root.usher("ledger", "export"), "203.0.113.10")

		// What root's own seats may read and use is not the others'.
		const roots = "inspect_units = ['vault']\ndestinations.own.url = 'https://example.com/'\n"
		root.writeConfig(roots)
		ana.fails("no unit may be inspected", "see", "a", "--what", "journal", "--query", "vault")
		ana.fails("no destination", "ask", "a", "message", "Hi", "--to", "own")
		root.writeConfig(roots + "share.inspect_units = ['web']")
		ana.fails("the choices are: web.service.", "see", "a", "--what", "service", "--query", "vault")
		contains(t, ana.usher("contract", "--json"), `"units":["web"]`)
		root.writeConfig("destinations.own.mail = ['hush']")
		ana.fails("ask the administrator", "ask", "a", "message", "Hi", "--to", "own")
		root.writeConfig("")

		// Each console acts as its user.
		var watch protocols.Watch
		check(t, json.Unmarshal([]byte(ben.usher("watch", "--json")), &watch))
		address, token, _ := strings.Cut(watch.URL, "#token=")
		request := must(http.NewRequest(http.MethodPost, address+"api/seats/a/take", strings.NewReader("{}")))
		request.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}}
		response, err := http.DefaultClient.Do(request)
		check(t, err)
		defer response.Body.Close()
		lacks(t, string(must(io.ReadAll(response.Body))), "error")
		contains(t, ben.usher("seat", "ls", "--json"), `"by":"uid:61002"`)
		lacks(t, ana.usher("seat", "ls")+root.usher("seat", "ls")+ana.usher("watch"), "held", token)

		// A user who is no longer named is shut out, and keeps their files for a return.
		configure("61002")
		root.start()
		ana.fails("has no right", "sh", "a", "true")
		configure("61001")
		root.start()
		equal(t, ana.usher("sh", "a", "cat whose"), "anas\n")

		errandsRunAsTheirUser(t, root, ana, 61001)
	})
}

// errandsRunAsTheirUser has root's daemon, whose program the guest cannot reach, apply and wake for that guest.
func errandsRunAsTheirUser(t *testing.T, root, guest *daemon, uid int) {
	model := chattest.Start(t, chattest.Say("Awake."))
	guest.nameKeyFile("openai:tiny", model.URL)
	check(t, os.Mkdir(guest.dir+"/site", 0o700))
	check(t, exec.Command("chown", "-R", fmt.Sprint(uid), guest.dir).Run())
	guest.usher("seat", "new", "b", "--work", "site")
	guest.usher("sh", "b", "echo new > page")
	guest.fails("cannot run an apply for the seat's owner", "ask", "b", "apply", "Please")

	// The guest gets an account, which only the daemon sees.
	passwd := filepath.Join(root.dir, "passwd")
	check(t, os.WriteFile(passwd, fmt.Appendf(must(os.ReadFile("/etc/passwd")), "guest:x:%d:%[1]d::%s:/bin/sh\n", uid, guest.dir), 0o644))
	root.usher("stop")
	root.under = []string{"unshare", "--mount", "sh", "-c", `mount --bind "$0" /etc/passwd && exec "$@"`, passwd}
	root.start()

	var request protocols.AskReply
	check(t, json.Unmarshal([]byte(guest.usher("ask", "b", "apply", "Please", "--json")), &request))
	guest.usher("inbox", "approve", request.ID)
	page := must(os.Stat(guest.dir + "/site/page")).Sys().(*syscall.Stat_t)
	equal(t, [2]int{int(page.Uid), int(page.Gid)}, [2]int{uid, uid})

	guest.usher("wake", "add", "a", "in 1ms", "Wake up", "--model", "openai:tiny")
	for deadline := time.Now().Add(runPatience); !strings.Contains(guest.usher("ledger", "export"), "Awake."); {
		if time.Now().After(deadline) {
			t.Fatal(guest.usher("inbox"))
		}
	}
	lacks(t, root.usher("ledger", "export"), "Awake.")
}
