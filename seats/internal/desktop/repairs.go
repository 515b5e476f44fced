package desktop

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"usher/sandbox"
)

// Repairs has the latest news of each part of a desktop that has died, until a reply
// tells it. The zero value is ready.
type Repairs struct {
	mu sync.Mutex
	// A call outside any run may be a person looking, so it takes nothing from a run.
	forRun, forOthers map[string]string
}

func (r *Repairs) add(part, news string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, waiting := range []*map[string]string{&r.forRun, &r.forOthers} {
		if *waiting == nil {
			*waiting = map[string]string{}
		}
		(*waiting)[part] = news
	}
}

// Take returns the sentences for a call of that run.
func (r *Repairs) Take(run string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	waiting := r.forOthers
	if r.forOthers = nil; run != "" {
		waiting, r.forRun = r.forRun, nil
	}
	return strings.Join(slices.Sorted(maps.Values(waiting)), " ")
}

func (r *Repairs) forget() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.forRun, r.forOthers = nil, nil
}

// died notes the end of a part, unless that came with its sandbox's.
func (d *Desktop) died(box *sandbox.Sandbox, part, news string) {
	select {
	case <-box.Done():
	default:
		d.options.Log.Warn("a part of the seat died", "part", part, "what", news)
		d.Repairs.add(part, news)
	}
}
