package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"usher/internal/eval"
	"usher/internal/home"
	"usher/protocols"
	"usher/sandbox"
)

// evalSuite is what the SUITE of usher eval names.
type evalSuite struct {
	// id is the same from any working folder: an absolute path, or a built-in suite's name.
	id    string
	tasks []*eval.Task
	// builtin is nil for a suite on the disk.
	builtin fs.FS
}

// loadSuite takes a built-in suite's name for that suite in every folder, so that a command means the same anywhere.
func (a *app) loadSuite(ctx context.Context, name string) (s evalSuite, err error) {
	_, absent := os.Lstat(name)
	if slices.Contains(eval.BuiltinNames(), name) {
		if _, err := os.Stat(sandbox.Self); err == nil {
			return s, usagef("a seat is not given the built-in suites, which hold their checks and solutions; run this outside it")
		}
		if absent == nil {
			a.note("This is the built-in suite %s. For the one in this folder, write ./%[1]s", name)
		}
		if s.builtin, err = eval.Builtin(ctx, name, func(line string) { a.note("%s", line) }); err != nil {
			return s, err
		}
		s.id = name
		s.tasks, err = eval.Load(s.builtin, ".", name)
	} else if s.id, err = filepath.Abs(name); name == "" || err != nil {
		return s, usagef("SUITE is a built-in suite, a task's file or a folder of tasks, not %q", name)
	} else if s.tasks, err = eval.Load(os.DirFS("/"), filepath.Join(".", s.id), name); err != nil && absent != nil {
		err = fmt.Errorf("%w, or a built-in suite: %s", err, strings.Join(eval.BuiltinNames(), ", "))
	}
	if err != nil {
		return s, exitWith(statusUsage, err)
	}
	return s, nil
}

// checkHidden refuses a suite, or results with their checks' output, in a place where the models' seats could read them.
func checkHidden(seat protocols.SeatRequest, models []string, s evalSuite, out string) error {
	onHost := home.Remote() == "" && (seat.Image == "" || seat.Image == protocols.HostSystem)
	if !onHost || !slices.ContainsFunc(models, func(model string) bool { return eval.Score{Model: model}.IsModel() }) {
		return nil
	}
	const why = "every seat can read %s, as it can all of /usr and /opt, so a model could learn what the checks want; "
	if s.builtin == nil && sandbox.Shows(s.id) {
		return usagef(why+"move the suite, such as to your home folder", s.id)
	}
	if out != "" && sandbox.Shows(out) {
		return usagef(why+"name another folder with --out", out)
	}
	return nil
}

func (a *app) listTasks(tasks []*eval.Task) {
	type listed struct {
		Task        string `json:"task"`
		Instruction string `json:"instruction"`
	}
	var list []listed
	var text strings.Builder
	for _, task := range tasks {
		list = append(list, listed{task.Name, task.Instruction()})
		fmt.Fprintf(&text, "%s\n    %s\n", oneLine(task.Name, 200), strings.ReplaceAll(strings.TrimSpace(task.Instruction()), "\n", "\n    "))
	}
	a.report(list, text.String())
}

func (a *app) copySuite(s evalSuite, dir string) error {
	if s.builtin == nil {
		return usagef("--copy is for a built-in suite: %s; copy this one with cp -r", strings.Join(eval.BuiltinNames(), ", "))
	}
	if held, err := os.ReadDir(dir); len(held) > 0 || (err != nil && !errors.Is(err, fs.ErrNotExist)) {
		return usagef("%s is there already; give --copy a new or empty folder", dir)
	}
	if err := os.CopyFS(dir, s.builtin); err != nil {
		return fmt.Errorf("cannot copy the suite: %w", err)
	}
	if slices.Contains(eval.BuiltinNames(), dir) {
		dir = "./" + dir
	}
	a.report(map[string]any{"folder": dir, "tasks": len(s.tasks)},
		fmt.Sprintf("Copied %s to %s. To test them: usher eval %[2]s --model reference --model nothing", count(len(s.tasks), "task"), dir))
	return nil
}
