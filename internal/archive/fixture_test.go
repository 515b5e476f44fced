package archive

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"usher/protocols"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newRoot returns a new folder in which a shell script has run.
func newRoot(t testing.TB, script string) *os.Root {
	t.Helper()
	root := must(os.OpenRoot(t.TempDir()))
	t.Cleanup(func() {
		_ = root.Close()
		run(t, root, "chmod -R u+rwx .")
	})
	run(t, root, script)
	return root
}

func run(t testing.TB, root *os.Root, script string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command("bash", "-ec", script)
	cmd.Dir, cmd.Stderr = root.Name(), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v: %s", script, err, &stderr)
	}
	return out
}

// snapshot describes all that is below a folder, without the help of this package.
func snapshot(t testing.TB, dir string) map[string]string {
	t.Helper()
	found := map[string]string{}
	check(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err != nil || path == dir {
			return err
		}
		content, _ := os.Readlink(path)
		if info.Mode().IsRegular() {
			content = string(must(os.ReadFile(path)))
		}
		found[path[len(dir)+1:]] = fmt.Sprintf("%v %d %q", info.Mode(), info.ModTime().UnixNano(), content)
		return nil
	}))
	return found
}

func expectNames(t testing.TB, root *os.Root, want string) {
	t.Helper()
	if got := strings.Join(slices.Sorted(maps.Keys(snapshot(t, root.Name()))), " "); got != want {
		t.Errorf("the folder has %q, want %q", got, want)
	}
}

func pack(t testing.TB, root *os.Root, name string, o PackOptions) *bytes.Buffer {
	t.Helper()
	var b bytes.Buffer
	_, err := Pack(&b, root, name, o)
	check(t, err)
	return &b
}

func unpack(t testing.TB, b *bytes.Buffer) *os.Root {
	t.Helper()
	root := newRoot(t, "")
	_, err := Unpack(b, root, ".", UnpackOptions{})
	check(t, err)
	return root
}

// stream writes a tar from lines such as "file", "folder/", "link -> target" and "hard => old".
func stream(lines ...string) *bytes.Buffer {
	var b bytes.Buffer
	w := tar.NewWriter(&b)
	for _, line := range lines {
		h := &tar.Header{Name: line, Typeflag: tar.TypeReg, Mode: 0o6755, Size: 3}
		if name, target, ok := strings.Cut(line, " -> "); ok {
			h = &tar.Header{Name: name, Typeflag: tar.TypeSymlink, Linkname: target}
		} else if name, target, ok := strings.Cut(line, " => "); ok {
			h = &tar.Header{Name: name, Typeflag: tar.TypeLink, Linkname: target}
		} else if strings.HasSuffix(line, "/") {
			h.Typeflag, h.Size = tar.TypeDir, 0
		}
		must(0, w.WriteHeader(h))
		must(w.Write([]byte("new")[:h.Size]))
	}
	must(0, w.Close())
	return &b
}

func isBadRequest(err error) bool {
	var e *protocols.Error
	return errors.As(err, &e) && e.Code == protocols.BadRequest
}

// Modes do not bind root, so under root the tests run once more as somebody else.
func TestAllHoldsForAnOrdinaryUser(t *testing.T) {
	if os.Geteuid() != 0 {
		return // this run is that test
	}
	const id = 60999
	dir := must(os.MkdirTemp("/tmp", "archive"))
	defer func() { check(t, os.RemoveAll(dir)) }()
	cmd := exec.Command(dir+"/test", "-test.timeout=5m")
	check(t, os.WriteFile(cmd.Path, must(os.ReadFile("/proc/self/exe")), 0o700))
	check(t, errors.Join(os.Chown(cmd.Path, id, id), os.Chown(dir, id, id)))
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "TMPDIR="+dir)
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: id, Gid: id}}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}
