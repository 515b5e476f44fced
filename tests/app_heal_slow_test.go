//go:build slow

package tests_test

import (
	"path"
	"testing"
)

func TestABrowserOutlivesTheBridgeAndQuitsWithTheBus(t *testing.T) {
	withBrowsers(t, "order.html", func(t *testing.T, s seat) {
		s.end("KILL", "usher-bridge")
		s.act(waitFor("document"))
		s.end("KILL", "dbus-daemon")
		s.x11Gone("window")
		s.sh("while pgrep 'chromium|firefox'; do sleep 0.02; done")
		s.act(open(path.Base(t.Name()), siteURL+"order.html"), waitFor("document"))
	})
}

func TestAnXServerThatEndsForWantOfClientsIsNoNews(t *testing.T) {
	s := newSeat(t)
	s.act(xterm("closed"), x11Window("", "close"))
	s.sh("while pgrep -f '^(Xwayland|usher-xwm)'; do sleep 0.2; done")
	s.act(xterm("again"))
	lacks(t, s.replies.String(), "repaired")
}
