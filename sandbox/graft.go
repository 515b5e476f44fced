package sandbox

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"
)

// This file runs in a helper that shares the user namespace in which a sandbox's mounts were made. It
// builds each folder of the new system in a private copy of those mounts, and then puts it over the old
// one in a single step, so that a running program never finds a file missing.

const (
	graftTarget = 3                 // the descriptor of the sandbox's mount namespace
	graftLayer  = ownDir + "/layer" // where the helper finds the layer
	// graftSource marks the mounts that a graft has made.
	graftSource = "usher-layer"
	// In the private copy, /tmp is covered by a place to work in.
	benchLayer = "/tmp/layer"
	benchNew   = "/tmp/new"
)

// grafting is a layer on its way into a sandbox.
type grafting struct {
	kept    []string // where the layer has no say
	mounted []string // mount points, which an overlay would not show
}

func runGraft(kept []string) error {
	g := grafting{kept: kept}
	if err := g.enterCopy(); err != nil {
		return err
	}
	trees := map[string]int{}
	for _, top := range tops {
		if !isFolder(top) || !isFolder(benchLayer+top) {
			continue
		}
		err := g.merge(top)
		if err == nil {
			trees[top], err = cloneTree(benchNew + top)
		}
		if err != nil {
			return err
		}
	}
	if err := unix.Setns(graftTarget, unix.CLONE_NEWNS); err != nil {
		return os.NewSyscallError("setns", err)
	}
	for _, top := range tops {
		if tree, ok := trees[top]; ok {
			if err := attachTree(tree, top); err != nil {
				return err
			}
		}
	}
	return nil
}

// enterCopy moves to a copy of the sandbox's mounts as they were before any graft, and brings the layer.
func (g *grafting) enterCopy() error {
	layer, err := cloneTree(graftLayer)
	if err != nil {
		return err
	}
	proc, err := os.OpenRoot("/proc") // the sandbox's own does not know us
	if err != nil {
		return err
	}
	if err := errors.Join(unix.Unshare(unix.CLONE_FS), unix.Setns(graftTarget, unix.CLONE_NEWNS)); err != nil {
		return os.NewSyscallError("setns", err)
	}
	if err := unix.Unshare(unix.CLONE_NEWNS); err != nil {
		return os.NewSyscallError("unshare", err)
	}
	if err := mountAt("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return err
	}
	mounts, err := readMounts(proc)
	for _, m := range mounts {
		if m.Source == graftSource && slices.Contains(tops, m.Mountpoint) {
			err = errors.Join(err, unix.Unmount(m.Mountpoint, unix.MNT_DETACH))
		}
	}
	if err != nil {
		return err
	}
	if mounts, err = readMounts(proc); err != nil {
		return err
	}
	for _, m := range mounts {
		g.mounted = append(g.mounted, m.Mountpoint)
	}
	if err := mountAt("tmpfs", "/tmp", "tmpfs", 0, ""); err != nil {
		return err
	}
	unix.Umask(0o022)
	return errors.Join(os.Mkdir(benchNew, 0o755), os.Mkdir(benchLayer, 0o755), attachTree(layer, benchLayer))
}

func readMounts(proc *os.Root) ([]*mountinfo.Info, error) {
	f, err := proc.Open("thread-self/mountinfo")
	if err != nil {
		return nil, err
	}
	defer closeAll(f)
	return mountinfo.GetMountsFromReader(f, nil)
}

// merge builds a folder that the layer has. An overlay does that, unless something in it needs other care.
func (g *grafting) merge(path string) error {
	built, layer := benchNew+path, benchLayer+path
	if err := os.Mkdir(built, 0o755); err != nil {
		return err
	}
	if isFolder(path) && !holdsAny(path, g.kept) && !holdsAny(path, g.mounted) {
		return overlay(graftSource, built, unix.MS_RDONLY, "", layer, path)
	}
	const flags = unix.MS_NOSUID | unix.MS_NODEV
	if err := mountAt(graftSource, built, "tmpfs", flags, "mode=0755"); err != nil {
		return err
	}
	var names []string
	for _, dir := range []string{path, layer} {
		entries, _ := os.ReadDir(dir) // what cannot be listed does not show
		for _, e := range entries {
			names = append(names, e.Name())
		}
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if err := g.place(filepath.Join(path, name)); err != nil {
			return err
		}
	}
	return mountAt("", built, "", unix.MS_REMOUNT|unix.MS_BIND|unix.MS_RDONLY|flags, "")
}

// place builds one entry of a folder, from the system, the layer or both.
func (g *grafting) place(path string) error {
	info, err := os.Lstat(benchLayer + path)
	switch holdsKept := holdsAny(path, g.kept); {
	case err != nil || slices.Contains(g.kept, path) || holdsKept && !info.IsDir():
		return show(path, benchNew+path)
	case info.Mode()&os.ModeCharDevice != 0: // overlayfs's mark of what was deleted
		return nil
	case info.IsDir() && (holdsKept || isFolder(path)):
		return g.merge(path)
	}
	return show(benchLayer+path, benchNew+path)
}

// show makes a file, folder or link appear at another path too, if it exists.
func show(source, path string) error {
	if target, err := os.Readlink(source); err == nil {
		return os.Symlink(target, path)
	}
	info, err := os.Lstat(source)
	switch {
	case err != nil:
		return nil
	case info.IsDir():
		err = os.Mkdir(path, 0o755)
	default:
		err = os.WriteFile(path, nil, 0o644)
	}
	if err != nil {
		return err
	}
	return mountAt(source, path, "", unix.MS_BIND|unix.MS_REC, "")
}

func holdsAny(dir string, paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return beneath(path, dir) })
}

// cloneTree returns a copy of the mounts at path that belongs to no namespace.
func cloneTree(path string) (int, error) {
	tree, err := unix.OpenTree(unix.AT_FDCWD, path, unix.OPEN_TREE_CLONE|unix.AT_RECURSIVE)
	return tree, os.NewSyscallError("open_tree", err)
}

func attachTree(tree int, path string) error {
	return os.NewSyscallError("move_mount", unix.MoveMount(tree, "", unix.AT_FDCWD, path, unix.MOVE_MOUNT_F_EMPTY_PATH))
}
