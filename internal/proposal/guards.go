package proposal

import (
	"context"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"usher/internal/gitpath"
	"usher/internal/lazy"
	"usher/internal/worldline"
	"usher/protocols"
)

// Guarded returns the paths in the folder from which git takes hooks or settings although their names do
// not say so, as far as they bear on some changes. Those of own that lie in the folder are added.
func (f *Folder) Guarded(ctx context.Context, changes []protocols.FileChange, own ...string) ([]string, error) {
	added := map[string][]string{".": nil}
	for _, c := range changes {
		for name := worldline.Unspell(c.Path); path.Dir(name) != name; name = path.Dir(name) {
			_, seen := added[path.Dir(name)]
			if added[path.Dir(name)] = append(added[path.Dir(name)], path.Base(name)); seen {
				break
			}
		}
	}
	g := guards{folder: f.path, found: map[string]bool{}}
	for dir, names := range added {
		there, _ := f.names(dir) // it may be new
		if gitpath.Repository(append(there, names...)) {
			g.found[worldline.Spell(dir)] = true
		} else if dir == "." || slices.Contains(there, ".git") {
			if err := g.ofRepository(ctx, filepath.Join(f.path, dir)); err != nil {
				return nil, err
			}
		}
	}
	if config, err := os.UserConfigDir(); err == nil {
		g.add(filepath.Join(config, "git"))
	}
	for _, name := range own {
		if !within(f.path, name) {
			g.add(name)
		}
	}
	return slices.Sorted(maps.Keys(g.found)), nil
}

type guards struct {
	folder string
	found  map[string]bool
}

var (
	includes = lazy.Regexp(`^include(if\..*)?\.path$`)
	// programs are the settings whose value is a command.
	programs = lazy.Regexp(`^(alias|pager)\.|\.(fsmonitor|\w*command|cmd|program|helper|driver|textconv|clean|smudge|process|external|editor|pager|askpass)$`)
)

// ofRepository asks git itself, in a folder of a repository.
func (g *guards) ofRepository(ctx context.Context, dir string) error {
	var answers [5]string
	for i, args := range [][]string{
		{"rev-parse", "--show-cdup"}, {"config", "--list", "--show-origin", "-z"},
		{"rev-parse", "--git-dir"}, {"rev-parse", "--git-common-dir"}, {"rev-parse", "--git-path", "hooks"},
	} {
		var err error
		if answers[i], err = git(ctx, dir, args...); err != nil {
			return err
		}
	}
	for _, name := range answers[2:] {
		if name != "" {
			g.add(from(dir, name))
		}
	}
	if hooks := answers[4]; hooks != "" {
		entries, _ := os.ReadDir(from(dir, hooks)) // there need be none
		for _, hook := range entries {
			g.add(from(dir, hooks) + "/" + hook.Name())
		}
	}
	top := filepath.Join(dir, answers[0])
	for setting := range slices.Chunk(strings.Split(answers[1], "\x00"), 2) {
		if file, ok := strings.CutPrefix(setting[0], "file:"); ok && len(setting) == 2 {
			key, value, _ := strings.Cut(setting[1], "\n")
			g.ofSetting(top, from(top, file), key, value)
		}
	}
	return nil
}

func (g *guards) ofSetting(top, file, key, value string) {
	switch g.add(file); {
	case value == "":
	case includes().MatchString(key):
		g.add(from(filepath.Dir(file), value))
	case key == "core.hookspath", key == "init.templatedir":
		g.add(from(top, value))
	case programs().MatchString(key):
		for _, word := range strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune(" \t\n!\"';&|", r) }) {
			if info, err := os.Stat(from(top, word)); err == nil && !info.IsDir() || err != nil && strings.HasPrefix(word, "./") {
				g.add(from(top, word))
			}
		}
	}
}

// from reads a path as git would in dir. It leaves ".." alone, whose meaning depends on links.
func from(dir, name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return os.Getenv("HOME") + "/" + rest
	}
	if filepath.IsAbs(name) {
		return name
	}
	return dir + "/" + name
}

// add guards an absolute path, and each other spelling that the links on its way give it.
func (g *guards) add(name string) {
	const maxLinks = 40
	at, rest := "/", strings.Split(name, "/")
	for links := 0; len(rest) > 0; {
		next := filepath.Join(at, rest[0])
		target, err := os.Readlink(next)
		if rest = rest[1:]; err != nil || links == maxLinks {
			at = next
			continue
		}
		g.note(filepath.Join(next, filepath.Join(rest...)))
		if links++; filepath.IsAbs(target) {
			at = "/"
		}
		rest = append(strings.Split(target, "/"), rest...)
	}
	g.note(at)
}

// note passes over what a proposal leaves out anyway.
func (g *guards) note(name string) {
	inside, _ := filepath.Rel(g.folder, name) // both are absolute
	switch {
	case within(g.folder, name):
		g.found["."] = true
	case !within(name, g.folder), slices.ContainsFunc(strings.Split(inside, "/"), gitpath.Reserved):
	case !g.found[worldline.Spell(path.Dir(inside))]:
		g.found[worldline.Spell(inside)] = true
	}
}

func within(name, folder string) bool {
	inside, err := filepath.Rel(folder, name)
	return err == nil && filepath.IsLocal(inside)
}
