package memory

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// FTS5's own tokenizers do not serve every script: unicode61 takes a Chinese sentence for
// one word, and trigram cannot find a word of two characters. So terms are made here, and
// FTS5 only splits them at spaces and stems the English ones. A term has no ASCII but
// letters and digits, and so cannot be taken for the syntax of a query.

// class is what a character is to a search.
type class int

const (
	space class = iota
	// sign is punctuation, a symbol or an emoji.
	sign
	letter
	// unspaced is a letter of a script that does not mark where its words end.
	unspaced
)

// Korean has spaces, but joins its particles to the word before them.
var unspacedScripts = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Bopomofo, unicode.Yi,
	unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Tibetan,
	unicode.Tai_Le, unicode.Tai_Tham, unicode.Tai_Viet, unicode.New_Tai_Lue, unicode.Javanese, unicode.Balinese,
}

func classOf(r rune) class {
	switch {
	case unicode.IsSpace(r):
		return space
	case !unicode.In(r, unicode.L, unicode.N, unicode.M):
		return sign
	case r >= utf8.RuneSelf && (r == 'ー' || unicode.In(r, unspacedScripts...)):
		return unspaced
	}
	return letter
}

// plainLetters has those that Unicode does not take apart.
var plainLetters = strings.NewReplacer("ø", "o", "ł", "l", "đ", "d", "ħ", "h", "ı", "i", "æ", "ae", "œ", "oe")

// fold takes away case, width, accents and what is invisible.
func fold(text string) string {
	bare := strings.Map(func(r rune) rune {
		switch {
		case r < utf8.RuneSelf, r == '\u3099', r == '\u309a': // the voicing of kana makes another word, as a Thai or Indic vowel does
			return r
		case r == 'ـ', unicode.In(r, unicode.Cf, unicode.Variation_Selector),
			unicode.IsMark(r) && unicode.In(r, unicode.Inherited, unicode.Hebrew, unicode.Arabic, unicode.Cyrillic):
			return -1
		}
		return r
	}, norm.NFKD.String(text))
	return plainLetters.Replace(norm.NFC.String(cases.Fold().String(bare)))
}

// piece is a word, a stretch of an unspaced script, or one sign.
type piece struct {
	class class
	text  string
}

func split(text string) (pieces []piece) {
	text = fold(text) + " "
	start, current := 0, space
	for i, r := range text {
		if c := classOf(r); c != current || c == sign {
			if current != space {
				pieces = append(pieces, piece{current, text[start:i]})
			}
			start, current = i, c
		}
	}
	return pieces
}

// terms returns a piece's terms on a shelf. Those of an unspaced stretch are each character
// and, between them, each pair: a ab b bc c.
func (p piece) terms(shelf int64) (terms []string) {
	number := strconv.FormatInt(shelf, 10)
	if p.class == letter {
		return []string{number + "x" + p.text}
	}
	before := ""
	for _, r := range p.text {
		if p.class == sign {
			return []string{number + "z" + strconv.Itoa(int(r))}
		}
		if before != "" {
			terms = append(terms, before+string(r))
		}
		before = number + "x" + string(r)
		terms = append(terms, before)
	}
	return terms
}

// indexed is what the index gets of a note.
func indexed(shelf int64, text string) string {
	var terms []string
	for _, p := range split(text) {
		terms = append(terms, p.terms(shelf)...)
	}
	return strings.Join(terms, " ")
}
