package tests_test

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"usher/internal/chattest"
	"usher/protocols"
)

const (
	bankPassword = `Tr0ub4dör & "marmalade"`
	// bankKey is that of RFC 6238, which testdata/bank has too.
	bankKey = "GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ"
)

// addSecret pipes a value into `usher secret add`.
func (s seat) addSecret(name, value string) {
	s.t.Helper()
	command := exec.Command(must(binary()), "secret", "add", must(s.Info(s.t.Context())).Name, name)
	command.Env, command.Stdin = s.daemon.env, strings.NewReader(value)
	if output, err := command.CombinedOutput(); err != nil {
		s.t.Fatalf("%v: %s", err, output)
	}
}

func typeSecret(on, name string) protocols.Step {
	return protocols.Step{Do: "type", On: on, Secret: name}
}

func (s seat) stored(name string) string {
	return filepath.Join(s.daemon.Home, "seats", must(s.Info(s.t.Context())).ID, name)
}

// records returns all that the daemon has stored, but for the secrets' own file.
func (s seat) records() string {
	return strings.Replace(s.daemon.stateFiles(), string(must(os.ReadFile(s.stored("secrets.json")))), "", 1)
}

// bankSeat has the bank's site, and the secrets for it. Its daemon has only a loopback.
func bankSeat(t *testing.T) seat {
	t.Helper()
	d := newDaemonUnder(t, offline)
	d.usher("seat", "new", "a", "--work", must(filepath.Abs("testdata/bank")))
	s := d.existing("a")
	s.addSecret("bank", "\ufeff"+bankPassword+"\r\n")
	s.addSecret("bank-code", "otpauth://totp/Bank:ana?digits=8&secret="+bankKey+"\n")
	s.sh(fmt.Sprintf("/usr/bin/python3 bank.py %x", sha256.Sum256([]byte(bankPassword))))
	return s
}

func TestAModelLogsInWithAPasswordAndACodeThatItNeverSees(t *testing.T) {
	t.Parallel()
	s := bankSeat(t)
	acts := func(id string, steps ...protocols.Step) http.HandlerFunc {
		return chattest.Call(chattest.Tool(id, "act", string(must(json.Marshal(protocols.ActRequest{Steps: steps})))))
	}
	model := chattest.StartUnix(t,
		acts("open", open("chromium", siteURL), waitFor("textbox:User")),
		acts("slip", typeSecret("textbox:User", "bank")),
		acts("first", typeText("textbox:User", "ana"), typeSecret("textbox:Password", "bank"), click("button:Show")),
		acts("next", click("button:Next"), waitFor("textbox:Code"), typeSecret("textbox:Code", "bank-code")),
		acts("verify", click("button:Verify"), waitFor("heading:Welcome")),
		chattest.Call(chattest.Tool("log", "see", `{"what": "log"}`), chattest.Tool("file", "sh", `{"command": "cat ~/accepted"}`)),
		chattest.Say("Logged in."))
	equal(t, s.daemon.usher("run", "Log in to the bank as ana", "--seat", "a", "--model", "local:"+model.Socket), "Logged in.\n")

	code := string(must(os.ReadFile(s.stored("home/accepted"))))
	var sent strings.Builder
	requests := model.Requests()
	for _, request := range requests {
		sent.Write(request.Body)
	}
	contains(t, requests[len(requests)-1].Text(), "bank (password), bank-code (one-time code)", "goes only into a password field",
		"In with [secret:bank] and [secret:bank-code]", "You gave [secret:bank] and [secret:bank-code].",
		"user=ana&password=[secret:bank]\n", "exit 0\n[secret:bank-code]")
	contains(t, s.records(), "You gave [secret:bank]")
	lacks(t, sent.String()+s.records(), "Tr0ub4d", "marmalade", code, bankKey)
	s.daemon.usher("ledger", "verify")

	// A search finds a right part no more than a wrong one.
	for _, part := range []string{":Tr0ub", ":marmal", ":" + code[:6]} {
		_, err := s.See(t.Context(), protocols.SeeRequest{Find: part})
		hasCode(t, err, protocols.NotFound)
	}
	contains(t, s.see(protocols.SeeRequest{What: "log", Query: "Tr0ub"}).Text, "No line")
}

func TestAPasswordIsStruckFromOutputInAnySpellingAndAtAnyCut(t *testing.T) {
	t.Parallel()
	s := newSeat(t)
	s.addSecret("bank", bankPassword)
	s.sh("echo -n '" + bankPassword + "' > ~/p")
	for _, command := range []string{
		"cat ~/p", "base64 -w 10 ~/p", "(echo -n ana:; cat ~/p) | base64", `printf %q "$(cat ~/p)"`, "od -An -tx1 ~/p | tr -d ' '",
		`python3 -c 'import json, sys; print(json.dumps(input()))' < ~/p`, "echo '" + url.PathEscape(bankPassword) + "'",
	} {
		contains(t, s.sh(command), "[secret:bank]")
	}
	for shift := range 3 {
		output := s.sh(fmt.Sprintf(`head -c %d /dev/zero | tr '\0' -; yes "$(cat ~/p)" | head -n 9000`, shift*7))
		contains(t, output, "left out")
		lacks(t, output, "Tr0", "&", `ade"`)
	}
	reply := s.act(protocols.Step{Do: "clipboard", Text: new(strings.Repeat("-", 15_990) + bankPassword)}, protocols.Step{Do: "clipboard"})
	contains(t, *reply.Clipboard, "-[secret:bank]")
	_, message := s.refused(protocols.NotFound, open("sh", "-c", "cat ~/p; exit 1"))
	contains(t, message, "> [secret:bank]")
	s.daemon.usher("say", "a", "It is "+bankPassword)
	contains(t, s.see(protocols.SeeRequest{}).Text, "It is [secret:bank]")
	lacks(t, s.replies.String()+s.records(), "Tr0ub4d", "marmalade", base64.StdEncoding.EncodeToString([]byte(bankPassword))[:12])
}

