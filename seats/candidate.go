package seats

import (
	"cmp"
	"context"
	"strings"

	"usher/internal/broker"
	"usher/protocols"
)

// candidateRequest takes the name from "text" if there is no "name". The broker's choices come later.
func candidateRequest(r protocols.AskRequest) (protocols.AskRequest, error) {
	r.Name = strings.TrimSpace(cmp.Or(r.Name, r.Text))
	if strings.TrimSpace(r.Text) == "" || strings.TrimSpace(r.Text) == r.Name {
		r.Text = "Try the candidate " + r.Name + "."
	}
	return r, nil
}

// candidate asks that the broker try one. Nothing that the agent wrote goes there: the name is the broker's own.
func (a asking) candidate(ctx context.Context) (protocols.AskReply, error) {
	status, err := broker.For(a.seat.owner).Status(ctx)
	if err != nil {
		return protocols.AskReply{}, err
	}
	c, err := status.Find(a.Name)
	if err != nil {
		return protocols.AskReply{}, err
	}
	return a.approval(ctx, protocols.Details{
		Candidate: protocols.Candidate{Name: c.Name, About: c.About, System: c.System, Digest: c.Digest, Policy: c.Policy},
	})
}
