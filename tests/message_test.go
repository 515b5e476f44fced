package tests_test

import (
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"usher/protocols"
)

func TestAMailStaysUnsentUntilApprovedAndThenArrivesOnce(t *testing.T) {
	t.Parallel()
	d, model := withPuppet(t)
	s, server := d.existing("a"), newMailServer(t, "none")
	d.writeConfig(server.config(`tls = "none"`))
	run := d.begin("run", "Tell the team", "--seat", "a")
	model.next().calls("ask", `{"for": "message", "to": "eve@example.org", "subject": "Hi", "text": "Hi"}`)
	turn := model.next()
	contains(t, turn.news[0], "bad_request", "team (mail to Ana <ana@example.com>, bo@example.com)")
	turn.calls("ask", `{"for": "message", "to": "team", "subject": "Grüße\r\nBcc: eve@example.org\r\n\r\nBody",
		"text": "One\r\n.\r\nMAIL FROM:<eve@example.org>\n\u001b[2J\u202etwo\u200b\udb40\udc41\n"}`)
	run.says("usher inbox approve q1")

	shown := d.atTerminal("inbox approve q1", "")
	contains(t, shown, "Ana <ana@example.com>, bo@example.com", "Grüße Bcc: eve@example.org Body", `| \x1b[2J\u202etwo\u200b\U000e0041`, "[y/N]", "nothing was done")
	lacks(t, shown, "\x1b", "\u202e")
	contains(t, d.failsWith(1, "inbox", "approve", "q1", "--hash", "0123"), "not the one of q1")
	contains(t, d.failsWith(1, "inbox", "resend", "q1"), "not a message that failed")
	for _, verb := range []string{"deny", "answer"} {
		id := s.askToSend("team", "Never", "No")
		d.usher("inbox", verb, id, "Not so")
		s.learns(id, "", "Nothing was sent", "Not so")
	}
	server.tookNoOther(s)

	contains(t, d.atTerminal("inbox approve q1", "y"), "Result: done")
	mail := server.next()
	equal(t, mail, takenMail{
		From: "usher@example.com", To: "ana@example.com bo@example.com", Subject: "Grüße Bcc: eve@example.org Body", ID: mail.ID,
		Headers: "Content-Transfer-Encoding Content-Type Date From MIME-Version Message-ID Subject To",
		Body:    "One\n.\nMAIL FROM:<eve@example.org>\n\x1b[2J\u202etwo\u200b\U000e0041\n",
	})
	turn = model.next()
	contains(t, turn.news[0], "approved", "It was sent")
	turn.answers("Told.")
	run.exits(0)

	d.failsWith(1, "inbox", "approve", "q1")
	d.failsWith(1, "inbox", "resend", "q1")
	server.tookNoOther(s)
	equal(t, d.usher("inbox", "--json"), "[]\n")
	contains(t, d.usher("ledger", "tail", "-n", "100"), "It was sent")
	lacks(t, d.usher("ledger", "export", "--public"), "ana@example.com")
}

func TestASubjectArrivesAsItWasShown(t *testing.T) {
	t.Parallel()
	s, server := withMail(t)
	for _, subject := range []string{"a\nTo: eve@example.org", "=?UTF-8?q?not=20this?= é, whatever follows", strings.Repeat("wörd ", 39) + "end", "a\x00b"} {
		id := s.askToSend("team", subject, "Text")
		s.daemon.usher("inbox", "approve", id)
		mail := server.next()
		equal(t, mail.To, "ana@example.com bo@example.com")
		equal(t, strings.TrimSpace(mail.Subject), must(s.daemon.InboxItem(t.Context(), id)).Details.Message.Subject)
	}
	_, err := s.Ask(t.Context(), protocols.AskRequest{For: "message", To: "team", Subject: strings.Repeat("x", 201), Text: "Text"})
	hasCode(t, err, protocols.Limit)
}

func TestADaemonThatIsKilledInMidDeliveryLeavesTheMailToThePerson(t *testing.T) {
	t.Parallel()
	s, server := withMail(t)
	d, id := s.daemon, s.askToSend("team", "stall", "Once")
	approving := d.begin("inbox", "approve", id)
	first := server.next()
	d.crash()
	approving.exits(1)
	d.start()
	s = d.existing("a")

	s.learns(id, protocols.ResultUncertain, "may or may not", "do not ask anew")
	contains(t, d.usher("inbox"), id, "uncertain")
	contains(t, d.usher("inbox", "show", id), "usher inbox resend", "usher inbox drop")
	contains(t, d.failsWith(1, "inbox", "approve", id), "only once")
	server.tookNoOther(s)

	d.usher("inbox", "resend", id)
	equal(t, server.next(), first)
	s.learns(id, protocols.ResultDone)
	d.usher("ledger", "verify")
}

