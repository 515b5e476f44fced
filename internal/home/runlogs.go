package home

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

const (
	maxRunLogs     = 1000
	maxRunLogBytes = 256 << 20
	// cappedSince names a file beside the logs. Those that are no newer were written with no cap, and stay.
	cappedSince = ".capped-since"
)

// pruneRunLogs deletes the logs that were written to longest ago, to make room for one more.
// What it cannot delete is left for the next run to try.
func pruneRunLogs(dir string) {
	mark, err := os.Stat(filepath.Join(dir, cappedSince))
	if err != nil {
		_ = os.WriteFile(filepath.Join(dir, cappedSince), nil, 0o600)
		return
	}
	var logs []fs.FileInfo
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && filepath.Ext(info.Name()) == ".log" && info.ModTime().After(mark.ModTime()) {
			logs = append(logs, info)
		}
	}
	slices.SortFunc(logs, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var bytes int64
	for i, log := range logs {
		if bytes += log.Size(); i+1 >= maxRunLogs || i > 0 && bytes > maxRunLogBytes {
			_ = os.Remove(filepath.Join(dir, log.Name()))
		}
	}
}
