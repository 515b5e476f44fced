package seats

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"usher/internal/inbox"
	"usher/internal/suggest"
	"usher/internal/wake"
	"usher/protocols"
	"usher/seats/internal/outline"
)

const maxAskWaitS = 60 * 60

// asking is a new request on its way through the gate.
type asking struct {
	protocols.AskRequest
	seat   *Seat
	caller Caller
}

// askKind is a value of "for".
type askKind struct {
	// fields are those that it takes, beside "for", "text" and "wait_s".
	fields []string
	// check runs before the gate, and may put the request in its one spelling.
	check func(protocols.AskRequest) (protocols.AskRequest, error)
	do    func(asking, context.Context) (protocols.AskReply, error)
}

var askKinds = map[string]askKind{
	"help":      {nil, needsText, asking.person},
	"host":      {[]string{"hosts"}, hostRequest, asking.host},
	"apply":     {nil, needsText, asking.apply},
	"remember":  {nil, noteRequest, asking.remember},
	"message":   {[]string{"to", "subject"}, messageRequest, asking.message},
	"candidate": {[]string{"name"}, candidateRequest, asking.candidate},
	"package":   {[]string{"name"}, packageRequest, asking.packages},
	"wake":      {[]string{"when"}, nil, asking.wake},
}

// Ask makes a request, or asks after an earlier one. It never waits for another call.
func (s *Seat) Ask(ctx context.Context, c Caller, r protocols.AskRequest) (protocols.AskReply, error) {
	// Its words are stored outside the ledger, and may be sent, or copied to a fork.
	r.Text, r.Subject = s.vault.Striker().Strike(r.Text), s.vault.Striker().Strike(r.Subject)
	kind, err := kindOf(r)
	if err == nil {
		err = admitAsk(c, r)
	}
	if err == nil && kind.check != nil {
		r, err = kind.check(r)
	}
	if err != nil {
		return protocols.AskReply{}, err
	}
	k := call[protocols.AskReply]{tool: "ask", access: adds, args: r}
	if r.ID != "" {
		k.access = inquires
	}
	k.do = func(ctx context.Context) (protocols.AskReply, error) { return kind.do(asking{r, s, c}, ctx) }
	return k.through(ctx, s, c)
}

func kindOf(r protocols.AskRequest) (askKind, error) {
	kind, known := askKinds[r.For]
	switch {
	case r.WaitS < 0 || r.WaitS > maxAskWaitS:
		return kind, badRequest(`"wait_s" goes from 0 to %d, not %g`, maxAskWaitS, r.WaitS)
	case r.ID != "" && r.Text != "":
		return kind, badRequest(`give "for" and "text" for a new request, or "id" alone for an earlier one`)
	case r.ID != "":
		return askKind{do: asking.after}, nil
	case r.For == "":
		return kind, badRequest(`ask needs "for" and "text", as in {"for": "help", "text": "Which account?"}, or the "id" of an earlier request`)
	case !known:
		return kind, badRequest("%s", suggest.Unknown(`value of "for"`, r.For, slices.Sorted(maps.Keys(askKinds))))
	}
	if r.For != "wake" && r.When == wake.Decided {
		kind.fields, kind.do = append([]string{"when"}, kind.fields...), thenSleep(kind.do)
	}
	for field, value := range reflect.ValueOf(r).Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if value.IsZero() || slices.Contains(kind.fields, name) {
			continue
		}
		takers := slices.DeleteFunc(AskKinds(), func(other string) bool { return !slices.Contains(askKinds[other].fields, name) })
		if len(takers) > 0 {
			return kind, badRequest(`%q goes with "for": "%s"`, name, strings.Join(takers, `" or "`))
		}
	}
	return kind, nil
}

func needsText(r protocols.AskRequest) (protocols.AskRequest, error) {
	if strings.TrimSpace(r.Text) == "" {
		return r, badRequest(`ask needs "text": say what you need, and why`)
	}
	return r, nil
}

// person puts the request to a person as it is.
func (a asking) person(ctx context.Context) (protocols.AskReply, error) {
	return a.approval(ctx, protocols.Details{})
}

