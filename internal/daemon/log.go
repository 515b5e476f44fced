package daemon

import (
	"io"
	"log/slog"
	"os"
	"runtime/debug"

	"gopkg.in/natefinch/lumberjack.v2"

	"usher/internal/home"
)

// maxLogMB bounds the log, and the one older log that is kept beside it.
const maxLogMB = 4

// openLog opens the daemon's log, which also takes the trace of a crash.
func openLog(path string, settings home.Serve) (*slog.Logger, io.Closer, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = file.Close() }()
	if err := debug.SetCrashOutput(file, debug.CrashOptions{}); err != nil {
		return nil, nil, err
	}
	bounded := &lumberjack.Logger{Filename: path, MaxSize: maxLogMB, MaxBackups: 1}
	var level slog.Level
	_ = level.UnmarshalText([]byte(settings.LogLevel)) // none leaves it at info
	options := &slog.HandlerOptions{Level: level}
	if settings.LogFormat == "json" {
		return slog.New(slog.NewJSONHandler(bounded, options)), bounded, nil
	}
	return slog.New(slog.NewTextHandler(bounded, options)), bounded, nil
}
