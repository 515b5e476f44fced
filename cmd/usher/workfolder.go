package main

import (
	"context"
	"errors"
	"path/filepath"
	"reflect"
	"slices"

	"usher/client"
	"usher/internal/home"
	"usher/internal/proposal"
	"usher/internal/worldline"
	"usher/protocols"
)

// workFolder is the open folder that a seat is a copy of.
type workFolder struct {
	*proposal.Folder
	seat *client.Seat
	info protocols.Seat
	// work is what the daemon is to know of it, and info.Work what it does.
	work protocols.Work
}

// openWork opens a seat's folder, or dir as its new one.
func (a *app) openWork(ctx context.Context, seat *client.Seat, dir string) (*workFolder, error) {
	info, err := seat.Info(ctx)
	if err != nil {
		return nil, err
	}
	w := &workFolder{seat: seat, info: info}
	if info.Work != nil {
		w.work = *info.Work
	}
	if dir != "" {
		if w.work.Folder, err = spellFolder(dir); err != nil {
			return nil, err
		}
		if err := a.claimFolder(ctx, &w.work); err != nil {
			return nil, err
		}
	}
	if w.work.Folder == "" {
		return nil, protocols.Errorf(protocols.BadRequest, "the seat %s does not know which folder it is a copy of; name that once, with --work DIR", info.Name)
	}
	if err := checkClaim(info.Name, w.work); err != nil {
		return nil, err
	}
	w.Folder, err = a.openFolder(ctx, worldline.Unspell(w.work.Folder))
	return w, err
}

func (a *app) openFolder(ctx context.Context, path string) (*proposal.Folder, error) {
	state, err := home.Find()
	if err != nil {
		return nil, err
	}
	return proposal.Open(ctx, path, string(state), a.note)
}

// spellFolder returns a folder of the person's as the daemon knows it.
func spellFolder(dir string) (string, error) {
	folder, entry, err := locate(dir)
	if err != nil || entry != "." {
		return "", exitWith(statusUsage, protocols.Errorf(protocols.NotFound, "--work needs a folder, and %s is none", dir))
	}
	_, err = stateExclusion(folder)
	return worldline.Spell(folder), err
}

// exclude returns all the patterns that keep something out of the copy.
func (w *workFolder) exclude() ([]string, error) {
	state, err := stateExclusion(w.Path())
	return slices.Concat(w.work.Exclude, state), err
}

// guard adds the paths that some changes must leave out, as git or Usher would obey them.
func (w *workFolder) guard(ctx context.Context, changes []protocols.FileChange) error {
	state, err := home.Find()
	if err != nil {
		return err
	}
	own := []string{string(state)}
	if config := home.ConfigPath(); config != "" {
		own = append(own, filepath.Dir(config), config)
	}
	guarded, err := w.Guarded(ctx, changes, own...)
	w.work.Guarded = slices.Compact(slices.Sorted(slices.Values(slices.Concat(w.work.Guarded, guarded))))
	return err
}

// tell gives the daemon what it does not know yet, and reports whether there was any.
func (w *workFolder) tell(ctx context.Context) (bool, error) {
	if reflect.DeepEqual(w.info.Work, &w.work) {
		return false, nil
	}
	w.info.Work = new(w.work)
	return true, w.seat.SetWork(ctx, w.work, false)
}

// review returns a proposal once the daemon knows all that it must leave out.
func (w *workFolder) review(ctx context.Context, o client.ProposalOptions) (p protocols.Proposal, err error) {
	if _, err = w.tell(ctx); err != nil {
		return p, err
	}
	for news := true; news && err == nil; {
		if p, err = w.seat.Proposal(ctx, o); err != nil {
			return p, err
		}
		if err = w.guard(ctx, p.Changes); err == nil {
			news, err = w.tell(ctx)
		}
	}
	if err != nil {
		return p, err
	}
	return p, w.checkGuarded(p)
}

// checkGuarded does not take the daemon's word that it has left those paths out, as it may be far away.
func (w *workFolder) checkGuarded(p protocols.Proposal) error {
	for _, c := range p.Changes {
		if worldline.Guards(w.work.Guarded, worldline.Unspell(c.Path), c.After != nil && c.After.Type == "link") {
			return protocols.Errorf(protocols.Denied,
				"nothing was changed, as the daemon proposes %.300s, from which git or Usher takes hooks or settings; it was told to leave that out", c.Path)
		}
	}
	return nil
}

// proposalToRead is review for a proposal that is not about to be applied, and so needs no folder.
func (a *app) proposalToRead(ctx context.Context, seat *client.Seat, o client.ProposalOptions) (protocols.Proposal, error) {
	p, err := seat.Proposal(ctx, o)
	if err != nil || p.Folder == "" || !isFolder(worldline.Unspell(p.Folder)) {
		return p, err
	}
	w, err := a.openWork(ctx, seat, "")
	if errors.Is(err, errForeignFolder) {
		return p, nil
	} else if err != nil {
		return p, err
	}
	defer w.Close()
	return w.review(ctx, o)
}
