package miniwob

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// sample returns a small wheel with the layout of the published one.
func sample(t *testing.T) (wheel, []byte) {
	t.Helper()
	var data bytes.Buffer
	w := zip.NewWriter(&data)
	for _, file := range [][2]string{
		{"miniwob-0.dist-info/METADATA", "Metadata-Version: 2.1\nName: miniwob\nVersion: 0\n"},
		{"miniwob-0.dist-info/WHEEL", "Wheel-Version: 1.0\n"},
		{"miniwob/registration.py", `register(id="miniwob/click-me-v1")`},
		{"miniwob/html/miniwob/left-out.html"}, {"miniwob/html/index.html"}, {"miniwob/html/core/core.js"},
		{"miniwob/html/flight/AA/wrapper.html"}, {"miniwob/html/miniwob/click-me.html"},
	} {
		out, _ := w.Create(file[0])
		_, _ = out.Write([]byte(file[1]))
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return wheel{"0", fmt.Sprintf("%x", sha256.Sum256(data.Bytes()))}, data.Bytes()
}

func TestEachRegisteredPageBecomesATask(t *testing.T) {
	_, data := sample(t)
	suite, err := suiteOf(data)
	if err != nil {
		t.Fatal(err)
	}
	tasks, _ := fs.Glob(suite, "*.toml")
	if task, _ := fs.ReadFile(suite, "click-me.toml"); len(tasks) != 1 || !bytes.Contains(task, []byte("serve.py click-me {{seed}}")) {
		t.Errorf("got %v, %s", tasks, task)
	}
	if pages, _ := fs.ReadFile(suite, "seat/pages.zip"); !bytes.Contains(pages, []byte("core/core.js")) || bytes.Contains(pages, []byte("flight")) {
		t.Errorf("got %q", pages)
	}
}

func TestTheWheelComesByPipsSettingsOnceAndOnlyWithItsChecksum(t *testing.T) {
	w, data := sample(t)
	cache, links := t.TempDir(), t.TempDir()
	for name, value := range map[string]string{"XDG_CACHE_HOME": cache, "PIP_NO_INDEX": "1", "PIP_FIND_LINKS": links} {
		t.Setenv(name, value)
	}
	kept, offered := filepath.Join(cache, "usher", w.file()), filepath.Join(links, w.file())
	fetch := func(w wheel, downloads bool, faults ...string) {
		t.Helper()
		noted := false
		got, err := w.fetch(t.Context(), func(string) { noted = true })
		if noted != downloads || bytes.Equal(got, data) != (faults == nil) {
			t.Fatalf("downloaded: %v; got %d bytes, %v", noted, len(got), err)
		}
		for _, fault := range faults {
			if !strings.Contains(fmt.Sprint(err), fault) {
				t.Fatalf("%q is not in %v", fault, err)
			}
		}
	}
	fetch(w, true, "No matching distribution", "copy the file to "+kept)
	_ = os.WriteFile(offered, data, 0o600)
	fetch(wheel{w.version, "another"}, true, "has the SHA-256 "+w.sum)
	if left, _ := os.ReadDir(filepath.Dir(kept)); len(left) > 0 {
		t.Fatalf("a failure left %v", left)
	}
	_ = os.WriteFile(kept, data[:100], 0o600)
	fetch(w, true)
	fetch(w, false)
}
