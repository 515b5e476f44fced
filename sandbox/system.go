package sandbox

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// tops are the folders of a system that packages write to, and that a sandbox sees something of.
var tops = []string{"/usr", "/opt", "/etc", "/var", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32"}

// image shows the system in the folder root. Unlike the host's, its /etc and /var/lib are nobody's own.
func (p *plan) image(root string, mounts []mount) {
	taken := slices.Collect(maps.Keys(p.own))
	for _, m := range mounts {
		taken = append(taken, m.target, m.asked)
	}
	for _, path := range slices.Concat(system, []string{"/etc", "/var/lib"}) {
		if parent := filepath.Join(root, filepath.Dir(path)); resolve(parent) == parent {
			p.exposeFrom(root, path, taken)
		}
	}
}

// exposeFrom is expose for an image, and leaves room for the taken paths. Packages made its links, so
// none is followed here, where it would lead into the host.
func (p *plan) exposeFrom(root, path string, taken []string) {
	info, err := os.Lstat(root + path)
	holdsTaken := slices.ContainsFunc(taken, func(t string) bool { return beneath(t, path) })
	switch {
	case err != nil || slices.Contains(taken, path) || holdsTaken && !info.IsDir():
	case holdsTaken:
		entries, _ := os.ReadDir(root + path) // what cannot be listed does not show
		for _, e := range entries {
			p.exposeFrom(root, filepath.Join(path, e.Name()), taken)
		}
	case info.Mode().Type() == os.ModeSymlink:
		if target, err := os.Readlink(root + path); err == nil {
			p.link(target, path)
		}
	default:
		p.shown = append(p.shown, path)
		p.add("--dir", filepath.Dir(path), "--ro-bind", root+path, path)
	}
}

func isFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}
