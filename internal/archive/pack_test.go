package archive

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sys/unix"
	"pgregory.net/rapid"
)

const oddTree = `
mkdir -p empty ro/inner .git "$(printf 'd%.0s' {1..255})/$(printf 'e%.0s' {1..255})"
echo a >ro/inner/file; echo b >$'new\nline'; echo c >$'\xff\xfe'; echo d >'-é 漢\*'; : >.git/empty
head -c 200000 /dev/urandom >big; chmod 751 big; touch -d '1960-01-02 03:04:05.123456789' big
ln -s /etc/passwd absolute; ln -s ../nowhere dangling; ln -s ro folder; ln -s loop loop
chmod 400 ro/inner/file; chmod 500 ro/inner; chmod 555 ro`

func TestATreeComesBackExactlyAlsoOverAnEarlierCopy(t *testing.T) {
	from, to := newRoot(t, oddTree), newRoot(t, "")
	for range 2 {
		var b bytes.Buffer
		packed := must(Pack(&b, from, ".", PackOptions{}))
		unpacked := must(Unpack(&b, to, "new/place", UnpackOptions{}))
		if want := (Summary{Files: 10, Bytes: 200008}); packed != want || unpacked != want {
			t.Errorf("packed %+v and unpacked %+v, want %+v", packed, unpacked, want)
		}
		if diff := cmp.Diff(snapshot(t, from.Name()), snapshot(t, to.Name()+"/new/place")); diff != "" {
			t.Error(diff)
		}
	}
}

func TestGNUTarAndWeReadEachOther(t *testing.T) {
	from, to := newRoot(t, oddTree), newRoot(t, "")
	check(t, to.WriteFile("t", pack(t, from, ".", PackOptions{}).Bytes(), 0o600))
	run(t, to, "tar xpf t; rm t")
	run(t, from, "ln big hard")
	ours := snapshot(t, unpack(t, bytes.NewBuffer(run(t, from, "tar c --format=posix ."))).Name())
	want := snapshot(t, from.Name())
	if diff := cmp.Diff(want, ours); diff != "" {
		t.Error(diff)
	}
	delete(want, "hard")
	if diff := cmp.Diff(want, snapshot(t, to.Name())); diff != "" {
		t.Error(diff)
	}
}

func TestRandomTreesComeBackExactly(t *testing.T) {
	base := newRoot(t, "")
	names := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "a.", "a b", "\xff", "é"}), 1, 3)
	rapid.Check(t, func(rt *rapid.T) {
		dir := must(os.MkdirTemp(base.Name(), ""))
		root := must(os.OpenRoot(dir))
		defer func() { _ = root.Close() }()
		for range rapid.IntRange(1, 12).Draw(rt, "steps") { // those that collide just fail
			name := "from/" + path.Join(names.Draw(rt, "name")...)
			_ = root.MkdirAll(path.Dir(name), 0o750)
			switch rapid.IntRange(0, 2).Draw(rt, "kind") {
			case 0:
				_ = root.WriteFile(name, rapid.SliceOf(rapid.Byte()).Draw(rt, "content"), 0o640)
			case 1:
				_ = root.Symlink(path.Join(names.Draw(rt, "target")...), name)
			case 2:
				_ = root.Chmod(name, 0o500|fs.FileMode(rapid.IntRange(0, 0o777).Draw(rt, "mode")))
			}
		}
		must(Unpack(pack(t, root, "from", PackOptions{As: "to"}), root, "", UnpackOptions{}))
		if diff := cmp.Diff(snapshot(t, dir+"/from"), snapshot(t, dir+"/to")); diff != "" {
			rt.Fatal(diff)
		}
	})
}

func TestTheTopEntryHasTheNameThatWasAskedFor(t *testing.T) {
	from := newRoot(t, "mkdir d; touch d/f; ln -s d l")
	for args, want := range map[[2]string]string{
		{"d", ""}: "f", {"d/", "x"}: "x x/f", {"d/f", ""}: "f", {"d/f", "x"}: "x", {"", ""}: "d d/f l", {"l", "x"}: "x", {"l", ""}: "f",
	} {
		expectNames(t, unpack(t, pack(t, from, args[0], PackOptions{As: args[1]})), want)
	}
}

