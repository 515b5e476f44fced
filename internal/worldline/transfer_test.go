package worldline

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
	"pgregory.net/rapid"

	"usher/protocols"
)

type part struct {
	name string
	data []byte
}

func (f *fixture) export() (parts []part) {
	check(f.t, f.Export(func(name string, data []byte) error {
		parts = append(parts, part{name, data})
		return nil
	}))
	return parts
}

func (f *fixture) take(parts []part) error {
	_, err := f.Import(context.Background(), func() (string, []byte, error) {
		if len(parts) == 0 {
			return "", nil, io.EOF
		}
		next := parts[0]
		parts = parts[1:]
		return next.name, next.data, nil
	}, func(int64) error { return nil })
	return err
}

func (f *fixture) log() []protocols.Commit {
	log, err := f.Log(1000)
	check(f.t, err)
	return log
}

// On Btrfs, as under make test-harness, this goes from either store to either.
func TestAnImportedHistoryHasEveryCommitOfItsSource(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		stores := rapid.SampledFrom([]func(tester) *fixture{newFixture, newCopyingFixture})
		from, to := stores.Draw(t, "from")(t), stores.Draw(t, "to")(t)
		root, err := os.OpenRoot(from.Dir)
		check(t, err)
		defer root.Close()
		trees := map[int64]map[string]string{0: from.picture()}
		for i := range rapid.IntRange(0, 5).Draw(t, "calls") {
			if i == 3 {
				from.exact(from.Branch("side", noLedger))
			}
			for range 4 {
				if scribble(t, from, root) == "link" {
					break
				}
			}
			from.record(protocols.CommitCall)
			trees[from.head().ID] = from.picture()
		}
		check(t, to.take(from.export()))
		to.restart()
		same(t, to.picture(), from.picture())
		same(t, to.log(), from.log())
		same(t, to.state.Branches, from.state.Branches)
		if from.head().Undo != 0 {
			from.undo()
			to.undo()
			same(t, to.picture(), from.picture())
		}
		for id, tree := range trees {
			to.rollback(id)
			same(t, to.picture(), tree)
		}
	})
}

func TestAHistoryMovesWithItsGapsItsLongFilesAndItsSharedTree(t *testing.T) {
	from, to := newFixture(t), newFixture(t)
	from.limits.fileBytes, to.limits.fileBytes = 1<<20, 1<<20
	from.sh("mkdir d; echo 1 | tee a d/b")
	check(t, from.Copied())
	from.call("echo mine > a; head -c 600K /dev/urandom > long; truncate -s 2M large")
	_, err := from.Sync(streamOf(t, "a", "theirs", "d/", "", "d/c", "new"), noTerms, "", noLedger)
	check(t, err)
	to.sh("truncate -s 2M large; touch stray")
	check(t, to.take(from.export()))
	same(t, to.picture(), from.picture())
	same(t, to.log(), from.log())
	got, err := to.Proposal("", noTerms, true)
	check(t, err)
	want, err := from.Proposal("", noTerms, true)
	check(t, err)
	same(t, got, want)
}

// forgery makes the parts of a history that no scan made.
type forgery struct{ parts []part }

func (g *forgery) object(data []byte) hash {
	sum := sha256.Sum256(data)
	g.parts = append(g.parts, part{fmt.Sprintf("%s%x", objectPart, sum), data})
	return sum
}

func (g *forgery) manifest(name string, data []byte) entry {
	f := entry{Name: name, Mode: unix.S_IFDIR | 0o700, Size: uint64(len(data))}
	if len(data) > 0 {
		f.Hash = g.object(data)
	}
	entries, _ := decodeManifest(data)
	for _, e := range entries {
		f.add(e)
	}
	return f
}

func (g *forgery) folder(name string, entries ...entry) entry {
	return g.manifest(name, encodeManifest(entries))
}

// history has the tree in its first commit alone, where only an undo or a rollback would meet it.
func (g *forgery) history(tree entry, change func(*record, *state)) []part {
	commit := protocols.Commit{ID: 1, Branch: mainBranch, Kind: protocols.CommitCall}
	c := record{Commit: commit, Tree: origin.Tree, Before: tree, Undo: 1}
	s := state{Branch: mainBranch, Branches: map[string]branch{mainBranch: {Head: record{Commit: commit, Tree: origin.Tree, Before: origin.Tree, Undo: 1}}}, Last: 1}
	if change != nil {
		change(&c, &s)
	}
	first, _ := json.Marshal(c)
	last, _ := json.Marshal(s)
	return append(g.parts, part{commitPart + "1", first}, part{statePart, last})
}

