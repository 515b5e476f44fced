package main

import (
	"context"
	"fmt"
	"slices"

	"usher/protocols"
)

// widgets measures the tools on gtk3-widget-factory.
func (b *bench) widgets(ctx context.Context) {
	if b.err != nil {
		return
	}
	if _, b.err = b.NewSeat(ctx, protocols.SeatRequest{Name: "widgets"}); b.err != nil {
		return
	}
	seat := b.Seat("widgets")
	act := func(step protocols.Step) error {
		reply, err := seat.Act(ctx, protocols.ActRequest{Steps: []protocols.Step{step}})
		if err == nil && reply.Outcome != protocols.Changed {
			return fmt.Errorf("%s %s: %s", step.Do, step.On, reply.Text)
		}
		return err
	}
	b.err = act(protocols.Step{Do: "open", Argv: []string{"gtk3-widget-factory"}})

	b.time("Screenshot", "20 ms", func(int) error {
		_, err := seat.See(ctx, protocols.SeeRequest{Image: true, Tree: new(false)})
		return err
	})
	var outline protocols.SeeReply
	b.time("Outline", "50 ms", func(int) (err error) {
		outline, err = seat.See(ctx, protocols.SeeRequest{})
		return err
	})
	boxes := slices.DeleteFunc(outline.Nodes, func(n protocols.Node) bool {
		return n.Role != "checkbox" || slices.Contains(n.States, "disabled") || slices.Contains(n.States, "mixed")
	})
	if b.err == nil && len(boxes) < 2 {
		b.err = fmt.Errorf("the outline lacks its checkboxes:\n%s", outline.Text)
	}
	// The pointer has to move for each click, as it does in real work.
	b.time("Click to reply", "60 ms", func(i int) error { return act(protocols.Step{Do: "click", On: boxes[i%2].Ref}) })
}
