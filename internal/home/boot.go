package home

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"strings"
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

// BootCure says how to have this user's systemd start the daemon at boot, or is "" if it does.
func (f Folder) BootCure() string {
	folder, name := filepath.Split(f.Unit())
	if _, err := os.Stat(filepath.Join(folder, "default.target.wants", name)); err != nil {
		return "run `usher wake enable`"
	}
	account, err := user.Current()
	if err == nil {
		_, err = os.Stat(filepath.Join(lingering, account.Username))
	}
	if err != nil {
		return "run `loginctl enable-linger`, or it starts only when you log in"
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

[Install]
WantedBy=default.target
`

// UnitText returns a unit that runs this program, with the environment that a daemon would inherit.
func (f Folder) UnitText() (string, error) {
	program, err := os.Executable()
	return unitText(program, f.environment()), err
}

func unitText(program string, environment []string) string {
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "%", "%%").Replace
	var settings string
	for _, variable := range environment {
		settings += `Environment="` + quote(variable) + "\"\n"
	}
	return fmt.Sprintf(unitForm, settings, quote(program))
}
