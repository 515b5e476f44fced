package worldline

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// marks is a set of paths, as a tree of their names.
type marks struct {
	// whole marks the path itself, and so all that is below it.
	whole bool
	below map[string]*marks
}

func (m *marks) add(path string) {
	for name := range strings.SplitSeq(path, "/") {
		if m.below == nil {
			m.below = map[string]*marks{}
		}
		if m.below[name] == nil {
			m.below[name] = &marks{}
		}
		m = m.below[name]
	}
	m.whole = true
}

// covers reports whether any path of other is marked.
func (m *marks) covers(other *marks) bool {
	for name, sub := range m.below {
		if theirs := other.below[name]; theirs != nil && (sub.whole || sub.covers(theirs)) {
			return true
		}
	}
	return false
}

// A write through a mapping shows only when the file is closed.
const watchedEvents = unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE | unix.IN_MODIFY | unix.IN_ATTRIB | unix.IN_CLOSE_WRITE | unix.IN_EXCL_UNLINK

// A watcher has an inotify watch on each folder. Events wait in the kernel until a call asks for them, so
// it needs no goroutine. The zero watcher watches nothing.
type watcher struct {
	fd      int
	folders map[int32]string // by watch; nil unless it is watching
	// refused is set for good once the kernel has denied it a watch.
	refused bool
	// crowded says that other watchers had all our instances. It tries again at the next walk.
	crowded bool
}

// instances has a token for each inotify instance that we hold. The kernel counts them by user, whose
// other programs need some too, so we take at most half.
var instances = sync.OnceValue(func() chan struct{} {
	limit := 128
	text, _ := os.ReadFile("/proc/sys/fs/inotify/max_user_instances")
	_, _ = fmt.Sscan(string(text), &limit)
	return make(chan struct{}, limit/2)
})

// watch must come before the folder is read. A folder that has moved gets its new path.
func (w *watcher) watch(folder *handle, path string) {
	if w.refused || w.crowded {
		return
	}
	if w.folders == nil {
		select {
		case instances() <- struct{}{}:
		default:
			w.crowded = true
			return
		}
		var err error
		if w.fd, err = unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC); err != nil {
			<-instances()
			w.refused = true
			return
		}
		w.folders = map[int32]string{}
	}
	id, err := unix.InotifyAddWatch(w.fd, folder.path(), watchedEvents)
	if err == nil {
		w.folders[int32(id)] = path
	} else if err != unix.EACCES { // which makes the folder a gap
		w.refused = true
		w.close() // the user's other programs need watches too
	}
}

// changes returns the paths that may have changed since it was last asked, or nil for none.
func (w *watcher) changes() (changed *marks) {
	if w.folders == nil {
		w.crowded = false
		return &marks{whole: true}
	}
	// Only what is queued now is read, as a busy writer would never let the queue run dry.
	queued, err := unix.IoctlGetInt(w.fd, unix.TIOCINQ)
	if err == nil && queued == 0 {
		return nil
	}
	events := make([]byte, queued)
	n, err := unix.Read(w.fd, events)
	changed = &marks{whole: err != nil}
	for events = events[:max(n, 0)]; len(events) > 0; {
		id, mask := int32(binary.NativeEndian.Uint32(events)), binary.NativeEndian.Uint32(events[4:])
		end := unix.SizeofInotifyEvent + binary.NativeEndian.Uint32(events[12:])
		name := string(bytes.TrimRight(events[unix.SizeofInotifyEvent:end], "\x00"))
		events = events[end:]
		switch folder, known := w.folders[id]; {
		case mask&unix.IN_Q_OVERFLOW != 0:
			changed.whole = true
		case mask&unix.IN_IGNORED != 0:
			delete(w.folders, id)
		case known && name != "":
			changed.add(join(folder, name))
		}
	}
	return changed
}

func (w *watcher) close() {
	if w.folders != nil {
		_ = unix.Close(w.fd)
		w.folders = nil
		<-instances()
	}
}
