package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"image/png"
	"strings"

	"usher/client"
	"usher/protocols"
)

// A driver makes calls in one seat, and checks each reply. After the first error it does nothing more.
type driver struct {
	ctx  context.Context
	d    *daemon
	name string
	seat *client.Seat
	run  string // that its calls belong to, if any
	err  error
}

func (d *daemon) drive(ctx context.Context, name string) *driver {
	return &driver{ctx: ctx, d: d, name: name, seat: d.Seat(name)}
}

func (v *driver) do(what string, f func() error) {
	if v.err == nil {
		if err := f(); err != nil {
			v.err = fmt.Errorf("seat %s: %s: %w", v.name, what, err)
		}
	}
}

func (v *driver) expect(ok bool, format string, args ...any) {
	if v.err == nil && !ok {
		v.err = fmt.Errorf("seat %s: wrong reply: %.2000s", v.name, fmt.Sprintf(format, args...))
	}
}

func (v *driver) create() {
	v.do("make it", func() error {
		_, err := v.d.NewSeat(v.ctx, protocols.SeatRequest{Name: v.name})
		return err
	})
}

func (v *driver) remove(purge bool) {
	v.do("remove it", func() error { return v.d.RemoveSeat(v.ctx, v.name, purge) })
}

// call gives each call of a run an id, as an agent's loop does.
func (v *driver) call(tool string, request, reply any) {
	args, _ := json.Marshal(request) // it is plain data
	v.do(fmt.Sprintf("%s %.200s", tool, args), func() error {
		call := client.Call{Tool: tool, Args: args, Run: v.run}
		if v.run != "" {
			call.ID = rand.Text()
		}
		result, err := v.seat.Call(v.ctx, call)
		if err != nil {
			return err
		}
		if result.Error != nil {
			return result.Error
		}
		return json.Unmarshal(result.JSON, reply)
	})
}

func (v *driver) sh(command, want string) {
	var reply protocols.ShReply
	v.call("sh", protocols.ShRequest{Command: command}, &reply)
	v.expect(reply.Exit == 0 && reply.Stdout == want, "%q should print %q: %s", command, want, reply.Text)
}

func (v *driver) see(request protocols.SeeRequest, want string) (reply protocols.SeeReply) {
	v.call("see", request, &reply)
	v.expect(reply.Text != "" && strings.Contains(reply.Text, want), "see should show %q: %s", want, reply.Text)
	return reply
}

func (v *driver) seeEmpty() {
	reply := v.see(protocols.SeeRequest{}, "")
	v.expect(len(reply.Windows) == 0, "there should be no window: %s", reply.Text)
}

func (v *driver) screenshot() {
	reply := v.see(protocols.SeeRequest{Image: true}, "")
	if v.expect(reply.Image != nil, "see gave no image"); v.err == nil {
		size, err := png.DecodeConfig(bytes.NewReader(reply.Image.Data))
		v.expect(err == nil && size.Width == 1280 && size.Height == 800, "the image has %d by %d pixels: %v", size.Width, size.Height, err)
	}
}

func (v *driver) act(steps ...protocols.Step) (reply protocols.ActReply) {
	v.call("act", protocols.ActRequest{Steps: steps}, &reply)
	v.expect(reply.Done == len(steps), "act did %d of %d steps: %s", reply.Done, len(steps), reply.Text)
	return reply
}

func (v *driver) openEditor() {
	v.act(protocols.Step{Do: "open", Argv: []string{"mousepad", "/workspace/draft.txt"}})
}

// edit replaces the editor's text with words that no other seat has, and finds them in the outline.
func (v *driver) edit() {
	words := v.name + " " + rand.Text()
	v.act(protocols.Step{Do: "key", Keys: "ctrl+a"}, protocols.Step{Do: "type", Text: &words})
	v.see(protocols.SeeRequest{}, words)
}

// copyAndPaste needs no sandbox, and would show a reply that went to the wrong seat.
func (v *driver) copyAndPaste() {
	words := v.name + " " + rand.Text()
	v.act(protocols.Step{Do: "clipboard", Text: &words})
	reply := v.act(protocols.Step{Do: "clipboard"})
	v.expect(reply.Clipboard != nil && *reply.Clipboard == words, "the clipboard should hold %q: %s", words, reply.Text)
}
