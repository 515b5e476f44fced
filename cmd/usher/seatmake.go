package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"usher/client"
	"usher/internal/home"
	"usher/protocols"
)

// useSeat returns the seat that the flags name, and makes it if it is missing or unnamed.
func (a *app) useSeat(ctx context.Context, c *client.Client, f *seatFlags) (protocols.Seat, error) {
	seat, err := findSeat(ctx, c, f)
	if !hasCode(err, protocols.NoSeat) {
		return seat, err
	}
	if seat, err = a.makeSeat(ctx, c, f); hasCode(err, protocols.BadRequest) {
		// Another command may have made it at the same moment.
		if theirs, findErr := findSeat(ctx, c, f); findErr == nil {
			return theirs, nil
		}
	}
	return seat, err
}

// findSeat returns the seat that the flags name, if it is as they ask.
func findSeat(ctx context.Context, c *client.Client, f *seatFlags) (protocols.Seat, error) {
	request, err := f.request()
	if err != nil {
		return protocols.Seat{}, err
	}
	if f.name == "" {
		return protocols.Seat{}, protocols.Errorf(protocols.NoSeat, "no seat is named")
	}
	seat, err := c.Seat(f.name).Info(ctx)
	if err == nil && f.work != "" && seat.Work == nil {
		err = exitWith(statusUsage, fmt.Errorf(
			"the seat %s exists, and --work only applies to a new one; if it began as a copy of that folder, say so once with `usher seat sync %[1]s --work %s`",
			f.name, shellWord(f.work)))
	}
	if flag := f.unmet(request, seat); err == nil && flag != "" {
		err = exitWith(statusUsage, fmt.Errorf(
			"the seat %s exists, and %s only applies to a new one; leave the flag out, name another seat, or start afresh with `usher seat rm --purge %[1]s`",
			f.name, flag))
	}
	return seat, err
}

// seatRequest returns what the flags ask for, over the configuration.
func (a *app) seatRequest(f *seatFlags) (protocols.SeatRequest, error) {
	request, err := f.request()
	if err != nil {
		return request, err
	}
	config, err := a.config()
	if err != nil {
		return request, err
	}
	if request.Size == [2]int{} {
		request.Size = config.Size
	}
	if request.Replay == nil {
		request.Replay = config.Replay
	}
	request.Image = cmp.Or(request.Image, config.Image)
	request.Caps = capsOver(request.Caps, config.Caps)
	request.Firewall = config.Firewall == home.On
	if request.Name == "" {
		request.Name = "seat-" + strings.ToLower(rand.Text()[:5])
	}
	return request, nil
}

// makeSeat makes a seat and copies --work into it, or else leaves nothing behind.
func (a *app) makeSeat(ctx context.Context, c *client.Client, f *seatFlags) (protocols.Seat, error) {
	request, err := a.seatRequest(f)
	if err != nil {
		return protocols.Seat{}, err
	}
	// Ctrl-C waits for the reply, or we could not know whether there is a seat to remove.
	seat, err := c.NewSeat(context.WithoutCancel(ctx), request)
	if err != nil || f.work == "" {
		return seat, err
	}
	err = a.copyWork(ctx, c, &seat, f)
	return seat, err
}

// filesHint says how to get a seat's files.
func filesHint(seat string) string {
	return fmt.Sprintf("The files are in the seat %s. To get them: usher cp %[1]s:. ./%[1]s", seat)
}

func hasCode(err error, code protocols.Code) bool {
	refusal, ok := errors.AsType[*protocols.Error](err)
	return ok && refusal.Code == code
}