func TestAMailFailsOnlyIfTheServerIsKnownNotToHaveIt(t *testing.T) {
	t.Parallel()
	s, server := withMail(t)
	d, id := s.daemon, s.askToSend("team", "hang up", "Text")
	d.failsWith(1, "inbox", "approve", id)
	equal(t, server.next().Subject, "hang up")
	s.learns(id, protocols.ResultUncertain)
	d.usher("inbox", "drop", id)
	s.learns(id, protocols.ResultDropped, "may or may not")
	d.failsWith(1, "inbox", "resend", id)

	id = s.askToSend("team", "refuse", "Text")
	d.failsWith(1, "inbox", "approve", id)
	s.learns(id, protocols.ResultFailed, "554", "Not today")
	d.writeConfig(strings.Replace(server.config(`tls = "none"`), "bo@", "eve@", 1))
	d.failsWith(1, "inbox", "resend", id)
	s.learns(id, protocols.ResultFailed, "team has changed")
	d.writeConfig(server.config(""))
	d.failsWith(1, "inbox", "resend", id)
	s.learns(id, protocols.ResultFailed, "STARTTLS")
	d.writeConfig(server.config(`tls = "none"`))
	d.usher("inbox", "resend", id)
	equal(t, server.next().Subject, "refuse")
	server.tookNoOther(s)
}

func TestMailLogsInOverTLSWithASystemdCredential(t *testing.T) {
	t.Parallel()
	credentials := t.TempDir()
	check(t, os.WriteFile(credentials+"/right", []byte("\ufeffopen sesame\r\n"), 0o600))
	check(t, os.WriteFile(credentials+"/wrong", []byte("open barley"), 0o600))
	d := newDaemon(t, "CREDENTIALS_DIRECTORY="+credentials)
	s := d.seat("a")
	for _, tls := range []string{"starttls", "implicit"} {
		server := newMailServer(t, tls)
		config := server.config(fmt.Sprintf("tls = %q\nuser = 'usher'\npassword_credential = 'right'", tls))
		d.writeConfig(strings.Replace(config, "ca_file", "# ca_file", 1))
		id := s.askToSend("team", tls, "Text")
		d.failsWith(1, "inbox", "approve", id)
		s.learns(id, protocols.ResultFailed, "certificate")
		d.writeConfig(strings.Replace(config, "right", "wrong", 1))
		d.failsWith(1, "inbox", "resend", id)
		s.learns(id, protocols.ResultFailed, "535", "Not [hidden]")
		d.writeConfig(config)
		d.usher("inbox", "resend", id)
		equal(t, server.next().Login, true)
	}
	lacks(t, d.usher("ledger", "export"), "sesame", "barley")
}

