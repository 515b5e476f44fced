package main

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	agentloop "usher/agent-loop"
	"usher/internal/console"
	"usher/internal/eval"
	"usher/internal/home"
	"usher/internal/suggest"
)

func init() { register(evalCommand) }

type evalFlags struct {
	models, tasks []string
	model         modelFlags
	budgets       budgetFlags
	jobs, repeat  home.Count
	patience      home.Duration
	out           string
	shard         eval.Shard
	resume, merge bool
	list          bool
	copyTo        string
}

func evalCommand(a *app) *cobra.Command {
	f := evalFlags{jobs: 2, repeat: 1, patience: home.Duration(8 * time.Hour)}
	command := &cobra.Command{
		Use:     "eval SUITE | --merge DIR...",
		GroupID: groupAgents,
		Short:   "Compare models on a suite of tasks",
		Long: `Have each model try each task in a fresh seat, and report success, turns, tokens, cost and time.
SUITE is a built-in one (` + strings.Join(eval.BuiltinNames(), ", ") + `), a task's file, or a folder of NAME.toml and
NAME/task.toml. A task is like:

  version = 1
  instruction = "Write Hello in a file named note.txt."
  apps = [["mousepad"]]
  solution = "note.jsonl"

  [check]
  script = "grep -q Hello /workspace/note.txt"

--model is as for usher run. Two more test the tasks: reference plays each one's solution and
must pass, and nothing does nothing and must fail. The --max flags beat a task's budgets.

--shard runs one part of the trials, as on one of several machines. --merge makes one report of
the shards' folders, or of a folder that holds them.

The exit status is 0 if every trial was judged, whether it passed or not. It is 1 after a failure
of the set-up, a reference that failed or a nothing that passed, and 130 after Ctrl-C.`,
		Example: `  usher eval desktop --model anthropic:claude-sonnet-5-6 --model codex --repeat 5
  usher eval desktop --list
  usher eval desktop --copy my-tasks
  usher eval my-tasks --model reference --model nothing
  usher eval desktop --shard 0/3 --out shards/0
  usher eval --merge shards --out all`,
		Args: f.checkArgs,
		RunE: func(command *cobra.Command, args []string) error {
			if f.merge {
				return a.mergeShards(&f, args)
			}
			return a.evaluate(command.Context(), &f, args[0])
		},
	}
	flags := command.Flags()
	flags.StringArrayVar(&f.models, "model", nil, "a model's `SPEC`, or reference or nothing (repeatable; default $USHER_MODEL)")
	flags.StringArrayVar(&f.tasks, "task", nil, "only the tasks whose names match `GLOB` (repeatable)")
	flags.VarP(&f.jobs, "jobs", "j", "run N trials side by side")
	flags.Var(&f.repeat, "repeat", "try each task N times with each model")
	flags.Var(&f.patience, "patience", "wait this long for a model's server that is out")
	flags.StringVarP(&f.out, "out", "o", "", "keep the results in `DIR`, and run only the trials that it lacks (default: a new folder in the state folder)")
	flags.BoolVar(&f.resume, "resume", false, "go on with this suite's latest evaluation")
	flags.BoolVar(&f.list, "list", false, "print the tasks and their instructions, and run nothing")
	flags.StringVar(&f.copyTo, "copy", "", "write a built-in suite to the new folder `DIR`, as a start for your own, and run nothing")
	command.MarkFlagsMutuallyExclusive("copy", "list")
	command.MarkFlagsMutuallyExclusive("copy", "task")
	flags.Var(&f.shard, "shard", "run only part I of N, counted from 0")
	flags.BoolVar(&f.merge, "merge", false, "run nothing, and merge the shards in each DIR")
	f.model.addSettings(command)
	f.budgets.add(command)
	return command
}

