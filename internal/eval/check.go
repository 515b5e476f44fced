package eval

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"usher/client"
	"usher/protocols"
)

const (
	workspace = "/workspace"
	seatHome  = "/home/agent"
	// checkDir is where a check runs. It is not among the agent's files, so none of
	// those is taken for a module, a setting or an option.
	checkDir = seatHome + "/check"
	// maxEndState is the most bytes that a check is given of one folder.
	maxEndState = 1 << 30
)

// checkCommand runs a check, and then tells on a last line of its reward and of the
// programs that it lacked. The check's own output cannot come last.
const checkCommand = `cd ` + checkDir + `
command_not_found_handle() { echo "$1" >> ~/lacked; return 127; }
export -f command_not_found_handle
timeout -k 1 %g bash -e ~/check.sh 2>&1
status=$?
printf '\n%%s|%%s' "$(head -c 64 reward 2>/dev/null | tr -d '\n|')" "$(head -n 1 ~/lacked 2>/dev/null)"
exit $status`

var errTooLarge = fmt.Errorf("the agent left over %d MiB of files, which is more than a check takes", maxEndState>>20)

// judge runs the check in a second seat, on a copy of what the agent left. Nothing of
// the agent's runs there, and the check is never in the agent's seat.
func (t *try) judge(ctx context.Context) error {
	worked := t.daemon.Seat(t.seat)
	// An agent that wrecked its desktop is still judged, on an empty screen.
	screen, _ := worked.See(ctx, protocols.SeeRequest{})
	if err := worked.Pause(ctx); err != nil {
		return err
	}
	request := t.Seat
	request.Replay = new(false)
	name, err := t.newSeat(ctx, request)
	if err != nil {
		return err
	}
	defer t.removeSeat(ctx, name)
	judge := t.daemon.Seat(name)

	err = copyFiles(ctx, worked, workspace+"/.", judge, workspace)
	for _, kept := range t.task.check.home {
		if err == nil {
			err = copyFiles(ctx, worked, path.Join(seatHome, kept), judge, path.Join(checkDir, "home", path.Dir(path.Clean(kept))))
		}
	}
	if errors.Is(err, errTooLarge) || hasCode(err, protocols.BadRequest, protocols.Limit) { // the agent's doing
		t.Outcome, t.Check = Failed, err.Error()
		return nil
	}
	if err == nil && t.task.files != nil {
		err = judge.Upload(ctx, path.Join(checkDir, "start"), bytes.NewReader(t.task.files))
	}
	if err == nil && t.task.check.files != nil {
		err = judge.Upload(ctx, checkDir, bytes.NewReader(t.task.check.files))
	}
	if err == nil {
		err = judge.Upload(ctx, seatHome, t.evidence(screen))
	}
	if err != nil {
		return err
	}
	limit := time.Duration(t.task.check.timeout)
	reply, err := judge.Sh(ctx, protocols.ShRequest{Command: fmt.Sprintf(checkCommand, limit.Seconds()), TimeoutS: (limit + time.Minute).Seconds()})
	if err != nil {
		return err
	}
	return t.verdict(reply)
}

// verdict takes every status but 0 for a failure of the agent, who could otherwise
// get out of the count by making the check crash.
func (t *try) verdict(reply protocols.ShReply) error {
	last := strings.LastIndex(reply.Stdout, "\n")
	reward, lacked, _ := strings.Cut(reply.Stdout[last+1:], "|")
	t.Check, t.Passed, t.Outcome = tail(reply.Stdout[:last+1]), reply.Exit == 0, Passed
	if lacked != "" {
		return fmt.Errorf("the check needs the program %.100q; install it", lacked)
	}
	if number, err := strconv.ParseFloat(strings.TrimSpace(reward), 64); err == nil && !math.IsNaN(number) && !math.IsInf(number, 0) {
		t.Reward = &number
	}
	if !t.Passed {
		t.Outcome, t.Check = Failed, cmp.Or(t.Check, fmt.Sprintf("the check ended with status %d", reply.Exit))
	}
	return nil
}

// evidence is a tar stream of the check, and of what the run left that is no file.
func (t *try) evidence(screen protocols.SeeReply) io.Reader {
	document, _ := json.Marshal(screen) // it came from JSON
	var data bytes.Buffer
	w := tar.NewWriter(&data)
	for name, content := range map[string]string{
		"check.sh": seeded(t.task.check.script, t.Seed), "check/answer.txt": t.Answer, "check/screen.txt": screen.Text, "check/screen.json": string(document),
	} {
		_ = w.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(content)), ModTime: fileTime}) // a buffer takes all
		_, _ = io.WriteString(w, content)
	}
	_ = w.Close()
	return &data
}

// copyFiles copies a path of one seat, if it is there, into a folder of another.
func copyFiles(ctx context.Context, from *client.Seat, name string, to *client.Seat, dir string) error {
	stream, err := from.Download(ctx, name)
	if hasCode(err, protocols.NotFound) {
		return nil
	} else if err != nil {
		return err
	}
	defer func() { _ = stream.Close() }()
	r, w := io.Pipe()
	copied := make(chan error, 1)
	go func() {
		err := withoutEscapes(w, stream)
		w.CloseWithError(err)
		copied <- err
	}()
	err = to.Upload(ctx, dir, r)
	_ = r.Close()
	if cause := <-copied; cause != nil && !errors.Is(cause, io.ErrClosedPipe) {
		return cause
	}
	return err
}

// withoutEscapes copies a tar stream, less the links that lead out of it. One could
// pass the check's own expected file off as the agent's work.
func withoutEscapes(to io.Writer, from io.Reader) error {
	r, w := tar.NewReader(from), tar.NewWriter(to)
	for room := int64(maxEndState); ; {
		header, err := r.Next()
		if errors.Is(err, io.EOF) {
			return w.Close()
		} else if err != nil {
			return err
		}
		if header.Typeflag == tar.TypeSymlink && escapes(header.Name, header.Linkname) {
			continue
		}
		if room -= header.Size; room < 0 {
			return errTooLarge
		}
		if err := w.WriteHeader(header); err != nil {
			return err
		}
		if _, err := io.Copy(w, r); err != nil {
			return err
		}
	}
}

// escapes lets a link climb only at its start, where no other link can have changed the way.
func escapes(name, target string) bool {
	depth := strings.Count(path.Clean(name), "/")
	if rest, ok := strings.CutPrefix(target+"/", workspace+"/"); ok {
		target, depth = rest, 0
	} else if path.IsAbs(target) {
		return true
	}
	parts := strings.Split(target, "/")
	for ; depth > 0 && len(parts) > 0 && parts[0] == ".."; depth-- {
		parts = parts[1:]
	}
	return slices.Contains(parts, "..")
}

func hasCode(err error, codes ...protocols.Code) bool {
	refusal, ok := errors.AsType[*protocols.Error](err)
	return ok && slices.Contains(codes, refusal.Code)
}
