// Package cgroup caps the memory, processes and processor time of a tree of processes, with cgroups of
// version 2 or 1, whichever has each controller.
//
// It writes only to cgroups that it has made. Their maker holds a lock on each, which the kernel lets go
// at its death, so that anyone can tell a stale one and remove it.
package cgroup

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"usher/internal/lazy"
)

// Controller is the kernel's name of a resource.
type Controller string

// The controllers, with the units of their limits.
const (
	Memory Controller = "memory" // bytes, with no swap beyond them
	PIDs   Controller = "pids"   // processes and threads
	CPU    Controller = "cpu"    // microseconds in each Period
)

// Period is the microseconds over which processor time is counted.
const Period = 100_000

// Limits has the limit of each controller that is to have one.
type Limits map[Controller]int64

var ownName = lazy.Regexp(`^usher-[A-Z2-7]{26,}$`)

// Group is one cgroup in each hierarchy that its limits need.
type Group struct {
	places map[Controller]place
	locks  []*os.File // its folders
}

// New makes an empty group.
func New(limits Limits) (*Group, error) {
	g := &Group{places: map[Controller]place{}}
	m := thisMachine()
	parents, err := m.parents(slices.Sorted(maps.Keys(limits)))
	if err != nil {
		return nil, err
	}
	// In a cgroup for processor time, however many processes weigh as one. Version 2 sees to that by itself.
	if dir, ok := m.v1[CPU]; ok && len(limits) > 0 && unix.Access(dir, unix.W_OK) == nil {
		parents[CPU] = place{dir: dir}
	}
	made := map[string]string{} // by parent
	for controller, parent := range parents {
		if made[parent.dir] == "" {
			lock, err := makeIn(parent.dir)
			if err != nil {
				return nil, errors.Join(err, g.Remove())
			}
			g.locks, made[parent.dir] = append(g.locks, lock), lock.Name()
		}
		g.places[controller] = place{made[parent.dir], parent.v2}
	}
	for controller, limit := range limits {
		if err := g.places[controller].limit(controller, limit); err != nil {
			return nil, errors.Join(err, g.Remove())
		}
	}
	return g, nil
}

// Try says why those limits cannot be had here, or is nil.
func Try(limits Limits) error {
	g, err := New(limits)
	if err != nil {
		return err
	}
	return g.Remove()
}

// makeIn makes a cgroup, and returns its folder, locked.
func makeIn(parent string) (*os.File, error) {
	for {
		dir := filepath.Join(parent, "usher-"+rand.Text())
		if err := os.Mkdir(dir, 0o755); err != nil {
			return nil, fmt.Errorf("no cgroup can be made in %s: %w", parent, errors.Unwrap(err))
		}
		f, err := lock(dir)
		if err == nil {
			return f, nil
		}
		if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, unix.EWOULDBLOCK) { // else a sweep came in between
			return nil, errors.Join(err, unix.Rmdir(dir))
		}
	}
}

func lock(dir string) (*os.File, error) {
	f, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err = unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB); err == nil {
		_, err = os.Stat(dir)
	}
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// Sweep removes the empty cgroups whose maker has died, wherever this process would make its own.
func Sweep() {
	for _, parent := range thisMachine().candidates() {
		entries, _ := os.ReadDir(parent)
		for _, entry := range entries {
			if !ownName().MatchString(entry.Name()) {
				continue
			}
			if f, err := lock(filepath.Join(parent, entry.Name())); err == nil {
				_ = unix.Rmdir(f.Name()) // one that is another user's, or not empty yet, stays
				_ = f.Close()
			}
		}
	}
}

// Add moves a process into the group, where its later children are born.
func (g *Group) Add(pid int) error {
	for _, dir := range g.locks {
		if err := write(dir.Name(), "cgroup.procs", strconv.Itoa(pid)); err != nil {
			return err
		}
	}
	return nil
}

// Remove removes a group whose processes have ended.
func (g *Group) Remove() (err error) {
	for _, dir := range g.locks {
		err = errors.Join(err, os.Remove(dir.Name()), dir.Close())
	}
	return err
}

// Kills counts the processes that were killed for want of memory.
func (g *Group) Kills() int64 {
	if g.places[Memory].v2 {
		return g.number(Memory, "memory.events", "oom_kill ")
	}
	return g.number(Memory, "memory.oom_control", "oom_kill ")
}

// Memory returns the bytes that the group holds.
func (g *Group) Memory() int64 {
	if g.places[Memory].v2 {
		return g.number(Memory, "memory.current", "")
	}
	return g.number(Memory, "memory.usage_in_bytes", "")
}

// Refusals counts the processes and threads that could not start.
func (g *Group) Refusals() int64 { return g.number(PIDs, "pids.events", "max ") }

// number reads what follows a line's prefix in one of a controller's files, or is 0.
func (g *Group) number(c Controller, file, prefix string) (n int64) {
	if p, ok := g.places[c]; ok {
		_, rest, _ := strings.Cut("\n"+read(p.dir, file), "\n"+prefix)
		_, _ = fmt.Sscan(rest, &n)
	}
	return n
}

// limit sets one controller's limit.
func (p place) limit(c Controller, limit int64) error {
	value, period := strconv.FormatInt(limit, 10), strconv.Itoa(Period)
	// The files for swap are missing where the kernel does not count it.
	swap := func(file, value string) error {
		if err := write(p.dir, file, value); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	switch {
	case c == PIDs:
		return write(p.dir, "pids.max", value)
	case c == CPU && p.v2:
		return write(p.dir, "cpu.max", value+" "+period)
	case c == CPU:
		return errors.Join(write(p.dir, "cpu.cfs_period_us", period), write(p.dir, "cpu.cfs_quota_us", value))
	case p.v2:
		return errors.Join(write(p.dir, "memory.max", value), swap("memory.swap.max", "0"))
	}
	// A parent that has turned the killer off hands that down, and programs would hang at the cap.
	return errors.Join(write(p.dir, "memory.limit_in_bytes", value), swap("memory.memsw.limit_in_bytes", value), write(p.dir, "memory.oom_control", "0"))
}

func write(dir, file, value string) error {
	f, err := os.OpenFile(filepath.Join(dir, file), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = f.WriteString(value)
	return errors.Join(err, f.Close())
}

// read is "" for a file that cannot be read.
func read(dir, file string) string {
	content, _ := os.ReadFile(filepath.Join(dir, file))
	return strings.TrimSpace(string(content))
}
