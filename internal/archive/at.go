package archive

import (
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// openAt opens one name in a folder, and never follows a link. The methods of os.Root follow those that
// stay inside it.
func openAt(dir *os.File, name string, flags int, mode uint32) (*os.File, error) {
	for {
		fd, err := unix.Openat(int(dir.Fd()), name, flags|unix.O_NOFOLLOW|unix.O_CLOEXEC, mode)
		if err == nil {
			return os.NewFile(uintptr(fd), name), nil
		}
		if err != unix.EINTR {
			return nil, err
		}
	}
}

// procPath names an open file itself, wherever it is now. It serves the calls that take no O_PATH handle.
func procPath(f *os.File) string { return "/proc/self/fd/" + strconv.Itoa(int(f.Fd())) }

func setTimeAt(dir int, name string, mtime time.Time, flags int) error {
	t, err := unix.TimeToTimespec(mtime)
	if err != nil {
		return err
	}
	return unix.UtimesNanoAt(dir, name, []unix.Timespec{{Nsec: unix.UTIME_OMIT}, t}, flags)
}
