package main

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"
)

// safe makes text harmless to a terminal: what could move the cursor, start an
// escape sequence or reorder the line is spelled out, as \x1b or \u202e.
func safe(text string) string {
	text = strings.ReplaceAll(text, "\r\n", "\n")
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case size == 1 && (r == utf8.RuneError || harmful(r)):
			fmt.Fprintf(&out, `\x%02x`, text[0])
		case harmful(r):
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			out.WriteString(text[:size])
		}
		text = text[size:]
	}
	return out.String()
}

// safeJSON is safe for compact JSON, and keeps its value.
func safeJSON(document string) string {
	var out strings.Builder
	for _, r := range document {
		if harmful(r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func harmful(r rune) bool {
	if r < utf8.RuneSelf {
		return r != '\n' && r != '\t' && unicode.IsControl(r)
	}
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// oneLine makes text safe, puts it on one line, and cuts it to width characters.
func oneLine(text string, width int) string {
	if utf8.RuneCountInString(text) > width {
		text = fmt.Sprintf("%.*s…", width-1, text)
	}
	return strings.NewReplacer("\n", `\n`, "\t", `\t`).Replace(safe(text))
}

// indent puts prefix before every line, so that none can pass for one of ours.
func indent(prefix, text string) string {
	if text = strings.TrimRight(text, "\n"); text == "" {
		return ""
	}
	return prefix + strings.ReplaceAll(text, "\n", "\n"+prefix)
}

var plainWord = regexp.MustCompile(`^[\w@%+:,./-]+$`)

// shellWord quotes word, if it needs that to stay one word in a shell.
func shellWord(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
