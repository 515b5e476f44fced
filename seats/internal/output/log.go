package output

import (
	"context"
	"io"
	"slices"
	"strings"
	"sync"

	"golang.org/x/time/rate"

	"usher/seats/internal/secrets"
)

// logSize is how many bytes a Log keeps at least.
const logSize = 128 << 10

// A Log takes burstBytes at once, and then bytesPerSecond. A shorter write counts as leastWrite.
const burstBytes, bytesPerSecond, leastWrite = 64 << 20, 4 << 20, 1 << 10

// Log keeps the latest output of the programs that run in the background. It is
// safe for concurrent use, and the zero value is ready.
type Log struct {
	// Secrets, if set, are struck before a query or a cut can tell a part of one.
	Secrets *secrets.Vault

	mu      sync.Mutex
	writes  *rate.Limiter
	size    int
	entries []entry
}

// entry is output that came from one source in a row.
type entry struct {
	source *source
	text   []byte
}

type source struct {
	log  *Log
	name string
}

// pace holds up a flood, which the daemon would pay for and nobody could read. A pipe gathers what comes meanwhile.
func (l *Log) pace() *rate.Limiter {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.writes == nil {
		l.writes = rate.NewLimiter(bytesPerSecond, burstBytes)
	}
	return l.writes
}

// Writer returns a writer for one program.
func (l *Log) Writer(name string) io.Writer { return &source{log: l, name: name} }

func (s *source) Write(p []byte) (int, error) {
	l := s.log
	_ = l.pace().WaitN(context.Background(), max(len(p), leastWrite)) // no pipe holds more than the burst
	l.mu.Lock()
	defer l.mu.Unlock()
	if n := len(l.entries); n == 0 || l.entries[n-1].source != s {
		l.entries = append(l.entries, entry{source: s})
	}
	last := &l.entries[len(l.entries)-1]
	l.size -= len(last.text)
	last.text = appendTail(last.text, p, logSize)
	l.size += len(last.text)
	const maxEntries = 2000
	for l.size-len(l.entries[0].text) >= logSize || len(l.entries) > maxEntries {
		l.size -= len(l.entries[0].text)
		l.entries[0] = entry{}
		l.entries = l.entries[1:]
	}
	return len(p), nil
}

// Line is a line of output, and the program that wrote it.
type Line struct{ Source, Text string }

// Lines returns the lines that contain query, whatever its case, oldest first.
func (l *Log) Lines(query string) []Line {
	l.mu.Lock()
	defer l.mu.Unlock()
	var lines []Line
	for _, e := range l.entries {
		strike := l.Secrets.Striker().Strike
		if len(e.text) >= logSize {
			strike = l.Secrets.Striker().StrikeCut
		}
		for text := range strings.Lines(strike(string(e.text))) {
			lines = append(lines, Line{e.source.name, strings.TrimRight(valid([]byte(text)), "\r\n")})
		}
	}
	query = strings.ToLower(query)
	return slices.DeleteFunc(lines, func(line Line) bool {
		return line.Text == "" || !strings.Contains(strings.ToLower(line.Source+": "+line.Text), query)
	})
}
