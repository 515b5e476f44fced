//go:build slow

package tests_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"usher/client"
	"usher/protocols"
)

// A witness makes numbered calls in one seat, and remembers each that was acknowledged.
type witness struct {
	t      *testing.T
	daemon *daemon
	name   string
	// sent counts the calls, and acknowledged has the ids of those that were answered.
	sent         int
	acknowledged []string
	// digests has the files as each of those left them.
	digests map[string]string
}

const digest = `cat log d/* | sha256sum`

func newWitness(d *daemon, name string) *witness {
	d.seat(name)
	w := &witness{t: d.t, daemon: d, name: name, digests: map[string]string{}}
	check(d.t, w.next())
	return w
}

func (w *witness) seat() seat { return w.daemon.existing(w.name) }
func (w *witness) id() string { return fmt.Sprint(w.name, w.sent) }

func (w *witness) next() error {
	w.sent++
	return w.send()
}

// send makes the newest call, or makes it again.
func (w *witness) send() error {
	command := fmt.Sprintf("set -e; echo %s >> log; mkdir -p d; head -c 20000 /dev/urandom > d/%d; rm -f d/%d; %s", w.id(), w.sent%4, (w.sent+1)%4, digest)
	if w.sent%2 == 0 {
		command += "; (trap '' HUP TERM; setsid sleep 600 >/dev/null 2>&1 &)"
	}
	result, err := w.seat().Call(w.t.Context(), client.Call{Tool: "sh", ID: w.id(), Args: must(json.Marshal(protocols.ShRequest{Command: command}))})
	if err != nil {
		return err
	} else if result.Error != nil {
		return result.Error
	}
	var reply protocols.ShReply
	if err := json.Unmarshal(result.JSON, &reply); err != nil || reply.Exit != 0 {
		return fmt.Errorf("%s: %s", w.id(), result.JSON)
	}
	w.acknowledged, w.digests[w.id()] = append(w.acknowledged, w.id()), reply.Stdout
	return nil
}

// intact checks that the files are those of the acknowledged calls, each done once.
func (w *witness) intact() {
	w.t.Helper()
	last := w.acknowledged[len(w.acknowledged)-1]
	sameText(w.t, w.seat().sh(digest+"; cat log"), w.digests[last]+strings.Join(w.acknowledged, "\n")+"\n")
}

// ending is the entry that follows a call's intent.
type ending struct {
	Kind   string `json:"-"`
	Commit int64
}

// endings checks that the ledger has one end for each call, and returns them by the calls' ids.
func (w *witness) endings() map[string]ending {
	w.t.Helper()
	ends, running := map[string]ending{}, false
	for _, e := range must(w.daemon.Ledger(w.t.Context(), client.LedgerFilter{Seat: w.name, Last: 10_000})) {
		if e.Kind != "intent" && e.Kind != "result" && e.Kind != "unfinished" {
			continue
		}
		if running == (e.Kind == "intent") {
			w.t.Fatalf("entry %d, of the kind %s, is out of turn", e.Seq, e.Kind)
		}
		if running = !running; !running {
			end := ending{Kind: e.Kind}
			check(w.t, json.Unmarshal(e.Body, &end))
			ends[e.Call] = end
		}
	}
	equal(w.t, running, false)
	for _, id := range w.acknowledged {
		equal(w.t, id+" "+ends[id].Kind, id+" result")
	}
	return ends
}

// settle deals with the call that a crash left unanswered, and returns what had become of it.
func (w *witness) settle() (fate string) {
	w.t.Helper()
	end, err := w.endings()[w.id()], w.send()
	if end.Kind != "unfinished" {
		check(w.t, err)
		return map[string]string{"": "not begun", "result": "done"}[end.Kind]
	}
	hasCode(w.t, err, protocols.Interrupted)
	if end.Commit == 0 {
		return "unfinished"
	}
	equal(w.t, must(w.seat().Undo(w.t.Context())).Commit.Of, end.Commit)
	return "unfinished, with changes"
}

