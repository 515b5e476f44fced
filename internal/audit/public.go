package audit

import (
	"maps"
	"slices"
	"strings"

	"usher/internal/lazy"
	"usher/protocols"
)

// address marks who sends or gets a message.
const address = "address"

// wholly has the fields of a body that are private whatever they hold, after the kind
// of entry. A call's are under "call", and a list has no part in a field's name.
var wholly = map[string]string{
	"call args.steps.text": typed, "call args.steps.value": typed, "call reply.clipboard": typed, "call reply.answer": typed,
	"say text": typed, "hold note": typed, "inbox answer": typed, "run correction": typed, "memory texts": typed,
	// Any reply's text, and any error, can end in the outline or in a person's words.
	"call reply.text": screen, "call error.message": screen, "call reply.nodes": screen, "call reply.windows": screen, "call aims": screen,
	"call reply.result.text": screen, "inbox result.text": screen,
	"call args.to": address, "inbox details.message.from": address, "inbox details.message.to": address,
}

// spelling matches the keys of a step that types a character.
var spelling = lazy.Regexp(`(?i)(^|\s)(shift\+)?\S(\s|$)`)

// Finding is a place from which something was stripped.
type Finding struct {
	Seq   int64  `json:"seq"`
	Field string `json:"field"`
	What  string `json:"what"`
}

// Stripper takes private material out of entries. It must Learn all of them first, as
// what is typed in one can show in any other.
type Stripper struct{ known known }

// NewStripper returns one that also knows the secrets and the home in an environment.
func NewStripper(environ []string) *Stripper {
	s := &Stripper{known{}}
	for _, variable := range environ {
		if name, value, _ := strings.Cut(variable, "="); namesASecret().MatchString(name) {
			s.known.add(value, secret)
		} else if name == "HOME" && value != seatHome {
			s.known.add(value, homePath)
		}
	}
	return s
}

// Learn notes what was typed in an entry.
func (s *Stripper) Learn(e protocols.LedgerEntry) {
	rewrite(LineOf(e)["body"], "", func(field string, v any) any {
		if text, ok := v.(string); ok && whollyPrivate(e.Kind, field, v) == typed {
			s.known.add(text, typed)
		}
		return v
	})
}

// Strip returns an entry with a mark in place of each private thing, and where those were.
func (s *Stripper) Strip(e protocols.LedgerEntry) (Line, []Finding) {
	var findings []Finding
	mark := func(field, what string) string {
		if f := (Finding{e.Seq, field, what}); !slices.Contains(findings, f) {
			findings = append(findings, f)
		}
		return "[" + what + "]"
	}
	line := LineOf(e)
	line["body"] = rewrite(line["body"], "", func(field string, v any) any {
		if what := whollyPrivate(e.Kind, field, v); what != "" {
			return mark(field, what)
		}
		if argv, ok := v.([]any); ok && field == "args.steps.argv" {
			for i := len(argv) - 1; i > 0; i-- {
				if option, _ := argv[i-1].(string); takesASecret().MatchString(option) {
					argv[i] = mark(field, secret)
				}
			}
		}
		text, ok := v.(string)
		if !ok || slices.Contains(ownWords, field) {
			return v
		}
		var public strings.Builder
		at := 0
		for _, found := range s.known.find(text) {
			public.WriteString(text[at:found.from] + mark(field, found.kind))
			at = found.to
		}
		return public.String() + text[at:]
	})
	return line, findings
}

// ownWords are fields with words of Usher's own, which may have been typed too.
var ownWords = []string{"tool", "event", "kind", "status", "args.steps.do", "reply.outcome", "reply.status", "error.code"}

func whollyPrivate(kind, field string, v any) string {
	text, isText := v.(string)
	list, isList := v.([]any)
	switch {
	case v == nil, isText && text == "", isList && len(list) == 0:
		return ""
	case field == "" && isText: // a body that was damaged
		return screen
	case field == "args.steps.keys" && spelling().MatchString(text):
		return typed
	case kind == "intent" || kind == "result":
		kind = "call"
	}
	return wholly[kind+" "+field]
}

// rewrite puts each value through change, the outer first.
func rewrite(v any, field string, change func(field string, v any) any) any {
	v = change(field, v)
	switch v := v.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			v[key] = rewrite(v[key], strings.TrimPrefix(field+"."+key, "."), change)
		}
	case []any:
		for i := range v {
			v[i] = rewrite(v[i], field, change)
		}
	}
	return v
}
