package worldline

import (
	"bytes"
	"flag"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
	"pgregory.net/rapid"

	"usher/protocols"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.checks", "6") // make test-harness asks for more
	m.Run()
}

// scribble does one random thing to the workspace. Much of it is refused, as a path leads nowhere.
func scribble(t *rapid.T, f *fixture, root *os.Root) (op string) {
	names := rapid.SampledFrom([]string{"a", "a", "b", ".git", "-\n\x1b\xff é"})
	paths := rapid.Map(rapid.SliceOfN(names, 1, 3), func(parts []string) string { return path.Join(parts...) })
	if existing := slices.Sorted(maps.Keys(f.picture())); len(existing) > 1 {
		paths = rapid.OneOf(paths, rapid.SampledFrom(slices.DeleteFunc(existing, func(name string) bool { return name == "." })))
	}
	name := paths.Draw(t, "path")
	content := func() []byte {
		size := rapid.SampledFrom([]int{0, 1, 1, 1, 2, 2, 9, 9, 9, chunkSize, chunkSize + 1}).Draw(t, "size")
		return bytes.Repeat([]byte{rapid.ByteRange('a', 'c').Draw(t, "byte")}, size)
	}
	_ = root.MkdirAll(path.Dir(name), 0o755)
	switch op = rapid.SampledFrom(strings.Fields("write write append mkdir remove rename rename chmod symlink link link pipe")).Draw(t, "op"); op {
	case "write", "append":
		how := map[string]int{"write": os.O_TRUNC, "append": os.O_APPEND}[op]
		if file, err := root.OpenFile(name, how|os.O_WRONLY|os.O_CREATE|unix.O_NONBLOCK, 0o644); err == nil {
			_, _ = file.Write(content())
			_ = file.Close()
		}
	case "mkdir":
		_ = root.Mkdir(name, 0o750)
	case "remove":
		_ = root.RemoveAll(name)
	case "rename":
		_ = root.Rename(paths.Draw(t, "from"), name)
	case "chmod":
		_ = root.Chmod(name, rapid.SampledFrom([]os.FileMode{0, 0o444, 0o555, 0o700, 0o755 | os.ModeSetuid, 0o777 | os.ModeSticky}).Draw(t, "mode"))
	case "symlink": // in the place of whatever is there
		_ = root.RemoveAll(name)
		_ = root.Symlink(rapid.SampledFrom([]string{f.outside, f.outside + "/a", "../outside", "../../outside/a", "b", "\xff"}).Draw(t, "target"), name)
	case "link":
		if from := paths.Draw(t, "from"); isRegular(root, from) {
			_ = root.Link(from, name)
		}
	case "pipe":
		if dir, err := root.OpenFile(path.Dir(name), unix.O_DIRECTORY, 0); err == nil {
			_ = unix.Mkfifoat(int(dir.Fd()), path.Base(name), 0o640)
			_ = dir.Close()
		}
	}
	return op
}

func isRegular(root *os.Root, name string) bool {
	info, err := root.Lstat(name)
	return err == nil && info.Mode().IsRegular()
}

func TestRollbackToAnyCommitGivesExactlyThatTree(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := newFixture(t)
		f.limits.keepCommits = rapid.SampledFrom([]int{usualLimits.keepCommits, 8}).Draw(t, "commits to keep")
		root, err := os.OpenRoot(f.Dir)
		check(t, err)
		defer root.Close()
		trees := map[int64]map[string]string{0: f.picture()}
		kept := func() []int64 {
			return slices.DeleteFunc(slices.Sorted(maps.Keys(trees)), func(id int64) bool {
				_, err := f.Find(fmt.Sprint(id))
				return err != nil && id+int64(f.limits.keepCommits) <= f.state.Last
			})
		}
		change := func(t *rapid.T) {
			for range rapid.IntRange(1, 6).Draw(t, "changes") {
				if scribble(t, f, root) == "link" { // a second name that comes and goes within one call can hide a write
					break
				}
			}
		}
		call := func(t *rapid.T) protocols.Commit {
			change(t)
			c := f.record(protocols.CommitCall)
			if c.ID != 0 {
				trees[c.ID] = f.picture()
			}
			same(t, f.picture(), trees[f.head().ID])
			return c
		}
		rollback := func(id int64) {
			before := f.picture()
			done := f.rollback(id)
			same(t, f.picture(), trees[id])
			trees[done.From], trees[done.Commit.ID] = before, trees[id]
		}
		t.Repeat(map[string]func(*rapid.T){
			"call":         func(t *rapid.T) { call(t) },
			"another call": func(t *rapid.T) { call(t) },
			"call and undo": func(t *rapid.T) {
				if before := f.picture(); call(t).ID != 0 {
					trees[f.undo().Commit.ID] = before
					same(t, f.picture(), before)
				}
			},
			"change and roll back": func(t *rapid.T) {
				change(t)
				rollback(rapid.SampledFrom(kept()).Draw(t, "commit"))
			},
			"restart": func(*rapid.T) { f.restart() },
		})
		ids := kept()
		f.limits = usualLimits
		for _, id := range ids {
			rollback(id)
			diff, err := f.Diff("0", fmt.Sprint(id), true)
			check(t, err)
			same(t, len(diff.Changes), len(trees[id])-1)
			same(t, strings.Contains(fmt.Sprint(diff), secret), false)
		}
	})
}

func FuzzManifest(f *testing.F) {
	f.Add(encodeManifest([]entry{{Name: "a", Mode: unix.S_IFLNK, Target: "b"}, {Name: "\xff", Mode: unix.S_IFDIR, Size: 300, Hash: hash{1}, Count: 2}}))
	f.Add([]byte{manifestFormat, 1, 1, 0, 0, 0, 0, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 1, 9})
	f.Fuzz(func(t *testing.T, data []byte) {
		if entries, err := decodeManifest(data); err == nil {
			again, err := decodeManifest(encodeManifest(entries))
			check(t, err)
			same(t, again, entries)
		}
	})
}
