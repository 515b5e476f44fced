package memory

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"usher/protocols"
)

// FTS5's bm25 visits every note that has a word, which for a common one is all of them. A
// search here reads the index from its newest end, and ranks only so many candidates.
const candidates = 200

// MaxQuery is the longest query, in characters.
const MaxQuery = 500

// shortestStart is how many letters a word needs to stand for the start of longer ones.
const shortestStart = 3

// Search returns the notes that have all the words of a query: first those with the query
// as it is written, then the newest, then those where a word only starts so. If there are
// none, it returns those with some of the words, the most and the rarest first.
func (m *Memory) Search(ctx context.Context, s Shelf, query string, limit int) (protocols.Notes, error) {
	if n := utf8.RuneCountInString(query); n > MaxQuery {
		return protocols.Notes{}, protocols.Errorf(protocols.Limit, "the query has %d characters and may have %d; give a few words", n, MaxQuery)
	}
	words := wordsOf(query)
	return m.read(ctx, s, func(h *shelf) (protocols.Notes, error) {
		if len(words) == 0 {
			return firstOf([]protocols.Note{}, limit), nil
		}
		notes, err := h.withAll(words, query, limit+1)
		if err != nil || len(notes) > 0 {
			return firstOf(notes, limit), err
		}
		notes, err = h.withSome(words, limit+1)
		found := firstOf(notes, limit)
		found.Partial = len(notes) > 0
		return found, err
	})
}

// wordsOf returns what a query looks for. Its signs count only if it has nothing else.
func wordsOf(query string) (words []piece) {
	pieces := split(query)
	hasWords := slices.ContainsFunc(pieces, func(p piece) bool { return p.class != sign })
	for _, p := range pieces {
		if (p.class != sign || !hasWords) && !slices.Contains(words, p) {
			words = append(words, p)
		}
	}
	return words
}

func phrase(terms ...string) string { return `"` + strings.Join(terms, " ") + `"` }

func (h *shelf) withAll(words []piece, query string, wanted int) ([]protocols.Note, error) {
	phrases := make([]string, len(words))
	for i, word := range words {
		terms := word.terms(h.id)
		if len(terms) > 1 {
			terms = terms[1 : len(terms)-1] // the outer pairs imply them
		}
		phrases[i] = phrase(terms...)
	}
	whole := strings.Join(phrases, " ")
	notes, err := h.newest(whole, max(wanted, candidates))
	if notes = asWrittenFirst(notes, query); err != nil || len(notes) >= wanted {
		return notes, err
	}
	// FTS5 reads all that starts with a word before it gives a row, so a common word stays whole.
	for i, word := range words {
		if word.class != letter || utf8.RuneCountInString(word.text) < shortestStart {
			continue
		}
		if rows, err := h.rows(phrases[i]); err != nil {
			return nil, err
		} else if len(rows) < candidates {
			phrases[i] += "*"
		}
	}
	starts := strings.Join(phrases, " ")
	if starts == whole {
		return notes, nil
	}
	more, err := h.newest(starts, wanted)
	return append(notes, slices.DeleteFunc(more, func(n protocols.Note) bool { return slices.Contains(notes, n) })...), err
}

func asWrittenFirst(notes []protocols.Note, query string) []protocols.Note {
	query = strings.ToLower(strings.TrimSpace(query))
	first, rest := []protocols.Note{}, []protocols.Note{}
	for _, n := range notes {
		if strings.Contains(strings.ToLower(n.Text), query) {
			first = append(first, n)
		} else {
			rest = append(rest, n)
		}
	}
	return append(first, rest...)
}

const newestRows = "SELECT rowid FROM search WHERE search MATCH ? ORDER BY rowid DESC LIMIT ?"

func (h *shelf) newest(match string, limit int) ([]protocols.Note, error) {
	return h.query("SELECT "+noteColumns+" FROM notes WHERE id IN ("+newestRows+") ORDER BY id DESC", match, limit)
}

// rows returns the candidates that match, as their rows of the index.
func (h *shelf) rows(match string) (rows []int64, err error) {
	var list []byte
	if err = h.tx.QueryRow("SELECT json_group_array(rowid) FROM ("+newestRows+")", match, candidates).Scan(&list); err == nil {
		err = json.Unmarshal(list, &rows)
	}
	return rows, err
}

func (h *shelf) withSome(words []piece, wanted int) ([]protocols.Note, error) {
	parts := map[string]bool{}
	for _, word := range words {
		terms := word.terms(h.id)
		for i, term := range terms {
			if len(terms) == 1 || i%2 == 1 { // of a stretch, the pairs
				parts[phrase(term)] = true
			}
		}
	}
	scores := map[int64]float64{}
	for _, part := range slices.Sorted(maps.Keys(parts)) {
		rows, err := h.rows(part)
		if err != nil {
			return nil, err
		}
		weight := math.Log(float64(min(h.notes, candidates)+1) / float64(len(rows)))
		for _, row := range rows {
			scores[row] += weight
		}
	}
	best := slices.SortedFunc(maps.Keys(scores), func(a, b int64) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(b, a)) })
	list, _ := json.Marshal(append([]int64{}, best[:min(len(best), wanted)]...)) // numbers cannot fail
	return h.query("SELECT "+noteColumns+" FROM json_each(?) AS best CROSS JOIN notes ON notes.id = best.value ORDER BY best.key", string(list))
}
