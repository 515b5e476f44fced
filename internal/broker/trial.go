package broker

import (
	"context"
	"fmt"
	"slices"
	"time"

	"usher/protocols"
)

// try activates a candidate, and keeps it if it is healthy.
func (b *broker) try(ctx context.Context, uid int, asked Trial) (Change, error) {
	free, err := b.occupy(fmt.Sprintf("trying %.64q", asked.Candidate))
	if err != nil {
		return Change{}, b.refuse(uid, asked, err)
	}
	defer free()
	if change, found := b.state.find(uid, asked.Key); found {
		return change, nil
	}
	t, err := b.begin(uid, asked)
	if err != nil {
		return Change{}, b.refuse(uid, asked, err)
	}
	if output, err := b.run(ctx, t.Plan.Timeout, t.Plan.Activate...); err != nil {
		return b.restore(t, fmt.Sprint("its activation ", err), output), nil
	}
	if t.Probe, err = b.run(ctx, t.Plan.ProbeTimeout, t.Plan.Probe); err != nil {
		return b.restore(t, fmt.Sprint("the probe ", err), t.Probe), nil
	}
	t.State = Healthy
	next := b.state.end(t.receipt)
	next.Active = &t
	if err := b.commit(next); err != nil {
		return b.restore(t, "the broker could not store that it was healthy", err.Error()), nil
	}
	b.note(Event{Event: string(Healthy), Candidate: t.Candidate, Output: t.Probe})
	return t.Change, nil
}

func (b *broker) refuse(uid int, asked Trial, err error) error {
	_ = b.intend(uid, Event{Event: "refuse", Candidate: asked.Candidate, For: asked.For, Reason: err.Error()})
	return err
}

// begin decides on a trial, and stores it.
func (b *broker) begin(uid int, asked Trial) (trial, error) {
	if err := b.notStuck(); err != nil {
		return trial{}, err
	}
	p, err := b.planFor(asked)
	if err != nil {
		return trial{}, err
	}
	event := Event{Event: "try", Candidate: asked.Candidate, For: asked.For, By: "policy", Commands: append(slices.Clone(p.Activate), p.Probe)}
	if asked.Approved {
		event.By = "person"
	}
	if err := b.intend(uid, event); err != nil {
		return trial{}, err
	}
	change := Change{Candidate: asked.Candidate, Started: time.Now().UTC(), State: Trying}
	t := trial{receipt: receipt{Change: change, UID: uid, Key: asked.Key}, Boot: b.Boot, Plan: p}
	next := b.state
	next.Open, next.Active = new(t), next.standing()
	return t, b.commit(next)
}

func (b *broker) notStuck() error {
	if b.state.Open != nil {
		return protocols.Errorf(protocols.Denied, "the broker changes nothing while a change is stuck. %s", b.state.Open.Change)
	}
	return nil
}

func (b *broker) planFor(asked Trial) (plan, error) {
	c, err := b.readConfig()
	if err != nil {
		return plan{}, err
	}
	if _, err := c.list(b.state.Built).Find(asked.Candidate); err != nil {
		return plan{}, err
	}
	var active plan
	if t := b.state.standing(); t != nil {
		active = t.Plan
	}
	candidate, d := c.resolve(asked.Candidate, b.state.Built)
	p, err := drivers[c.Driver].plan(b, d, active)
	switch {
	case err != nil:
		return plan{}, err
	case asked.Digest != "" && asked.Digest != candidate.Digest, p.System != candidate.System:
		return plan{}, protocols.Errorf(protocols.Denied, "the candidate %s has been changed since it was asked for; ask again", candidate.Name)
	case !asked.Approved && !candidate.Policy:
		return plan{}, protocols.Errorf(protocols.Denied, "the candidate %s needs a person's approval", candidate.Name)
	}
	// Nothing is begun that could not be probed or taken back.
	for _, c := range slices.Concat(p.Activate, p.Back, p.Undo, []command{p.Probe}) {
		if _, err := b.program(c); err != nil {
			return plan{}, err
		}
	}
	return p, nil
}

// restore goes back from the open trial. Neither a stop nor a full disk keeps it from that.
func (b *broker) restore(t trial, reason, output string) Change {
	commands := t.Plan.Back
	if t.Boot != b.Boot {
		// A reboot has undone NixOS's `test`. What another driver's commands did may have lasted.
		if commands = t.Plan.Undo; t.Plan.System != "" {
			commands = nil
		}
	}
	b.note(Event{Event: "restore", Candidate: t.Candidate, Commands: commands, Reason: reason, Output: output})
	output, err := b.run(context.Background(), t.Plan.Timeout, commands...)
	t.State, t.Reason = Restored, reason
	next := b.state.end(t.receipt)
	if err != nil {
		t.State, t.Reason = Stuck, fmt.Sprintf("%s, and then the restore %v", reason, err)
		next = b.state
		next.Open = &t
	}
	b.settle(next)
	b.note(Event{Event: string(t.State), Candidate: t.Candidate, Reason: t.Reason, Output: output})
	return t.Change
}

// undo takes the active candidate back.
func (b *broker) undo(reason string) Change {
	t := *b.state.Active
	t.State, t.Probe, t.Plan.Back = Trying, "", t.Plan.Undo
	next := b.state
	next.Open, next.Active = new(t), nil
	b.settle(next)
	return b.restore(t, reason, "")
}

// recover ends what an earlier broker left open, and what an earlier boot left active.
func (b *broker) recover() {
	if t := b.state.Open; t != nil && t.State == Stuck {
		b.restore(*t, "an earlier restore had failed", "")
	} else if t != nil {
		b.restore(*t, "the broker died during the change", "")
	}
	b.endEarlierBoot()
}

// endEarlierBoot takes back a candidate that was active before a reboot. That waits while a change is stuck.
func (b *broker) endEarlierBoot() {
	if t := b.state.Active; t != nil && t.Boot != b.Boot && b.state.Open == nil {
		b.undo("the machine was rebooted")
	}
}
