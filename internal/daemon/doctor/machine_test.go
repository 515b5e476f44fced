package doctor

import (
	"errors"
	"os/exec"
	"strings"
	"testing"
	"testing/fstest"
)

func machineWith(pathsAndTexts ...string) machine {
	files := fstest.MapFS{}
	for i := 0; i < len(pathsAndTexts); i += 2 {
		files[pathsAndTexts[i]] = &fstest.MapFile{Data: []byte(pathsAndTexts[i+1])}
	}
	return machine{files: files}
}

func TestEachBarToNamespacesHasACureThatAShellCanRead(t *testing.T) {
	packaged := machineWith("proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1\n", "usr/share/usher/usher.apparmor", "")
	packaged.program = "/usr/bin/usher"
	for want, m := range map[string]machine{
		"/usr/share/usher/usher.apparmor":  packaged,
		"sudo apparmor_parser -r":          machineWith("proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1\n"),
		"user.max_user_namespaces=15000":   machineWith("proc/sys/user/max_user_namespaces", "0\n"),
		"unprivileged_userns_clone=1":      machineWith("proc/sys/kernel/unprivileged_userns_clone", "0\n"),
		"--security-opt seccomp=unconfine": machineWith(".dockerenv", ""),
		"unmask=/proc/*":                   machineWith("run/.containerenv", ""),
		"bwrap --unshare-all":              machineWith("proc/sys/user/max_user_namespaces", "1000\n"),
	} {
		cure := m.allowNamespaces("/usr/bin/bwrap")
		if err := exec.Command("sh", "-n", "-c", cure).Run(); err != nil || !strings.Contains(cure, want) {
			t.Errorf("got %q (%v), want %q", cure, err, want)
		}
	}
}

func TestMissingDataIsCuredWithTheSystemsOwnPackage(t *testing.T) {
	for release, want := range map[string]string{
		"ID=ubuntu\nID_LIKE=debian":                    "sudo apt-get install -y xkb-data; sudo apt-get install -y fonts-dejavu-core",
		"ID=\"rocky\"\nID_LIKE=\"rhel centos fedora\"": "sudo dnf install -y xkeyboard-config; sudo dnf install -y dejavu-sans-fonts",
		"ID=arch": "sudo pacman -S --needed xkeyboard-config; sudo pacman -S --needed ttf-dejavu",
	} {
		m := machineWith("etc/os-release", release, "usr/share/fonts/broken.ttf", "not a font")
		_, keyboardErr := m.keyboardData(t.Context())
		_, fontErr := m.font(t.Context())
		keyboard, _ := errors.AsType[*ailment](keyboardErr)
		font, _ := errors.AsType[*ailment](fontErr)
		if keyboard == nil || font == nil || keyboard.cure+"; "+font.cure != want {
			t.Errorf("%q gives %+v and %+v", release, keyboard, font)
		}
	}
}

func TestASnapIsNamedWithABrowserThatCanStart(t *testing.T) {
	m := machineWith("usr/bin/chromium-browser", "#!/bin/sh\nexec /snap/bin/chromium \"$@\"\n", "usr/bin/firefox-esr", "\x7fELF")
	const want = `open uses firefox-esr. "chromium-browser" is a snap, and cannot start in a seat; use firefox-esr, which can`
	if got, err := m.applications(t.Context()); got != want || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAnXwaylandThatIsMissingOrOldIsNamed(t *testing.T) {
	for version, want := range map[string]string{
		"":                  "To add it: sudo pacman -S --needed xorg-xwayland",
		"21.1.4 (12101004)": "21.1.4 is too old",
		"22.1.9 (12201009)": "22.1.9 runs X11 programs",
	} {
		if got := machineWith("etc/os-release", "ID=arch").aboutXwayland(version); !strings.Contains(got, want) {
			t.Errorf("%q gives %q, want %q", version, got, want)
		}
	}
}
