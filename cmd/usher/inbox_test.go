package main

import (
	"strings"
	"testing"

	"usher/protocols"
)

func TestTheListOfRequestsNamesAllOfTheirHostsOrNone(t *testing.T) {
	for hosts, want := range map[string]string{
		"example.com, *":                         "example.com, *: Why",
		strings.Repeat("example.com, ", 7) + "*": "8 hosts; read `usher inbox show q1` first: Why",
	} {
		if got := gist(protocols.InboxItem{ID: "q1", For: "host", Hosts: protocols.Hosts(hosts), Text: "Why"}); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestARequestForHostsIsShownWholeBeforeItIsApproved(t *testing.T) {
	host := strings.Repeat("example.com.", 19) + "example.org"
	item := protocols.InboxItem{For: "host", Hosts: protocols.Hosts(host)}
	if got := itemBody(item); !strings.Contains(got, host+"\n") || lookOf(item).deed == "" {
		t.Errorf("got %q and %+v", got, lookOf(item))
	}
}

func TestAMessageThatWasOnlyAnsweredDoesNotLookSent(t *testing.T) {
	item := protocols.InboxItem{For: "message", Status: protocols.StatusDone}
	if standing(item) != "answered" || !strings.Contains(replyHint(item), "nothing was carried out") {
		t.Errorf("got %q and %q", standing(item), replyHint(item))
	}
}
