package eval

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	agentloop "usher/agent-loop"
	"usher/client"
	"usher/protocols"
)

// The outcomes of a trial.
const (
	Passed = "passed"
	// Failed is an agent whose work did not pass the check.
	Failed = "failed"
	// SetupFailed is a trial that says nothing of the agent, and counts in no rate.
	SetupFailed = "setup_failed"
)

// Trial is one model's try at one task.
type Trial struct {
	Task   string `json:"task"`
	Model  string `json:"model"`
	Seed   *int64 `json:"seed,omitempty"`
	Repeat int    `json:"repeat"`

	Passed  bool   `json:"passed"`
	Outcome string `json:"outcome"`
	// Stage is the part of the set-up that failed: seat, setup, apps, model, run or check.
	Stage string `json:"stage,omitempty"`
	// Reason is why the run ended, and Error what went wrong in it or in the set-up.
	Reason string `json:"reason,omitempty"`
	Error  string `json:"error,omitempty"`
	Answer string `json:"answer"`
	// Check is what the check printed, and Reward the number that it gave.
	Check  string   `json:"check"`
	Reward *float64 `json:"reward,omitempty"`

	Run          string   `json:"run,omitempty"`
	Turns        int      `json:"turns"`
	Calls        int      `json:"calls"`
	InputTokens  int      `json:"input_tokens"`
	OutputTokens int      `json:"output_tokens"`
	Cost         *float64 `json:"cost,omitempty"`
	// Seconds is the run's time, of which ModelSeconds went on waiting for the model.
	Seconds      float64 `json:"seconds"`
	ModelSeconds float64 `json:"model_seconds"`
	Outages

	// Key names the trial, with all that its outcome depends on.
	Key string `json:"key"`
}

// Outages is what was lost to tries that an outage ended. It is in none of the other figures.
type Outages struct {
	Retries       int     `json:"retries"`
	OutageSeconds float64 `json:"outage_seconds"`
	LostTokens    int     `json:"lost_tokens"`
	LostCost      float64 `json:"lost_cost"`
}

func (t *Trial) setupFailed(stage string, err error) {
	t.Passed, t.Outcome, t.Stage, t.Error = false, SetupFailed, stage, err.Error()
}

const (
	setupTime = 10 * time.Minute
	readyTime = time.Minute
)

// try is a trial under way in a seat of its own.
type try struct {
	*Options
	Trial
	journal *journal
	task    *Task
	daemon  *client.Client
	seat    string
	// instruction is what the agent is told.
	instruction string
	// outage says that the model's server ended it.
	outage bool
}

// run gives the trial its outcome, unless ctx ends.
func (t *try) run(ctx context.Context, agent agent) {
	var err error
	if t.daemon, err = t.Connect(ctx); err != nil {
		t.setupFailed("seat", err)
		return
	}
	defer t.daemon.Close()
	request := t.Seat
	if request.Allow = t.task.allow; t.task.size != [2]int{} {
		request.Size = t.task.size
	}
	if t.seat, err = t.newSeat(ctx, request); err != nil {
		t.setupFailed("seat", err)
		return
	}
	defer t.removeSeat(ctx, t.seat)
	if stage, err := t.prepare(ctx); err != nil {
		t.setupFailed(stage, err)
		return
	}
	if t.instruction, err = t.instruct(ctx); err != nil {
		t.setupFailed("setup", err)
		return
	}
	if t.work(ctx, agent); t.Outcome == "" {
		if err := t.judge(ctx); err != nil {
			t.setupFailed("check", err)
		}
	}
	if t.Run != "" && !t.outage && (ctx.Err() == nil || t.Outcome != SetupFailed) {
		ctx := context.WithoutCancel(ctx) // a trial that has its verdict is not run again
		if err := t.journal.keepReplay(t.Key, func(w io.Writer) error { return t.Replay(ctx, t.daemon, t.Run, w) }); err != nil {
			t.Note(fmt.Sprintf("The report will lack the replay of %s: %v", t.Run, err))
		}
	}
}

// newSeat waits for its reply after an interrupt too, or we could not know whether there is a seat to remove.
func (t *try) newSeat(ctx context.Context, request protocols.SeatRequest) (string, error) {
	request.Name = t.journal.seatPrefix + strings.ToLower(rand.Text()[:8])
	_, err := t.daemon.NewSeat(context.WithoutCancel(ctx), request)
	return request.Name, err
}

func (t *try) removeSeat(ctx context.Context, name string) {
	if err := t.daemon.RemoveSeat(context.WithoutCancel(ctx), name, true); err != nil {
		t.Note(fmt.Sprintf("The seat %s is left over: %v", name, err))
	}
}

