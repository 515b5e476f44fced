// The tests in this folder keep the manual's references true.
package manual_test

import (
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/russross/blackfriday/v2"
)

var (
	repository = os.DirFS("../..")

	// foreign are the folders that hold nothing of the project's own writing.
	foreign = []string{".git", "bin", "dist", "node_modules", "testdata", "vendor", ".venv"}

	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

func TestEveryLinkAndAnchorResolves(t *testing.T) {
	for _, link := range deadLinks(t, repository) {
		t.Error("dead link in", link)
	}
}

func TestADeadLinkIsFound(t *testing.T) {
	tree := fstest.MapFS{
		"docs/b.md": {Data: []byte("# B\n\n## A seat's `--work`\n\n## B\n\n```sh\n# Comment\n```\n")},
		"a.md": {Data: []byte("# A\n\n[1](#a) [2](docs) [3](docs/b.md#a-seats---work) [4](docs/b.md#b-1) [5](https://example.com/x) `[6](x)`\n\n" +
			"![7](x.png)\n\n| Table |\n|---|\n| [8](#b) [9](docs/b.md#comment) |\n")},
	}
	want := []string{"a.md: x.png", "a.md: #b", "a.md: docs/b.md#comment"}
	if got := deadLinks(t, tree); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTheReadmeLinksToEveryPage(t *testing.T) {
	readme := readPage(t, repository, "README.md")
	for _, name := range files(t, repository, ".md") {
		if path.Dir(name) == "docs" && !slices.Contains(readme.links, name) {
			t.Errorf("README.md has no link to %s", name)
		}
	}
}

func TestEveryPageThatTheCodeNamesExists(t *testing.T) {
	mention := regexp.MustCompile(`\bdocs/[a-z]+\.md\b`)
	for _, name := range files(t, repository, "", ".go", ".py", ".toml", ".txt", ".service", ".yaml", ".nix") {
		if path.Dir(name) == "tests/manual" {
			continue
		}
		for _, named := range mention.FindAllString(read(t, repository, name), -1) {
			if _, err := fs.Stat(repository, named); err != nil {
				t.Errorf("%s names %s, which does not exist", name, named)
			}
		}
	}
}

func TestEveryTestThatThePagesNameExists(t *testing.T) {
	var tests strings.Builder
	for _, name := range files(t, repository, ".go") {
		if strings.HasSuffix(name, "_test.go") {
			tests.WriteString(read(t, repository, name))
		}
	}
	mention := regexp.MustCompile(`\bTest[A-Z]\w+`)
	for _, name := range files(t, repository, ".md") {
		for _, named := range mention.FindAllString(read(t, repository, name), -1) {
			if !strings.Contains(tests.String(), "\nfunc "+named+"(") {
				t.Errorf("%s names %s, which does not exist", name, named)
			}
		}
	}
}

// deadLinks returns each relative link that leads to no file or no heading, after the name of its page.
func deadLinks(t *testing.T, tree fs.FS) (dead []string) {
	names, pages := files(t, tree, ".md"), map[string]page{}
	for _, name := range names {
		pages[name] = readPage(t, tree, name)
	}
	for _, name := range names {
		for _, link := range pages[name].links {
			to, err := url.Parse(link)
			if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			if to.IsAbs() {
				continue
			}
			target := name
			if to.Path != "" {
				target = path.Join(path.Dir(name), to.Path)
			}
			if _, err := fs.Stat(tree, target); err != nil || to.Fragment != "" && !pages[target].anchors[to.Fragment] {
				dead = append(dead, name+": "+link)
			}
		}
	}
	return dead
}

type page struct {
	links   []string
	anchors map[string]bool
}

func readPage(t *testing.T, tree fs.FS, name string) page {
	p := page{anchors: map[string]bool{}}
	parser := blackfriday.New(blackfriday.WithExtensions(blackfriday.CommonExtensions))
	parser.Parse([]byte(read(t, tree, name))).Walk(func(n *blackfriday.Node, entering bool) blackfriday.WalkStatus {
		switch {
		case !entering:
		case n.Type == blackfriday.Link, n.Type == blackfriday.Image:
			p.links = append(p.links, string(n.Destination))
		case n.Type == blackfriday.Heading:
			p.addAnchor(n)
		}
		return blackfriday.GoToNext
	})
	return p
}

// addAnchor spells a heading as GitHub does. Blackfriday's own ids differ at punctuation.
func (p page) addAnchor(heading *blackfriday.Node) {
	var text strings.Builder
	heading.Walk(func(n *blackfriday.Node, _ bool) blackfriday.WalkStatus {
		text.Write(n.Literal)
		return blackfriday.GoToNext
	})
	first := strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(text.String()), ""), " ", "-")
	anchor := first
	for i := 1; p.anchors[anchor]; i++ {
		anchor = fmt.Sprintf("%s-%d", first, i)
	}
	p.anchors[anchor] = true
}

// files returns the project's own files that have one of these extensions.
func files(t *testing.T, tree fs.FS, extensions ...string) (names []string) {
	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains(foreign, entry.Name()):
			return fs.SkipDir
		case entry.Type().IsRegular() && slices.Contains(extensions, path.Ext(name)):
			names = append(names, name)
		}
		return nil
	})
	if err != nil || len(names) == 0 {
		t.Fatalf("found no file of %q: %v", extensions, err)
	}
	return names
}

func read(t *testing.T, tree fs.FS, name string) string {
	data, err := fs.ReadFile(tree, name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}
