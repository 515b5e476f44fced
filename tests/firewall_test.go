package tests_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"usher/protocols"
)

// sendToItself prints whether a packet may leave for its own socket on the loopback.
const sendToItself = `import socket
s = socket.socket(type=socket.SOCK_DGRAM)
s.bind(("127.0.0.1", 0))
try: s.sendto(b"sent", s.getsockname()); print(s.recv(4).decode())
except PermissionError: print("dropped")`

// byDefault undoes noFirewall. Only a daemon in a network of the test's own may have it.
const byDefault = "USHER_FIREWALL="

// withoutNetAdmin runs a daemon that cannot load the rule, in a network of its own.
func withoutNetAdmin() []string {
	if os.Geteuid() != 0 {
		return offline
	}
	return []string{"unshare", "--net", "setpriv", "--bounding-set=-net_admin", "--inh-caps=-net_admin"}
}

func TestARootDaemonKeepsItsSeatsUIDsOffTheNetworkForAsLongAsItLives(t *testing.T) {
	t.Parallel()
	inOwnNetwork(t, func(t *testing.T) {
		first := newDaemon(t, byDefault)
		s := first.seat("a")
		equal(t, s.sh("python3 -c '"+sendToItself+"'"), "sent\n") // its own loopback lies outside the rule
		lacks(t, fmt.Sprint(must(s.Info(t.Context())).Unenforced), "firewall")
		if os.Geteuid() != 0 {
			contains(t, first.usher("doctor"), "none, as only the seats of a root daemon")
			return
		}
		contains(t, first.usher("doctor"), "an nftables rule keeps")
		as := func(uid int) string {
			command := exec.Command("/usr/bin/python3", "-c", sendToItself)
			command.Dir, command.SysProcAttr = "/", &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uint32(uid), Gid: uint32(uid)}}
			return strings.TrimSpace(string(must(command.Output())))
		}
		var seat struct{ UID int }
		check(t, json.Unmarshal(must(os.ReadFile(filepath.Join(first.Home, "seats", must(s.Info(t.Context())).ID, "seat.json"))), &seat))
		const least, most = 1_879_048_192, 2_147_048_191
		for uid, want := range map[int]string{0: "sent", 112: "sent", least - 1: "sent", least: "dropped", seat.UID: "dropped", most: "dropped", most + 1: "sent"} {
			if got := as(uid); got != want {
				t.Errorf("UID %d: got %s, want %s", uid, got, want)
			}
		}

		second := newDaemon(t, "USHER_FIREWALL=on")
		second.seat("a").sh("true")
		first.usher("stop")
		check(t, exec.Command("/usr/sbin/nft", "flush", "ruleset").Run()) // as a reload of the machine's own rules does
		equal(t, as(seat.UID), "dropped")
		newDaemon(t).seat("a").sh("true") // which has it off

		ended := must(unix.PidfdOpen(second.PID, 0))
		defer unix.Close(ended)
		check(t, unix.PidfdSendSignal(ended, unix.SIGKILL, nil, 0))
		for n := 0; n < 1; {
			n, _ = unix.Poll([]unix.PollFd{{Fd: int32(ended), Events: unix.POLLIN}}, -1)
		}
		equal(t, as(seat.UID), "sent")
		equal(t, string(must(exec.Command("/usr/sbin/nft", "list", "ruleset").Output())), "")
	})
}

func TestAFirewallThatCannotBeLoadedIsNamedOrRefusesTheSeatThatAskedForIt(t *testing.T) {
	t.Parallel()
	d := newDaemonUnder(t, withoutNetAdmin(), byDefault)
	d.seat("a").sh("true")
	if os.Geteuid() == 0 { // nobody else has it by default
		_, notes, err := d.try("seat", "ls")
		check(t, err)
		contains(t, notes, "a has no firewall")
		contains(t, d.usher("doctor"), "seats have no nftables rule", "CAP_NET_ADMIN")
	}

	config := filepath.Join(d.dir, ".config/usher/config.toml")
	check(t, os.MkdirAll(filepath.Dir(config), 0o700))
	check(t, os.WriteFile(config, []byte("firewall = true\r\n"), 0o600))
	_, refusal, _ := d.try("seat", "new", "b")
	contains(t, refusal, "the firewall was asked for")
	report, _, _ := d.try("doctor")
	contains(t, report, "FAIL  firewall")

	d.usher("stop")
	d.start()
	_, err := d.NewSeat(t.Context(), protocols.SeatRequest{Name: "b"})
	hasCode(t, err, protocols.Denied)
	_, err = d.Seat("a").Sh(t.Context(), protocols.ShRequest{Command: "true"})
	contains(t, hasCode(t, err, protocols.Denied), "the firewall was asked for")

	d.env = append(d.env, noFirewall) // which beats the file
	d.usher("stop")
	d.start()
	d.usher("seat", "new", "b")
	d.existing("b").sh("true")
	lacks(t, d.usher("seat", "ls", "--json"), "firewall")
}
