package eval

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"usher/internal/steps"
	"usher/protocols"
)

// maxFolder is the most bytes that a folder of a task may hold.
const maxFolder = 256 << 20

// loader reads a suite. All of it is kept in memory, so that an edit cannot change an evaluation under way.
type loader struct {
	disk        fs.FS
	root, shown string
	// folders has those that were packed, as tasks may share one.
	folders map[string]folder
}

type folder struct {
	tar []byte
	sum [sha256.Size]byte
}

// Load reads and checks the task at root in disk, or if that is a folder, each of its
// NAME.toml and NAME/task.toml. shown is what a person calls root. The error has a
// line for each task that is wrong.
func Load(disk fs.FS, root, shown string) ([]*Task, error) {
	l := &loader{disk: disk, root: root, shown: shown, folders: map[string]folder{}}
	paths, err := l.find()
	if err != nil {
		return nil, err
	}
	var tasks []*Task
	var faults []error
	for _, file := range paths {
		task, err := l.load(file, paths)
		if err == nil && slices.ContainsFunc(tasks, func(t *Task) bool { return t.Name == task.Name }) {
			err = fmt.Errorf("%s, line 1: another task is named %q too; rename its file or folder", l.show(file), task.Name)
		}
		if faults = append(faults, err); err == nil {
			tasks = append(tasks, task)
		}
	}
	return tasks, errors.Join(faults...)
}

const folderTask = "task.toml"

func (l *loader) find() (paths []string, err error) {
	if info, err := fs.Stat(l.disk, l.root); err != nil {
		return nil, fmt.Errorf("cannot read the suite %s: %w; name a task's file, or a folder of tasks", l.shown, cause(err))
	} else if !info.IsDir() {
		return []string{l.root}, nil
	}
	entries, err := fs.ReadDir(l.disk, l.root)
	if err != nil {
		return nil, fmt.Errorf("cannot read the suite %s: %w", l.shown, cause(err))
	}
	for _, entry := range entries {
		name := path.Join(l.root, entry.Name())
		if strings.HasPrefix(entry.Name(), ".") {
			continue
		} else if !strings.EqualFold(path.Ext(name), ".toml") {
			name = path.Join(name, folderTask)
		}
		if _, err := fs.Lstat(l.disk, name); err == nil || errors.Is(err, fs.ErrPermission) {
			paths = append(paths, name)
		}
	}
	if len(paths) == 0 {
		return nil, fmt.Errorf("%s has no tasks; each is a file NAME.toml or NAME/%s, as `usher eval --help` shows", l.shown, folderTask)
	}
	return paths, nil
}

// cause is an error without its path, which is not the one that a person knows.
func cause(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return failure.Err
	}
	return err
}

// show returns a path as the person would write it.
func (l *loader) show(name string) string {
	shown, root := l.shown, l.root
	for ; root != "." && !within(name, root); root = path.Dir(root) {
		shown += "/.."
	}
	return path.Join(shown, strings.TrimPrefix("/"+name, path.Clean("/"+root)))
}

func within(name, dir string) bool { return dir == "." || strings.HasPrefix(name+"/", dir+"/") }

func isBelow(name string) bool { return fs.ValidPath(path.Clean(name)) && path.Clean(name) != "." }

func (l *loader) read(name string, limit int64) ([]byte, error) {
	if info, err := fs.Stat(l.disk, name); err != nil {
		return nil, cause(err)
	} else if !info.Mode().IsRegular() {
		return nil, errors.New("it is no plain file")
	} else if info.Size() > limit {
		return nil, fmt.Errorf("it has over %d MiB", limit>>20)
	}
	data, err := fs.ReadFile(l.disk, name)
	return steps.Text(data), cause(err)
}

