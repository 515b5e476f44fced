package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// family returns some processes and all that descend from them, each once.
func family(roots []int) []int {
	pids := slices.Compact(slices.Sorted(slices.Values(roots)))
	for i := 0; i < len(pids); i++ {
		threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pids[i]))
		for _, thread := range threads {
			children, _ := os.ReadFile(thread) // the thread may have ended
			for child := range strings.FieldsSeq(string(children)) {
				if pid, err := strconv.Atoi(child); err == nil {
					pids = append(pids, pid)
				}
			}
		}
	}
	return pids
}

func commandOf(pid int) string {
	name, _ := os.ReadFile(fmt.Sprintf("/proc/%d/comm", pid))
	return strings.TrimSpace(string(name))
}

// privateMemory adds up the bytes that each process shares with no other.
func privateMemory(pids ...int) (total int, err error) {
	for _, pid := range pids {
		rollup, err := os.ReadFile(fmt.Sprintf("/proc/%d/smaps_rollup", pid))
		if err != nil {
			return 0, fmt.Errorf("%s: %w", commandOf(pid), err)
		}
		for line := range strings.Lines(string(rollup)) {
			var field string
			var kB int
			if _, err := fmt.Sscan(line, &field, &kB); err == nil && strings.HasPrefix(field, "Private_") {
				total += kB << 10
			}
		}
	}
	return total, nil
}

// cpuTime adds up the CPU clocks of processes.
func cpuTime(pids []int) (total time.Duration, err error) {
	for _, pid := range pids {
		var t unix.Timespec
		err = errors.Join(err, unix.ClockGettime(int32(^pid<<3|2), &t)) // as clock_getcpuclockid(3) numbers them
		total += time.Duration(t.Nano())
	}
	return total, err
}