func TestWhatCannotBePackedFailsBeforeTheFirstWrite(t *testing.T) {
	from := newRoot(t, "mkfifo pipe; ln -s /etc out; ln -s .. up")
	for _, name := range []string{"missing", "pipe", "pipe/x", "out/passwd", "up/x", "..", "../x", "/etc", "/"} {
		var b bytes.Buffer
		_, err := Pack(&b, from, name, PackOptions{As: "x"})
		if err == nil || b.Len() > 0 || name == "missing" && !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: %v after %d bytes", name, err, b.Len())
		}
	}
}

func TestWhatIsLeftOutIsNamed(t *testing.T) {
	from := newRoot(t, "mkfifo pipe; touch file")
	check(t, unix.Mknod(from.Name()+"/socket", unix.S_IFSOCK|0o600, 0))
	expectNames(t, unpack(t, pack(t, from, ".", PackOptions{})), "file")
	want := []string{"pipe", "socket"}
	if os.Geteuid() != 0 {
		run(t, from, "mkdir -m 0 shut; touch unreadable; chmod 0 unreadable")
		want = []string{"pipe", "shut", "socket", "unreadable"}
		if _, err := Pack(io.Discard, from, ".", PackOptions{}); !errors.Is(err, fs.ErrPermission) {
			t.Errorf("with nobody to tell: %v", err)
		}
	}
	var skipped []string
	expectNames(t, unpack(t, pack(t, from, ".", PackOptions{Skipped: func(path, _ string) { skipped = append(skipped, path) }})), "file")
	if !slices.Equal(skipped, want) {
		t.Errorf("skipped %q, want %q", skipped, want)
	}
}

// meddler acts once, when Pack first writes.
type meddler struct {
	bytes.Buffer
	act func()
}

func (m *meddler) Write(b []byte) (int, error) {
	if m.Len() == 0 {
		m.act()
	}
	return m.Buffer.Write(b)
}

func TestATreeThatChangesWhileItIsPackedGivesASoundStream(t *testing.T) {
	outside := newRoot(t, "echo secret >secret")
	for change, want := range map[string]struct{ names, skipped string }{
		"truncate -s 10 a":  {"a b b/c z", "a"},
		"truncate -s 2M a":  {"a b b/c z", ""},
		"rm -r a b":         {"a z", ""},
		"rm -r b; mkfifo b": {"a z", "b"},
		"rm -r b; ln -s " + outside.Name() + " b": {"a b z", ""},
	} {
		from, skipped := newRoot(t, "truncate -s 1M a; mkdir b; touch b/c; echo last >z"), ""
		m := &meddler{act: func() { run(t, from, change) }}
		must(Pack(m, from, ".", PackOptions{Skipped: func(path, _ string) { skipped += path }}))
		to := unpack(t, &m.Buffer)
		expectNames(t, to, want.names)
		if skipped != want.skipped || must(to.Stat("a")).Size() != 1<<20 || string(must(to.ReadFile("z"))) != "last\n" {
			t.Errorf("%s: skipped %q, or a file is wrong", change, skipped)
		}
	}
}

func TestExclusionsReadAsInAGitignore(t *testing.T) {
	from := newRoot(t, "mkdir -p top/b top/s/b; cd top; touch .e a.o b/k.o s/a.o s/b/x s/f 's/[x'")
	for patterns, want := range map[string]string{
		"*.o s":           ".e b",
		"/b s/b .* ./*o":  "s s/[x s/a.o s/f",
		"b/ f/ **/a.o":    ".e s s/[x s/f",
		"*.o !k.o s/**":   ".e b b/k.o s",
		`b !x \[x *.? .e`: "s s/f",
	} {
		to := unpack(t, pack(t, from, "top", PackOptions{As: "as", Exclude: strings.Fields(patterns)}))
		as := must(to.OpenRoot("as"))
		expectNames(t, as, want)
		check(t, as.Close())
	}
	if _, err := Pack(io.Discard, from, ".", PackOptions{Exclude: []string{"[x"}}); !isBadRequest(err) {
		t.Error(err)
	}
}

func FuzzAPatternThatKeepsExcludesNothing(f *testing.F) {
	f.Add("**/a{b,c}[d-f]/", "x/abe")
	f.Fuzz(func(t *testing.T, pattern, name string) {
		if rs, err := parseRules([]string{"!" + pattern}); err == nil && rs.match(name, true) {
			t.Errorf("%q excludes %q", pattern, name)
		}
	})
}
