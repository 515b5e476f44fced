package proposal

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"usher/internal/lazy"
	"usher/internal/worldline"
	"usher/protocols"
)

// A Survey is how a folder was at one time.
type Survey struct {
	taken time.Time
	files map[string]sighting
	// commit is git's HEAD, and staged has its index by path.
	commit string
	staged map[string]string
}

type sighting struct {
	// state is nil for what cannot be read.
	state *protocols.FileState
	stat  unix.Stat_t
}

func (s sighting) untouched(since sighting) bool {
	return s.stat.Ino == since.stat.Ino && s.stat.Ctim == since.stat.Ctim && s.stat.Size == since.stat.Size
}

var (
	inGit = lazy.Regexp(`(^|/)\.git/`)
	// obeyed is the part of a .git that a survey covers. The rest changes with each fetch or status.
	obeyed = lazy.Regexp(`(^|/)\.git/(HEAD|config|hooks)(/|$)`)
)

// Survey hashes all of the folder but what is excluded, and the files that this program's output goes to.
// An earlier survey, if there is one, spares it from reading what has not been touched since.
func (f *Folder) Survey(ctx context.Context, excluded func(path string, isDir bool) bool, earlier *Survey) (*Survey, error) {
	s := &Survey{taken: time.Now(), files: map[string]sighting{}, staged: map[string]string{}}
	var output [2]unix.Stat_t
	_, _ = unix.Fstat(1, &output[0]), unix.Fstat(2, &output[1]) // either may be closed
	var visit func(dir string)
	visit = func(dir string) {
		names, _ := f.names(dir) // the folder itself has been noted
		for _, name := range names {
			name = path.Join(dir, name)
			st, err := f.stat(name)
			isDir := st.Mode&unix.S_IFMT == unix.S_IFDIR
			isOutput := slices.ContainsFunc(output[:], func(o unix.Stat_t) bool { return o.Ino == st.Ino && o.Dev == st.Dev })
			if err != nil || ctx.Err() != nil || isOutput || excluded(name, isDir) || inGit().MatchString(name) && !obeyed().MatchString(name) {
				continue
			}
			now := sighting{stat: st}
			if now.state = earlier.stillHas(name, now); now.state == nil {
				now.state, _ = f.observe(name)
			}
			if s.files[name] = now; isDir {
				visit(name)
			}
		}
	}
	visit(".")
	index, err := git(ctx, f.path, "ls-files", "--stage", "-z")
	if err != nil {
		return nil, err
	}
	for line := range strings.SplitSeq(index, "\x00") {
		if about, name, ok := strings.Cut(line, "\t"); ok {
			s.staged[name] += about
		}
	}
	s.commit, err = git(ctx, f.path, "rev-parse", "--quiet", "--verify", "HEAD")
	return s, err
}

// stillHas returns a path's state if that is sure to hold. The clock that stamps files may tick only every 2 s.
func (s *Survey) stillHas(name string, now sighting) *protocols.FileState {
	if s == nil || !now.untouched(s.files[name]) || now.stat.Ctim.Nano() > s.taken.Add(-2*time.Second).UnixNano() {
		return nil
	}
	return s.files[name].state
}

func (s *Survey) sum() protocols.FolderState {
	tracked, untracked := sha256.New(), sha256.New()
	for _, name := range slices.Sorted(maps.Keys(s.staged)) {
		_, _ = fmt.Fprintf(tracked, "%q %s\n", name, s.staged[name])
	}
	for _, name := range slices.Sorted(maps.Keys(s.files)) {
		sum, file := untracked, s.files[name]
		if s.staged[name] != "" {
			sum = tracked
		}
		_, _ = fmt.Fprintf(sum, "%q %o %v\n", name, file.stat.Mode, file.state)
	}
	return protocols.FolderState{Commit: s.commit, Tracked: hex.EncodeToString(tracked.Sum(nil)), Untracked: hex.EncodeToString(untracked.Sum(nil)), Paths: len(s.files)}
}

// Compare names what differs between two surveys, other than by the applies in between.
func (f *Folder) Compare(before, after *Survey) (protocols.FolderCheck, error) {
	const maxNamed = 100
	check := protocols.FolderCheck{Folder: worldline.Spell(f.path), Before: before.sum(), After: after.sum()}
	records, err := f.load()
	applied := map[string]*protocols.FileState{}
	for _, r := range slices.DeleteFunc(records, func(r *record) bool { return r.Time.Before(before.taken) }) {
		for _, c := range r.Changes {
			applied[c.path()] = c.After
		}
	}
	differs := func(name, what string) {
		if check.DifferenceCount++; len(check.Differences) < maxNamed {
			check.Differences = append(check.Differences, protocols.Difference{Path: worldline.Spell(name), What: what})
		}
	}
	if before.commit != after.commit {
		differs("HEAD", fmt.Sprintf("moved from commit %.12q to %.12q", before.commit, after.commit))
	}
	for _, name := range keysOf(before.files, after.files) {
		a, was := before.files[name]
		b, is := after.files[name]
		switch state, ok := applied[name]; {
		case a.stat.Mode == b.stat.Mode && same(a.state, b.state) && (a.state != nil || b.untouched(a)):
		case ok && same(state, b.state):
			check.Applied++
		case !was:
			differs(name, "added")
		case !is:
			differs(name, "removed")
		default:
			differs(name, "changed")
		}
	}
	for _, name := range keysOf(before.staged, after.staged) {
		if before.staged[name] != after.staged[name] {
			differs(name, "staged")
		}
	}
	check.Untouched = check.DifferenceCount == 0 && err == nil
	return check, err
}

func keysOf[V any](a, b map[string]V) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}
