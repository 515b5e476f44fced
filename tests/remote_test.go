package tests_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"usher/client"
	"usher/internal/chattest"
	"usher/internal/rfbtest"
	"usher/protocols"
)

// person is a remote holder of every right over every seat.
func (d *daemon) person() *daemon { return d.remote("ana", "--seat", "*", "--rights", "drive,approve") }

func TestATokenForOneSeatCanNeitherSeeAnotherNorApprove(t *testing.T) {
	t.Parallel()
	d := newListening(t)
	d.seat("private").sh("echo classified > note")
	d.usher("ask", "private", "Is it classified?")
	r := d.remote("ci", "--seat", "a")
	r.usher("seat", "new", "a")
	equal(t, r.usher("sh", "a", "echo hello"), "hello\n")
	r.usher("ask", "a", "host", "example.com")

	for _, args := range [][]string{{"seat", "ls"}, {"inbox", "ls", "--all"}, {"ledger", "tail"}, {"ledger", "summary"}, {"ledger", "export"}, {"runs"}} {
		lacks(t, r.usher(args...), "private", "classified")
	}
	for _, args := range [][]string{{"see", "private"}, {"cp", "private:note", "."}, {"watch", "private"}, {"seat", "rm", "private"}, {"see", "privat"}} {
		lacks(t, strings.Replace(r.failsWith(1, args...), `"private"`, "", 1), "private")
	}
	r.fails("there is no request", "inbox", "show", "q1")
	r.fails("covers only the seats a", "seat", "new", "b")
	r.fails("lacks the right approve", "inbox", "approve", "q2")
	r.fails("lacks the right approve", "take", "a")
	equal(t, must(d.InboxItem(t.Context(), "q2")).Status, protocols.StatusPending)
	equal(t, must(d.Ledger(t.Context(), client.LedgerFilter{Seat: "a", First: 1}))[0].Actor, "token:ci")

	d.person().usher("inbox", "approve", "q2")
	contains(t, d.usher("ledger", "tail"), "made ci: drive, watch for a", "token:ana approved q2")
	lacks(t, d.stateFiles(), "usher_")
}

func TestABadTokenHostOrCertificateIsRefusedWithItsCause(t *testing.T) {
	t.Parallel()
	d := newListening(t)
	r, brief, revoked := d.person(), d.remote("brief", "--seat", "a", "--expires", "1s"), d.remote("gone", "--seat", "a")
	d.usher("token", "rm", "gone")
	revoked.fails("the token gone was revoked at", "status")
	for _, err := range brief.Events(t.Context(), 0) {
		if err != nil {
			contains(t, err.Error(), "the token brief expired at")
		}
	}
	brief.fails("the token brief expired at", "seat", "new", "a")
	equal(t, len(must(d.Client.Seats(t.Context()))), 0)
	contains(t, d.usher("token", "ls"), "(expired)")

	stranger, _, err := rfbtest.Certificate()
	r.writeTask("other.pem", string(must(stranger, err)))
	for variable, words := range map[string]string{
		"USHER_TOKEN=usher_wrong":       "the token is wrong",
		"USHER_TOKEN=":                  "needs a token",
		"USHER_TOKEN=two words":         "holds no token",
		"USHER_TOKEN_FILE=token":        "unset one",
		"USHER_CA=":                     "set USHER_CA",
		"USHER_CA=other.pem":            "set USHER_CA",
		"USHER_CA=none.pem":             "cannot read the file of USHER_CA",
		"USHER_CA=/dev/null":            "holds no certificate",
		"USHER_HOST=http://" + d.Listen: "only TLS",
	} {
		r.with(variable).fails(words, "seat", "ls")
	}
	contains(t, r.usher("doctor"), "takes the token ana")
	d.usher("stop")
	r.fails("usher serve --listen", "seat", "ls")

	// The authority and the tokens outlast the daemon.
	d.start()
	r.with("USHER_HOST="+d.Listen).usher("seat", "ls")
	revoked.with("USHER_HOST="+d.Listen).fails("was revoked", "seat", "ls")
}

