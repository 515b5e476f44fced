package main

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"usher/protocols"
)

// stepsOf returns the JSON of the steps that `usher act a ARGS` sends.
func stepsOf(args ...string) (string, error) {
	var step protocols.Step
	command := new(cobra.Command)
	addStepFlags(command.Flags(), &step)
	command.Flags().Bool("json", false, "")
	words, err := parseBeside(command, append([]string{"a"}, args...), isOpenedProgramsFlag)
	if err != nil || len(words) < 2 {
		return "", err
	}
	request, err := (&app{stdin: strings.NewReader("\ufeff{\"do\": \"up\"}\r\n")}).actRequest(context.Background(), command, step, words[1:])
	data, _ := json.Marshal(request.Steps)
	return strings.ReplaceAll(string(data[1:len(data)-1]), `"`, ""), err
}

func TestEveryStepHasAFormToWriteByHand(t *testing.T) {
	for line, want := range map[string]string{
		"open mousepad note.txt":                        "{do:open,argv:[mousepad,note.txt]}",
		"open foot -e top --count=1 --json":             "{do:open,argv:[foot,-e,top,--count=1]}",
		"open -- curl --json":                           "{do:open,argv:[curl,--json]}",
		"click e1 --button right --count=2 --keys ctrl": "{do:click,on:e1,button:right,count:2,keys:ctrl}",
		"--replace type hi --on textbox":                "{do:type,on:textbox,text:hi,replace:true}",
		"type -- --on":                                  "{do:type,text:--on}",
		"key Down --repeat 3 --hold-ms 5":               "{do:key,keys:Down,repeat:3,hold_ms:5}",
		"key -":                                         "{do:key,keys:-}",
		"set slider -5":                                 "{do:set,on:slider,value:-5}",
		"scroll list --dy -3 --dx 1":                    "{do:scroll,on:list,dx:1,dy:-3}",
		"drag e1 10,20":                                 "{do:drag,on:e1,to:10,20}",
		"move 1,2":                                      "{do:move,on:1,2}",
		"down":                                          "{do:down}",
		"up e1 --button middle":                         "{do:up,on:e1,button:middle}",
		"window e1 close":                               "{do:window,on:e1,state:close}",
		"window e1 0,0,640,400":                         "{do:window,on:e1,box:[0,0,640,400]}",
		"clipboard":                                     "{do:clipboard}",
		"clipboard hi":                                  "{do:clipboard,text:hi}",
		"wait dialog --gone --timeout 1m":               "{do:wait,on:dialog,gone:true,timeout_s:60}",
		"wait --ms 50":                                  "{do:wait,ms:50}",
		`{"do":"up"}`:                                   "{do:up}",
		`[{"do":"down"},{"do":"up"}]`:                   "{do:down},{do:up}",
		`{"steps":[{"do":"up"}]}`:                       "{do:up}",
		"-":                                             "{do:up}",
	} {
		if got, err := stepsOf(strings.Fields(line)...); got != want || err != nil {
			t.Errorf("%s gives %s, %v; want %s", line, got, err, want)
		}
	}
}

func TestAStepThatIsWrittenWronglyIsRefusedWithItsForm(t *testing.T) {
	for line, want := range map[string]string{
		"click":                 "TARGET is missing\nThe step is: click TARGET",
		"set e1":                "VALUE is missing",
		"click e1 --dy 1":       "--dy does not apply to click",
		"type -x":               "put -- before",
		"wait e1 --timeout NaN": "give seconds",
		"window e1 1,2":         "X,Y,WIDTH,HEIGHT",
		`{"do":"up"} --count 2`: "JSON is one argument",
		`[{"do":"up"}`:          "not valid JSON",
	} {
		if got, err := stepsOf(strings.Fields(line)...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %s, %v; want %q", line, got, err, want)
		}
	}
}

func TestTheFormsAreThoseOfTheStepsThatAModelIsGiven(t *testing.T) {
	var names []string
	for _, form := range stepForms {
		names = append(names, form.do)
	}
	want, _ := json.Marshal(names)
	if schema := protocols.Tools()[1].Parameters; !strings.Contains(string(schema), `"enum":`+string(want)) {
		t.Errorf("the forms are %s, and act is %s", want, schema)
	}
}

func FuzzACommandLineGivesValidStepsOrAnError(f *testing.F) {
	f.Add("window e1 0,0,1,1 --json")
	f.Add(`[{"do":"set","value":1}]`)
	f.Fuzz(func(t *testing.T, line string) {
		args := strings.Split(line, " ")
		if steps, err := stepsOf(args...); err == nil && args[0] == "click" && !strings.HasPrefix(steps, "{do:click") {
			t.Errorf("%q gives %s", line, steps)
		}
	})
}
