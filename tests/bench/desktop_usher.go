package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"usher/client"
	"usher/protocols"
)

// seat is Usher's desktop.
type seat struct {
	ctx context.Context
	*client.Seat
	server vncServer
}

func (b *bench) newSeat(ctx context.Context, _ pace) (desktop, error) {
	b.made++
	name := fmt.Sprint("desktop", b.made)
	s := &seat{ctx, b.Seat(name), vncServer{pids: []int{b.daemon.PID}, stop: func() error { return b.RemoveSeat(ctx, name, true) }}}
	if _, err := b.NewSeat(ctx, protocols.SeatRequest{Name: name}); err != nil {
		return s, err
	}
	watch, err := s.Watch(ctx, protocols.WatchRequest{})
	s.server.address, s.server.password = watch.VNC, watch.ControlPassword
	return s, err
}

func (s *seat) served() vncServer { return s.server }

func (s *seat) act(step protocols.Step) (protocols.ActReply, error) {
	return s.Act(s.ctx, protocols.ActRequest{Steps: []protocols.Step{step}})
}

func (s *seat) open(program string) error {
	_, err := s.act(protocols.Step{Do: "open", Argv: []string{program}})
	return err
}

func (s *seat) run(script string, args ...string) error {
	reply, err := s.Sh(s.ctx, protocols.ShRequest{Command: fmt.Sprintf("%s - %s <<'END'\n%sEND\n", python, strings.Join(args, " "), script)})
	if err == nil && reply.Exit != 0 {
		return fmt.Errorf("the script failed: %s", reply.Text)
	}
	return err
}

func (s *seat) screenshot() ([]byte, error) { return s.Screenshot(s.ctx) }

// seeImage is screenshot as a model asks for it.
func (s *seat) seeImage() ([]byte, error) {
	reply, err := s.See(s.ctx, protocols.SeeRequest{Image: true, Tree: new(false)})
	if err != nil {
		return nil, err
	}
	return reply.Image.Data, nil
}

func (s *seat) outline() ([]protocols.Node, error) {
	reply, err := s.See(s.ctx, protocols.SeeRequest{})
	return reply.Nodes, err
}

func (s *seat) click(box checkbox, want bool) error {
	reply, err := s.act(protocols.Step{Do: "click", On: box.Ref})
	if err != nil {
		return err
	}
	for line := range strings.Lines(reply.Text) {
		words := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" []=\n", r) })
		if reply.Outcome == protocols.Changed && slices.Contains(words, box.Ref) && slices.Contains(words, "checked") == want {
			return nil
		}
	}
	return fmt.Errorf("the reply to a click on %s lacks its change: %s", box.Ref, reply.Text)
}

func (s *seat) write(text string, _ time.Duration) error {
	_, err := s.act(protocols.Step{Do: "type", Text: &text})
	return err
}
