package atspibridge

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"

	"golang.org/x/sys/unix"
)

// helperName is the argv[0] that makes this executable the helper.
const helperName = "usher-bridge"

// Taking over here spares the helper the start-up of every later package.
func init() {
	if len(os.Args) != 1 || os.Args[0] != helperName {
		return
	}
	if err := runHelper(os.NewFile(3, "daemon")); err != nil {
		fmt.Fprintln(os.Stderr, helperName+":", err)
		os.Exit(1)
	}
	os.Exit(0)
}

func runHelper(daemon io.ReadWriter) error {
	// Keystrokes pass through here, and the seat's programs have the same user.
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return err
	}
	r, err := newRegistry(busAddress)
	if err != nil {
		return err
	}
	heap := newThrift()
	questions, answers := json.NewDecoder(daemon), json.NewEncoder(daemon)
	for {
		var q question
		if err := questions.Decode(&q); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		heap.work()
		var a answer
		if q.Read != nil {
			a.Trees = r.read(*q.Read)
		} else if a.Cover, err = r.operate(q); err != nil {
			a.Error = err.Error()
		}
		if err := answers.Encode(a); err != nil {
			return err
		}
		heap.pause()
	}
}

// read reads all applications side by side, so that one that hangs costs the
// others nothing.
func (r *registry) read(request Request) []Tree {
	trees := make([]Tree, len(request.Windows))
	owned := map[int][]int{} // a process's windows, by their place in the request
	for i, w := range request.Windows {
		owned[w.PID] = append(owned[w.PID], i)
	}
	var wg sync.WaitGroup
	for pid, places := range owned {
		wg.Go(func() {
			request.only(places, trees, func(own Request) []Tree { return r.readProcess(pid, own, slices.Contains(places, len(trees)-1)) })
		})
	}
	wg.Wait()
	return trees
}

// readProcess reads the windows of one process. That may have two toolkits, as
// Chromium has GTK for its file dialogs. The second gets what the first lacks.
func (r *registry) readProcess(pid int, request Request, onTop bool) []Tree {
	apps := r.appsOf(pid)
	if len(apps) == 0 {
		return slices.Repeat([]Tree{{Pending: r.onBus(pid)}}, len(request.Windows))
	}
	trees := apps[0].readInTime(request, onTop)
	for _, a := range apps[1:min(len(apps), maxToolkits)] {
		var places []int
		for i, tree := range trees {
			if tree.Root == nil {
				places = append(places, i)
			}
		}
		if len(places) > 0 {
			request.only(places, trees, func(rest Request) []Tree { return a.readInTime(rest, onTop) })
		}
	}
	return trees
}

// only reads the windows at some places of the request into the same places of trees.
func (request Request) only(places []int, trees []Tree, read func(Request) []Tree) {
	all := request.Windows
	request.Windows = nil
	for _, i := range places {
		request.Windows = append(request.Windows, all[i])
	}
	for j, tree := range read(request) {
		trees[places[j]] = tree
	}
}
