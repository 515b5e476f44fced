// Package replay keeps the screen after each call of a run.
//
// A run is a file of JSON lines: a header with the format's version, and then a
// protocols.Frame for each call, with only the regions that changed.
package replay

import (
	"image"
	"log/slog"
	"sync"
	"time"

	"usher/internal/geom"
	"usher/protocols"
	"usher/seats/internal/outline"
	"usher/seats/internal/picture"
)

const (
	maxPatches = 16
	// maxQueued is how many frames may wait for the disk. Past it, a call gets no
	// frame, and what it changed shows in the next.
	maxQueued = 8
)

// Screen is what a Recorder records.
type Screen interface {
	Size() image.Point
	Screenshots(...image.Rectangle) []*image.RGBA
}

// Recorder records one seat. Its methods are safe for concurrent use.
type Recorder struct {
	folder Folder
	screen Screen
	log    *slog.Logger

	mu     sync.Mutex
	damage geom.Region // since the last frame
	// run and size are those of the last frame, which the next may build on.
	run     string
	size    image.Point
	queued  int
	written chan struct{} // closed when the last frame is on disk
}

// NewRecorder returns a Recorder that has no frame yet.
func NewRecorder(folder Folder, screen Screen, log *slog.Logger) *Recorder {
	r := &Recorder{folder: folder, screen: screen, log: log, written: make(chan struct{})}
	close(r.written)
	return r
}

// Note takes in changed pixels. It never blocks.
func (r *Recorder) Note(damage geom.Region) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, box := range damage {
		r.damage.Cover(box, maxPatches)
	}
}

// Record returns at once, and stores the screen as the frame of a call. It calls
// copied as soon as the screen may change again.
func (r *Recorder) Record(run, call string, copied func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.queued == maxQueued {
		copied()
		return
	}
	r.queued++
	earlier, written := r.written, make(chan struct{})
	r.written = written
	go func() {
		defer close(written)
		frame, parts := r.copy(run, call)
		copied()
		for _, part := range parts {
			box := outline.BoxOf(part.Rect)
			frame.Patches = append(frame.Patches, protocols.Patch{Box: box, PNG: picture.PNG(part)})
		}
		<-earlier
		r.finish(r.folder.append(run, frame))
	}()
}

func (r *Recorder) copy(run, call string) (protocols.Frame, []*image.RGBA) {
	size := r.screen.Size()
	r.mu.Lock()
	changed := r.damage.Clip(image.Rectangle{Max: size})
	if run != r.run || size != r.size {
		changed = geom.RegionOf(image.Rectangle{Max: size})
	}
	r.damage, r.run, r.size = nil, run, size
	r.mu.Unlock()

	var parts []*image.RGBA
	for _, part := range r.screen.Screenshots(changed...) {
		if !part.Rect.Empty() {
			parts = append(parts, part)
		}
	}
	return protocols.Frame{Call: call, Time: time.Now().UTC(), Size: [2]int{size.X, size.Y}, Patches: []protocols.Patch{}}, parts
}

func (r *Recorder) finish(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.queued--; err != nil {
		r.run = "" // the next frame cannot build on this one
		r.log.Warn("store a frame of a replay", "error", err)
	}
}

// Flush waits until the frames so far are on disk.
func (r *Recorder) Flush() {
	r.mu.Lock()
	written := r.written
	r.mu.Unlock()
	<-written
}
