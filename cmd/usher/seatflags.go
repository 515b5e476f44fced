package main

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"usher/internal/egress"
	"usher/internal/home"
	"usher/protocols"
	"usher/sandbox"
)

// seatFlags describe a seat, for every command that may make one.
type seatFlags struct {
	name                 string
	size                 home.Size
	work, image          string
	exclude, mounts, env []string
	allow                []string
	forward              []int
	noReplay             bool
	caps                 home.Caps
	strict               bool
	// copied is set once this command has copied work.
	copied bool
}

// add gives a command --seat and the flags of a new seat.
func (f *seatFlags) add(command *cobra.Command) {
	command.Flags().StringVar(&f.name, "seat", "", "work in the seat `NAME`, and make it if it is missing (default: a new seat)")
	f.addSettings(command)
}

func (f *seatFlags) addSettings(command *cobra.Command) {
	flags := command.Flags()
	flags.Var(&f.size, "size", "the screen's size (default 1280x800)")
	flags.StringVar(&f.image, "image", "", "give the seat the image `NAME[:VERSION]` as its system, or host (the default)")
	flags.StringVar(&f.work, "work", "", "start /workspace as a copy of `DIR`, which only an apply of yours changes")
	flags.StringArrayVar(&f.exclude, "exclude", nil, "leave what matches `GLOB` out of that copy, as .gitignore would (repeatable)")
	flags.StringArrayVar(&f.mounts, "mount", nil, "show `PATH` in the seat, live and read-only, at the same path (repeatable)")
	flags.StringArrayVar(&f.env, "env", nil, "set `NAME=VALUE` in the seat, or pass on your own NAME (repeatable)")
	flags.StringSliceVar(&f.allow, "allow", nil, "let the seat reach `HOST`: a name, *.domain or an address, with any :port; * is the public internet (repeatable)")
	flags.IntSliceVar(&f.forward, "forward", nil, "show `PORT` of this machine's localhost on the seat's (repeatable)")
	flags.BoolVar(&f.noReplay, "no-replay", false, "keep no pictures of the screen for replaying the seat's runs")
	addCapFlags(flags, &f.caps)
}

// request checks the flags, and returns what they ask for.
func (f *seatFlags) request() (protocols.SeatRequest, error) {
	request := protocols.SeatRequest{Name: f.name, Size: f.size, Image: f.image, TimeZone: timeZone(), Locale: locale()}
	request.Caps = capsOver(request.Caps, f.caps)
	if f.noReplay {
		request.Replay = new(false)
	}
	if f.work == "" && len(f.exclude) > 0 {
		return request, usagef("--exclude needs --work DIR")
	}
	if f.strict && f.work+f.name == "" {
		return request, usagef("--strict needs --work DIR")
	}
	if f.work != "" {
		if info, err := os.Stat(f.work); err != nil {
			return request, exitWith(statusUsage, protocols.Errorf(protocols.NotFound, "--work needs a folder: %v", err))
		} else if !info.IsDir() {
			return request, usagef("--work needs a folder, and %s is a file; `usher cp` copies one file", f.work)
		}
	}
	if home.Remote() != "" && len(f.mounts)+len(f.forward) > 0 {
		return request, usagef("--mount and --forward need the seat on this machine, and USHER_HOST is set; copy files in with --work or `usher cp`, and run servers in the seat")
	}
	for _, path := range f.mounts {
		absolute, err := filepath.Abs(path)
		if path == "" || err != nil {
			return request, usagef("--mount needs a path, not %q", path)
		}
		state, err := home.Find()
		if err != nil {
			return request, err
		}
		// The daemon checks too, but only we know where this person's session listens.
		if err := sandbox.CheckMount(absolute, []string{string(state)}); err != nil {
			return request, exitWith(statusUsage, err)
		}
		request.Mounts = append(request.Mounts, absolute)
	}
	rules, err := egress.ParseRules(f.allow)
	if err != nil {
		return request, usagef("--allow: %v", err)
	}
	if err := egress.CheckForward(f.forward); err != nil {
		return request, usagef("--forward: %v", err)
	}
	request.Allow, request.Forward = rules.Strings(), f.forward
	request.Env, err = parseEnv(f.env)
	return request, err
}

func parseEnv(settings []string) (map[string]string, error) {
	env := map[string]string{}
	for _, setting := range settings {
		name, value, ok := strings.Cut(setting, "=")
		if name == "" {
			return nil, usagef("--env takes NAME=VALUE or NAME, and the name is missing")
		}
		if !ok {
			if value, ok = os.LookupEnv(name); !ok {
				return nil, usagef("--env %s: you have no such variable; export it, or write --env %[1]s=VALUE", name)
			}
		}
		env[name] = value
	}
	return env, nil
}

// unmet names a flag that asks for what an existing seat does not have, or is "".
func (f *seatFlags) unmet(request protocols.SeatRequest, seat protocols.Seat) string {
	switch {
	case f.work != "" && !f.isWorkOf(seat):
		return "--work"
	case f.work != "" && lacksAny(seat.Work.Exclude, f.exclude):
		return "--exclude"
	case f.image != "" && !strings.HasPrefix(cmp.Or(seat.Image, protocols.HostSystem)+":", f.image+":"):
		return "--image"
	case len(f.env) > 0:
		return "--env"
	case f.noReplay:
		return "--no-replay"
	case f.size != home.Size{} && f.size != seat.Size:
		return "--size"
	case lacksAny(seat.Mounts, request.Mounts):
		return "--mount"
	case lacksAny(seat.Allow, request.Allow):
		return "--allow"
	case lacksAny(seat.Forward, request.Forward):
		return "--forward"
	}
	return unmetCap(request.Caps, seat.Caps)
}

func (f *seatFlags) isWorkOf(seat protocols.Seat) bool {
	folder, err := spellFolder(f.work)
	return err == nil && seat.Work != nil && seat.Work.Folder == folder
}

func lacksAny[T comparable](has, wanted []T) bool {
	return slices.ContainsFunc(wanted, func(v T) bool { return !slices.Contains(has, v) })
}

// timeZone returns this user's, as a value of TZ that needs no file of theirs.
func timeZone() string {
	zone, ok := os.LookupEnv("TZ")
	if !ok {
		zone = "/etc/localtime"
	}
	zone = cmp.Or(strings.TrimPrefix(zone, ":"), "UTC")
	if !filepath.IsAbs(zone) {
		return zone
	}
	target, _ := os.Readlink(zone)
	for _, path := range []string{zone, target} {
		if _, name, ok := strings.Cut(path, "/zoneinfo/"); ok {
			return name
		}
	}
	name, _ := os.ReadFile("/etc/timezone") // where /etc/localtime is a copy, as in containers
	return strings.TrimSpace(string(name))
}

func locale() string { return cmp.Or(os.Getenv("LC_ALL"), os.Getenv("LANG")) }
