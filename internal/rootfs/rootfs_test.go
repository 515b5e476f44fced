package rootfs

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

const testList = `release bookworm
base editor
big  viewer
without gpu-*
without login
drop /usr/share/doc/**
keep /usr/share/doc/*/copyright
`

const testStatus = `Package: editor
Version: 1
Depends: libc (>= 2), missing | toolkit:any
Description: an editor
 Depends: llvm

Package: game
Version: 2
Pre-Depends: gtk

Package: gpu-driver
Version: 3
Depends: llvm, libc

Package: gtk
Version: 4
Provides: toolkit (= 3)
Depends: gpu-driver

Package: libc
Version: 5
Essential: yes

Package: llvm
Version: 6

Package: login
Version: 7
Essential: yes
`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// wholeRoot is a tar as mmdebstrap makes it, at that time. Every file is setuid.
func wholeRoot(at time.Time) *bytes.Reader {
	files := map[string]string{
		statusPath:                      testStatus,
		infoFolder + "/editor.list":     "/.\n/bin\n/bin/editor\n/usr/share/doc/editor/copyright\n/usr/share/doc/editor/manual\n",
		infoFolder + "/libc:amd64.list": "/usr\n/usr/lib\n/lib/libc.so\n",
		infoFolder + "/llvm.list":       "/usr\n/usr/lib\n/usr/lib/llvm\n/usr/lib/llvm/llvm.so\n",
		infoFolder + "/login.list":      "/bin/login\n",
	}
	for _, file := range strings.Fields(`/usr/bin/editor /usr/bin/login /usr/lib/libc.so /usr/lib/generated /usr/lib/llvm/llvm.so
		/usr/lib/llvm/generated /usr/share/doc/editor/copyright /usr/share/doc/editor/manual`) {
		files[file] = "12345"
	}
	for _, file := range slices.Collect(maps.Keys(files)) {
		for file != "/" {
			file = path.Dir(file)
			files[file] = ""
		}
	}
	var whole bytes.Buffer
	out := tar.NewWriter(&whole)
	for _, file := range slices.Sorted(maps.Keys(files)) {
		h := &tar.Header{Name: "." + file, Mode: 0o6755, Uid: 7, ModTime: at, Size: int64(len(files[file])), Typeflag: tar.TypeReg}
		if h.Size == 0 {
			h.Typeflag = tar.TypeDir
		}
		must(0, out.WriteHeader(h))
		must(out.Write([]byte(files[file])))
	}
	must(0, out.WriteHeader(&tar.Header{Name: "./usr/lib/pipe", Typeflag: tar.TypeFifo}))
	for _, link := range [][2]string{{"vi", "editor"}, {"su", "sudo"}, {"sudo", "/bin/login"}} {
		must(0, out.WriteHeader(&tar.Header{Name: "./usr/bin/" + link[0], Linkname: link[1], Typeflag: tar.TypeSymlink}))
	}
	must(0, out.Close())
	return bytes.NewReader(whole.Bytes())
}

func trimmed(at time.Time, added ...string) (Manifest, []byte) {
	var out bytes.Buffer
	o := must(Options{List: must(Parse(testList)), Packages: added}.complete())
	return must(trim(wholeRoot(at), o, &out)), out.Bytes()
}

func TestARootKeepsOnlyWhatItsToolsNeed(t *testing.T) {
	manifest, root := trimmed(time.Now())
	var files []string
	must(0, eachEntry(bytes.NewReader(root), func(file string, h *tar.Header, content io.Reader) error {
		if h.Mode&0o6000 != 0 || h.Uid != 0 || !h.ModTime.Equal(Epoch) {
			t.Errorf("%s has the mode %o, the owner %d and the time %v", file, h.Mode, h.Uid, h.ModTime)
		}
		if h.Typeflag != tar.TypeDir {
			files = append(files, file)
		}
		if text := string(must(io.ReadAll(content))); file == statusPath && len(parseStatus(text)) != 3 {
			t.Errorf("dpkg still believes in:\n%s", text)
		}
		return nil
	}))
	if diff := cmp.Diff([]string{
		"/usr/bin/editor", "/usr/lib/generated", "/usr/lib/libc.so", "/usr/share/doc/editor/copyright",
		infoFolder + "/editor.list", infoFolder + "/libc:amd64.list", statusPath, "/usr/bin/vi", "/" + ManifestPath,
	}, files); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff([]Package{{"editor", "1", 91, "editor"}, {"gtk", "4", 0, "editor"}, {"libc", "5", 32, essential}}, manifest.Packages); diff != "" {
		t.Error(diff)
	}
}

