//go:build tokens

// The tokenizer's vocabularies take long to compile, so this has a tag of its own.

package tests_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"text/tabwriter"

	"github.com/tiktoken-go/tokenizer"

	"usher/protocols"
)

// claudeImageTokens is Anthropic's formula for an image that it does not scale down.
func claudeImageTokens(i *protocols.Image) int { return i.Width * i.Height / 750 }

// gptImageTokens is OpenAI's formula for GPT-4o and GPT-4.1 at high detail, for an
// image within 2048 pixels a side: its shorter side is cut to 768, and tiles are counted.
func gptImageTokens(i *protocols.Image) int {
	shorter := max(min(i.Width, i.Height), 768)
	tiles := func(side int) int { return (side*768/shorter + 511) / 512 }
	return 85 + 170*tiles(i.Width)*tiles(i.Height)
}

// TestTokensOfTheEditorTask prints the figures of docs/runs.md.
func TestTokensOfTheEditorTask(t *testing.T) {
	codec := must(tokenizer.Get(tokenizer.O200kBase))
	count := func(text string) int { return must(codec.Count(text)) }
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	row := func(name string, n [4]int) { fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%d\n", name, n[0], n[1], n[2], n[3]) }
	fmt.Fprintln(table, "Step\tReply of act\tWhole outline\tScreenshot, Claude\tScreenshot, GPT-4o")

	s := newSeat(t)
	name := typeText("textbox:Name", "note.txt")
	name.Replace = true
	var sum [4]int
	for _, turn := range []struct {
		name  string
		steps []protocols.Step
	}{
		{"Open Mousepad", []protocols.Step{open("mousepad")}},
		{"Type the note", []protocols.Step{typeText("textbox", note)}},
		{"Open the File menu", []protocols.Step{click("menuitem:File")}},
		{"Choose Save As", []protocols.Step{click("menuitem:Save As"), waitFor("textbox:Name")}},
		{"Type the name, and save", []protocols.Step{name, click("button:Save"), waitFor("window:note.txt")}},
	} {
		reply, screen := s.act(turn.steps...), s.see(protocols.SeeRequest{Image: true})
		tokens := [4]int{count(reply.Text), count(screen.Text), claudeImageTokens(screen.Image), gptImageTokens(screen.Image)}
		row(turn.name, tokens)
		for i := range sum {
			sum[i] += tokens[i]
		}
	}
	row("All five", sum)
	equal(t, s.sh("cat note.txt"), note)

	s.sh(`for i in $(seq 200); do echo $i > "quarterly report $i.txt"; done`)
	s.act(key("ctrl+shift+s"), waitFor("cell:quarterly"))
	fmt.Fprintf(table, "Save As, with its list full\t\t%d\n", count(s.see(protocols.SeeRequest{}).Text))

	d := s.daemon
	d.writeConfig(fmt.Sprintf("[models.usual]\nmodel = %q\n[models.small]\nmodel = %[1]q\ncontext = 4000\nvision = false", replying(t, `{"text":"Done."}`)))
	for _, model := range []string{"usual", "small"} {
		d.usher("run", "Nothing", "--model", model)
		var sent struct {
			Setup struct {
				System string
				Tools  json.RawMessage
			}
		}
		check(t, json.Unmarshal(must(os.ReadFile(filepath.Join(d.dir, "sent"))), &sent))
		fmt.Fprintf(table, "Prompt and tools, %s\t%d\n", model, count(sent.Setup.System)+count(string(sent.Setup.Tools)))
	}
	check(t, table.Flush())
}
