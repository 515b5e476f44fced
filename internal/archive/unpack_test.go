package archive

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"maps"
	"os"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"
)

// A target is a folder "in", whose links lead to files beside it.
const target = `mkdir -p in/folder out; echo old >out/file; echo old >in/file
ln -s ../out in/link; ln -s ../out/file in/filelink; ln -s folder in/inner; ln out/file in/hard`

// unpackInside unpacks into a target, and checks that nothing beside it changed.
func unpackInside(t *testing.T, r io.Reader, dir string) (*os.Root, error) {
	t.Helper()
	top := newRoot(t, target)
	before := snapshot(t, top.Name()+"/out")
	in := must(top.OpenRoot("in"))
	t.Cleanup(func() { _ = in.Close() })
	_, err := Unpack(r, in, dir, UnpackOptions{})
	if !maps.Equal(before, snapshot(t, top.Name()+"/out")) || len(must(os.ReadDir(top.Name()))) != 2 {
		t.Error("something outside changed")
	}
	return in, err
}

func TestNoPathLeadsOutsideOrThroughALink(t *testing.T) {
	for _, lines := range [][]string{
		{"../out/file"}, {"folder/../../x"}, {"/x"}, {"link/file"}, {"link/new/"}, {"inner/x"}, {"file/x"}, {"l -> ../out", "l/file"},
		{"h => ../out/file"}, {"h => link/file"}, {"h => missing"}, {"folder"}, {"."}, {". -> out"}, {"d/", "d -> ../out"},
		{strings.Repeat("x", 256)}, {strings.Repeat("x/", 3000)},
	} {
		if _, err := unpackInside(t, stream(lines...), "."); !isBadRequest(err) {
			t.Errorf("%.60q: %v", lines, err)
		}
	}
	for _, dir := range []string{"..", "/x", "link", "inner/x", "file"} {
		if _, err := unpackInside(t, stream("file"), dir); !isBadRequest(err) {
			t.Errorf("into %q: %v", dir, err)
		}
	}
}

func TestWhatIsInTheWayIsReplacedNotFollowed(t *testing.T) {
	in, err := unpackInside(t, stream("./", "filelink", "hard", "link/", "link/file", "file -> hard", "h => hard", "h => hard"), ".")
	check(t, err)
	expectNames(t, in, "file filelink folder h hard inner link link/file")
	for _, name := range []string{"filelink", "hard", "link/file", "h"} {
		if mode := must(in.Lstat(name)).Mode(); mode != 0o755 || string(must(in.ReadFile(name))) != "new" {
			t.Errorf("%s has mode %v, or its old content", name, mode)
		}
	}
}

func TestAFolderDoesNotTakeAFilesPlace(t *testing.T) {
	for _, names := range [][]string{{"notes/", "notes/file"}, {"notes/file"}} {
		root := newRoot(t, "printf old >notes")
		if _, err := Unpack(stream(names...), root, ".", UnpackOptions{}); !isBadRequest(err) {
			t.Errorf("%q: %v", names, err)
		}
		if got, err := root.ReadFile("notes"); string(got) != "old" {
			t.Errorf("%q: the file holds %q, %v", names, got, err)
		}
	}
}

func TestAStreamCutAnywhereIsAnErrorAndLeavesNoHalfFile(t *testing.T) {
	whole := stream("d/", "file", "l -> file").Bytes()
	root := newRoot(t, "printf old >file")
	for n := range len(whole) {
		if at := n % 512; at > 4 && at < 511 && at != 256 { // the rest of a block is all alike
			continue
		}
		if _, err := Unpack(bytes.NewReader(whole[:n]), root, ".", UnpackOptions{}); !isBadRequest(err) {
			t.Fatalf("cut at %d: %v", n, err)
		}
		if got := string(must(root.ReadFile("file"))); got != "old" && got != "new" {
			t.Fatalf("cut at %d: the file holds %q", n, got)
		}
	}
	expectNames(t, root, "d file l")
	must(Unpack(iotest.DataErrReader(bytes.NewReader(whole)), root, ".", UnpackOptions{}))
}

func TestAReadersOwnErrorIsNotBlamedOnTheStream(t *testing.T) {
	for _, n := range []int64{0, 513} {
		r := io.MultiReader(io.LimitReader(stream("file"), n), iotest.ErrReader(os.ErrClosed))
		if _, err := Unpack(r, newRoot(t, ""), ".", UnpackOptions{}); !errors.Is(err, os.ErrClosed) {
			t.Error(err)
		}
	}
}

func TestDevicesAndPipesAreLeftOut(t *testing.T) {
	var b bytes.Buffer
	w := tar.NewWriter(&b)
	for _, kind := range []byte{tar.TypeChar, tar.TypeBlock, tar.TypeFifo} {
		check(t, w.WriteHeader(&tar.Header{Name: "x", Typeflag: kind}))
	}
	check(t, w.Close())
	root, skipped := newRoot(t, ""), ""
	must(Unpack(&b, root, ".", UnpackOptions{Skipped: func(path, _ string) { skipped += path }}))
	expectNames(t, root, "")
	if skipped != "xxx" {
		t.Errorf("skipped %q", skipped)
	}
}

func TestAsRenamesTheOneTopEntry(t *testing.T) {
	root := newRoot(t, "")
	must(Unpack(stream("a/", "a/f", "a/h => a/f"), root, ".", UnpackOptions{As: "b"}))
	if _, err := Unpack(stream("a", ".bashrc"), root, ".", UnpackOptions{As: "c"}); !isBadRequest(err) {
		t.Error(err)
	}
	expectNames(t, root, "b b/f b/h c")
}

func TestAllThatIsMadeBelongsToTheOwner(t *testing.T) {
	owner := [2]int{os.Geteuid(), os.Getegid()}
	if owner[0] == 0 {
		owner = [2]int{60998, 60997}
	}
	root := newRoot(t, "")
	must(Unpack(stream("implied/too/file", "d/", "l -> nowhere"), root, "new/dir", UnpackOptions{Owner: &owner}))
	expectNames(t, root, "new new/dir new/dir/d new/dir/implied new/dir/implied/too new/dir/implied/too/file new/dir/l")
	for name := range snapshot(t, root.Name()) {
		if st := must(root.Lstat(name)).Sys().(*syscall.Stat_t); [2]int{int(st.Uid), int(st.Gid)} != owner {
			t.Errorf("%s belongs to %d:%d", name, st.Uid, st.Gid)
		}
	}
}

func FuzzUnpackStaysInside(f *testing.F) {
	f.Add(stream("d/", "d/f", "l -> ../out", "l/file").Bytes())
	f.Add(stream("h => filelink", "h", "hard", "link/").Bytes())
	f.Fuzz(func(t *testing.T, b []byte) { _, _ = unpackInside(t, bytes.NewReader(b), ".") })
}
