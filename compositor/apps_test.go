package compositor

import (
	"bufio"
	"encoding/json"
	"fmt"
	"image"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"usher/compositor/internal/wltest"
	"usher/internal/geom"
)

var desktop = geom.XYWH(0, 0, 1280, 800)

func newDesktop(t *testing.T) *fixture {
	f := newFixtureOfSize(t, desktop.Size())
	t.Cleanup(f.Wake())
	return f
}

// program is a real client.
type program struct {
	*exec.Cmd
	out *bufio.Reader
}

// run starts a program with a fresh home, and nothing of our environment. Leading
// arguments may set variables.
func (f *fixture) run(argv ...string) program {
	f.t.Helper()
	r, w, err := os.Pipe()
	must(f.t, err)
	cmd := exec.Command("env", argv...)
	cmd.Env = []string{
		"PATH=/usr/bin:/bin", "LANG=C.UTF-8", "HOME=" + f.dir, "XDG_RUNTIME_DIR=" + f.dir, "WAYLAND_DISPLAY=wayland-0",
		"GSK_RENDERER=cairo", "GSETTINGS_BACKEND=memory", "NO_AT_BRIDGE=1", "GTK_A11Y=none",
		"DBUS_SESSION_BUS_ADDRESS=disabled:", "DBUS_SYSTEM_BUS_ADDRESS=disabled:",
	}
	cmd.Stdout, cmd.Stderr = w, os.Stderr
	must(f.t, cmd.Start())
	must(f.t, w.Close())
	must(f.t, r.SetDeadline(time.Now().Add(3*wltest.Patience)))
	f.t.Cleanup(func() { _, _, _ = cmd.Process.Kill(), cmd.Wait(), r.Close() })
	return program{cmd, bufio.NewReader(r)}
}

// editor starts testdata/editor.py and waits for its window.
func (f *fixture) editor(module string, args ...string) program {
	f.t.Helper()
	p := f.run(append([]string{"GTK_IM_MODULE=" + module, "/usr/bin/python3", "testdata/editor.py"}, args...)...)
	f.awaitWindows(1)
	must(f.t, f.awaitReader(f.ctx))
	return p
}

// takeText returns the editor's text, and clears it.
func (f *fixture) takeText(editor program) (text string) {
	f.t.Helper()
	f.keys("F5")
	line, err := editor.out.ReadBytes('\n')
	must(f.t, err)
	must(f.t, json.Unmarshal(line, &text))
	return text
}

func hardTexts() []string {
	var ideographs, ascii strings.Builder
	for i := range rune(500) {
		ideographs.WriteRune(0x4e00 + 7*i)
	}
	for i := range 2000 {
		ascii.WriteByte(byte(' ' + i*7%95))
	}
	return []string{
		"Crème brûlée, Ångström, e\u0301, ß\tand\nnew lines",
		"👩‍👩‍👧‍👦 🏳️‍🌈 👍🏽 🇸🇪",
		"שלום עולם مرحبا بالعالم \u200fok",
		ideographs.String(),
		ascii.String(),
	}
}

func longText() string {
	var text strings.Builder
	for i := 0; text.Len() < 200_000; i++ {
		fmt.Fprintf(&text, "Line %d of a long text, with é, 世界 and 😀 to be cut between.\n", i)
	}
	return text.String()
}

func TestTextArrivesByteForByteInGTK(t *testing.T) {
	for _, version := range []string{"3", "4"} {
		for module, textInput := range map[string]bool{"wayland": true, "gtk-im-context-simple": false} {
			t.Run(version+" "+module, func(t *testing.T) {
				f := newDesktop(t)
				editor := f.editor(module, version)
				texts := hardTexts()
				if textInput {
					texts = append(texts, longText())
				}
				for _, text := range texts {
					must(t, f.Type(f.ctx, text))
					equal(t, f.Scene().TextInput, textInput)
					equal(t, f.takeText(editor), text)
				}
			})
		}
	}
}

