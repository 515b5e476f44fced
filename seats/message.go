package seats

import (
	"context"
	"strings"
	"unicode/utf8"

	"usher/internal/inbox"
	"usher/protocols"
)

const maxSubject = 200 // characters

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// messageRequest spells a message as it will be sent, which is what a person must see.
func messageRequest(r protocols.AskRequest) (protocols.AskRequest, error) {
	r.To, r.Text = strings.TrimSpace(r.To), lineEnds.Replace(r.Text)
	r.Subject = strings.Join(strings.Fields(r.Subject), " ")
	if n := utf8.RuneCountInString(r.Subject); n > maxSubject {
		return r, protocols.Errorf(protocols.Limit, "the subject has %d characters and may have %d; shorten it", n, maxSubject)
	}
	if strings.TrimSpace(r.Text) == "" {
		return r, badRequest(`a message needs "text", which is its body`)
	}
	return r, nil
}

func (a asking) message(ctx context.Context) (protocols.AskReply, error) {
	address := a.seat.manager.options.Address
	if address == nil {
		return protocols.AskReply{}, protocols.Errorf(protocols.Denied, "no message can be sent from here")
	}
	envelope, err := address(a.seat.owner, a.To, a.Subject)
	if err != nil {
		return protocols.AskReply{}, err
	}
	return a.approval(ctx, protocols.Details{Message: envelope})
}

// messageAdvice keeps an agent from taking an answer for a delivery, and from asking twice.
func messageAdvice(item inbox.Item) string {
	switch {
	case item.For != "message":
	case item.Status == protocols.StatusDone || item.Status == protocols.StatusDenied:
		return " Nothing was sent."
	case item.Undelivered():
		return " A person can send it again or drop it, so do not ask anew."
	}
	return ""
}
