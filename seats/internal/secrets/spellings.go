package secrets

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"html"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"
)

// An encoding that has one result is searched for as a spelling. Where each program
// escapes characters of its own choice, the escapes are undone in the text instead.

// spellings returns the needles for a value. Its mark is one, so that a password
// such as "secret" is not found again in the mark.
func spellings(name, value string) []needle {
	forms := []string{
		Mark(name), value, strings.ToUpper(value), strings.ToLower(value), hex.EncodeToString([]byte(value)),
		strings.Join(strings.Fields(value), " "),                                        // as a page shows it
		strings.ReplaceAll(value, " ", "+"),                                             // in a form
		strings.ReplaceAll(value, "'", `'\''`), strings.ReplaceAll(value, "'", `'"'"'`), // for a shell
		strings.ReplaceAll(value, "'", "''"), strings.ReplaceAll(value, `"`, `""`), // in SQL and CSV
	}
	for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
		// In a longer text it starts at any of three offsets, and shares a character with each neighbour.
		for offset := range 3 {
			data := append(make([]byte, offset), value...)
			own := encoding.EncodeToString(data)[(offset*8+5)/6:]
			if inner := own[:len(own)-min(len(data)%3, 1)]; len(inner) > minPassword {
				forms = append(forms, own, inner)
			}
		}
	}
	return needles(name, forms)
}

// codeSpellings returns the needles for a one-time code, which sites also show in halves.
func codeSpellings(name, code string) []needle {
	first, second := code[:len(code)/2], code[len(code)/2:]
	return needles(name, []string{code, first + " " + second, first + "-" + second,
		hex.EncodeToString([]byte(code)), base64.RawStdEncoding.EncodeToString([]byte(code))})
}

func needles(name string, forms []string) (all []needle) {
	for _, form := range forms {
		if n := (needle{name, fold(form)}); !slices.Contains(all, n) {
			all = append(all, n)
		}
	}
	return all
}

// escaping is one way to write characters.
type escaping struct {
	escape *regexp.Regexp
	plain  func(escape string) string
}

var escapings = []escaping{
	{regexp.MustCompile(`%[[:xdigit:]]{2}`), func(e string) string { c, _ := hex.DecodeString(e[1:]); return string(c) }},
	{regexp.MustCompile(`&#?\w{1,10};`), html.UnescapeString},
	{regexp.MustCompile(`\\(?:u[dD][89abAB]\w\w\\u\w{4}|u\w{4}|U\w{8}|x\w\w|[0-3][0-7]{2}|.)`), unbackslash},
	{regexp.MustCompile(`\n`), func(string) string { return "" }}, // as base64 and terminals wrap lines
}

func unbackslash(escape string) (plain string) {
	plain, err := strconv.Unquote(`"` + escape + `"`)
	if err != nil && json.Unmarshal([]byte(`"`+escape+`"`), &plain) != nil {
		return escape[1:]
	}
	return plain
}

// edit says that the bytes from..to of a text became at..end.
type edit struct{ from, to, at, end int }

type edits []edit

func (e escaping) undo(text string) (string, edits) {
	var plain strings.Builder
	var made edits
	done := 0
	for _, match := range e.escape.FindAllStringIndex(text, -1) {
		plain.WriteString(text[done:match[0]])
		at := plain.Len()
		plain.WriteString(e.plain(text[match[0]:match[1]]))
		made, done = append(made, edit{match[0], match[1], at, plain.Len()}), match[1]
	}
	if made == nil {
		return text, nil
	}
	return plain.String() + text[done:], made
}

// source returns the bytes that a byte of the edited text came from.
func (all edits) source(i int) (from, to int) {
	next := sort.Search(len(all), func(n int) bool { return all[n].at > i })
	if next == 0 {
		return i, i + 1
	}
	e := all[next-1]
	if i < e.end {
		return e.from, e.to
	}
	return e.to + i - e.end, e.to + i - e.end + 1
}
