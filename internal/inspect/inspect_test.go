package inspect

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"testing/synctest"

	"usher/protocols"
)

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o700)); err != nil {
		t.Fatal(err)
	}
}

// only leaves one program on the PATH, which is a script. The script has the whole PATH.
func only(t *testing.T, program, script string) {
	t.Helper()
	dir := t.TempDir()
	write(t, filepath.Join(dir, program), "#!/bin/sh\nPATH=/usr/bin:/bin\n"+script+"\n")
	t.Setenv("PATH", dir)
}

func refused(t *testing.T, err error, code protocols.Code, words string) {
	t.Helper()
	if refusal, ok := errors.AsType[*protocols.Error](err); !ok || refusal.Code != code || !strings.Contains(refusal.Message, words) {
		t.Errorf("got %v, want %s with %q", err, code, words)
	}
}

// databases make a private database with the package g++-x, which provides cc, and return the option that names it.
var databases = map[string]func(t *testing.T, dir string) string{
	"dpkg-query": func(t *testing.T, dir string) string {
		entry := "Package: %s\nStatus: %s\nMaintainer: none\nArchitecture: all\nVersion: 1:2.0-3\nProvides: cc\nDescription: A tool: small\n more\n\n"
		write(t, dir+"/status", fmt.Sprintf(entry, "g++-x", "install ok installed")+fmt.Sprintf(entry, "gone", "deinstall ok config-files"))
		return "--admindir=" + dir
	},
	"rpm": func(t *testing.T, dir string) string {
		write(t, dir+"/x.spec", "Name: g++-x\nEpoch: 1\nVersion: 2.0\nRelease: 3\nSummary: A tool: small\nLicense: none\nBuildArch: noarch\nProvides: cc\n%description\nmore\n%files\n")
		build := exec.Command("sh", "-c", `rpmbuild -bb -D "_topdir $HOME" -D "_tmppath $HOME" -D "_dbpath $HOME/db" x.spec && rpm --dbpath="$HOME/db" -i --justdb --nodeps --noplugins RPMS/*/*`)
		build.Dir, build.Env = dir, []string{"HOME=" + dir, "PATH=" + os.Getenv("PATH")}
		if output, err := build.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return "--dbpath=" + dir + "/db"
	},
	"pacman": func(t *testing.T, dir string) string {
		write(t, dir+"/local/ALPM_DB_VERSION", "9\n")
		write(t, dir+"/local/g++-x-1:2.0-3/desc", "%NAME%\ng++-x\n\n%VERSION%\n1:2.0-3\n\n%DESC%\nA tool: small\n\n%ARCH%\nany\n\n%PROVIDES%\ncc\n\n")
		return "--config=/dev/null --dbpath=" + dir
	},
}

func TestEachRealPackageManagerAnswersToAnExactNameAlone(t *testing.T) {
	for program, database := range databases {
		t.Run(program, func(t *testing.T) {
			only(t, program, fmt.Sprintf(`exec %s %s "$@"`, program, database(t, t.TempDir())))
			facts, err := Package(t.Context(), "g++-x")
			arch := map[string]string{"dpkg-query": "all", "rpm": "noarch", "pacman": "any"}[program]
			want := fmt.Sprintf("[{package g++-x} {manager %s} {status installed} {version 1:2.0-3} {architecture %s} {summary A tool: small}]", strings.TrimSuffix(program, "-query"), arch)
			if err != nil || fmt.Sprint(facts) != want {
				t.Errorf("got %v, %v\nwant %s", facts, err, want)
			}
			for _, name := range []string{"g++", "g++-x-2.0", "G++-X", "g...x", "cc", "gone", "x.rpm"} {
				if facts, err := Package(t.Context(), name); err != nil || len(facts) != 3 || facts[2].Value != "not installed" {
					t.Errorf("%s: %v, %v", name, facts, err)
				}
			}
		})
	}
}

func TestABrokenDatabaseIsNotTakenForAnAbsentPackage(t *testing.T) {
	dir := t.TempDir()
	write(t, dir+"/status", "nonsense")
	for program, option := range map[string]string{"dpkg-query": "--admindir=" + dir, "rpm": "--dbpath=" + dir + "/status", "pacman": "--dbpath=" + dir + "/status"} {
		only(t, program, fmt.Sprintf(`exec %s %s "$@"`, program, option))
		_, err := Package(t.Context(), "bash")
		refused(t, err, protocols.Internal, program+" failed")
	}
}

func TestWhatIsNoPackagesNameReachesNoProgram(t *testing.T) {
	t.Setenv("PATH", "")
	for _, name := range []string{"", "-a", "--pipe=id", "b*", "b?sh", "[b]ash", "a b", "a;id", "$(id)", "%(id)", "../a", "/bin/sh", "a\n", "a\x00", strings.Repeat("a", 129)} {
		_, err := Package(t.Context(), name)
		refused(t, err, protocols.BadRequest, "exact name")
	}
	_, err := Package(t.Context(), "bash")
	refused(t, err, protocols.NotFound, "none of dpkg, rpm and pacman")
}

func TestTheManagerIsTheOneThatHasTheSystemsDatabase(t *testing.T) {
	for file, want := range map[string]string{
		"var/lib/dpkg/info/dpkg.list": "dpkg", "usr/lib/sysimage/rpm/rpmdb.sqlite": "rpm", "var/lib/pacman/local/pacman-7.0-1/desc": "pacman", "other": "dpkg",
	} {
		if m, err := managerOf(fstest.MapFS{file: {}, "var/lib/dpkg/status": {}}); err != nil || m.name != want {
			t.Errorf("with %s: %s, %v", file, m.name, err)
		}
	}
}

func TestAUnitsStatusHasNoCommandLineOrEnvironment(t *testing.T) {
	only(t, "systemctl", `for last; do :; done; printf 'ActiveState=active\nId=%s\nMemoryCurrent=[not set]\nStatusText=a=b\nEnvironment=KEY=1\n' "$last"`)
	unit, _ := Choose([]string{"db", "web@1.2"}, "web@1.2.service")
	if facts, err := unit.Status(t.Context()); err != nil || fmt.Sprint(facts) != "[{Id web@1.2.service} {ActiveState active} {StatusText a=b}]" {
		t.Errorf("got %v, %v", facts, err)
	}
	only(t, "systemctl", "echo Running in chroot, ignoring command >&2")
	_, err := unit.Status(t.Context())
	refused(t, err, protocols.Internal, "Running in chroot")
	_, err = unit.Journal(t.Context())
	refused(t, err, protocols.NotFound, "no journalctl")
}

func TestAProgramThatNeverStopsPrintingIsEnded(t *testing.T) {
	only(t, "journalctl", `yes '{"MESSAGE": "again"}'`)
	entries, err := Unit{"web.service"}.Journal(t.Context())
	if err != nil || len(entries) != maxOutput/len(`{"MESSAGE": "again"}`+"\n") {
		t.Errorf("got %d entries, %v", len(entries), err)
	}
}

func TestAnInspectionThatHangsTimesOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stuck := make(chan struct{})
		defer close(stuck)
		defer func(shared chan struct{}) { synctest.Wait(); slots = shared }(slots)
		slots = make(chan struct{}, 1) // time passes only while all wait on the bubble's own channels
		started := 0
		for range 2 {
			_, err := Bounded(t.Context(), func(context.Context) (int, error) { started++; <-stuck; return 0, nil })
			refused(t, err, protocols.Timeout, "5s")
		}
		stuck <- struct{}{}
		if started != 1 {
			t.Errorf("%d ran in one slot", started)
		}
	})
}