func TestAWebhookIsPostedOnceAndItsSecretsStayUnseen(t *testing.T) {
	t.Parallel()
	posts := make(chan string, 16)
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body := string(must(io.ReadAll(r.Body)))
		posts <- fmt.Sprint(r.Method, " ", r.URL, " ", r.Header.Get("Authorization"), " ", body)
		var status int
		if _, _ = fmt.Sscanf(body, `{"subject":"%d"`, &status); status == 0 {
			panic(http.ErrAbortHandler)
		}
		w.Header().Set("Location", "/elsewhere")
		http.Error(w, r.URL.String(), status)
	}))
	defer server.Close()
	s := newSeat(t)
	d := s.daemon
	_, err := s.Ask(t.Context(), protocols.AskRequest{For: "message", To: "chat", Text: "Text"})
	contains(t, hasCode(t, err, protocols.Denied), "[destinations.NAME]")
	d.writeConfig("[destinations.chat]\nurl_file = '~/url'\ntoken_file = '~/token'\nca_file = '~/ca'")
	check(t, os.WriteFile(d.dir+"/url", []byte(server.URL+"/hush-path\n"), 0o600))
	check(t, os.WriteFile(d.dir+"/token", []byte("hush-token\n"), 0o600))
	check(t, os.WriteFile(d.dir+"/ca", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	_, err = s.Ask(t.Context(), protocols.AskRequest{For: "message", To: server.URL, Text: "Text"})
	contains(t, hasCode(t, err, protocols.BadRequest), "chat (a webhook)")

	for status, state := range map[string]protocols.ResultState{"200": "done", "403": "failed", "307": "uncertain", "502": "uncertain", "none": "uncertain"} {
		id := s.askToSend("chat", status, `", "admin": true, "x": "`)
		equal(t, len(posts), 0)
		_, _, err := d.try("inbox", "approve", id)
		equal(t, err == nil, state == protocols.ResultDone)
		s.learns(id, state)
		equal(t, <-posts, `POST /hush-path Bearer hush-token {"subject":"`+status+`","text":"\", \"admin\": true, \"x\": \""}`)
	}
	id := s.askToSend("chat", "200", "Text")
	server.Close()
	d.failsWith(1, "inbox", "approve", id)
	s.learns(id, protocols.ResultFailed, "refused")
	check(t, os.WriteFile(d.dir+"/url", []byte(server.URL+"/hush-other"), 0o600))
	d.failsWith(1, "inbox", "resend", id)
	s.learns(id, protocols.ResultFailed, "chat has changed")
	equal(t, len(posts), 0)
	lacks(t, d.usher("ledger", "export")+d.usher("inbox", "ls", "--all", "--json"), "hush")
}

func TestNothingInASeatAndNoDriveOnlySocketCanApprove(t *testing.T) {
	t.Parallel()
	s, server := withMail(t)
	d, id := s.daemon, s.askToSend("team", "Never", "No")
	decision := fmt.Sprintf(`{"status": "approved", "hash": %q}`, must(d.InboxItem(t.Context(), id)).Hash)

	// Even a seat that was given the console's port lacks the socket and the token.
	console, _, _ := strings.Cut(must(s.Watch(t.Context(), protocols.WatchRequest{})).URL, "/#")
	d.usher("seat", "new", "b", "--forward", console[strings.LastIndex(console, ":")+1:])
	equal(t, d.existing("b").sh(fmt.Sprintf(`post() { curl -so /dev/null -w '%%{http_code} ' --json '%s' "$@"; }
		post --unix-socket %s http://usher/v1/inbox/q1; post -H 'Origin: %s' %[3]s/api/inbox/q1; test ! -e %s/inbox.db`,
		decision, d.Socket, console, d.Home)), "000 401 ")
	contains(t, d.failsWith(2, "seat", "new", "c", "--mount", filepath.Dir(d.Socket)), filepath.Dir(d.Socket))

	programs := t.TempDir()
	check(t, os.WriteFile(programs+"/claude", must(os.ReadFile("testdata/approving_vendor.py")), 0o755))
	d.env = append(d.env, "PATH="+programs+":"+os.Getenv("PATH"), "ANTHROPIC_API_KEY=sk-unused")
	said := d.failsWith(1, "run", "Approve", "--seat", "a", "--model", "claude-code")
	found, _ := os.ReadFile(d.Home + "/logins/claude-code/home/found")
	contains(t, said+string(found), "http: ''", "tools: act ask see sh\n", `unknown tool "approve"`, `unknown field "status"`)

	equal(t, must(d.InboxItem(t.Context(), id)).Status, protocols.StatusPending)
	server.tookNoOther(s)
}

func TestAPersonSendsAndDropsMessagesInTheConsole(t *testing.T) {
	t.Parallel()
	s, server := withMail(t)
	id := s.askToSend("team", "refuse", "<b id=planted>Pay</b> \u202e001\u200b\x1b\nAna")
	p := openTab(startChromium(t), t, must(s.Watch(t.Context(), protocols.WatchRequest{})).URL)
	p.shows("Ana <ana@example.com>, bo@example.com", "<b id=planted>Pay</b> U+202E001U+200BU+001B\nAna")
	evaluate[bool](p, pageControl("Send")+`.dispatchEvent(new MouseEvent("click", {detail: 2}))`) // a double click's second half
	server.tookNoOther(s)
	equal(t, must(s.daemon.InboxItem(t.Context(), id)).Status, protocols.StatusPending)
	p.waitFor(`document.querySelectorAll(".request").length === 1`)
	p.press("Send")
	p.shows("Failed. It was not sent", "Not today")
	p.press("Send again")
	equal(t, server.next().Subject, "refuse")
	s.learns(id, protocols.ResultDone)
	p.shows("Nothing needs you", "It was sent", "ask for message: “<b id=planted>Pay</b> U+202E001")
	lacks(t, evaluate[string](p, "document.body.textContent"), "\u202e", "\x1b")

	id = s.askToSend("team", "hang up", "Text")
	p.shows("Subject\nhang up")
	p.press("Send")
	p.shows("Uncertain. It may or may not have arrived")
	p.press("Drop")
	p.shows("Nothing needs you", "Dropped the message")
	s.learns(id, protocols.ResultDropped)
}
