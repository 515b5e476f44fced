package proposal

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"usher/protocols"
)

// Check returns Conflicts if the folder cannot take a proposal.
func (f *Folder) Check(p protocols.Proposal) error {
	_, err := f.planFor(p)
	return err
}

func (f *Folder) planFor(p protocols.Proposal) ([]change, error) {
	changes, err := changesOf(p)
	if err != nil {
		return nil, err
	}
	return f.plan(changes, false)
}

// Apply makes all of a proposal's changes, or none. seat is the id of its seat, and content a tar stream of
// its files. If verify is not nil, it is called once they are in place, and they are taken back if it fails.
func (f *Folder) Apply(seat string, p protocols.Proposal, content io.Reader, verify func() error) error {
	changes, err := f.planFor(p)
	if err != nil {
		return err
	}
	r := &record{Seat: seat, Commit: p.Commit, Hash: p.Hash, OnTrial: verify != nil, Changes: changes}
	if err := f.swap(r, content); err != nil || verify == nil {
		return err
	}
	r.OnTrial = false
	failed := verify()
	if failed == nil {
		return f.save(r, r.Phase)
	}
	if err := f.reverse(r, true, func() error { return nil }); err != nil {
		// Not wrapped: conflicts would say that nothing has changed.
		return errors.Join(fmt.Errorf("%w, and the change is still in place, as it could not be taken back: %s", failed, err.Error()), f.save(r, r.Phase))
	}
	return fmt.Errorf("%w, so the change was taken back", failed)
}

// Undo takes back the last apply of a seat that is still in effect, or returns Conflicts. First it calls
// intent with the commit and hash of that proposal. It returns the number of paths.
func (f *Folder) Undo(seat string, intent func(commit int64, hash string) error) (int, error) {
	records, err := f.load()
	if err != nil {
		return 0, err
	}
	undone := map[int]bool{}
	for _, r := range slices.Backward(records) {
		if undone[r.Undoes] = true; r.Seat == seat && r.Undoes == 0 && !undone[r.Number] {
			return len(r.Changes), f.reverse(r, false, func() error { return intent(r.Commit, r.Hash) })
		}
	}
	return 0, protocols.Errorf(protocols.NotFound, "no apply of this seat to %s is left to take back", f.path)
}

func (f *Folder) reverse(r *record, overrule bool, intent func() error) error {
	var back []change
	left := map[string]*protocols.FileState{}
	for _, c := range r.Changes {
		back, left[c.Spelled] = append(back, change{c.Spelled, c.After, c.Before}), c.After
	}
	back, err := f.plan(back, overrule)
	if err != nil {
		return err
	}
	old, err := os.Open(f.fileOf(r, "tar"))
	if err != nil {
		return err
	}
	defer func() { _ = old.Close() }()
	if err := intent(); err != nil {
		return err
	}
	undo := &record{Seat: r.Seat, Commit: r.Commit, Hash: r.Hash, Undoes: r.Number, Changes: back}
	if err := f.swap(undo, old); err != nil {
		return err
	}
	for _, c := range back {
		if is(c.Before, "file") && !same(c.Before, left[c.Spelled]) {
			f.note("%s had changed during the check. That version is in %s.", c.Spelled, f.fileOf(undo, "tar"))
		}
	}
	return nil
}
