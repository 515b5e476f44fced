package atspibridge

import (
	"runtime"
	"runtime/debug"
	"time"
)

const (
	// How far the helper's heap may outgrow what it holds, in percent, while it is
	// asked things and while it only hears events. Go's own 100 means 4 MB at least.
	workingSlack = 50
	restingSlack = 10
	// restAfter is longer than the pauses within one call.
	restAfter = 500 * time.Millisecond
)

// thrift keeps the helper small. There is one in every seat, and it mostly waits.
type thrift struct{ rest *time.Timer }

func newThrift() thrift {
	// Its goroutines take turns with an application that answers one call at a time,
	// so more processors only add threads, their caches and wake-ups.
	runtime.GOMAXPROCS(1)
	return thrift{time.AfterFunc(restAfter, func() {
		debug.SetGCPercent(restingSlack)
		debug.FreeOSMemory()
	})}
}

func (t thrift) work() {
	t.rest.Stop()
	debug.SetGCPercent(workingSlack)
}

func (t thrift) pause() { t.rest.Reset(restAfter) }
