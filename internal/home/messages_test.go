package home

import (
	"strings"
	"testing"
)

func TestAFaultInADestinationIsNamedWithoutItsSecret(t *testing.T) {
	const server = "[smtp]\nhost = 'smtp.example.com'\nfrom = 'a@example.com'\n"
	for text, want := range map[string]string{
		server + "[destinations.a]\nmail = ['Ana <ana@example.com>']": "",
		"[smtp]\nhost = '::1'\ntls = 'none'\nfrom = 'a@example.com'":  "",
		"[smtp]\nhost = 'a.example:587'":                              "port has a key of its own",
		"[smtp]\nhost = 'a.example'":                                  "from is one address",
		server + "tls = 'none'":                                       "only for a server on this machine",
		server + "tls = 'startls'":                                    `did you mean "starttls"`,
		server + "user = 'a'":                                         "a login needs user, and one of",
		server + "password = 'hunter2'":                               "password_file",
		server + "[destinations.a]\nmail = ['a@b.c, d@e.f']":          "is one address",
		server + "[destinations.a]":                                   "exactly one of",
		"[destinations.a]\nmail = ['a@example.com']":                  "needs an [smtp] table",
		"[destinations.a]\nurl = 'http://example.com/hunter2'":        "starts with https://",
		"[destinations.a]\nurl = 'https://a.example/%hunter2'":        "starts with https://",
		"[destinations.a]\nurl_file = 'a'\ntoken = 'hunter2'":         "token_credential",
		"[destinations.'a b']\nurl_file = 'a'":                        "a destination's name",
	} {
		got := ""
		if _, err := parseConfig(text); err != nil {
			got = err.Error()
		}
		if (got == "") != (want == "") || !strings.Contains(got, want) || strings.Contains(got, "hunter2") {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
