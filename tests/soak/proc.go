package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const mb = 1e6

// proc returns one of a process's files, or "" if it has ended.
func proc(pid int, file string) string {
	content, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file))
	return string(content)
}

// stat returns the fields of a process's stat file that follow its name, from its state on.
func stat(pid int) []string {
	line := proc(pid, "stat")
	return strings.Fields(line[strings.LastIndexByte(line, ')')+1:])
}

// family returns a process and all its descendants, zombies included.
func family(pid int) []int {
	children := map[string][]int{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if child, err := strconv.Atoi(entry.Name()); err == nil {
			if fields := stat(child); len(fields) > 1 {
				children[fields[1]] = append(children[fields[1]], child)
			}
		}
	}
	all := []int{pid}
	for i := 0; i < len(all); i++ {
		all = append(all, children[strconv.Itoa(all[i])]...)
	}
	return all
}

// processorTime returns what a process has used itself.
func processorTime(pid int) time.Duration {
	var user, system int64 // in hundredths of a second
	if fields := stat(pid); len(fields) > 12 {
		_, _ = fmt.Sscan(fields[11]+" "+fields[12], &user, &system)
	}
	return time.Duration(user+system) * 10 * time.Millisecond
}

// megabytes reads a line such as "Pss: 12 kB".
func megabytes(text, field string) float64 {
	var kB float64
	_, rest, _ := strings.Cut(text, "\n"+field+":")
	_, _ = fmt.Sscan(rest, &kB) // a process that has ended has none
	return kB * 1024 / mb
}

// onDisk returns the megabytes that the files and folders which match a pattern take up.
func onDisk(dir, pattern string) (total float64) {
	tops, _ := filepath.Glob(filepath.Join(dir, pattern))
	for _, top := range tops {
		_ = filepath.Walk(top, func(_ string, info fs.FileInfo, err error) error {
			if err == nil { // else it has just gone
				total += float64(info.Sys().(*syscall.Stat_t).Blocks) * 512 / mb
			}
			return nil
		})
	}
	return total
}
