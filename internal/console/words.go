package console

import (
	"cmp"
	"fmt"
	"strings"

	"usher/protocols"
)

// maxWords is how many characters of a call are shown.
const maxWords = 4000

// arguments has the fields of all four tools, as the ledger keeps them.
type arguments struct {
	Steps                                           []action
	Command, Find, What, Query, Text, ID, For, Name string
	Image, Marks                                    bool
	Hosts                                           []string
}

type action struct {
	protocols.Step
	// Withheld is the length of text that the ledger left out.
	Withheld int
}

func describeCall(tool string, a arguments) string {
	var words string
	switch tool {
	case "see":
		words = describeSee(a)
	case "act":
		phrases := make([]string, len(a.Steps))
		for i, step := range a.Steps {
			phrases[i] = step.describe()
		}
		words = strings.Join(phrases, ", then ")
	case "sh":
		words = a.Command
	case "ask":
		words = withWords(strings.TrimSpace("ask for "+a.For+" "+strings.Join(a.Hosts, ", ")+a.Name), a.Text)
	default:
		words = "a call whose record was purged"
	}
	if short := fmt.Sprintf("%.*s", maxWords, words); short != words {
		return short + "…"
	}
	return words
}

func describeSee(a arguments) string {
	switch {
	case a.What != "" && a.What != "screen":
		return withWords("read the "+a.What, a.Query)
	case a.Find != "":
		return "look for " + target(a.Find)
	case a.Image || a.Marks:
		return "take a screenshot"
	}
	return "read the screen"
}

func (a action) describe() string {
	on := target(a.On)
	switch a.Do {
	case "open":
		return "open " + strings.Join(a.Argv, " ")
	case "click":
		return phrase(a.Keys, map[int]string{2: "double", 3: "triple"}[a.Count], a.Button, "click", on)
	case "type":
		return phrase("type", a.content(), after("into", on))
	case "key":
		if a.Repeat > 1 {
			return fmt.Sprintf("press %s %d times", a.content(), a.Repeat)
		}
		return "press " + a.content()
	case "set":
		return phrase("set", on, "to", a.content())
	case "drag":
		return phrase("drag", on, "to", target(a.To))
	case "move":
		return "point at " + on
	case "down", "up":
		return phrase("mouse", a.Do, after("on", on))
	case "window":
		return phrase(cmp.Or(a.State, "place"), cmp.Or(on, "the window"))
	case "clipboard":
		return cmp.Or(after("copy", a.content()), "read the clipboard")
	case "wait":
		if a.Gone {
			return phrase("wait until", on, "is gone")
		}
		return cmp.Or(after("wait for", on), fmt.Sprintf("wait %d ms", a.MS))
	}
	return phrase(a.Do, on)
}

// content is what a step types, presses or sets.
func (a action) content() string {
	switch {
	case a.Withheld == 1:
		return "1 character"
	case a.Withheld > 1:
		return fmt.Sprintf("%d characters", a.Withheld)
	case a.Secret != "":
		return "the secret " + a.Secret
	case a.Text != nil:
		return quote(*a.Text)
	case a.Value != nil:
		return quote(string(*a.Value))
	}
	return a.Keys
}

// target writes button:Save as button “Save”.
func target(on string) string {
	if role, name, _ := strings.Cut(on, ":"); name != "" {
		return phrase(role, quote(name))
	}
	return strings.TrimSuffix(on, ":")
}

// after puts a word before an object, if there is one.
func after(word, object string) string {
	if object == "" {
		return ""
	}
	return word + " " + object
}

func phrase(words ...string) (joined string) {
	for _, word := range words {
		if joined != "" && word != "" {
			joined += " "
		}
		joined += word
	}
	return joined
}
