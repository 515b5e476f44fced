package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"image"
	"math/rand/v2"
	"net"
	"slices"
	"time"

	"usher/internal/input"
	"usher/internal/rfbtest"
	"usher/protocols"
)

//go:embed testdata/page.py
var pageSource string

var pageCommand = []string{python, "-c", pageSource}

// keyGap is the least time from a key's pixels to the next key. Up to half as
// much is added, so that keys keep step with no server's clock.
const keyGap = 60 * time.Millisecond

// vncServer shows the page at 1280 by 800, on a loopback port.
type vncServer struct {
	address, password string
	pids              []int // of the display server and the VNC server
	stop              func() error
}

// vnc compares Usher with other VNC servers, by the same application and the same
// client. The others trade delay for CPU time, so each runs with both in turn.
func (b *bench) vnc(ctx context.Context) {
	fmt.Fprintln(b.table, "\nVNC, for each key\tMedian delay\t95th percentile\tBytes\tServer CPU")
	for _, server := range []struct {
		name  string
		start func(context.Context) (vncServer, error)
	}{
		{"Usher", b.startUsher},
		{"wayvnc at 60 Hz", wayvnc(60)},
		{"wayvnc at 240 Hz", wayvnc(240)},
		{"x11vnc as it comes", x11vnc()},
		{"x11vnc with no waits", x11vnc(noWaits...)},
	} {
		if b.err != nil {
			return
		}
		s, err := server.start(ctx)
		if err == nil {
			err = errors.Join(b.measureVNC(server.name+", Tight", s, rfbtest.Tight), b.measureVNC(server.name+", Raw", s, rfbtest.Raw))
		}
		if err = errors.Join(err, s.stop()); err != nil {
			b.err = fmt.Errorf("%s: %w", server.name, err)
		}
	}
}

func (b *bench) startUsher(ctx context.Context) (vncServer, error) {
	const name = "vnc"
	s := vncServer{pids: []int{b.daemon.PID}, stop: func() error { return b.RemoveSeat(ctx, name, true) }}
	if _, err := b.NewSeat(ctx, protocols.SeatRequest{Name: name}); err != nil {
		return s, err
	}
	_, opening := b.Seat(name).Act(ctx, protocols.ActRequest{Steps: []protocols.Step{{Do: "open", Argv: pageCommand}}})
	watch, err := b.Seat(name).Watch(ctx, protocols.WatchRequest{})
	s.address, s.password = watch.VNC, watch.ControlPassword
	return s, errors.Join(opening, err)
}

// view connects a viewer, which has asked for the whole screen.
func view(s vncServer, encoding int32) (*rfbtest.Client, error) {
	conn, err := dialWhenUp(s.address)
	if err != nil {
		return nil, err
	}
	c := rfbtest.Connect(conn, rfbtest.Options{Password: s.password})
	c.SetFormat(rfbtest.Format{Bits: 32, Depth: 24, TrueColour: true, Max: [3]uint16{255, 255, 255}, Shift: [3]uint8{16, 8, 0}})
	c.SetEncodings(encoding, rfbtest.CopyRect, rfbtest.Cursor, rfbtest.CompressionLevel0+1)
	c.Request(false, image.Rectangle{Max: c.Size})
	return c, nil
}

// measureVNC connects anew for each encoding, as wayvnc cannot go back to one.
func (b *bench) measureVNC(name string, s vncServer, encoding int32) error {
	c, err := view(s, encoding)
	if err != nil {
		return err
	}
	defer c.Close()
	const white = 0xffffff
	if err := c.Until(func() bool { return c.Pixels[len(c.Pixels)-1]&white == white }); err != nil {
		return fmt.Errorf("waiting for the page: %w", err)
	}
	c.Pointer(c.Size.X-1, 0, 0)
	c.Type(rune(input.ShiftL)) // which takes Usher's seat, and gives sway a keyboard
	c.Idle(time.Second)
	c.Type(rune(input.Return)) // a new line, which also brings the caret back into view
	c.Idle(2 * time.Second)
	for _, work := range []struct {
		name string
		key  rune
	}{{"typing", 'm'}, {"scrolling", rune(input.Down)}} {
		row, err := pressKeys(c, s.pids, work.key, b.samples)
		if err != nil {
			return fmt.Errorf("%s: %w", work.name, err)
		}
		fmt.Fprintf(b.table, "%s, %s\t%s\n", name, work.name, row)
	}
	return nil
}

// pressKeys times each key up to the end of the first update that changes a pixel.
func pressKeys(c *rfbtest.Client, pids []int, key rune, keystrokes int) (row string, err error) {
	bytes := c.Received
	cpuBefore, errBefore := cpuTime(pids)
	delays := make([]time.Duration, keystrokes)
	before := slices.Clone(c.Pixels)
	for i := range delays {
		copy(before, c.Pixels)
		start := time.Now()
		c.Type(key)
		if err := c.Until(func() bool { delays[i] = time.Since(start); return changed(c, before) }); err != nil {
			return "", err
		}
		c.Idle(keyGap + rand.N(keyGap/2))
	}
	cpuAfter, errAfter := cpuTime(pids)
	slices.Sort(delays)
	ms := func(d time.Duration) float64 { return d.Seconds() * 1000 }
	return fmt.Sprintf("%.1f ms\t%.1f ms\t%d\t%.2f ms", ms(delays[keystrokes/2]), ms(delays[keystrokes*95/100]),
		(c.Received-bytes)/keystrokes, ms(cpuAfter-cpuBefore)/float64(keystrokes)), errors.Join(errBefore, errAfter, c.Err)
}

// changed looks only where the last update painted, so as to be quick.
func changed(c *rfbtest.Client, before []uint32) bool {
	for _, r := range c.Painted {
		for y := r.Min.Y; y < r.Max.Y; y++ {
			for i := y*c.Size.X + r.Min.X; i < y*c.Size.X+r.Max.X; i++ {
				if (c.Pixels[i]^before[i])&0xffffff != 0 {
					return true
				}
			}
		}
	}
	return false
}

func dialWhenUp(address string) (conn net.Conn, err error) {
	err = whenUp(func() error {
		conn, err = net.Dial("tcp", address)
		return err
	})
	return conn, err
}

// whenUp repeats a try for a server that does not say when it is ready.
func whenUp(try func() error) error {
	tick, deadline := time.Tick(time.Millisecond), time.Now().Add(rfbtest.Patience)
	for ; ; <-tick {
		if err := try(); err == nil || time.Now().After(deadline) {
			return err
		}
	}
}
