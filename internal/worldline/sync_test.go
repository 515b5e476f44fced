package worldline

import (
	"archive/tar"
	"bytes"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"usher/protocols"
)

var noTerms = Terms{Excluded: func(string, bool) bool { return false }}

// streamOf takes names and contents in turn. A name that ends in a slash is a folder.
func streamOf(t tester, pairs ...string) *bytes.Buffer {
	var data bytes.Buffer
	stream := tar.NewWriter(&data)
	for file := range slices.Chunk(pairs, 2) {
		header := tar.Header{Name: file[0], Mode: 0o644, Size: int64(len(file[1]))}
		if strings.HasSuffix(file[0], "/") {
			header.Mode = 0o755
		}
		check(t, stream.WriteHeader(&header))
		_, err := io.WriteString(stream, file[1])
		check(t, err)
	}
	check(t, stream.Close())
	return &data
}

func TestASyncTakesNoStreamThatIsCutOffOrLeadsOutside(t *testing.T) {
	f := newFixture(t)
	f.call("echo 1 | tee a b")
	check(t, f.Copied())
	before := f.picture()
	for _, stream := range []io.Reader{
		io.LimitReader(streamOf(t, "a", "2", "b", "2"), 1024), streamOf(t, "b", "", "a", ""), streamOf(t, "a", "", "a", ""),
		streamOf(t, "../", "", "../outside/", ""), streamOf(t, "/a", ""), streamOf(t, "d/a", ""), strings.NewReader(""),
	} {
		_, err := f.Sync(stream, noTerms, "", noLedger)
		refused(t, err, protocols.BadRequest)
		same(t, f.picture(), before)
	}
}

// Few commits are kept, so what only the shared tree has must outlast pruning too.
func TestAfterRandomEditsAndSyncsEachPathIsAsThreeVersionsDecide(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := newFixture(t)
		f.limits.keepCommits = 1
		check(t, f.Copied())
		base, ours, theirs := map[string]string{}, map[string]string{}, map[string]string{}
		names := []string{"a", "b", "c"}
		for range 4 {
			var folder, conflicts, proposed, got []string
			for _, name := range names {
				for _, side := range []map[string]string{ours, theirs} {
					if rapid.Bool().Draw(t, "edit") {
						side[name] = rapid.SampledFrom([]string{"", "1", "2", "3"}).Draw(t, "content")
					}
				}
				if theirs[name] != "" {
					folder = append(folder, name, theirs[name])
				}
			}
			f.write(ours)
			for _, name := range names {
				switch {
				case base[name] == ours[name], ours[name] == theirs[name]:
					base[name], ours[name] = theirs[name], theirs[name]
				case base[name] != theirs[name]:
					conflicts = append(conflicts, name)
				}
				if base[name] != ours[name] {
					proposed = append(proposed, name)
				}
			}
			done, err := f.Sync(streamOf(t, folder...), noTerms, "", noLedger)
			check(t, err)
			same(t, done.Conflicts, conflicts)
			maps.DeleteFunc(ours, func(_, content string) bool { return content == "" })
			same(t, f.read(), ours)
			p, err := f.Proposal("", noTerms, true)
			check(t, err)
			for _, change := range p.Changes {
				got = append(got, change.Path)
			}
			same(t, got, proposed)
		}
	})
}

// write removes the files that have no content.
func (f *fixture) write(files map[string]string) {
	for name, content := range files {
		if path := filepath.Join(f.Dir, name); content == "" {
			check(f.t, os.RemoveAll(path))
		} else {
			check(f.t, os.WriteFile(path, []byte(content), 0o644))
			check(f.t, os.Chmod(path, 0o644))
		}
	}
}

func (f *fixture) read() map[string]string {
	entries, err := os.ReadDir(f.Dir)
	check(f.t, err)
	files := map[string]string{}
	for _, e := range entries {
		data, err := os.ReadFile(filepath.Join(f.Dir, e.Name()))
		check(f.t, err)
		files[e.Name()] = string(data)
	}
	return files
}
