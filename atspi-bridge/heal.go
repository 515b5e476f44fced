package atspibridge

import (
	"errors"
	"fmt"
	"time"

	"golang.org/x/time/rate"

	"usher/internal/knock"
)

// The bus and the helper are each restarted so many times in a row, and after that
// no more often than restartEvery.
const (
	restartBurst = 5
	restartEvery = 30 * time.Second
)

const (
	busRestarted = "The seat's D-Bus bus died, and was restarted. Programs that were open do not reconnect: browsers and many others quit with it, " +
		"and the rest have no tree until you close them and open them again."
	busGone = "The seat's D-Bus bus keeps dying, and is no longer restarted: no window has a tree, and many programs quit with it. " +
		"`usher seat reset` starts it afresh."
	helperRestarted = "The accessibility bridge died or hung, and was restarted. Programs are unharmed, and their trees are read afresh."
	helperRests     = "The accessibility bridge keeps dying, so its next restart waits for up to 30 s. No window has a tree until then."
)

var (
	errNoBus       = errors.New("no application has connected to the accessibility bus")
	errHelperRests = errors.New("the accessibility helper keeps dying, and is restarted within 30 s")
)

func newRestarts() *rate.Limiter { return rate.NewLimiter(rate.Every(restartEvery), restartBurst) }

func (b *Bridge) tell(part, news string) {
	if b.options.Died != nil && b.ctx.Err() == nil {
		b.options.Died(part, news)
	}
}

// serveBus runs the bus from the first connection on, and again if it dies.
func (b *Bridge) serveBus() {
	defer close(b.stopped)
	if knock.Await(b.listener) != nil {
		return
	}
	for restarts := newRestarts(); b.runBus() == nil && restarts.Allow(); {
		b.tell("bus", busRestarted)
		b.setBus(false, nil)
	}
	b.tell("bus", busGone)
	// Without a listener, applications give up on the bus and start all the same.
	_ = b.listener.Close()
	b.setBus(false, errors.New("dbus-daemon does not run in this seat; `usher doctor` says why"))
}

// runBus returns nil when the bus has run, and died.
func (b *Bridge) runBus() error {
	bus, err := b.options.Run(b.ctx, "/bin/sh", busCommand, b.listener)
	if err != nil {
		return err
	}
	b.setBus(true, nil)
	select {
	case <-bus.Done():
	case <-b.ctx.Done():
		bus.Kill()
	}
	return b.ctx.Err()
}

func (b *Bridge) setBus(up bool, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.onBus, b.busErr = up, err
	b.dropLink()
	_ = b.needHelper()
}

// needHelper starts a helper if there is none. Applications wait for its registry, so that is not
// left to the next read, which only tries again. It needs b.mu, as do the two below.
func (b *Bridge) needHelper() error {
	switch {
	case !b.onBus:
		return errNoBus
	case b.resting:
		return errHelperRests
	case b.link != nil:
		return nil
	}
	l, err := startLink(b.ctx, b.options)
	if err != nil {
		return fmt.Errorf("start the accessibility helper: %w", err)
	}
	b.link = l
	go func() {
		<-l.helper.Done()
		b.mu.Lock()
		defer b.mu.Unlock()
		if b.link == l {
			b.replaceHelper()
		}
	}()
	return nil
}

func (b *Bridge) replaceHelper() {
	b.dropLink()
	rest := b.restarts.Reserve().Delay()
	if rest == 0 {
		b.tell("bridge", helperRestarted)
		_ = b.needHelper()
		return
	}
	b.tell("bridge", helperRests)
	b.resting = true
	go func() {
		select {
		case <-time.After(rest):
			b.mu.Lock()
			defer b.mu.Unlock()
			b.resting = false
			_ = b.needHelper()
		case <-b.ctx.Done():
		}
	}()
}

func (b *Bridge) dropLink() {
	if b.link != nil {
		b.link.close()
		b.link = nil
	}
}
