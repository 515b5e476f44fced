package sandbox

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// SetLayer lays the changes that Alter has made over the sandbox's system, read-only, in place of any
// earlier ones. Programs go on running. The folder must stay as it is until the sandbox ends or has another.
// If it is deleted then, programs keep the files that they have open, as after any upgrade.
func (s *Sandbox) SetLayer(ctx context.Context, changes string) error {
	s.layering.Lock()
	defer s.layering.Unlock()
	var words bytes.Buffer
	changes = resolve(changes)
	err := helper{
		path: graftPath, args: s.keptFrom(changes), identity: s.identity, host: sources{workspace: changes}, output: &words,
		layOut: func(p *plan, host sources) {
			mounts, users, err := s.namespaces()
			p.pass(mounts, err) // as graftTarget
			p.add("--userns", p.pass(users, nil), "--ro-bind", host.workspace, graftLayer)
			for _, top := range system { // for an executable that is not static
				if filepath.Dir(top) == "/" && top != "/opt" {
					p.exposeFrom("", top, nil)
				}
			}
		},
	}.run(ctx)
	if err != nil && words.Len() > 0 {
		return fmt.Errorf("adding to the sandbox's system: %s", printable(words.Bytes()))
	} else if err != nil {
		return fmt.Errorf("adding to the sandbox's system: %w", err)
	}
	return nil
}

// namespaces opens the sandbox's mount namespace, and the user namespace that owns it. That is the parent
// of the one that its programs are in, so they have no say in it.
func (s *Sandbox) namespaces() (mounts, users *os.File, err error) {
	if mounts, err = os.Open(fmt.Sprintf("/proc/%d/ns/mnt", s.pid)); err != nil {
		return nil, nil, err
	}
	if depth, ours := s.depthOf(s.pid); !ours || depth != 0 { // the PID is another's by now
		return mounts, nil, errEnded
	}
	fd, err := unix.IoctlRetInt(int(mounts.Fd()), unix.NS_GET_USERNS)
	if err != nil {
		return mounts, nil, os.NewSyscallError("ioctl", err)
	}
	return mounts, os.NewFile(uintptr(fd), "userns"), nil
}

// keptFrom returns the paths in which a layer has no say: the sandbox's own files and folders, the
// caller's, and those of the host's that it does not see, of which the layer may have an altered copy.
func (s *Sandbox) keptFrom(changes string) []string {
	o := s.options
	own := slices.Collect(maps.Keys(ownFiles(o)))
	kept := slices.Concat(own, []string{"/var/tmp", "/var/run"})
	for _, path := range slices.Concat(o.Mounts, o.Hide) {
		kept = append(kept, resolve(path))
	}
	if o.System != "" {
		return kept
	}
	seen := slices.Concat(own, systemPaths())
	for _, dir := range []string{"/etc", "/var/lib"} {
		entries, _ := os.ReadDir(changes + dir) // it may have none
		for _, e := range entries {
			path := filepath.Join(dir, e.Name())
			isSeen := slices.ContainsFunc(seen, func(p string) bool { return within(p, path) })
			// A name such as passwd- is that of a backup.
			if _, err := os.Lstat(strings.TrimSuffix(path, "-")); !os.IsNotExist(err) && !isSeen {
				kept = append(kept, path)
			}
		}
	}
	return kept
}
