// Package gitpath knows the paths through which git can be given hooks or settings.
//
// A folder may lie on a file system that takes other spellings for a name, or be copied to one. So names
// are compared as the laxest of ext4, NTFS, FAT and HFS+ would.
package gitpath

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// fold gives all spellings of one name the same form.
func fold(name string) string {
	name, _, _ = strings.Cut(name, ":") // a stream of NTFS
	name = strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) {
			return -1
		}
		return unicode.ToLower(unicode.ToUpper(r))
	}, name)
	return strings.TrimRight(name, ". ")
}

// reserved has git's own names, their short forms on FAT and NTFS, and the files from which the usual
// managers of hooks take their commands.
var reserved = regexp.MustCompile(`^(\.git|git~\d+|\.gitmodules|gitmod~\d+|gi7eba~\d+|\.gitconfig|\.lfsconfig|` +
	`\.githooks|\.husky|\.pre-commit-config\.ya?ml|\.?lefthook(-local)?(\.(ya?ml|jsonc?|toml))?)$`)

// Reserved reports whether a name belongs to git, in whichever folder it is.
func Reserved(name string) bool {
	return slices.ContainsFunc(strings.Split(name, `\`), func(part string) bool { return reserved.MatchString(fold(part)) })
}

// Repository reports whether git would take a folder with those names for a repository, whatever the
// folder is called. It obeys the settings in such a folder as soon as it is run there.
func Repository(names []string) bool {
	has := func(want string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return fold(name) == want })
	}
	return has("head") && (has("commondir") || has("objects") && has("refs"))
}

// OfRepository reports whether a name is one of those that make a repository, or that git obeys in one.
func OfRepository(name string) bool {
	return slices.Contains([]string{"head", "commondir", "objects", "refs", "config", "hooks"}, fold(name))
}

// Within reports whether a clean, relative path is folder or lies in it.
func Within(path, folder string) bool {
	if folder == "." {
		return true
	}
	parts, start := strings.Split(path, "/"), strings.Split(folder, "/")
	return len(parts) >= len(start) && slices.EqualFunc(parts[:len(start)], start, func(a, b string) bool { return fold(a) == fold(b) })
}
