package seats

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"usher/internal/egress"
	"usher/internal/ledger"
	"usher/protocols"
	"usher/seats/internal/store"
)

// maxAskedHosts keeps a request short enough to be read.
const maxAskedHosts = 50

// checkNetwork puts a new seat's hosts in their one spelling.
func checkNetwork(spec *protocols.SeatRequest) error {
	rules, err := egress.ParseRules(spec.Allow)
	if err == nil {
		err = egress.CheckForward(spec.Forward)
	}
	if err != nil {
		return badRequest("%v", err)
	}
	spec.Allow, spec.Forward = rules.Strings(), slices.Compact(slices.Sorted(slices.Values(spec.Forward)))
	return nil
}

func (s *Seat) newNetwork(spec protocols.SeatRequest) *egress.Network {
	rules, err := egress.ParseRules(spec.Allow)
	if err != nil {
		s.manager.options.Log.Error("the seat is allowed no host, as its record is damaged", "seat", s.name, "error", err)
	}
	book := s.manager.options.Ledger
	return egress.New(egress.Options{
		Rules: rules, PublicOnly: isGuest(s.owner), Forward: spec.Forward, Refused: s.refusals.add,
		Record: func(ctx context.Context, e egress.Event) error { return book.Append(ctx, s.netEntry(e)) },
		Note:   func(e egress.Event) { book.Note(s.netEntry(e)) },
	})
}

// netEntry has no actor of its own: any program of the seat may have connected.
func (s *Seat) netEntry(e egress.Event) ledger.Entry {
	made := entry(s.id, Caller{Run: s.notices.working()}, ledger.KindNet, struct {
		Seat string `json:"seat"`
		egress.Event
	}{s.name, e})
	made.Actor = "usher"
	return made
}

// Allow lets the seat reach more hosts, from now on and after a restart.
func (s *Seat) Allow(hosts []string) error {
	var rules egress.Rules
	var before []string
	var refusal error
	err := s.update(func(r *store.Record) {
		before = r.Spec.Allow
		if rules, refusal = egress.ParseRules(slices.Concat(r.Spec.Allow, hosts)); refusal == nil {
			r.Spec.Allow = rules.Strings()
		}
	})
	if refusal != nil {
		return protocols.Errorf(protocols.Limit, "%v", refusal)
	}
	if err != nil { // the request stays pending, and may yet be denied
		_ = s.update(func(r *store.Record) { r.Spec.Allow = before })
		return err
	}
	s.network.SetRules(rules)
	return nil
}

// hostRequest returns a request for hosts as a person is to see it.
func hostRequest(r protocols.AskRequest) (protocols.AskRequest, error) {
	// A text of nothing but hosts names them too.
	isWord := func(s string) bool { return !strings.ContainsAny(strings.TrimRight(s, ".:"), ".:*") }
	if text := protocols.Hosts(r.Text); r.Hosts == "" && !slices.ContainsFunc(text.List(), isWord) {
		r.Hosts, r.Text = text, ""
	}
	rules, err := egress.ParseRules(r.Hosts.List())
	switch {
	case err != nil:
		return r, badRequest("%v", err)
	case len(rules) == 0:
		return r, badRequest(`ask for host needs "hosts", as in {"for": "host", "hosts": ["example.com"], "text": "To read its manual"}`)
	case len(rules) > maxAskedHosts:
		return r, protocols.Errorf(protocols.Limit, "a request names at most %d hosts; cover several with one such as *.example.com", maxAskedHosts)
	}
	r.Hosts = protocols.Hosts(strings.Join(rules.Strings(), ", "))
	if strings.TrimSpace(r.Text) == "" {
		r.Text = fmt.Sprintf("To reach %s.", r.Hosts)
	}
	r.Text = strings.Join(append(rules.Cautions(), r.Text), "\n")
	return r, nil
}
