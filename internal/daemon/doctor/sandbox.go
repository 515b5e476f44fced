package doctor

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"usher/sandbox"
)

const (
	// nobody is who the trial sandbox is when root starts it.
	nobody = 65534

	busConfigPath = "/run/usher/doctor.conf"
	busConfig     = "<busconfig><type>session</type><listen>unix:path=/tmp/bus</listen></busconfig>"
)

func (e *examination) bubblewrap(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	output, err := exec.CommandContext(ctx, "bwrap", "--version").Output()
	if err != nil {
		return "", curedBy(e.install("bubblewrap"), err)
	}
	version := strings.TrimSpace(string(output))
	var major, minor int
	if _, err := fmt.Sscanf(version, "bubblewrap %d.%d", &major, &minor); err != nil || major == 0 && minor < 8 {
		return "", curedBy(e.install("bubblewrap")+"  # Debian 12 and Ubuntu 24.04 are the first with 0.8 or later",
			fmt.Errorf("bwrap is %q, and 0.8 or later is needed", version))
	}
	return version, nil
}

func (e *examination) sandbox(ctx context.Context) (string, error) {
	bwrap, err := exec.LookPath("bwrap")
	if err != nil {
		return "", notTried("bubblewrap")
	}
	if e.scratch == "" {
		return "", notTried("the state folder")
	}
	options := sandbox.Options{
		Workspace: filepath.Join(e.scratch, "workspace"),
		Home:      filepath.Join(e.scratch, "home"),
		Hide:      []string{string(e.folder)},
		Files:     map[string]string{busConfigPath: busConfig},
	}
	if e.root {
		options.Identity = &sandbox.Identity{UID: nobody, GID: nobody}
	}
	for _, dir := range []string{options.Workspace, options.Home} {
		if err = os.Mkdir(dir, 0o700); err == nil && e.root {
			err = os.Chown(dir, nobody, nobody)
		}
		if err != nil {
			return "", curedBy(otherHome, err)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	if e.box, err = sandbox.Start(ctx, options); err != nil {
		return "", curedBy(e.allowNamespaces(bwrap), err)
	}
	return "starts", nil
}

func (e *examination) bash(ctx context.Context) (string, error) {
	return e.expect(ctx, "bash ", "bash", "-c", `echo "bash $BASH_VERSION"`)
}

func (e *examination) dbusDaemon(ctx context.Context) (string, error) {
	_, err := e.expect(ctx, "unix:", "dbus-daemon", "--nofork", "--nosyslog", "--print-address", "--config-file="+busConfigPath)
	return "starts in the sandbox", err
}

// expect runs a program in the sandbox until it writes a line with that prefix, and returns the line.
func (e *examination) expect(ctx context.Context, prefix string, argv ...string) (string, error) {
	cure := e.install(argv[0])
	if e.box == nil {
		if _, err := exec.LookPath(argv[0]); err != nil {
			return "", curedBy(cure, err)
		}
		return "", notTried("the sandbox")
	}
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	output, theirs, err := os.Pipe()
	if err != nil {
		return "", err
	}
	defer func() { _ = output.Close() }()
	process, err := e.box.Run(ctx, sandbox.Command{Argv: argv, Files: []*os.File{nil, theirs, theirs}})
	_ = theirs.Close()
	if err != nil {
		return "", curedBy(cure, err)
	}
	defer process.Kill()
	defer context.AfterFunc(ctx, process.Kill)()
	var last string
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if last = lines.Text(); strings.HasPrefix(last, prefix) {
			return last, nil
		}
	}
	return "", curedBy(cure, fmt.Errorf("%s ended with status %d: %s", argv[0], process.Exit(), last))
}
