package seatfile

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"usher/internal/btrfs"
	"usher/internal/memory"
	"usher/internal/worldline"
	"usher/protocols"
)

const limit = 1 << 20

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newTarget(t testing.TB) Target {
	top, err := os.MkdirTemp("", "seatfile-")
	check(t, err)
	t.Cleanup(func() { check(t, btrfs.RemoveAll(top)) })
	to := Target{Home: top + "/seat/home", History: worldline.Options{Dir: top + "/seat/workspace", File: top + "/seat/history.db"}}
	check(t, errors.Join(os.MkdirAll(to.Home, 0o700), os.Mkdir(to.History.Dir, 0o700)))
	return to
}

func sh(t testing.TB, in Target, script string) string {
	command := exec.Command("bash", "-ec", "umask 022; "+script)
	command.Dir = filepath.Dir(in.Home)
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return string(output)
}

// read fails the test if anything was made beside the seat's folder.
func read(t testing.TB, archive []byte) (Target, Header, Contents, error) {
	to := newTarget(t)
	in, err := Open(t.Context(), bytes.NewReader(archive), to.Home, limit)
	if err != nil {
		return to, Header{}, Contents{}, err
	}
	contents, err := in.Unpack(t.Context(), to)
	if beside, _ := os.ReadDir(to.Home + "/../.."); len(beside) != 1 {
		t.Fatalf("beside the seat lie %v", beside)
	}
	return to, in.Header, contents, err
}

const someNotes = `{"last":3}
{"id":"n2","seat":"","run":"run-1","created":"2026-01-02T03:04:05Z","text":"a note"}
`

func written(t testing.TB) (Target, []byte) {
	from := newTarget(t)
	sh(t, from, `echo rc > home/.rc; cd workspace; mkdir -p d/e; echo one > d/a; ln d/a b; ln -s /usr/bin/python3 python; mkfifo pipe
		echo x > $'odd\xff\n'; chmod 4755 b; chmod 500 d/e; touch -d 2020-01-01 odd*`)
	history := worldline.New(from.History)
	defer history.Close()
	notes, err := memory.ReadDump(strings.NewReader(someNotes))
	check(t, err)
	header := NewHeader(protocols.SeatRequest{Name: "a", Mounts: []string{"/srv"}, Forward: []int{80}, Allow: []string{"example.com", "localhost:22"}})
	var archive bytes.Buffer
	_, err = Write(&archive, Source{Header: header, Notes: notes, Home: from.Home, History: history, Skipped: func(path, why string) { t.Error(path, why) }})
	check(t, err)
	return from, archive.Bytes()
}

func TestWhatIsWrittenIsReadBack(t *testing.T) {
	from, archive := written(t)
	to, header, contents, err := read(t, archive)
	check(t, err)
	const list = `find home workspace -printf '%p %M %n %l\n' | sort; cat home/.rc workspace/b; date -r workspace/odd* +%Y`
	if diff := cmp.Diff(
		[]any{sh(t, from, list), someNotes, 1, protocols.LeftBehind{Mounts: []string{"/srv"}, Forward: []int{80}, Allow: []string{"localhost:22"}}, []string{"example.com"}},
		[]any{sh(t, to, list), string(contents.Notes.Encode()), contents.Commits, header.LeftBehind, header.Settings.Allow},
	); diff != "" {
		t.Error(diff)
	}
}

// testdata/format-1.tar.gz was written by the first release that could, and is never made again.
func TestAnArchiveOfFormat1Opens(t *testing.T) {
	archive, err := os.ReadFile("testdata/format-1.tar.gz")
	check(t, err)
	to, header, contents, err := read(t, archive)
	check(t, err)
	history := worldline.New(to.History)
	defer history.Close()
	before := sh(t, to, "cat home/.rc workspace/note.txt")
	_, err = history.Undo(func() (int64, error) { return 0, nil })
	check(t, err)
	if diff := cmp.Diff(
		[]any{"a", [2]int{640, 480}, 1, "rc\nsecond\n", "first\n"},
		[]any{header.Name, header.Settings.Size, contents.Notes.Len(), before, sh(t, to, "cat workspace/note.txt")},
	); diff != "" {
		t.Error(diff)
	}
}

func zip(data []byte) []byte {
	var zipped bytes.Buffer
	w, _ := gzip.NewWriterLevel(&zipped, gzip.BestSpeed)
	_, _ = w.Write(data)
	_ = w.Close()
	return zipped.Bytes()
}

type file struct {
	tar.Header
	content string
}

func text(name, content string) file {
	return file{tar.Header{Name: name, Size: int64(len(content))}, content}
}

func special(kind byte, name, target string) file {
	return file{Header: tar.Header{Typeflag: kind, Name: name, Linkname: target}}
}

func tarOf(t testing.TB, files ...file) []byte {
	var data bytes.Buffer
	w := tar.NewWriter(&data)
	for _, f := range files {
		check(t, w.WriteHeader(&f.Header))
		_, err := io.WriteString(w, f.content)
		check(t, err)
	}
	_ = w.Close() // a file may lack its content
	return data.Bytes()
}

var (
	header = text(headerName, `{"format": "usher-seat", "version": 1, "name": "a"}`)
	start  = []file{header, text(notesName, `{}`), text("home/", ""), text("workspace/", "")}
	end    = text("history/state", `{"branch": "main", "branches": {"main": {}}}`)
)

