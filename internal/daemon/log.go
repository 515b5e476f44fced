package daemon

import (
	"io"
	"log/slog"
	"os"
	"runtime/debug"

	"gopkg.in/natefinch/lumberjack.v2"
)

// maxLogMB bounds the log, and the one older log that is kept beside it.
const maxLogMB = 4

// openLog opens the daemon's log, which also takes the trace of a crash.
func openLog(path string) (*slog.Logger, io.Closer, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = file.Close() }()
	if err := debug.SetCrashOutput(file, debug.CrashOptions{}); err != nil {
		return nil, nil, err
	}
	bounded := &lumberjack.Logger{Filename: path, MaxSize: maxLogMB, MaxBackups: 1}
	return slog.New(slog.NewTextHandler(bounded, nil)), bounded, nil
}
