package tests_test

import (
	"fmt"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"
)

// floors is the layout table of docs/architecture.md. A part is a folder with
// all that is under it.
var floors = map[string]int{
	"cmd/usher":   5,
	"cmd/mkimage": 5,

	"internal/daemon":  4,
	"internal/mcp":     4,
	"internal/console": 4,
	"internal/eval":    4,

	"agent-loop": 3,
	"seats":      3,

	"internal/proposal": 3,

	"compositor":   2,
	"atspi-bridge": 2,
	"sandbox":      2,
	"vnc":          2,
	"npu":          2,
	"client":       2,

	"protocols":       1,
	"internal/input":  1,
	"internal/sqlite": 1,
	"internal/rootfs": 1,

	"internal/btrfs":   0,
	"internal/bell":    0,
	"internal/durable": 0,
	"internal/geom":    0,
	"internal/gitpath": 0,
	"internal/knock":   0,
	"internal/lazy":    0,
	"internal/suggest": 0,
	"internal/rfbtest": 0,
	"internal/vector":  0,
	"internal/version": 0,
}

// serviceFloor is that of every other folder in internal/.
const serviceFloor = 2

// partOf returns the part that a folder is in, or "".
func partOf(dir string) (part string, floor int) {
	for part = dir; part != "."; part = path.Dir(part) {
		if floor, ok := floors[part]; ok {
			return part, floor
		}
		if path.Dir(part) == "internal" {
			return part, serviceFloor
		}
	}
	return "", 0
}

// forbidden says why a file may not import a package of this module, or "".
func forbidden(file, imported string) string {
	from, fromFloor := partOf(path.Dir(file))
	to, toFloor := partOf(imported)
	switch {
	case from == to:
		return ""
	case to == "":
		return "it is on no floor"
	case toFloor >= fromFloor:
		return fmt.Sprintf("floor %d is not below floor %d", toFloor, fromFloor)
	case to == "seats" && from != "internal/daemon":
		return "only the daemon imports seats; use client"
	}
	return ""
}

// layoutFaults reads the sources, tests too, so that build tags hide nothing.
// It also counts the files that it read.
func layoutFaults(repo fs.FS) (faults []string, files int, err error) {
	err = fs.WalkDir(repo, ".", func(file string, entry fs.DirEntry, err error) error {
		if err != nil || file == "." {
			return err
		}
		if entry.IsDir() && (file == "tests" || entry.Name() == "testdata" || strings.HasPrefix(entry.Name(), ".")) {
			return fs.SkipDir
		}
		if entry.IsDir() || path.Ext(file) != ".go" {
			return nil
		}
		files++
		found, err := importFaults(repo, file)
		faults = append(faults, found...)
		return err
	})
	return faults, files, err
}

func importFaults(repo fs.FS, file string) (faults []string, err error) {
	if part, _ := partOf(path.Dir(file)); part == "" {
		return []string{file + " is on no floor; add its folder to the table"}, nil
	}
	source, err := fs.ReadFile(repo, file)
	if err != nil {
		return nil, err
	}
	parsed, err := parser.ParseFile(token.NewFileSet(), file, source, parser.ImportsOnly)
	if err != nil {
		return nil, err
	}
	for _, spec := range parsed.Imports {
		full, _ := strconv.Unquote(spec.Path.Value)
		imported, ours := strings.CutPrefix(full, "usher/")
		if !ours {
			continue
		}
		if why := forbidden(file, imported); why != "" {
			faults = append(faults, fmt.Sprintf("%s imports %s: %s", file, imported, why))
		}
	}
	return faults, nil
}

func TestImportsOnlyPointDownTheLayout(t *testing.T) {
	faults, files, err := layoutFaults(os.DirFS(".."))
	if err != nil || files == 0 {
		t.Fatalf("read %d files: %v", files, err)
	}
	for _, fault := range faults {
		t.Error(fault)
	}
}

func TestTheLayoutCheckFindsEachKindOfFault(t *testing.T) {
	for _, test := range []struct{ file, imported, want string }{
		{"seats/a.go", "compositor", ""},
		{"seats/internal/x/a.go", "seats/internal/y", ""},
		{"internal/daemon/a.go", "seats", ""},
		{"internal/ledger/a.go", "internal/sqlite", ""},
		{"tests/bench/a.go", "seats", ""},
		{"compositor/a_test.go", "seats", "floor 3 is not below floor 2"},
		{"agent-loop/a.go", "seats", "floor 3 is not below floor 3"},
		{"internal/inbox/a.go", "internal/ledger", "floor 2 is not below floor 2"},
		{"cmd/usher/a.go", "seats", "only the daemon"},
		{"cmd/usher/a.go", "tests/bench", "on no floor"},
		{"util/a.go", "protocols", "add its folder"},
	} {
		source := fmt.Sprintf("package a\nimport (%q; %q)", "os", "usher/"+test.imported)
		faults, _, err := layoutFaults(fstest.MapFS{test.file: {Data: []byte(source)}})
		if got := strings.Join(faults, "\n"); err != nil || (got == "") != (test.want == "") || !strings.Contains(got, test.want) {
			t.Errorf("%s importing %s: got %q, %v; want %q", test.file, test.imported, got, err, test.want)
		}
	}
}
