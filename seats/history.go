package seats

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"usher/internal/ledger"
	"usher/protocols"
	"usher/seats/internal/store"
)

// readHistory reads the history, with the changes since the last call. It does not
// wait for a call that is running, and then leaves that call's changes to it.
func readHistory[T any](ctx context.Context, s *Seat, read func() (T, error)) (result T, err error) {
	_, done, err := s.begin(ctx)
	if err != nil {
		return result, err
	}
	defer done()
	select {
	case s.turn <- struct{}{}:
		new(keeping).catchUp(s)
		<-s.turn
	default:
	}
	return read()
}

// History describes the history of the workspace.
func (s *Seat) History(ctx context.Context) (protocols.History, error) {
	return readHistory(ctx, s, s.history.Status)
}

// Commits returns the last commits, the newest first. What a call was comes from
// the ledger, so that purging it there purges it here.
func (s *Seat) Commits(ctx context.Context, last int) ([]protocols.Commit, error) {
	commits, err := readHistory(ctx, s, func() ([]protocols.Commit, error) { return s.history.Log(last) })
	for i, c := range commits {
		if c.Kind != protocols.CommitCall {
			continue
		}
		var intent struct {
			Tool string
			Args json.RawMessage
		}
		entries, _ := s.manager.options.Ledger.Next(ctx, c.Entry-1, 1) // the commit stands without it
		if len(entries) == 1 && entries[0].Seat == s.id && json.Unmarshal(entries[0].Body, &intent) == nil {
			commits[i].Tool, commits[i].Args = intent.Tool, intent.Args
		}
	}
	return commits, err
}

// Diff compares two commits, or without from gives what one changed.
func (s *Seat) Diff(ctx context.Context, from, to string, patches bool) (protocols.Diff, error) {
	return readHistory(ctx, s, func() (protocols.Diff, error) { return s.history.Diff(from, to, patches) })
}

// Checkout changes the workspace by "undo", "rollback", "branch", "commit" or
// "discard". It waits for a running act or sh, and the agent's next reply says so.
func (s *Seat) Checkout(ctx context.Context, c Caller, verb string, r protocols.CheckoutRequest) (done protocols.Checkout, err error) {
	switch {
	case (verb == "rollback") != (r.To != ""):
		return done, badRequest(`a rollback needs "to", a commit's number or a branch's name, and nothing else takes it`)
	case verb == "branch" && r.Branch == "", (verb == "undo" || verb == "rollback") && r.Branch != "":
		return done, badRequest(`branch needs "branch", a name; commit and discard may have it, and nothing else takes it`)
	}
	ctx, end, err := s.beginFileWork(ctx)
	if err != nil {
		return done, err
	}
	defer end()
	new(keeping).catchUp(s)
	intent := func() (int64, error) {
		return s.manager.recordSeq(ctx, s.personEntry(c, ledger.KindHistory, struct {
			Event string `json:"event"`
			Seat  string `json:"seat"`
			protocols.CheckoutRequest
		}{verb, s.name, r}))
	}
	var told string
	switch verb {
	case "undo":
		done, err = s.history.Undo(intent)
		told = "undid the last call that changed files in /workspace."
	case "rollback":
		done, err = s.history.Rollback(r.To, intent)
		told = "put /workspace back as it was at another time."
	case "branch":
		done, err = s.history.Branch(r.Branch, intent)
	case "commit":
		done, err = s.history.Merge(r.Branch, intent)
	case "discard":
		done, err = s.history.Discard(r.Branch, intent)
	}
	if err == nil && done.Rewritten {
		s.notices.add(notice{line: cmp.Or(told, "gave /workspace the files of another branch.") + " Programs that are open may still show the old files."})
	}
	return done, err
}

// beginFileWork takes the seat's turn for a person, who may well be holding the seat.
func (s *Seat) beginFileWork(ctx context.Context) (_ context.Context, end func(), err error) {
	ctx, done, err := s.begin(ctx)
	if err != nil {
		return nil, nil, err
	}
	select {
	case s.turn <- struct{}{}:
		return ctx, func() { <-s.turn; done() }, nil
	case <-ctx.Done():
		defer done()
		return nil, nil, s.publicError(ctx, ctx.Err())
	}
}

// Fork makes a seat with this one's settings and notes, and the files of one of its commits.
func (s *Seat) Fork(ctx context.Context, c Caller, r protocols.ForkRequest) (done protocols.Checkout, err error) {
	at, err := readHistory(ctx, s, func() (int64, error) { return s.history.Find(r.At) })
	if err != nil {
		return done, err
	}
	m := s.manager
	m.changing.Lock()
	err = m.checkUnused(c, r.Name)
	m.changing.Unlock()
	if err != nil {
		return done, err
	}
	spec := s.currentRecord().Spec
	spec.Name = r.Name
	if _, err := m.create(ctx, c, spec, true); err != nil {
		return done, err
	}
	fork, err := m.Get(c, r.Name)
	if err != nil {
		return done, err
	}
	if done, err = fork.fillFrom(ctx, c, s, fmt.Sprint(at)); err != nil {
		err = errors.Join(err, m.Remove(ctx, c, r.Name, true))
	}
	return done, err
}

func (s *Seat) fillFrom(ctx context.Context, c Caller, source *Seat, at string) (done protocols.Checkout, err error) {
	ctx, end, err := s.beginFileWork(ctx)
	if err != nil {
		return done, err
	}
	defer end()
	seq, err := s.manager.recordSeq(ctx, s.personEntry(c, ledger.KindHistory, map[string]any{"event": "fork", "seat": s.name, "from": source.name, "to": at}))
	if err != nil {
		return done, err
	}
	if err := s.manager.memory.Copy(source.shelf(), s.shelf()); err != nil {
		return done, err
	}
	if done, err = source.history.Fork(at, s.history, seq); err != nil {
		return done, err
	}
	if err := errors.Join(s.inheritWork(source, at), s.inheritPackages(source)); err != nil {
		return done, err
	}
	return done, s.update(func(r *store.Record) { r.Forking = false })
}
