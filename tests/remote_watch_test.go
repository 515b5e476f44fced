package tests_test

import (
	"image"
	"os"
	"testing"

	"usher/internal/rfbtest"
	"usher/protocols"
)

func TestARemoteSeatIsWatchedAndTakenWithTheTokensRightsUntilItIsRevoked(t *testing.T) {
	t.Parallel()
	d := newListening(t)
	info := must(d.NewSeat(t.Context(), protocols.SeatRequest{Name: "a", Size: [2]int{padSize.X, padSize.Y}}))
	p := pad{seat: d.existing("a"), id: info.ID}
	p.sh("touch text events; cat > pad.py <<'END'\n" + padSource + "END")
	p.act(open("/usr/bin/python3", "pad.py"))

	onlooker := d.remote("onlooker", "--seat", "a", "--rights", "watch").beginReporting(&p.watch, "watch", "a")
	equal(t, p.watch.ControlPassword, "")
	contains(t, p.dial("wrong pw").Err.Error(), "wrong password")
	watcher := p.viewer(p.watch.Password, rfbtest.ZRLE)
	p.shownBy(watcher)
	watcher.Type('w')
	check(t, watcher.Sync())
	equal(t, p.info().Held, nil)
	openTab(startChromium(t), t, p.watch.URL).showsPixels(func() *image.RGBA {
		return pixelsOfPNG(p.see(protocols.SeeRequest{Image: true}).Image.Data)
	})
	check(t, onlooker.Process.Signal(os.Interrupt))
	onlooker.exits(0)

	person := d.person().beginReporting(&p.watch, "watch", "a")
	driver := p.viewer(p.watch.ControlPassword)
	driver.Type('h', 'i')
	p.wrote("text", "hi")
	equal(t, p.info().Held.By, "token:ana")
	d.usher("token", "rm", "ana")
	person.exits(1)
	contains(t, person.said(), "the token ana was revoked")
	if driver.Sync() == nil {
		t.Error("the viewer has outlasted its token")
	}
}
