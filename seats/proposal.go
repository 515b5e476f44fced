package seats

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"usher/internal/inbox"
	"usher/internal/ledger"
	"usher/protocols"
)

// Proposal returns what an apply of a commit would change, by default of the files as they are.
func (s *Seat) Proposal(ctx context.Context, at string, patches bool) (protocols.Proposal, error) {
	return readHistory(ctx, s, func() (protocols.Proposal, error) { return s.history.Proposal(at, s.terms(), patches) })
}

// ProposedFiles writes a proposal's files as a tar stream: as they are to be, or as they were.
func (s *Seat) ProposedFiles(ctx context.Context, at string, before bool, w io.Writer) error {
	_, err := readHistory(ctx, s, func() (any, error) { return nil, s.history.ProposedFiles(at, s.terms(), before, w) })
	return err
}

// RecordApply hears of a step of an apply, which the caller carries out.
func (s *Seat) RecordApply(ctx context.Context, c Caller, e protocols.ApplyEvent) error {
	kind, known := map[string]string{
		protocols.ApplyBegun: "", protocols.ApplyFailed: "", protocols.ApplyDone: protocols.CommitApply, protocols.ApplyUndone: protocols.CommitUnapply,
	}[e.Event]
	if !known {
		return badRequest(`"event" is applying, applied, apply failed or unapplied, not %.40q`, e.Event)
	}
	ctx, done, err := s.begin(ctx)
	if err != nil {
		return err
	}
	defer done()
	seq, err := s.manager.recordSeq(ctx, s.personEntry(c, ledger.KindHistory, struct {
		Seat   string `json:"seat"`
		Folder string `json:"folder"`
		protocols.ApplyEvent
	}{s.name, s.terms().Folder, e}))
	if err != nil || kind == "" {
		return err
	}
	if err := s.history.Applied(s.terms(), protocols.Commit{Kind: kind, Entry: seq}, fmt.Sprint(e.Commit)); err != nil || kind != protocols.CommitApply {
		return err
	}
	s.offering.Lock()
	defer s.offering.Unlock()
	items, err := s.applyItems()
	for _, item := range items {
		if item.Details.Apply.Hash == e.Hash {
			err = errors.Join(err, s.closeItem(item, "The person has applied it."))
		}
	}
	return err
}

// Offer lists the seat's proposal in the inbox, in place of any earlier one. One
// that a person has denied is not listed again. It returns the pending item, if there is one.
func (s *Seat) Offer(ctx context.Context) (protocols.InboxItem, error) {
	if s.terms().Folder == "" {
		return protocols.InboxItem{}, nil
	}
	s.offering.Lock()
	defer s.offering.Unlock()
	proposal, err := s.Proposal(ctx, "", false)
	if err != nil {
		return protocols.InboxItem{}, err
	}
	items, err := s.applyItems()
	if err != nil {
		return protocols.InboxItem{}, err
	}
	if len(items) > 0 {
		switch last := items[len(items)-1]; {
		case last.Result.State == protocols.ResultRunning, last.Details.Apply.Hash == proposal.Hash && last.Status == protocols.StatusDenied:
			return protocols.InboxItem{}, nil
		case last.Details.Apply.Hash == proposal.Hash && last.Status == protocols.StatusPending:
			return last.InboxItem, nil
		}
	}
	item, err := s.propose(proposal, "", "Apply the changes in its workspace.")
	return item.InboxItem, err
}

// OfferAll is Offer for each of the caller's seats in which no run is at work.
func (m *Manager) OfferAll(ctx context.Context, c Caller) {
	for _, s := range m.all() {
		if !s.isOf(c) || s.notices.working() != "" {
			continue
		}
		if _, err := s.Offer(ctx); err != nil { // one damaged history must not hide the inbox
			m.options.Log.Error("list a seat's proposal", "seat", s.name, "error", err)
		}
	}
}

// propose makes a proposal the seat's only pending one. It needs s.offering.
func (s *Seat) propose(p protocols.Proposal, run, text string) (inbox.Item, error) {
	items, err := s.applyItems()
	for _, item := range items {
		err = errors.Join(err, s.closeItem(item, "A later proposal has taken its place."))
	}
	if err != nil || len(p.Changes) == 0 {
		return inbox.Item{}, err
	}
	return s.manager.options.Inbox.Add(inbox.Request{
		Owner: s.owner, SeatID: s.id, Seat: s.name, Run: run, For: "apply", Text: text, Details: protocols.Details{Apply: p.Details()},
	})
}

// applyItems returns the seat's proposals in the inbox, the oldest first.
func (s *Seat) applyItems() ([]inbox.Item, error) {
	items, err := s.manager.options.Inbox.List(inbox.Filter{Owner: s.owner, SeatID: s.id})
	return slices.DeleteFunc(items, func(item inbox.Item) bool { return item.For != "apply" }), err
}

func (s *Seat) closeItem(item inbox.Item, why string) error {
	if item.Status != protocols.StatusPending {
		return nil
	}
	_, err := s.manager.options.Inbox.Decide(s.owner, item.ID, protocols.Decision{Status: protocols.StatusDone, Answer: why}, nil)
	if _, decided := errors.AsType[*protocols.Error](err); decided { // by a person, just now
		return nil
	}
	return err
}

// apply asks that the workspace's changes go to their folder, unless that is sure to fail.
func (a asking) apply(ctx context.Context) (protocols.AskReply, error) {
	s := a.seat
	if s.terms().Folder == "" {
		return protocols.AskReply{}, s.errNoWork()
	}
	at, err := a.checkFolder(ctx)
	if err != nil {
		return protocols.AskReply{}, err
	}
	proposal, err := s.Proposal(ctx, at, false)
	if err != nil {
		return protocols.AskReply{}, err
	}
	var leftOut []string
	for _, file := range proposal.LeftOut {
		leftOut = append(leftOut, fmt.Sprintf("%s (%s)", file.Path, file.Why))
	}
	if len(proposal.Changes) == 0 {
		return protocols.AskReply{}, badRequest("/workspace has no change to apply. Left out: %s", cmp.Or(listSome(leftOut), "nothing"))
	}
	s.offering.Lock()
	item, err := s.propose(proposal, a.caller.Run, a.Text)
	s.offering.Unlock()
	if err != nil {
		return protocols.AskReply{}, err
	}
	reply, err := a.await(ctx, item)
	if len(leftOut) > 0 {
		reply.Text += " Left out: " + listSome(leftOut)
	}
	return reply, err
}

// checkFolder returns a commit whose proposal the folder can take. For a token, and for a folder
// on another machine, the daemon opens nothing: a conflict then shows at the apply.
func (a asking) checkFolder(ctx context.Context) (at string, err error) {
	s := a.seat
	if a.caller.Token != nil || s.terms().By != "" {
		return "", nil
	}
	checked, err := s.manager.options.CheckApply(ctx, s.owner, s.name)
	if err == nil && len(checked.Conflicts) > 0 {
		err = protocols.Errorf(protocols.Denied, "nobody was asked, as the person's folder has changed since the copy at: %s. "+
			"Take your changes there back, or ask for help with `usher seat sync %s`", listSome(checked.Conflicts), s.name)
	}
	return fmt.Sprint(checked.Commit), err
}

func listSome(items []string) string {
	const most = 20
	var shown []string
	for _, item := range items[:min(len(items), most)] {
		shown = append(shown, fmt.Sprintf("%.300s", item))
	}
	if len(items) > most {
		shown = append(shown, "…")
	}
	return strings.Join(shown, ", ")
}
