package store

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"usher/internal/firewall"
	"usher/protocols"
)

func storeWith(t *testing.T, record string) Store {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "00112233aabbccdd")
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, recordName), []byte(record), 0o600); err != nil {
		t.Fatal(err)
	}
	return Store(filepath.Dir(dir))
}

func TestARecordOfFormat1Opens(t *testing.T) {
	got, err := storeWith(t, `{"version": 1, "id": "00112233aabbccdd", "owner": 1000, "created": "2026-12-25T09:00:00Z",
		"spec": {"name": "a", "size": [800, 600], "mounts": ["/srv"], "env": {"A": "b"}, "time_zone": "UTC", "locale": "C", "replay": false},
		"uid": 1879048200, "refs": 2000, "hold": {"by": "uid:1000", "via": "vnc", "since": "2026-12-25T09:00:00Z"}, "removed": true}`).Load()
	at := time.Date(2026, 12, 25, 9, 0, 0, 0, time.UTC)
	want := []Record{{
		Version: 1, ID: "00112233aabbccdd", Owner: 1000, Created: at, UID: 1879048200, Refs: 2000, Removed: true,
		Hold: &protocols.Hold{By: "uid:1000", Via: "vnc", Since: at},
		Spec: protocols.SeatRequest{
			Name: "a", Size: [2]int{800, 600}, Mounts: []string{"/srv"}, Env: map[string]string{"A": "b"}, TimeZone: "UTC", Locale: "C", Replay: new(false),
		},
	}}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestARecordThatCannotBeReadNamesTheCure(t *testing.T) {
	for record, want := range map[string]string{`{"version": 2, "id": 5}`: "newer Usher", `{"vers`: "move its folder"} {
		if _, err := storeWith(t, record).Load(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", record, err)
		}
	}
}

func TestAPurgeRemovesLockedFoldersAndFollowsNoLink(t *testing.T) {
	s, r, outside := Store(t.TempDir()), NewRecord(0, protocols.SeatRequest{Name: "a"}), t.TempDir()
	locked := filepath.Join(s.Workspace(r.ID), "locked")
	for _, err := range []error{
		s.Create(r), os.MkdirAll(locked+"/inner", 0o700), os.Symlink(outside, locked+"/link"), os.Chmod(locked, 0),
		os.WriteFile(outside+"/kept", nil, 0o600), s.Purge(r.ID),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	left, _ := os.ReadDir(string(s))
	if _, err := os.Stat(outside + "/kept"); err != nil || len(left) > 0 {
		t.Error(err, left)
	}
}

func TestASeatDoesNotStartUnderAnotherIdentity(t *testing.T) {
	s, r := Store(t.TempDir()), NewRecord(0, protocols.SeatRequest{Name: "a"})
	if os.Geteuid() == 0 {
		r.UID = NewUID(func(int) bool { return false })
	}
	if err := s.Create(r); err != nil || s.CheckIdentity(r) != nil {
		t.Fatal(err, s.CheckIdentity(r))
	}
	for _, uid := range []int{0, 1, firewall.FirstUID - 1, r.UID + 1} {
		if other := (Record{ID: r.ID, UID: uid}); uid != r.UID && s.CheckIdentity(other) == nil {
			t.Errorf("UID %d passed", uid)
		}
	}
}
