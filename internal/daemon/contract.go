package daemon

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"usher/internal/broker"
	"usher/internal/daemon/dispatch"
	"usher/internal/home"
	"usher/internal/wake"
	"usher/protocols"
	"usher/seats"
)

// Who decides a request.
const (
	byPerson = "person"
	byPolicy = "policy"
	byNobody = "nobody"
)

func (s *server) showContract(r *request) (any, error) {
	seat, err := s.seat(r)
	if err != nil {
		return nil, err
	}
	return s.complete(r, seat.Contract())
}

func (s *server) planSeat(r *request) (any, error) {
	wanted, err := s.wantedSeat(r)
	if err != nil {
		return nil, err
	}
	contract, err := s.seats.Plan(r.caller, wanted)
	if err != nil {
		return nil, err
	}
	return s.complete(r, contract)
}

// drafting is a contract that is being put into words.
type drafting struct {
	protocols.Contract
	r       *request
	isGuest bool
}

// complete adds what the daemon's configuration and the broker say.
func (s *server) complete(r *request, c protocols.Contract) (protocols.Contract, error) {
	config, err := home.LoadConfigFor(r.caller.UID)
	if err != nil {
		return c, err
	}
	if r.caller.Token != nil {
		config.InspectUnits = nil
	}
	c.Mounts, c.Allow, c.Forward, c.Env = list(c.Mounts), list(c.Allow), list(c.Forward), list(c.Env)
	c.Secrets, c.Unenforced, c.Units = list(c.Secrets), list(c.Unenforced), list(config.InspectUnits)
	d := &drafting{c, r, r.caller.UID != s.uid || r.caller.Token != nil}
	d.wordClauses()
	for _, kind := range seats.AskKinds() {
		termsOf := askTerms[kind]
		if !r.caller.MayAsk(kind) {
			termsOf = always(byNobody, "refused: the agent is on another machine")
		}
		for _, terms := range termsOf(d) {
			terms.For = kind
			d.Asks = append(d.Asks, terms)
		}
	}
	return d.Contract, nil
}

func (d *drafting) wordClauses() {
	d.May = []string{
		"use its own screen and clipboard, and run any installed program in its sandbox",
		"write to /workspace, which has a history, and to its $HOME and temporary folders",
		"see: " + strings.Join(append([]string{"screen"}, d.topics()...), ", "),
	}
	d.MayNot = []string{
		"reach your desktop, devices, keyrings or processes, another seat, or the ledger",
		"be root, gain a privilege, or write anywhere else",
		"approve a request, or change this contract",
	}
	if d.Image != "" {
		d.May[0] = "use its own screen and clipboard, and run any program of the image " + d.Image + " in its sandbox"
	}
	if d.Work != "" {
		d.MayNot = append(d.MayNot, "write to "+d.Work+", of which it has a copy")
	}
	var ports []string
	for _, port := range d.Forward {
		ports = append(ports, strconv.Itoa(port))
	}
	for _, c := range []struct {
		granted      []string
		may, without string
	}{
		{d.Packages, "use the packages that were approved for it: %s", ""},
		{d.Mounts, "read, live: %s", "read your files, beyond a copy that it is given"},
		{d.Allow, "reach, and send what it can read to: %s", "reach any host, until a person allows one"},
		{ports, "reach these ports of this machine's localhost: %s", ""},
		{d.Env, "read the variables that it was given: %s", "read any variable of yours"},
		{d.Secrets, "have these secrets typed by name, into programs that can then see them: %s", ""},
		{d.Units, "read the state and journal of: %s", "read the state or journal of a systemd unit"},
	} {
		if len(c.granted) > 0 {
			d.May = append(d.May, fmt.Sprintf(c.may, strings.Join(c.granted, ", ")))
		} else if c.without != "" {
			d.MayNot = append(d.MayNot, c.without)
		}
	}
	if len(d.Allow) > 0 {
		d.MayNot = append(d.MayNot, "reach any other host, until a person allows it")
	}
}

func (d *drafting) topics() (open []string) {
	for _, topic := range seats.Topics() {
		if len(d.Units) > 0 || topic != "service" && topic != "journal" {
			open = append(open, topic)
		}
	}
	return open
}

// askTerms has the terms of every kind of request.
var askTerms = map[string]func(*drafting) []protocols.AskTerms{
	"help":      always(byPerson, "an answer, or that a person take the seat"),
	"remember":  always(byPolicy, "that a note be kept for the seat's later runs"),
	"package":   (*drafting).packageTerms,
	"host":      (*drafting).hostTerms,
	"apply":     (*drafting).applyTerms,
	"wake":      (*drafting).wakeTerms,
	"message":   (*drafting).messageTerms,
	"candidate": (*drafting).candidateTerms,
}

func terms(decider, text string, choices ...string) []protocols.AskTerms {
	return []protocols.AskTerms{{DecidedBy: decider, Text: text, Choices: choices}}
}

func always(decider, text string) func(*drafting) []protocols.AskTerms {
	return func(*drafting) []protocols.AskTerms { return terms(decider, text) }
}

func (d *drafting) hostTerms() []protocols.AskTerms {
	if d.isGuest {
		return terms(byPerson, "that the seat may reach more hosts, on the public internet only")
	}
	return terms(byPerson, "that the seat may reach more hosts")
}

func (d *drafting) packageTerms() []protocols.AskTerms {
	if err := seats.CanInstall(d.Image); err != nil {
		return refused(err, "")
	}
	return terms(byPerson, "that Debian packages be installed, for this seat alone")
}

func (d *drafting) applyTerms() []protocols.AskTerms {
	if d.Exists && d.Work == "" {
		return terms(byNobody, "refused: the seat is not a copy of a folder")
	}
	return terms(byPerson, "that its changes go to "+cmp.Or(d.Work, "the folder given with --work"))
}

func (d *drafting) wakeTerms() []protocols.AskTerms {
	perDay, err := wakesPerDay()
	if err != nil {
		return refused(err, "")
	}
	return terms(byPolicy, fmt.Sprintf("that its task resume later: up to %d wake-ups at once, and %d firings a day", wake.MaxWakes, perDay))
}

func (d *drafting) messageTerms() []protocols.AskTerms {
	book, err := dispatch.Open(d.r.caller.UID)
	if choices := book.Choices(); len(choices) > 0 {
		return terms(byPerson, "that a mail or webhook be sent to", choices...)
	}
	return refused(err, "the configuration has no destination")
}

func (d *drafting) candidateTerms() (all []protocols.AskTerms) {
	status, err := broker.For(d.r.caller.UID).Status(d.r.Context())
	for _, decider := range []string{byPolicy, byPerson} {
		var names []string
		for _, c := range status.Candidates {
			if c.Policy == (decider == byPolicy) {
				names = append(names, c.Name)
			}
		}
		if names != nil {
			all = append(all, terms(decider, "that the broker try, as root", names...)...)
		}
	}
	if all == nil {
		return refused(err, "the broker has no candidate")
	}
	return all
}

func refused(err error, otherwise string) []protocols.AskTerms {
	var why string
	if refusal, ok := errors.AsType[*protocols.Error](err); ok {
		why = refusal.Message
	} else if err != nil {
		why = err.Error()
	}
	return terms(byNobody, "refused: "+cmp.Or(why, otherwise))
}
