package systems

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"usher/sandbox"
	"usher/seats/internal/output"
)

const (
	// dpkg asks nothing, and leaves out documentation but for licences. Some scripts need the folders of manuals.
	dpkg = "dpkg --log=/dev/null --force-confdef --force-confold --force-unsafe-io" +
		" '--path-exclude=/usr/share/doc/*/*' '--path-include=/usr/share/doc/*/copyright'" +
		" '--path-exclude=/usr/share/info/*' '--path-exclude=/usr/share/man/*' '--path-include=/usr/share/man/man[1-9]'"
	// noTranslations is for an image, which has no locale to use them in.
	noTranslations = " '--path-exclude=/usr/share/locale/*/*' '--path-exclude=/usr/share/help/*'"
)

var scriptEnv = []string{"PATH=/usr/sbin:/usr/bin:/sbin:/bin", "HOME=/root", "LC_ALL=C.UTF-8", "DEBIAN_FRONTEND=noninteractive"}

// install carries out a wish in a new folder, and returns where in that the changes to the base are.
func (s *Store) install(ctx context.Context, b base, w wish, dir string, log io.Writer) (changes string, err error) {
	a, err := s.aptFor(ctx, b, w.fresh)
	if err != nil {
		return "", err
	}
	p, err := a.plan(ctx, w)
	if err == nil && w.maxBytes > 0 {
		_, err = a.weigh(ctx, p, w.maxBytes)
	}
	if err != nil {
		return "", err
	}
	j := job(dir)
	if err := j.fetch(ctx, a, p, log); err != nil || len(p) == 0 {
		return j.changes(), err
	}
	if b.isHost() {
		if err := standInForHost(j.under(), p); err != nil {
			return "", fmt.Errorf("reading the host's system: %w", err)
		}
	}
	return j.changes(), j.run(ctx, b.root(), p.script(b.dpkg()), log)
}

func (b base) dpkg() string {
	if b.isHost() {
		return dpkg
	}
	return dpkg + noTranslations
}

// script does as apt would. Triggers wait for the end, where all that is left is configured.
func (p plan) script(dpkg string) string {
	for len(p) > 0 && !p[len(p)-1].unpack {
		p = p[:len(p)-1]
	}
	var script strings.Builder
	for i, s := range p {
		verb, word := "--configure", s.name+":"+s.arch
		if s.unpack {
			verb, word = "--auto-deconfigure --unpack", s.file()
		}
		if i == 0 || p[i-1].unpack != s.unpack {
			script.WriteString("\n" + dpkg + " --no-triggers " + verb)
		}
		script.WriteString(" " + word)
	}
	return script.String() + "\n" + dpkg + " --configure --pending"
}

// A job is the folder of a sandbox.Alteration.
type job string

func (j job) input() string   { return filepath.Join(string(j), "input") }
func (j job) under() string   { return filepath.Join(string(j), "under") }
func (j job) changes() string { return filepath.Join(string(j), "changes") }

// fetch makes the job's folders, with a plan's packages as its input.
func (j job) fetch(ctx context.Context, a *apt, p plan, log io.Writer) error {
	if err := errors.Join(os.MkdirAll(j.input(), 0o755), os.Mkdir(j.changes(), 0o755)); err != nil || len(p) == 0 {
		return err
	}
	_, _ = fmt.Fprintf(log, "Downloading packages: %d\n", len(p.unpacks()))
	return a.download(ctx, p, j.input())
}

// run has a shell script alter a system, in the job's input. No service starts there.
func (j job) run(ctx context.Context, system, script string, log io.Writer) error {
	err := errors.Join(os.MkdirAll(j.under()+"/usr/sbin", 0o755), os.MkdirAll(j.under()+"/opt", 0o755),
		os.WriteFile(j.input()+"/script", []byte("cd /run/input\n"+script+"\n"), 0o644),
		os.WriteFile(j.under()+"/usr/sbin/policy-rc.d", []byte("#!/bin/sh\nexit 101\n"), 0o755))
	if err != nil {
		return err
	}
	a := sandbox.Alteration{System: system, Folder: string(j), Argv: []string{"/bin/sh", "-e", "/run/input/script"}, Env: scriptEnv}
	if os.Geteuid() == 0 {
		a.Identity = &sandbox.Identity{UID: InstallerUID, GID: InstallerUID}
		err = filepath.WalkDir(string(j), func(path string, _ fs.DirEntry, err error) error { return errors.Join(err, giveToInstaller(path)) })
		if err != nil {
			return err
		}
	}
	const kept = 256 << 10
	printed := output.NewClip(kept)
	a.Output = io.MultiWriter(printed, log)
	if err := sandbox.Alter(ctx, a); err != nil {
		text, _ := printed.Text(kept)
		return badRequest("the installation failed, and nothing was kept of it: %s", complaints(text, err))
	}
	return errors.Join(disarm(j.changes()), os.RemoveAll(j.under())) // which would be flushed for nothing
}

func giveToInstaller(path string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	return os.Lchown(path, InstallerUID, InstallerUID)
}