func (l *loader) load(file string, all []string) (*Task, error) {
	text, err := l.read(file, maxTaskFile)
	if err != nil {
		return nil, fmt.Errorf("cannot read the task %s: %w", l.show(file), err)
	}
	f, err := parseTask(l.show(file), string(text))
	if err != nil {
		return nil, err
	}
	if f.Name = strings.TrimSuffix(path.Base(file), path.Ext(file)); path.Base(file) == folderTask {
		f.Name = path.Base(path.Dir(file))
	}
	beside := func(name string) string {
		if path.IsAbs(name) {
			return path.Join(".", name)
		}
		return path.Join(path.Dir(file), name)
	}
	private := slices.Clone(all)
	var start, expected folder
	if f.solutionPath != "" {
		private = append(private, beside(f.solutionPath))
		if f.solution, err = l.read(beside(f.solutionPath), steps.MaxFile); err != nil {
			return nil, f.fault("solution", "cannot read %s: %v; name a file for usher play, from the task's folder", f.solutionPath, err)
		}
		if err := f.checkSolution(l.show(beside(f.solutionPath))); err != nil {
			return nil, err
		}
	}
	if f.checkPath != "" {
		private = append(private, beside(f.checkPath))
		if expected, err = l.pack(beside(f.checkPath)); err != nil {
			return nil, f.fault("check.files", "cannot read %s: %v; name a folder, from the task's own", f.checkPath, err)
		}
	}
	if f.filesPath != "" {
		if i := slices.IndexFunc(private, func(name string) bool { return l.holds(beside(f.filesPath), name) }); i >= 0 {
			return nil, f.fault("files", "the starting files hold %s, which the agent must not read; give them a folder of their own", l.show(private[i]))
		}
		if start, err = l.pack(beside(f.filesPath)); err != nil {
			return nil, f.fault("files", "cannot read %s: %v; name a folder, from the task's own", f.filesPath, err)
		}
	}
	f.files, f.check.files = start.tar, expected.tar
	f.digest = digest(string(text), start.sum, expected.sum)
	return &f.Task, nil
}

// checkSolution reads it as the first trial will.
func (f *taskFile) checkSolution(shown string) error {
	text := string(f.solution)
	if len(f.seeds) > 0 {
		text = seeded(text, &f.seeds[0])
	} else if strings.Contains(text, seedMark) {
		return f.fault("solution", "%s in %s has no value; add a line like seeds = %s", seedMark, f.solutionPath, f.fields()["seeds"].example)
	}
	_, err := steps.Parse(shown, []byte(text))
	if refusal, ok := errors.AsType[*protocols.Error](err); ok {
		return errors.New(refusal.Message)
	}
	return err
}

func digest(parts ...any) string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%#v", parts)))
}

// holds reports whether a folder has name in it, by any path.
func (l *loader) holds(dir, name string) bool {
	outer, err := fs.Stat(l.disk, dir)
	for at := name; err == nil && at != "." && at != ".."; at = path.Dir(at) {
		if info, err := fs.Stat(l.disk, at); err == nil && os.SameFile(outer, info) {
			return true
		}
	}
	return within(name, dir)
}

// pack keeps no times or owners, and of a mode only whether it executes, so that a
// suite is the same in any checkout and inside the binary.
func (l *loader) pack(dir string) (folder, error) {
	if packed, ok := l.folders[dir]; ok {
		return packed, nil
	}
	var data bytes.Buffer
	w := tar.NewWriter(&data)
	err := fs.WalkDir(l.disk, dir, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return cause(err)
		case name == dir && !entry.IsDir():
			return errors.New("it is a file")
		case name == dir:
			return nil
		}
		return l.packEntry(w, name, strings.TrimPrefix(name, dir+"/"), entry, maxFolder-int64(data.Len()))
	})
	if err = errors.Join(err, w.Close()); err != nil {
		return folder{}, err
	}
	l.folders[dir] = folder{tar: data.Bytes(), sum: sha256.Sum256(data.Bytes())}
	return l.folders[dir], nil
}

func (l *loader) packEntry(w *tar.Writer, name, as string, entry fs.DirEntry, room int64) error {
	info, err := entry.Info()
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return w.WriteHeader(&tar.Header{Name: as, Typeflag: tar.TypeDir, Mode: 0o755, ModTime: fileTime})
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := fs.ReadLink(l.disk, name)
		return errors.Join(err, w.WriteHeader(&tar.Header{Name: as, Typeflag: tar.TypeSymlink, Linkname: target, ModTime: fileTime}))
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is no plain file", as)
	case info.Size() > room:
		return fmt.Errorf("it has over %d MiB", maxFolder>>20)
	}
	file, err := l.disk.Open(name)
	if err != nil {
		return fmt.Errorf("%s: %w", as, cause(err))
	}
	defer func() { _ = file.Close() }()
	if err := w.WriteHeader(&tar.Header{Name: as, Size: info.Size(), Mode: 0o644 | int64(info.Mode()&0o111), ModTime: fileTime}); err != nil {
		return err
	}
	_, err = io.Copy(w, file)
	return err
}

// fileTime is that of every starting file.
var fileTime = time.Date(2026, time.January, 1, 12, 0, 0, 0, time.UTC)
