package worldline

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"usher/protocols"
)

// The rest of the package trusts its store: a checkout makes whatever a manifest names, perhaps as root, and
// a walk of a tree ends because a scan made it. A vetter lets in only what a scan could have written.

const (
	maxCommitID = 1 << 48
	// maxRecord is twice a commit that names six of the longest paths, with every byte escaped.
	maxRecord = 256 << 10
	// maxEntry is what an entry takes of a manifest, beside its target.
	maxEntry = 8*10 + sha256Size + unix.NAME_MAX
	// slack is for a shared tree, which may have paths of both the folder and the workspace.
	slack = 2
	// maxSound bounds a vetter's memory. Forgetting only costs time.
	maxSound   = 1 << 19
	sha256Size = uint64(len(hash{}))
)

var commitKinds = []string{
	protocols.CommitCall, protocols.CommitBetween, protocols.CommitCopy, protocols.CommitUndo, protocols.CommitRollback, protocols.CommitMerge,
	protocols.CommitFork, protocols.CommitInterrupted, protocols.CommitSync, protocols.CommitApply, protocols.CommitUnapply,
}

type vetter struct {
	*Worldline
	ctx context.Context
	// sound has the content that has passed, with the bytes of the links' targets below it.
	sound map[content]int
	// links is what is left of those for the tree at hand.
	links int
}

// content is a file's bytes, or a folder with its totals at a depth.
type content struct {
	hash                     hash
	size, bytes, count, gaps uint64
	depth                    int
}

func newVetter(ctx context.Context, w *Worldline) *vetter {
	return &vetter{Worldline: w, ctx: ctx, sound: map[content]int{}}
}

func unsound(format string, args ...any) error {
	return protocols.Errorf(protocols.BadRequest, "the archive's history is damaged: %s; export the seat again", fmt.Sprintf(format, args...))
}

// record checks a commit, and cuts its tie to a ledger that has stayed behind.
func (v *vetter) record(c *record) error {
	c.Entry, c.Tool, c.Args, c.Time = 0, "", nil, c.Time.UTC()
	data, err := json.Marshal(c)
	ids := []int64{c.ID, c.Parent, c.Of, c.Undo, c.UndoBefore}
	if err != nil || len(data) > maxRecord || slices.Min(ids) < 0 || slices.Max(ids) > maxCommitID ||
		!slices.Contains(commitKinds, c.Kind) || !branchPattern().MatchString(c.Branch) {
		return unsound("commit %d is malformed", c.ID)
	}
	trees := []entry{c.Tree, c.Before}
	if c.Shared != (entry{}) {
		trees = append(trees, c.Shared)
	}
	for _, tree := range trees {
		if err := v.tree(tree); err != nil {
			return err
		}
	}
	return nil
}

func (v *vetter) tree(top entry) error {
	if top.Mode&unix.S_IFMT != unix.S_IFDIR {
		return unsound("a workspace in it is no folder")
	}
	if top.Count > slack*v.limits.treeCount || top.Bytes > slack*v.limits.treeBytes {
		return protocols.Errorf(protocols.Limit, "the archive's history has a commit that is larger than any that a seat keeps")
	}
	v.links = slack * v.limits.linkBytes
	err := v.entry("", top, 0)
	if errors.Is(err, errDamaged) {
		return unsound("content is missing from it")
	}
	return err
}

func (v *vetter) entry(path string, e entry, depth int) error {
	if why := v.fault(e, depth); why != "" {
		return unsound("%.200s %s", spell(path), why)
	}
	key := content{e.Hash, e.Size, e.Bytes, e.Count, e.Gaps, -1}
	if e.isDir() {
		key.depth = depth
	}
	if links, ok := v.sound[key]; ok {
		return v.spend(links)
	}
	before := v.links
	if err := v.chunks(e); err != nil {
		return err
	}
	if e.isDir() {
		if err := v.folder(path, e, depth); err != nil {
			return err
		}
	}
	if len(v.sound) == maxSound {
		clear(v.sound)
	}
	v.sound[key] = before - v.links
	return v.ctx.Err()
}

// fault says what is wrong with an entry by itself, or is "".
func (v *vetter) fault(e entry, depth int) string {
	bare := entry{Name: e.Name, Mode: e.Mode}
	switch {
	case e.Mode > unix.S_IFMT|0o7777, e.Gap > gapUnreadable, e.Size == 0 && e.Hash != hash{}, strings.Contains(e.Target, "\x00"):
		return "is malformed"
	case e.Gap != 0 && e.Mode&unix.S_IFMT != 0:
		bare.Gap = e.Gap
	case e.isDir():
		if depth > v.limits.depth || e.Size > 1+e.Count*maxEntry+uint64(v.links) {
			return "is too deep or too large"
		}
		bare.Hash, bare.Size, bare.Bytes, bare.Count, bare.Gaps = e.Hash, e.Size, e.Bytes, e.Count, e.Gaps
	case e.isFile():
		if e.Size > v.limits.fileBytes {
			return "is too large"
		} else if e.Target != "" && !filepath.IsLocal(e.Target) {
			return "is a hard link that leads outside the workspace"
		}
		bare.Hash, bare.Size, bare.Target = e.Hash, e.Size, e.Target
	case e.is(unix.S_IFLNK):
		if e.Target == "" || len(e.Target) >= unix.PathMax {
			return "is a malformed link"
		}
		bare.Target = e.Target
	case !e.is(unix.S_IFIFO) && !e.is(unix.S_IFSOCK):
		return "is a device"
	}
	if e != bare {
		return "is malformed"
	}
	return ""
}

// chunks makes sure that an entry's content is all there, and is as long as it says.
func (v *vetter) chunks(e entry) error {
	has := func(h hash, want uint64) error {
		var size uint64
		if err := v.store.row("SELECT length(data) FROM objects WHERE hash = ?", []any{h[:]}, &size); err != nil || size == want {
			return err
		}
		return errDamaged
	}
	if e.Size > chunkSize {
		if err := has(e.Hash, (e.Size+chunkSize-1)/chunkSize*sha256Size); err != nil {
			return err
		}
	}
	all, err := v.store.chunks(e)
	for i, h := range all {
		if err := has(h, min(e.Size-uint64(i)*chunkSize, chunkSize)); err != nil {
			return err
		}
	}
	return err
}

// folder holds a folder to its totals before it goes down, so that the top's totals bound the walk.
func (v *vetter) folder(path string, f entry, depth int) error {
	entries, err := v.store.list(f)
	if err != nil {
		return err
	}
	var sum entry
	for i, e := range entries {
		switch {
		case e.Name == "." || !filepath.IsLocal(e.Name) || strings.ContainsAny(e.Name, "/\x00"):
			return unsound("the name %.200q in %.200s could lead outside the workspace", e.Name, spell(path))
		case len(e.Name) > unix.NAME_MAX || i > 0 && e.Name <= entries[i-1].Name || e.Count > f.Count || e.Gaps > f.Count || e.Bytes > f.Bytes:
			return unsound("%.200s is malformed", spell(path))
		}
		if err := v.spend(len(e.Target)); err != nil {
			return err
		}
		sum.add(e)
	}
	if sum.Bytes != f.Bytes || sum.Count != f.Count || sum.Gaps != f.Gaps {
		return unsound("%.200s does not hold what it says", spell(path))
	}
	for _, e := range entries {
		if err := v.entry(join(path, e.Name), e, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (v *vetter) spend(links int) error {
	if v.links -= links; v.links < 0 {
		return protocols.Errorf(protocols.Limit, "the archive's history has a commit with more links than any that a seat keeps")
	}
	return nil
}
