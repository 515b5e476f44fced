//go:build slow

package tests_test

import "testing"

func TestAfterWakeEnableAWakeUpFiresAtBootWithNobodyLoggedIn(t *testing.T) {
	c := newContainer(t)
	// The small Debian lacks pam_systemd, which sets this on any machine that people log in to.
	c.sh(`mkdir /etc/systemd/system/user@.service.d
		printf '[Service]\nEnvironment=XDG_RUNTIME_DIR=/run/user/%%i\n' > /etc/systemd/system/user@.service.d/runtime.conf`)
	c.sh(`ana sh -ec 'printf "#!/bin/sh\nid -un > /home/ana/fired\n" > model; chmod +x model; usher seat new a'`)
	lacks(t, c.sh(`ana usher wake add a "file ready" Look --model exec:./model`), "Warning") // a system service runs her daemon
	c.sh("systemctl disable --now daemon")
	contains(t, c.sh("ana usher wake ls"), "usher wake enable")

	c.fails("ana usher wake enable", "sudo loginctl enable-linger") // there is no polkit here
	c.sh("ana usher stop; loginctl enable-linger ana")
	c.await("test -S /home/ana/.local/state/usher/usher.sock")
	contains(t, c.sh("ana usher wake enable"), "starts at boot")
	lacks(t, c.sh("ana usher wake ls"), "Warning")

	c.sh("ana usher stop; touch $(echo /home/ana/.local/state/usher/seats/*/workspace)/ready")
	c.halt()
	c.boot()
	c.await("grep -qx ana /home/ana/fired")
}
