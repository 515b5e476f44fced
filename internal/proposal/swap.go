package proposal

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"usher/internal/worldline"
	"usher/protocols"
)

func (c change) keepsFolder() bool { return is(c.Before, "folder") && is(c.After, "folder") }

// A step is one rename of a change, or the new mode of a folder that stays.
type step struct {
	index int
	out   bool
}

// steps empties folders from the inside, and then fills them from the outside. A file that is replaced is
// missing only between two renames.
func steps(changes []change) (all []step) {
	early := func(c change) bool { return c.After == nil || is(c.Before, "folder") && !c.keepsFolder() }
	for i, c := range slices.Backward(changes) {
		if early(c) {
			all = append(all, step{i, true})
		}
	}
	for i, c := range changes {
		if c.Before != nil && !early(c) && !c.keepsFolder() {
			all = append(all, step{i, true})
		}
		if c.After != nil {
			all = append(all, step{i, false})
		}
	}
	return all
}

// swap makes all of a record's changes, or none. content has the new files.
func (f *Folder) swap(r *record, content io.Reader) error {
	records, err := f.load()
	if err != nil {
		return err
	}
	if r.Number = 1; len(records) > 0 {
		r.Number = records[len(records)-1].Number + 1
	}
	r.Version, r.Time, r.Folder, r.Stage = recordVersion, time.Now(), worldline.Spell(f.path), stagePrefix+strings.ToLower(rand.Text()[:10])
	if err := cmp.Or(os.MkdirAll(f.records, 0o700), f.save(r, staging)); err != nil {
		return err
	}
	if err := f.attempt(r, content); err != nil {
		return errors.Join(err, f.settle(r))
	}
	for _, old := range records[:max(len(records)+1-keptRecords, 0)] {
		_ = f.forget(old) // the next swap tries again
	}
	if err := f.settle(r); err != nil {
		f.note("The change is made, but: %v.", err)
	}
	return nil
}

func (f *Folder) attempt(r *record, content io.Reader) error {
	if err := f.stage(r, filesOf(content)); err != nil {
		return err
	}
	if err := f.save(r, moving); err != nil {
		return err
	}
	for _, s := range steps(r.Changes) {
		err := f.take(r, s)
		if errors.Is(err, unix.EXDEV) {
			err = errors.New("it lies on another file system or subvolume than the folder, so the change cannot be made all at once; use --patch with git apply")
		}
		if err != nil {
			return fmt.Errorf("cannot change %s: %w", r.Changes[s.index].Spelled, err)
		}
	}
	if err := f.flushFolders(r); err != nil {
		return err
	}
	return f.save(r, moved)
}

func (f *Folder) take(r *record, s step) error {
	c := r.Changes[s.index]
	switch {
	case c.keepsFolder():
		return f.chmodFolder(c.path(), c.After)
	case !s.out:
		return f.move(r.fresh(s.index), c.path())
	}
	if err := f.move(c.path(), r.spent(s.index)); err != nil {
		return err
	}
	// Only now is it sure that no edit came after the plan.
	if !f.holds(r.spent(s.index), c.Before) {
		return Conflicts{c.Spelled}
	}
	return nil
}

// holds reports whether a path is that file or link, or an empty folder.
func (f *Folder) holds(name string, state *protocols.FileState) bool {
	if is(state, "folder") {
		inside, err := f.names(name)
		return err == nil && len(inside) == 0
	}
	// Not its mode, which some file systems do not keep.
	now, _ := f.observe(name)
	return is(now, state.Type) && now.Hash == state.Hash && now.Size == state.Size && now.Target == state.Target
}

// move replaces nothing. RENAME_NOREPLACE would be closer, but NFS lacks it.
func (f *Folder) move(from, to string) error {
	if err := f.beforeMove(); err != nil {
		return err
	}
	if f.has(to) {
		return unix.EEXIST
	}
	return f.at(from, func(fromDir int, fromName string) error {
		return f.at(to, func(toDir int, toName string) error { return unix.Renameat(fromDir, fromName, toDir, toName) })
	})
}

func (f *Folder) flushFolders(r *record) error {
	dirs := map[string]bool{r.Stage: true}
	for _, c := range r.Changes {
		dirs[path.Dir(c.path())] = true
	}
	for dir := range dirs {
		if file, err := f.open(dir, unix.O_DIRECTORY, 0); err == nil { // or it has gone with the change
			if err := flush(file, nil); err != nil {
				return err
			}
		}
	}
	return nil
}

// settle ends a swap wherever it has stopped: with all in place, or with all as it was. It can be cut
// short itself, and repeated.
func (f *Folder) settle(r *record) error {
	if r.Phase == moving {
		for _, s := range slices.Backward(steps(r.Changes)) {
			if err := f.retrace(r, s); err != nil {
				return fmt.Errorf("cannot put %s back, so the folder is half changed: %w; mend that, and the next apply or sync goes on", r.Changes[s.index].Spelled, err)
			}
		}
		if err := f.flushFolders(r); err != nil {
			return err
		}
		if err := f.save(r, staging); err != nil {
			return err
		}
	}
	if err := f.unstage(r); err != nil {
		return err
	}
	if r.Phase == staging {
		return f.forget(r)
	}
	return f.save(r, done)
}

// retrace takes a step back if it was taken, and spares what the person has done since.
func (f *Folder) retrace(r *record, s step) error {
	c := r.Changes[s.index]
	switch name := c.path(); {
	case c.keepsFolder():
		if now, _ := f.observe(name); same(now, c.After) {
			return f.chmodFolder(name, c.Before)
		}
	case !s.out:
		if !f.has(r.fresh(s.index)) && f.holds(name, c.After) {
			return f.move(name, r.fresh(s.index))
		}
	case f.has(r.spent(s.index)):
		if _, err := f.observe(name); f.has(name) || errors.Is(err, errNoWay) {
			name = fmt.Sprintf("%s-%d", r.Stage, s.index)
			f.note("%s has changed since, and stays. What it was before the apply is now %s.", c.Spelled, path.Join(f.path, name))
		}
		return f.move(r.spent(s.index), name)
	}
	return nil
}

// recover ends what a crash has left.
func (f *Folder) recover() error {
	records, err := f.load()
	if err != nil || len(records) == 0 {
		return err
	}
	switch last := records[len(records)-1]; {
	case last.Phase != done:
		if last.Phase == moving {
			f.note("A change of %s was cut short. Putting all back as it was.", f.path)
		}
		if err := f.settle(last); err != nil {
			return err
		}
		return f.recover()
	case last.OnTrial:
		f.note("The check of an apply to %s was cut short. Taking the apply back.", f.path)
		err = f.reverse(last, false, func() error { return nil })
		if conflicts, ok := errors.AsType[Conflicts](err); ok {
			f.note("It stays, as you have changed %v since.", conflicts)
			last.OnTrial = false
			return f.save(last, done)
		}
	}
	return err
}
