package main

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"usher/internal/home"
	"usher/protocols"
)

func addCapFlags(flags *pflag.FlagSet, caps *home.Caps) {
	flags.Var(&caps.Memory, "memory", "cap the seat's memory, such as 2G (default half the machine's, and at least 4G)")
	flags.Var(&caps.Processes, "processes", "cap its processes and threads (default 4096)")
	flags.Var(&caps.CPUs, "cpus", "cap it to the time of N processors, such as 0.5")
	flags.Var(&caps.Tmp, "tmp", "cap each of its /tmp and /dev/shm (default 1G)")
	flags.Var(&caps.Disk, "disk", "end its programs when /workspace and $HOME have grown past SIZE")
}

// capsOver returns the caps of a request, with those that it lacks taken from others.
func capsOver(asked protocols.Caps, others home.Caps) protocols.Caps {
	return protocols.Caps{
		Memory:    cmp.Or(asked.Memory, int64(others.Memory)),
		Processes: cmp.Or(asked.Processes, int64(others.Processes)),
		CPUs:      cmp.Or(asked.CPUs, float64(others.CPUs)),
		Tmp:       cmp.Or(asked.Tmp, int64(others.Tmp)),
		Disk:      cmp.Or(asked.Disk, int64(others.Disk)),
	}
}

// unmetCap names a flag that asks for another cap than a seat has, or is "".
func unmetCap(asked, has protocols.Caps) string {
	switch {
	case cmp.Or(asked.Memory, has.Memory) != has.Memory:
		return "--memory"
	case cmp.Or(asked.Processes, has.Processes) != has.Processes:
		return "--processes"
	case cmp.Or(asked.CPUs, has.CPUs) != has.CPUs:
		return "--cpus"
	case cmp.Or(asked.Tmp, has.Tmp) != has.Tmp:
		return "--tmp"
	case cmp.Or(asked.Disk, has.Disk) != has.Disk:
		return "--disk"
	}
	return ""
}

// noteUnenforced names the seats that go without a default cap, or the firewall.
func (a *app) noteUnenforced(seats []protocols.Seat) {
	for _, seat := range seats {
		caps := slices.DeleteFunc(slices.Clone(seat.Unenforced), func(name string) bool { return name == "firewall" })
		if len(caps) < len(seat.Unenforced) {
			a.note("%s has no firewall behind its network namespace, as the rule cannot be loaded here; `usher doctor` has the cure.", seat.Name)
		}
		if len(caps) > 0 {
			a.note("%s has no cap on %s, as none can be enforced here; `usher doctor` has the cure.", seat.Name, strings.Join(caps, " or "))
		}
	}
}
