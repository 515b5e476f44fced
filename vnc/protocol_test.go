package vnc

import (
	"image"
	"image/color"
	"io"
	"math/rand/v2"
	"net"
	"strings"
	"testing"

	"usher/internal/rfbtest"
	"usher/vnc/internal/message"
)

func noise(_, _ int) uint32 { return rand.Uint32() }

func TestAnUpdateHasOnlyWhatChangedWithinTheRequest(t *testing.T) {
	f := newFixture(t, small)
	c := f.connect()
	f.catchUp(c)
	f.paint(image.Rect(10, 10, 30, 12), solid(1))
	c.Request(true, image.Rect(0, 0, 20, 48))
	c.Read()
	equal(t, c.Painted, []image.Rectangle{image.Rect(10, 10, 20, 12)})
	f.catchUp(c)
	equal(t, c.Painted, []image.Rectangle{image.Rect(20, 10, 30, 12)})
	c.Request(false, image.Rect(60, 40, 60000, 60000))
	c.Read()
	equal(t, c.Painted, []image.Rectangle{image.Rect(60, 40, 64, 48)})
}

func TestAViewerThatStopsReadingHoldsUpNobodyAndMissesTheOldFrames(t *testing.T) {
	f := newFixture(t, image.Pt(512, 256)) // a frame is more than a socket holds
	slow, other := f.connect(rfbtest.ContinuousUpdates), f.connect()
	slow.Continue(true)
	for i := range uint32(20) {
		f.paint(f.picture.Rect, solid(i))
		must(t, other.Until(func() bool { return other.Pixels[0]&0xffffff == i }))
	}
	f.catchUp(slow)
	if slow.Updates > 4 {
		t.Fatalf("it was sent %d frames", slow.Updates)
	}
}

func TestContinuousUpdatesPauseForUnansweredFencesAndEndWhenAskedTo(t *testing.T) {
	f := newFixture(t, image.Pt(160, 120))
	c := f.connect(rfbtest.Fences, rfbtest.ContinuousUpdates)
	equal(t, c.Ends, 1)
	c.HoldFences = true
	c.Continue(true)
	for n := range maxFences {
		must(t, c.Until(func() bool { return len(c.Unanswered) > n }))
		f.paint(f.picture.Rect, noise)
	}
	must(t, c.Sync())
	equal(t, c.Updates, maxFences)
	c.Fence(0, "")
	f.catchUp(c)

	c.Continue(false)
	must(t, c.Sync())
	f.paint(f.picture.Rect, noise)
	must(t, c.Sync())
	equal(t, []int{c.Ends, c.Updates}, []int{2, maxFences + 1})
}

func TestAFenceComesBackWithTheFlagsThatAreKnown(t *testing.T) {
	c := newFixture(t, small).connect(rfbtest.Fences)
	c.Answers = nil
	c.Fence(rfbtest.FenceRequest|0xf3, "now")
	c.Fence(rfbtest.FenceRequest|message.SyncNext, "next")
	c.Key('a', true)
	must(t, c.Until(func() bool { return len(c.Answers) == 2 }))
	equal(t, c.Answers, []rfbtest.Fence{{Flags: 3, Payload: "now"}, {Flags: 4, Payload: "next"}})
}

func TestEachViewerHearsOfANewSizeInItsOwnWay(t *testing.T) {
	f := newFixture(t, small)
	asker, other, old, oldest := f.connect(rfbtest.ExtendedDesktopSize), f.connect(rfbtest.DesktopSize, rfbtest.ExtendedDesktopSize),
		f.connect(rfbtest.DesktopSize), f.connect()
	asker.Request(false, f.picture.Rect)
	asker.Read()
	equal(t, asker.Resizes, []rfbtest.Resize{{Size: small, Screen: 1}})

	size := image.Pt(100, 20)
	asker.SetDesktopSize(9000, 9000)
	asker.SetDesktopSize(size.X, size.Y)
	must(t, asker.Sync())
	for _, c := range []*rfbtest.Client{asker, other, old} {
		f.catchUp(c)
	}
	equal(t, asker.Resizes[1:], []rfbtest.Resize{
		{Reason: byThisViewer, Status: resizeOutOfResources, Size: size, Screen: 7}, {Reason: byThisViewer, Size: size, Screen: 7},
	})
	equal(t, other.Resizes, []rfbtest.Resize{{Reason: byAnotherViewer, Size: size, Screen: 1}})
	must(t, oldest.Until(func() bool { return oldest.Updates > 0 }))
	equal(t, oldest.Size, small)
}

func TestTheCursorComesWithAlphaOrWithAMask(t *testing.T) {
	f := newFixture(t, small)
	masked, smooth := f.connect(rfbtest.Cursor), f.connect(rfbtest.Cursor, rfbtest.CursorWithAlpha)
	f.catchUp(masked)
	shape := image.NewRGBA(image.Rect(0, 0, 2, 1))
	shape.SetRGBA(0, 0, color.RGBA{R: 0x80, A: 0x80})
	f.change(Change{Cursor: true}, func() { f.shape = shape })
	for _, c := range []*rfbtest.Client{masked, smooth} {
		must(t, c.Until(func() bool { return c.Shape.Size.X > 0 }))
	}
	want := rfbtest.Shape{Size: image.Pt(2, 1), Hotspot: image.Pt(1, 0), Pixels: shape.Pix}
	equal(t, smooth.Shape, want)
	want.Pixels, want.Mask = []byte{0, 0, 0xff, 0, 0, 0, 0, 0}, []byte{0x80}
	equal(t, masked.Shape, want)
}

