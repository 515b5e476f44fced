package eval

import (
	"context"
	"embed"
	"io/fs"
	"path"

	"usher/internal/eval/miniwob"
)

// Each folder of suites is a built-in suite, under that folder's name.
//
//go:embed all:suites
var suites embed.FS

// Builtin returns the files of one of BuiltinNames. note is told if they have to be downloaded.
func Builtin(ctx context.Context, name string, note func(line string)) (fs.FS, error) {
	if name == miniwob.Name {
		return miniwob.Suite(ctx, note)
	}
	return fs.Sub(suites, path.Join("suites", name))
}

// BuiltinNames lists the built-in suites.
func BuiltinNames() (names []string) {
	entries, _ := suites.ReadDir("suites") // the compiler has found it
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return append(names, miniwob.Name)
}
