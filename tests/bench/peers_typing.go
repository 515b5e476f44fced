package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
)

const (
	// longestDelay between keys is as far as a peer is slowed to make it exact.
	longestDelay = 16 * time.Millisecond
	// tooSlow is how long a sample may take before it is the contender's only one.
	tooSlow = 15 * time.Second
	// stalled is how long a wrong text must stay the same to count as the result.
	stalled = time.Second
)

// mixedLine has about a fifth of its characters on no US keyboard.
const mixedLine = "Order #4711 (\"rush\") for Zoë Müller, São Paulo: 3 × £12.50; καλημέρα, привет, 你好世界 🙂 a_b@example.com\n"

// peersTyping types into a new editor each time. A peer begins with no delay
// between keys, and begins again with a longer one whenever its text is wrong.
func (b *bench) peersTyping(ctx context.Context) {
	r := b.row("Typing 2,000 mixed characters, intact", "ms", 10)
	text := string([]rune(strings.Repeat(mixedLine, 30))[:2000])
	var delays [stacks]time.Duration
	b.inTurn(b.samples, func(c int) (err error) {
		var took time.Duration
		arrives := func(text string) (intact bool) {
			err = b.with(ctx, c, thrifty, func(d desktop) (err error) {
				took, intact, err = typeAndRead(d, text, delays[c])
				return err
			})
			return intact && err == nil
		}
		if r.samples[c] != nil && r.percentile(c, 50) > float64(tooSlow.Milliseconds()) {
			return nil
		}
		for ; delays[c] <= longestDelay; delays[c] = max(2*delays[c], time.Millisecond) {
			// Three lines are enough to rule out most delays.
			if (r.samples[c] != nil || arrives(strings.Repeat(mixedLine, 3))) && arrives(text) {
				r.addTime(c, took)
				if c > 0 {
					r.notes[c] = fmt.Sprintf("with a delay of %d ms", delays[c].Milliseconds())
				}
				return nil
			}
			if err != nil || c == 0 {
				return cmp.Or(err, errors.New("the text is not intact"))
			}
			r.samples[c] = nil
		}
		r.notes[c] = fmt.Sprintf("not intact with a delay of up to %d ms", longestDelay.Milliseconds())
		return nil
	})
}

// typeAndRead times typing up to the outline that has the whole text.
func typeAndRead(d desktop, text string, delay time.Duration) (took time.Duration, intact bool, err error) {
	if err := openAndFind(d, editor, isTextbox); err != nil {
		return 0, false, err
	}
	start := time.Now()
	if err := d.write(text, delay); err != nil {
		return 0, false, err
	}
	for last, grew := "", time.Now(); last != text; {
		// An editor that has died of the flood has no text.
		if box, _ := find(d, isTextbox); box.Value != last {
			last, grew = box.Value, time.Now()
		} else if time.Since(grew) > stalled {
			return time.Since(start), false, nil
		}
	}
	return time.Since(start), true, nil
}
