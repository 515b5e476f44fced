package daemon

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	"usher/internal/inbox"
	"usher/protocols"
)

type logLines chan string

func (l logLines) Write(line []byte) (int, error) {
	l <- string(line)
	return len(line), nil
}

func notifying(t *testing.T, timeout time.Duration, argv ...string) (*notifier, logLines) {
	lines := make(logLines, 2*notifyQueue)
	n := startNotifier(slog.New(slog.NewTextHandler(lines, nil)), func() ([]string, error) { return argv, nil }, timeout)
	t.Cleanup(n.close)
	return n, lines
}

func TestACommandThatFailsOrHangsIsLogged(t *testing.T) {
	for _, test := range []struct {
		timeout time.Duration
		argv    []string
		want    string
	}{
		{time.Minute, []string{"sh", "-c", `echo "$USHER_TEXT"; yes | head -c 100000; exit 7`}, "exit status 7: a\uFFFDb"},
		{time.Minute, []string{"/no/such/program"}, "no such file"},
		{time.Millisecond, []string{"sh", "-c", "sleep 600 & wait"}, "longer than 1ms"},
	} {
		n, lines := notifying(t, test.timeout, test.argv...)
		n.add(inbox.Item{InboxItem: protocols.InboxItem{ID: "q1", Text: "a\x00b"}})
		if line := <-lines; !strings.Contains(line, test.want) || !strings.Contains(line, "q1") || len(line) > 3*notifyOutput {
			t.Errorf("%q logs %.300s", test.argv, line)
		}
	}
}

func TestRequestsPastTheBoundAreLoggedAndWaitForNothing(t *testing.T) {
	n, lines := notifying(t, time.Hour, "sleep", "600")
	for range notifyWorkers + notifyQueue + 1 {
		n.add(inbox.Item{})
	}
	if line := <-lines; !strings.Contains(line, "too many requests") {
		t.Error(line)
	}
}
