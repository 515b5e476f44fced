package home

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strings"

	"usher/internal/lazy"
)

// lingering has a file for each user whose services systemd starts at boot.
var lingering = "/var/lib/systemd/linger"

// Wakes returns the path of the wake-ups' database.
func (f Folder) Wakes() string { return f.file("wakes.db") }

// Unit returns the path of the systemd user unit that starts this folder's daemon.
func (f Folder) Unit() string {
	name := fmt.Sprintf("usher-%.4x.service", sha256.Sum256([]byte(f)))
	if string(f) == Expand("~/.local/state/usher") {
		name = "usher.service"
	}
	base, _ := baseFolder("XDG_CONFIG_HOME", ".config") // without a home there is no such file
	return filepath.Join(base, "systemd", "user", name)
}

// unitLink is what enables the unit.
func (f Folder) unitLink() string {
	folder, name := filepath.Split(f.Unit())
	return filepath.Join(folder, "default.target.wants", name)
}

// plainProgram finds a unit's program, if that has no escape or specifier.
var plainProgram = lazy.Regexp(`(?m)^ExecStart="(/[^"\\%]*)"`)

// BootCure says how to have this user's systemd start the daemon at boot, or is "" if it does.
func (f Folder) BootCure() string {
	if _, err := os.Stat(f.unitLink()); err != nil {
		return "run `usher wake enable`"
	}
	unit, _ := os.ReadFile(f.unitLink()) // then there is no program to miss
	if program := plainProgram().FindSubmatch(unit); program != nil {
		if _, err := os.Stat(string(program[1])); err != nil {
			return fmt.Sprintf("run `usher wake enable` again, as its unit names %s, which is gone", program[1])
		}
	}
	account, err := user.Current()
	if err == nil {
		_, err = os.Stat(filepath.Join(lingering, account.Username))
	}
	if err != nil {
		return fmt.Sprintf("run `sudo loginctl enable-linger %d`, or it starts only at a login", os.Getuid())
	}
	return ""
}

const unitForm = `[Unit]
Description=Usher, desktops for AI agents

[Service]
%sExecStart="%s" serve
Restart=on-failure
RestartSec=1
# The daemon ends its seats and firings itself, and gives each seat a cgroup.
KillMode=mixed
Delegate=yes
# A user's unit can have only these: the other options need a user namespace of systemd's making.
NoNewPrivileges=yes
LockPersonality=yes
RestrictRealtime=yes
RestrictAddressFamilies=AF_UNIX AF_INET AF_INET6 AF_NETLINK
SystemCallArchitectures=native
SystemCallFilter=~@clock @cpu-emulation @module @obsolete @raw-io @reboot @swap
SystemCallErrorNumber=EPERM

[Install]
WantedBy=default.target
`

// EnableUnit installs and enables a unit that runs this program, with the environment that
// a daemon would inherit. It needs no bus, which `systemctl --user` lacks after su.
func (f Folder) EnableUnit() error {
	program, err := os.Executable()
	if err == nil {
		err = os.MkdirAll(filepath.Dir(f.unitLink()), 0o700)
	}
	if err == nil {
		err = os.WriteFile(f.Unit(), []byte(unitText(program, f.environment())), 0o644)
	}
	if err == nil {
		err = os.Symlink(f.Unit(), f.unitLink())
	}
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

func unitText(program string, environment []string) string {
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "%", "%%").Replace
	var settings string
	for _, variable := range environment {
		settings += `Environment="` + quote(variable) + "\"\n"
	}
	return fmt.Sprintf(unitForm, settings, quote(program))
}