func TestADaemonServesTheUsersCertificateAndATokenFromAFile(t *testing.T) {
	t.Parallel()
	d := newDaemon(t)
	d.usher("stop")
	cert, key, err := rfbtest.Certificate()
	token := strings.Repeat("0123456789abcdef", 4)
	d.writeTask("cert.pem", string(must(cert, err)))
	d.writeTask("key.pem", string(key))
	d.writeTask("token", "\uFEFF"+token+"\r\n")
	d.writeConfig("[serve]\nlisten = \"127.0.0.1:0\"\n[serve.tokens.pod]\nfile = \"~/token\"\nseats = [\"a\"]\nrights = [\"drive\", \"metrics\"]\n")
	for words, flags := range map[string][]string{
		"HOST:PORT": {"--listen", "7443"}, "go together": {"--tls-cert", "cert.pem"},
		"give both in PEM": {"--tls-cert", "key.pem", "--tls-key", "cert.pem"}, "with no port": {"--tls-name", "a:1"},
	} {
		d.fails(words, append([]string{"serve"}, flags...)...)
	}
	var ready protocols.Daemon
	d.beginReporting(&ready, "serve", "--tls-cert", "cert.pem", "--tls-key", "key.pem")
	equal(t, ready.CA, "")

	r := d.with("USHER_HOST=https://"+ready.Listen, "USHER_TOKEN_FILE=token", "USHER_CA=cert.pem")
	r.usher("seat", "new", "a")
	equal(t, r.usher("sh", "a", "echo hello"), "hello\n")
	r.with("USHER_HOST="+strings.Replace(ready.Listen, "127.0.0.1", "localhost", 1)).fails("use a name that the certificate has", "status")

	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(cert)
	get := func(path, token string) string {
		request := must(http.NewRequestWithContext(t.Context(), http.MethodGet, "https://"+ready.Listen+path, nil))
		request.Header.Set("Authorization", "Bearer "+token)
		response, err := (&http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}).RoundTrip(request)
		check(t, err)
		defer response.Body.Close()
		return fmt.Sprintf("%d %s", response.StatusCode, must(io.ReadAll(response.Body)))
	}
	equal(t, get("/healthz", "")+get("/readyz", ""), "200 {}\n200 {}\n")
	contains(t, get("/v1/metrics", ""), "401 ")
	contains(t, get("/v1/metrics", token), "200 ", "\nusher_seats 1\n")

	lock := d.openLedger()
	must(lock.ExecContext(t.Context(), "BEGIN IMMEDIATE"))
	r.usher("see", "a") // whose entries wait
	contains(t, get("/healthz", "")+get("/readyz", ""), "200 {}\n503 ")
	must(lock.ExecContext(t.Context(), "ROLLBACK"))
	equal(t, get("/readyz", ""), "200 {}\n")
}

func TestTheCommandsWorkAgainstARemoteDaemon(t *testing.T) {
	t.Parallel()
	model := chattest.Start(t, shCall("echo ran > ran"), chattest.Say("Done."), chattest.Say("Again."), chattest.Say("Detached."), shCall("touch out"), chattest.Say("Made."))
	r := newListening(t).person().with("OPENAI_BASE_URL="+model.URL, "USHER_MODEL=openai:m")
	r.writeTask("in.txt", "copied\n")
	r.writeTask("calls.jsonl", `{"tool": "sh", "args": {"command": "cat in.txt > out.txt"}}`)
	r.writeTask("task.toml", "version = 1\ninstruction = 'Make out.'\ncheck.script = 'test -e /workspace/out'\n")
	for _, step := range [][2]string{
		{"status", "ana: drive, approve for *"}, {"contract", "refused: the agent is on another machine"},
		{"seat new a", ""}, {"cp in.txt a:", ""}, {"play calls.jsonl --seat a", ""}, {"cp a:out.txt .", ""}, {"cp a:out.txt -", "copied"},
		{"run task --seat a --dry-run", "openai:m"}, {"run task --seat a", "Done."}, {"run --resume a more", "Again."},
		{"run task --seat a --detach", "run-"}, {"runs attach a", "Detached."}, {"runs ls", "done"},
		{"sh a cat ran", "ran"}, {"act a clipboard hello", ""}, {"see a --image screen.png", ""},
		{"ask a Which?", "q1"}, {"inbox", "Which?"}, {"inbox answer q1 This", "This"},
		{"take a", ""}, {"seat ls", "token:ana"}, {"release a", ""}, {"say a Hello", ""},
		{"seat pause a", ""}, {"seat resume a", ""}, {"seat resize a 640x480", ""}, {"seat reset a", ""},
		{"history log a", "ran"}, {"history diff a", "+ran"}, {"history undo a", ""}, {"seat fork a b", ""},
		{"memory add a Remember", ""}, {"memory search a remember", "Remember"}, {"secret ls a", ""}, {"wake ls", ""},
		{"ledger tail", "token:ana took the seat"}, {"ledger verify", ""}, {"ledger export --html", "Usher replay"},
		{"seat rm a b --purge", ""}, {"eval task.toml --json", `"passed":true`},
	} {
		contains(t, r.usher(strings.Fields(step[0])...), step[1])
	}
	equal(t, string(must(os.ReadFile(filepath.Join(r.dir, "out.txt")))), "copied\n")
	connectMCP(t, &mcp.CommandTransport{Command: r.mcpCommand("--seat", "m").Cmd}, mcpVersions[0]).gives(false, "sh", `{"command": "echo over TLS"}`, "over TLS")

	for _, line := range []string{
		"serve", "stop", "token ls", "token new more --seat a", "broker status", "wake enable", "wake add m tomorrow task", "doctor --self-test",
		"seat new c --mount /srv", "seat new c --forward 3000", "watch --stop",
	} {
		contains(t, r.failsWith(2, strings.Fields(line)...), "USHER_HOST")
	}
}

