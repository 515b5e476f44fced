package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"

	"usher/protocols"
)

// memory measures see's search among 100,000 notes of about 25 words each.
func (b *bench) memory(ctx context.Context) {
	const notes, batch, vocabulary = 100_000, 1000, 20_000
	seat := b.Seat("memory")
	_, err := b.NewSeat(ctx, protocols.SeatRequest{Name: "memory"})
	b.err = errors.Join(b.err, err)
	words := rand.NewZipf(rand.New(rand.NewPCG(1, 1)), 1.1, 1, vocabulary)
	for first := 0; first < notes && b.err == nil; first += batch {
		texts := make([]string, batch)
		for i := range texts {
			texts[i] = fmt.Sprintf("The invoice K%06d is %s. 我的客户在%s。", first+i, []string{"paid", "open"}[i%2], []string{"北京", "上海", "東京"}[i%3])
			for range 15 {
				texts[i] += fmt.Sprint(" w", words.Uint64())
			}
		}
		_, b.err = seat.AddNotes(ctx, texts...)
	}
	search := func(name, want string, query func(i int) string) {
		b.time(name, "20 ms", func(i int) error {
			reply, err := seat.See(ctx, protocols.SeeRequest{What: "memory", Query: query(i)})
			if err == nil && !strings.Contains(reply.Text, want) {
				err = fmt.Errorf("the reply lacks %q: %.200s", want, reply.Text)
			}
			return err
		})
	}
	always := func(query string) func(int) string { return func(int) string { return query } }
	search("Search of 100,000 notes, for a word in one", "K0", func(i int) string { return fmt.Sprintf("K%06d", i*997) })
	search("The same, for a word in all", "invoice", always("invoice"))
	search("For a Chinese character in all", "的", always("的"))
	search("For a word in all and a word in one", "K0", func(i int) string { return fmt.Sprintf("invoice K%06d", i*997) })
	search("For the start of a word in all", "invoice", always("invo"))
	search("For the start of 10,000 words", "K00", always("K00"))
	search("For two words, each in half and never together", "No note has all", always("paid open"))
	search("For a question that no note answers in full", "K000123", always("Was the invoice K000123 sent to 北京?"))
	b.time("A new run's context among them", "", func(int) error {
		_, err := seat.Context(ctx, "", 0)
		return err
	})
	b.err = errors.Join(b.err, b.RemoveSeat(ctx, "memory", true))
}
