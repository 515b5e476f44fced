package atspibridge

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"image"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// question is one line from the daemon to the helper: a read, or something to
// do to the element ID.
type question struct {
	Read     *Request     `json:",omitempty"`
	ID       string       `json:",omitempty"`
	SetValue *float64     `json:",omitempty"`
	Activate bool         `json:",omitempty"`
	Reveal   bool         `json:",omitempty"`
	CoverAt  *image.Point `json:",omitempty"`
}

// answer is the line that comes back.
type answer struct {
	Trees []Tree `json:",omitempty"`
	Cover *Cover `json:",omitempty"`
	Error string `json:",omitempty"`
}

// link is the daemon's hold on one run of the helper.
type link struct {
	helper Process
	socket *os.File
	lines  *bufio.Scanner
	unhook func() bool
}

func startLink(ctx context.Context, o Options) (*link, error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	ours, theirs := os.NewFile(uintptr(pair[0]), "helper"), os.NewFile(uintptr(pair[1]), "daemon")
	defer theirs.Close()
	helper, err := o.Run(ctx, o.Self, []string{helperName}, theirs)
	if err != nil {
		_ = ours.Close()
		return nil, err
	}
	l := &link{helper: helper, socket: ours, lines: bufio.NewScanner(ours)}
	l.lines.Buffer(nil, maxMessage)
	l.unhook = context.AfterFunc(ctx, func() { _ = ours.Close() })
	return l, nil
}

func (l *link) ask(q question, a *answer) error {
	if err := l.socket.SetDeadline(time.Now().Add(helperTime)); err != nil {
		return err
	}
	if err := json.NewEncoder(l.socket).Encode(q); err != nil {
		return err
	}
	if !l.lines.Scan() {
		return cmp.Or(l.lines.Err(), io.EOF)
	}
	return a.decode(l.lines.Bytes())
}

// decode counts a line's items first: two bytes of it can stand for a whole Node.
func (a *answer) decode(line []byte) error {
	items, quoted := 0, false
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case !quoted && (c == ',' || c == '['):
			items++
		}
	}
	if items > maxItems {
		return fmt.Errorf("its answer has over %d items", maxItems)
	}
	return json.Unmarshal(line, a)
}

func (l *link) dead() bool {
	select {
	case <-l.helper.Done():
		return true
	default:
		return false
	}
}

func (l *link) close() {
	l.unhook()
	l.helper.Kill()
	_ = l.socket.Close()
}
