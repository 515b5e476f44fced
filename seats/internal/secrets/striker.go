package secrets

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

const markStart = "[secret:"

// Mark is what stands in a secret's place.
func Mark(name string) string { return markStart + name + "]" }

// HasMark reports whether a secret was struck from text.
func HasMark(text string) bool { return strings.Contains(text, markStart) }

// Striker finds secrets in text. It never changes, and a nil one finds none.
//
// It looks for whole values only: if it struck parts, whoever knew one part could
// find the rest, a character at a time.
type Striker struct{ needles []needle }

// needle is one spelling of a secret, folded.
type needle struct{ name, text string }

// span is a range of bytes that spells a secret.
type span struct {
	from, to int
	name     string
}

// Strike returns text with a mark for each secret. Marks stay as they are.
func (s *Striker) Strike(text string) string {
	spans := s.spans(text)
	if len(spans) == 0 {
		return text
	}
	var struck strings.Builder
	at := 0
	for _, found := range spans {
		struck.WriteString(text[at:found.from] + Mark(found.name))
		at = found.to
	}
	return struck.String() + text[at:]
}

// StrikeCut is Strike for text that may have been cut out of a longer one, through a secret.
func (s *Striker) StrikeCut(text string) string {
	if s == nil {
		return text
	}
	const telling = 4 // fewer bytes match by chance
	text = s.Strike(text)
	folded := fold(text)
	head, tail := span{}, span{from: len(text)}
	for _, n := range s.needles {
		for size := telling; size < min(len(n.text), len(text)) && n.text != fold(Mark(n.name)); size++ {
			if size > head.to && strings.HasPrefix(folded, n.text[len(n.text)-size:]) {
				head = span{to: size, name: Mark(n.name)}
			}
			if len(text)-size < tail.from && strings.HasSuffix(folded, n.text[:size]) {
				tail = span{from: len(text) - size, name: Mark(n.name)}
			}
		}
	}
	return head.name + text[head.to:max(tail.from, head.to)] + tail.name
}

// Around returns the bounds of the secret that a cut of text at that byte would go
// through. Both are at if there is none.
func (s *Striker) Around(text string, at int) (from, to int) {
	for _, found := range s.spans(text) {
		if found.from < at && at < found.to {
			return found.from, found.to
		}
	}
	return at, at
}

// StrikeJSON strikes the string values of a compact JSON document.
func (s *Striker) StrikeJSON(document []byte) []byte {
	if s == nil {
		return document
	}
	var struck []byte
	for {
		start := bytes.IndexByte(document, '"')
		if start < 0 {
			return append(struck, document...)
		}
		end := start + 1
		for ; end < len(document)-1 && document[end] != '"'; end++ {
			if document[end] == '\\' {
				end++
			}
		}
		end = min(end+1, len(document))
		literal := document[start:end]
		var text string
		if isKey := bytes.HasPrefix(document[end:], []byte(":")); !isKey && json.Unmarshal(literal, &text) == nil {
			if now := s.Strike(text); now != text {
				literal, _ = json.Marshal(now)
			}
		}
		struck, document = append(append(struck, document[:start]...), literal...), document[end:]
	}
}

// spans returns where the secrets are, in order. Those that overlap are joined.
func (s *Striker) spans(text string) (joined []span) {
	if s == nil || len(text) < minPassword {
		return nil
	}
	const layers = 2 // as of a URL in JSON
	all := s.search(text, layers)
	slices.SortStableFunc(all, func(a, b span) int { return cmp.Or(a.from-b.from, b.to-a.to) })
	for _, found := range all {
		if last := len(joined) - 1; last >= 0 && found.from < joined[last].to {
			joined[last].to = max(joined[last].to, found.to)
		} else {
			joined = append(joined, found)
		}
	}
	return joined
}

// search looks in text, and under that many layers of escapes.
func (s *Striker) search(text string, layers int) (all []span) {
	folded := fold(text)
	for _, n := range s.needles {
		for at := 0; ; {
			i := strings.Index(folded[at:], n.text)
			if i < 0 {
				break
			}
			at += i + len(n.text)
			all = append(all, span{at - len(n.text), at, n.name})
		}
	}
	if layers == 0 {
		return all
	}
	for _, e := range escapings {
		if plain, edits := e.undo(text); len(edits) > 0 {
			for _, found := range s.search(plain, layers-1) {
				from, _ := edits.source(found.from)
				_, to := edits.source(found.to - 1)
				all = append(all, span{from, to, found.name})
			}
		}
	}
	return all
}

// fold puts ASCII in lower case, which moves no byte.
func fold(text string) string {
	folded := []byte(text)
	for i, c := range folded {
		if 'A' <= c && c <= 'Z' {
			folded[i] += 'a' - 'A'
		}
	}
	return string(folded)
}
