package eval

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

const (
	// The pause after an outage doubles from the first to the longest.
	firstPause, longestPause = 2 * time.Second, 5 * time.Minute
	// firstPatience is for a server that has never replied, whose address may well be wrong.
	firstPatience = 2 * time.Minute
	// maxBroken is how often a trial is begun again after its model had replied in it. What
	// a server fails on every time is no outage, and each try costs money.
	maxBroken = 5
)

// server is what is known of a model's server.
type server struct {
	replied bool
	// down is when the outage began, or zero. Until it is over, one trial at a time is tried, and none before next.
	down, next time.Time
	pause      time.Duration
	running    int
	// lost is set once the outage has outlasted our patience.
	lost error
}

// scheduler hands out the trials. All of it belongs to the goroutine in run.
type scheduler struct {
	*Evaluation
	queue    []*job
	servers  map[string]*server
	progress Progress
}

// ending is a try that is over.
type ending struct {
	job   *job
	try   *try
	began time.Time
}

func newScheduler(e *Evaluation) *scheduler {
	s := &scheduler{Evaluation: e, servers: map[string]*server{}, progress: Progress{Total: len(e.jobs)}}
	for _, model := range e.Models {
		s.servers[model] = &server{}
	}
	for _, j := range e.jobs {
		if s.count(j); j.Outcome == "" {
			s.queue = append(s.queue, j)
		} else if j.Turns > 0 {
			s.servers[j.Model].replied = true
		}
	}
	return s
}

func (s *scheduler) count(j *job) {
	switch j.Outcome {
	case Passed:
		s.progress.Passed++
	case Failed:
		s.progress.Failed++
	case SetupFailed:
		s.progress.SetupFailed++
	}
}

// run returns once every trial has ended, or ctx has and the seats are gone.
func (s *scheduler) run(ctx context.Context) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	ended := make(chan ending)
	tick := time.NewTicker(time.Second)
	defer tick.Stop()
	for {
		for ctx.Err() == nil && s.progress.Running < s.Jobs {
			if !s.startNext(ctx, ended) {
				break
			}
		}
		if s.Progress(s.progress); s.progress.Running == 0 && (len(s.queue) == 0 || ctx.Err() != nil) {
			return context.Cause(ctx)
		}
		select {
		case <-tick.C:
		case end := <-ended:
			s.progress.Running--
			s.servers[end.job.Model].running--
			if ctx.Err() != nil && end.try.Outcome == SetupFailed {
				continue // the interrupt did that
			}
			if err := s.take(end); err != nil {
				stop(err)
			}
		}
	}
}

// startNext starts the first trial whose model is not paused, if there is one.
func (s *scheduler) startNext(ctx context.Context, ended chan<- ending) bool {
	now := time.Now()
	i := slices.IndexFunc(s.queue, func(j *job) bool {
		server := s.servers[j.Model]
		return server.down.IsZero() || (server.running == 0 && now.After(server.next))
	})
	if i < 0 {
		return false
	}
	j := s.queue[i]
	s.queue = slices.Delete(s.queue, i, i+1)
	s.progress.Running++
	s.servers[j.Model].running++
	t := &try{Options: &s.Options, journal: s.journal, Trial: j.Trial, task: j.task}
	go func() {
		t.run(ctx, j.agent)
		ended <- ending{j, t, now}
	}()
	return true
}

// take records a try's outcome, or after an outage queues its trial again.
func (s *scheduler) take(end ending) error {
	j, t, server := end.job, end.try, s.servers[end.job.Model]
	if t.Turns > 0 {
		server.replied, server.down = true, time.Time{}
	}
	if t.outage && t.Turns > 0 {
		j.broken++
	}
	if !t.outage || j.broken > maxBroken || server.lost != nil {
		j.Trial = t.Trial
		return s.finish(j)
	}
	now := time.Now()
	if server.down.IsZero() {
		server.down, server.pause = now, firstPause
	}
	patience := s.Patience
	if !server.replied {
		patience = min(patience, firstPatience)
	}
	left := patience - now.Sub(server.down)
	if left <= 0 {
		j.Trial = t.Trial
		server.lost = fmt.Errorf("not tried, as the model's server was out for over %v: %s", patience, t.Error)
		return errors.Join(s.finish(j), s.abandon(j.Model))
	}
	j.Retries++
	j.LostTokens += t.InputTokens + t.OutputTokens
	if t.Cost != nil {
		j.LostCost += *t.Cost
	}
	if now.After(server.next) { // trials that failed side by side share a pause
		pause := min(server.pause, left)
		server.next, server.pause = now.Add(pause), min(2*server.pause, longestPause)
		s.Note(fmt.Sprintf("%s pauses for %v, and then begins the trial again: %s", j.Model, pause.Round(time.Second), t.Error))
	}
	j.OutageSeconds += seconds(server.next.Sub(end.began))
	s.queue = slices.Insert(s.queue, 0, j)
	return nil
}

// abandon ends the trials that wait for a model whose server is lost.
func (s *scheduler) abandon(model string) (err error) {
	s.queue = slices.DeleteFunc(s.queue, func(j *job) bool {
		if j.Model == model && err == nil {
			j.setupFailed("model", s.servers[model].lost)
			err = s.finish(j)
		}
		return j.Model == model
	})
	return err
}

func (s *scheduler) finish(j *job) error {
	s.count(j)
	progress := s.progress
	progress.Ended = &j.Trial
	err := s.journal.add(j.Trial)
	s.Progress(progress)
	return err
}
