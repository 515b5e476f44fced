// Package doctor tries each thing that a daemon needs of its machine, and knows
// the command that cures each. It starts no daemon, and leaves nothing behind
// but the state folder.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"usher/internal/home"
	"usher/sandbox"
)

// checkTimeout bounds each check that runs a program.
const checkTimeout = 20 * time.Second

// Check is what came of trying one prerequisite.
type Check struct {
	Name string `json:"name"`
	OK   bool   `json:"ok"`
	// Detail is what was found, or what went wrong.
	Detail string `json:"detail"`
	// Cure is a shell command, or a comment where no command can help.
	Cure string `json:"cure,omitempty"`
}

// examination holds what earlier checks leave for later ones.
type examination struct {
	machine
	folder  home.Folder
	scratch string           // a temporary folder in folder
	box     *sandbox.Sandbox // nil if none starts
}

// Run tries every prerequisite, also after one has failed.
func Run(ctx context.Context) []Check {
	if home.Remote() != "" {
		return examine(ctx, []step{{"remote daemon", remoteDaemon}})
	}
	e := newExamination()
	defer e.close()
	var steps []step
	if home.SharedSocket() != "" {
		steps = append(steps, step{"shared daemon", sharedDaemon})
	}
	return examine(ctx, append(steps, []step{
		{"configuration", e.configuration},
		{"state folder", e.stateFolder},
		{"ledger", e.ledger},
		{"bubblewrap", e.bubblewrap},
		{"sandbox", e.sandbox},
		{"caps", e.caps},
		{"firewall", e.firewall},
		{"bash", e.bash},
		{"dbus-daemon", e.dbusDaemon},
		{"xkb-data", e.keyboardData},
		{"font", e.font},
		{"applications", e.applications},
		{"Xwayland", e.xwayland},
		{"tesseract", e.tesseract},
	}...))
}

func newExamination() *examination {
	program, _ := os.Executable() // it only picks between cures
	return &examination{machine: machine{files: os.DirFS("/"), root: os.Geteuid() == 0, program: program}}
}

type step struct {
	name string
	try  func(context.Context) (detail string, err error)
}

func examine(ctx context.Context, steps []step) (checks []Check) {
	for _, step := range steps {
		detail, err := step.try(ctx)
		checks = append(checks, judge(step.name, detail, err))
	}
	return checks
}

func judge(name, detail string, err error) Check {
	check := Check{Name: name, OK: err == nil, Detail: detail}
	if err != nil {
		check.Detail = err.Error()
	}
	if known, ok := errors.AsType[*ailment](err); ok {
		check.Cure = known.cure
	}
	return check
}

func (e *examination) close() {
	if e.box != nil {
		_ = e.box.Close()
	}
	if e.scratch != "" {
		_ = os.RemoveAll(e.scratch)
	}
}

// ailment is an error with a known cure.
type ailment struct {
	error
	cure string
}

func curedBy(cure string, err error) error {
	if err == nil {
		return nil
	}
	return &ailment{err, cure}
}

func notTried(first string) error { return fmt.Errorf("not tried: it needs %s", first) }
