package settle

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
)

const (
	maxThreads = 1000
	// censusGap is how often new threads and processes are looked for.
	censusGap = 100 * time.Millisecond
	// A thread that wants the processor for longer than stretch is not just passing a
	// frame on. After endless, it is taken for a worker that nothing waits for,
	// unless it is a main thread, where a page's script runs.
	stretch = 25 * time.Millisecond
	endless = 400 * time.Millisecond
)

// Load is how hard an application works at one moment.
type Load int

// The loads.
const (
	Idle Load = iota
	// Stirring is work that may be an animation's.
	Stirring
	// Toiling is work that has gone on for more than a frame.
	Toiling
)

// Threads follows the threads of a process and its descendants. It asks the
// kernel which of them run or wait for a processor, so it needs no help from the
// application, and a busy machine does not mislead it.
type Threads struct {
	pid     int
	census  time.Time
	threads map[string]*thread // by folder in /proc
}

type thread struct {
	stat   *os.File
	isMain bool
	since  time.Time // when it was first seen wanting the processor, or zero
	// ran and queued are its times on a processor and waiting for one, as last read.
	ran, queued time.Duration
}

// FollowThreads returns the threads of a process, which must be closed.
func FollowThreads(pid int) *Threads { return &Threads{pid: pid, threads: map[string]*thread{}} }

// Load samples the threads.
func (ts *Threads) Load() Load {
	now := time.Now()
	if now.Sub(ts.census) >= censusGap {
		ts.census = now
		ts.add(strconv.Itoa(ts.pid))
	}
	load := Idle
	for _, t := range ts.threads {
		if !t.runnable() {
			t.since = time.Time{}
			continue
		}
		if t.since.IsZero() {
			t.since = now
		}
		if age := now.Sub(t.since); age >= stretch && (age < endless || t.isMain) {
			load = Toiling
		}
		load = max(load, Stirring)
	}
	return load
}

// AwaitIdle returns once two samples in a row find no thread at work, or after a second.
func (ts *Threads) AwaitIdle(ctx context.Context) error {
	for idle, deadline := 0, time.Now().Add(time.Second); idle < 2 && time.Now().Before(deadline); {
		if err := pause(ctx, nil, sampleGap); err != nil {
			return err
		}
		if idle++; ts.Load() != Idle {
			idle = 0
		}
	}
	return nil
}

func (ts *Threads) add(pid string) {
	tasks, _ := os.ReadDir(fmt.Sprintf("/proc/%s/task", pid)) // none, if it has ended
	for _, task := range tasks {
		folder := fmt.Sprintf("/proc/%s/task/%s/", pid, task.Name())
		if ts.threads[folder] == nil {
			if len(ts.threads) >= maxThreads {
				return
			}
			stat, err := os.Open(folder + "stat")
			if err != nil {
				continue
			}
			ts.threads[folder] = &thread{stat: stat, isMain: task.Name() == pid}
		}
		children, _ := os.ReadFile(folder + "children")
		for child := range strings.FieldsSeq(string(children)) {
			ts.add(child)
		}
	}
}

// runnable reads the state, which follows the name in brackets. A thread that
// waits for the disk counts too.
func (t *thread) runnable() bool {
	var line [48]byte // the name has at most 15 bytes, and only digits follow the state
	n, _ := t.stat.ReadAt(line[:], 0)
	state := line[:n][bytes.LastIndexByte(line[:n], ')')+1:]
	return bytes.HasPrefix(state, []byte(" R")) || bytes.HasPrefix(state, []byte(" D"))
}

// Close lets go of the threads.
func (ts *Threads) Close() {
	for _, t := range ts.threads {
		_ = t.stat.Close()
	}
}
