package proposal

import (
	"archive/tar"
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strconv"

	"golang.org/x/sys/unix"

	"usher/internal/worldline"
	"usher/protocols"
)

const stagePrefix = ".usher-apply-"

// fresh is where a change's new version waits, and spent where its old one goes.
func (r *record) fresh(i int) string { return fmt.Sprintf("%s/%d.new", r.Stage, i) }
func (r *record) spent(i int) string { return fmt.Sprintf("%s/%d.old", r.Stage, i) }

func permissions(state *protocols.FileState) uint32 {
	mode, _ := strconv.ParseUint(state.Mode, 8, 32) // a link has none
	return uint32(mode) & 0o777
}

// files reads a tar stream whose entries are asked for in their order.
type files struct{ *tar.Reader }

func filesOf(stream io.Reader) files {
	return files{tar.NewReader(bufio.NewReaderSize(stream, 64<<10))}
}

// copyTo writes a path's content, and fails unless that is just what the state says.
func (s files) copyTo(w io.Writer, name string, want *protocols.FileState) error {
	for {
		header, err := s.Next()
		if err != nil {
			return fmt.Errorf("its content did not come: %w", err)
		}
		if header.Name == name {
			return copyChecked(w, s, want)
		}
	}
}

var errOtherContent = errors.New("its content is not what was shown")

func copyChecked(w io.Writer, r io.Reader, want *protocols.FileState) error {
	got, err := worldline.Describe(unix.S_IFREG|permissions(want), io.TeeReader(io.LimitReader(r, int64(want.Size)), w), "")
	if err == nil && !same(got, want) {
		err = errOtherContent
	}
	return err
}

// stage makes all that is new, and keeps a copy of all that is to go.
func (f *Folder) stage(r *record, content files) error {
	if err := unix.Mkdirat(int(f.top.Fd()), r.Stage, 0o700); err != nil {
		return fmt.Errorf("cannot write to it: %w", err)
	}
	for i, c := range r.Changes {
		if c.After == nil || c.keepsFolder() {
			continue
		}
		if err := f.make(r.fresh(i), c, content); err != nil {
			return fmt.Errorf("cannot make %s: %w", c.Spelled, err)
		}
	}
	if err := flush(f.open(r.Stage, unix.O_DIRECTORY, 0)); err != nil {
		return err
	}
	return f.keepOld(r)
}

func (f *Folder) make(name string, c change, content files) error {
	switch c.After.Type {
	case "link":
		return f.at(name, func(dir int, base string) error { return unix.Symlinkat(worldline.Unspell(c.After.Target), dir, base) })
	case "folder":
		if err := f.at(name, func(dir int, base string) error { return unix.Mkdirat(dir, base, 0o700) }); err != nil {
			return err
		}
		return f.chmodFolder(name, c.After)
	}
	file, err := f.open(name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if old, err := f.stat(c.path()); err == nil {
		_ = file.Chown(int(old.Uid), int(old.Gid)) // as far as the person may
	}
	return cmp.Or(content.copyTo(file, c.path(), c.After), file.Chmod(os.FileMode(permissions(c.After))), file.Sync(), file.Close())
}

// chmodFolder leaves the set-group-ID and sticky bits as they are.
func (f *Folder) chmodFolder(name string, state *protocols.FileState) error {
	dir, err := f.open(name, unix.O_DIRECTORY, 0)
	if err != nil {
		return err
	}
	info, err := dir.Stat()
	if err == nil {
		err = dir.Chmod(info.Mode()&^os.ModePerm | os.FileMode(permissions(state)))
	}
	return cmp.Or(err, dir.Close())
}

func (f *Folder) keepOld(r *record) error {
	file, err := os.OpenFile(f.fileOf(r, "tar"), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	buffered := bufio.NewWriter(file)
	kept := tar.NewWriter(buffered)
	for _, c := range r.Changes {
		if !is(c.Before, "file") {
			continue
		}
		old, err := f.open(c.path(), unix.O_NONBLOCK, 0)
		if err == nil {
			header := tar.Header{Name: c.path(), Mode: int64(permissions(c.Before)), Size: int64(c.Before.Size), ModTime: r.Time, Format: tar.FormatPAX}
			err = cmp.Or(kept.WriteHeader(&header), copyChecked(kept, old, c.Before), old.Close())
		}
		if errors.Is(err, errOtherContent) {
			return Conflicts{c.Spelled}
		} else if err != nil {
			return fmt.Errorf("cannot keep a copy of %s: %w", c.Spelled, err)
		}
	}
	return cmp.Or(kept.Close(), buffered.Flush(), file.Sync())
}

// unstage removes the stage, which holds files, links and empty folders.
func (f *Folder) unstage(r *record) error {
	names, err := f.names(r.Stage)
	if errors.Is(err, unix.ENOENT) {
		return nil
	}
	for _, name := range append(names, "") {
		err = cmp.Or(err, f.at(path.Join(r.Stage, name), func(dir int, base string) error {
			if err := unix.Unlinkat(dir, base, 0); !errors.Is(err, unix.EISDIR) {
				return err
			}
			return unix.Unlinkat(dir, base, unix.AT_REMOVEDIR)
		}))
	}
	if err != nil {
		return fmt.Errorf("cannot remove %s: %w", path.Join(f.path, r.Stage), err)
	}
	return nil
}
