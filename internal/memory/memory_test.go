package memory

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"usher/protocols"
)

var mine = Shelf{Owner: 1000, Seat: "a"}

func open(t testing.TB) *Memory {
	t.Helper()
	m, err := Open(filepath.Join(t.TempDir(), "memory.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = m.Close() })
	return m
}

func recorded([]protocols.Note) error { return nil }

func add(t testing.TB, m *Memory, s Shelf, texts ...string) []protocols.Note {
	t.Helper()
	notes, err := m.Add(s, "run-1", texts, recorded)
	if err != nil {
		t.Fatal(err)
	}
	return notes
}

// finds checks the texts that a search gives, in their order.
func finds(t *testing.T, m *Memory, s Shelf, query string, want ...string) protocols.Notes {
	t.Helper()
	found, err := m.Search(t.Context(), s, query, 3)
	var got []string
	for _, note := range found.Notes {
		got = append(got, note.Text)
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("%q finds %q, %v; want %q", query, got, err, want)
	}
	return found
}

func refused(t *testing.T, err error, code protocols.Code) {
	t.Helper()
	if refusal, ok := errors.AsType[*protocols.Error](err); !ok || refusal.Code != code {
		t.Errorf("got %v, want %s", err, code)
	}
}

func TestAWordIsFoundInAnyScriptAndSpelling(t *testing.T) {
	m := open(t)
	notes := map[string][]string{
		"我的猫喜欢北京烤鸭":                        {"猫", "北京", "鸭", "我", "北京烤鸭", "猫 烤鸭"},
		"東京都でサーバーを再起動した":                   {"東京", "京都", "都", "サーバー", "ｻｰﾊﾞｰ", "再起動"},
		"東京と京都":                            nil,
		"ฉันชอบกินข้าวผัด":                 {"ข้าว", "กิน", "ข้าวผัด"},
		"อ่านข่าวทุกวัน":                   {"ข่าว"},
		"서울에서 회의가 있다":                      {"서울", "회의"},
		"Le CAFÉ de Łódź, Straße 5":        {"cafe", "café", "cafe\u0301", "lodz", "STRASSE", "ＣＡＦＥ"},
		"Встреча у ЁЛКИ в Москве":          {"елки", "ВСТРЕЧА", "москв"},
		"Ο ΔΡΌΜΟΣ για İstanbul":            {"δρομος", "istanbul"},
		"مَرْحَبًا שָׁלוֹם":                {"مرحبا", "שלום"},
		"किताब मेज़ पर है":                 {"किताब"},
		"打开Firefox浏览器":                     {"firefox", "打开firefox", "器"},
		"Two invoices were paid":           {"invoice", "invo", "INVOICES"},
		"mail ana@example.org: don't wait": {"ana@example.org", "don't", "don’t", `"wait"`, "(mail)*", "-wait", "^mail:", "@"},
		"shipped 🎉":                        {"🎉"},
		"this AND that, NOT NEAR":          {"AND", "NOT", "NEAR(this that)"},
	}
	for text := range notes {
		add(t, m, mine, text)
	}
	for text, queries := range notes {
		for _, query := range queries {
			found, err := m.Search(t.Context(), mine, query, 3)
			if err != nil || found.Partial || !slices.ContainsFunc(found.Notes, func(n protocols.Note) bool { return n.Text == text }) {
				t.Errorf("%q does not find %q: %+v, %v", query, text, found, err)
			}
		}
	}
	finds(t, m, mine, "東京都", "東京都でサーバーを再起動した")
	finds(t, m, mine, "ข้าว", "ฉันชอบกินข้าวผัด") // rice is not news
	for _, query := range []string{"犬", "कताब", "ハ", `"`, "*", "\x00", " ", "\u0301"} {
		finds(t, m, mine, query)
	}
}

func TestTheBestNotesComeFirst(t *testing.T) {
	m := open(t)
	add(t, m, mine, "use C++ here", "a category", "the cat is Ana's", "use C# here", "the dog", "the old cat")
	finds(t, m, mine, "c++", "use C++ here", "use C# here")
	finds(t, m, mine, "cat", "the old cat", "the cat is Ana's", "a category")
	if found := finds(t, m, mine, "Where is the cat?", "the cat is Ana's", "the old cat", "the dog"); !found.Partial || found.More || found.Total != 6 {
		t.Errorf("%+v", found)
	}
}

func TestAnOldNoteWithARareWordBeatsManyWithACommonOne(t *testing.T) {
	m := open(t)
	add(t, m, mine, "the printer is called Moby")
	var texts []string
	for i := range 2 * candidates {
		texts = append(texts, fmt.Sprint("the report ", i))
	}
	add(t, m, mine, texts...)
	finds(t, m, mine, "the printer", "the printer is called Moby")
	if found := finds(t, m, mine, "print the report on Moby", "the printer is called Moby", "the report 399", "the report 398"); !found.More {
		t.Errorf("%+v", found)
	}
}

func TestAShelfIsAnOwnersAndANamesAlone(t *testing.T) {
	m := open(t)
	others := []Shelf{{Owner: 1001, Seat: "a"}, {Owner: 1000, Seat: "b"}}
	add(t, m, mine, "my plan", "x1 plan")
	for _, other := range others {
		finds(t, m, other, "plan")
		refused(t, m.Remove(other, []string{"n1"}, func() error { return nil }), protocols.NotFound)
		if id := add(t, m, other, "their plan")[0].ID; id != "n1" {
			t.Errorf("another shelf starts at %s", id)
		}
	}
	finds(t, m, mine, "plan", "x1 plan", "my plan")
	if err := m.Purge(mine); err != nil {
		t.Fatal(err)
	}
	add(t, m, mine, "a new plan")
	finds(t, m, mine, "plan", "a new plan")
	finds(t, m, others[0], "plan", "their plan")
	var indexed int
	if err := m.db.QueryRow("SELECT count(*) FROM search").Scan(&indexed); err != nil || indexed != 3 {
		t.Errorf("the index has %d notes, %v", indexed, err)
	}
}

func TestAChangeIsWholeOrNothing(t *testing.T) {
	m := open(t)
	add(t, m, mine, "\ufeffone\r\nnote\r\n", "two note")
	_, err := m.Add(mine, "", []string{"a note", " \n"}, recorded)
	refused(t, err, protocols.BadRequest)
	_, err = m.Add(mine, "", []string{strings.Repeat("x", maxText+1)}, recorded)
	refused(t, err, protocols.Limit)
	_, err = m.Add(mine, "", []string{"a note"}, func([]protocols.Note) error { return protocols.Errorf(protocols.LedgerUnavailable, "") })
	refused(t, err, protocols.LedgerUnavailable)
	refused(t, m.Remove(mine, []string{"n1", "n9"}, nil), protocols.NotFound)
	refused(t, m.Remove(mine, []string{"n1", "n+2"}, nil), protocols.BadRequest)
	_, err = m.Search(t.Context(), mine, strings.Repeat("x", MaxQuery+1), 1)
	refused(t, err, protocols.Limit)
	finds(t, m, mine, "note", "two note", "one\nnote")

	if err := m.Remove(mine, []string{"n2", "n2"}, func() error { return nil }); err != nil {
		t.Fatal(err)
	}
	finds(t, m, mine, "note", "one\nnote")
	if id := add(t, m, mine, "three")[0].ID; id != "n3" {
		t.Errorf("the id %s was used again", id)
	}
}

func TestAFullShelfRefusesUntilThereIsRoom(t *testing.T) {
	for _, nearlyFull := range []string{fmt.Sprint("notes = ", maxNotes-1), fmt.Sprint("bytes = ", maxBytes-len("last"))} {
		m := open(t)
		add(t, m, mine, "first")
		if _, err := m.db.Exec("UPDATE shelves SET " + nearlyFull); err != nil {
			t.Fatal(err)
		}
		add(t, m, mine, "last")
		_, err := m.Add(mine, "", []string{"more"}, recorded)
		refused(t, err, protocols.Limit)
		if err := m.Remove(mine, []string{"n1"}, func() error { return nil }); err != nil {
			t.Fatal(err)
		}
		add(t, m, mine, "more")
	}
}

func FuzzANoteIsFoundByItsOwnText(f *testing.F) {
	for _, seed := range []string{`"a" OR b* NOT (c:d) ^e {f} + -`, "猫", "ー", "ก้", "ǅ ẞ ㍿ ﷺ", "a\x00b", "???", "👍🏽", strings.Repeat("long", 100)} {
		f.Add(seed)
	}
	m := open(f)
	f.Fuzz(func(t *testing.T, text string) {
		text, err := Clean(fmt.Sprintf("%.*s", MaxQuery, strings.ToValidUTF8(text, "")))
		if err != nil || len(split(text)) == 0 {
			return
		}
		note := add(t, m, mine, text)[0]
		found, err := m.Search(t.Context(), mine, text, 1)
		if err != nil || found.Partial || len(found.Notes) != 1 || found.Notes[0] != note {
			t.Errorf("%q finds %+v, %v", text, found, err)
		}
	})
}