// prepare brings the seat to where the agent starts, or names the stage that failed.
func (t *try) prepare(ctx context.Context) (stage string, err error) {
	seat := t.daemon.Seat(t.seat)
	if t.task.files != nil {
		if err := seat.Upload(ctx, ".", bytes.NewReader(t.task.files)); err != nil {
			return "seat", err
		}
	}
	if err := t.task.needs.check(ctx, seat); err != nil {
		return "apps", err
	}
	// Without a script this still starts the sandbox, whose failure must not be taken for the agent's.
	reply, err := seat.Sh(ctx, protocols.ShRequest{Command: "set -e\n" + seeded(t.task.setup, t.Seed), TimeoutS: setupTime.Seconds()})
	if err != nil {
		return "seat", err
	} else if reply.Exit != 0 {
		return "setup", fmt.Errorf("the task's setup ended with status %d: %s", reply.Exit, cmp.Or(tail(reply.Stdout+reply.Stderr), "it printed nothing"))
	}
	return "apps", t.task.needs.explain(t.openApps(ctx, seat))
}

func (t *try) openApps(ctx context.Context, seat *client.Seat) error {
	do := func(step protocols.Step) (protocols.ActReply, error) {
		return seat.Act(ctx, protocols.ActRequest{Steps: []protocols.Step{step}})
	}
	for _, app := range t.task.apps {
		step := protocols.Step{Do: "open"}
		for _, word := range app {
			step.Argv = append(step.Argv, seeded(word, t.Seed))
		}
		reply, err := do(step)
		// On a busy machine, a large program shows its window long before it answers.
		for start := time.Now(); err == nil && reply.Outcome == protocols.Hung; {
			if time.Since(start) > readyTime {
				return fmt.Errorf("%s hung as it started", step.Argv[0])
			}
			reply, err = do(protocols.Step{Do: "window", State: "focus"})
		}
		if err != nil {
			return err
		}
	}
	if t.task.ready == "" {
		return nil
	}
	_, err := do(protocols.Step{Do: "wait", On: seeded(t.task.ready, t.Seed), TimeoutS: readyTime.Seconds()})
	return err
}

// instruct returns the task's instruction, and below it what its script prints in the prepared seat.
func (t *try) instruct(ctx context.Context) (string, error) {
	instruction := seeded(t.task.instruction, t.Seed)
	if t.task.instructionScript == "" {
		return instruction, nil
	}
	reply, err := t.daemon.Seat(t.seat).Sh(ctx, protocols.ShRequest{Command: "set -e\n" + seeded(t.task.instructionScript, t.Seed), TimeoutS: readyTime.Seconds()})
	switch rest := strings.TrimSpace(reply.Stdout); {
	case err != nil:
		return "", err
	case reply.Exit != 0 || rest == "":
		return "", fmt.Errorf("the task's instruction_script ended with status %d: %s", reply.Exit, cmp.Or(tail(reply.Stdout+reply.Stderr), "it printed nothing"))
	case reply.Truncated:
		return "", errors.New("the task's instruction_script printed over 64 KiB; put the rest in a file")
	default:
		return instruction + "\n" + rest, nil
	}
}

// work has the agent do the task. It sets the outcome only if that is no work to judge.
func (t *try) work(ctx context.Context, agent agent) {
	life, end := context.WithCancelCause(ctx)
	unattended := make(chan struct{})
	go func() {
		defer close(unattended)
		end(t.denyRequests(life))
	}()
	s, err := agent(life, t)
	lost := context.Cause(life)
	end(nil)
	<-unattended

	t.Run, t.Reason, t.Answer, t.Turns, t.Calls = s.Run, string(s.Reason), s.Answer, s.Turns, s.Calls
	t.InputTokens, t.OutputTokens, t.Cost = s.InputTokens, s.OutputTokens, s.Cost
	t.Seconds, t.ModelSeconds, t.outage = seconds(s.Worked), seconds(s.ModelTime), s.Outage
	switch {
	case lost != nil:
		t.setupFailed("run", lost)
	case err == nil:
	case s.Reason == agentloop.Stopped || s.Reason == agentloop.Done:
		t.setupFailed("run", err)
	case s.Outage || (s.Reason == agentloop.Failed && !s.Unusable):
		t.setupFailed("model", err)
	default:
		t.Error = err.Error()
	}
}

// denyRequests stands in for the person, until ctx or the daemon ends.
func (t *try) denyRequests(ctx context.Context) error {
	denial := protocols.Decision{Status: protocols.StatusDenied, Answer: "Nobody attends this task. Go on without, or answer that you cannot."}
	for event, err := range t.daemon.Events(ctx, 0) {
		if err != nil {
			return err
		} else if event.Inbox == nil {
			continue
		}
		for _, item := range *event.Inbox {
			if item.Seat != t.seat || item.Status != protocols.StatusPending {
				continue
			}
			if _, err := t.daemon.Decide(ctx, item.ID, denial); err != nil {
				// The list may be older than a decision.
				if now, unknown := t.daemon.InboxItem(ctx, item.ID); unknown != nil || now.Status == protocols.StatusPending {
					return fmt.Errorf("cannot deny the request %s: %w", item.ID, err)
				}
			}
		}
	}
	return nil
}

func seconds(d time.Duration) float64 { return float64(d.Milliseconds()) / 1000 }

// tail returns the end of a program's output.
func tail(output string) string {
	const most = 2000
	if output = strings.TrimSpace(output); len(output) > most {
		return "…" + strings.ToValidUTF8(output[len(output)-most:], "")
	}
	return output
}
