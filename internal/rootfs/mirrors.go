package rootfs

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
)

// Sources returns the lines of a sources.list for a release: at those mirrors, or with none, at this machine's.
func Sources(ctx context.Context, release string, mirrors []string) ([]string, error) {
	if len(mirrors) > 0 {
		return namedMirrors(mirrors, release)
	}
	targets, err := exec.CommandContext(ctx, "apt-get", "indextargets", "--format", "$(REPO_URI) $(LABEL)", "Origin: Debian").Output()
	if err != nil {
		return nil, fmt.Errorf("asking apt for its sources: %w", err)
	}
	return machineMirrors(string(targets), release)
}

func namedMirrors(mirrors []string, release string) (lines []string, err error) {
	for i, mirror := range mirrors {
		switch {
		case strings.HasPrefix(mirror, "deb "):
			lines = append(lines, mirror)
		case strings.Contains(mirror, "://") && len(strings.Fields(mirror)) == 1:
			lines = append(lines, sourceLine(mirror, release))
		default: // it is not quoted, as it may hold a password, and an agent that asks for a package reads this
			return nil, fmt.Errorf("mirror %d is neither a URL nor a line such as `deb URL %s-security main`", i+1, release)
		}
	}
	return lines, nil
}

// machineMirrors takes only the addresses from apt's targets, as the machine may run another release.
func machineMirrors(targets, release string) (lines []string, err error) {
	archives := map[string]string{}
	for _, target := range slices.Backward(strings.Split(targets, "\n")) {
		uri, label, _ := strings.Cut(target, " ")
		archives[label] = uri
	}
	uri, ok := archives["Debian"]
	if !ok {
		return nil, errors.New("this machine's apt knows no mirror of Debian: run `sudo apt-get update` if it is a Debian, or else name a mirror")
	}
	lines = []string{sourceLine(uri, release), sourceLine(uri, release+"-updates")}
	if uri, ok := archives["Debian-Security"]; ok {
		lines = append(lines, sourceLine(uri, release+"-security"))
	}
	return lines, nil
}

func sourceLine(uri, suite string) string { return "deb " + uri + " " + suite + " main" }

// aptSettings returns those of this machine that say how a mirror is reached, and how old its lists may be.
func aptSettings(ctx context.Context) ([]string, error) {
	dump, err := exec.CommandContext(ctx, "apt-config", "dump", "--no-empty",
		"Acquire::http", "Acquire::https", "Acquire::Check-Valid-Until", "Acquire::Check-Date").Output()
	if err != nil {
		return nil, fmt.Errorf("asking apt for its settings: %w", err)
	}
	return strings.FieldsFunc(string(dump), func(r rune) bool { return r == '\n' }), nil
}
