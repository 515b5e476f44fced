package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

const (
	seatsPerHour = 5400
	// atOnce bounds the seats that are at work. On a machine too slow for the pace, the soak takes longer.
	atOnce = 8
	// A sample follows each round. Those of the first rounds, in which caches fill, do not count.
	rounds, warmRounds = 40, 4
	visitEvery         = 23 // seats
	maxWrong           = 20
	// A seat's life that takes longer than patience has hung.
	patience = 3 * time.Minute
)

// soaker makes a number of seats that follows from the time, so that standing still makes it longer and no lighter.
type soaker struct {
	d      *daemon
	awake  atomic.Int64 // seconds in which neither we nor the daemon were stopped
	pauses atomic.Int64 // goes up during or just after each stop

	mu      sync.Mutex
	wrong   []error
	excused int
}

func soak(ctx context.Context, d *daemon) error {
	perRound := int(length.Hours()**speed*seatsPerHour+rounds-1) / rounds
	if perRound < 1 {
		return errors.New("that is too short for a single seat; raise the time or the speed")
	}
	fmt.Printf("Soaking daemon %d from process %d, with %d seats. SIGSTOP and SIGCONT pause either.\n", d.PID, os.Getpid(), perRound*rounds)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s := &soaker{d: d}
	go s.keepTime(ctx)
	lasting := d.drive(ctx, "lasting")
	lasting.create()
	if lasting.openEditor(); lasting.err != nil {
		return lasting.err
	}

	seen := readings{samples: map[string][]float64{}}
	pace := time.NewTicker(*length / time.Duration(perRound*rounds))
	defer pace.Stop()
	made := 0
	for round := 1; round <= rounds && len(s.wrong) < maxWrong; round++ {
		s.round(ctx, pace.C, made, perRound)
		made += perRound
		if round <= warmRounds {
			clear(seen.samples)
		}
		if err := seen.take(ctx, d); err != nil {
			return errors.Join(append(s.wrong, err)...)
		}
		if round%4 == 0 {
			fmt.Printf("%3d%%: %d seats, %.0f calls, %.0f MB, %.0f descriptors, %.0f goroutines\n", 100*round/rounds, made, seen.metrics["usher_calls_total"],
				megabytes(proc(d.PID, "status"), "RssAnon"), seen.metrics["process_open_fds"], seen.metrics["go_goroutines"])
		}
	}
	awake := time.Duration(max(1, s.awake.Load())) * time.Second
	fmt.Printf("\n%d seats and %.0f calls in %v, on %.0f%% of a core without the seats' programs; %d went wrong, and %d were cut off by a pause.\n",
		made, seen.metrics["usher_calls_total"], awake, 100*seen.metrics["process_cpu_seconds_total"]/awake.Seconds(), len(s.wrong), s.excused)
	return errors.Join(append(s.wrong, seen.judge(), d.verify(ctx))...)
}

// round lives the lives of some seats, and returns when all of them are gone.
func (s *soaker) round(ctx context.Context, pace <-chan time.Time, first, count int) {
	var lives sync.WaitGroup
	defer lives.Wait()
	var visiting sync.Mutex
	room := make(chan struct{}, atOnce)
	for n := first; n < first+count; n++ {
		select {
		case <-pace:
		case <-ctx.Done():
			return
		}
		room <- struct{}{}
		lives.Go(func() {
			defer func() { <-room }()
			name := fmt.Sprint("seat", n)
			if !s.try(ctx, name, func(v *driver) { v.life(n) }) {
				_ = s.d.RemoveSeat(ctx, name, true) // it may never have been made
			}
			if n%visitEvery == 0 {
				visiting.Lock()
				defer visiting.Unlock()
				s.try(ctx, "lasting", (*driver).visit)
			}
		})
	}
}

// try reports whether a story went well. One that failed across a pause, in which time limits run out, is excused.
func (s *soaker) try(ctx context.Context, seat string, story func(*driver)) bool {
	began, pauses := s.awake.Load(), s.pauses.Load()
	limited, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		for sleep(limited, 10*time.Second) {
			if s.awake.Load()-began >= int64(patience.Seconds()) {
				cancel()
			}
		}
	}()
	v := s.d.drive(limited, seat)
	if story(v); v.err == nil || !sleep(ctx, 2*time.Second) { // in which keepTime notices a pause
		return v.err == nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pauses.Load() != pauses {
		s.excused++
	} else {
		fmt.Println(v.err)
		s.wrong = append(s.wrong, v.err)
	}
	return false
}

func (s *soaker) keepTime(ctx context.Context) {
	beat := time.NewTicker(time.Second)
	defer beat.Stop()
	for last := time.Now(); ctx.Err() == nil; last = time.Now() {
		<-beat.C
		if state := stat(s.d.PID); time.Since(last) > 5*time.Second || len(state) > 0 && state[0] == "T" {
			s.pauses.Add(1)
		} else {
			s.awake.Add(1)
		}
	}
}

// sleep reports whether the time went by before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

func (d *daemon) verify(ctx context.Context) error {
	report, err := d.VerifyLedger(ctx)
	if err != nil {
		return err
	}
	if !report.OK {
		return fmt.Errorf("the ledger does not verify: %s", report.Problem)
	}
	fmt.Printf("The ledger's %d entries verify.\n", report.Entries)
	return nil
}
