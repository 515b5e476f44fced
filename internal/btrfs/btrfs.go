// Package btrfs makes and removes subvolumes and snapshots, with no more rights than those of their owner.
package btrfs

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The requests of linux/btrfs.h.
const (
	snapCreate     = 0x50009401
	subvolCreate   = 0x5000940e
	snapDestroy    = 0x5000940f
	snapCreateV2   = 0x50009417
	subvolCreateV2 = 0x50009418
	subvolSetFlags = 0x4008941a
	snapDestroyV2  = 0x5000943f
)

// Unconfined has the requests that a sandbox must refuse. A snapshot takes in what mounts hide, and a
// subvolume can be destroyed by its number from any mount. One of the sandbox's own would part hard links,
// and could be made read-only beyond its owner's mending.
var Unconfined = []uint32{snapCreate, snapCreateV2, subvolCreate, subvolCreateV2, subvolSetFlags, snapDestroyV2}

// TopInode is the number of each subvolume's own folder.
const TopInode = 256

// Holds reports whether a path is on Btrfs.
func Holds(path string) bool {
	var disk unix.Statfs_t
	return unix.Statfs(path, &disk) == nil && uint32(disk.Type) == unix.BTRFS_SUPER_MAGIC
}

// Mkdir makes a private folder, which on Btrfs is a subvolume.
func Mkdir(path string) error {
	if Holds(filepath.Dir(path)) && request(subvolCreate, path, 0) == nil {
		return os.Chmod(path, 0o700)
	}
	return os.Mkdir(path, 0o700)
}

// Snapshot copies a subvolume to a path, and has the copy on disk when it returns. A subvolume within it is
// empty there. The copy is not read-only: its owner could clear that flag, and `rm -r` would stop at it.
func Snapshot(subvolume *os.File, path string) error {
	return request(snapCreate, path, subvolume.Fd())
}

// request asks the folder of a path about its last name.
func request(what uintptr, path string, source uintptr) error {
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer dir.Close()
	args := struct {
		fd   int64
		name [4088]byte
	}{fd: int64(source)}
	copy(args.name[:len(args.name)-1], filepath.Base(path))
	return ioctl(dir, what, unsafe.Pointer(&args))
}

func ioctl(f *os.File, what uintptr, args unsafe.Pointer) error {
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, f.Fd(), what, uintptr(args)); errno != 0 {
		return errno
	}
	return nil
}

// Thaw clears the read-only flag, if an open folder is a subvolume. If it fails, so does the write that follows.
func Thaw(dir *os.File) { _ = ioctl(dir, subvolSetFlags, unsafe.Pointer(new(uint64))) }

// RemoveAll deletes a folder on any file system, whatever the modes and flags in it. A subvolume goes in one
// step for root, or under the mount option user_subvol_rm_allowed, and else file by file.
func RemoveAll(path string) error {
	if request(snapDestroy, path, 0) == nil || os.RemoveAll(path) == nil {
		return nil
	}
	parent, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer parent.Close()
	unlock(parent, filepath.Base(path))
	return parent.RemoveAll(filepath.Base(path))
}

// unlock makes a folder and those in it writable, as those of a Go module cache are not. What it cannot
// mend, the removal reports.
func unlock(parent *os.Root, name string) {
	if errors.Is(parent.Chmod(name, 0o700), unix.EROFS) {
		if f, err := parent.Open(name); err == nil {
			Thaw(f)
			_, _ = f.Chmod(0o700), f.Close()
		}
	}
	dir, err := parent.OpenRoot(name)
	if err != nil {
		return
	}
	defer dir.Close()
	entries, _ := fs.ReadDir(dir.FS(), ".")
	for _, entry := range entries {
		if entry.IsDir() {
			unlock(dir, entry.Name())
		}
	}
}