func TestAnAddedPackageGetsEvenWhatTheListDoesWithout(t *testing.T) {
	manifest, root := trimmed(time.Now(), "game")
	reasons := map[string]string{}
	for _, p := range manifest.Packages {
		reasons[p.Name] = p.For
	}
	want := map[string]string{"editor": "editor", "gtk": "editor", "libc": essential, "game": "game", "gpu-driver": "game", "llvm": "game"}
	if diff := cmp.Diff(want, reasons); diff != "" || !bytes.Contains(root, []byte("./usr/lib/llvm/generated")) {
		t.Errorf("LLVM is not whole: %s", diff)
	}
}

func TestTheTimeAndTheOrderOfNamesChangeNoByte(t *testing.T) {
	_, first := trimmed(time.Now(), "game", "llvm")
	_, second := trimmed(time.Now().Add(time.Hour), "llvm", "game", "llvm")
	if !bytes.Equal(first, second) {
		t.Error("the roots differ")
	}
}

func TestAFolderIsWholeOrNotThere(t *testing.T) {
	_, root := trimmed(time.Now())
	dir := filepath.Join(t.TempDir(), "root")
	write := func(content []byte, err error) func(io.Writer) error {
		return func(w io.Writer) error { must(w.Write(content)); return err }
	}
	for _, failing := range []func(io.Writer) error{write(root, io.ErrClosedPipe), write(root[:len(root)-1400], nil)} {
		if err := intoFolder(dir, failing); err == nil || len(must(os.ReadDir(filepath.Dir(dir)))) > 0 {
			t.Fatalf("got %v, and left %v", err, must(os.ReadDir(filepath.Dir(dir))))
		}
	}
	must(0, intoFolder(dir, write(root, nil)))
	if mode := must(os.Stat(dir)).Mode().Perm(); mode != 0o755 || string(must(os.ReadFile(dir+"/usr/bin/editor"))) != "12345" {
		t.Errorf("the root has the mode %o, or lacks its editor", mode)
	}
	if err := intoFolder(dir, write(root, nil)); err == nil {
		t.Error("a root was replaced")
	}
}

func TestMistakesAreRefusedWithTheirCause(t *testing.T) {
	parse := func(text string) error { _, err := Parse(text); return err }
	mirror := func(text string) error { _, err := namedMirrors([]string{text}, "bookworm"); return err }
	_, noDebian := machineMirrors("", "bookworm")
	for want, err := range map[string]error{
		"names no release":          parse("base curl"),
		`line 2 has only "curl"`:    parse("\ncurl"),
		`line 1: unknown package`:   parse("base Curl"),
		"not an absolute path":      parse("drop usr/**"),
		"or a pattern, such as *":   parse("without ["),
		`did you mean "tier1"`:      Options{Sets: []string{"tir1"}}.Check(),
		`did you mean "arm64"`:      Options{Arch: "arm"}.Check(),
		`unknown package "bash-"`:   Options{Packages: []string{"bash-"}}.Check(),
		`unknown package "./a.deb"`: Options{Packages: []string{"./a.deb"}}.Check(),
		`unknown package "a,b"`:     Options{Packages: []string{"a,b"}}.Check(),
		"mirror 1 is neither a URL": mirror("/etc/passwd"),
		"knows no mirror of Debian": noDebian,
		`unknown package "nosuch"`:  failure("I: ok\nE: Unable to locate package nosuch\nE: setup failed", "bookworm", io.EOF),
		`unknown package "awk"`:     failure("E: Package 'awk' has no installation candidate", "bookworm", io.EOF),
		"E: Failed to fetch":        failure("E: Failed to fetch\n"+strings.Repeat("I: removing\n", 9), "bookworm", io.EOF),
	} {
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(want, "unknown package") != errors.Is(err, ErrUnknownPackage) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestTheMachinesMirrorsServeTheListsRelease(t *testing.T) {
	targets := "http://b.example/ Debian Backports\nhttp://a.example/ Debian\nhttp://second.example/ Debian\nhttp://s.example/ Debian-Security\n"
	want := []string{"deb http://a.example/ bookworm main", "deb http://a.example/ bookworm-updates main", "deb http://s.example/ bookworm-security main"}
	if diff := cmp.Diff(want, must(machineMirrors(targets, "bookworm"))); diff != "" {
		t.Error(diff)
	}
}

func FuzzAListReadsTheSameAsWindowsSavesIt(f *testing.F) {
	f.Add(Tools)
	f.Add(testList)
	f.Fuzz(func(t *testing.T, text string) {
		clean, _ := Parse("\n" + text)
		saved, _ := Parse("\ufeff\r\n" + strings.ReplaceAll(text, "\n", "\r\n"))
		if diff := cmp.Diff(clean, saved, cmp.AllowUnexported(List{}, tool{}, rule{})); diff != "" {
			t.Error(diff)
		}
	})
}
