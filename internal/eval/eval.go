// Package eval measures models on a suite of tasks.
//
// A trial is one model's try at one task, in a seat that is made for it and removed
// after it. What the agent left is copied to a second seat, where the task's check
// judges it. A trial that ends without a verdict on the agent is a failure of the
// set-up, and counts in no rate.
//
// Each trial goes into a journal as it ends, under a key made of all that its outcome
// depends on. An evaluation runs the trials that its journal lacks.
package eval

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	agentloop "usher/agent-loop"
	"usher/client"
	"usher/protocols"
)

// maxTrials is the size of the largest evaluation.
const maxTrials = 100_000

// Options say what to measure, and give the means.
type Options struct {
	Suite        string
	Tasks        []*Task
	Models       []string
	Repeat, Jobs int
	// Shard is the part of the trials to run.
	Shard Shard
	// Patience is how long an outage of a model's server is waited out.
	Patience time.Duration
	// Seat is what every seat is like, but for what its task says.
	Seat protocols.SeatRequest

	// Loop makes the loop of a model, for a task with those budgets.
	Loop func(model string, budgets Budgets) (*agentloop.Loop, error)
	// Connect is called for each trial, and so can bring back a daemon that has gone.
	Connect func(context.Context) (*client.Client, error)
	// Replay writes a run as a web page.
	Replay func(ctx context.Context, c *client.Client, run string, w io.Writer) error
	// Progress is told of each change, and Note of a delay or a loss. Any goroutine may call Note.
	Progress func(Progress)
	Note     func(line string)
}

// Progress is how far an evaluation has come.
type Progress struct {
	Total, Running, Passed, Failed, SetupFailed int
	// Ended is the trial that has just ended, if one has.
	Ended *Trial
}

// Evaluation is a set of trials.
type Evaluation struct {
	Options
	jobs    []*job
	journal *journal
	// part is set if the jobs are those of one shard.
	part *Part
}

// job is a trial, and how to run it. It has ended once it has an outcome.
type job struct {
	Trial
	task  *Task
	agent agent
	// broken counts the tries that an outage ended after the model had replied.
	broken int
}

// New checks that every model can take every task. It runs nothing.
func New(o Options) (*Evaluation, error) {
	e := &Evaluation{Options: o}
	var round []job
	for _, task := range o.Tasks {
		for _, model := range o.Models {
			agent, settings, err := e.agentFor(model, task)
			if err != nil {
				return nil, err
			}
			j := job{Trial: Trial{Task: task.Name, Model: model, Key: digest(task.Name, task.digest, model, settings)}, task: task, agent: agent}
			if len(task.seeds) == 0 {
				round = append(round, j)
			}
			for _, seed := range task.seeds {
				j.Seed = &seed
				round = append(round, j)
			}
		}
		if len(round) > maxTrials/o.Repeat {
			return nil, fmt.Errorf("that makes over %d trials; lower --repeat, or choose tasks with --task", maxTrials)
		}
	}
	// Models take turns and repeats come last, so that a part of the trials is a fair comparison too.
	for repeat := 1; repeat <= o.Repeat; repeat++ {
		for _, j := range round {
			j.Repeat, j.Key = repeat, digest(j.Key, seeded(seedMark, j.Seed), repeat)
			e.jobs = append(e.jobs, &j)
		}
	}
	e.keepShard()
	return e, nil
}

// Run runs the trials that have no verdict in the folder yet, and writes the report
// there. If ctx ends, the report has the trials so far. It is nil only if nothing could start.
func (e *Evaluation) Run(ctx context.Context, dir string) (_ *Report, err error) {
	if e.journal, err = openJournal(dir); err != nil {
		return nil, err
	}
	defer e.journal.close()
	if err := e.sweep(ctx); err != nil {
		return nil, err
	}
	for _, j := range e.jobs {
		if kept, ok := e.journal.trials[j.Key]; ok && kept.Outcome != SetupFailed {
			j.Trial = kept
		}
	}
	stopped := newScheduler(e).run(ctx)
	report := e.report()
	return report, errors.Join(stopped, report.write(e.journal))
}

// sweep removes the seats of an earlier process that was killed.
func (e *Evaluation) sweep(ctx context.Context) error {
	daemon, err := e.Connect(ctx)
	if err != nil {
		return err
	}
	defer daemon.Close()
	seats, err := daemon.Seats(ctx)
	for _, seat := range seats {
		if strings.HasPrefix(seat.Name, e.journal.seatPrefix) {
			err = errors.Join(err, daemon.RemoveSeat(ctx, seat.Name, true))
		}
	}
	return err
}
