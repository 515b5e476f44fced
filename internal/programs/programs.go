// Package programs knows which of a system's programs is the usual one for a
// file or URL, and which cannot start in a seat.
//
// A snap or a Flatpak needs its own daemon, mounts and namespaces, and a seat has
// none of those. Often it hides behind an ordinary name: Ubuntu's /usr/bin/firefox
// is a script that runs /snap/bin/firefox.
package programs

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"usher/internal/lazy"
)

// System is where programs are looked for.
type System struct {
	// Files is the file system, from its root.
	Files fs.FS
	// Path has the absolute folders that a seat looks for programs in.
	Path []string
}

// Host returns this machine, with those of a seat's folders that it shares.
func Host() System {
	return System{Files: os.DirFS("/"), Path: []string{"/usr/local/bin", "/usr/bin", "/bin"}}
}

// A packaging is a way to ship programs that a seat cannot run.
type packaging struct {
	name string
	// exports are the folders of its launchers, which a seat does not see.
	exports []string
	// sign matches a path or a line of a script that leads to it.
	sign func() *regexp.Regexp
}

var packagings = []packaging{
	{"snap", []string{"/snap/bin", "/var/lib/snapd/snap/bin"}, lazy.Regexp(`(?m)^[^#\n]*(/snap/(bin|\S+/current)/|\bsnap run |/bin/snap$)`)},
	{"Flatpak", []string{"/var/lib/flatpak/exports/bin"}, lazy.Regexp(`(?m)^[^#\n]*(/flatpak/(exports|app)/|\bflatpak run |/bin/flatpak$)`)},
}

// find returns the path of a program, also if that is a link to nowhere, or "".
func (s System) find(name string) string {
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return s.findIn(s.Path, name)
}

func (s System) findIn(folders []string, name string) string {
	for _, folder := range folders {
		file := path.Join(folder, name)
		if _, err := fs.Lstat(s.Files, unrooted(file)); err == nil && path.Base(file) == name {
			return file
		}
	}
	return ""
}

// packagingOf returns "snap", "Flatpak", or "" for any other program.
func (s System) packagingOf(name string) string {
	file := s.find(name)
	for _, p := range packagings {
		if (file == "" && s.exported(p, name)) || p.sign().MatchString(s.trail(file)) {
			return p.name
		}
	}
	return ""
}

// exported reports whether a packaging has a launcher of that name. Flatpak's are
// called like org.mozilla.firefox, and people use the last part.
func (s System) exported(p packaging, name string) bool {
	return slices.ContainsFunc(p.exports, func(folder string) bool {
		entries, _ := fs.ReadDir(s.Files, unrooted(folder))
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool {
			return e.Name() == name || strings.EqualFold(path.Ext(e.Name()), "."+name)
		})
	})
}

// trail returns, a line each, a path, where its links lead, and the script there.
func (s System) trail(file string) string {
	const maxLinks = 8
	trail := file
	for range maxLinks {
		target, err := fs.ReadLink(s.Files, unrooted(file))
		if err != nil {
			break
		}
		if !path.IsAbs(target) {
			target = path.Join(path.Dir(file), target)
		}
		file, trail = target, trail+"\n"+target
	}
	if head := s.head(file); bytes.HasPrefix(head, []byte("#!")) {
		trail += "\n" + string(head)
	}
	return trail
}

// head returns the start of a plain file.
func (s System) head(file string) []byte {
	const size = 8 << 10
	if info, err := fs.Stat(s.Files, unrooted(file)); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	opened, err := s.Files.Open(unrooted(file))
	if err != nil {
		return nil
	}
	defer opened.Close()
	head, _ := io.ReadAll(io.LimitReader(opened, size))
	return head
}

func unrooted(file string) string { return path.Join(".", file) }

// first returns the first of a kind's programs that can start, or "".
func (s System) first(k kind) string {
	for _, name := range k.programs {
		if _, err := fs.Stat(s.Files, unrooted(s.find(name))); err == nil && s.find(name) != "" && s.packagingOf(name) == "" {
			return name
		}
	}
	return ""
}

// Confined says that a program is a snap or a Flatpak, and what to use in its
// place. It is "" for any other.
func (s System) Confined(name string) string {
	packaging := s.packagingOf(name)
	if packaging == "" {
		return ""
	}
	cure := "have it installed from a distribution's package, or unpacked under /opt"
	if k, ok := kindOfProgram(name); ok {
		cure = k.cure
	}
	if other := s.Substitute(name); other != "" {
		cure = "use " + other + ", which can"
	}
	return fmt.Sprintf("%.80q is a %s, and cannot start in a seat; %s", name, packaging, cure)
}

// Substitute returns a program that can start and does the same job, or "".
func (s System) Substitute(name string) string {
	k, _ := kindOfProgram(name)
	return s.first(k)
}

// Survey returns the usual program of each kind that has one, and what Confined
// says of those that cannot start.
func (s System) Survey() (usual, confined []string) {
	for _, k := range kinds {
		if name := s.first(k); name != "" {
			usual = append(usual, name)
		}
		for _, name := range k.programs {
			if why := s.Confined(name); why != "" {
				confined = append(confined, why)
			}
		}
	}
	return usual, confined
}
