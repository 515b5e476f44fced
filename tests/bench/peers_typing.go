package main

import (
	"context"
	"fmt"
	"strings"
	"time"
)

const (
	// longestDelay between keys is as far as a peer is slowed to make it exact.
	longestDelay = 8 * time.Millisecond
	// stalled is how long a wrong text must stay the same to count as the result.
	stalled = time.Second
)

// mixedText is 2,000 characters, of which about a fifth are on no US keyboard.
func mixedText() string {
	const line = "Order #4711 (\"rush\") for Zoë Müller, São Paulo: 3 × £12.50; καλημέρα, привет, 你好世界 🙂 a_b@example.com\n"
	return string([]rune(strings.Repeat(line, 30))[:2000])
}

// peersTyping types into a new editor each time. A peer begins with no delay
// between keys, and begins again with a longer one whenever its text is wrong.
func (b *bench) peersTyping(ctx context.Context) {
	r := b.row("Typing 2,000 mixed characters, intact", "ms", 10)
	var delays [stacks]time.Duration
	b.inTurn(b.samples, func(c int) error {
		for ; delays[c] <= longestDelay; delays[c] = max(2*delays[c], time.Millisecond) {
			var took time.Duration
			var intact bool
			err := b.with(ctx, c, thrifty, func(d desktop) (err error) {
				took, intact, err = typeAndRead(d, mixedText(), delays[c])
				return err
			})
			switch {
			case err != nil:
				return err
			case intact:
				r.addTime(c, took)
				if c > 0 {
					r.notes[c] = fmt.Sprintf("with a delay of %d ms", delays[c].Milliseconds())
				}
				return nil
			case c == 0:
				return fmt.Errorf("the text is not intact after %v", took)
			}
			r.samples[c] = nil
		}
		r.notes[c] = fmt.Sprintf("not intact with a delay of up to %d ms", longestDelay.Milliseconds())
		return nil
	})
}

// typeAndRead times typing up to the outline that has the whole text.
func typeAndRead(d desktop, text string, delay time.Duration) (took time.Duration, intact bool, err error) {
	if _, err := openAndFind(d, editor, isTextbox); err != nil {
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