// replay rolls back to the commit of each acknowledged call that has one, and returns their number.
func (w *witness) replay() (commits int) {
	w.t.Helper()
	ends := w.endings()
	for _, id := range w.acknowledged {
		if ends[id].Commit != 0 {
			equal(w.t, must(w.seat().Rollback(w.t.Context(), fmt.Sprint(ends[id].Commit))).LeftCount, 0)
			equal(w.t, w.seat().sh(digest), w.digests[id])
			commits++
		}
	}
	return commits
}

// adoptOrphans makes the test the parent of each daemon, and of whatever outlives one.
func adoptOrphans(t *testing.T) {
	must(binary())
	check(t, unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
	t.Cleanup(func() { check(t, unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 0, 0, 0, 0)) })
}

// noProcessIsLeft waits until the test has no descendant.
func noProcessIsLeft(t *testing.T) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); {
		if pid, err := unix.Wait4(-1, nil, unix.WNOHANG|unix.WALL, nil); errors.Is(err, unix.ECHILD) {
			return
		} else if pid == 0 {
			time.Sleep(time.Millisecond)
		}
	}
	for _, list := range must(filepath.Glob("/proc/self/task/*/children")) {
		for _, pid := range strings.Fields(string(must(os.ReadFile(list)))) {
			command, _ := os.ReadFile("/proc/" + pid + "/cmdline")
			t.Errorf("process %s is left: %.200q", pid, command)
		}
	}
	t.Fatal("a process has outlived the daemon")
}

// killAtRandom kills a daemon so many times, while three seats work and another comes and goes.
func killAtRandom(t *testing.T, kills int) {
	adoptOrphans(t)
	d := newDaemon(t)
	witnesses := []*witness{newWitness(d, "a"), newWitness(d, "b"), newWitness(d, "c")}
	random, fates := rand.New(rand.NewPCG(6, 1)), map[string]int{}
	moment := func() { time.Sleep(time.Duration(random.IntN(60_000)) * time.Microsecond) }
	for range kills {
		answered := 1 + random.IntN(4)
		if random.IntN(2) == 0 { // so that the kill meets sandboxes as they start
			answered = 0
			d.crash()
			noProcessIsLeft(t)
			d.Close()
			d.start()
		}
		var working sync.WaitGroup
		answers, failures := make(chan struct{}, 1000), make(chan error, len(witnesses))
		for _, w := range witnesses {
			working.Go(func() {
				err := w.next()
				for ; err == nil; err = w.next() {
					answers <- struct{}{}
				}
				failures <- err
			})
		}
		working.Go(func() {
			for err := error(nil); err == nil; err = d.RemoveSeat(t.Context(), "brief", true) {
				_, _ = d.Seat("a").Fork(t.Context(), protocols.ForkRequest{Name: "brief"})
			}
		})
		for range answered {
			select {
			case <-answers:
			case err := <-failures:
				t.Fatal(err)
			}
		}
		moment()
		d.crash()
		working.Wait()
		if random.IntN(4) == 0 { // and again, while the next one recovers
			next := exec.Command(must(binary()), "serve")
			next.Env = d.env
			check(t, next.Start())
			moment()
			check(t, next.Process.Kill())
			_ = next.Wait()
		}
		noProcessIsLeft(t)
		d.Close()
		d.start()
		for _, w := range witnesses {
			if err := <-failures; errors.As(err, new(*protocols.Error)) {
				t.Fatal(err)
			}
			fates[w.settle()]++
			w.intact()
		}
		if log, err := d.Seat("brief").Commits(t.Context(), 2); err != nil {
			hasCode(t, err, protocols.NoSeat)
		} else if len(log) != 1 || log[0].Kind != protocols.CommitFork {
			t.Fatalf("half a fork is left, with the log %+v", log)
		}
		d.usher("ledger", "verify")
	}
	for _, w := range witnesses {
		equal(t, w.replay(), len(w.acknowledged))
		fates["acknowledged"] += len(w.acknowledged)
	}
	if t.Log(fates); fates["unfinished, with changes"] == 0 {
		t.Fatal("no kill came during a command")
	}
	contains(t, d.usher("ledger", "tail", "-n", "10000"), "the daemon died in the sh of entry")
}

func TestAHundredKillsLoseNoCallAndLeaveNoProcess(t *testing.T) { killAtRandom(t, 100) }
