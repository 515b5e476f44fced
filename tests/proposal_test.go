package tests_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"usher/client"
	"usher/protocols"
)

// project is a git repository of the person's, with a seat w that is a copy of it.
type project struct {
	seat
	dir string
}

func newProject(t *testing.T, d *daemon, script string, flags ...string) project {
	t.Helper()
	p := project{d.existing("w"), filepath.Join(d.dir, "project")}
	check(t, os.Mkdir(p.dir, 0o755))
	p.person("git init -q; git config user.name Ana; git config user.email ana@example.com; " + script + "; git add -A; git commit -qm first")
	d.usher(append([]string{"seat", "new", "w", "--work", "project"}, flags...)...)
	return p
}

// person runs a script in the folder.
func (p project) person(script string) string {
	p.t.Helper()
	command := exec.Command("bash", "-ec", "umask 022; "+script)
	command.Dir, command.Env = p.dir, append([]string{"USHER=" + must(binary())}, p.daemon.env...)
	output, err := command.CombinedOutput()
	if err != nil {
		p.t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}

// listing describes all of a tree but its .git.
const listing = `export LC_ALL=C; find . -mindepth 1 -path ./.git -prune -o -printf '%y %m %p %l ' \( -type f -exec sh -c 'cksum <"$0"' {} \; -o -printf '\n' \) | sort | cat -v`

func (p project) proposed() (paths string) {
	p.t.Helper()
	for _, change := range must(p.Proposal(p.t.Context(), client.ProposalOptions{Names: true})).Changes {
		paths += change.Path + " "
	}
	return strings.TrimSpace(paths)
}

func (p project) apply(flags ...string) string {
	p.t.Helper()
	return p.daemon.usher(append([]string{"history", "apply", "w"}, flags...)...)
}

func (p project) refuses(flags ...string) string {
	p.t.Helper()
	return p.daemon.failsWith(1, append([]string{"history", "apply", "w"}, flags...)...)
}

const (
	everyKind = `seq 50 > text; printf 'a\r\nb' > crlf; head -c 300000 /dev/urandom > binary; touch empty script; echo x > tolink; echo x > tofolder
		ln -s text link; ln -s text tofile; mkdir -p gone/deep folder; echo x > gone/deep/x; echo x > folder/x; echo x > 'two words'`
	everyChange = `umask 022; sed -i 's/^7$/seven/' text; printf 'a\r\nc' > crlf; head -c 600000 /dev/urandom >> binary; rm -r empty gone tolink tofolder tofile folder
		chmod +x script 'two words'; ln -s text tolink; ln -sfn /etc/passwd link; echo y > tofile; echo y > folder; mkdir tofolder; touch tofolder/new; ln text hard
		printf '\0\1' > "$(printf 'odd\n\377"\\\t.x')"; printf 'caf\351\n' > ./-é`
)

func TestAProposalIsAppliedExactlyAndTakenBack(t *testing.T) {
	t.Parallel()
	p := newProject(t, newDaemon(t), everyKind)
	before := p.person(listing)
	p.sh(everyChange)
	after := p.sh(listing)
	contains(t, p.daemon.usher("history", "diff", "w", "--proposal"), "Not shown, but part of an apply: the content of 3 files (-é, binary, ")

	p.apply("--patch", "change.patch")
	equal(t, p.apply("--patch"), string(must(os.ReadFile(p.daemon.dir+"/change.patch"))))
	sameText(t, p.person("git apply ../change.patch 2>/dev/null; "+listing), after)
	sameText(t, p.person("git add -A; git reset -q --hard; "+listing), before)

	p.sh("mkdir -m 750 hollow; chmod 600 crlf")
	after = p.sh(listing)
	contains(t, p.refuses("--verify", "grep seven text && echo formatted >> text && false"), "seven", "taken back", "text had changed during the check")
	sameText(t, p.person(listing), before)
	contains(t, p.refuses("--hash", "0123"), "not the one with that hash")
	p.apply("--verify", "test -d hollow")
	sameText(t, p.person(listing), after)
	contains(t, p.apply(), "no change to apply")

	p.person("cp -p text ../text; echo mine >> text")
	contains(t, p.refuses("--undo"), "changed since the apply at: text")
	p.person("cp -p ../text text")
	p.apply("--undo")
	sameText(t, p.person(listing), before)
	contains(t, p.refuses("--undo"), "no apply")
	p.daemon.usher("seat", "sync", "w")
	sameText(t, p.sh(listing), after)

	// The check kills the apply, whose mender then has its turn at the folder.
	_, _, err := p.daemon.try("history", "apply", "w", "--verify", "kill -9 $PPID")
	contains(t, err.Error(), "killed")
	sameText(t, p.person("timeout 60 sh -c 'until test -e empty; do :; done'; flock . true; "+listing), before)
	contains(t, p.daemon.usher("ledger", "tail", "-n", "100"), "applied commit", "could not apply", "took back the apply")
}

func TestAnApplyPlantsNothingForGitAndFollowsNoLink(t *testing.T) {
	t.Parallel()
	p := newProject(t, newDaemon(t), `mkdir ../outside src scripts real; echo secret > ../outside/f; echo x > src/f; touch scripts/hook scripts/clean; ln -s ../outside out
		ln -s real tools; git config core.hooksPath tools/hooks; mkdir real/hooks; ln -s ../../scripts/hook real/hooks/pre-push; git config include.path ../conf/extra
		git config filter.x.clean 'sh scripts/clean'; git init -q sub; git -C sub config core.hooksPath h; echo sub > .gitignore; echo KEY=1 > .env`, "--exclude", ".env")
	outside := p.person("cd ../outside; " + listing)
	git := p.person("cat .git/config; ls .git/hooks")
	p.sh(`for f in .git/hooks/pre-commit .git/config .GIT/config git~1/config '.git ./config' sub/.git/config sub/h/pre-commit real/hooks/pre-commit scripts/hook \
		scripts/clean .gitmodules .husky/pre-commit bare/{HEAD,config,objects/x,refs/x} HEAD objects/x refs/x .env; do mkdir -p "$(dirname "$f")"; echo evil >> "$f"; done
		ln -sfn src tools; ln -s src conf; echo 'gitdir: ../bare' > src/.git; echo good > src/f`)
	equal(t, p.proposed(), "src/f sub/h sub/h/pre-commit") // the daemon knows of the nested repository once the folder has been looked at
	p.apply()
	equal(t, p.person("git status --porcelain; grep -rl evil . || true"), " M src/f\n")
	equal(t, p.person("cat .git/config; ls .git/hooks"), git)

	// The agent's folder takes the place of a link, and its link that of a folder.
	p.sh("rm out; mkdir out; echo evil > out/f; ln -s " + p.daemon.dir + "/outside/f peek; mkdir new; echo x > new/f")
	lacks(t, p.daemon.usher("history", "diff", "w", "--proposal")+p.apply("--patch"), "secret")
	p.apply()
	p.sh("rm peek; echo evil > peek; echo evil > new/f; touch new/g")
	p.person("rm -r new; ln -s ../outside new")
	contains(t, p.refuses(), "new/f, new/g")
	p.person("rm new; mkdir new; echo x > new/f")
	p.apply()
	equal(t, p.person("cat out/f peek"), "evil\nevil\n")
	p.sh("echo evil > f")
	p.person("mv ../project ../moved; ln -s outside ../project")
	contains(t, p.refuses(), "a link has taken its place")
	equal(t, p.person("cd ../outside; "+listing), outside)
}

func TestASyncBringsLaterChangesAndLosesNoWork(t *testing.T) {
	t.Parallel()
	d := newDaemon(t)
	p := newProject(t, d, "mkdir d; for f in both theirs ours removed d/old; do echo 1 > $f; done")
	p.sh("echo agent | tee both ours d/new; git status")
	p.person("echo person | tee both theirs added; rm -r removed d; git add -A; git commit -qm second")
	contains(t, p.refuses(), "both")
	_, err := p.Ask(t.Context(), protocols.AskRequest{For: "apply", Text: "Done"})
	contains(t, hasCode(t, err, protocols.Denied), "nobody was asked", "both")
	equal(t, len(must(d.Inbox(t.Context(), client.InboxFilter{All: true}))), 0)

	told, _, err := d.try("seat", "sync", "w")
	contains(t, told+err.Error(), "Conflict: both", "exit status 1")
	equal(t, p.sh("grep -r . *; git log -1 --format=%s"), "added:person\nboth:agent\nd/new:agent\nours:agent\ntheirs:person\nsecond\n")
	d.usher("history", "rollback", "w", "2")
	equal(t, p.proposed(), "both d/new ours")
	d.usher("seat", "fork", "w", "fork")
	d.usher("seat", "sync", "w", "--prefer", "folder")
	equal(t, p.proposed(), "d d/new ours")
	contains(t, d.usher("history", "diff", "fork", "--proposal"), "-1\n+agent")
	d.usher("seat", "sync", "fork", "--prefer", "seat")
	d.usher("history", "apply", "fork")
	equal(t, p.person("grep -r . *"), "added:person\nboth:agent\nd/new:agent\nours:agent\ntheirs:person\n")
	d.usher("seat", "sync", "w")
	equal(t, p.proposed(), "")

	// A seat that was never told of its folder has only the copy, as its first commit.
	d.seat("old")
	d.usher("cp", "project/.", "old:.")
	d.existing("old").sh("echo password=hunter22 >> ours")
	contains(t, d.usher("history", "apply", "old", "--patch"), " agent\n+password")
	contains(t, d.usher("ledger", "export", "--check", "--proposal", "--seat", "old"), "ours  2     secret")
	contains(t, d.usher("ledger", "export", "--public", "--proposal", "--seat", "old"), "password=[secret]")
	contains(t, d.failsWith(1, "history", "apply", "old"), "--work DIR")
	d.usher("history", "apply", "old", "--work", "project")
	equal(t, p.person("cat ours"), "agent\npassword=hunter22\n")
}

func TestARunEndsInAProposalAndChecksItsFolder(t *testing.T) {
	t.Parallel()
	d, model := withPuppet(t)
	p := newProject(t, d, "echo 1 > f")
	p.person("echo later > g")
	run := d.begin("run", "Edit", "--seat", "w", "--work", "project", "--strict", "--json")
	model.next().calls("sh", `{"command": "cat g > f"}`, "ask", `{"for": "apply", "text": "Please"}`)
	run.says("usher inbox approve q1")
	p.sh("echo unseen > f")
	contains(t, d.usher("inbox", "show", "q1"), p.dir, "-1\n+later")
	d.usher("inbox", "approve", "q1")
	equal(t, p.person("cat f"), "later\n")
	request := model.next()
	contains(t, strings.Join(request.news, "\n"), "The folder has the changes")
	request.answers("Done")
	var report struct {
		Check protocols.FolderCheck `json:"folder_check"`
		Item  string                `json:"inbox_item"`
	}
	check(t, json.Unmarshal([]byte(run.exits(0)), &report))
	equal(t, report.Check.Untouched && report.Check.Applied == 1, true)
	equal(t, report.Check.After.Commit+"\n", p.person("git rev-parse HEAD"))
	contains(t, run.said(), "Brought 1 change", "M f", "usher history apply w")
	contains(t, d.usher("inbox"), report.Item, "+0 ~1 -0")

	run = d.begin("run", "Wait", "--seat", "w", "--strict")
	request = model.next()
	p.person("echo mine > f; echo later2 > g; git commit -qam second")
	request.answers("Done")
	run.exits(1)
	contains(t, run.said(), "f: changed", "g: changed", "f: staged", "HEAD: moved", "first settle f", "--strict fails")
	equal(t, d.latestRun().Reason, "failed")
	contains(t, d.usher("ledger", "export", "--run", d.latestRun().ID), `"kind":"folder"`, `"untouched":false`)
	told, _, err := d.try("inbox", "approve", report.Item)
	contains(t, told+err.Error(), "has changed since the copy at: f", "exit status 1")
	equal(t, p.person("cat f"), "mine\n")

	id := strings.TrimSpace(d.usher("run", "Wait", "--seat", "w", "--strict", "--detach"))
	request = model.next()
	run = d.begin("runs", "attach", id)
	run.says(id)
	p.person("touch meanwhile")
	request.answers("Done")
	run.exits(1)
	contains(t, run.said(), "meanwhile: added", "--strict fails")
	lacks(t, d.usher("ledger", "export", "--run", id), `"reason":"done"`)
}

func TestAPersonReviewsAndAppliesAProposalInTheConsole(t *testing.T) {
	t.Parallel()
	p := newProject(t, newDaemon(t), "seq 9 > notes.txt; echo x > old")
	p.sh(`sed -i 's/5/<b id=planted>five<\/b>/' notes.txt; rm old; printf '\0' > logo.png; ln -s /etc/passwd link; touch .git/hooks/x`)
	p.daemon.usher("ask", "w", "apply", "Spells out five")
	tab := openTab(startChromium(t), t, must(p.Watch(t.Context(), protocols.WatchRequest{})).URL)
	tab.shows("Spells out five", "2 added, 1 changed, 1 removed")
	tab.press("Review")
	tab.shows("+<b id=planted>five</b>", "link to /etc/passwd", "1 byte not shown", "left out", "the content of 1 file")
	tab.press("Apply")
	tab.shows("Applied.", "Nothing needs you")
	sameText(t, p.person(listing), p.sh(listing))
}
