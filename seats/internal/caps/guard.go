package caps

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"

	"usher/internal/cgroup"
	"usher/protocols"
	"usher/sandbox"
)

// Guard holds each life of one seat's sandbox to its caps. It is safe for concurrent use.
type Guard struct {
	caps protocols.Caps
	log  *slog.Logger
	// files is used by the one goroutine that follows the sandbox.
	files     files
	following sync.WaitGroup

	mu              sync.Mutex
	group           *cgroup.Group // nil while no sandbox runs
	kills, refusals int64         // those of group that are in the news
	news            []string
}

// NewGuard returns the guard of a seat whose files lie in those folders.
func NewGuard(caps protocols.Caps, log *slog.Logger, folders ...string) *Guard {
	return &Guard{caps: caps, log: log, files: files{folders: folders, limit: caps.Disk}}
}

// Admit puts a sandbox in which nothing has run yet under the caps, until it ends. The one before it
// must have ended.
func (g *Guard) Admit(box *sandbox.Sandbox) error {
	g.Wait()
	group, err := cgroup.New(limits(g.caps))
	if err != nil {
		return unenforceable(err)
	}
	if err := group.Add(box.PID()); err != nil {
		return unenforceable(errors.Join(err, box.Close(), group.Remove()))
	}
	g.mu.Lock()
	g.group, g.kills, g.refusals = group, 0, 0
	g.mu.Unlock()
	g.following.Go(func() { g.follow(box, group) })
	return nil
}

// Wait returns when nothing is left of a sandbox that has ended.
func (g *Guard) Wait() { g.following.Wait() }

func (g *Guard) follow(box *sandbox.Sandbox, group *cgroup.Group) {
	if g.files.overrun(box.Done()) {
		g.Tell(fmt.Sprintf("The seat's files grew past its cap of %s, so all its programs were ended; delete some files before you write more.", size(g.caps.Disk)))
		_ = box.Close()
		g.files.measure() // what was written meanwhile is not the next program's doing
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.gather()
	g.group = nil
	if err := group.Remove(); err != nil {
		g.log.Error("remove a cgroup", "error", err)
	}
}

// Memory returns the bytes that the sandbox's cgroup holds, or 0 without one.
func (g *Guard) Memory() int64 {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.group == nil {
		return 0
	}
	return g.group.Memory()
}

// Tell adds a sentence to the news.
func (g *Guard) Tell(sentence string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.add(sentence)
}

// News says what the caps have done since it was last called.
func (g *Guard) News() (news []string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.gather()
	news, g.news = g.news, nil
	return news
}

// Refused reports whether the cap has kept a process from starting in this life of the sandbox.
func (g *Guard) Refused() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.group != nil && g.group.Refusals() > 0
}

// gather and add need g.mu.
func (g *Guard) gather() {
	if g.group == nil {
		return
	}
	kills, refusals := g.group.Kills(), g.group.Refusals()
	if kills > g.kills {
		g.add(fmt.Sprintf("A program was killed for want of memory: the seat's cap is %s, with its temporary files.", size(g.caps.Memory)))
	}
	if refusals > g.refusals {
		g.add(fmt.Sprintf("A process or thread could not start: the seat's cap is %d of them.", g.caps.Processes))
	}
	g.kills, g.refusals = kills, refusals
}

func (g *Guard) add(sentence string) {
	if !slices.Contains(g.news, sentence) {
		g.news = append(g.news, sentence)
		g.log.Warn("a cap was reached", "what", sentence)
	}
}
