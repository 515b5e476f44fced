package inspect

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"golang.org/x/sys/unix"
)

// System tells of the OS, the kernel, the uptime, the load, the memory and two disks: the root's and the workspace's.
func System(workspace string) ([]Fact, error) {
	var name unix.Utsname
	var info unix.Sysinfo_t
	meminfo, err := os.ReadFile("/proc/meminfo")
	if err = cmp.Or(err, unix.Uname(&name), unix.Sysinfo(&info)); err != nil {
		return nil, err
	}
	sizes := fields(string(meminfo), ":")
	size := func(field string) string {
		kB, _ := strconv.ParseUint(strings.TrimSuffix(sizes[field], " kB"), 10, 64) // one that is missing is 0
		return humanize.IBytes(kB << 10)
	}
	load := func(i int) float64 { return float64(info.Loads[i]) / (1 << unix.SI_LOAD_SHIFT) }
	return []Fact{
		{"os", osRelease("/etc/os-release", "/usr/lib/os-release")},
		{"kernel", "Linux " + unix.ByteSliceToString(name.Release[:]) + " " + unix.ByteSliceToString(name.Machine[:])},
		{"uptime", fmt.Sprintf("%d d %d h %d min", info.Uptime/86400, info.Uptime/3600%24, info.Uptime/60%60)},
		{"load", fmt.Sprintf("%.2f %.2f %.2f over 1, 5 and 15 min", load(0), load(1), load(2))},
		{"processors", strconv.Itoa(runtime.NumCPU())},
		{"memory", size("MemAvailable") + " available of " + size("MemTotal")},
		{"swap", size("SwapFree") + " free of " + size("SwapTotal")},
		{"disk of /", disk("/")},
		{"disk of /workspace", disk(workspace)},
	}, nil
}

// osRelease reads the first of the files that is there.
func osRelease(paths ...string) string {
	for _, path := range paths {
		if data, err := os.ReadFile(path); err == nil {
			values := fields(string(data), "=")
			value := func(name string) string { return strings.Trim(values[name], `"'`) }
			return cmp.Or(value("PRETTY_NAME"), strings.TrimSpace(value("NAME")+" "+value("VERSION_ID")), "unknown")
		}
	}
	return "unknown"
}

func disk(path string) string {
	var fs unix.Statfs_t
	if err := unix.Statfs(path, &fs); err != nil {
		return "unknown: " + err.Error()
	}
	return humanize.IBytes(fs.Bavail*uint64(fs.Frsize)) + " free of " + humanize.IBytes(fs.Blocks*uint64(fs.Frsize))
}
