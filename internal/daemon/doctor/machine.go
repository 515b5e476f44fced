package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
)

// machine is what decides a cure.
type machine struct {
	// files is the file system, from its root.
	files fs.FS
	// root says whether we are that user.
	root bool
	// program is the path of this one.
	program string
}

// keyboardData reads the rules that libxkbcommon loads in every toolkit.
func (m machine) keyboardData(context.Context) (string, error) {
	const dir = "usr/share/X11/xkb"
	if !strings.Contains(m.read(dir+"/rules/evdev"), "! model") {
		return "", curedBy(m.install("xkb-data"), errors.New("there are no keyboard rules in /"+dir))
	}
	return "/" + dir, nil
}

// font looks where a seat can: the person's own fonts are out of its sight.
func (m machine) font(context.Context) (found string, _ error) {
	for _, dir := range []string{"usr/share/fonts", "usr/local/share/fonts"} {
		_ = fs.WalkDir(m.files, dir, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && m.isFont(path) {
				found = "/" + path
				return fs.SkipAll
			}
			return nil
		})
		if found != "" {
			return found, nil
		}
	}
	return "", curedBy(m.install("fonts-dejavu-core"), errors.New("there is no TrueType or OpenType font in /usr/share/fonts"))
}

func (m machine) isFont(path string) bool {
	file, err := m.files.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	var magic [4]byte
	_, err = io.ReadFull(file, magic[:])
	return err == nil && slices.Contains([]string{"\x00\x01\x00\x00", "OTTO", "true", "ttcf"}, string(magic[:]))
}

// installers has each family's command, and its names for the Debian packages that it calls otherwise.
var installers = []struct {
	family, command string
	names           map[string]string
}{
	{"fedora", "dnf install -y", map[string]string{"xkb-data": "xkeyboard-config", "fonts-dejavu-core": "dejavu-sans-fonts", "tesseract-ocr": "tesseract", "xwayland": "xorg-x11-server-Xwayland"}},
	{"arch", "pacman -S --needed", map[string]string{"xkb-data": "xkeyboard-config", "fonts-dejavu-core": "ttf-dejavu", "dbus-daemon": "dbus", "tesseract-ocr": "tesseract-data-eng", "xwayland": "xorg-xwayland"}},
}

// install returns the command that installs a package, given its name in Debian.
func (m machine) install(name string) string {
	var families []string
	for line := range strings.Lines(m.read("etc/os-release")) {
		if key, value, _ := strings.Cut(strings.TrimSpace(line), "="); key == "ID" || key == "ID_LIKE" {
			families = append(families, strings.Fields(strings.Trim(value, `"'`))...)
		}
	}
	for _, installer := range installers {
		if slices.Contains(families, installer.family) {
			return m.sudo(installer.command + " " + cmp.Or(installer.names[name], name))
		}
	}
	return m.sudo("apt-get install -y " + name)
}

// packagedProfile is where the packages have deploy/usher.apparmor.
const packagedProfile = "/usr/share/usher/usher.apparmor"

// allowNamespaces returns the cure for a bubblewrap that cannot build a sandbox.
func (m machine) allowNamespaces(bwrap string) string {
	switch {
	case m.read("proc/sys/user/max_user_namespaces") == "0":
		return m.sysctl("user.max_user_namespaces=15000")
	case m.read("proc/sys/kernel/unprivileged_userns_clone") == "0":
		return m.sysctl("kernel.unprivileged_userns_clone=1")
	case m.has("run/.containerenv"):
		return "podman run --user 1000 --security-opt 'unmask=/proc/*' …  # start the container like this"
	case m.has(".dockerenv"):
		return "docker run --user 1000 --security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined …  # start the container like this"
	case m.read("proc/sys/kernel/apparmor_restrict_unprivileged_userns") == "1":
		if m.program == "/usr/bin/usher" && m.has(packagedProfile[1:]) {
			const link = "/etc/apparmor.d/usher"
			return fmt.Sprintf("%s && %s  # loads Usher's AppArmor profile; then restart the daemon", m.sudo("ln -sf "+packagedProfile+" "+link), m.sudo("apparmor_parser -r "+link))
		}
		const file = "/etc/apparmor.d/usher-bwrap"
		profile := fmt.Sprintf(`abi <abi/4.0>,\nprofile usher-bwrap %s flags=(unconfined) {\n  userns,\n}\n`, bwrap)
		return fmt.Sprintf("printf %s | %s && %s", quote(profile), m.sudo("tee "+file), m.sudo("apparmor_parser -r "+file))
	}
	return "bwrap --unshare-all --ro-bind / / --proc /proc true  # must work for an ordinary user; its error says what forbids it"
}

// sysctl returns a command that makes a setting now and at every boot.
func (m machine) sysctl(setting string) string {
	const file = "/etc/sysctl.d/90-usher.conf"
	return fmt.Sprintf("echo %s | %s && %s", setting, m.sudo("tee -a "+file), m.sudo("sysctl -p "+file))
}

func (m machine) sudo(command string) string {
	if m.root {
		return command
	}
	return "sudo " + command
}

// read returns a file's text, or "" if it cannot be read.
func (m machine) read(path string) string {
	data, _ := fs.ReadFile(m.files, path)
	return strings.TrimSpace(string(data))
}

func (m machine) has(path string) bool {
	_, err := fs.Stat(m.files, path)
	return err == nil
}

func quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }
