package outline

import (
	"bufio"
	"context"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	atspi "usher/atspi-bridge"
)

// process stands for a program in a sandbox.
type process struct{ done <-chan struct{} }

func (p process) Done() <-chan struct{} { return p.done }
func (process) Kill()                   {}

// bridgeThatHears returns a bridge whose helper answers one question with some bytes, and hangs up.
func bridgeThatHears(t *testing.T, socket string, answer []byte) *atspi.Bridge {
	t.Helper()
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: socket})
	check(err)
	application, err := net.Dial("unix", socket)
	check(err)
	t.Cleanup(func() { _ = application.Close() })
	started := make(chan struct{})
	start := sync.OnceFunc(func() { close(started) }) // a bad answer has the helper replaced
	bridge, err := atspi.New(atspi.Options{Listener: listener, Self: "helper", Run: func(ctx context.Context, path string, _ []string, file *os.File) (atspi.Process, error) {
		if path != "helper" || ctx.Err() != nil {
			return process{ctx.Done()}, ctx.Err()
		}
		daemon, err := net.FileConn(file)
		if err != nil {
			return nil, err
		}
		go func() {
			defer daemon.Close()
			if _, err := bufio.NewReader(daemon).ReadString('\n'); err == nil {
				_, _ = daemon.Write(answer)
			}
		}()
		start()
		return process{ctx.Done()}, nil
	}})
	check(err)
	t.Cleanup(bridge.Close)
	<-started
	return bridge
}

func FuzzAnyBytesFromTheHelperGiveAnOutlineOrAnError(f *testing.F) {
	for _, children := range []string{
		`{"ID": "a", "Role": "a\n- button", "Name": "Save\n", "Layer": 1, "Box": {"Max": {"X": 50, "Y": 50}}}`,
		`{"ID": "a", "Role": "textbox", "Value": "Save", "Text": {"Offset": -9, "Length": 99999, "Caret": 9223372036854775807, "Selected": -1}}`,
		`{"ID": "a", "Role": "table", "Rows": [5, -1, 0], "Columns": [1, 2, 3], "Searched": {"First": 2}, "Omitted": -4, "Children": [
			{"ID": "b", "Role": "cell", "Name": "Save", "Formula": "=1", "States": 131072, "Away": {"Toward": {"Y": 7}, "Cell": {"X": -1}}}]}`,
		`{"ID": "a", "Role": "document", "Pages": 2, "Range": [1, 2], "Children": [{"ID": "a"}, {"ID": "b", "Role": "paragraph", "Text": {}}]}`,
	} {
		f.Add([]byte(`{"Trees": [{"Root": {"Children": [` + strings.ReplaceAll(children, "\n", "") + "]}}]}\n"))
	}
	f.Add([]byte("{\"Error\": \"a\\nb\"}\n{"))
	socket := filepath.Join(f.TempDir(), "bus")
	f.Fuzz(func(t *testing.T, answer []byte) {
		d := newDesk()
		before := d.view(full(node("a", "button", "Save")))
		window := before.Scene.Windows[0]
		request := atspi.Request{Windows: []atspi.Window{{Main: atspi.Layer{ID: uint64(window.ID), Box: window.Box, Surface: window.Box}}}}
		trees, err := bridgeThatHears(t, socket, answer).Read(t.Context(), request)
		if err != nil {
			if strings.Contains(err.Error(), "\n") {
				t.Fatalf("the error has a line of its own: %q", err)
			}
			return
		}
		v := Build(before.Scene, trees, d.refs)
		elements := 0
		for e := range v.All() {
			elements++
			_, _ = v.Aim(e)
			_, _ = v.Pick(Target{Ref: e.Ref})
			if line := e.line(&Target{Name: "save"}); strings.ContainsAny(line, "\n\r") {
				t.Fatalf("an element has more than one line: %q", line)
			}
		}
		if page := v.Outline(v.Screen()); len(page.Nodes()) > elements {
			t.Fatalf("%d elements make this outline:\n%s", elements, page)
		}
		_, _ = v.Pick(Target{Name: "save"})
		_, _ = v.Since(before), v.Unsearched()
	})
}