// approval puts the request to a person, with what Usher does if they approve.
func (a asking) approval(ctx context.Context, details protocols.Details) (protocols.AskReply, error) {
	s := a.seat
	item, err := s.manager.options.Inbox.Add(inbox.Request{
		Owner: s.owner, SeatID: s.id, Seat: s.name, Run: a.caller.Run, For: a.For, Text: a.Text, Hosts: a.Hosts, Details: details,
	})
	if err != nil {
		return protocols.AskReply{}, err
	}
	return a.await(ctx, item)
}

// after asks after an earlier request.
func (a asking) after(ctx context.Context) (protocols.AskReply, error) {
	item, err := a.seat.manager.options.Inbox.Get(a.seat.owner, a.ID)
	if err != nil || item.SeatID != a.seat.id {
		return protocols.AskReply{}, protocols.Errorf(protocols.NotFound, `this seat has no request %.40q; see lists them with {"what": "inbox"}`, a.ID)
	}
	return a.await(ctx, item)
}

// await gives an item "wait_s" to be settled.
func (a asking) await(ctx context.Context, item inbox.Item) (_ protocols.AskReply, err error) {
	if a.WaitS > 0 {
		ctx, cancel := context.WithTimeout(ctx, seconds(a.WaitS))
		defer cancel()
		if item, err = a.seat.manager.options.Inbox.Wait(ctx, item.Owner, item.ID); err != nil {
			return protocols.AskReply{}, err
		}
	}
	return protocols.AskReply{Text: statusText(item), ID: item.ID, Status: item.Status, Answer: item.Answer, Result: item.Result}, nil
}

func statusText(item inbox.Item) string {
	text := fmt.Sprintf("Request %s is %s.", item.ID, item.Status)
	if item.Result.State != "" {
		text += strings.TrimRight(fmt.Sprintf(" Carrying it out: %s. %s", item.Result.State, item.Result.Text), " ")
	}
	if !item.Settled() {
		text += fmt.Sprintf(` Ask after it with {"id": %q, "wait_s": 60}.`, item.ID)
	}
	if item.Hosts != "" && item.Status == protocols.StatusApproved {
		text += fmt.Sprintf(" The seat may now reach %s: try again.", item.Hosts)
	} else if item.Hosts != "" && item.Status == protocols.StatusDone {
		text += " No host was allowed."
	}
	text += messageAdvice(item) + packageAdvice(item)
	if item.Answer != "" {
		text += " The answer: " + item.Answer
	}
	return text
}

// inboxText lists the seat's latest requests that hold the query.
func (s *Seat) inboxText(_ context.Context, query string) (string, error) {
	const shown = 50
	items, err := s.manager.options.Inbox.List(inbox.Filter{Owner: s.owner, SeatID: s.id})
	var lines []string
	for _, item := range items {
		item.Text, item.Answer = s.vault.Striker().Strike(item.Text), s.vault.Striker().Strike(item.Answer) // before they are cut or searched
		line := fmt.Sprintf("- %s %s [%s]: %s", item.ID, item.For, item.Status, outline.Quote(fmt.Sprintf("%.200s", item.Text)))
		if item.Hosts != "" {
			line += ", for " + string(item.Hosts)
		}
		if names := item.Details.Packages.Names; names != "" {
			line += ", for " + names
		}
		if item.Result.State != "" {
			line += ", carrying it out: " + string(item.Result.State)
		}
		if item.Answer != "" {
			line += ", answered " + outline.Quote(fmt.Sprintf("%.1000s", item.Answer))
		}
		if strings.Contains(strings.ToLower(line+item.Text+item.Answer), strings.ToLower(query)) {
			lines = append(lines, line)
		}
	}
	if earlier := len(lines) - shown; earlier > 0 {
		lines = append([]string{fmt.Sprintf("(%s left out)", outline.Count(earlier, "earlier request"))}, lines[earlier:]...)
	} else if len(lines) == 0 {
		return "This seat has no such request.", err
	}
	return strings.Join(lines, "\n"), err
}
