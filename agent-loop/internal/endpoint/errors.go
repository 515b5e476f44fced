package endpoint

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"usher/agent-loop/internal/model"
)

// StatusOverloaded is Anthropic's status for a service that has too much to do.
const StatusOverloaded = 529

// Failure is a server's refusal of a request.
type Failure struct {
	Status int
	// Body may hold a credential. Only Explain may show it.
	Body []byte
}

func (f *Failure) Error() string { return "answered " + status(f.Status) }

// Outage says whether the trouble lies with the service or the account, and not with the request.
func (f *Failure) Outage() bool {
	return f.Status == http.StatusTooManyRequests || f.Status >= http.StatusInternalServerError
}

// message finds the server's words, in OpenAI's and Anthropic's form or in older vLLM's.
func (f *Failure) message() string {
	var body struct {
		Error   struct{ Message string }
		Message string
	}
	_ = json.Unmarshal(f.Body, &body) // any other body is shown whole
	return cmp.Or(body.Error.Message, body.Message, string(f.Body))
}

// status words a code. The server's own words for it could be anything.
func status(code int) string {
	if code == StatusOverloaded {
		return "529 Overloaded"
	}
	return strings.TrimSpace(fmt.Sprintf("%d %s", code, http.StatusText(code)))
}

// Unusable is the error of a reply that came whole and cannot be used. It completes
// "the model server at PLACE", and holds no words of the server's.
type Unusable string

func (u Unusable) Error() string { return string(u) }

// Explain words a failed request, with the usual cure unless one is given. It wraps
// nothing of err, so that no credential can be got out of the result.
func (s *Server) Explain(err error, cure string) error {
	what, words, usualCure := s.diagnose(err)
	message := "the model server at " + s.place + " " + what
	// Hidden before it is cut, or the start of a key could remain.
	if words = strings.Join(strings.Fields(s.secrets.HideInError(words)), " "); words != "" {
		message += fmt.Sprintf(": %.500s", words)
	}
	if cure = cmp.Or(cure, usualCure); cure != "" {
		message = strings.TrimSuffix(message, ".") + "; " + cure
	}
	if isOutage(err) {
		return model.Outage{Err: errors.New(message)}
	}
	return errors.New(message)
}

// isOutage says whether a server was away, or unable to serve anybody.
func isOutage(err error) bool {
	if failure, ok := errors.AsType[*Failure](err); ok {
		return failure.Outage() || failure.Status == http.StatusRequestTimeout
	}
	if errors.Is(err, errRedirect) || errors.Is(err, errTooLarge) || errors.As(err, new(Unusable)) {
		return false
	}
	return errors.As(err, new(net.Error)) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF)
}

// diagnose returns what happened, the words of others about it, and the cure.
func (s *Server) diagnose(err error) (what, words, cure string) {
	if failure, ok := errors.AsType[*Failure](err); ok {
		return failure.Error(), failure.message(), s.cure(failure)
	}
	if unusable, ok := errors.AsType[Unusable](err); ok {
		return string(unusable), "", ""
	}
	if errors.Is(err, errRedirect) || errors.Is(err, errTooLarge) {
		return "cannot be used", withoutURL(err).Error(), ""
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return "did not answer in time", withoutURL(err).Error(), "raise the model's timeout if it is only slow"
	}
	_, notJSON := errors.AsType[*json.SyntaxError](err)
	_, otherJSON := errors.AsType[*json.UnmarshalTypeError](err)
	if notJSON || otherJSON {
		return "sent something other than a model's reply", err.Error(), "check " + s.baseHint()
	}
	return "gave no answer", withoutURL(err).Error(), "check that it runs, and its address"
}

func withoutURL(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	return err
}

func (s *Server) baseHint() string {
	if s.maker.Path == "" {
		return "the base URL"
	}
	return "the base URL, which usually ends in " + s.maker.Path
}

// noTools matches how Ollama, vLLM and llama-server refuse tools.
var noTools = regexp.MustCompile(`does not support tools|--enable-auto-tool-choice|requires --jinja`)

func (s *Server) cure(f *Failure) string {
	switch {
	case f.Status == http.StatusUnauthorized && s.socket != "":
		return "start the server without a key, or give the model one in its configuration"
	case f.Status == http.StatusUnauthorized:
		return "set " + s.maker.KeyVariable + ", or the key in the model's configuration, to one that it takes"
	case f.Status == http.StatusNotFound && s.socket == "":
		return "check the model's name, and " + s.baseHint()
	case f.Status == http.StatusTooManyRequests:
		return "check your quota, or try again later"
	case f.Status == http.StatusBadRequest && bytes.Contains(f.Body, []byte("v1/responses")):
		return `set api = "responses" in the model's configuration`
	case noTools.Match(f.Body):
		return "serve a model that can call tools, or set constrain = true in the model's configuration"
	}
	return ""
}
