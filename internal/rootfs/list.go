package rootfs

import (
	_ "embed"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"usher/internal/lazy"
)

// Tools is the text of the list that is used unless the caller has another.
//
//go:embed tools.txt
var Tools string

// baseSet is in every root.
const baseSet = "base"

// packageName is Debian's rule, less a final hyphen, which asks apt to remove a package.
var packageName = lazy.Regexp(`^[a-z0-9][a-z0-9+.-]{0,126}[a-z0-9+]$`)

// List says which packages each set has, and what is left out of a root.
type List struct {
	release string
	tools   []tool
	without []string // patterns of package names
	rules   []rule
}

type tool struct {
	name string
	sets []string
}

// A rule drops or keeps the paths that match its pattern.
type rule struct {
	pattern string
	drop    bool
}

// Parse reads a list in the form of [Tools].
func Parse(text string) (*List, error) {
	l := &List{}
	for i, line := range strings.Split(strings.TrimPrefix(text, "\ufeff"), "\n") {
		fields := strings.Fields(line)
		if len(fields) == 0 || strings.HasPrefix(fields[0], "#") {
			continue
		}
		if len(fields) == 1 {
			return nil, fmt.Errorf("line %d has only %q; write a set and then a package, as in `tier1 curl`", i+1, fields[0])
		}
		if err := l.add(fields[0], fields[1]); err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		}
	}
	if l.release == "" {
		return nil, errors.New("the list names no release of Debian; add a line such as `release bookworm`")
	}
	return l, nil
}

func (l *List) add(kind, value string) error {
	switch kind {
	case "release":
		if !packageName().MatchString(value) {
			return fmt.Errorf("%q is not the name of a release, such as bookworm", value)
		}
		l.release = value
	case "without":
		if _, err := path.Match(value, ""); err != nil {
			return fmt.Errorf("%q is not a package's name or a pattern, such as *-dev", value)
		}
		l.without = append(l.without, value)
	case "drop", "keep":
		if !path.IsAbs(value) || !doublestar.ValidatePattern(value) {
			return fmt.Errorf("%q is not an absolute path or a pattern, such as /usr/share/doc/**", value)
		}
		l.rules = append(l.rules, rule{value, kind == "drop"})
	default:
		if err := CheckName(value); err != nil {
			return err
		}
		l.tools = append(l.tools, tool{value, strings.Split(kind, ",")})
	}
	return nil
}

// CheckName refuses what apt would take for anything but the name of a package.
func CheckName(name string) error {
	if !packageName().MatchString(name) {
		return fmt.Errorf("%w %.140q: a name has only lower-case letters, digits and + - . as in python3-numpy", ErrUnknownPackage, name)
	}
	return nil
}

// Sets returns the names of the sets, in the list's order.
func (l *List) Sets() (sets []string) {
	for _, t := range l.tools {
		for _, set := range t.sets {
			if !slices.Contains(sets, set) {
				sets = append(sets, set)
			}
		}
	}
	return sets
}

// Release returns the code name of the Debian whose packages the list names.
func (l *List) Release() string { return l.release }

// Packages returns those of the base and of the sets, in the list's order.
func (l *List) Packages(sets []string) (names []string) {
	wanted := func(set string) bool { return set == baseSet || slices.Contains(sets, set) }
	for _, t := range l.tools {
		if slices.ContainsFunc(t.sets, wanted) {
			names = append(names, t.name)
		}
	}
	return names
}

func (l *List) doesWithout(name string) bool {
	return slices.ContainsFunc(l.without, func(pattern string) bool {
		matches, _ := path.Match(pattern, name) // Parse has checked it
		return matches
	})
}

// drops says whether an absolute path is left out. The last rule that matches decides.
func (l *List) drops(file string) bool {
	for _, r := range slices.Backward(l.rules) {
		if doublestar.MatchUnvalidated(r.pattern, file) {
			return r.drop
		}
	}
	return false
}
