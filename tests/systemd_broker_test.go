//go:build slow

package tests_test

import (
	"strings"
	"testing"
)

// withBroker boots a machine whose broker has the general driver, and on which ana has a seat a.
func withBroker(t *testing.T) *container {
	t.Helper()
	c := newContainer(t)
	c.sh(`ana sh -c 'mkdir -p .config/usher; echo "inspect_units = [\"web.service\"]" >.config/usher/config.toml'`)
	c.startBroker("commands.toml")
	c.sh("ana usher seat new a")
	return c
}

func TestSeeReadsARealUnitAndItsJournal(t *testing.T) {
	c := withBroker(t)
	pid := c.sh("systemctl show --value -p MainPID web")
	contains(t, c.sh("ana usher see a --what service --query web"), "A web server for candidates to change", "active", "running", pid)
	c.sh("/opt/test/configure /run PAGE=a-line-for-the-journal; systemctl stop web; journalctl --sync")
	contains(t, c.sh("ana usher see a --what service --query web"), "inactive")
	contains(t, c.sh("ana usher see a --what journal --query web"), "a-line-for-the-journal")
	c.fails("ana usher see a --what journal --query usher-broker", "web.service")
}

func TestABrokenCandidateIsRolledBackAndAHealthyOneStaysUntilAReboot(t *testing.T) {
	c := withBroker(t)
	c.sh("systemd-analyze verify --recursive-errors=no /etc/systemd/system/usher-broker.service")
	contains(t, c.sh("ana usher ask a candidate broken --wait 2m"), "rolled back", "no answer on port 8080")
	c.serves("default")

	run := c.sh(`ana usher run "Mend the site" --seat a --model exec:/opt/test/model`)
	contains(t, run, "The page is green.")
	lacks(t, run, "usher inbox approve")
	told := strings.Split(c.sh("cat /home/ana/told"), "\n")
	contains(t, told[1], "broken was rolled back", "The former system is restored")
	contains(t, told[2], "Cannot assign requested address")
	contains(t, told[3], "green is healthy")
	contains(t, told[4], "went on as 42")
	c.serves("green")
	contains(t, c.sh("ana usher ledger export"), "broken was rolled back", "green is healthy")

	// The former system is the healthy candidate by now.
	c.fails("ana usher broker try broken", "rolled back")
	c.serves("green")
	c.sh("systemctl restart usher-broker")
	c.await("usher broker status | grep 'green is healthy'")
	c.serves("green")

	c.reboot()
	c.serves("default")
	contains(t, c.sh("usher broker status"), "No candidate is active")

	contains(t, c.sh("ana usher ask a candidate blue"), "q4 is pending")
	c.serves("default")
	contains(t, c.sh("ana usher inbox approve q4"), "A blue page", "blue is healthy")
	c.serves("blue")

	c.sh("ana usher ask a candidate green --wait 2m")
	c.fails("ana usher broker promote green", "only root")
	c.fails("usher broker promote blue", "the active candidate is green")
	c.sh("usher broker promote green")
	c.reboot()
	c.serves("green")
	contains(t, c.sh("usher broker log -n 100"), "try green policy request q3 of the seat a", "try blue person", "refuse green", "uid:0 promote green")
}

func TestABrokerKilledInMidActivationRestoresAtItsNextStart(t *testing.T) {
	c := withBroker(t)
	for _, end := range []struct{ request, how, reason string }{
		{"q1", `kill -KILL "$(systemctl show --value -p MainPID usher-broker)"`, "the broker died during the change"},
		{"q2", "systemctl restart usher-broker", "cut short by a stop"},
	} {
		c.sh("rm -f /run/holding; touch /run/hold; ana usher ask a candidate green")
		c.await("test -e /run/holding")
		c.serves("green")
		c.fails("usher broker try blue", "one change at a time")
		c.sh(end.how)
		contains(t, c.sh("ana usher ask a --wait 2m --id "+end.request), "rolled back", end.reason)
		c.serves("default")
		c.await("usher broker status")
		lacks(t, c.sh("systemctl status usher-broker"), "sleep infinity")
	}

	_, _ = c.try("ana usher ask a candidate restart") // the daemon may go before it answers
	c.await("systemctl is-active daemon && test -S /home/ana/.local/state/usher/usher.sock && usher broker status | grep 'restart is healthy'")
	contains(t, c.sh("ana usher ask a --id q3 --wait 2m"), "restart is healthy")
}

func TestNoSeatOrStrangerReachesTheBroker(t *testing.T) {
	c := withBroker(t)
	c.fails("eve usher broker status", "may not use the broker")
	c.fails("ana usher sh a '/usr/local/bin/usher broker status'", "no such file")
	c.sh("ln -s /run/usher-broker /srv/link")
	for _, path := range []string{"/run/usher-broker/broker.sock", "/run/usher-broker", "/var/run/usher-broker", "/run", "/", "/srv/link"} {
		c.fails("ana usher seat new b --mount "+path, "cannot mount")
	}

	// As in a chroot that has /run bound in. The seat has ana's UID, and the socket.
	c.sh("mkdir /srv/bound; mount --bind /run/usher-broker /srv/bound; ana usher seat new b --mount /srv/bound")
	const try = "env USHER_BROKER=/srv/bound/broker.sock /usr/local/bin/usher broker try blue"
	c.fails("ana usher sh b '" + try + "'")
	contains(t, c.sh("journalctl --sync; journalctl -u usher-broker"), "serves no sandbox")
	c.serves("default")
	c.sh("ana " + try)
	c.serves("blue")

	c.sh("chown ana /etc/usher/broker.toml")
	c.fails("ana usher ask a candidate green", "refuses its file")
	c.fails("usher broker try green", "others than root can change /etc/usher/broker.toml", "chown")
	c.sh("systemctl restart usher-broker")
	c.await("systemctl is-failed usher-broker")
}
