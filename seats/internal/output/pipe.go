package output

import (
	"errors"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// Pipe carries a program's output to a writer. It outlasts the program, since
// what that left running in the background would die of a closed pipe.
type Pipe struct {
	// In is the end to hand to the program, and to close once it has started.
	In     *os.File
	out    *os.File
	to     io.Writer
	copied chan struct{} // closed when the copy has stopped
	// paused says, once it has, that it was stopped and did not reach the end.
	paused bool
}

// NewPipe starts copying to w.
func NewPipe(w io.Writer) (*Pipe, error) {
	var ends [2]int
	if err := unix.Pipe2(ends[:], unix.O_CLOEXEC); err != nil {
		return nil, err
	}
	// Opening /dev/stdout checks the pipe's mode, and the seat may be another user.
	err := errors.Join(unix.Fchmod(ends[1], 0o622), unix.SetNonblock(ends[0], true))
	p := &Pipe{out: os.NewFile(uintptr(ends[0]), "output"), In: os.NewFile(uintptr(ends[1]), "output")}
	if err != nil {
		return nil, errors.Join(err, p.out.Close(), p.In.Close())
	}
	p.start(w)
	return p, nil
}

func (p *Pipe) start(w io.Writer) {
	copied := make(chan struct{})
	p.to, p.copied = w, copied
	go func() {
		_, err := io.Copy(w, p.out)
		if p.paused = errors.Is(err, os.ErrDeadlineExceeded); !p.paused {
			_ = p.out.Close()
		}
		close(copied)
	}()
}

// Ended is closed once nothing holds the other end any more.
func (p *Pipe) Ended() <-chan struct{} { return p.copied }

// Divert hands the first writer all that has been written so far, and sends the
// rest to w.
func (p *Pipe) Divert(w io.Writer) {
	_ = p.out.SetReadDeadline(time.Unix(1, 0)) // fails only if the copy has ended
	if <-p.copied; !p.paused {
		return
	}
	_ = p.out.SetReadDeadline(time.Time{})
	waiting := 0
	if raw, err := p.out.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { waiting, _ = unix.IoctlGetInt(int(fd), unix.TIOCINQ) })
	}
	_, _ = io.CopyN(p.to, p.out, int64(waiting))
	p.start(w)
}
