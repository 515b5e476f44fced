package eval

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/BurntSushi/toml"

	"usher/internal/egress"
	"usher/internal/home"
	"usher/internal/suggest"
)

const (
	taskVersion = 1
	maxTaskFile = 1 << 20
	// seedMark stands for a trial's seed in the texts of a task.
	seedMark = "{{seed}}"
)

// Task is what an agent is asked to do, where it starts, and how its work is judged.
type Task struct {
	Name string

	instruction, setup, ready string
	instructionScript         string
	apps                      [][]string
	needs                     needs
	allow                     []string
	size                      home.Size
	seeds                     []int64
	budgets                   Budgets
	check                     check
	// files is a tar stream, or nil, and solution a file of steps, or nil.
	files, solution []byte
	// digest changes with anything that could change a trial's outcome.
	digest string
}

// Instruction is what the agent is told, with the mark of its seed if it has one.
func (t *Task) Instruction() string { return t.instruction }

type check struct {
	script  string
	files   []byte
	home    []string
	timeout home.Duration
}

// Budgets bound a run. A zero one is left to others.
type Budgets struct {
	Turns, Calls, Tokens home.Count
	Time                 home.Duration
	Cost                 home.Dollars
}

// taskFile is a task as it is written, with paths in place of their contents.
type taskFile struct {
	Task
	filesPath, checkPath, solutionPath string

	shown, text string
	meta        toml.MetaData
	// lines has the line on which the value of each dotted key starts.
	lines map[string]int
}

// field is where a key's value goes, and an example of one.
type field struct {
	into    any
	example string
}

func (f *taskFile) fields() map[string]field {
	return map[string]field{
		"version":            {new(int), "1"},
		"instruction":        {&f.instruction, `"Mend the date in letter.txt."`},
		"instruction_script": {&f.instructionScript, `"cat question.txt"`},
		"files":              {&f.filesPath, `"files"`},
		"needs":              {&f.needs, `{ localc = "libreoffice-calc" }`},
		"setup":              {&f.setup, `"mkdir out"`},
		"apps":               {&f.apps, `[["mousepad", "letter.txt"]]`},
		"ready":              {&f.ready, `"heading:Welcome"`},
		"allow":              {&f.allow, `["example.com"]`},
		"size":               {&f.size, `"1280x800"`},
		"seeds":              {&f.seeds, "[1, 2, 3]"},
		"solution":           {&f.solutionPath, `"solution.jsonl"`},
		"budgets.max_turns":  {&f.budgets.Turns, "20"},
		"budgets.max_calls":  {&f.budgets.Calls, "40"},
		"budgets.max_tokens": {&f.budgets.Tokens, "200000"},
		"budgets.max_time":   {&f.budgets.Time, `"5m"`},
		"budgets.max_cost":   {&f.budgets.Cost, "0.50"},
		"check.script":       {&f.check.script, `"grep -q Friday /workspace/letter.txt"`},
		"check.files":        {&f.checkPath, `"expected"`},
		"check.home":         {&f.check.home, `[".config/app"]`},
		"check.timeout":      {&f.check.timeout, `"60s"`},
	}
}

// parseTask reads all of a task that is in its own file, whose name for a person is shown.
func parseTask(shown, text string) (*taskFile, error) {
	f := &taskFile{shown: shown, text: text, lines: map[string]int{}}
	f.check.timeout = home.Duration(time.Minute)
	var top map[string]toml.Primitive
	var err error
	if f.meta, err = toml.Decode(text, &top); err != nil {
		syntax, _ := errors.AsType[toml.ParseError](err)
		return nil, f.faultAt(syntax.Position.Line, `%s; a task is TOML, with lines such as instruction = "Text in quotes"`, cmp.Or(syntax.Message, err.Error()))
	}
	// The version comes first, since a newer format may have other keys.
	if given, ok := top["version"]; !ok {
		return nil, f.faultAt(1, "the version is missing; begin the file with version = %d", taskVersion)
	} else if version := 0; f.meta.PrimitiveDecode(given, &version) == nil && version != taskVersion {
		return nil, f.faultAt(f.lineOf(given), "the task has version %d, and this Usher reads version %d; upgrade Usher", version, taskVersion)
	}
	if err := f.decode("", top); err != nil {
		return nil, err
	}
	return f, f.checkValues()
}

func (f *taskFile) decode(prefix string, table map[string]toml.Primitive) error {
	fields := f.fields()
	for _, name := range slices.Sorted(maps.Keys(table)) {
		key, value := prefix+name, table[name]
		f.lines[key] = f.lineOf(value)
		if key == "budgets" || key == "check" {
			var inner map[string]toml.Primitive
			if f.meta.PrimitiveDecode(value, &inner) != nil || inner == nil {
				return f.fault(key, "%s is a table; write [%[1]s] on a line of its own, and below it a line such as %s", key,
					map[string]string{"budgets": "max_turns = 20", "check": "script = " + fields["check.script"].example}[key])
			}
			if err := f.decode(key+".", inner); err != nil {
				return err
			}
		} else if known, ok := fields[key]; !ok {
			return f.fault(key, "%s", unknownKey(prefix, name, fields))
		} else if f.meta.PrimitiveDecode(value, known.into) != nil {
			return f.fault(key, "%s cannot have that value; write it like %[1]s = %s", name, known.example)
		}
	}
	return nil
}

