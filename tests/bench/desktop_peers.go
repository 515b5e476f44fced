package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"usher/protocols"
)

const python = "/usr/bin/python3"

//go:embed testdata/tree.py
var treeSource string

// peerFiles give a peer what a seat has: one bus for the session and the trees,
// which starts no services, and a GTK that neither blinks nor animates.
var peerFiles = map[string]string{
	"bus.conf": `<busconfig><listen>unix:runtime=yes</listen><policy context="default">
<allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy></busconfig>`,
	".config/gtk-3.0/settings.ini":      "[Settings]\ngtk-enable-animations=false\ngtk-cursor-blink=false\n",
	".config/glib-2.0/settings/keyfile": "[org/gnome/desktop/interface]\nenable-animations=false\ncursor-blink=false\n",
}

// peer is what Xvfb and sway have in common as desktops.
type peer struct {
	*stack
	questions io.Writer // to pyatspi
	answers   *json.Decoder
}

func (p *peer) served() vncServer {
	var pids []int
	for _, command := range p.started {
		pids = append(pids, command.Process.Pid)
	}
	server, _ := p.server(pids...) // the call that failed has returned the error
	return server
}

// open also starts all that a tree needs, which an empty desktop does without.
func (p *peer) open(program string) error {
	for name, content := range peerFiles {
		p.writeFile(name, content)
	}
	p.start("dbus-daemon", "--config-file=bus.conf", "--print-address")
	bus := p.firstLine("dbus-daemon")
	p.env = append(p.env, "DBUS_SESSION_BUS_ADDRESS="+bus, "AT_SPI_BUS_ADDRESS="+bus, "NO_AT_BRIDGE=0",
		"GSETTINGS_BACKEND=keyfile", "GIO_USE_VFS=local", "GTK_OVERLAY_SCROLLING=0")
	p.start("/usr/libexec/at-spi2-registryd")
	p.await(func() error {
		return p.do("dbus-send", "--print-reply", "--dest=org.a11y.atspi.Registry", "/", "org.freedesktop.DBus.Peer.Ping")
	})
	p.start(program)
	if p.err != nil {
		return p.err
	}
	reader := p.command(python, "-c", treeSource)
	questions, errIn := reader.StdinPipe()
	answers, errOut := reader.StdoutPipe()
	if err := errors.Join(errIn, errOut, reader.Start()); err != nil {
		return err
	}
	p.started, p.questions, p.answers = append(p.started, reader), questions, json.NewDecoder(answers)
	return nil
}

func (p *peer) run(script string, args ...string) error {
	return p.do(append([]string{python, "-c", script}, args...)...)
}

func (p *peer) outline() ([]protocols.Node, error) {
	if _, err := io.WriteString(p.questions, "\n"); err != nil {
		return nil, fmt.Errorf("asking pyatspi: %w", err)
	}
	var answer struct {
		Nodes []protocols.Node
		Error string
	}
	if err := p.answers.Decode(&answer); err != nil {
		return nil, fmt.Errorf("reading pyatspi: %w", err)
	}
	if answer.Error != "" {
		return nil, errors.New(answer.Error)
	}
	return answer.Nodes, nil
}

// clickBy runs a command that clicks. A peer cannot tell when the application has
// finished, so it is told what to expect, and reads until that is there.
func (p *peer) clickBy(box checkbox, want bool, argv ...string) error {
	if err := p.do(argv...); err != nil {
		return err
	}
	return whenUp(func() error {
		_, err := find(p, box.is(want))
		return err
	})
}

// xvfb is Xvfb with x11vnc, xdotool and scrot, and no window manager.
type xvfb struct{ peer }

func (*bench) newXvfb(ctx context.Context, p pace) (desktop, error) {
	options := []string{"-norc", "-nolookup", "-nowf", "-noscr"}
	if p == quick {
		options = append(options, noWaits...)
	}
	s := newStack(ctx)
	s.startXvfb()
	s.startX11vnc(options...)
	return &xvfb{peer{stack: s}}, s.err
}

func (x *xvfb) open(program string) error {
	if err := x.peer.open(program); err != nil {
		return err
	}
	// The search's own --sync polls only twice a second.
	return whenUp(func() error {
		return x.do("xdotool", "search", "--onlyvisible", "--classname", program, "windowmove", "0", "0", "windowsize", "1280", "800", "windowfocus")
	})
}

// A quality of 80 is zlib's level 1. Only the owner of a pipe can have scrot write to it.
func (x *xvfb) screenshot() ([]byte, error) {
	if err := x.do("scrot", "--silent", "--overwrite", "--quality", "80", "shot.png"); err != nil {
		return nil, err
	}
	return os.ReadFile(filepath.Join(x.dir, "shot.png"))
}

func (x *xvfb) click(box checkbox, want bool) error {
	// "click" would sleep for 100 ms.
	at := box.middle()
	return x.clickBy(box, want, "xdotool", "mousemove", fmt.Sprint(at.X), fmt.Sprint(at.Y), "mousedown", "1", "mouseup", "1")
}

func (x *xvfb) write(text string, delay time.Duration) error {
	text = strings.ReplaceAll(text, "\n", "\r") // for Return: a line feed has a key of its own, which GTK ignores
	return x.do("xdotool", "type", "--delay", fmt.Sprint(delay.Milliseconds()), "--", text)
}

// sway is headless sway with wayvnc, wtype and grim.
type sway struct{ peer }

func (*bench) newSway(ctx context.Context, p pace) (desktop, error) {
	rate := 60
	if p == quick {
		rate = 240
	}
	s := newStack(ctx)
	s.startSway(rate)
	s.startWayvnc(rate)
	return &sway{peer{stack: s}}, s.err
}

func (s *sway) screenshot() ([]byte, error) { return s.output("grim", "-l", "1", "-") }

func (s *sway) click(box checkbox, want bool) error {
	at := box.middle()
	return s.clickBy(box, want, "swaymsg", fmt.Sprintf("seat - cursor set %d %d; seat - cursor press button1; seat - cursor release button1", at.X, at.Y))
}

func (s *sway) write(text string, delay time.Duration) error {
	if delay == 0 { // which wtype refuses, though it is its default
		return s.do("wtype", "--", text)
	}
	return s.do("wtype", "-d", fmt.Sprint(delay.Milliseconds()), "--", text)
}
