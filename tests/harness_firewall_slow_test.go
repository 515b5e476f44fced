//go:build slow

package tests_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestTheFirewallDropsThePacketsOfSeatsAndNoOthers(t *testing.T) {
	const first, last = 1_879_048_192, 2_147_048_191
	wanted := map[int]string{1000: "sent", first - 1: "sent", first: "dropped", last: "dropped", last + 1: "sent"}
	if os.Geteuid() == 0 { // else a seat has no UID of its own
		s := newSeat(t)
		var record struct{ UID int }
		check(t, json.Unmarshal(must(os.ReadFile(filepath.Join(s.daemon.Home, "seats", must(s.Info(t.Context())).ID, "seat.json"))), &record))
		wanted[record.UID] = "dropped"
	}
	for uid, want := range wanted {
		// The rules are loaded only in a new network, as the user of a new namespace, who has no say in the machine's.
		output, err := exec.Command("unshare", "--net", "--user", "--keep-caps", fmt.Sprint("--map-user=", uid), "sh", "-c",
			`PATH=$PATH:/sbin; ip link set lo up && nft -f "$0" && nft -f "$0" && /usr/bin/python3 -c "$1"`,
			"../deploy/usher.nft", sendToItself).CombinedOutput()
		if err != nil || string(output) != want+"\n" {
			t.Errorf("UID %d: got %q and %v, want %s", uid, output, err, want)
		}
	}
}