func TestSecretsBelongToOneSeatAndGoWithItsFiles(t *testing.T) {
	t.Parallel()
	s := newSeat(t)
	d := s.daemon
	lacks(t, d.failsWith(2, "secret", "add", "a", "bank", "marmalade"), "marmalade")
	s.addSecret("bank", "marmalade")
	s.addSecret("mail", "porridge")
	file := s.stored("secrets.json")
	equal(t, must(os.Stat(file)).Mode(), 0o600)
	s.sh("test ! -e " + file)
	contains(t, d.failsWith(1, "act", "a", "type", "--secret", "bnak"), "bank (password), mail (password)")
	listed := d.usher("secret", "ls", "a") + d.usher("secret", "ls", "a", "--json") + d.usher("seat", "ls", "--json")
	contains(t, listed, `"name":"mail","kind":"password"`)
	lacks(t, listed, "marmalade", "porridge")

	d.usher("memory", "add", "a", "Ana likes marmalade")
	model := chattest.StartUnix(t, chattest.Say("Hello."))
	d.usher("run", "Greet Ana", "--seat", "a", "--model", "local:"+model.Socket)
	contains(t, model.Requests()[0].Text(), "Ana likes [secret:bank]")

	d.usher("secret", "rm", "a", "mail")
	equal(t, s.sh("echo porridge"), "[secret:mail]\n")
	lacks(t, string(must(os.ReadFile(file))), "porridge")
	contains(t, d.usher("ledger", "tail"), "gave it the secret bank", "removed the secret mail")

	d.usher("seat", "fork", "a", "b")
	equal(t, d.usher("secret", "ls", "b", "--json"), "[]\n")
	d.usher("seat", "reset", "a")
	d.usher("seat", "rm", "a")
	d.usher("stop")
	d.start()
	s = d.seat("a")
	equal(t, s.sh("echo marmalade"), "[secret:bank]\n")

	d.usher("stop")
	check(t, os.WriteFile(file, []byte(`{"version": 2}`), 0o600))
	contains(t, d.failsWith(1, "sh", "a", "echo marmalade"), "newer Usher")
	d.usher("seat", "rm", "a", "--purge")
	d.usher("seat", "new", "a")
	equal(t, d.usher("secret", "ls", "a", "--json"), "[]\n")
	_, err := os.Stat(file)
	equal(t, os.IsNotExist(err), true)
}

func TestASecretThatAnAgentRepeatsIsInNoNoteOrRequest(t *testing.T) {
	t.Parallel()
	s := newSeat(t)
	s.daemon.writeConfig("[destinations.ops]\nurl = 'https://127.0.0.1:1/'\n")
	s.addSecret("bank", "marmalade")
	for _, r := range []protocols.AskRequest{{For: "remember"}, {For: "help"}, {For: "message", To: "ops", Subject: "It is marmalade"}} {
		r.Text = "I was told marmalade"
		must(s.Ask(t.Context(), r))
	}
	s.daemon.usher("seat", "fork", "a", "b")
	contains(t, s.daemon.existing("b").see(protocols.SeeRequest{What: "memory"}).Text, "I was told [secret:bank]")
	contains(t, s.daemon.usher("inbox", "show", "q2"), "It is [secret:bank]", "I was told [secret:bank]")
	lacks(t, s.records(), "marmalade")
}

func TestASecretInAnAnswerIsNeitherCutNorFoundByAPart(t *testing.T) {
	t.Parallel()
	s := newSeat(t)
	s.addSecret("bank", "marmalade")
	asked := must(s.Ask(t.Context(), protocols.AskRequest{For: "help", Text: "Which?"}))
	s.daemon.usher("inbox", "answer", asked.ID, strings.Repeat("x", 993)+"marmalade")
	lacks(t, s.see(protocols.SeeRequest{What: "inbox"}).Text, "marma")
	contains(t, s.see(protocols.SeeRequest{What: "inbox", Query: "marm"}).Text, "no such request")
}

func TestWhatWakesATaskIsStruckOrWakesNone(t *testing.T) {
	t.Parallel()
	d, p := withKeyFile(t)
	s := d.existing("a")
	s.addSecret("bank", "marmalade")
	for range 2 {
		asked := must(s.Ask(t.Context(), protocols.AskRequest{For: "help", Text: "Which?"}))
		d.usher("wake", "add", "a", "decided "+asked.ID, "Go on")
	}
	d.usher("inbox", "answer", "q1", "It is marmalade")
	request := p.next()
	contains(t, request.news[0], "The answer: It is [secret:bank]")
	request.answers("Done.")
	d.awaitEnds(1)

	check(t, os.WriteFile(s.stored("secrets.json"), []byte("{"), 0o600))
	d.restartForWakes()
	d.awaitEvent(func(e protocols.Event) bool {
		return e.Inbox != nil && slices.ContainsFunc(*e.Inbox, func(item protocols.InboxItem) bool {
			return strings.Contains(item.Text, "w2") && strings.Contains(item.Text, "secrets.json is damaged")
		})
	})
}
