package caps

import (
	"os"
	"time"

	"golang.org/x/sys/unix"

	"usher/internal/btrfs"
)

const (
	// fastestDisk is the bytes a second at which the room that is left is taken to fill.
	fastestDisk             = 1 << 30
	shortestGap, longestGap = 100 * time.Millisecond, 10 * time.Second
	// restFactor keeps measuring to a tenth of the time.
	restFactor = 9
	// maxDepth bounds the descriptors of a walk.
	maxDepth = 256
)

// files is the soft cap on a seat's folders.
type files struct {
	folders []string
	limit   int64 // 0 for none
	used    int64 // at the last measure
}

// overrun returns true when the files have grown and are past the limit, or false once done is closed.
// Files that are past it and do not grow leave the seat able to delete them.
func (f *files) overrun(done <-chan struct{}) bool {
	if f.limit == 0 {
		<-done
		return false
	}
	var free uint64
	lags := btrfs.Holds(f.folders[0]) // whose count of free blocks waits for the writeback
	for gap := shortestGap; ; {
		select {
		case <-done:
			return false
		case <-time.After(gap):
		}
		var disk unix.Statfs_t
		if !lags && unix.Statfs(f.folders[0], &disk) == nil && disk.Bfree == free && free != 0 {
			continue // nobody has written
		}
		before, start := f.used, time.Now()
		if f.measure(); f.used > max(f.limit, before) {
			return true
		}
		filling := min(float64(f.limit-f.used)/fastestDisk, longestGap.Seconds())
		free, gap = disk.Bfree, max(shortestGap, time.Duration(filling*float64(time.Second)), restFactor*time.Since(start))
	}
}

func (f *files) measure() {
	w := walk{linked: map[inode]bool{}}
	for _, folder := range f.folders {
		w.folder(unix.AT_FDCWD, folder, 0)
	}
	f.used = w.bytes
}

// walk adds up the space that files take, as du does. It follows no link, and leaves out what it cannot read.
type walk struct {
	bytes  int64
	linked map[inode]bool // those with several names
}

// An inode's number holds only within its device, and each subvolume of Btrfs is one.
type inode struct{ device, number uint64 }

func (w *walk) folder(parent int, name string, depth int) {
	fd, err := unix.Openat(parent, name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	dir := os.NewFile(uintptr(fd), name)
	defer dir.Close()
	for err == nil {
		var names []string
		names, err = dir.Readdirnames(1024)
		for _, name := range names {
			var st unix.Stat_t
			if unix.Fstatat(fd, name, &st, unix.AT_SYMLINK_NOFOLLOW) != nil || w.linked[inode{st.Dev, st.Ino}] {
				continue
			}
			w.bytes += max(st.Blocks, 1) * 512 // an empty file takes an inode
			if isDir := st.Mode&unix.S_IFMT == unix.S_IFDIR; isDir && depth < maxDepth {
				w.folder(fd, name, depth+1)
			} else if !isDir && st.Nlink > 1 {
				w.linked[inode{st.Dev, st.Ino}] = true
			}
		}
	}
}
