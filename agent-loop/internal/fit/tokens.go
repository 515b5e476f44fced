// Package fit shortens tool definitions and results for a model with little
// context, or one that reads only text.
//
// Nothing is left out in silence: a shortened text counts what it lacks, and says
// how to get at it. A person's words are never shortened.
package fit

import (
	"sort"

	"usher/internal/tokens"
)

// Tokens estimates how many tokens a text has, on the high side.
func Tokens(text string) int { return tokens.Estimate(text) }

// clip returns a line's start and end, within so many tokens.
func clip(line string, tokens int) string {
	if Tokens(line) <= tokens {
		return line
	}
	runes := []rune(line)
	ends := func(n int) string { return string(runes[:n-n/3]) + " … " + string(runes[len(runes)-n/3:]) }
	tooMany := sort.Search(len(runes), func(n int) bool { return Tokens(ends(n)) > tokens })
	return ends(max(tooMany-1, 0))
}
