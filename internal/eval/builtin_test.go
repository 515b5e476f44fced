package eval

import "testing"

func TestTheDesktopSuiteLoads(t *testing.T) {
	files, err := Builtin(t.Context(), "desktop", nil)
	if err == nil {
		_, err = Load(files, ".", "desktop")
	}
	if err != nil {
		t.Error(err)
	}
}
