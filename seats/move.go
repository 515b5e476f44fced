package seats

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"slices"

	"usher/internal/ledger"
	"usher/internal/memory"
	"usher/internal/worldline"
	"usher/protocols"
	"usher/seats/internal/seatfile"
	"usher/seats/internal/store"
)

// defaultMaxImport has room for a full history, and for a $HOME that is several times as large.
const defaultMaxImport = 32 << 30

// Archive returns the stream in which the seat moves to another host. It waits for a running act or sh, and
// later ones wait until the stream is read or closed. leftOut hears of all that it lacks, before its end.
func (s *Seat) Archive(ctx context.Context, c Caller, leftOut func(path, why string)) (io.ReadCloser, error) {
	ctx, end, err := s.beginFileWork(ctx)
	if err != nil {
		return nil, err
	}
	m := s.manager
	new(keeping).catchUp(s)
	source := seatfile.Source{Header: s.header(), Home: m.store.Home(s.id), History: s.history, Skipped: leftOut}
	if source.Notes, err = m.memory.Dump(ctx, s.shelf()); err == nil {
		err = m.record(ctx, s.personEntry(c, ledger.KindSeat, map[string]any{"event": "export", "seat": s.name}))
	}
	if err != nil {
		end()
		return nil, err
	}
	// Through a pipe, a reader that has stalled cannot keep the seat from being removed.
	reader, writer := io.Pipe()
	context.AfterFunc(ctx, func() { _ = writer.CloseWithError(ctx.Err()) })
	go func() {
		defer end()
		_, err := seatfile.Write(writer, source)
		_ = writer.CloseWithError(err)
	}()
	return reader, nil
}

func (s *Seat) header() seatfile.Header {
	r := s.currentRecord()
	h := seatfile.NewHeader(r.Spec)
	h.Refs, h.LeftBehind.Wakes = uint32(r.Refs), len(s.manager.options.Wakes.List(s.owner, s.id))
	h.LeftBehind.Packages = r.Packages
	if r.Work != nil {
		h.LeftBehind.Work = r.Work.Folder
	}
	for _, secret := range s.vault.List() {
		h.LeftBehind.Secrets = append(h.LeftBehind.Secrets, secret.Name)
	}
	return h
}

// Restore makes a seat from an archive. What spec asks for beats the archive's settings, and if bare, it is all
// that the seat gets. Both pass the checks of Create. The seat appears whole, or not at all.
func (m *Manager) Restore(ctx context.Context, c Caller, spec protocols.SeatRequest, bare bool, stream io.Reader) (done protocols.Imported, err error) {
	in, err := seatfile.Open(ctx, stream, string(m.store), cmp.Or(m.options.MaxImport, defaultMaxImport))
	if err != nil {
		return done, err
	}
	if spec.Name = cmp.Or(spec.Name, in.Name); !bare {
		spec = in.Settings.Under(spec)
	}
	_, err = m.systems.Pin(spec.Image)
	if refusal, ok := errors.AsType[*protocols.Error](err); ok {
		return done, protocols.Errorf(refusal.Code, "the seat needs an image, and no archive holds one: %s. Or give it another system, as with --image host", refusal.Message)
	}
	r, err := m.newRecord(c, spec)
	if refusal, ok := errors.AsType[*protocols.Error](err); ok && !bare {
		return done, protocols.Errorf(refusal.Code, "%s. If that is the archive's wish, --no-settings imports it without its settings", refusal.Message)
	} else if err != nil {
		return done, err
	}
	r.Refs = int(in.Refs)
	m.changing.Lock()
	if err = m.checkUnused(c, spec.Name); err == nil && os.Geteuid() == 0 {
		r.UID = store.NewUID(m.usesUID)
	}
	m.changing.Unlock()
	if err != nil {
		return done, err
	}
	defer func() { _ = m.store.Delete(r.ID) }() // what is still staged; the next start tries again
	contents, err := m.stage(ctx, r, in)
	if err != nil {
		return done, err
	}
	done = protocols.Imported{
		Files: contents.Files, Bytes: contents.Bytes, Commits: contents.Commits, Notes: contents.Notes.Len(),
		Env: slices.Sorted(maps.Keys(r.Spec.Env)), LeftBehind: in.LeftBehind,
	}
	done.Seat, err = m.unstage(ctx, c, r, contents.Notes)
	return done, err
}

// checkUnused is checkVacant for a seat that brings its own files. It needs m.changing.
func (m *Manager) checkUnused(c Caller, name string) error {
	if _, kept := m.kept[seatKey{c.UID, name}]; kept && c.Sees(name) {
		return badRequest("an earlier seat %s left its files; choose another name, or delete them with `usher seat rm --purge %[1]s`", name)
	}
	return m.checkVacant(c, name)
}

func (m *Manager) stage(ctx context.Context, r store.Record, in *seatfile.Reader) (contents seatfile.Contents, err error) {
	staged, err := m.store.Stage(r)
	if err != nil {
		return contents, err
	}
	history := worldline.Options{Dir: m.store.Workspace(staged), File: m.store.History(staged), UID: r.UID}
	if contents, err = in.Unpack(ctx, seatfile.Target{Home: m.store.Home(staged), History: history}); err != nil {
		return contents, err
	}
	return contents, m.store.Sync(staged) // the seat's old self may be purged next
}

func (m *Manager) unstage(ctx context.Context, c Caller, r store.Record, notes memory.Dump) (protocols.Seat, error) {
	m.changing.Lock()
	defer m.changing.Unlock()
	if err := m.checkUnused(c, r.Spec.Name); err != nil {
		return protocols.Seat{}, err
	}
	if r.UID != 0 && m.usesUID(r.UID) {
		return protocols.Seat{}, protocols.Errorf(protocols.Interrupted, "a new seat has drawn the same UID meanwhile; import the archive again")
	}
	return m.establish(ctx, c, r, "import", func(r store.Record) error {
		// The notes lie elsewhere. Until they are in, it is as half a fork, which the next start deletes with them.
		shelf, half := memory.Shelf{Owner: r.Owner, Seat: r.Spec.Name}, r
		half.Forking = true
		err := m.store.Unstage(half)
		if err == nil {
			err = m.memory.Restore(shelf, notes)
		}
		if err == nil {
			err = m.store.Save(r)
		}
		if err != nil {
			return errors.Join(err, m.memory.Purge(shelf), m.store.Doom(r.ID))
		}
		return nil
	})
}
