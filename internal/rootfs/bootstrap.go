package rootfs

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"usher/internal/lazy"
)

// Keyring holds the keys that Debian's mirrors are checked against.
const Keyring = "/usr/share/keyrings/debian-archive-keyring.gpg"

// resolve is a hook that has apt find every package first: mmdebstrap would miss one only after it has installed the base.
const resolve = `set -f && export APT_CONFIG="$MMDEBSTRAP_APT_CONFIG" && apt-get update --error-on=any && ` +
	`apt-get install --simulate -qq $(echo "$MMDEBSTRAP_INCLUDE" | tr , ' ') >/dev/null`

var (
	aptUnknown = lazy.Regexp(`(?m)^E: (?:Unable to locate package (\S+)|Package '(\S+)' has no installation candidate)`)
	complaint  = lazy.Regexp(`(?m)^(?:E|dpkg): .*`)
)

// A variant is a way for mmdebstrap to put packages in a root.
type variant struct {
	flags    []string
	lastHook string
	chroots  bool
}

var (
	// The mode "unshare" keeps even root's mounts and processes in namespaces that end with the build.
	installed = variant{[]string{"--variant=essential", "--mode=unshare", "--dpkgopt=force-unsafe-io"}, "--customize-hook=", true}
	extracted = variant{[]string{"--variant=extract", "--mode=chrootless", "--skip=check/chrootless"}, "--extract-hook=", false}
)

// bootstrap has mmdebstrap make a root with those packages, and returns the tar.
func bootstrap(ctx context.Context, o Options, v variant, packages []string) (*os.File, error) {
	if err := canBootstrap(v); err != nil {
		return nil, err
	}
	mirrors, err := Sources(ctx, o.List.release, o.Mirrors)
	if err != nil {
		return nil, err
	}
	settings, err := aptSettings(ctx)
	if err != nil {
		return nil, err
	}
	command := exec.CommandContext(ctx, "mmdebstrap", append([]string{"--verbose", "--format=tar", "--architectures=" + o.Arch,
		"--include=," + strings.Join(packages, ","), "--keyring=" + Keyring, "--aptopt=APT::Cmd::Pattern-Only true",
		"--skip=update,output/dev,check/qemu,check/signed-by", "--setup-hook=" + resolve}, v.flags...)...)
	for _, setting := range settings {
		command.Args = append(command.Args, "--aptopt="+setting)
	}
	if o.Cache != "" {
		cache, err := lockFolder(ctx, filepath.Join(o.Cache, o.List.release+"-"+o.Arch))
		if err != nil {
			return nil, err
		}
		defer cache.Close()
		command.Dir = cache.Name()
		command.Args = append(command.Args, cacheHooks(v.lastHook)...)
	}
	command.Args = append(append(command.Args, "--", o.List.release, "-"), mirrors...)
	return run(ctx, command, o)
}

// cacheHooks copy the working folder to apt's own cache, and back.
func cacheHooks(last string) []string {
	const archives = "/var/cache/apt/archives"
	return []string{
		"--skip=essential/unlink", `--setup-hook=mkdir -p "$1"` + archives, "--setup-hook=sync-in . " + archives,
		last + `rm -rf "$1"` + archives + `/partial "$1"` + archives + "/lock", last + "sync-out " + archives + " .",
	}
}

// run returns what mmdebstrap writes.
func run(ctx context.Context, command *exec.Cmd, o Options) (*os.File, error) {
	whole, err := scratchFile()
	if err != nil {
		return nil, err
	}
	var output bytes.Buffer
	command.Stdout, command.Stderr, command.Env = whole, io.MultiWriter(&output, o.Log), environment()
	// Only mmdebstrap can remove what it made under other UIDs, and it does when its whole group is interrupted.
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGINT) }
	command.WaitDelay = time.Minute
	if err = command.Run(); err == nil {
		_, err = whole.Seek(0, io.SeekStart)
	}
	if err == nil {
		return whole, nil
	}
	_ = whole.Close()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return nil, failure(output.String(), o.List.release, err)
}

// environment leaves out the caller's own, which packages' scripts would see, but for the way to a mirror.
func environment() []string {
	env := []string{"PATH=/usr/sbin:/usr/bin:/sbin:/bin", "PYTHONHASHSEED=0", fmt.Sprint("SOURCE_DATE_EPOCH=", Epoch.Unix())}
	for _, name := range []string{"TMPDIR", "http_proxy", "https_proxy", "no_proxy"} {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

func canBootstrap(v variant) error {
	_, program := exec.LookPath("mmdebstrap")
	if _, keys := os.Stat(Keyring); program != nil || keys != nil {
		return errors.New("building an image takes mmdebstrap and Debian's keys: run `sudo apt-get install mmdebstrap debian-archive-keyring uidmap`")
	}
	if v.chroots && os.Geteuid() != 0 && exec.Command("mmdebstrap", "--unshare-helper", "/bin/true").Run() != nil {
		return errors.New("building an image takes root, or a range of user IDs: run `sudo apt-get install uidmap`, and see that /etc/subuid and /etc/subgid name you")
	}
	return nil
}

// failure finds the cause in mmdebstrap's output.
func failure(output, release string, err error) error {
	if match := aptUnknown().FindStringSubmatch(output); match != nil {
		return unknown(match[1]+match[2], release)
	}
	if first := complaint().FindAllString(output, 3); first != nil {
		output = strings.Join(first, "\n")
	}
	return fmt.Errorf("mmdebstrap failed (%w):\n%s", err, lastLines(output))
}

func unknown(name, release string) error {
	return fmt.Errorf("%w %q: Debian %s has none of that name; `apt-cache search WORD` finds names", ErrUnknownPackage, name, release)
}

func lastLines(text string) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(lines[max(len(lines)-5, 0):], "\n")
}

// lockFolder makes a folder and waits to have it alone, until it is closed.
func lockFolder(ctx context.Context, dir string) (*os.File, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	f, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	for {
		if err = unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB); err == nil {
			return f, nil
		}
		if !errors.Is(err, unix.EWOULDBLOCK) {
			return nil, errors.Join(err, f.Close())
		}
		select {
		case <-ctx.Done():
			return nil, errors.Join(context.Cause(ctx), f.Close())
		case <-time.After(200 * time.Millisecond):
		}
	}
}