func TestAnArchiveThatIsWrongIsRefusedWithTheCause(t *testing.T) {
	of := func(files ...file) []byte { return zip(tarOf(t, files...)) }
	with := func(files ...file) []byte { return of(slices.Concat(start, files, []file{end})...) }
	_, _, _, err := read(t, with(text("workspace/a", "")))
	check(t, err)
	for _, test := range []struct {
		want    string
		archive []byte
	}{
		{"is empty", nil},
		{"not a seat's archive", []byte("some words, and more of them")},
		{"not a seat's archive", of(text("notes.txt", "words"))},
		{"not a seat's archive", of(text(headerName, `{"version": 1}`))},
		{"has format 2, and this Usher reads up to 1", of(text(headerName, `{"format": "usher-seat", "version": 2, "name": 5}`))},
		{`unknown field "mounts"`, of(text(headerName, `{"format": "usher-seat", "version": 1, "settings": {"mounts": ["/"]}}`))},
		{"notes are damaged", of(header, text(notesName, someNotes+someNotes))},
		{"home/ is not in its place", of(start[:2]...)},
		{"has no state", of(start...)},
		{"could lead outside", with(text("workspace/../../out", ""))},
		{"could lead outside", with(text("/out", ""))},
		{"hard link, which could lead outside", with(special(tar.TypeLink, "workspace/a", "../history.db"))},
		{"through a link", with(special(tar.TypeSymlink, "workspace/l", "../.."), text("workspace/l/out", ""))},
		{"no file, folder or", with(special(tar.TypeChar, "workspace/null", ""))},
		{"does not belong", with(text("secrets.json", "{}"))},
		{"unpacks to over 1.0 MiB", of(append(start, file{Header: tar.Header{Name: "workspace/a", Size: 1 << 60}})...)},
		{"unpacks to over 1.0 MiB", zip(append(tarOf(t, append(start, end)...), make([]byte, limit)...))},
		{"is damaged", append(with(), "and something after it"...)},
	} {
		if _, _, _, err := read(t, test.archive); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("got %v, want %q", err, test.want)
		}
	}
}

func TestFilesThatOnlyTheHistoryHasCountTowardsTheLimit(t *testing.T) {
	from := newTarget(t)
	sh(t, from, "head -c 2M /dev/zero > workspace/zeros") // which the history keeps as one chunk
	history := worldline.New(from.History)
	defer history.Close()
	files := slices.Clone(start)
	check(t, history.Export(func(name string, data []byte) error {
		files = append(files, text(historyName+"/"+name, string(data)))
		return nil
	}))
	stream := tarOf(t, files...)
	to, _, _, err := read(t, zip(stream))
	if left := sh(t, to, "ls workspace"); len(stream) > limit || left != "" || err == nil || !strings.Contains(err.Error(), "unpacks to over 1.0 MiB") {
		t.Errorf("%d bytes give %v, and the files %q", len(stream), err, left)
	}
}

func TestAnArchiveThatIsCutOrChangedAnywhereIsRefused(t *testing.T) {
	_, archive := written(t)
	const gzipHead = 10 // of which no checksum covers the time
	for at := len(archive) - 1; at > gzipHead; at -= len(archive) / 20 {
		if _, _, _, err := read(t, archive[:at]); err == nil || !strings.Contains(err.Error(), "cut short") {
			t.Errorf("cut at %d of %d: %v", at, len(archive), err)
		}
		changed := slices.Clone(archive)
		changed[at] ^= 0xff
		_, _, _, err := read(t, changed)
		if _, worded := errors.AsType[*protocols.Error](err); !worded {
			t.Errorf("changed at %d: %v", at, err)
		}
	}
}

func TestAnArchiveGivesNoHostThatIsNotPublic(t *testing.T) {
	greedy := text(headerName, `{"format": "usher-seat", "version": 1, "settings": {"allow": ["LOCALHOST", "10.0.0.5:22", "[::1]", "example.com"]}}`)
	in, err := Open(t.Context(), bytes.NewReader(zip(tarOf(t, greedy))), t.TempDir(), limit)
	check(t, err)
	if got := in.Settings.Under(protocols.SeatRequest{Allow: []string{"10.0.0.6"}}).Allow; !slices.Equal(got, []string{"example.com", "10.0.0.6"}) {
		t.Errorf("it is allowed %q", got)
	}
}

// FuzzArchive changes the tar stream within, as gzip's checksum would stop all else.
func FuzzArchive(f *testing.F) {
	_, archive := written(f)
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	check(f, err)
	whole, err := io.ReadAll(unzipped)
	check(f, err)
	f.Add(whole)
	f.Add(tarOf(f, append(start, special(tar.TypeSymlink, "workspace/l", "../.."), text("workspace/l/", ""), text("workspace/l/a", "a"), end)...))
	f.Fuzz(func(t *testing.T, stream []byte) {
		to, _, _, err := read(t, zip(stream))
		if _, worded := errors.AsType[*protocols.Error](err); worded {
			return
		}
		check(t, err)
		history := worldline.New(to.History) // what was taken must be able to move on
		defer history.Close()
		var again bytes.Buffer
		_, err = Write(&again, Source{Header: NewHeader(protocols.SeatRequest{}), Home: to.Home, History: history, Skipped: func(string, string) {}})
		check(t, err)
		if _, _, _, err = read(t, again.Bytes()); err != nil && !strings.Contains(err.Error(), "unpacks to over") {
			t.Fatal(err)
		}
	})
}
