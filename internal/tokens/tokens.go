// Package tokens guesses how much of a model's context a text takes.
package tokens

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Estimate says how many tokens a text has, for no tokenizer in particular.
// It errs on the high side, since an overflow costs more than a line left out.
func Estimate(text string) int {
	const lettersInToken = 5
	tokens, letters, last := 0, 0, '\n'
	for _, r := range text {
		switch {
		case r >= utf8.RuneSelf:
			tokens += (utf8.RuneLen(r) + 1) / 2
		case unicode.IsLetter(r):
			if !unicode.IsLetter(last) || letters == lettersInToken || unicode.IsUpper(r) && unicode.IsLower(last) {
				tokens, letters = tokens+1, 0
			}
			letters++
		case r == ' ': // it joins the next token, but for an indent
			if last == '\n' {
				tokens++
			}
		case unicode.IsDigit(r) && last == ' ':
			tokens += 2
		default:
			tokens++
		}
		last = r
	}
	return tokens + strings.Count(text, "        ")
}
