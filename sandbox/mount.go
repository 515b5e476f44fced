package sandbox

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// CheckMount says why a path cannot be one of Options.Mounts, and what to do instead. It judges both the
// path and where its links lead.
//
// A read-only mount does not stop connect(2), so the places where a desktop keeps its sockets are refused,
// as are those named by the caller's environment. A socket anywhere else in a mount can be reached.
func CheckMount(path string, hide []string) error {
	_, err := checkMount(path, hide)
	return err
}

// checkMount also returns where the path leads.
func checkMount(path string, hide []string) (string, error) {
	if !filepath.IsAbs(path) {
		return "", fmt.Errorf("cannot mount %q: give an absolute path", path)
	}
	path = filepath.Clean(path)
	target := resolve(path)
	if err := checkPlace(path, hide); err != nil {
		return "", fmt.Errorf("cannot mount %q: %w", path, err)
	}
	if err := checkPlace(target, hide); err != nil {
		return "", fmt.Errorf("cannot mount %q, which leads to %q: %w", path, target, err)
	}
	if err := checkKind(target); err != nil {
		return "", fmt.Errorf("cannot mount %q: %w", path, err)
	}
	return target, nil
}

func checkPlace(path string, hide []string) error {
	for _, own := range []string{Workspace, Home, "/proc", "/sys", "/dev", "/etc/passwd", "/etc/group"} {
		if within(own, path) {
			return fmt.Errorf("it would cover the sandbox's own %s; mount only the folder that is needed", own)
		}
		if within(path, own) {
			return fmt.Errorf("the sandbox has its own %s; mount it from another place, or copy it in", own)
		}
	}
	for _, dir := range hide {
		if within(path, resolve(dir)) {
			return fmt.Errorf("%q is hidden from every sandbox; copy what is needed to another folder", dir)
		}
	}
	if within(path, "/run/media") { // removable disks
		return nil
	}
	for _, place := range sessionPlaces() {
		if within(place, path) || within(path, place) {
			return fmt.Errorf("the sandbox could connect to your session's sockets in %q; mount a folder apart from that", place)
		}
	}
	for _, prefix := range []string{"/tmp/ssh-", "/tmp/tmux-", "/tmp/dbus-", "/tmp/runtime-"} {
		if strings.HasPrefix(path, prefix) && holdsSocket(path) {
			return errors.New("the sandbox could connect to your session's sockets in it; mount another folder")
		}
	}
	return nil
}

// sessionPlaces returns the paths at which a person's desktop and session listen.
func sessionPlaces() []string {
	places := []string{"/run", "/var/run", "/tmp/.X11-unix", "/tmp/.ICE-unix"}
	for _, name := range []string{"XDG_RUNTIME_DIR", "WAYLAND_DISPLAY", "SSH_AUTH_SOCK"} {
		places = append(places, os.Getenv(name))
	}
	for _, name := range []string{"DBUS_SESSION_BUS_ADDRESS", "AT_SPI_BUS_ADDRESS"} {
		for _, field := range strings.FieldsFunc(os.Getenv(name), func(r rune) bool { return strings.ContainsRune(":,;", r) }) {
			if escaped, ok := strings.CutPrefix(field, "path="); ok {
				path, _ := url.PathUnescape(escaped) // a bad address names no socket
				places = append(places, path)
			}
		}
	}
	places = slices.DeleteFunc(places, func(p string) bool { return !filepath.IsAbs(p) })
	for _, place := range places {
		places = append(places, resolve(place))
	}
	return places
}

func holdsSocket(dir string) bool {
	entries, _ := os.ReadDir(dir) // checkKind reports a path that cannot be read
	return slices.ContainsFunc(entries, func(e os.DirEntry) bool { return e.Type() == os.ModeSocket })
}

func checkKind(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return fmt.Errorf("%w; name a folder or file that is there", errors.Unwrap(err))
	}
	need := os.FileMode(0o004)
	if info.IsDir() {
		need = 0o005
	} else if !info.Mode().IsRegular() {
		return errors.New("it is a socket, pipe or device; name a folder or a plain file")
	}
	if os.Geteuid() == 0 && info.Mode()&need != need {
		return errors.New("a sandbox started by root is a user of its own, who may not read it; allow that with chmod -R o+rX, or copy it in")
	}
	return nil
}

// resolve returns the absolute path with its links followed, or as it is if it leads nowhere.
func resolve(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		path = abs
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

func isClean(path string) bool {
	return filepath.Clean(path) == path && !strings.Contains(path, "\x00")
}

// beneath reports whether path lies inside dir. Both are clean and absolute.
func beneath(path, dir string) bool {
	return path != dir && strings.HasPrefix(path, strings.TrimSuffix(dir, "/")+"/")
}

// within is beneath, but also true of dir itself.
func within(path, dir string) bool { return path == dir || beneath(path, dir) }

func withinAny(path string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return within(path, dir) })
}
