package ledger

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestEveryChangeFailsVerifyAndNamesTheEntry(t *testing.T) {
	for change, want := range map[string]string{
		"UPDATE entries SET time = time + 1 WHERE seq = 3":                   "entry 3 was changed",
		"UPDATE entries SET time = 'noon' WHERE seq = 3":                     "entry 3 cannot be read",
		"UPDATE entries SET seat = 'x' WHERE seq = 3":                        "entry 3 was changed",
		"UPDATE entries SET run = 'x' WHERE seq = 3":                         "entry 3 was changed",
		"UPDATE entries SET call = 'x' WHERE seq = 3":                        "entry 3 was changed",
		"UPDATE entries SET actor = 'x' WHERE seq = 3":                       "entry 3 was changed",
		"UPDATE entries SET kind = 'x' WHERE seq = 5":                        "entry 5 was changed",
		"UPDATE entries SET body_hash = 'x' WHERE seq = 1":                   "entry 1 was changed",
		"UPDATE entries SET hash = 'x' WHERE seq = 3":                        "entry 3 was changed",
		"UPDATE entries SET seat = seat || run, run = '' WHERE seq = 3":      "entry 3 was changed",
		"UPDATE bodies SET body = '{}' WHERE seq = 3":                        "entry 3 was changed: its body",
		"UPDATE bodies SET body = 'not JSON' WHERE seq = 3":                  "entry 3 was changed: its body",
		"UPDATE bodies SET body = '' WHERE seq = 3":                          "entry 3 was changed: its body",
		"UPDATE bodies SET salt = '' WHERE seq = 3":                          "entry 3 was changed: its body",
		"DELETE FROM entries WHERE seq = 1":                                  "entry 1 is missing",
		"DELETE FROM entries WHERE seq = 3":                                  "entry 3 is missing",
		"DELETE FROM entries WHERE seq = 5; DELETE FROM bodies":              "entry 5 is missing",
		"DELETE FROM entries":                                                "entry 1 is missing",
		"INSERT INTO bodies VALUES (9, '', '{}')":                            "entry 9 is missing",
		"INSERT INTO entries VALUES (0, 0, '', '', '', '', '', '', '')":      "entry 0 does not belong",
		"UPDATE head SET hash = 'x'":                                         "entry 5 is not the one",
		"DROP TABLE bodies":                                                  "entry 1 cannot be read",
		"UPDATE entries SET seq = -seq WHERE seq IN (2, 3); " + swapTwoThree: "entry 2 was changed or moved",
	} {
		l := filled(t, 5)
		must(outsider(t, l.store.path).Exec(change))
		for _, l := range []*Ledger{l, openAt(t, l.store.path)} {
			if r := must(l.Verify(t.Context())); r.OK || !strings.HasPrefix(r.Problem, want) {
				t.Errorf("%s: %+v, want %q", change, r, want)
			}
		}
		if entries, err := l.Tail(t.Context(), Filter{}); err == nil {
			must(json.Marshal(entries))
		}
	}
}

const swapTwoThree = "UPDATE entries SET seq = 5 + seq WHERE seq < 0"

func TestLaterEntriesDoNotHideARemovedOne(t *testing.T) {
	l := filled(t, 3)
	must(outsider(t, l.store.path).Exec("DELETE FROM entries WHERE seq = 3; DELETE FROM bodies WHERE seq = 3"))
	check(t, l.Append(t.Context(), entry(4)))
	if r := must(l.Verify(t.Context())); r.Problem != "entry 3 is missing" || r.Entries != 2 {
		t.Errorf("%+v", r)
	}
}

func TestAnOpenLedgerKnowsWhereItEnded(t *testing.T) {
	l := filled(t, 3)
	must(outsider(t, l.store.path).Exec(`DELETE FROM entries WHERE seq = 3; DELETE FROM bodies WHERE seq = 3;
		UPDATE head SET (seq, hash) = (SELECT seq, hash FROM entries WHERE seq = 2)`))
	if r := must(l.Verify(t.Context())); r.Problem != "entry 3 is missing" {
		t.Errorf("%+v", r)
	}
	if l.Append(t.Context(), entry(4)) == nil {
		t.Error("it wrote over the cut")
	}
}

func TestAnEditOfTheFileItselfFailsVerify(t *testing.T) {
	l := filled(t, 3)
	must(outsider(t, l.store.path).Exec("PRAGMA wal_checkpoint(TRUNCATE)"))
	expectChain(t, l, "c1 c2 c3")
	check(t, os.WriteFile(l.store.path, bytes.ReplaceAll(must(os.ReadFile(l.store.path)), []byte(`{"n":2}`), []byte(`{"n":9}`)), 0))
	if r := must(l.Verify(t.Context())); !strings.HasPrefix(r.Problem, "entry 2 was changed") {
		t.Errorf("%+v", r)
	}
}

func TestAPurgedBodyStillVerifies(t *testing.T) {
	l := filled(t, 3)
	must(outsider(t, l.store.path).Exec("DELETE FROM bodies WHERE seq = 2"))
	expectChain(t, l, "c1 c2 c3")
	if e := must(l.Call(t.Context(), "s0", "c2"))[0]; !strings.Contains(string(must(json.Marshal(e))), `"body":null`) {
		t.Errorf("%+v", e)
	}
}

func TestAnEmptyLedgerVerifies(t *testing.T) {
	if r := must(filled(t, 0).Verify(t.Context())); r != (Report{OK: true}) {
		t.Errorf("%+v", r)
	}
}

// The fixture's hashes were computed from docs/formats.md, not by this package. It never changes.
func TestALedgerOfFormat1OpensVerifiesAndGoesOn(t *testing.T) {
	path := filepath.Join(t.TempDir(), "ledger.db")
	must(outsider(t, path).Exec(string(must(os.ReadFile("testdata/format1.sql")))))
	l := openAt(t, path)
	expectChain(t, l, " c1 c1 c2")
	check(t, l.Append(t.Context(), entry(3)))
	expectChain(t, l, " c1 c1 c2 c3")
}
