package settle

import (
	"fmt"
	"os/exec"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
)

func TestTimeInTheQueueForAProcessorIsNotHeldAgainstAnApplication(t *testing.T) {
	for share, want := range map[float64]time.Duration{-1: 5 * time.Second, 0: 5 * time.Second, 0.5: 10 * time.Second, 0.95: 30 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			queued := func() time.Duration { return time.Hour + time.Duration(share*float64(time.Since(start))) }
			outwait(t.Context(), queued, 5*time.Second, 30*time.Second)
			if got := time.Since(start).Round(time.Second); got != want {
				t.Errorf("queued for %v of the time: waited %v, want %v", share, got, want)
			}
		})
	}
}

func TestQueueingBehindItsOwnWorkersIsNoExcuse(t *testing.T) {
	// All three spin on one processor, so the first queues for as long as the others run.
	spinner := exec.Command("bash", "-c", `spin() { while :; do :; done; }
		taskset -pc $(cut -d' ' -f39 /proc/$$/stat) $$; spin & spin & spin`)
	spinner.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := spinner.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = syscall.Kill(-spinner.Process.Pid, syscall.SIGKILL), spinner.Wait() }()
	threads := FollowThreads(spinner.Process.Pid)
	defer threads.Close()
	var excused, queued time.Duration
	for ran := time.Duration(0); ran < 200*time.Millisecond; time.Sleep(sampleGap) {
		excused = threads.crowdedOut()
		main := threads.threads[fmt.Sprintf("/proc/%d/task/%[1]d/", spinner.Process.Pid)]
		ran, queued = main.ran, main.queued
	}
	if queued-excused < 200*time.Millisecond {
		t.Errorf("%v of %v in the queue were excused", excused, queued)
	}
}
