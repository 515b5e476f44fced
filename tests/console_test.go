package tests_test

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"image"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"usher/client"
	"usher/protocols"
)

//go:embed testdata/console_form.py
var consoleFormSource string

const markupTitle = `</script><img id=planted src=x onerror="alert(1)"><b>Bank</b>`

// watched is a seat with a form in it, and a browser to look at it with.
type watched struct {
	seat
	name    string
	watch   protocols.Watch
	browser context.Context
	// field and pad are where the form's parts are.
	field, pad protocols.Box
}

// The parts share one browser and one daemon, and each has a seat of its own.
func TestInARealBrowser(t *testing.T) {
	t.Parallel()
	browser, d := startChromium(t), newDaemon(t)
	for _, part := range []struct {
		name string
		test func(*testing.T, watched)
	}{
		{"a person watches a seat and sees titles as text", watchingInTheConsole},
		{"a person takes a seat, types, points and hands it back", takingInTheConsole},
		{"a person helps, corrects and stops an agent", helpingInTheConsole},
		{"a run replays in the console and in its file", replayingInTheConsole},
		{"the console fits a phone and takes its touch", touchingInTheConsole},
		{"only the right link opens the console", lockingTheConsole},
		{"the console works through a tunnel, and outlasts its break", tunnellingToTheConsole},
		{"stock noVNC shows the pixels and types", usingNoVNC},
	} {
		t.Run(part.name, func(t *testing.T) {
			w := watched{seat: d.seat("desk"), name: "desk", browser: browser}
			w.t = t
			t.Cleanup(func() { check(t, d.RemoveSeat(context.Background(), w.name, true)) })
			w.sh("touch text events; cat > form.py <<'END'\n" + consoleFormSource + "END")
			w.act(open("/usr/bin/python3", "form.py", markupTitle))
			w.field, w.pad = w.node("textbox:Name").Box, w.node(":Pad").Box
			w.watch = must(w.Watch(t.Context(), protocols.WatchRequest{}))
			part.test(t, w)
		})
	}
}

func (w watched) open(url string) tab { return openTab(w.browser, w.t, url) }

func (w watched) screen() *image.RGBA {
	return pixelsOfPNG(w.see(protocols.SeeRequest{Image: true}).Image.Data)
}

func (w watched) held() bool { return must(w.Info(w.t.Context())).Held != nil }

// has waits until a file of the form has that text. It works while the seat is held.
func (w watched) has(p tab, file, want string) {
	w.t.Helper()
	p.until(func() string {
		copied := filepath.Join(w.t.TempDir(), file)
		if _, stderr, err := w.daemon.try("cp", w.name+":"+file, copied); err != nil {
			return stderr
		}
		if got := string(must(os.ReadFile(copied))); got != want {
			return fmt.Sprintf("%s has %q, want %q", file, got, want)
		}
		return ""
	})
}

func (w watched) startRun(task string) protocols.Run {
	return must(w.daemon.StartRun(w.t.Context(), protocols.RunRequest{Seat: w.name, Task: task}))
}

func (w watched) callIn(run protocols.Run, id, tool string, args any) client.Result {
	w.t.Helper()
	result, err := w.Call(w.t.Context(), client.Call{Tool: tool, Args: must(json.Marshal(args)), Run: run.ID, ID: run.ID + id})
	if check(w.t, err); result.Error != nil {
		w.t.Fatal(result.Text)
	}
	return result
}

// take presses the button, and waits until the page has a picture and the keyboard.
func (w watched) take(p tab) {
	w.t.Helper()
	p.showsPixels(w.screen)
	p.press("Take the seat")
	p.waitFor(`document.activeElement.matches(".stage textarea")`)
}

func watchingInTheConsole(t *testing.T, w watched) {
	p := w.open(must(w.daemon.Console(t.Context(), protocols.WatchRequest{})).URL)
	p.shows("1 seat, 0 at work", "Nothing needs you")
	lacks(t, evaluate[string](p, "location.href"), "token")
	p.showsPixels(w.screen)
	w.act(typeText("textbox:Name", "in the grid"))
	p.showsPixels(w.screen)

	p.press("desk")
	p.shows("You are watching", markupTitle, "type “in the grid” into textbox “Name”")
	w.act(click(":Pad"))
	w.act(typeText("textbox:Name", ", and large"))
	p.showsPixels(w.screen)
	x, y := p.pointOf(w.field)
	p.waitFor(fmt.Sprintf(`(box => Math.hypot(box.x + box.width / 2 - %f, box.y + box.height / 2 - %f) < 2)(
		document.querySelector(".target").getBoundingClientRect())`, x, y))
	equal(t, evaluate[int](p, `document.querySelectorAll("#planted, main b").length`), 0)

	p.do(chromedp.MouseClickXY(p.pointOf(w.pad)))
	p.keys("stray")
	p.do(chromedp.Reload())
	p.shows("You are watching")
	equal(t, w.held(), false)
	w.happened("button 1") // the agent's
}

