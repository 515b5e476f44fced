package suggest

import "testing"

func TestTheNearestChoiceIsTheOneMeant(t *testing.T) {
	choices := []string{"text", "to", "timeout_s", "type", "tree", "click", "clipboard"}
	for word, want := range map[string]string{
		"clik": "click", "CLICK": "click", "timeout": "timeout_s", "clip": "clipboard", "tpye": "type", "txet": "text",
	} {
		if got := Nearest(word, choices); got != want {
			t.Errorf("Nearest(%q) = %q, want %q", word, got, want)
		}
	}
}

func TestWithoutChoicesNothingIsSuggested(t *testing.T) {
	if got, want := Unknown("seat", "a", nil), `unknown seat "a"`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
