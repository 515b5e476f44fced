package eval

import "testing"

func TestEveryBuiltInSuiteLoads(t *testing.T) {
	for _, name := range BuiltinNames() {
		files, _ := Builtin(name)
		if _, err := Load(files, ".", name); err != nil {
			t.Error(err)
		}
	}
	for name, want := range map[string]bool{"desktop": true, "./desktop": false, "desktop/files": false, ".": false} {
		if _, ok := Builtin(name); ok != want {
			t.Errorf("%s is built in: %v", name, ok)
		}
	}
}
