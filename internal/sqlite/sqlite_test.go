package sqlite

import (
	"bytes"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

var (
	first  = Schema{Name: "list", ID: 7, Steps: []string{"CREATE TABLE t (a); INSERT INTO t VALUES (1)"}}
	second = Schema{Name: "list", ID: 7, Steps: []string{first.Steps[0], "UPDATE t SET a = a + 1"}}
)

func mustOpen(t *testing.T, path string, s Schema) *sql.DB {
	t.Helper()
	db, err := Open(path, s)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func expect(t *testing.T, db *sql.DB, query, want string) {
	t.Helper()
	var got string
	if err := db.QueryRow(query).Scan(&got); err != nil || got != want {
		t.Errorf("%s = %q, %v; want %q", query, got, err, want)
	}
}

func TestADatabaseIsPrivateAndDurableWhateverItsPath(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"plain", "a b?mode=memory#c%41&é"} {
		db := mustOpen(t, filepath.Join(dir, name), first)
		expect(t, db, "SELECT a FROM t", "1")
		expect(t, db, "PRAGMA journal_mode", "wal")
		expect(t, db, "PRAGMA synchronous", "2")
		for _, suffix := range []string{"", "-wal", "-shm"} {
			if info, err := os.Stat(filepath.Join(dir, name+suffix)); err != nil || info.Mode() != 0o600 {
				t.Errorf("%s%s: %v, %v", name, suffix, info, err)
			}
		}
	}
}

func TestAnOlderFormatIsUpgradedOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "db")
	for i, s := range []Schema{first, second, second} {
		expect(t, mustOpen(t, path, s), "SELECT a FROM t", []string{"1", "2", "2"}[i])
	}
}

func TestAFileThatIsNotOursToChangeIsRefusedUntouched(t *testing.T) {
	path := filepath.Join(t.TempDir(), "db")
	_ = mustOpen(t, path, second).Close()
	before, _ := os.ReadFile(path)
	for words, s := range map[string]Schema{
		"use the newer Usher": first,
		"another kind":        {Name: "list", ID: 8, Steps: first.Steps},
		"syntax error":        {Name: "list", ID: 7, Steps: []string{"", "", "DELETE FROM t; nonsense"}},
	} {
		if _, err := Open(path, s); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want %q", err, words)
		}
	}
	if after, _ := os.ReadFile(path); !bytes.Equal(before, after) {
		t.Error("the file changed")
	}
}

func TestAFailedTransactionLeavesNothing(t *testing.T) {
	db := mustOpen(t, filepath.Join(t.TempDir(), "db"), first)
	err := Transact(db, func(tx *sql.Tx) error {
		_, err := tx.Exec("DELETE FROM t")
		return errors.Join(err, os.ErrInvalid)
	})
	if !errors.Is(err, os.ErrInvalid) {
		t.Error(err)
	}
	expect(t, db, "SELECT a FROM t", "1")
}
