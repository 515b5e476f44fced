package agentloop

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"usher/agent-loop/internal/fit"
	"usher/agent-loop/internal/model"
	"usher/internal/chattest"
	"usher/internal/home"
	"usher/protocols"
)

func longOutline() string {
	lines := []string{`- window "Files" [focused] [ref=e1]`}
	for i := range 500 {
		lines = append(lines, fmt.Sprintf(`  - cell "report %d" [ref=e%d]`, i, i+3))
	}
	return strings.Join(lines, "\n") + "\n  - button \"Save\" [ref=e2]"
}

func tokensOf(request chattest.Request) int {
	tools, _ := json.Marshal(request.Tools)
	tokens := len(tools) / 3
	for _, message := range request.Messages {
		tokens += fit.Tokens(message.Content.Text)
	}
	return tokens
}

func TestASmallModelsRequestsStayInsideItsContext(t *testing.T) {
	const context = 4000
	var f *fixture
	f = newFixture(t, script(8, func(turn int) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			counted("see", fmt.Sprintf(`{"find": "%d", "image": true}`, turn), tokensOf(f.model.Requests()[turn]))(w, r)
		}
	})...)
	f.configure(home.Model{Context: context, Vision: new(false), Constrain: new(false)})
	f.windows = 1
	f.tool = func(*http.Request, seen) any {
		return protocols.SeeReply{Text: longOutline(), Image: &protocols.Image{MIME: "image/png", Data: []byte("pixels")}}
	}
	f.ends(Done, "")
	for _, request := range f.model.Requests() {
		equal(t, request.Last().Content.Images, nil)
		if tokens := tokensOf(request); tokens > context-400 {
			t.Errorf("a request has %d tokens", tokens)
		}
		contains(t, request.Messages[0].Content.Text, shortPrompt)
		contains(t, request.Last().Content.Text, `button "Save" [ref=e2]`, "of 502 lines left out")
	}
	contains(t, f.model.Requests()[1].Last().Content.Text, noImage)
}

func TestATurnsResultsShareTheRoom(t *testing.T) {
	f := newFixture(t, chattest.Call(chattest.Tool("", "sh", "{}"), chattest.Tool("", "see", "{}"), chattest.Tool("", "act", "{}")), finish)
	f.configure(home.Model{Context: 12_000})
	f.tool = func(_ *http.Request, call seen) any {
		return protocols.SeeReply{Text: map[string]string{"sh": strings.Repeat("a line\n", 9000) + "the end", "see": longOutline(), "act": "changed"}[call.Tool]}
	}
	f.ends(Done, "")
	all := strings.Join(f.results(), "\n")
	if tokens := fit.Tokens(all); tokens < 2700 || tokens > 3000 {
		t.Errorf("the results have %d tokens", tokens)
	}
	contains(t, all, "the end", `button "Save"`, "\nchanged")
}

func TestATextOnlyModelIsOfferedNoImage(t *testing.T) {
	f := newFixture(t, finish)
	f.configure(home.Model{Vision: new(false)})
	f.ends(Done, "")
	tools, _ := json.Marshal(f.model.Requests()[0].Tools)
	if text := string(tools); strings.Contains(text, "image") || strings.Contains(text, "screenshot") || !strings.Contains(text, "region") {
		t.Errorf("the tools are %s", tools)
	}
}

func TestAModelsPointsAreScaledOnTheWayToTheSeat(t *testing.T) {
	f := newFixture(t, call("act", `{"steps":[{"do":"click","on":"500,500"}]}`), call("act", `{"steps":[{"do":"click","on":"1200,5"}]}`), finish)
	f.configure(home.Model{Scale: home.Scale{1000, 1000}})
	f.ends(Done, "")
	equal(t, f.calls, []seen{{"act", `{"steps":[{"do":"click","on":"640,400"}]}`, "r1", "r1.1.1"}})
	contains(t, f.results()[1], "1200,5 is off the screen, which goes from 0,0 to 1000,1000")
	contains(t, f.model.Requests()[0].Messages[0].Content.Text, "to 1000,1000 at the bottom right")
}

func TestAModelsKindOfImageIsAskedForInEachLookAtTheScreen(t *testing.T) {
	v := view{config: model.Config{ImageFormat: "jpeg", ImageScale: 0.5}}
	for call, want := range map[[2]string]string{
		{"see", `{"image":true}`}:  `{"format":"jpeg","image":true,"scale":0.5}`,
		{"act", `{"steps":[]}`}:    `{"format":"jpeg","scale":0.5,"steps":[]}`,
		{"see", `{"what":"log"}`}:  `{"what":"log"}`,
		{"sh", `{"command":"ls"}`}: `{"command":"ls"}`,
		{"see", `null`}:            `null`,
	} {
		if got, err := v.args(model.Call{Tool: call[0], Args: []byte(call[1])}); err != nil || string(got) != want {
			t.Errorf("%s: %s, %v", call, got, err)
		}
	}
}
