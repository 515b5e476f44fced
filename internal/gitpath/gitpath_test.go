package gitpath

import "testing"

func TestEverySpellingOfGitsFolderIsReserved(t *testing.T) {
	for _, name := range []string{".git", ".GIT", ".git.", ".git . ", "GIT~1", ".g\u200cit", "\ufeff.git", ".gıt", ".git::$INDEX_ALLOCATION", `a\.git\hooks`, ".gitmodules", ".husky"} {
		if !Reserved(name) {
			t.Errorf("%q is not reserved", name)
		}
	}
	for _, name := range []string{"git", ".gitignore", ".gitattributes", ".github", "a.git", ".git2"} {
		if Reserved(name) {
			t.Errorf("%q is reserved", name)
		}
	}
}

func TestARepositoryIsKnownByItsNames(t *testing.T) {
	if !Repository([]string{"HEAD", "objects", "refs"}) || !Repository([]string{"Head", "commondir"}) || Repository([]string{"head", "objects", "config"}) {
		t.Error("a repository has HEAD, and either commondir or objects and refs")
	}
}

func TestWithinComparesWholeNames(t *testing.T) {
	if !Within("Tools/hooks./x", "tools/hooks") || Within("tools/hooks2", "tools/hooks") || Within("tools", "tools/hooks") {
		t.Error("only tools/hooks and what is in it lies within tools/hooks")
	}
}