func TestTextArrivesByteForByteInFoot(t *testing.T) {
	f := newDesktop(t)
	fifo := f.dir + "/typed"
	must(t, syscall.Mkfifo(fifo, 0o600))
	typed, err := os.OpenFile(fifo, os.O_RDWR, 0)
	must(t, err)
	defer func() { _ = typed.Close() }()
	must(t, typed.SetDeadline(time.Now().Add(wltest.Patience)))
	expect := func(want string) {
		got := make([]byte, len(want))
		_, err := io.ReadFull(typed, got)
		must(t, err)
		equal(t, string(got), want)
	}
	f.run("foot", "--log-level=error", "sh", "-c", `stty raw -echo; exec >"$0"; printf ready; exec cat`, fifo)
	expect("ready")
	equal(t, f.awaitWindows(1)[0].Box, desktop)
	for _, text := range append(hardTexts(), longText()) {
		result := make(chan error)
		go func() { result <- f.Type(f.ctx, text) }()
		expect(text)
		must(t, <-result)
	}
	f.keys("a B é ж ctrl+c alt+x Up shift+Tab KP_7 KP_Add Caps_Lock a A Return")
	expect("aBéж\x03\x1bx\x1b[A\x1b[Z7+aA\r")
}

func TestAStoppedEditorGetsItsKeysWhenItRunsAgain(t *testing.T) {
	f := newDesktop(t)
	editor := f.editor("wayland", "3")
	must(t, editor.Process.Signal(syscall.SIGSTOP))
	sent := f.stall()
	must(t, f.do(func() { f.patience = wltest.Patience }))
	must(t, editor.Process.Signal(syscall.SIGCONT))
	equal(t, f.takeText(editor), strings.Repeat("a", sent))
}

func TestGTKWindowsLieWhereTheyShould(t *testing.T) {
	for _, version := range []string{"3", "4"} {
		t.Run(version, func(t *testing.T) {
			f := newDesktop(t)
			f.editor("wayland", version, "fixed")
			fixed := f.awaitWindows(1)[0]
			equal(t, fixed.Box, geom.XYWH(440, 250, 400, 300))
			f.keys("F6")
			tall := f.awaitWindows(2)[1]
			equal(t, []any{tall.Parent, tall.Box, tall.Focused}, []any{fixed.ID, geom.XYWH(490, 0, 300, 800), true})
			must(t, f.CloseWindow(tall.ID))
			equal(t, f.awaitWindows(1)[0].Focused, true)
		})
	}
}

func TestMousepadOpensAMenuAndSavesThroughItsDialog(t *testing.T) {
	f := newDesktop(t)
	f.run("mousepad", "--disable-server")
	equal(t, f.awaitWindows(1)[0].Box, desktop)
	grabbing := func(l Layer) bool { return l.Grab }
	f.click(20, 12)
	f.await("the File menu", func(sc Scene) bool { return slices.ContainsFunc(sc.Windows[0].Layers, grabbing) })
	f.keys("Escape")
	f.await("no menu", func(sc Scene) bool { return len(sc.Windows[0].Layers) == 1 })

	must(t, f.Type(f.ctx, "Dear Ana"))
	f.keys("ctrl+s")
	dialog := f.awaitWindows(2)[1]
	equal(t, dialog.Box.In(desktop), true)
	must(t, f.Type(f.ctx, f.dir+"/note.txt"))
	// GTK ignores Return until a timer has enabled Save, which turns it blue.
	f.await("a blue Save button", func(Scene) bool {
		colour := f.pixel(dialog.Box.Max.X-14, dialog.Box.Min.Y+23)
		return colour&0xff > colour>>16&0xff+0x40
	})
	f.keys("Return")
	f.await("the title of a saved file", func(sc Scene) bool {
		return strings.Contains(sc.Windows[0].Title, "note.txt") && !strings.HasPrefix(sc.Windows[0].Title, "*")
	})
	saved, err := os.ReadFile(f.dir + "/note.txt")
	must(t, err)
	equal(t, string(saved), "Dear Ana")
}

func TestTheClipboardIsSharedWithRealClients(t *testing.T) {
	f := newDesktop(t)
	must(t, f.SetClipboard("from the seat é"))
	pasted, err := io.ReadAll(f.run("wl-paste", "--no-newline").out)
	equal(t, []any{string(pasted), err}, []any{"from the seat é", nil})
	f.awaitWindows(0)

	f.editor("wayland", "4")
	must(t, f.Type(f.ctx, "from GTK é"))
	f.keys("ctrl+a ctrl+c")
	must(t, f.awaitReader(f.ctx))
	text, err := f.Clipboard(f.ctx)
	equal(t, []any{text, err}, []any{"from GTK é", nil})
}

func BenchmarkScreenshot(b *testing.B) {
	f := newFixtureOfSize(b, desktop.Size())
	f.connect().toplevel("w").draw(1280, 800, red).dialog("dialog", 400, 300)
	for b.Loop() {
		f.Screenshot(image.Rect(0, 0, 1280, 800))
	}
}