func (a *app) evaluate(ctx context.Context, f *evalFlags, suite string) error {
	loaded, err := a.loadSuite(ctx, suite)
	if err != nil {
		return err
	} else if f.copyTo != "" {
		return a.copySuite(loaded, f.copyTo)
	}
	tasks, err := chooseTasks(loaded.tasks, f.tasks)
	if err != nil {
		return err
	} else if f.list {
		a.listTasks(tasks)
		return nil
	}
	config, err := a.config()
	if err != nil {
		return err
	}
	seat, err := a.seatRequest(new(seatFlags))
	if err != nil {
		return err
	}
	models, err := a.chooseModels(f)
	if err != nil {
		return err
	}
	if err := checkHidden(seat, models, loaded, f.out); err != nil {
		return err
	}
	// A trial's seat has no past but its set-up, whose times and paths are no part of the task.
	config.MemoryTokens = new(0)
	bar := &evalBar{app: a, live: isTerminal(a.stderr), start: time.Now()}
	evaluation, err := eval.New(eval.Options{
		Suite: filepath.Base(loaded.id), Tasks: tasks, Models: models, Repeat: int(f.repeat), Jobs: int(f.jobs), Patience: time.Duration(f.patience),
		Shard: f.shard, Seat: seat, Connect: a.connect, Replay: console.Export, Progress: bar.show, Note: bar.note,
		Loop: func(model string, task eval.Budgets) (*agentloop.Loop, error) {
			b := f.budgets
			b = budgetFlags{cmp.Or(b.turns, task.Turns), cmp.Or(b.calls, task.Calls), cmp.Or(b.tokens, task.Tokens), cmp.Or(b.time, task.Time), cmp.Or(b.cost, task.Cost)}
			return agentloop.New(f.model.options(model, config, b.inForce(config)))
		},
	})
	if err != nil {
		return exitWith(statusUsage, err)
	}
	dir, err := f.folder(loaded.id)
	if err != nil {
		return err
	}
	a.note("Evaluating %s on %s. The results go to %s", count(len(models), "model"), count(len(tasks), "task"), dir)
	report, err := evaluation.Run(ctx, dir)
	if bar.clear(); report == nil {
		return err
	}
	a.report(report, evalText(report))
	if len(report.Trials) < report.Planned {
		a.note("%d of %d trials have ended. To go on, give the same command with --resume.", len(report.Trials), report.Planned)
	}
	return cmp.Or(err, evalFailure(report, "giving the same command with --resume"))
}

func chooseTasks(all []*eval.Task, globs []string) ([]*eval.Task, error) {
	matches := func(glob, name string) bool {
		matched, _ := filepath.Match(glob, name) // a bad pattern matches nothing
		return matched || glob == name
	}
	var names []string
	for _, task := range all {
		names = append(names, task.Name)
	}
	for _, glob := range globs {
		if !slices.ContainsFunc(names, func(name string) bool { return matches(glob, name) }) {
			return nil, usagef("%s", suggest.Unknown("task", glob, names))
		}
	}
	return slices.DeleteFunc(all, func(task *eval.Task) bool {
		return len(globs) > 0 && !slices.ContainsFunc(globs, func(glob string) bool { return matches(glob, task.Name) })
	}), nil
}

// chooseModels returns those that the flags name, or the one that usher run would pick.
func (a *app) chooseModels(f *evalFlags) (models []string, err error) {
	if len(f.models) == 0 {
		_, err := a.newLoop(&f.model, nil, nil)
		return []string{f.model.spec}, err
	}
	for _, model := range f.models {
		if model = strings.TrimSpace(model); model == "" {
			return nil, usagef("--model is empty; name a model, or leave the flag out")
		} else if slices.Contains(models, model) {
			return nil, usagef("--model %s is given twice; --repeat tries a model several times", model)
		}
		models = append(models, model)
	}
	return models, nil
}

// folder returns where the results of the suite with that id go.
func (f *evalFlags) folder(suite string) (string, error) {
	if f.out != "" {
		return filepath.Abs(f.out)
	}
	state, err := home.Find()
	if err != nil {
		return "", err
	}
	all := filepath.Join(string(state), "evals", fmt.Sprintf("%.40s-%.4x", filepath.Base(suite), sha256.Sum256([]byte(suite+f.shard.String()))))
	if !f.resume {
		return filepath.Join(all, time.Now().UTC().Format("20060102-150405.000")), nil
	}
	earlier, _ := os.ReadDir(all) // without the folder there are none
	if len(earlier) == 0 {
		return "", usagef("%s has no evaluation to resume; leave --resume out, or name its folder with --out", suite)
	}
	return filepath.Join(all, earlier[len(earlier)-1].Name()), nil
}

// evalFailure is nil if every trial says something of its model.
func evalFailure(r *eval.Report, again string) error {
	if i := slices.IndexFunc(r.Trials, eval.Trial.Disproves); i >= 0 {
		t := r.Trials[i]
		return fmt.Errorf("%s %s the task %s; mend its check or its solution", t.Model, t.Outcome, t.Task)
	}
	if slices.ContainsFunc(r.Trials, func(t eval.Trial) bool { return t.Outcome == eval.SetupFailed }) {
		return errors.New("the set-up failed in some trials; mend it, and run them again by " + again)
	}
	return nil
}
