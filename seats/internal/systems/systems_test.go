package systems

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"usher/protocols"
)

const simulation = `Reading package lists...
Inst libc6 [2.36-9] (2.36-9+deb12u1 Debian:12.5/stable, Debian-Security:12/stable-security [amd64]) [libc6-dev:amd64 ]
Conf libc6 (2.36-9+deb12u1 Debian:12.5/stable [amd64]) []
Inst libstdc++6:i386 (12.2.0-14 Debian:12.5/stable [i386])
Inst words (1:2.0~rc1  [all])
Conf libstdc++6:i386 (12.2.0-14 Debian:12.5/stable [i386])
Conf words (1:2.0~rc1  [all])
`

func TestDpkgIsToldWhatAptWouldTellIt(t *testing.T) {
	p := parsePlan(simulation)
	if got, want := strings.Join(p.exact(), " "), "libc6:amd64=2.36-9+deb12u1 libstdc++6:i386=12.2.0-14 words:all=1:2.0~rc1"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	const want = `
dpkg --no-triggers --auto-deconfigure --unpack libc6_amd64.deb
dpkg --no-triggers --configure libc6:amd64
dpkg --no-triggers --auto-deconfigure --unpack libstdc++6_i386.deb words_all.deb
dpkg --configure --pending`
	if got := p.script("dpkg"); got != want || !p[0].upgrade || p[2].upgrade {
		t.Errorf("got %s\nfrom %+v", got, p)
	}
}

func FuzzNoLineOfAptsReachesAShell(f *testing.F) {
	f.Add(simulation)
	f.Add("Inst a;b (1 [$(id)])\nInst ab (`id` x [all])")
	f.Fuzz(func(t *testing.T, text string) {
		if script := parsePlan(text).script("dpkg"); strings.Trim(script, "abcdefghijklmnopqrstuvwxyz0123456789+-._: \n") != "" {
			t.Error(script)
		}
	})
}

func storeWith(t *testing.T, files map[string]string) (*Store, error) {
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return Open(dir, func() ([]string, error) { return nil, nil })
}

// firstFormat is an index as the first release with images wrote it.
const firstFormat = `{"version": 1, "release": "bookworm", "current": 3, "last": 4, "versions": [
	{"number": 1, "created": "2026-12-31T05:00:00Z", "sets": ["tier1"], "size": 9},
	{"number": 2, "parent": 1, "created": "2026-12-31T05:01:00Z", "added": ["jq"], "size": 2},
	{"number": 3, "parent": 2, "created": "2026-12-31T05:02:00Z", "upgraded": true, "size": 1}]}`

func TestAStoreOpensWithoutWhatACrashLeft(t *testing.T) {
	s, err := storeWith(t, map[string]string{
		"images/web/image.json": firstFormat, "images/web/1/status": "", "images/web/2/status": "", "images/web/3/status": "",
		"images/web/5/status": "", "images/unfinished/1/status": "", "scratch/1/draft": "", "trash/1/files": "",
	})
	if err != nil {
		t.Fatal(err)
	}
	if err := s.Remove("web:2", Uses{}); err != nil {
		t.Fatal(err)
	}
	s.EmptyTrash()
	left, _ := filepath.Glob(s.path("*", "*", "*"))
	if got := strings.ReplaceAll(strings.Join(left, " "), s.path("images", "web")+"/", ""); got != "1 3 image.json" {
		t.Errorf("it has %s", got)
	}
	if image, err := s.Rollback("web"); err != nil || image.Current != 1 || image.Versions[0].Sets[0] != "tier1" {
		t.Errorf("going back past a removed version gives %+v, %v", image, err)
	}
}

func TestAnIndexThatCannotBeReadLosesNoFiles(t *testing.T) {
	for index, want := range map[string]string{`{"version": 2, "current": "x"}`: "newer Usher", `{"version": 1`: "damaged", `{"version": 1}`: "damaged"} {
		if _, err := storeWith(t, map[string]string{"images/web/image.json": index}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", index, err, want)
		}
	}
}

func TestANameIsNeverAPath(t *testing.T) {
	s, _ := storeWith(t, map[string]string{"images/web/image.json": firstFormat})
	for _, name := range []string{"..", "../web", "web/1", "web:0", "web:1:1", "Web", ".", "web\n"} {
		_, pinning := s.Pin(name)
		_, making := s.New(t.Context(), protocols.ImageRequest{Name: name}, nil)
		if pinning == nil || making == nil || s.Remove(name, Uses{}) == nil {
			t.Errorf("%q was taken for a name", name)
		}
	}
}

func TestRequestsForPackagesRunOneAptAtATime(t *testing.T) {
	bin := t.TempDir()
	// It knows no package, and tells of another that is running.
	script := "#!/bin/sh\ncd " + bin + "; mkdir running || touch overlap; sleep 0.02; rmdir running; exit 0\n"
	for _, name := range []string{"apt-get", "apt-cache"} {
		if err := os.WriteFile(filepath.Join(bin, name), []byte(script), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	s, _ := storeWith(t, nil)
	var requests sync.WaitGroup
	for range 5 {
		requests.Go(func() {
			if _, err := s.Quote(t.Context(), "", "", []string{"jq"}); err == nil || !strings.Contains(err.Error(), `"jq"`) {
				t.Errorf("got %v", err)
			}
		})
	}
	requests.Wait()
	if _, err := os.Stat(filepath.Join(bin, "overlap")); err == nil {
		t.Error("two ran at once")
	}
}
