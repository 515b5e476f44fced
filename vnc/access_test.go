package vnc

import (
	"crypto/tls"
	"crypto/x509"
	"image"
	"io"
	"net"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"usher/internal/rfbtest"
)

func lockedFixture(t *testing.T) (f *fixture, watch, control string) {
	f = newFixture(t, small)
	f.door.Lock = NewLock()
	watch, control = f.door.Lock.Passwords()
	return f, watch, control
}

// pipe is dial for a test whose clock is its own.
func (f *fixture) pipe() net.Conn {
	ours, theirs := net.Pipe()
	f.serve(ours)
	return theirs
}

func TestEachVersionConnectsWithAndWithoutAPassword(t *testing.T) {
	for _, version := range []string{"003.003", "003.889", "003.005", "003.007", "003.008"} {
		f, _, control := lockedFixture(t)
		refused(t, rfbtest.Connect(f.dial(), rfbtest.Options{Version: version, Password: "guess"}).Err, "refused")
		equal(t, f.opened, 0)
		for _, security := range []byte{securityPassword, securityNone} {
			c := rfbtest.Connect(f.dial(), rfbtest.Options{Version: version, Password: control})
			f.catchUp(c)
			equal(t, c.Security, []byte{security})
			equal(t, c.Name, "a")
			f.door.Lock = nil
		}
	}
}

func TestAViewerCannotChooseASecurityTypeThatWasNotOffered(t *testing.T) {
	f, _, _ := lockedFixture(t)
	conn := f.dial()
	_, err := conn.Write([]byte("RFB 003.008\n\x01"))
	must(t, err)
	answer, _ := io.ReadAll(conn)
	equal(t, string(answer), "RFB 003.008\n\x01\x02\x00\x00\x00\x01\x00\x00\x00\x1fsecurity type 1 was not offered")
	equal(t, f.opened, 0)
}

func TestOnlyTheControlPasswordReachesTheControls(t *testing.T) {
	f, watch, control := lockedFixture(t)
	equal(t, []int{len(watch), len(control)}, []int{8, 8})
	use := func(password string) *rfbtest.Client {
		c := rfbtest.Connect(f.dial(), rfbtest.Options{Password: password})
		c.SetEncodings(rfbtest.ExtendedDesktopSize)
		c.Key('a', true)
		c.Pointer(3, 4, 1)
		c.CutText("x")
		c.SetDesktopSize(30, 20)
		must(t, c.Until(func() bool { return len(c.Resizes) > 0 }))
		return c
	}
	watcher := use(watch)
	f.got()
	equal(t, watcher.Resizes, []rfbtest.Resize{{Reason: byThisViewer, Status: resizeProhibited, Size: small, Screen: 1}})

	driver := use(control)
	f.got("key a true", "pointer (3,4) 1", "clipboard x")
	equal(t, driver.Size, image.Pt(30, 20))

	f.copy("secret")
	must(t, driver.Until(func() bool { return len(driver.Cuts) > 0 }))
	watcher.Extended(rfbtest.Ask|rfbtest.Text, nil)
	watcher.Extended(rfbtest.Peek, nil)
	must(t, watcher.Sync())
	equal(t, watcher.Cuts, nil)
}

func TestParallelGuessesAreCheckedOneASecondAndKeepNobodyOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, watch, control := lockedFixture(t)
		attempt := func(password string) error { return rfbtest.Connect(f.pipe(), rfbtest.Options{Password: password}).Err }
		start := time.Now()
		var guessers sync.WaitGroup
		for range 10 {
			guessers.Go(func() { refused(t, attempt("guess"), "wrong password") })
		}
		guessers.Wait()
		equal(t, time.Since(start), (10-freeFailures)*penalty)

		// A right password gets in after one wait, and buys no free guesses.
		must(t, attempt(watch))
		refused(t, attempt("guess"), "wrong password")
		must(t, attempt(control))
		equal(t, time.Since(start), (12-freeFailures)*penalty)

		<-time.After(amnesty)
		start = time.Now()
		refused(t, attempt("guess"), "wrong password")
		must(t, attempt(control))
		equal(t, time.Since(start), 0)
	})
}

func TestAHandshakeThatStallsEndsByItself(t *testing.T) {
	for sent, limit := range map[string]time.Duration{"": stepTimeout, "RFB 003": stepTimeout, "RFB 003.003\n": personTimeout} {
		synctest.Test(t, func(t *testing.T) {
			f, _, _ := lockedFixture(t)
			conn, start := f.pipe(), time.Now()
			go func() { _, _ = conn.Write([]byte(sent)) }()
			_, _ = io.ReadAll(conn)
			equal(t, time.Since(start), limit)
			equal(t, f.opened, 0)
		})
	}
}

func TestStalledHandshakesMakeRoomForANewOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, _, control := lockedFixture(t)
		start, oldest := time.Now(), f.pipe()
		for range maxHandshakes - 1 {
			synctest.Wait()
			f.pipe()
		}
		synctest.Wait()
		must(t, rfbtest.Connect(f.pipe(), rfbtest.Options{Password: control}).Err)
		_, _ = io.ReadAll(oldest)
		equal(t, time.Since(start), 0)
	})
}

func TestWatchersCannotFillThePlacesOfThoseWithControl(t *testing.T) {
	f, watch, control := lockedFixture(t)
	attempt := func(password string) error { return rfbtest.Connect(f.dial(), rfbtest.Options{Password: password}).Err }
	for range maxViewers {
		must(t, attempt(watch))
	}
	refused(t, attempt(watch), "has its 32 viewers")
	must(t, attempt(control))
}

func TestWithTLSNothingElseIsOffered(t *testing.T) {
	f, _, control := lockedFixture(t)
	certificate, key, err := rfbtest.Certificate()
	must(t, err)
	pair, err := tls.X509KeyPair(certificate, key)
	must(t, err)
	f.door.TLS = &tls.Config{Certificates: []tls.Certificate{pair}}
	trust := &tls.Config{RootCAs: x509.NewCertPool(), ServerName: "127.0.0.1"}
	trust.RootCAs.AppendCertsFromPEM(certificate)

	refused(t, rfbtest.Connect(f.dial(), rfbtest.Options{Version: "003.003", Password: control}).Err, "needs TLS")
	refused(t, rfbtest.Connect(f.dial(), rfbtest.Options{Password: "guess", TLS: trust}).Err, "wrong password")
	for _, version := range []string{"003.007", "003.008"} {
		c := rfbtest.Connect(f.dial(), rfbtest.Options{Version: version, Password: control, TLS: trust})
		f.catchUp(c)
		equal(t, c.Security, []byte{securityVeNCrypt})
	}
}

func TestOnlyLoopbackGoesWithoutTLS(t *testing.T) {
	loopback := []string{"127.0.0.1:0", "127.8.9.1:5900", "[::1]:5900", "localhost:5900"}
	others := []string{":5900", "0.0.0.0:5900", "[::]:5900", "192.0.2.1:5900", "example.com:5900", "localhost.example.com:1", "127.0.0.1.example.com:1"}
	for _, address := range slices.Concat(loopback, others) {
		_, err := ListenAddress(address, true)
		must(t, err)
		if _, err = ListenAddress(address, false); slices.Contains(loopback, address) {
			must(t, err)
		} else {
			refused(t, err, "needs TLS")
		}
	}
	address, _ := ListenAddress("localhost:1", false)
	equal(t, address, "127.0.0.1:1")
	_, err := ListenAddress("5900", true)
	refused(t, err, "not HOST:PORT")
}
