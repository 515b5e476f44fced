package main

import (
	"context"
	"errors"
	"fmt"
	"image"
	"slices"
	"time"

	"usher/protocols"
)

var screen = image.Rect(0, 0, 1280, 800)

// desktop is a seat of Usher's, or what a peer has in its place.
type desktop interface {
	// open starts an application that fills the screen and has the keyboard.
	open(program string) error
	// run runs a Python script beside the application.
	run(script string, args ...string) error
	screenshot() ([]byte, error)
	outliner
	// click returns with an outline in which the checkbox is as wanted.
	click(box checkbox, want bool) error
	// write types text, with a delay between keys if it needs one.
	write(text string, delay time.Duration) error
	// served gives its VNC server, the processes from which all its others
	// descend, and the way to end it.
	served() vncServer
}

type outliner interface {
	outline() ([]protocols.Node, error)
}

// pace is what a peer's servers are set up to be best at.
type pace int

const (
	thrifty pace = iota
	quick
)

// contender is a way to make desktops. Start need not wait for the VNC server.
type contender struct {
	name  string
	start func(*bench, context.Context, pace) (desktop, error)
}

const stacks = 3

// contenders has Usher first, and then its peers.
var contenders = [stacks]contender{{"Usher", (*bench).newSeat}, {"Xvfb", (*bench).newXvfb}, {"sway", (*bench).newSway}}

// inTurn gives each contender a turn in each round, and another goes first each time.
func (b *bench) inTurn(rounds int, turn func(c int) error) {
	for round := range rounds {
		for i := range contenders {
			if b.err != nil {
				return
			}
			c := (round + i) % stacks
			if err := turn(c); err != nil {
				b.err = fmt.Errorf("%s: %w", contenders[c].name, err)
			}
		}
	}
}

// with lends a new desktop.
func (b *bench) with(ctx context.Context, c int, p pace, use func(desktop) error) error {
	d, err := contenders[c].start(b, ctx, p)
	if err == nil {
		err = use(d)
	}
	return errors.Join(err, d.served().stop())
}

// listening waits for a desktop's VNC port.
func listening(d desktop) error {
	conn, err := dialWhenUp(d.served().address)
	if err != nil {
		return err
	}
	return conn.Close()
}

// openAndFind opens a program, and waits for a node that fits.
func openAndFind(d desktop, program string, fits func(protocols.Node) bool) error {
	if err := errors.Join(listening(d), d.open(program)); err != nil {
		return err
	}
	return whenUp(func() error {
		_, err := find(d, fits)
		return err
	})
}

func find(d outliner, fits func(protocols.Node) bool) (protocols.Node, error) {
	nodes, err := d.outline()
	if err != nil {
		return protocols.Node{}, err
	}
	i := slices.IndexFunc(nodes, fits)
	if i < 0 {
		return protocols.Node{}, fmt.Errorf("none of the outline's %d nodes is the one that was expected", len(nodes))
	}
	return nodes[i], nil
}

func isTextbox(n protocols.Node) bool { return n.Role == "textbox" }
