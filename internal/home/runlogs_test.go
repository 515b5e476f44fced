package home

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

func TestTheOldestRunLogsGoButNoneFromBeforeTheCap(t *testing.T) {
	dir := t.TempDir()
	pruneRunLogs(dir)
	for name, hours := range map[string]int{"released.log": -1, "old.log": 1, "newer.log": 2, "newest.log": 3} {
		path, written := filepath.Join(dir, name), time.Now().Add(time.Duration(hours)*time.Hour)
		if err := errors.Join(os.WriteFile(path, nil, 0o600), os.Truncate(path, maxRunLogBytes/2), os.Chtimes(path, written, written)); err != nil {
			t.Fatal(err)
		}
	}
	pruneRunLogs(dir)
	left, _ := filepath.Glob(filepath.Join(dir, "*.log"))
	for i := range left {
		left[i] = filepath.Base(left[i])
	}
	if !slices.Equal(left, []string{"newer.log", "newest.log", "released.log"}) {
		t.Errorf("%v are left", left)
	}
}