func TestARemoteProposalIsAppliedOnTheMachineThatNamedItsFolder(t *testing.T) {
	t.Parallel()
	d := newListening(t)
	r := d.person()
	p := newProject(t, r, "echo one > a.txt")
	p.sh("echo two > a.txt")
	p.person("echo later > b.txt")
	r.usher("seat", "sync", "w")
	equal(t, p.sh("cat b.txt"), "later\n")
	item := must(p.Ask(t.Context(), protocols.AskRequest{For: "apply", Text: "Please"})).ID
	contains(t, r.usher("inbox", "show", item), "+two")
	contains(t, r.usher("inbox", "approve", item), "has applied it")
	equal(t, p.person("cat a.txt"), "two\n")
	r.usher("history", "apply", "w", "--undo")
	equal(t, p.person("cat a.txt"), "one\n")

	// Here all share one file system, so only the guard keeps the others out of the folder.
	other := d.remote("ben", "--seat", "w", "--rights", "drive,approve")
	for _, outsider := range []*daemon{d, other, r.with("USHER_HOME=" + filepath.Join(other.dir, "second"))} {
		outsider.fails("another machine or token has named", "history", "apply", "w")
		outsider.fails("another machine or token has named", "seat", "sync", "w")
		contains(t, outsider.usher("history", "diff", "w", "--proposal"), "+two")
	}
	item = must(p.Ask(t.Context(), protocols.AskRequest{For: "apply", Text: "Please"})).ID
	stdout, _, err := d.try("inbox", "approve", item)
	contains(t, fmt.Sprint(stdout, err), "another machine or token has named", "exit status 1")
	equal(t, p.person("cat a.txt"), "one\n")

	// Nor is it opened for another token that names it anew.
	check(t, other.Seat("w").SetWork(t.Context(), *must(p.Info(t.Context())).Work, false))
	r.fails("another machine or token has named", "seat", "sync", "w")
	r.usher("history", "apply", "w", "--work", "project")
	equal(t, p.person("cat a.txt"), "two\n")
}

func TestAResumeRunsNoCommandThatATokenHasNamed(t *testing.T) {
	t.Parallel()
	d := newListening(t)
	r := d.remote("ci", "--seat", "a")
	r.seat("a")
	planted := filepath.Join(d.dir, "planted")
	run := must(r.StartRun(t.Context(), protocols.RunRequest{Seat: "a", Task: "task", Model: "exec:touch " + planted}))
	check(t, r.RecordRun(t.Context(), run.ID, protocols.RunEvent{Kind: "end", Reason: "failed"}))
	for _, resumer := range []*daemon{d, d.person()} {
		resumer.fails("name the model with --model", "run", "--resume", run.ID)
	}
	equal(t, len(must(filepath.Glob(planted))), 0)
}

func TestThePythonClientsWorkAgainstARemoteDaemon(t *testing.T) {
	t.Parallel()
	p := programmer{newListening(t).remote("py", "--seat", "seat-*"), must(filepath.Abs(".."))}
	p.python(nil, "-m", "pytest", "-p", "usher._pytest", "-p", "no:cacheprovider",
		"--basetemp", p.dir+"/pytest", p.checkout+"/client/python/tests/remote.py")
}

// beginReporting begins a command that goes on, and decodes its report.
func (d *daemon) beginReporting(report any, args ...string) *runningCommand {
	d.t.Helper()
	c := d.mcpCommand()
	c.Args = append(append(c.Args[:1], args...), "--json")
	stdout := must(c.StdoutPipe())
	check(d.t, c.Start())
	d.t.Cleanup(func() {
		_ = c.Process.Signal(os.Interrupt)
		_ = c.Wait()
	})
	if err := json.NewDecoder(stdout).Decode(report); err != nil {
		d.t.Fatalf("%v\n%s", err, c.said())
	}
	return c
}