func takingInTheConsole(t *testing.T, w watched) {
	const control, shift = 2, 8
	p := w.open(w.watch.URL)
	p.shows("can still see what you type")
	w.take(p)
	p.shows("Taken by uid:", "in the console", "can still see what you type")
	w.refused(protocols.SeatHeld, key("a"))

	p.do(chromedp.MouseClickXY(p.pointOf(w.field)))
	p.keys("Zoë à Łódź x")
	p.stroke(input.DispatchKeyEventParams{Key: "Backspace"})
	p.stroke(input.DispatchKeyEventParams{Key: "Dead"})
	for _, composed := range [][2]string{{"´", "é"}, {"nihon", "日本"}} {
		must(chromedp.Call(p.ctx, input.ImeSetComposition, input.ImeSetCompositionParams{Text: composed[0]}))
		must(chromedp.Call(p.ctx, input.InsertText, input.InsertTextParams{Text: composed[1]}))
	}
	w.has(p, "text", "Zoë à Łódź é日本")

	x, y := p.pointOf(w.pad)
	p.do(chromedp.MouseClickXY(x, y, chromedp.ButtonRight))
	must(chromedp.Call(p.ctx, input.DispatchMouseEvent, input.DispatchMouseEventParams{Type: "mouseWheel", X: x, Y: y, DeltaX: 1, DeltaY: 100}))
	w.has(p, "events", "button 3\nscroll down\n")

	// Control is still down when the focus leaves.
	p.keyEvent("keyDown", input.DispatchKeyEventParams{Key: "Control", Modifiers: control})
	p.press("Say something")
	w.has(p, "events", "button 3\nscroll down\ncontrol down\ncontrol up\n")

	p.keys("¡olá ✓")
	p.stroke(input.DispatchKeyEventParams{Key: "x", Modifiers: control, Commands: []string{"selectAll", "cut"}})
	p.do(chromedp.MouseClickXY(p.pointOf(w.field)))
	p.stroke(input.DispatchKeyEventParams{Key: "v", Modifiers: control, Commands: []string{"paste"}})
	w.has(p, "text", "Zoë à Łódź é日本¡olá ✓")

	// What is copied in the seat is newer than the person's clipboard.
	p.stroke(input.DispatchKeyEventParams{Key: "a", Modifiers: control})
	p.stroke(input.DispatchKeyEventParams{Key: "x", Modifiers: control})
	p.keys(">")
	w.has(p, "text", ">")
	p.stroke(input.DispatchKeyEventParams{Key: "v", Modifiers: control, Commands: []string{"paste"}})
	w.has(p, "text", ">Zoë à Łódź é日本¡olá ✓")

	p.stroke(input.DispatchKeyEventParams{Key: "Escape", Modifiers: shift})
	p.keys("I filled it in\r")
	p.shows("You are watching", "Handed the seat back: “I filled it in”")
	contains(t, w.see(protocols.SeeRequest{}).Text, protocols.PersonMark, "I filled it in", "Zoë à Łódź")
	p.keys(" \r") // keys that come too late do not take the seat again
	p.do(chromedp.Reload())
	p.shows("You are watching")
}

