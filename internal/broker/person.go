package broker

import (
	"context"
	"fmt"

	"usher/protocols"
)

// promote makes the active candidate the boot default. The person names it, as an agent may have had another
// take its place since they looked.
func (b *broker) promote(name string) (Change, error) {
	free, err := b.occupy(fmt.Sprintf("promoting %.64q", name))
	if err != nil {
		return Change{}, err
	}
	defer free()
	if err := b.notStuck(); err != nil {
		return Change{}, err
	}
	t := b.state.standing()
	switch {
	case t == nil:
		return Change{}, protocols.Errorf(protocols.BadRequest, "no candidate is active, and only a healthy one is promoted; first run `usher broker try NAME`")
	case t.Candidate != name:
		return Change{}, protocols.Errorf(protocols.BadRequest, "the active candidate is %s, not %.64q; only that can be promoted", t.Candidate, name)
	case t.Plan.Promote == nil:
		return Change{}, protocols.Errorf(protocols.BadRequest, "%s was tried without a promote command; add one in %s, and try it again", name, b.Config)
	}
	if err := b.intend(b.Root, Event{Event: "promote", Candidate: name, Commands: t.Plan.Promote}); err != nil {
		return Change{}, err
	}
	// A boot loader is not left half written for a stop.
	if output, err := b.run(context.Background(), t.Plan.ProbeTimeout, t.Plan.Probe); err != nil {
		return Change{}, b.failed(name, fmt.Sprint("it is no longer healthy: the probe ", err), output)
	}
	if output, err := b.run(context.Background(), t.Plan.Timeout, t.Plan.Promote...); err != nil {
		return Change{}, b.failed(name, fmt.Sprintf("the promotion %v, and may be half done; mend the cause, and promote it again", err), output)
	}
	next := b.state
	next.Active = nil
	if err := b.commit(next); err != nil {
		return Change{}, b.failed(name, err.Error(), "")
	}
	b.note(Event{Event: string(Promoted), Candidate: name})
	return Change{Candidate: name, Started: t.Started, State: Promoted}, nil
}

// failed records a failure of what root asked for, and tells root all of it.
func (b *broker) failed(name, reason, output string) error {
	b.note(Event{Event: "failed", Candidate: name, Reason: reason, Output: output})
	return fmt.Errorf("%s: %s\n%s", name, reason, output)
}

// takeBack restores from the change that is stuck, or else from the active one.
func (b *broker) takeBack() (Change, error) {
	free, err := b.occupy("restoring")
	if err != nil {
		return Change{}, err
	}
	defer free()
	const reason = "a person asked for that"
	switch {
	case b.state.Open != nil:
		change := b.restore(*b.state.Open, reason, "")
		if b.endEarlierBoot(); b.state.Open != nil {
			change = b.state.Open.Change
		}
		return change, nil
	case b.state.standing() != nil:
		return b.undo(reason), nil
	}
	return Change{}, protocols.Errorf(protocols.BadRequest, "no candidate is active or stuck, so there is nothing to restore")
}

// forget ends a stuck change without running anything.
func (b *broker) forget() (Change, error) {
	free, err := b.occupy("restoring")
	if err != nil {
		return Change{}, err
	}
	defer free()
	if b.state.Open == nil {
		return Change{}, protocols.Errorf(protocols.BadRequest, "no change is stuck, so there is nothing to forget")
	}
	r := b.state.Open.receipt
	r.State, r.Reason = Restored, "a person mended the machine by hand"
	if err := b.intend(b.Root, Event{Event: "forget", Candidate: r.Candidate}); err != nil {
		return Change{}, err
	}
	next := b.state.end(r)
	if next.Active != nil && next.Active.Boot != b.Boot {
		next.Active = nil
	}
	return r.Change, b.commit(next)
}
