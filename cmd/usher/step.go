package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"usher/internal/suggest"
	"usher/protocols"
)

// stepForm is how a step is written by hand: its words, as for needs, and its flags.
type stepForm struct{ do, words, flags string }

var stepForms = []stepForm{
	{"open", "PROGRAM|FILE|URL [ARG...]", ""},
	{"click", "TARGET", "--button --count --keys"},
	{"type", "[TEXT]", "--on --replace --secret"},
	{"key", "KEYS", "--repeat --hold-ms"},
	{"set", "TARGET VALUE", ""},
	{"scroll", "TARGET", "--dx --dy --keys"},
	{"drag", "TARGET TO", "--button --keys"},
	{"move", "TARGET", ""},
	{"down", "[TARGET]", "--button --keys"},
	{"up", "[TARGET]", "--button"},
	{"window", "TARGET focus|close|maximize|restore|X,Y,W,H", ""},
	{"clipboard", "[TEXT]", ""},
	{"wait", "[TARGET]", "--gone --timeout --ms"},
}

func addStepFlags(flags *pflag.FlagSet, step *protocols.Step) {
	flags.StringVar(&step.Button, "button", "", "the `BUTTON`: left (the default), right, middle, back or forward")
	flags.IntVar(&step.Count, "count", 0, "click `N` times; 2 is a double click")
	flags.StringVar(&step.Keys, "keys", "", "hold `KEYS` during the click, press, drag or scroll")
	flags.StringVar(&step.On, "on", "", "focus `TARGET` before typing")
	flags.StringVar(&step.Secret, "secret", "", "type the seat's secret `NAME`, in place of TEXT")
	flags.BoolVar(&step.Replace, "replace", false, "replace the text that is there")
	flags.IntVar(&step.Repeat, "repeat", 0, "press the keys `N` times")
	flags.IntVar(&step.HoldMS, "hold-ms", 0, "hold the keys down for `N` milliseconds")
	flags.IntVar(&step.DX, "dx", 0, "scroll right by `N` wheel clicks")
	flags.IntVar(&step.DY, "dy", 0, "scroll down by `N` wheel clicks")
	flags.BoolVar(&step.Gone, "gone", false, "wait until nothing matches the target")
	flags.Var((*seconds)(&step.TimeoutS), "timeout", "give up waiting after this time")
	flags.IntVar(&step.MS, "ms", 0, "wait for `N` milliseconds")
}

// givenStepFlags lists the flags on the command line that belong to some step.
func givenStepFlags(flags *pflag.FlagSet) (given []string) {
	flags.Visit(func(flag *pflag.Flag) {
		name := "--" + flag.Name
		if slices.ContainsFunc(stepForms, func(form stepForm) bool { return form.takes(name) }) {
			given = append(given, name)
		}
	})
	return given
}

func (f stepForm) takes(flag string) bool { return slices.Contains(strings.Fields(f.flags), flag) }

func (f stepForm) String() string {
	if f.flags == "" {
		return f.do + " " + f.words
	}
	return fmt.Sprintf("%s %s [%s]", f.do, f.words, strings.ReplaceAll(f.flags, " ", "] ["))
}

func stepHelp() string {
	var help strings.Builder
	for _, form := range stepForms {
		fmt.Fprintf(&help, "  %s\n", form)
	}
	return help.String()
}

func findStepForm(do string) (stepForm, error) {
	var names []string
	for _, form := range stepForms {
		if form.do == do {
			return form, nil
		}
		names = append(names, form.do)
	}
	return stepForm{}, protocols.Errorf(protocols.BadRequest, "%s", suggest.Unknown("step", do, names))
}

// parseStep completes step, which has the values of the given flags, from its words.
func parseStep(step protocols.Step, words, given []string) (protocols.Step, error) {
	form, err := findStepForm(words[0])
	if err != nil {
		return step, usagef("%w", err)
	}
	step.Do, words = form.do, words[1:]
	if err := needs(strings.Fields(form.words)...)(nil, words); err != nil {
		return step, usagef("%v\nThe step is: %s", err, form)
	}
	for _, flag := range given {
		if !form.takes(flag) {
			return step, usagef("%s does not apply to %s\nThe step is: %s", flag, form.do, form)
		}
	}
	if step.Do == "type" && (len(words) == 0) == (step.Secret == "") {
		return step, usagef("TEXT is missing, or is given with --secret; give one of them\nThe step is: %s", form)
	}
	if len(words) > 0 {
		err = setStepWords(&step, words)
	}
	return step, err
}

func setStepWords(step *protocols.Step, words []string) (err error) {
	switch step.Do {
	case "open":
		step.Argv = words
	case "type", "clipboard":
		step.Text = &words[0]
	case "key":
		step.Keys = words[0]
	case "set":
		step.On, step.Value = words[0], new(protocols.Value(words[1]))
	case "drag":
		step.On, step.To = words[0], words[1]
	case "window":
		step.On = words[0]
		if strings.Contains(words[1], ",") {
			step.Box, err = parseBox(words[1])
		} else {
			step.State = words[1]
		}
	default:
		step.On = words[0]
	}
	return err
}

// describeStep words a step for a line of progress.
func describeStep(step protocols.Step) string {
	words := append([]string{step.Do}, step.Argv...)
	if step.Text != nil {
		words = append(words, `"`+oneLine(*step.Text, 60)+`"`)
		if step.On != "" {
			words = append(words, "on")
		}
	}
	if step.Secret != "" {
		words = append(words, "the secret", step.Secret)
	}
	words = append(words, step.On, step.To, step.Keys, step.State)
	if step.Value != nil {
		words = append(words, string(*step.Value))
	}
	if step.Gone {
		words = append(words, "gone")
	}
	if step.MS != 0 {
		words = append(words, fmt.Sprint(step.MS, " ms"))
	}
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " ")
}