func helpingInTheConsole(t *testing.T, w watched) {
	run := w.startRun("Pay the <i>invoice</i>")
	p := w.open(w.watch.URL)
	p.shows("Pay the <i>invoice</i>", "Working")
	answered := func(text string, answer func()) protocols.AskReply {
		t.Helper()
		asked := must(w.Ask(t.Context(), protocols.AskRequest{For: "help", Text: text}))
		p.shows(text, "Needs you", "1 request")
		answer()
		reply := must(w.Ask(t.Context(), protocols.AskRequest{ID: asked.ID, WaitS: 60}))
		p.shows("Nothing needs you")
		return reply
	}
	equal(t, answered("Which <u>account</u>?", func() { p.submit("Your answer", "The café's") }).Answer, "The café's")
	equal(t, answered("May I pay twice?", func() { p.press("Deny") }).Status, protocols.StatusDenied)
	contains(t, answered("Please log in", func() {
		p.press("Take the seat")
		p.submit("A note", "Logged in")
	}).Answer, "Logged in")

	asked := must(w.Ask(t.Context(), protocols.AskRequest{For: "host", Hosts: "docs.invalid, *.cdn.invalid:443", Text: "For the manual"}))
	p.shows("For the manual", "docs.invalid", "*.cdn.invalid:443")
	p.press("Allow")
	equal(t, must(w.Ask(t.Context(), protocols.AskRequest{ID: asked.ID, WaitS: 60})).Status, protocols.StatusApproved)
	equal(t, strings.Join(must(w.Info(t.Context())).Allow, " "), "docs.invalid *.cdn.invalid:443")

	p.submit("Say something", "Use the euro account")
	p.shows("Said “Use the euro account”")
	contains(t, w.callIn(run, "1", "see", struct{}{}).Text, protocols.PersonMark, "Use the euro account")

	p.press("Stop the run")
	p.shows("No run is under way")
	equal(t, must(w.daemon.Run(t.Context(), run.ID)).Reason, protocols.RunStopped)

	must(w.daemon.AddWake(t.Context(), w.name, protocols.WakeRequest{When: "in 1ms", Task: "Look", Model: "no-such:model"}))
	p.shows("Approve this to try again")
	p.waitFor(pageControl("Approve"))
	lacks(t, p.text(), "Your answer")
	p.press("Deny")
	p.shows("Nothing needs you")
}

func replayingInTheConsole(t *testing.T, w watched) {
	run := w.startRun("Fill in " + markupTitle)
	typed := func(text string) func() *image.RGBA {
		w.callIn(run, text, "act", protocols.ActRequest{Steps: []protocols.Step{typeText("textbox:Name", text)}})
		screen := w.screen()
		return func() *image.RGBA { return screen }
	}
	first := typed("first")
	check(t, w.Say(t.Context(), "Go on"))
	w.callIn(run, "look", "see", struct{}{})
	second := typed("second")
	check(t, w.Take(t.Context(), protocols.TakeRequest{}))
	check(t, w.Release(t.Context(), "Fine"))
	check(t, w.daemon.RecordRun(t.Context(), run.ID, protocols.RunEvent{Kind: "end", Reason: "done", Answer: "All filled in"}))

	stepThrough := func(p tab) {
		at := func(position, words string) {
			t.Helper()
			p.shows(position)
			contains(t, evaluate[string](p, `document.querySelector(".reply").innerText`), words)
		}
		at("1 of 8", markupTitle)
		p.press("Next")
		at("2 of 8", "type “first”")
		p.showsPixels(first)
		p.stroke(input.DispatchKeyEventParams{Key: "ArrowRight"})
		at("3 of 8", "Said “Go on”")
		p.press("Next")
		at("4 of 8", "onerror")
		p.shows("This is the one after step 2")
		p.stroke(input.DispatchKeyEventParams{Key: "End"})
		at("8 of 8", "All filled in")
		p.showsPixels(second)
		p.press("Back")
		at("7 of 8", "Handed the seat back: “Fine”")
		evaluate[bool](p, `Object.assign(document.querySelector("[type=range]"), {value: 2}).dispatchEvent(new Event("input"))`)
		at("2 of 8", "first")
		p.showsPixels(first)
		equal(t, evaluate[int](p, `document.querySelectorAll("#planted, main b").length`), 0)
	}
	p := w.open(w.watch.URL)
	p.press("Fill in")
	stepThrough(p)

	file := filepath.Join(t.TempDir(), "run.html")
	check(t, os.WriteFile(file, []byte(w.daemon.usher("ledger", "export", "--html", run.ID)), 0o600))
	stepThrough(w.open("file://" + file))

	bare := w.startRun("Only look")
	w.callIn(bare, "look", "see", struct{}{})
	w.open(w.watch.URL + "&run=" + bare.ID).shows("No screens were kept")
}

