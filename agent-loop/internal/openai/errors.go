package openai

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	sdk "github.com/sashabaranov/go-openai"
)

// explain words a failed request. It wraps nothing, so that no credential can be
// got out of the result.
func (s *server) explain(err error) error {
	what, words, cure := s.diagnose(err)
	message := "the model server at " + s.place + " " + what
	// Hidden before it is cut, or the start of a key could remain.
	if words = strings.Join(strings.Fields(s.secrets.hideInError(words)), " "); words != "" {
		message += fmt.Sprintf(": %.500s", words)
	}
	if cure != "" {
		message = strings.TrimSuffix(message, ".") + "; " + cure
	}
	return errors.New(message)
}

// diagnose returns what happened, the words of others about it, and the cure.
func (s *server) diagnose(err error) (what, words, cure string) {
	if failure, ok := errors.AsType[*sdk.APIError](err); ok && failure.HTTPStatusCode != 0 {
		return "answered " + status(failure.HTTPStatusCode), failure.Message, s.cure(failure.HTTPStatusCode)
	}
	if failure, ok := errors.AsType[*sdk.RequestError](err); ok {
		return "answered " + status(failure.HTTPStatusCode), string(failure.Body), s.cure(failure.HTTPStatusCode)
	}
	if errors.Is(err, errRedirect) || errors.Is(err, errTooLarge) {
		return "cannot be used", withoutURL(err).Error(), ""
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return "did not answer in time", withoutURL(err).Error(), ""
	}
	_, notJSON := errors.AsType[*json.SyntaxError](err)
	_, otherJSON := errors.AsType[*json.UnmarshalTypeError](err)
	if notJSON || otherJSON {
		return "sent something other than a chat completion", err.Error(), "check the base URL, which usually ends in /v1"
	}
	if errors.Is(err, sdk.ErrChatCompletionInvalidModel) {
		return "has no Chat Completions for " + s.model, "", "choose a chat model"
	}
	return "gave no answer", withoutURL(err).Error(), "check that it runs, and its address"
}

func withoutURL(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	return err
}

func (s *server) cure(code int) string {
	local := s.model == ""
	switch {
	case code == http.StatusUnauthorized && local:
		return "local: sends no key, so start the server without one"
	case code == http.StatusUnauthorized:
		return "set OPENAI_API_KEY to a key that it takes"
	case code == http.StatusNotFound && !local:
		return "check the model's name, and the base URL, which usually ends in /v1"
	case code == http.StatusTooManyRequests:
		return "check your quota, or try again later"
	}
	return ""
}

// secrets are the credentials that a server is sent and could echo, longest first.
type secrets []string

func findSecrets(base *url.URL, key string) secrets {
	found := []string{key}
	if base.User != nil {
		password, _ := base.User.Password()
		basic := base64.StdEncoding.EncodeToString([]byte(base.User.Username() + ":" + password))
		found = append(found, cmp.Or(password, base.User.Username()), basic)
	}
	for _, values := range base.Query() {
		found = append(found, values...)
	}
	var all secrets
	for _, secret := range found {
		quoted, _ := json.Marshal(secret)
		inJSON := string(quoted[1 : len(quoted)-1])
		all = append(all, secret, url.QueryEscape(secret), inJSON, strings.ReplaceAll(inJSON, "/", `\/`))
	}
	slices.SortFunc(all, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	return slices.Compact(all)
}

// People give servers that need no key a word such as "x" or "ollama". To hide
// that would garble an error, and change what the model types.
const (
	shortestInError = 4
	shortestInReply = 16
)

func (s secrets) hideInError(text string) string { return s.hide(text, shortestInError) }
func (s secrets) hideInReply(text string) string { return s.hide(text, shortestInReply) }

func (s secrets) hide(text string, shortest int) string {
	for _, secret := range s {
		if len(secret) >= shortest {
			text = strings.ReplaceAll(text, secret, "[hidden]")
		}
	}
	return text
}
