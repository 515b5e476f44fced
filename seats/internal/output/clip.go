// Package output collects what a seat's programs print, in bounded memory.
package output

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"usher/seats/internal/secrets"
)

// Clip is a writer that keeps the head and the tail of what it is given.
type Clip struct {
	// Secrets, if set, are not cut through, as their parts would not be struck.
	Secrets *secrets.Vault

	limit      int
	head, tail []byte
	total      int64
}

// NewClip returns a Clip that can give back up to limit bytes.
func NewClip(limit int) *Clip { return &Clip{limit: limit} }

func (c *Clip) Write(p []byte) (int, error) {
	c.total += int64(len(p))
	c.head = append(c.head, p[:min(len(p), c.limit-len(c.head))]...)
	c.tail = appendTail(c.tail, p, c.limit) // with what comes before the part that is shown
	return len(p), nil
}

// appendTail appends p, and keeps at least the last keep bytes and at most twice that.
func appendTail(tail, p []byte, keep int) []byte {
	p = p[max(len(p)-keep, 0):]
	if len(tail)+len(p) > 2*keep {
		tail = tail[:copy(tail, tail[len(tail)+len(p)-keep:])]
	}
	return append(tail, p...)
}

// Len returns how many bytes were written.
func (c *Clip) Len() int64 { return c.total }

// Text returns the output as UTF-8 in at most size bytes, and whether its middle
// had to go for that.
func (c *Clip) Text(size int) (text string, cut bool) {
	if c.total <= int64(size) {
		if text = valid(c.head); len(text) <= size {
			return text, false
		}
	}
	const roomForGap = 64
	half := max(size-roomForGap, 0) / 2
	head, tail := valid([]byte(c.first(string(c.head), half+utf8.UTFMax))), valid([]byte(c.last(string(c.tail), half+utf8.UTFMax)))
	// Cutting at any byte may halve a character, and the halves are dropped.
	head, tail = strings.ToValidUTF8(c.first(head, half), ""), strings.ToValidUTF8(c.last(tail, half), "")
	return fmt.Sprintf("%s\n[… %d bytes left out …]\n%s", head, max(c.total-int64(len(head)+len(tail)), 0), tail), true
}

func (c *Clip) first(text string, size int) string {
	end, _ := c.Secrets.Striker().Around(text, min(size, len(text)))
	return text[:end]
}

func (c *Clip) last(text string, size int) string {
	_, start := c.Secrets.Striker().Around(text, max(len(text)-size, 0))
	return text[start:]
}

func valid(p []byte) string { return strings.ToValidUTF8(string(p), string(utf8.RuneError)) }

// Share returns two outputs in size bytes together. One that is short leaves its
// room to the other.
func Share(a, b *Clip, size int) (textA, textB string, cut bool) {
	textA, cutA := a.Text(size - int(min(b.total, int64(size/2))))
	textB, cutB := b.Text(size - len(textA))
	return textA, textB, cutA || cutB
}
