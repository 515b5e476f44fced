package compositor

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// textTypes are the names that text goes by, the best first.
var textTypes = []string{"text/plain;charset=utf-8", "UTF8_STRING", "text/plain", "TEXT", "STRING"}

type clipboard struct {
	selection  selection // nil if it is empty
	generation int       // counts selections
	offeredTo  *client   // the focused client, once it knows this one
}

// selection is what the clipboard holds: a client's data source, or our own text.
type selection interface {
	types() []string
	// send starts to write the data to fd, which it only borrows.
	send(mimeType string, fd int) (started bool)
	// cancel says that it is the selection no more.
	cancel()
}

func (s *Seat) setSelection(next selection) {
	old := s.clipboard.selection
	if old == next {
		return
	}
	if old != nil {
		old.cancel()
	}
	s.clipboard, s.dirty = clipboard{selection: next, generation: s.clipboard.generation + 1}, true
	s.news |= NewClipboard
}

// ClipboardSerial returns a number that changes whenever the selection does.
func (s *Seat) ClipboardSerial() (serial uint64) {
	_ = s.do(func() { serial = uint64(s.clipboard.generation) })
	return serial
}

// SetClipboard puts text on the clipboard. No text empties it.
func (s *Seat) SetClipboard(text string) error {
	if len(text) > MaxClipboard {
		return ErrTooLarge
	}
	return s.do(func() {
		if text == "" {
			s.setSelection(nil)
			return
		}
		s.setSelection(&ownText{seat: s, text: text})
	})
}

// Clipboard returns the text on the clipboard, or "" if it is empty. It returns
// ErrStalled if the client that holds it takes over 5 seconds to hand it over.
func (s *Seat) Clipboard(ctx context.Context) (text string, err error) {
	var pipe *os.File
	err = s.try(func() (err error) {
		switch selected := s.clipboard.selection.(type) {
		case nil:
		case *ownText:
			text = selected.text
		default:
			pipe, err = requestText(selected)
		}
		return err
	})
	if pipe == nil {
		return text, err
	}
	defer func() { _ = pipe.Close() }()
	return readText(ctx, pipe, s.patience)
}

func requestText(selected selection) (*os.File, error) {
	best := slices.IndexFunc(textTypes, func(t string) bool { return slices.Contains(selected.types(), t) })
	if best < 0 {
		return nil, ErrNotText
	}
	// Unlike os.Pipe, this leaves the client's end blocking, as clients expect.
	var ends [2]int
	if err := unix.Pipe2(ends[:], unix.O_CLOEXEC); err != nil {
		return nil, err
	}
	defer func() { _, _ = unix.Close(ends[0]), unix.Close(ends[1]) }()
	if !selected.send(textTypes[best], ends[1]) {
		return nil, ErrStalled
	}
	return openPipe(ends[0])
}

func readText(ctx context.Context, pipe *os.File, patience time.Duration) (string, error) {
	if err := pipe.SetDeadline(time.Now().Add(patience)); err != nil {
		return "", err
	}
	defer context.AfterFunc(ctx, func() { _ = pipe.SetDeadline(time.Now()) })()
	data, err := io.ReadAll(io.LimitReader(pipe, MaxClipboard+1))
	switch {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case errors.Is(err, os.ErrDeadlineExceeded):
		return "", ErrStalled
	case len(data) > MaxClipboard:
		return "", ErrTooLarge
	}
	return strings.ToValidUTF8(string(data), "\uFFFD"), err
}

// openPipe returns a file with deadlines for a borrowed descriptor. It takes only
// a pipe, lest a client have us write to something else with our rights.
func openPipe(fd int) (*os.File, error) {
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil || stat.Mode&unix.S_IFMT != unix.S_IFIFO {
		return nil, errors.New("the descriptor is not a pipe")
	}
	if err := unix.SetNonblock(fd, true); err != nil {
		return nil, err
	}
	own, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(own), "clipboard"), nil
}

// ownText is a selection that SetClipboard made.
type ownText struct {
	seat *Seat
	text string
}

func (*ownText) types() []string { return textTypes }

func (*ownText) cancel() {}

// send writes on a goroutine that Close cuts short but does not wait for: the
// client shares the pipe's flags, and can make a write block until it exits.
func (t *ownText) send(_ string, fd int) bool {
	s := t.seat
	if len(s.pastes) >= maxTransfers {
		return false
	}
	pipe, err := openPipe(fd)
	if err != nil {
		return false
	}
	s.pastes = append(s.pastes, pipe)
	_ = pipe.SetDeadline(time.Now().Add(pasteTimeout))
	go func() {
		_, _ = pipe.WriteString(t.text) // a reader that gives up gets no more
		_ = s.do(func() { s.pastes = remove(s.pastes, pipe) })
		_ = pipe.Close()
	}()
	return true
}
