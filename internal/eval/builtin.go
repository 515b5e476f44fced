package eval

import (
	"embed"
	"io/fs"
	"path"
)

// Each folder of suites is a built-in suite, under that folder's name.
//
//go:embed all:suites
var suites embed.FS

// Builtin returns the files of the built-in suite of that name, if there is one.
func Builtin(name string) (_ fs.FS, ok bool) {
	for _, known := range BuiltinNames() {
		if name == known {
			files, err := fs.Sub(suites, path.Join("suites", name))
			return files, err == nil
		}
	}
	return nil, false
}

// BuiltinNames lists the built-in suites.
func BuiltinNames() (names []string) {
	entries, _ := suites.ReadDir("suites") // the compiler has found it
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}
