package main

import (
	"context"
	"errors"
	"fmt"
	"image"
	"slices"

	"usher/internal/rfbtest"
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
	click := func(i int) error { return act(protocols.Step{Do: "click", On: boxes[i%2].Ref}) }
	b.time("Click to reply", "60 ms", click)

	conn, err := seat.RFB(ctx, "watch")
	if b.err = errors.Join(b.err, err); err != nil {
		return
	}
	stuck := rfbtest.Connect(conn, rfbtest.Options{})
	defer stuck.Close()
	stuck.SetEncodings(rfbtest.Raw, rfbtest.ContinuousUpdates)
	stuck.Request(false, image.Rect(0, 0, 1280, 800)) // more than its socket holds
	stuck.Continue(true)
	b.err = errors.Join(b.err, stuck.Err)
	b.time("Click to reply, beside a viewer that reads nothing", "", click)
}
