package eval

import (
	"context"
	"fmt"
	"time"

	agentloop "usher/agent-loop"
	"usher/client"
	"usher/internal/steps"
	"usher/protocols"
)

// The models that are none. They test the tasks.
const (
	// Reference plays a task's solution, and should always pass.
	Reference = "reference"
	// Nothing leaves the seat as it is, and should never pass.
	Nothing = "nothing"
)

// agent does a trial's task in its seat.
type agent func(context.Context, *try) (agentloop.Summary, error)

// agentFor checks that a model can take a task. It also returns what, beside the task, its outcome depends on.
func (e *Evaluation) agentFor(model string, task *Task) (_ agent, settings any, err error) {
	switch model {
	case Nothing:
		return playing(nil), nil, nil
	case Reference:
		if task.solution == nil {
			return nil, nil, fmt.Errorf(`the task %s has no solution to play; give it a line such as solution = "solution.jsonl", or choose others with --task`, task.Name)
		}
		return playing(task.solution), string(task.solution), nil
	}
	loop, err := e.Loop(model, task.budgets)
	if err != nil {
		return nil, nil, err
	}
	chosen := loop.Settings()
	chosen.Dir = ""
	return func(ctx context.Context, t *try) (agentloop.Summary, error) {
		return loop.Run(ctx, t.daemon, t.seat, t.instruction)
	}, chosen, nil
}

// playing is the agent that plays a file of steps, or nothing.
func playing(file []byte) agent {
	return func(ctx context.Context, t *try) (s agentloop.Summary, err error) {
		var calls []steps.Call
		if s.Reason = agentloop.Failed; file != nil {
			if calls, err = steps.Parse("the solution", []byte(seeded(string(file), t.Seed))); err != nil {
				return s, err
			}
		}
		run, life, leave, err := t.daemon.LeadRun(ctx, protocols.RunRequest{Seat: t.seat, Task: t.instruction})
		if err != nil {
			return s, err
		}
		defer leave()
		start := time.Now()
		s.Run, s.Reason = run.ID, agentloop.Done
		end := protocols.RunEvent{Kind: "end"}
		if err = play(life, t.daemon.Seat(t.seat), calls, &s); err != nil {
			s.Reason, end.Error = agentloop.Failed, err.Error()
		}
		s.Worked, end.Reason = time.Since(start), string(s.Reason)
		if lost := t.daemon.RecordRun(context.WithoutCancel(ctx), run.ID, end); err == nil {
			err = lost
		}
		return s, err
	}
}

func play(ctx context.Context, seat *client.Seat, calls []steps.Call, s *agentloop.Summary) error {
	for _, call := range calls {
		s.Calls++
		result, err := seat.Call(ctx, client.Call{Tool: call.Tool, Args: call.Args, Run: s.Run, ID: fmt.Sprintf("%s.%d", s.Run, s.Calls)})
		if err != nil {
			return err
		}
		if fault := call.Fault(result.JSON, result.Error); fault != nil {
			s.Unusable = true
			return fmt.Errorf("the solution stopped at line %d: %w", call.Line, fault)
		}
	}
	return nil
}
