package seats

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"usher/protocols"
	"usher/sandbox"
)

// Limits on a seat's settings.
const (
	minSide   = 200
	maxSide   = 4096
	maxMounts = 64
	maxEnv    = 64 << 10 // bytes
)

var (
	defaultSize = [2]int{1280, 800}

	namePattern     = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)
	variablePattern = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	settingPattern  = regexp.MustCompile(`^[[:graph:]]{0,128}$`)

	// ownVariables lead programs to the seat's own screen and bus.
	ownVariables = []string{"WAYLAND_DISPLAY", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS", "AT_SPI_BUS_ADDRESS"}
)

func badRequest(format string, args ...any) error {
	return protocols.Errorf(protocols.BadRequest, format, args...)
}

// checkSpec returns the request with its defaults filled in.
func (m *Manager) checkSpec(c Caller, spec protocols.SeatRequest) (protocols.SeatRequest, error) {
	if err := admitSpec(c, spec); err != nil { // first, as the other checks tell what the host has
		return spec, err
	}
	spec.Size = cmp.Or(spec.Size, defaultSize)
	switch {
	case !namePattern.MatchString(spec.Name):
		return spec, badRequest("a seat's name has 1 to 64 letters, digits, dots, dashes and underscores, and starts with a letter or digit; %.80q is not one", spec.Name)
	case !settingPattern.MatchString(spec.TimeZone):
		return spec, badRequest(`%.80q is no time zone; write one such as "Europe/Lisbon"`, spec.TimeZone)
	case !settingPattern.MatchString(spec.Locale):
		return spec, badRequest(`%.80q is no locale; write one such as "en_GB.UTF-8"`, spec.Locale)
	case len(spec.Mounts) > maxMounts:
		return spec, protocols.Errorf(protocols.Limit, "a seat has at most %d mounts; mount a folder that holds several", maxMounts)
	}
	for _, path := range spec.Mounts {
		if err := sandbox.CheckMount(path, m.hidden()); err != nil {
			return spec, badRequest("%v", err)
		}
	}
	if err := checkNetwork(&spec); err != nil {
		return spec, err
	}
	image, err := m.systems.Pin(spec.Image)
	spec.Image = image
	return spec, cmp.Or(err, checkSize(spec.Size), checkEnv(spec.Env), m.machine.Check(spec.Caps), m.options.Firewall.Check(spec.Firewall))
}

func checkSize(size [2]int) error {
	if slices.Min(size[:]) < minSide || slices.Max(size[:]) > maxSide {
		return badRequest("a screen's sides go from %d to %d pixels, not %dx%d", minSide, maxSide, size[0], size[1])
	}
	return nil
}

func checkEnv(env map[string]string) error {
	size := 0
	for name, value := range env {
		size += len(name) + len(value)
		switch {
		case !variablePattern.MatchString(name):
			return badRequest("%.80q is not the name of a variable; use letters, digits and underscores", name)
		case strings.Contains(value, "\x00"):
			return badRequest("the value of %s has a NUL, which no variable can hold", name)
		case slices.Contains(ownVariables, name):
			return badRequest("%s leads programs to the seat's own desktop, and cannot be set; leave it out", name)
		case size > maxEnv:
			return protocols.Errorf(protocols.Limit, "a seat's variables have at most %d KiB; pass more in a file", maxEnv>>10)
		}
	}
	return nil
}

// hidden returns the host's paths that no seat may see.
func (m *Manager) hidden() []string { return []string{m.options.Home} }

// environment returns the variables that a seat was asked to have.
func environment(spec protocols.SeatRequest) []string {
	env := map[string]string{"LANG": spec.Locale}
	if spec.Locale == "" || spec.Locale == "C" || spec.Locale == "POSIX" || spec.Image != "" {
		env["LANG"] = "C.UTF-8" // typed text is UTF-8, and an image has no other locale
	}
	if spec.TimeZone != "" {
		env["TZ"] = spec.TimeZone
	}
	maps.Copy(env, spec.Env)
	var list []string
	for _, name := range slices.Sorted(maps.Keys(env)) {
		list = append(list, name+"="+env[name])
	}
	return list
}
