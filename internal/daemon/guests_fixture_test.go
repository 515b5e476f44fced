package daemon

import (
	"bufio"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"usher/client"
	"usher/internal/home"
	"usher/protocols"
)

func TestMain(m *testing.M) {
	// The daemon runs its own executable to check a wake-up, which must not run the tests again.
	if len(os.Args) > 1 && os.Args[1] == "wake" {
		syscall.Exit(0) // at once, where the race detector would linger for a second
	}
	m.Run()
}

// tenant is a user of a shared daemon, with a seat "a" as everybody has, and one more.
type tenant struct {
	t   *testing.T
	uid int
	raw *http.Transport
	// token is set if it is no user, and comes over TLS.
	token string
	// mark is in all that the user has stored.
	mark string
	// seat is the name of the second seat, and names has all that the API knows the user's things by.
	seat, run string
	names     []string
}

// startShared returns the daemon's own user and two guests. They come in by their consoles' sockets,
// so that the test needs no root.
func startShared(t *testing.T) (tenants []*tenant) {
	t.Parallel()
	folder := must(home.Folder(t.TempDir()).Make())
	claim, own := must(folder.Claim(t.Context())), os.Geteuid()
	s := &server{uid: own, guests: []int{own + 2001, own + 2002}, folder: folder, log: slog.New(slog.DiscardHandler), metrics: idleMetrics()}
	shared := must(os.MkdirTemp("/tmp", "usher-test-")) // t.TempDir may be too long for a socket
	ready, done := make(chan string, 1), make(chan error, 1)
	o := Options{Folder: folder, GuestSocket: filepath.Join(shared, "socket"), Ready: func(socket string) { ready <- socket }, Console: listing}
	o.Settings.Listen = "127.0.0.1:0"
	go func() { done <- s.run(t.Context(), o, claim) }()
	select {
	case <-ready:
	case err := <-done:
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := <-done; err != nil {
			t.Error(err)
		}
		claim.Release()
		_ = os.RemoveAll(shared)
	})
	for _, uid := range append([]int{own}, s.guests...) {
		u := &tenant{t: t, uid: uid, mark: "mark" + rand.Text(), seat: fmt.Sprint("only-of-", uid), raw: &http.Transport{
			DialContext: func(context.Context, string, string) (net.Conn, error) {
				return net.Dial("unix", s.consoles[uid].socket)
			},
		}}
		u.settle()
		tenants = append(tenants, u)
	}
	return tenants
}

// listing stands in for the console's page, and shows the seats that its client reaches.
func listing(c *client.Client, _ string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_ = json.NewEncoder(w).Encode(must(c.Seats(r.Context())))
	})
}

// belongings are the requests that give a seat one of each thing that a user can have.
var belongings = []string{
	`POST /v1/seats {"name": "SEAT", "env": {"KEY": "MARK"}}`,
	`POST /v1/runs {"seat": "SEAT", "task": "MARK"}`,
	`PUT /v1/seats/SEAT/work?copied=true {"folder": "/MARK"}`,
	`POST /v1/seats/SEAT/sh {"command": "echo MARK > MARK"}`,
	`POST /v1/seats/SEAT/ask {"for": "help", "text": "MARK"}`,
	`POST /v1/seats/SEAT/ask {"for": "remember", "text": "MARK"}`,
	`POST /v1/seats/SEAT/secrets {"name": "MARK", "value": "a long password"}`,
	`POST /v1/seats/SEAT/wakes {"when": "in 100h", "task": "MARK", "model": "openai:none"}`,
	`POST /v1/seats/SEAT/watch {}`,
}

func (u *tenant) settle() {
	u.names = []string{u.seat}
	for _, seat := range []string{"purged", "a", u.seat} {
		u.run = ""
		for _, line := range belongings {
			var made struct{ ID any }
			_ = json.Unmarshal([]byte(u.do(strings.NewReplacer("SEAT", seat, "MARK", u.mark).Replace(line), u.run)), &made)
			id, _ := made.ID.(string)
			if strings.HasPrefix(line, "POST /v1/runs") {
				u.run = id
			}
			if id != "" && !strings.Contains(line, "remember") { // each seat's notes are counted from 1
				u.names = append(u.names, id)
			}
		}
	}
	u.do("DELETE /v1/seats/purged?purge=true", "")
}

// do is send for a request that must succeed.
func (u *tenant) do(line, run string) string {
	u.t.Helper()
	status, body := u.send(line, run)
	if status != http.StatusOK {
		u.t.Fatalf("user %d gets %d %s from %s", u.uid, status, body, line)
	}
	return body
}

// send makes the request "METHOD PATH BODY" as a call of that run.
func (u *tenant) send(line, run string) (status int, body string) {
	method, rest, _ := strings.Cut(line, " ")
	path, content, _ := strings.Cut(rest, " ")
	request := must(http.NewRequestWithContext(u.t.Context(), method, "http://usher"+path, strings.NewReader(content)))
	request.Header.Set(protocols.HeaderRun, run)
	request.Header.Set("Authorization", "Bearer "+u.token)
	response, err := u.raw.RoundTrip(request)
	if err != nil {
		u.t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK || !strings.HasPrefix(path, "/v1/events") {
		return response.StatusCode, string(must(io.ReadAll(response.Body)))
	}
	// That stream has no end, so it is read up to an entry that is made for the purpose.
	last := "last" + rand.Text()
	u.do(fmt.Sprintf(`POST /v1/seats {"name": %q}`, last), "")
	u.do("DELETE /v1/seats/"+last+"?purge=true", "")
	for lines := bufio.NewReader(response.Body); ; {
		event := must(lines.ReadString('\n'))
		if body += event; strings.Contains(event, last) && strings.Contains(event, `"rm"`) {
			return response.StatusCode, body
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