func TestTheClipboardGoesBothWaysInUTF8AndInLatin1(t *testing.T) {
	f := newFixture(t, small)
	modern, plain := f.connect(rfbtest.ExtendedClipboard), f.connect()
	next := func(c *rfbtest.Client) rfbtest.Cut {
		must(t, c.Until(func() bool { return len(c.Cuts) > 0 }))
		cut := c.Cuts[0]
		c.Cuts = c.Cuts[1:]
		return cut
	}
	equal(t, next(modern).Flags, serverCaps.Flags)

	modern.Extended(rfbtest.Notify|rfbtest.Text, nil)
	equal(t, next(modern).Flags, rfbtest.Ask|rfbtest.Text)
	modern.Provide("né\r\n語")
	equal(t, next(plain).Text, "n\xe9\n?")
	f.got("clipboard né\n語")

	plain.CutText("caf\xe9\n")
	equal(t, next(modern).Flags, rfbtest.Notify|rfbtest.Text)
	modern.Extended(rfbtest.Ask|rfbtest.Text, nil)
	equal(t, next(modern), rfbtest.Cut{Flags: rfbtest.Provide | rfbtest.Text, Text: "café\r\n\x00"})

	// Neither was sent its own text back.
	f.copy("last")
	equal(t, next(plain).Text, "last")
}

func TestABadMessageEndsThatViewerAloneAndIsLoggedWithoutItsText(t *testing.T) {
	format := func(f rfbtest.Format) func(*rfbtest.Client) { return func(c *rfbtest.Client) { c.SetFormat(f) } }
	for words, send := range map[string]func(*rfbtest.Client){
		"no type 99":       func(c *rfbtest.Client) { c.Send(uint8(99)) },
		"colour map":       format(rfbtest.Format{Bits: 8}),
		"not 24":           format(rfbtest.Format{Bits: 24, TrueColour: true}),
		"do not make":      format(rfbtest.Format{Bits: 16, TrueColour: true, Max: [3]uint16{255, 255, 255}, Shift: [3]uint8{0, 8, 200}}),
		"65535 encodings":  func(c *rfbtest.Client) { c.Send([]byte{2, 0, 0xff, 0xff}) },
		"fence of 65":      func(c *rfbtest.Client) { c.Fence(0, strings.Repeat("x", 65)) },
		"2147483647 bytes": func(c *rfbtest.Client) { c.Send([]byte{6, 0, 0, 0, 0x7f, 0xff, 0xff, 0xff}) },
		"2147483648 bytes": func(c *rfbtest.Client) { c.Send([]byte{6, 0, 0, 0, 0x80, 0, 0, 0}) },
		"inflates to":      func(c *rfbtest.Client) { c.Provide(strings.Repeat("hunter2 ", message.MaxText/8+1)) },
		"does not inflate": func(c *rfbtest.Client) { c.Extended(rfbtest.Provide|rfbtest.Text, []byte("hunter2")) },
	} {
		t.Run(words, func(t *testing.T) {
			f := newFixture(t, small)
			good, bad := f.connect(), f.connect()
			send(bad)
			if bad.Sync() == nil {
				t.Fatal("the viewer was not disconnected")
			}
			f.catchUp(good)
			good.Close()
			f.serving.Wait()
			if log := f.logged.String(); !strings.Contains(log, words) || strings.Contains(log, "hunter2") {
				t.Fatalf("the log has: %s", log)
			}
		})
	}
}

func TestKeysThatCameBeforeAHangUpAreAllDelivered(t *testing.T) {
	f := newFixture(t, image.Pt(512, 256))
	c := f.connect()
	c.Request(false, f.picture.Rect)
	c.Type([]rune(strings.Repeat("a", 2000))...)
	c.Close()
	f.serving.Wait()
	equal(t, len(f.input), 4000)
}

func FuzzAnyBytesFromAViewerEndItCleanly(f *testing.F) {
	const hello = "RFB 003.008\n\x01\x00"
	for _, messages := range []string{
		"\x00\x00\x00\x00\x10\x10\x01\x01\x00\x1f\x00\x3f\x00\x1f\x0b\x05\x00\x00\x00\x00",
		"\x02\x00\x00\x04\x00\x00\x00\x07\xff\xff\xfe\xcc\xff\xff\xff\x11\xc0\xa1\xe5\xce\x03\x00\x00\x00\x00\x00\xff\xff\xff\xff",
		"\x04\x01\x00\x00\x00\x00\x00\x61\x05\x01\x00\x01\x00\x02\x96\x01\x00\x00\x00\x00\x00\x40\x00\x40",
		"\x06\x00\x00\x00\x00\x00\x00\x01a\x06\x00\x00\x00\xff\xff\xff\xf0\x10\x00\x00\x01\x78\x01\x00\x05\x00\xfa\xff\x00\x00\x00\x01a",
		"\xf8\x00\x00\x00\x80\x00\x00\x04\x01x\xfb\x00\x00\x09\x00\x09\x01\x00" + strings.Repeat("\x00", 16),
	} {
		f.Add([]byte(hello + messages))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		conn := newFixture(t, small).dial().(*net.UnixConn)
		go func() {
			_, _ = conn.Write(data)
			_ = conn.CloseWrite()
		}()
		_, _ = io.Copy(io.Discard, conn)
	})
}