func touchingInTheConsole(t *testing.T, w watched) {
	p := w.open("about:blank")
	p.do(chromedp.EmulateViewport(375, 700, chromedp.EmulateMobile, chromedp.EmulateTouch), chromedp.Navigate(w.watch.URL))
	must(w.Ask(t.Context(), protocols.AskRequest{For: "help", Text: strings.Repeat("long", 100)}))
	p.shows("Needs you")
	w.take(p)
	equal(t, evaluate[int](p, "document.documentElement.scrollWidth"), 375)
	p.do(chromedp.TapXY(p.pointOf(w.pad)))
	w.has(p, "events", "button 1\n")
	p.do(chromedp.TapXY(p.pointOf(w.field)))
	p.press("Keyboard")
	must(chromedp.Call(p.ctx, input.InsertText, input.InsertTextParams{Text: "mañanas"}))
	p.stroke(input.DispatchKeyEventParams{Key: "Unidentified", WindowsVirtualKeyCode: 229, Commands: []string{"deleteBackward"}})
	w.has(p, "text", "mañana")
}

func lockingTheConsole(t *testing.T, w watched) {
	p := w.open(strings.Replace(w.watch.URL, "token=", "token=x", 1))
	p.shows("This link does not open the console")
	lacks(t, p.text(), "Bank")
	evaluate[string](p, fmt.Sprintf("location.href = %q", w.watch.URL))
	p.shows("You are watching")

	// A page on another port cannot use the console, even with the token.
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer other.Close()
	link := must(url.Parse(w.watch.URL))
	token := must(url.ParseQuery(link.Fragment)).Get("token")
	connect := fmt.Sprintf(`new Promise(resolve => Object.assign(new WebSocket("ws://%s/rfb/desk?control", ["binary", "token.%s"]),
		{onopen: () => resolve("open"), onerror: () => resolve("refused")}))`, link.Host, token)
	equal(t, evaluate[string](p, connect), "open")
	equal(t, evaluate[string](w.open(other.URL), connect), "refused")
}

// consoleTunnel forwards another port to address, as ssh -L does. cut ends its open connections.
func consoleTunnel(t *testing.T, address string) (local string, cut func()) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	open := make(chan net.Conn, 1000)
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			open <- near
			if far, err := net.Dial("tcp", address); err == nil {
				go func() { _, _ = io.Copy(far, near); _ = far.Close() }()
				go func() { _, _ = io.Copy(near, far); _ = near.Close() }()
			}
		}
	}()
	cut = func() {
		for range len(open) {
			_ = (<-open).Close()
		}
	}
	t.Cleanup(func() { _ = listener.Close(); cut() })
	return listener.Addr().String(), cut
}

func tunnellingToTheConsole(t *testing.T, w watched) {
	address := must(url.Parse(w.watch.URL)).Host
	local, cut := consoleTunnel(t, address)
	p := w.open(strings.Replace(w.watch.URL, address, strings.Replace(local, "127.0.0.1", "localhost", 1), 1))
	p.showsPixels(w.screen)
	cut()
	w.act(typeText("textbox:Name", "meanwhile"))
	p.shows("type “meanwhile”", "Live")
	p.showsPixels(w.screen)
}

func usingNoVNC(t *testing.T, w watched) {
	server := httptest.NewServer(http.FileServer(http.Dir("/usr/share/novnc")))
	defer server.Close()
	login := func(page, password string) tab {
		query := url.Values{
			"port": {must(url.Parse(w.watch.URL)).Port()}, "path": {"rfb/" + w.name}, "password": {password},
			"autoconnect": {"1"}, "resize": {"remote"},
		}
		return w.open(server.URL + "/" + page + "?" + query.Encode())
	}
	login("vnc_lite.html", "wrong").shows("Something went wrong")
	p := login("vnc_lite.html", w.watch.ControlPassword)
	p.shows("Connected to")
	p.showsPixels(w.screen)
	w.act(typeText("textbox:Name", "agent, "))
	p.showsPixels(w.screen)

	p.do(chromedp.MouseClickXY(p.pointOf(w.field)))
	p.keys("Zoë à Łódź")
	w.has(p, "text", "agent, Zoë à Łódź")
	equal(t, w.held(), true)

	// The full viewer asks for its window's size, and the others follow.
	console := w.open(w.watch.URL)
	console.waitFor(`document.querySelector("canvas")?.width === 1280`)
	login("vnc.html", w.watch.ControlPassword)
	console.waitFor(`document.querySelector("canvas").width === 1440`)
	check(t, w.Release(t.Context(), ""))
	p.showsPixels(w.screen)
	console.showsPixels(w.screen)
}
