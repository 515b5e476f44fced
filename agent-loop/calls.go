package agentloop

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"usher/agent-loop/internal/model"
	"usher/client"
	"usher/protocols"
)

// personWait is how long each look at a pending request waits, in seconds.
const personWait = 300

// sideBySide is the most calls that run at once.
const sideBySide = 8

// callAll makes a turn's calls in order, and those of see that follow each other
// side by side. As within a batch, no steps follow a failed one, and no call follows
// a take-over: they were written for a screen that did not come about.
func (r *run) callAll(ctx context.Context, calls []model.Call) ([]model.Result, error) {
	results := make([]model.Result, len(calls))
	// A person may have come and gone while the model was writing the calls.
	if r.recordedSince(ctx, []string{"hold"}, []string{"run", "result"}) {
		return results, r.afterTakeOver(ctx, results)
	}
	actFailed := false
	for first := 0; first < len(calls); {
		if calls[first].Tool == "act" && actFailed {
			r.progress.note("an act was left out, since the one before it failed")
			results[first] = model.Result{Text: notRun, IsError: true}
			first++
			continue
		}
		group, err := r.nextGroup(calls[first:])
		if err != nil {
			return nil, err
		}
		gave, err := r.callGroup(ctx, group, first)
		if err != nil {
			return nil, err
		}
		for i, result := range gave {
			results[first+i] = model.Result{Text: result.Text, Image: result.Image, IsError: result.Error != nil}
			actFailed = actFailed || (group[i].Tool == "act" && result.Error != nil)
		}
		if held := slices.IndexFunc(gave, isHeld); held >= 0 {
			r.view.show(calls, results)
			return results, r.afterTakeOver(ctx, results[first+held:])
		}
		first += len(group)
	}
	r.view.show(calls, results)
	return results, nil
}

// nextGroup returns the first calls that can run at once, and counts them.
func (r *run) nextGroup(calls []model.Call) ([]model.Call, error) {
	most := min(len(calls), sideBySide)
	if limit := r.options.MaxCalls; limit > 0 {
		if most = min(most, limit-r.calls); most == 0 {
			return nil, atLimit(MaxCalls, count(limit, "tool call"), "--max-calls")
		}
	}
	n := 1
	for n < most && calls[0].Tool == "see" && calls[n].Tool == "see" {
		n++
	}
	r.calls += n
	return calls[:n], nil
}

// callGroup makes calls at once, of which the first has that index in its turn.
func (r *run) callGroup(ctx context.Context, calls []model.Call, index int) ([]client.Result, error) {
	results, errs, took := make([]client.Result, len(calls)), make([]error, len(calls)), make([]time.Duration, len(calls))
	var group sync.WaitGroup
	for _, call := range calls {
		r.progress.call(call)
	}
	for i, call := range calls {
		// Only a call of ask changes the run, and that is alone in its group.
		group.Go(func() {
			start := time.Now()
			results[i], errs[i] = r.call(ctx, call, r.callID(index+i))
			took[i] = time.Since(start)
		})
	}
	if group.Wait(); cmp.Or(errs...) != nil {
		return nil, cmp.Or(errs...)
	}
	for i, result := range results {
		r.progress.learn(result.Text)
		r.progress.result(calls[i].Tool, result, took[i])
		r.progress.heard(result.Text)
		if r.stall.note(calls[i], result); fromPerson(result.Text) != nil {
			r.stall.personActed()
		}
	}
	return results, nil
}

// callID names a call to the daemon, which answers an id that it knows from its
// ledger. A model's own ids would not do: they can be empty, or come again.
func (r *run) callID(index int) string {
	return fmt.Sprintf("%s.%d.%d", r.id, r.meter.total.Turns, index+1)
}

func (r *run) call(ctx context.Context, call model.Call, id string) (_ client.Result, err error) {
	if r.stall.isReplay(call) {
		err = protocols.Errorf(protocols.BadRequest, replayed)
	} else {
		call.Args, err = r.view.args(call)
	}
	if refusal, ok := errors.AsType[*protocols.Error](err); ok {
		return client.Result{Text: "error " + refusal.Error(), Error: refusal}, nil
	}
	if call.Tool == "ask" {
		return r.ask(ctx, call, id)
	}
	return r.send(ctx, call, id)
}

// send returns an error for what no model can mend.
func (r *run) send(ctx context.Context, call model.Call, id string) (client.Result, error) {
	result, err := r.seat.Call(ctx, client.Call{Tool: call.Tool, Args: call.Args, Run: r.id, ID: id})
	if result.Error != nil && result.Error.Code == protocols.NoSeat {
		return result, result.Error
	}
	return result, err
}

// ask returns only when the request is decided.
func (r *run) ask(ctx context.Context, call model.Call, id string) (client.Result, error) {
	// With the model's own wait, the person would not hear of the request until its end.
	var request protocols.AskRequest
	if protocols.Decode(call.Args, &request) == nil {
		request.WaitS = 0
		call = askCall(request)
	}
	result, err := r.send(ctx, call, id)
	item := pending(result)
	if item == "" || request.When != "" { // it would rather sleep than wait
		return result, err
	}
	decided := func() time.Time { return r.decidedAt(ctx, item) }
	switch {
	case askReply(result).Status != protocols.StatusPending: // it is decided, and being carried out
		decided = func() time.Time { return time.Time{} }
	case request.For != "help" && request.For != "":
		r.progress.waitingForApproval(item)
	default:
		r.progress.waiting(item, r.request.Seat)
	}
	defer r.clock.stop(decided)()
	var earlier string // replies that say more than that the request is pending
	for look := 1; pending(result) != ""; look++ {
		if fromPerson(result.Text) != nil {
			earlier += result.Text + "\n"
		}
		result, err = r.send(ctx, askCall(protocols.AskRequest{ID: item, WaitS: personWait}), fmt.Sprintf("%s.%d", id, look))
	}
	result.Text = earlier + result.Text
	return result, err
}

func askCall(request protocols.AskRequest) model.Call {
	args, _ := json.Marshal(request) // strings and a finite number always encode
	return model.Call{Tool: "ask", Args: args}
}

// pending returns the id of the request that an ask left undecided, or "".
func pending(result client.Result) string {
	reply := askReply(result)
	if reply.Status != protocols.StatusPending && reply.Result.State != protocols.ResultRunning {
		return ""
	}
	return reply.ID
}

func askReply(result client.Result) (reply protocols.AskReply) {
	_ = json.Unmarshal(result.JSON, &reply) // a failure has no status
	return reply
}