func unknownKey(prefix, name string, fields map[string]field) string {
	var near []string
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		table, last, inTable := strings.Cut(key, ".")
		switch {
		case key == name:
			return fmt.Sprintf("%s is no key of [%s]; move it above the first line in brackets", name, strings.TrimSuffix(prefix, "."))
		case last == name:
			return fmt.Sprintf("%s belongs below a line [%s]; move it there", name, table)
		case prefix == "":
			near = append(near, table)
		case inTable && table+"." == prefix:
			near = append(near, last)
		}
	}
	return suggest.Unknown("key", name, slices.Compact(near))
}

// locator refuses every value, since the decoder tells where one is only in an error.
type locator struct{}

func (*locator) UnmarshalTOML(any) error { return errors.ErrUnsupported }

func (f *taskFile) lineOf(value toml.Primitive) int {
	place, _ := errors.AsType[toml.ParseError](f.meta.PrimitiveDecode(value, new(locator)))
	return 1 + strings.Count(f.text[:max(min(place.Position.Start, len(f.text)), 0)], "\n")
}

func (f *taskFile) fault(key, format string, args ...any) error {
	return f.faultAt(f.lines[key], format, args...)
}

func (f *taskFile) faultAt(line int, format string, args ...any) error {
	return fmt.Errorf("%s, line %d: %s", f.shown, max(line, 1), fmt.Sprintf(format, args...))
}

func (f *taskFile) checkValues() error {
	fields := f.fields()
	switch {
	case strings.TrimSpace(f.instruction) == "":
		return f.fault("instruction", "the task has no instruction; write one like instruction = %s", fields["instruction"].example)
	case strings.TrimSpace(f.check.script) == "":
		return f.fault("check", "the task has no check; below a line [check], write one like script = %s", fields["check.script"].example)
	case slices.ContainsFunc(f.apps, func(argv []string) bool { return len(argv) == 0 || argv[0] == "" }):
		return f.fault("apps", "an application has no program; write it like apps = %s", fields["apps"].example)
	case f.lines["needs"] > 0 && (len(f.needs) == 0 || slices.Contains(slices.Collect(maps.Values(f.needs)), "")):
		return f.fault("needs", "needs gives each program its packages; write it like needs = %s", fields["needs"].example)
	case len(slices.Compact(slices.Sorted(slices.Values(f.seeds)))) < len(f.seeds):
		return f.fault("seeds", "a seed is there twice; list each once, and use --repeat")
	case len(f.seeds) == 0 && strings.Contains(f.text, seedMark):
		before, _, _ := strings.Cut(f.text, seedMark)
		return f.faultAt(1+strings.Count(before, "\n"), "%s has no value; add a line like seeds = %s", seedMark, fields["seeds"].example)
	}
	if i := slices.IndexFunc(f.check.home, func(name string) bool { return !isBelow(name) }); i >= 0 {
		return f.fault("check.home", "%q is not a path inside the seat's home; write it like home = %s", f.check.home[i], fields["check.home"].example)
	}
	rules, err := egress.ParseRules(f.allow)
	if err != nil {
		return f.fault("allow", "%v", err)
	}
	f.allow = rules.Strings()
	return cmp.Or(f.checkSyntax("setup", f.setup), f.checkSyntax("instruction_script", f.instructionScript), f.checkSyntax("check.script", f.check.script))
}

var bashFault = regexp.MustCompile(`line (\d+): (.*)`)

// checkSyntax has bash read a script without running it.
func (f *taskFile) checkSyntax(key, script string) error {
	if script == "" {
		return nil
	}
	bash := exec.Command("bash", "-n")
	bash.Stdin, bash.Env = strings.NewReader(script), []string{}
	output, err := bash.CombinedOutput()
	match := bashFault.FindSubmatch(bytes.TrimSpace(output))
	if err == nil || match == nil {
		return err
	}
	within, _ := strconv.Atoi(string(match[1]))
	line, rest := f.lines[key], strings.Split(f.text, "\n")[f.lines[key]-1]
	if strings.HasSuffix(rest, `"""`) != strings.HasSuffix(rest, `'''`) && strings.Count(rest, rest[len(rest)-3:]) == 1 {
		line += min(within, strings.Count(strings.TrimSuffix(script, "\n"), "\n")+1) // the script starts on the next line
	}
	return f.faultAt(line, "bash cannot read %s: %s; mend the script", key, match[2])
}

// seeded puts a seed in the place of its mark.
func seeded(text string, seed *int64) string {
	if seed == nil {
		return text
	}
	return strings.ReplaceAll(text, seedMark, strconv.FormatInt(*seed, 10))
}
