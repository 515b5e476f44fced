// Package filewatch waits for a file to change, from inside a seat's sandbox. So it
// sees what the seat sees, mounts included, and the daemon follows no path of a seat's.
package filewatch

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/fsnotify/fsnotify"
)

// Verb is the first argument that makes this executable the watcher. A path and a mark
// follow. It prints the path's mark once that is another, which for "" is at once.
const Verb = "usher-watch"

// Missing is the mark of a path at which there is nothing.
const Missing = "missing"

// Refused is the exit status of a watcher that has printed why it cannot watch.
const Refused = 121

const (
	maxEntries = 10_000
	// A file has changed once it has been left alone for quiet, or has been changing for patience.
	quiet    = time.Second
	patience = time.Minute
)

// Taking over here spares the start-up of every later package.
func init() {
	if len(os.Args) != 4 || os.Args[1] != Verb {
		return
	}
	mark, err := await(os.Args[2], os.Args[3])
	if err != nil {
		fmt.Print(err)
		os.Exit(Refused)
	}
	fmt.Print(mark)
	os.Exit(0)
}

func await(path, old string) (mark string, err error) {
	if path, err = filepath.Abs(meant(path)); err != nil {
		return "", err
	}
	if old == "" {
		return markOf(path)
	}
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return "", err
	}
	defer func() { _ = watcher.Close() }()
	for {
		ways, err := watch(watcher, path)
		if err != nil {
			return "", err
		}
		if mark, err = settled(path, old); err != nil || mark != old {
			return mark, err
		}
		for concerned := false; !concerned; {
			select {
			case event := <-watcher.Events:
				name := filepath.Clean(event.Name)
				concerned = ways[name] || filepath.Dir(name) == path
			case err := <-watcher.Errors:
				if concerned = errors.Is(err, fsnotify.ErrEventOverflow); !concerned {
					return "", err
				}
			}
		}
	}
}

// meant takes quotes around a path, and a ~ at its start, as a shell would.
func meant(path string) string {
	for _, quote := range []string{`"`, `'`} {
		if len(path) > 2 && strings.HasPrefix(path, quote) && strings.HasSuffix(path, quote) {
			path = path[1 : len(path)-1]
		}
	}
	if path == "~" || strings.HasPrefix(path, "~/") {
		return os.Getenv("HOME") + path[1:]
	}
	return path
}

// watch watches a path and every folder on the way to it, as any may be made or replaced.
func watch(watcher *fsnotify.Watcher, path string) (ways map[string]bool, err error) {
	ways = map[string]bool{}
	if path != "/" {
		if ways, err = watch(watcher, filepath.Dir(path)); err != nil {
			return nil, err
		}
	}
	ways[path] = true
	if err := watcher.Add(path); err != nil && !isMissing(err) && !errors.Is(err, fs.ErrPermission) {
		return nil, fmt.Errorf("cannot watch %s: %w", path, err)
	}
	return ways, nil
}

// settled returns a path's mark. It lets a writer finish first, if that is not the old one.
func settled(path, old string) (string, error) {
	for last, start := old, time.Now(); ; time.Sleep(quiet) {
		mark, err := markOf(path)
		if err != nil || mark == last || time.Since(start) > patience {
			return mark, err
		}
		last = mark
	}
}

// markOf sums up a file's size and time, or those of what is right in a folder.
func markOf(path string) (string, error) {
	info, err := os.Stat(path)
	if isMissing(err) {
		return Missing, nil
	} else if err != nil {
		return "", err
	}
	sum := sha256.New()
	add := func(info fs.FileInfo) {
		_, _ = fmt.Fprintf(sum, "%q %v ", info.Name(), info.Mode().Type())
		if !info.IsDir() {
			_, _ = fmt.Fprintln(sum, info.Size(), info.ModTime().UnixNano())
		}
	}
	if add(info); info.IsDir() {
		entries, err := os.ReadDir(path)
		if err != nil {
			return "", err
		}
		if len(entries) > maxEntries {
			return "", fmt.Errorf("%s has over %d entries; name a file in it", path, maxEntries)
		}
		for _, entry := range entries {
			if info, err := entry.Info(); err == nil { // else it has just gone
				add(info)
			}
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil)[:16]), nil
}

func isMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}
