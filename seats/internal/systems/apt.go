package systems

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"usher/internal/durable"
	"usher/internal/rootfs"
	"usher/protocols"
)

// listsAge is how long the lists of a mirror are taken for its present state.
const listsAge = time.Hour

// aptSettings come after the host's. They take out its hooks, which would change it, and all its state.
const aptSettings = `#clear APT::Update;
#clear APT::Install;
#clear AptCli::Hooks;
#clear DPkg;
#clear Acquire::IndexTargets::deb::DEP-11;
#clear Acquire::IndexTargets::deb::CNF;
#clear Acquire::IndexTargets::deb::Contents-deb;
Acquire::Languages "none";
Acquire::GzipIndexes "false";
APT::Install-Recommends "false";
APT::Install-Suggests "false";
APT::Get::AllowUnauthenticated "false";
APT::Cmd::Pattern-Only "true";
Debug::NoLocking "true";
Dir::Cache::pkgcache "";
Dir::Cache::srcpkgcache "sources.bin";
Dir::Cache::archives "archives";
Dir::State::lists "lists";
Dir::State::extended_states "extended_states";
`

// ownSources replace the host's. The folder "none" is empty.
var ownSources = map[string]string{"sourcelist": "sources.list", "sourceparts": "none", "preferences": "none/none", "preferencesparts": "none"}

// apt is the host's, with lists of its own and the status of some system.
type apt struct {
	dir, status string
	options     []string
	// trouble is what went wrong when the lists were last fetched, if that was just now.
	trouble error
}

// CanInstall says what this machine lacks for installing packages, in an image or on its own system.
func CanInstall(onHost bool) error {
	if _, err := exec.LookPath("apt-get"); err != nil {
		return protocols.Errorf(protocols.Denied, "packages are fetched with apt, which the daemon's machine does not have")
	}
	if _, err := os.Stat("/var/lib/dpkg/info/dpkg.list"); err != nil && onHost {
		return protocols.Errorf(protocols.Denied, "dpkg does not manage the host's system; a seat that is made with --image can get packages")
	}
	return nil
}

// aptFor returns an apt whose lists are recent, or with fresh, new.
func (s *Store) aptFor(ctx context.Context, b base, fresh bool) (*apt, error) {
	if err := CanInstall(b.isHost()); err != nil {
		return nil, err
	}
	sources, err := s.sourcesFor(ctx, b)
	if err != nil {
		return nil, badRequest("%v. The setting `mirrors` names where packages come from", err)
	}
	a := &apt{dir: s.path("apt", fmt.Sprintf("%.8x", sha256.Sum256([]byte(sources)))), status: b.status()}
	settings := aptSettings
	a.options = []string{"-c", a.file("apt.conf"), "-o", "Dir::State=" + a.dir, "-o", "Dir::Cache=" + a.dir, "-o", "Dir::Log=" + a.dir}
	if sources != "" {
		settings += "#clear APT::Default-Release;\n#clear APT::Architectures;\n"
		for key, name := range ownSources {
			a.options = append(a.options, "-o", "Dir::Etc::"+key+"="+a.file(name))
		}
		a.options = append(a.options, "-o", "Dir::Etc::trusted="+rootfs.Keyring)
	}

	if err := acquire(ctx, s.updating); err != nil {
		return nil, err
	}
	defer func() { <-s.updating }()
	if info, err := os.Stat(a.file("updated")); err == nil && !fresh && time.Since(info.ModTime()).Abs() < listsAge {
		return a, nil
	}
	for _, dir := range []string{"lists/partial", "archives/partial", "none"} {
		if err := os.MkdirAll(a.file(dir), 0o700); err != nil {
			return nil, err
		}
	}
	if err := errors.Join(durable.WriteFile(a.file("apt.conf"), []byte(settings)), durable.WriteFile(a.file("sources.list"), []byte(sources))); err != nil {
		return nil, err
	}
	// One source that is down does not stand in the way of the others' packages.
	if _, a.trouble = a.run(ctx, "apt-get", "update", "--error-on=any"); a.trouble != nil {
		return a, context.Cause(ctx)
	}
	return a, os.WriteFile(a.file("updated"), []byte("\n"), 0o600)
}

// sourcesFor returns a sources.list, or "" for the host's own.
func (s *Store) sourcesFor(ctx context.Context, b base) (string, error) {
	mirrors, err := s.mirrors()
	if err != nil {
		return "", err
	}
	release := b.release
	if b.isHost() {
		system, _ := os.ReadFile("/etc/os-release") // without a release, apt refuses the mirror
		if release = releaseField(system, "VERSION_CODENAME"); !serveHost(mirrors, releaseField(system, "ID")) {
			return "", nil
		}
	}
	lines, err := rootfs.Sources(ctx, release, mirrors)
	return strings.Join(lines, "\n") + "\n", err
}

func (a *apt) file(name string) string { return filepath.Join(a.dir, name) }

func (a *apt) run(ctx context.Context, program string, args ...string) (string, error) {
	return a.runIn(ctx, "/", program, args...)
}

// runIn returns what one of apt's programs prints, also if it fails.
func (a *apt) runIn(ctx context.Context, dir, program string, args ...string) (string, error) {
	command := exec.CommandContext(ctx, program, slices.Concat(a.options, []string{"-q", "-o", "Dir::State::status=" + a.status}, args)...)
	var stdout, stderr bytes.Buffer
	command.Dir, command.Stdout, command.Stderr = dir, &stdout, &stderr
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "LC_ALL=C.UTF-8"}
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	err := command.Run()
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	} else if err != nil {
		err = badRequest("apt says: %s", complaints(stdout.String()+stderr.String(), err))
	}
	return stdout.String(), err
}

// complaints picks the cause of a failure out of what apt or dpkg printed.
func complaints(output string, failure error) string {
	const most = 6
	lines := strings.Split(strings.TrimSpace(output), "\n")
	if i := slices.IndexFunc(lines, func(l string) bool { return strings.HasPrefix(l, "dpkg: error") }); i >= 0 {
		lines = lines[max(i-most/2, 0):min(i+most/2, len(lines))] // a script's own words come before
	} else if i := slices.IndexFunc(lines, func(l string) bool {
		return strings.HasPrefix(l, "E: ") || strings.HasSuffix(l, "unmet dependencies:") || strings.HasSuffix(l, "will be REMOVED:")
	}); i >= 0 {
		lines = lines[i:min(i+most, len(lines))]
	}
	if text := strings.Join(strings.Fields(strings.Join(lines[max(len(lines)-most, 0):], " | ")), " "); text != "" {
		return fmt.Sprintf("%.1000s", text)
	}
	return failure.Error()
}
