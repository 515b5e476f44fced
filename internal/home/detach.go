package home

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// announceFD is where a detached run writes its id: the first of ExtraFiles.
const announceFD = 3

// Detach runs this program with those arguments in a session of its own, and
// returns the id that it announces. Its output goes to RunLog. If it ends without
// an id, the error has its last words.
func (f Folder) Detach(ctx context.Context, args, env []string) (id string, err error) {
	logs := filepath.Dir(f.RunLog(""))
	if err := os.MkdirAll(logs, 0o700); err != nil {
		return "", err
	}
	pruneRunLogs(logs)
	log, err := os.CreateTemp(logs, "starting-")
	if err != nil {
		return "", err
	}
	defer func() { _, _ = log.Close(), os.Remove(log.Name()) }()
	if id, err = spawnRun(ctx, args, env, log); err != nil {
		return "", err
	}
	if id != "" {
		return id, os.Rename(log.Name(), f.RunLog(id))
	}
	output, _ := os.ReadFile(log.Name())
	if _, words, ok := strings.Cut("\n"+string(output), "\nusher: "); ok {
		return "", errors.New(strings.TrimSpace(words))
	}
	return "", fmt.Errorf("the run ended before it began: %.2000s", output)
}

// spawnRun returns "" if the process ended before it had an id.
func spawnRun(ctx context.Context, args, env []string, log *os.File) (string, error) {
	program, err := os.Executable()
	if err != nil {
		return "", err
	}
	if err := keepDescriptors(); err != nil {
		return "", err
	}
	ours, theirs, err := os.Pipe()
	if err != nil {
		return "", err
	}
	defer func() { _ = ours.Close() }()
	run := exec.Command(program, args...)
	run.Env, run.Stdout, run.Stderr, run.ExtraFiles = env, log, log, []*os.File{theirs}
	run.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	err = run.Start()
	if _ = theirs.Close(); err != nil {
		return "", fmt.Errorf("cannot start the run: %w", err)
	}
	defer context.AfterFunc(ctx, func() { _ = run.Process.Signal(syscall.SIGTERM) })()
	id, err := io.ReadAll(ours)
	if len(id) == 0 {
		_ = run.Wait()
	}
	return string(id), err
}

// Announce tells Detach, from the process that it started, which run that has opened.
func Announce(id string) {
	pipe := os.NewFile(announceFD, "the starter's pipe")
	_, _ = pipe.WriteString(id) // a starter that has gone needs no id
	_ = pipe.Close()
}