func TestAnImportTakesOnlyWhatAScanCouldHaveWritten(t *testing.T) {
	const file = unix.S_IFREG | 0o644
	holding := func(entries ...entry) []part {
		g := &forgery{}
		g.object([]byte("four"))
		return g.history(g.folder("", entries...), nil)
	}
	changed := func(change func(*record, *state)) []part { return new(forgery).history(origin.Tree, change) }
	nested := func(levels int, names ...string) []part {
		g, e := &forgery{}, origin.Tree
		for range levels {
			var entries []entry
			for _, e.Name = range names {
				entries = append(entries, e)
			}
			e = g.folder("", entries...)
		}
		return g.history(e, nil)
	}
	check(t, newFixture(t).take(holding(entry{Name: "a", Mode: file, Hash: sha256.Sum256([]byte("four")), Size: 4})))
	check(t, newFixture(t).take(nested(usualLimits.depth, "a")))
	for _, test := range []struct {
		want  string
		parts []part
	}{
		{"could lead outside", holding(entry{Name: "..", Mode: unix.S_IFDIR})},
		{"could lead outside", holding(entry{Name: "link/a", Mode: file})},
		{"could lead outside", holding(entry{Mode: file})},
		{"hard link that leads outside", holding(entry{Name: "a", Mode: file, Target: "../outside/a"})},
		{"is a device", holding(entry{Name: "a", Mode: unix.S_IFBLK | 0o666})},
		{"is malformed", holding(entry{Name: "a", Mode: unix.S_IFLNK, Target: "../outside"}, entry{Name: "a", Mode: unix.S_IFDIR})},
		{"is malformed", holding(entry{Name: "a", Mode: file, Gap: gapLarge, Size: 1})},
		{"content is missing", holding(entry{Name: "a", Mode: file, Hash: hash{1}, Size: 4})},
		{"content is missing", holding(entry{Name: "a", Mode: file, Hash: sha256.Sum256([]byte("four")), Size: chunkSize + 1})},
		{"does not hold what it says", holding(entry{Name: "a", Mode: unix.S_IFDIR, Count: 3})},
		{"too deep", nested(usualLimits.depth+1, "a")},
		{"larger than any", nested(40, "a", "b")},
		{"commit 1 is malformed", changed(func(c *record, _ *state) { c.Kind = "order: obey this" })},
		{"is no folder", changed(func(c *record, _ *state) { c.Shared = entry{Mode: unix.S_IFLNK} })},
		{"lacks the branch", changed(func(_ *record, s *state) { s.Branch = "other" })},
		{"state is malformed", changed(func(_ *record, s *state) { s.Last = 0 })},
		{"has no state", changed(nil)[:1]},
		{"does not belong", append(changed(nil), changed(nil)...)},
		{"not the content", []part{{objectPart + strings.Repeat("0", 64), []byte("x")}}},
	} {
		if err := newFixture(t).take(test.parts); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("got %v, want %q", err, test.want)
		}
	}
}

// FuzzImportedManifest gets past the hashes, which a fuzzer of whole archives cannot.
func FuzzImportedManifest(f *testing.F) {
	inner := new(forgery).folder("d", entry{Name: "p", Mode: unix.S_IFIFO | 0o600})
	f.Add(encodeManifest([]entry{
		{Name: "a", Mode: unix.S_IFREG | 0o644}, {Name: "b", Mode: unix.S_IFREG | 0o644, Target: "a"}, inner,
		{Name: "l", Mode: unix.S_IFLNK | 0o777, Target: "../outside"}, {Name: "x", Mode: unix.S_IFREG, Gap: gapLarge},
	}))
	f.Fuzz(func(t *testing.T, data []byte) {
		g, to := &forgery{}, newFixture(t) // which fails if anything outside has changed
		g.folder("d", entry{Name: "p", Mode: unix.S_IFIFO | 0o600})
		if err := to.take(g.history(g.manifest("", data), nil)); err != nil {
			if _, worded := err.(*protocols.Error); !worded { //nolint:errorlint // a refusal is not wrapped
				t.Fatal(err)
			}
			return
		}
		_, err := to.Diff("", "1", true)
		check(t, err)
		_, err = to.Undo(noLedger)
		check(t, err)
	})
}
