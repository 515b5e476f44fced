package act

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path"
	"slices"
	"strings"
	"time"

	"usher/internal/programs"
	"usher/internal/rootfs"
	"usher/protocols"
	"usher/sandbox"
	"usher/seats/internal/outline"
	"usher/seats/internal/output"
	"usher/seats/internal/settle"
)

const (
	// openTime is how long a program has for its first window, and treeTime how
	// long after that for its tree.
	openTime = 30 * time.Second
	treeTime = 2 * time.Second
	// lastWords is how many bytes of its output are shown of a program that died.
	lastWords = 2000
)

// launch is a program on its way to a window.
type launch struct {
	process *sandbox.Process
	pipe    *output.Pipe
	printed *output.Log
}

func (b *batch) open(ctx context.Context, s step) (protocols.Outcome, error) {
	outcome, err := b.openWindow(ctx, s)
	if failure, ok := errors.AsType[*protocols.Error](err); ok && failure.Code != protocols.Timeout {
		if why := b.confined(ctx, s.Argv[0]); why != "" {
			return "", protocols.Errorf(protocols.NotFound, "%s", why)
		}
	}
	return outcome, err
}

// confined says so if a program is a snap or a Flatpak. Their own launchers are
// out of a seat's sight, so the host is asked too, though never about a path.
func (b *batch) confined(ctx context.Context, name string) string {
	ctx, cancel := context.WithTimeout(ctx, treeTime)
	defer cancel()
	if why, _ := b.Filter(ctx, []string{sandbox.Self, programs.ExplainVerb, name}, nil, nil); len(why) > 0 {
		return plain(string(why))
	}
	if path.Base(name) != name || b.OnImage() {
		return ""
	}
	return programs.Host().Confined(name)
}

// plain makes a message from inside the seat fit for a reply.
func plain(message string) string { return outline.Escape(fmt.Sprintf("%.*s", lastWords, message)) }

func (b *batch) openWindow(ctx context.Context, s step) (protocols.Outcome, error) {
	before := b.view
	l, err := b.launch(ctx, s.Argv)
	if err != nil {
		return "", err
	}
	var opened *outline.Window
	// LibreOffice 7.4 shows a window of one pixel in place of its splash screen.
	isNew := func(w *outline.Window) bool { return before.Window(w.ID) == nil && w.Box.Dx() > 1 }
	met, err := b.until(ctx, openTime, l.process.Done(), func() bool {
		if i := slices.IndexFunc(b.view.Windows, isNew); i >= 0 {
			opened = b.view.Windows[i]
		}
		return opened != nil || l.over()
	})
	switch {
	case err != nil:
		return "", err
	case !met:
		return "", protocols.Errorf(protocols.Timeout, "%.80q is running, but opened no window in %v; wait for one, or use sh for a program that has none.%s", s.Argv[0], openTime, l.words(ctx))
	case opened == nil:
		return b.handedOver(ctx, s.Argv[0], l, before)
	}
	defer b.Crashes.Watch(s.Argv[0], l.process)
	outcome, err := b.perform(ctx, opened, settle.Opening, noInput)
	if err != nil || outcome == protocols.Hung {
		return outcome, err
	}
	_, err = b.until(ctx, treeTime, nil, func() bool {
		w := b.view.Window(opened.ID)
		return w == nil || !w.Pending && !w.Stale
	})
	if err == nil && l.failed() && b.view.Window(opened.ID) == nil {
		return "", b.obituary(ctx, l, s.Argv[0])
	}
	if b.expectAll(); err == nil {
		err = b.recoverText(ctx, opened.ID)
	}
	if err != nil {
		return "", err
	}
	return b.awaitPage(ctx, before, firstLoadTime)
}

