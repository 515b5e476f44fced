// Package notifications gives a seat's applications somewhere to send desktop notifications.
//
// It has two halves. The seat's bus starts the server, which is this same executable,
// inside the sandbox when an application first calls it, and again if it has died. The
// server hands each notification to a List in the daemon, which trusts none of it.
package notifications

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	"usher/internal/bell"
	"usher/sandbox"
	"usher/seats/internal/outline"
	"usher/seats/internal/secrets"
)

// SocketPath is where a List listens, inside the sandbox.
const SocketPath = sandbox.RuntimeDir + "/usher-notifications"

const (
	maxKept = 100
	// maxNews is how many a reply about something else shows, and maxListed how many a list does.
	maxNews   = 3
	maxListed = 20

	maxMessage = 32 << 10
	readTime   = time.Second
)

// Files returns the read-only file that has the bus start the server, by path.
func Files() map[string]string {
	return map[string]string{
		"/run/usher/bus/" + busName + ".service": "[D-BUS Service]\nName=" + busName + "\nExec=" + sandbox.Self + " " + serveVerb + "\n",
	}
}

// Notification is what an application has to say.
type Notification struct {
	ID uint32
	// Replaces says that it takes the place of the last with its ID.
	Replaces           bool
	App, Summary, Body string

	time time.Time
	told bool
}

// change returns n with each text changed by f, which is told how many characters of it are shown.
func (n Notification) change(f func(text string, most int) string) Notification {
	n.App, n.Summary, n.Body = f(n.App, 60), f(n.Summary, 200), f(n.Body, 1000)
	return n
}

func cut(text string, most int) string {
	if short := fmt.Sprintf("%.*s", most-1, text); len(short) < len(text) {
		return short + "…"
	}
	return text
}

// String is one line, whatever the application sent.
func (n Notification) String() string {
	line := "from " + outline.Quote(n.App) + ": " + outline.Quote(n.Summary)
	if n.Body != "" {
		line += " " + outline.Quote(n.Body)
	}
	return line
}

func (n Notification) has(words string) bool {
	text := strings.ToLower(n.App + " " + n.Summary + " " + n.Body)
	return !slices.ContainsFunc(strings.Fields(strings.ToLower(words)), func(word string) bool { return !strings.Contains(text, strings.Trim(word, `"`)) })
}

// List has a seat's latest notifications. It is safe for concurrent use, and the zero value is ready.
type List struct {
	// Secrets are struck before a text is cut, searched or handed to a wake-up.
	Secrets *secrets.Vault

	mu      sync.Mutex
	kept    []Notification // oldest first
	arrived bell.Bell
}

// Serve takes notifications, one at a time, until done is closed.
func (l *List) Serve(listener net.Listener, done <-chan struct{}) {
	go func() {
		<-done
		_ = listener.Close()
	}()
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		var n Notification
		if conn.SetDeadline(time.Now().Add(readTime)) == nil && json.NewDecoder(io.LimitReader(conn, maxMessage)).Decode(&n) == nil {
			l.add(n.change(func(text string, most int) string { return cut(l.Secrets.Striker().StrikeCut(text), most) }))
		}
		_ = conn.Close()
	}
}

func (l *List) add(n Notification) {
	l.mu.Lock()
	defer l.mu.Unlock()
	n.time = time.Now()
	for i := len(l.kept) - 1; n.Replaces && i >= 0; i-- {
		if l.kept[i].ID == n.ID {
			l.kept = slices.Delete(l.kept, i, i+1)
			break
		}
	}
	l.kept = append(l.kept[max(len(l.kept)-maxKept+1, 0):], n)
	l.arrived.Ring()
}

// Await returns the first notification after a time that has all the words.
func (l *List) Await(ctx context.Context, since time.Time, words string) (Notification, error) {
	for {
		arrived := l.arrived.Next()
		for _, n := range l.matching(words) {
			if n.time.After(since) {
				return n, nil
			}
		}
		select {
		case <-arrived:
		case <-ctx.Done():
			return Notification{}, ctx.Err()
		}
	}
}

func (l *List) matching(words string) []Notification {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(l.kept), func(n Notification) bool { return !n.has(words) })
}

// News returns lines about those that have come since it was last called.
func (l *List) News() (lines []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for i, n := range l.kept {
		if !n.told {
			n.Body, l.kept[i].told = cut(n.Body, 200), true
			lines = append(lines, "Notification "+n.String())
		}
	}
	if more := len(lines) - maxNews; more > 0 {
		return append(lines[more:], fmt.Sprintf(`(%s left out; see lists them with {"what": "notifications"})`, outline.Count(more, "earlier notification")))
	}
	return lines
}

// Text lists the latest that have all the words, with their times in a zone.
func (l *List) Text(words string, zone *time.Location) string {
	var lines []string
	for _, n := range l.matching(words) {
		lines = append(lines, "- "+n.time.In(zone).Format(time.DateTime)+" "+n.String())
	}
	if more := len(lines) - maxListed; more > 0 {
		lines = append([]string{fmt.Sprintf("(%s left out)", outline.Count(more, "earlier notification"))}, lines[more:]...)
	} else if len(lines) == 0 {
		return "This seat has had no such notification."
	}
	return strings.Join(lines, "\n")
}
