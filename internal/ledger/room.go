package ledger

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// Only a call can delete a seat's file, and a call needs room for its intent. So a file beside the ledger
// takes some of the disk, for a person to give back when the rest is full.
const (
	reserveSuffix = ".reserve"
	reserveBytes  = 4 << 20
	// A disk with less than fullBelow is taken to be why a write failed.
	fullBelow = 1 << 20
)

// ErrFull is in the chain of an error that a full disk has caused.
var ErrFull = errors.New("the disk is full")

// room returns the bytes that can be written in a file's folder.
func room(path string) (uint64, error) {
	var disk unix.Statfs_t
	if err := unix.Statfs(filepath.Dir(path), &disk); err != nil || disk.Files > 0 && disk.Ffree == 0 {
		return 0, err
	}
	if os.Geteuid() == 0 && uint32(disk.Type) == unix.EXT4_SUPER_MAGIC { // which keeps blocks for root
		disk.Bavail = disk.Bfree
	}
	return disk.Bavail * uint64(disk.Bsize), nil
}

// keepReserve makes the reserve unless the disk is nearly full, and reports whether that is settled.
func keepReserve(path string) bool {
	if free, err := room(path); err != nil || free < 4*reserveBytes {
		return false
	}
	if f, err := os.OpenFile(path+reserveSuffix, os.O_WRONLY|os.O_CREATE, 0o600); err == nil {
		if unix.Fallocate(int(f.Fd()), 0, 0, reserveBytes) != nil {
			_ = os.Remove(f.Name())
		}
		_ = f.Close()
	}
	return true
}

// IfFull adds the ways out to an error, if the disk under the ledger at path is full. running says
// whether there is a daemon, which can purge a seat.
func IfFull(path string, err error, running bool) error {
	if free, unknown := room(path); err == nil || unknown != nil || free >= fullBelow {
		return err
	}
	ways := "delete other files on it"
	if running {
		ways += ", or a seat with `usher seat rm --purge SEAT`"
	}
	if _, missing := os.Stat(path + reserveSuffix); missing == nil {
		ways += fmt.Sprintf("; or delete %s, which makes room for a few calls such as `usher sh SEAT rm FILE`", path+reserveSuffix)
	} else if !running {
		ways += ", such as a seat's in " + filepath.Join(filepath.Dir(path), "seats")
	}
	return fmt.Errorf("%w (%w); %s", ErrFull, err, ways)
}
