package seats

import (
	"context"
	"io"
	"path"
	"slices"

	"usher/internal/archive"
	"usher/internal/ledger"
	"usher/internal/worldline"
	"usher/protocols"
	"usher/seats/internal/store"
)

const maxWorkPatterns = 1000

// terms returns what the seat knows of the folder that it is a copy of, which may be nothing.
func (s *Seat) terms() worldline.Terms {
	var terms worldline.Terms
	if work := s.currentRecord().Work; work != nil {
		terms.Work = *work
	}
	terms.Excluded, _ = archive.Excluder(terms.Exclude) // SetWork has checked them
	return terms
}

func (s *Seat) errNoWork() error {
	return badRequest("this seat knows of no folder that it is a copy of; a person can name one with `usher seat sync %s --work DIR`", s.name)
}

// SetWork names the folder that the workspace is a copy of. copied says that the
// copy has just been made.
func (s *Seat) SetWork(ctx context.Context, c Caller, work protocols.Work, copied bool) error {
	if !path.IsAbs(worldline.Unspell(work.Folder)) {
		return badRequest(`"folder" must be an absolute path, not %.200q`, work.Folder)
	}
	if len(work.Exclude)+len(work.Guarded) > maxWorkPatterns {
		return protocols.Errorf(protocols.Limit, "a seat has at most %d excluded and guarded paths; use wider patterns", maxWorkPatterns)
	}
	if _, err := archive.Excluder(work.Exclude); err != nil {
		return err
	}
	if work.By = ""; c.Token != nil {
		work.By = c.Actor()
	}
	ctx, done, err := s.begin(ctx)
	if err != nil {
		return err
	}
	defer done()
	if err := s.manager.record(ctx, s.personEntry(c, ledger.KindHistory, struct {
		Event string `json:"event"`
		Seat  string `json:"seat"`
		protocols.Work
	}{"work", s.name, work})); err != nil {
		return err
	}
	if copied {
		if err := s.history.Copied(); err != nil {
			return err
		}
	}
	return s.update(func(r *store.Record) { r.Work = &work })
}

// inheritWork lets a fork propose to the folder of its source.
func (s *Seat) inheritWork(source *Seat, at string) error {
	work := source.currentRecord().Work
	if work == nil {
		return nil
	}
	if err := source.history.ShareWith(at, s.history); err != nil {
		return err
	}
	return s.update(func(r *store.Record) { r.Work = work })
}

// Sync brings the folder's changes into the workspace, from a tar stream of all of
// it. It waits for a running act or sh.
func (s *Seat) Sync(ctx context.Context, c Caller, prefer string, folder io.Reader) (done protocols.Sync, err error) {
	if !slices.Contains([]string{"", protocols.PreferFolder, protocols.PreferSeat}, prefer) {
		return done, badRequest("prefer is folder or seat, not %.40q", prefer)
	}
	if s.terms().Folder == "" {
		return done, s.errNoWork()
	}
	ctx, end, err := s.beginFileWork(ctx)
	if err != nil {
		return done, err
	}
	defer end()
	new(keeping).catchUp(s)
	done, err = s.history.Sync(folder, s.terms(), prefer, func() (int64, error) {
		return s.manager.recordSeq(ctx, s.personEntry(c, ledger.KindHistory, map[string]string{"event": "sync", "seat": s.name, "prefer": prefer}))
	})
	if err == nil && done.BroughtCount > 0 {
		s.notices.add(notice{line: "brought their own changes into /workspace. Programs that are open may still show the old files."})
	}
	return done, err
}

// RecordCheck notes whether the folder was untouched during a run.
func (s *Seat) RecordCheck(ctx context.Context, c Caller, check protocols.FolderCheck) error {
	c.Run, check.Run = check.Run, ""
	return s.manager.record(ctx, entry(s.id, c, ledger.KindFolder, struct {
		Seat string `json:"seat"`
		protocols.FolderCheck
	}{s.name, check}))
}