func (b *batch) launch(ctx context.Context, argv []string) (*launch, error) {
	l, err := b.start(ctx, argv[0], argv)
	if err != nil && len(argv) == 1 && ctx.Err() == nil && b.Running() { // it is no program
		return b.start(ctx, argv[0], []string{sandbox.Self, programs.OpenVerb, argv[0]})
	}
	if errors.Is(err, exec.ErrNotFound) {
		return nil, b.noProgram(ctx, argv[0])
	}
	if err != nil && ctx.Err() == nil && b.Running() {
		return nil, protocols.Errorf(protocols.BadRequest, "%.80q cannot be run: %v", argv[0], err)
	}
	return l, err
}

func (b *batch) start(ctx context.Context, name string, argv []string) (l *launch, err error) {
	l = &launch{printed: &output.Log{Secrets: b.Secrets}}
	if l.pipe, err = output.NewPipe(io.MultiWriter(b.Log.Writer(path.Base(name)), l.printed.Writer(""))); err != nil {
		return nil, err
	}
	l.process, err = b.Run(ctx, argv, l.pipe.In, l.pipe.In)
	return l, err
}

func (b *batch) noProgram(ctx context.Context, name string) error {
	ctx, cancel := context.WithTimeout(ctx, treeTime)
	defer cancel()
	cure := "look for it with sh"
	if strings.Contains(name, " ") {
		cure = `give each argument a string of its own, as in ["mousepad", "note.txt"]`
	} else if other, _ := b.Filter(ctx, []string{sandbox.Self, programs.SubstituteVerb, name}, nil, nil); len(other) > 0 {
		cure = "use " + plain(string(other)) + ", which does the same job"
	}
	if rootfs.CheckName(name) == nil {
		cure += fmt.Sprintf(`, or ask for its Debian package, as in {"for": "package", "name": %q, "text": "why"}`, name)
	}
	return protocols.Errorf(protocols.NotFound, "this seat has no program or file %.80q; %s", name, cure)
}

// handedOver ends an open whose program has exited with no new window. That is
// how one that is running already takes a file.
func (b *batch) handedOver(ctx context.Context, name string, l *launch, before *outline.View) (protocols.Outcome, error) {
	if l.failed() || len(b.view.Windows) == 0 {
		return "", b.obituary(ctx, l, name)
	}
	outcome, err := b.perform(ctx, b.view.FocusedWindow(), settle.Opening, noInput)
	if err != nil || outcome == protocols.Hung {
		return outcome, err
	}
	b.expectAll()
	if b.differsFrom(before) {
		return protocols.Changed, nil
	}
	b.note("%.80q exited, and opened no new window.%s", name, l.words(ctx))
	return protocols.NoEffect, nil
}

func (l *launch) failed() bool { return isClosed(l.process.Done()) && l.process.Exit() != 0 }

// over reports whether no window is to be expected any more. A launcher that
// succeeds may leave the real program behind, which then holds its output.
func (l *launch) over() bool {
	return l.failed() || (isClosed(l.process.Done()) && isClosed(l.pipe.Ended()))
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func (b *batch) obituary(ctx context.Context, l *launch, name string) error {
	words := l.words(ctx)
	if l.process.Exit() == programs.NotThere && words == "" {
		return b.noProgram(ctx, name)
	}
	if lines := l.printed.Lines(""); l.process.Exit() == programs.Refused && len(lines) == 1 {
		return protocols.Errorf(protocols.NotFound, "%s", plain(lines[0].Text))
	}
	return protocols.Errorf(protocols.NotFound, "%.80q exited with status %d, and has no window.%s", name, l.process.Exit(), words)
}

// words returns the end of what the program printed, as a sentence to append.
func (l *launch) words(ctx context.Context) string {
	select { // the last of it may still be in the pipe
	case <-l.pipe.Ended():
	case <-time.After(lookTick):
	case <-ctx.Done():
	}
	var text string
	for _, line := range slices.Backward(l.printed.Lines("")) {
		if len(text) > lastWords {
			break
		}
		runes := []rune(line.Text)
		text = "\n> " + outline.Escape(string(runes[max(len(runes)-lastWords, 0):])) + text
	}
	if text == "" {
		return ""
	}
	return " Its output ends:" + text
}
