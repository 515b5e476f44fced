package proposal

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// git runs a command that only reads, and returns its output. That is empty where there is no git, no
// repository, or no answer to the question.
func git(ctx context.Context, dir string, args ...string) (string, error) {
	// The owner of the folder does not matter, since nothing that its settings name is run.
	command := exec.CommandContext(ctx, "git", append([]string{"-c", "safe.directory=*", "-c", "core.fsmonitor=false", "--no-optional-locks"}, args...)...)
	command.Dir = dir
	command.Env = append(slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "GIT_") && !strings.HasPrefix(variable, "GIT_CONFIG_") // a hook that runs usher has those of its repository
	}), "LC_ALL=C")
	var stderr bytes.Buffer
	command.Stderr = &stderr
	output, err := command.Output()
	_, exited := errors.AsType[*exec.ExitError](err)
	switch said := strings.TrimSpace(stderr.String()); {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case errors.Is(err, exec.ErrNotFound), exited && (said == "" || strings.Contains(said, "not a git repository") || strings.Contains(said, "invalid gitfile")):
		return "", nil
	case err != nil:
		return "", fmt.Errorf("git %s fails in %s (%w): %s", args[0], dir, err, said)
	}
	return strings.TrimSuffix(string(output), "\n"), nil
}
