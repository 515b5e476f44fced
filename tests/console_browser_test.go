package tests_test

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"image"
	"image/draw"
	"image/png"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"usher/protocols"
)

// startChromium starts a browser that has a home of its own, and reaches loopback alone.
func startChromium(t *testing.T) context.Context {
	path, err := exec.LookPath("chromium")
	check(t, err)
	home, err := os.MkdirTemp("", "usher-browser-") // t.TempDir fails if a child outlives the browser by a moment
	check(t, err)
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.UserDataDir(home+"/profile"), chromedp.DisableGPU,
		chromedp.NoInheritEnv, chromedp.Env("HOME="+home),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"))
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	browser, _ := chromedp.NewContext(allocator)
	t.Cleanup(func() {
		_ = chromedp.Cancel(browser)
		stop()
		_ = os.RemoveAll(home)
	})
	check(t, chromedp.Do(browser))
	return browser
}

// tab is a page whose actions end the test if they fail. So does an uncaught
// exception, and anything that the page's security policy had to block.
type tab struct {
	t   *testing.T
	ctx context.Context
}

func openTab(browser context.Context, t *testing.T, url string) tab {
	t.Helper()
	ctx, closeTab := chromedp.NewContext(browser, chromedp.WithNewWindow(false))
	check(t, chromedp.Do(ctx))
	messages, done := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(done)
		for m, err := range messages {
			if err != nil { // the tab is closed
				return
			}
			if m.Type == chromedp.ConsoleException || strings.Contains(m.Text, "Content Security Policy") {
				t.Errorf("the browser says: %s", m.Text)
			}
		}
	}()
	t.Cleanup(func() { closeTab(); <-done })
	p := tab{t, ctx}
	_, err := chromedp.Call(ctx, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	check(t, err)
	p.do(chromedp.EmulateViewport(1440, 900), chromedp.Navigate(url))
	return p
}

func (p tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, time.Minute)
	defer cancel()
	check(p.t, chromedp.Do(ctx, steps...))
}

func evaluate[T any](p tab, expression string) T {
	p.t.Helper()
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	check(p.t, err)
	return value
}

// until asks again and again until nothing is wrong, and gives up after a minute.
func (p tab) until(wrong func() string) {
	p.t.Helper()
	ticker, deadline := time.NewTicker(25*time.Millisecond), time.Now().Add(time.Minute)
	defer ticker.Stop()
	for fault := wrong(); fault != ""; fault = wrong() {
		if (<-ticker.C).After(deadline) {
			p.t.Fatalf("%s; the page shows:\n%s", fault, p.text())
		}
	}
}

func (p tab) waitFor(condition string) {
	p.t.Helper()
	p.until(func() string {
		if evaluate[bool](p, "Boolean("+condition+")") {
			return ""
		}
		return "it stays false that " + condition
	})
}

func (p tab) text() string { return evaluate[string](p, "document.body.innerText") }

func (p tab) shows(texts ...string) {
	p.t.Helper()
	for _, text := range texts {
		p.waitFor(fmt.Sprintf("document.body.innerText.includes(%q)", text))
	}
}

// pageControl is JavaScript for the first control in sight whose name starts so.
func pageControl(name string) string {
	return fmt.Sprintf(`[...document.querySelectorAll("a, button, input")].find(e =>
		e.checkVisibility() && (e.ariaLabel ?? e.innerText).trim().startsWith(%q))`, name)
}

// press clicks a control with the mouse.
func (p tab) press(name string) {
	p.t.Helper()
	p.waitFor(pageControl(name))
	at := evaluate[[2]float64](p, fmt.Sprintf(`{
		const e = %s;
		e.scrollIntoView({block: "nearest"});
		const box = e.getBoundingClientRect();
		[box.x + box.width / 2, box.y + box.height / 2] }`, pageControl(name)))
	p.do(chromedp.MouseClickXY(at[0], at[1]))
}

// submit types into a field, and presses Enter.
func (p tab) submit(name, text string) {
	p.t.Helper()
	p.press(name)
	p.keys(text + "\r")
}

// keys types as a keyboard that has a key for each character does.
func (p tab) keys(text string) {
	p.t.Helper()
	for _, r := range text {
		if r == '\r' {
			p.do(chromedp.KeyEvent("\r"))
			continue
		}
		p.stroke(input.DispatchKeyEventParams{Key: string(r), Text: string(r)})
	}
}

func (p tab) stroke(key input.DispatchKeyEventParams) {
	p.t.Helper()
	p.keyEvent("keyDown", key)
	p.keyEvent("keyUp", key)
}

func (p tab) keyEvent(kind input.DispatchKeyEventType, key input.DispatchKeyEventParams) {
	p.t.Helper()
	key.Type = kind
	_, err := chromedp.Call(p.ctx, input.DispatchKeyEvent, key)
	check(p.t, err)
}

// pointOf returns where the page's canvas shows the middle of a box of the screen.
func (p tab) pointOf(box protocols.Box) (x, y float64) {
	p.t.Helper()
	at := evaluate[[2]float64](p, fmt.Sprintf(`{
		const canvas = document.querySelector("canvas");
		canvas.scrollIntoView({block: "nearest"});
		const box = canvas.getBoundingClientRect();
		[box.x + %d * box.width / canvas.width, box.y + %d * box.height / canvas.height] }`, box[0]+box[2]/2, box[1]+box[3]/2))
	return at[0], at[1]
}

// showsPixels waits until the page's first canvas is exactly the picture.
func (p tab) showsPixels(picture func() *image.RGBA) {
	p.t.Helper()
	p.waitFor(`document.querySelector("canvas")?.width`)
	p.until(func() string {
		_, data, _ := strings.Cut(evaluate[string](p, `document.querySelector("canvas").toDataURL()`), ",")
		got, want := pixelsOfPNG(must(base64.StdEncoding.DecodeString(data))), picture()
		if got.Rect == want.Rect && bytes.Equal(got.Pix, want.Pix) {
			return ""
		}
		return fmt.Sprintf("the canvas of %v differs from the screen of %v", got.Rect, want.Rect)
	})
}

func pixelsOfPNG(data []byte) *image.RGBA {
	decoded := must(png.Decode(bytes.NewReader(data)))
	pixels := image.NewRGBA(decoded.Bounds())
	draw.Draw(pixels, pixels.Rect, decoded, image.Point{}, draw.Src)
	return pixels
}
