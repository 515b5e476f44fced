package fit

import (
	"cmp"
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"strings"
	"unicode"

	"usher/agent-loop/internal/model"
	"usher/internal/lazy"
)

// minLineTokens is what a line may keep however little room there is.
const minLineTokens = 30

// An element's line has its start, which ends with its ref, and then notes and a value.
var elementLine = lazy.Regexp(`^( *)- ([a-z]+)(?: "(?:[^"\\]|\\.)*")?((?: \[[a-z=]+\])*)( \[ref=e\d+\])?`)

// What a line is worth. Each doubling of a run of like lines costs one, so that
// the first of a hundred links stay, and the last yield to the text beside them.
const (
	worthProse   = 100 // an outcome, an error or a heading
	worthWindow  = 90
	worthFocus   = 80
	worthInFront = 4 // added within the focused window, and again within a menu
	worthTask    = 6 // added for each word of the task that few lines have
)

var roleWorth = map[string]int{
	"alert": 12, "textbox": 10, "combobox": 9, "spinbutton": 8, "button": 8, "checkbox": 8, "switch": 8, "radio": 8,
	"slider": 7, "tab": 7, "menuitem": 7, "menuitemcheckbox": 7, "menuitemradio": 7, "option": 7, "heading": 7,
	"status": 6, "table": 6, "treegrid": 6, "grid": 6, "link": 6, "listitem": 5, "treeitem": 5, "text": 4, "cell": 4,
}

type line struct {
	text, role string
	parent     *line
	depth      int
	// front is the worth that it gives to all that is in it.
	front, worth int
	kept         bool
}

// Outline cuts a reply of see or act to about so many tokens. It keeps the windows,
// what has the focus, what the task names and then controls before text, each with
// the lines that hold it.
func Outline(text, task string, tokens int) string {
	if Tokens(text) <= tokens {
		return text
	}
	person, rest := model.PersonLines(text)
	room := tokens - Tokens(person) - noteTokens
	lines := readLines(strings.TrimSuffix(rest, "\n"), max(room/6, minLineTokens))
	favour(lines, task)
	for i, l := range slices.SortedStableFunc(slices.Values(lines), func(a, b *line) int { return cmp.Compare(b.worth, a.worth) }) {
		if cost := l.cost(); cost <= room || i == 0 {
			room -= cost
			for ; l != nil; l = l.parent {
				l.kept = true
			}
		}
	}
	var kept []string
	for _, l := range lines {
		if l.kept {
			kept = append(kept, l.text)
		}
	}
	return person + strings.Join(append(kept, leftOut(lines)), "\n")
}

// cost counts a line's tokens, with those of the lines that it would bring along.
func (l *line) cost() (tokens int) {
	for ; l != nil && !l.kept; l = l.parent {
		tokens += Tokens(l.text) + 1
	}
	return tokens
}

func readLines(text string, longest int) (lines []*line) {
	type kind struct {
		window *line
		role   string
	}
	alike := map[kind]uint{}
	var last, window *line
	for text := range strings.SplitSeq(text, "\n") {
		l := &line{worth: worthProse, depth: len(text) - len(strings.TrimLeft(text, " "))}
		for l.parent = last; l.parent != nil && l.parent.depth >= l.depth; {
			l.parent = l.parent.parent
		}
		if l.parent == nil {
			window = nil
		} else {
			l.front = l.parent.front
		}
		if m := elementLine().FindStringSubmatch(text); m != nil {
			start := strings.TrimSuffix(m[0], m[3]+m[4])
			l.text, l.role = clip(start, longest)+m[3]+m[4]+clip(text[len(m[0]):], longest), m[2]
			l.rate(m[3], m[4] != "")
			l.worth -= bits.Len(alike[kind{window, l.role}])
			alike[kind{window, l.role}]++
		} else {
			l.text = clip(text, 3*longest)
		}
		if l.parent == nil && isWindow(l.role) {
			window = l
		}
		lines, last = append(lines, l), l
	}
	return lines
}

func isWindow(role string) bool { return role == "window" || role == "dialog" }

// rate gives an element's line its worth. One without a ref is of an element that has gone.
func (l *line) rate(states string, present bool) {
	focused := strings.Contains(states, "[focused]")
	if l.role == "menu" || isWindow(l.role) && (focused || l.parent != nil) {
		l.front += worthInFront
	}
	switch {
	case focused:
		l.worth = worthFocus
	case !present || strings.Contains(states, "[disabled]"):
		l.worth = 0
	default:
		l.worth = roleWorth[l.role] + l.front
	}
	if isWindow(l.role) {
		l.worth += worthWindow
	}
}

// favour raises the lines that have a word of the task. A word that many have, as
// "the" or "row", tells nothing.
func favour(lines []*line, task string) {
	const many = 8
	having := map[string][]*line{}
	for _, word := range words(task) {
		having[word] = nil
	}
	for _, l := range lines {
		for _, word := range words(l.text) {
			if with, inTask := having[word]; inTask {
				having[word] = append(with, l)
			}
		}
	}
	for _, with := range having {
		if len(with) > many {
			continue
		}
		for _, l := range with {
			l.worth += worthTask * (1 + 2/len(with))
		}
	}
}

// words returns the different words of a text.
func words(text string) []string {
	all := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	slices.Sort(all)
	return slices.Compact(all)
}

func leftOut(lines []*line) string {
	total, roles := 0, map[string]int{}
	for _, l := range lines {
		if !l.kept {
			total++
			roles[cmp.Or(l.role, "other")]++
		}
	}
	if total == 0 {
		return "(long lines were cut at … to fit; see with find shows more of one)"
	}
	most := slices.SortedFunc(maps.Keys(roles), func(a, b string) int { return cmp.Or(cmp.Compare(roles[b], roles[a]), cmp.Compare(a, b)) })
	var counts []string
	for _, role := range most[:min(len(most), 3)] {
		counts = append(counts, fmt.Sprintf("%d %s", roles[role], role))
	}
	return fmt.Sprintf("(%d of %d lines left out to fit, such as %s; see with find shows any)", total, len(lines), strings.Join(counts, ", "))
}
