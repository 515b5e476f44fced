package proposal

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"usher/internal/gitpath"
	"usher/internal/worldline"
	"usher/protocols"
)

// A change is one path of a swap. It has no Before if it is added, and no After if it is removed.
type change struct {
	Spelled string               `json:"path"`
	Before  *protocols.FileState `json:"before,omitempty"`
	After   *protocols.FileState `json:"after,omitempty"`
}

func (c change) path() string { return worldline.Unspell(c.Spelled) }

// changesOf checks again what the daemon has checked: it may be another user's, or far away.
func changesOf(p protocols.Proposal) (changes []change, err error) {
	if p.Hash != worldline.HashOf(p) {
		return nil, protocols.Errorf(protocols.Denied, "nothing was changed, as the daemon has sent other changes than the proposal's hash stands for; do not trust that daemon")
	}
	for _, shown := range p.Changes {
		c := change{shown.Path, shown.Before, shown.After}
		name := c.path()
		if name == "." || !fs.ValidPath(strings.ToValidUTF8(name, "_")) || slices.ContainsFunc(strings.Split(name, "/"), gitpath.Reserved) {
			return nil, protocols.Errorf(protocols.Denied, "nothing was changed, as no proposal may touch %.300s", c.Spelled)
		}
		changes = append(changes, c)
	}
	return changes, nil
}

// Conflicts are paths that are neither as a change expects them nor as it would leave them.
type Conflicts []string

func (c Conflicts) Error() string {
	const named = 20
	if len(c) > named {
		return fmt.Sprintf("%s and %d more", strings.Join(c[:named], ", "), len(c)-named)
	}
	return strings.Join(c, ", ")
}

// plan returns the changes that are yet to be made, or Conflicts. With overrule, a file or link that has
// changed is replaced all the same.
func (f *Folder) plan(changes []change, overrule bool) (todo []change, err error) {
	var conflicts Conflicts
	listed, made := map[string]bool{}, map[string]bool{}
	for _, c := range changes {
		name := c.path()
		listed[name] = true
		var now *protocols.FileState
		if err = nil; !made[path.Dir(name)] {
			now, err = f.observe(name)
		}
		switch {
		case errors.Is(err, errNoWay):
			if gone := errors.Is(err, fs.ErrNotExist) || listed[path.Dir(name)]; c.After != nil || !gone {
				conflicts = append(conflicts, c.Spelled)
			}
		case err != nil:
			return nil, fmt.Errorf("cannot read %s: %w", c.Spelled, err)
		case same(now, c.After), is(now, "folder") && is(c.After, "folder") && !is(c.Before, "folder"):
		case same(now, c.Before), is(now, "folder") && is(c.Before, "folder") && !is(c.After, "folder"),
			overrule && (now == nil || is(now, "file") || is(now, "link")):
			c.Before, made[name] = now, is(c.After, "folder") && !is(now, "folder")
			todo = append(todo, c)
		default:
			conflicts = append(conflicts, c.Spelled)
		}
	}
	if len(conflicts) > 0 {
		return nil, conflicts
	}
	return f.spareFullFolders(todo)
}

// spareFullFolders keeps a folder that holds more than is being removed from it.
func (f *Folder) spareFullFolders(changes []change) (todo []change, err error) {
	var conflicts Conflicts
	removed := map[string]bool{}
	for _, c := range slices.Backward(changes) {
		name := c.path()
		var inside []string
		if is(c.Before, "folder") && !is(c.After, "folder") {
			if inside, err = f.names(name); err != nil {
				return nil, fmt.Errorf("cannot read %s: %w", c.Spelled, err)
			}
		}
		if !slices.ContainsFunc(inside, func(entry string) bool { return !removed[name+"/"+entry] }) {
			removed[name], todo = c.After == nil, append(todo, c)
		} else if c.After != nil {
			conflicts = append(conflicts, c.Spelled)
		}
	}
	if slices.Reverse(todo); len(conflicts) > 0 {
		return nil, conflicts
	}
	return todo, nil
}
