package ledger

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"usher/internal/sqlite"
)

// SQLite writes through descriptors that it opened long ago, and would go on reporting success after the
// files were removed, replaced or made read-only. So the writer looks at them before each commit.

// files are the database, its WAL and the WAL's index; nil where one is missing.
type files [3]os.FileInfo

const dbFile, walFile, shmFile = 0, 1, 2

var suffixes = [...]string{dbFile: "", walFile: "-wal", shmFile: "-shm"}

func statFiles(path string) (f files) {
	for i, suffix := range suffixes {
		f[i], _ = os.Stat(path + suffix)
	}
	return f
}

// touch takes note of the writer's own changes to the database.
func (f *files) touch(path string) {
	if info, err := os.Stat(path); err == nil && os.SameFile(info, f[dbFile]) {
		f[dbFile] = info
	}
}

func (f files) same(other files, i int) bool { return os.SameFile(f[i], other[i]) }

func (f files) writable(path string) error {
	for i, info := range f {
		if info == nil {
			continue
		}
		name := path + suffixes[i]
		if info.Mode()&0o200 == 0 { // which binds root, too
			return fmt.Errorf("%s is read-only; chmod u+w cures that", info.Name())
		}
		if err := unix.Access(name, unix.W_OK); err != nil {
			return fmt.Errorf("%s is immutable, another user's or on a read-only disk: %w", info.Name(), err)
		}
	}
	return nil
}

// follow makes sure that the writer's connection is to the files that are at the path now, and that those
// are this ledger and may be written.
func (s *store) follow() error {
	now, err := s.allowed()
	if err != nil {
		return err
	}
	was, db := s.files, now[dbFile]
	moved := !now.same(was, dbFile)
	if moved || !now.same(was, walFile) && db.Size() > 0 {
		// The file and its WAL have been parted. Make the file whole by itself, wherever it is.
		s.checkpoint("PASSIVE")
	}
	if db == nil {
		return errors.New("it is gone; put it back, or restart the daemon to begin a new one")
	}
	if moved || !db.ModTime().Equal(was[dbFile].ModTime()) || db.Size() != was[dbFile].Size() {
		if err := s.probe(moved && (now.same(was, walFile) || now[walFile] == nil)); err != nil {
			return fmt.Errorf("it was replaced (%w); put it back, or restart the daemon to go on with this one", err)
		}
	} else if now.same(was, walFile) && now.same(was, shmFile) && !s.readOnly && s.writer != nil {
		return nil
	}
	return s.reopen()
}

// allowed returns the files as they are now, if they may be written.
func (s *store) allowed() (files, error) {
	now := statFiles(s.path)
	if db := now[dbFile]; db != nil && db.Mode()&0o200 == 0 {
		s.readOnly = true
	} else if db != nil && s.readOnly {
		// SQLite has copied the read-only mode to the other two, and will not copy the cure.
		_ = os.Chmod(s.path+suffixes[walFile], db.Mode())
		_ = os.Chmod(s.path+suffixes[shmFile], db.Mode())
		now = statFiles(s.path)
	}
	return now, now.writable(s.path)
}

// checkpoint moves the WAL into the file, as far as readers allow.
func (s *store) checkpoint(mode string) {
	if s.writer != nil {
		_, _ = s.writer.Exec("PRAGMA wal_checkpoint(" + mode + ")")
	}
}

// probe checks that the file at the path has our newest entry. It is read bare when the WAL beside it is
// not its own, which would otherwise be played into it.
func (s *store) probe(bare bool) error {
	open := sqlite.Reader
	if bare {
		open = sqlite.Bare
	}
	db, err := open(s.path)
	if err != nil {
		return err
	}
	defer func() { _ = db.Close() }()
	_, err = headFrom(db, *s.last.Load())
	return err
}

func (s *store) reopen() error {
	s.checkpoint("TRUNCATE") // what is left in this WAL would be played into a replaced file
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = s.close() // the files that it had open no longer matter
	if err := s.open(); err != nil {
		return err
	}
	_, err := readHead(s.writer) // the first read makes the WAL
	s.files = statFiles(s.path)
	return err
}
