package tests_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"usher/client"
	"usher/protocols"
)

func TestASeatGoesOnInAnotherDaemonOverTLS(t *testing.T) {
	t.Parallel()
	here, there := newListening(t), newListening(t)
	here.usher("seat", "new", "a", "--size", "800x600", "--env", "COLOUR=red", "--allow", "example.com,10.0.0.5", "--mount", t.TempDir(), "--forward", "3999", "--tmp", "64M")
	a := here.existing("a")
	a.sh("echo draft > note.txt; mkdir -p ~/.config; echo dark > ~/.config/theme; ln -s /usr/bin/python3 python")
	a.act(open("mousepad", "note.txt"), typeText("textbox", "Dear Ana, "), key("ctrl+s"))
	a.sh("until grep -q Ana note.txt; do sleep 0.01; done")
	a.sh("rm note.txt")
	here.usher("memory", "add", "a", "Ana likes short letters")
	must(a.AddSecret(t.Context(), protocols.SecretRequest{Name: "bank", Value: "a long password"}))
	here.usher("seat", "pause", "a")

	all := []string{"--seat", "*", "--rights", "drive,approve"}
	from, to := here.remote("mover", all...), there.remote("mover", all...)
	export, load := exec.Command(must(binary()), "seat", "export", "a"), exec.Command(must(binary()), "seat", "import", "-")
	var remarks bytes.Buffer
	export.Env, load.Env, load.Stdin, load.Stderr = from.env, to.env, must(export.StdoutPipe()), &remarks
	check(t, export.Start())
	name, err := load.Output()
	t.Log(remarks.String())
	check(t, err)
	check(t, export.Wait())
	equal(t, string(name), "a\n")
	contains(t, remarks.String(), "1 note", "It may reach example.com.", "COLOUR", "the mounts /", "the ports 3999", "the hosts 10.0.0.5", "the secrets bank")
	commits := must(a.Commits(t.Context(), 100))
	here.usher("seat", "rm", "--purge", "a")

	a = to.existing("a")
	info := must(a.Info(t.Context()))
	equal(t, info.Size, [2]int{800, 600})
	equal(t, info.Caps.Tmp, 64<<20)
	equal(t, len(info.Mounts)+len(info.Forward)+len(must(there.Seat("a").Secrets(t.Context()))), 0)
	equal(t, len(must(a.Commits(t.Context(), 100))), len(commits))
	equal(t, a.sh("echo $COLOUR; cat ~/.config/theme; ls; ./python -c 'print(1)'; test -O ~/.config/theme"), "red\ndark\npython\n1\n")
	contains(t, a.see(protocols.SeeRequest{What: "memory", Query: "letters"}).Text, "n1", "Ana likes short letters")
	to.usher("history", "undo", "a")
	contains(t, a.act(open("mousepad", "note.txt")).Text, "Dear Ana, draft")
	contains(t, there.usher("ledger", "tail", "--seat", "a", "--json"), `"event":"import"`, "token:mover")

	// A token takes and makes only seats of its own, and only with what it could ask for.
	to.usher("seat", "export", "a", "-o", "a.tgz")
	archive := filepath.Join(to.dir, "a.tgz")
	narrow := here.remote("narrow", "--seat", "b*", "--rights", "drive,approve")
	contains(t, narrow.failsWith(1, "seat", "import", archive), "covers only the seats b*")
	_, err = narrow.Import(t.Context(), bytes.NewReader(must(os.ReadFile(archive))), client.ImportOptions{Settings: protocols.SeatRequest{Name: "b", Forward: []int{3999}}})
	contains(t, hasCode(t, err, protocols.Denied), "only the daemon's own user")
	contains(t, narrow.failsWith(1, "seat", "import", archive, "b", "--allow", "localhost"), "localhost is this machine")
	for _, right := range []string{"drive", "approve"} {
		contains(t, here.remote(right, "--seat", "*", "--rights", right).failsWith(1, "seat", "import", archive), "lacks the right")
		contains(t, there.remote(right, "--seat", "*", "--rights", right).failsWith(1, "seat", "export", "a"), "lacks the right")
	}
	contains(t, there.remote("narrow", "--seat", "b*", "--rights", "drive,approve").failsWith(1, "seat", "export", "a"), "there is no seat")
	equal(t, len(here.seatFolders()), 0)
	equal(t, narrow.usher("seat", "import", archive, "b"), "b\n")
}
