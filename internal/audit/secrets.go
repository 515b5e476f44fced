package audit

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"usher/internal/lazy"
)

// The kinds of private material.
const (
	secret   = "secret"
	homePath = "home path"
	typed    = "typed text"
	screen   = "screen"
)

const (
	// secretName is a name under which a secret is usually kept.
	secretName = `[\w.-]*(?:(?:secret|token|passw(?:or)?d)(?:_\w+|\d+)?|passphrase|credentials?|(?:api|access|private|secret|[_-])key|_pass|_pwd|_auth)`
	// quote may end a name or start a value. It is escaped where JSON stands in a command.
	quote = `(?:\\?["'])?`
	// value is what is in quotes, or a word.
	value = `(\\"[^\n]+?\\"|"(?:\\.|[^"\n])+"|'[^'\n]+'|["']?[^\s"'&;,]+)`
	// restOfPath ends where a path in a command or a message would.
	restOfPath = `[^\s"'<>:;,|)]*`
)

var (
	namesASecret = lazy.Regexp(`(?i)^` + secretName + `$`)
	takesASecret = lazy.Regexp(`(?i)^--` + secretName + `$`)
)

// patterns find private material by its shape: in their first group, or else whole.
var patterns = []struct {
	kind  string
	shape func() *regexp.Regexp
}{
	{secret, lazy.Regexp(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----.*?(?:-----END [A-Z ]*-----|\z)`)},
	{secret, lazy.Regexp(`(?:[A-Za-z0-9+/=]+\r?\n)+-----END [A-Z ]*PRIVATE KEY[A-Z ]*-----`)}, // output can be cut at either end
	{secret, lazy.Regexp(`\b(?:sk-|[sr]k_live_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|hf_|npm_|pypi-|AIza|AKIA|ASIA)[\w-]{16,}`)},
	{secret, lazy.Regexp(`\beyJ[\w-]+\.[\w-]+\.[\w-]*`)},
	{secret, lazy.Regexp(`(?i)\b(?:authorization|cookie)` + quote + `: *` + quote + `([^\n"']+)`)},
	{secret, lazy.Regexp(`(?i)\bbearer +([\w.~+/=-]{8,})`)},
	{secret, lazy.Regexp(`://([^\s/]+)@`)},
	{secret, lazy.Regexp(`(?:\s-u|--user)[ =]["']?([^\s:"']+:[^\s"']+)`)},
	{secret, lazy.Regexp(`(?i)` + secretName + quote + `[ \t]*(?:=>|[=:]=*)[ \t]*` + value)},
	{secret, lazy.Regexp(`(?i)--` + secretName + ` +` + value)},
	{homePath, lazy.Regexp(`(?:^|[^\w.-])((?:/(?:var/)?home/[\w.@-]+|/Users/[\w.@-]+|/root\b)` + restOfPath + `)`)},
}

// seatHome is the same in every seat, and names nobody.
const seatHome = "/home/agent"

// shortestKnown is the length from which a known text is looked for everywhere. A
// shorter one would be found in common words.
const shortestKnown = 6

// known has texts that are private wherever they show, by their first bytes.
type known map[string]map[string]string

func (k known) add(text, kind string) {
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); len(line) < shortestKnown {
			continue
		}
		start := line[:shortestKnown]
		if k[start] == nil {
			k[start] = map[string]string{}
		}
		k[start][line] = kind
	}
}

type span struct {
	from, to int
	kind     string
}

// find returns where a text is private, in order. All is looked for in the text as it
// is, since taking one thing out could disguise another that overlaps it.
func (k known) find(text string) (spans []span) {
	for _, p := range patterns {
		for _, m := range p.shape().FindAllStringSubmatchIndex(text, -1) {
			from, to := m[len(m)-2], m[len(m)-1]
			if !strings.HasPrefix(text[from:to]+"/", seatHome+"/") {
				spans = append(spans, span{from, to, p.kind})
			}
		}
	}
	for i := range len(text) - shortestKnown + 1 {
		for line, kind := range k[text[i:i+shortestKnown]] {
			if strings.HasPrefix(text[i:], line) {
				spans = append(spans, span{i, i + len(line), kind})
			}
		}
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Or(a.from-b.from, b.to-a.to, cmp.Compare(a.kind, b.kind)) })
	var merged []span
	for _, s := range spans {
		if n := len(merged); n > 0 && s.from < merged[n-1].to {
			merged[n-1].to = max(merged[n-1].to, s.to)
		} else {
			merged = append(merged, s)
		}
	}
	return merged
}
