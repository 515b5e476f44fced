package tests_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"usher/internal/chattest"
)

// pythonTools is the virtual environment with pytest and the makers' SDKs.
var pythonTools = sync.OnceValues(func() (string, error) {
	command := exec.Command("../scripts/python-tools")
	command.Stderr = os.Stderr
	output, err := command.Output()
	return strings.TrimSpace(string(output)), err
})

// programmer has usher on the PATH, a home, and no daemon yet.
type programmer struct {
	*daemon
	checkout string
}

func newProgrammer(t *testing.T) programmer {
	t.Helper()
	t.Parallel()
	d := newDaemon(t)
	d.usher("stop")
	d.env = append(d.env, "PATH="+filepath.Dir(must(binary()))+":"+os.Getenv("PATH"), "PYTHONUTF8=1")
	return programmer{d, must(filepath.Abs(".."))}
}

// run runs a program that must succeed, outside the checkout, and returns its standard output.
func (p programmer) run(env []string, argv ...string) string {
	p.t.Helper()
	var stdout, stderr bytes.Buffer
	command := exec.CommandContext(p.t.Context(), argv[0], argv[1:]...)
	command.Dir, command.Env, command.Stdout, command.Stderr = p.dir, slices.Concat(p.env, env), &stdout, &stderr
	if err := command.Run(); err != nil {
		p.t.Fatalf("%q: %v\n%s%s", argv, err, &stdout, &stderr)
	}
	return stdout.String()
}

// python runs the tools' Python, with the client as the checkout has it.
func (p programmer) python(env []string, args ...string) string {
	p.t.Helper()
	env = append(env, "PYTHONPATH="+p.checkout+"/client/python/src")
	return p.run(env, append([]string{must(pythonTools()) + "/bin/python"}, args...)...)
}

func TestThePythonClientPassesItsTests(t *testing.T) {
	p := newProgrammer(t)
	p.python(nil, "-m", "pytest", "-p", "usher._pytest", "-p", "pytester", "-p", "no:cacheprovider",
		"--basetemp", p.dir+"/pytest", p.checkout+"/client/python/tests")
}

func TestThePythonClientInstallsFromAGitURLAndDoesTheEditorTask(t *testing.T) {
	p, tools := newProgrammer(t), must(pythonTools())
	// A repository of its own has what is not yet committed, too.
	check(t, os.CopyFS(p.dir+"/repo/client/python", os.DirFS("../client/python")))
	p.run(nil, "sh", "-ec", "cd repo; git init -q; git add .; git -c user.name=test -c user.email=test@example.com commit -qm all")
	p.run(nil, tools+"/bin/python", "-m", "venv", "--without-pip", "venv")
	p.run(nil, tools+"/bin/python", "-m", "pip", "--python", "venv/bin/python", "install", "--no-index", "--find-links", tools+"/wheels",
		"--no-compile", "git+file://"+p.dir+"/repo#subdirectory=client/python", "pytest")
	check(t, os.RemoveAll(p.dir+"/repo"))
	equal(t, len(must(filepath.Glob(p.dir+"/venv/lib/*/site-packages/usher/py.typed"))), 1)

	check(t, os.WriteFile(p.dir+"/test_editor.py", must(os.ReadFile("../examples/test_editor.py")), 0o600))
	contains(t, p.run(nil, p.dir+"/venv/bin/pytest", "--basetemp", p.dir+"/pytest", "test_editor.py"), "1 passed")
}

func TestTheExampleLoopsDoTheEditorTaskOnTheMakersSDKs(t *testing.T) {
	for example, seat := range map[string]string{"anthropic_loop.py": "claude", "openai_loop.py": "gpt"} {
		t.Run(example, func(t *testing.T) {
			p := newProgrammer(t)
			server := chattest.Start(t,
				chattest.Call(
					chattest.Tool("c1", "act", `{"steps": [{"do": "open", "argv": ["mousepad", "note.txt"]}], "image": true}`),
					chattest.Tool("c2", "act", `{"steps": [{"do": "click", "on": "button:None"}]}`)),
				chattest.Call(chattest.Tool("c3", "act", `{"steps": [{"do": "type", "on": "textbox", "text": "Até já"},
					{"do": "key", "keys": "ctrl+s"}, {"do": "wait", "on": "window:*", "gone": true, "timeout_s": 30}]}`)),
				chattest.Say("Saved."))
			answer := p.python([]string{
				"ANTHROPIC_API_KEY=none", "ANTHROPIC_BASE_URL=" + strings.TrimSuffix(server.URL, "/v1"),
				"OPENAI_API_KEY=none", "OPENAI_BASE_URL=" + server.URL,
			}, p.checkout+"/examples/"+example, "scripted", "Write a note")
			equal(t, answer, "Saved.\n")

			second := server.Requests()[1]
			equal(t, len(second.Tools), 4)
			equal(t, len(second.Images()), 1)
			contains(t, second.Text(), "Write a note", "Mousepad", "error not_found")
			p.usher("seat", "new", seat)
			p.usher("cp", seat+":.", "./"+seat)
			equal(t, string(must(os.ReadFile(filepath.Join(p.dir, seat, "note.txt")))), "Até já")
		})
	}
}

func TestTheExampleOfTenSeatsSavesTenNotes(t *testing.T) {
	p := newProgrammer(t)
	var want strings.Builder
	for i := range 10 {
		fmt.Fprintf(&want, "This is seat %d.\n", i+1)
	}
	equal(t, p.python(nil, p.checkout+"/examples/ten_seats.py"), want.String())
}

func TestTheClientsExamplesHaveUnderFortyLines(t *testing.T) {
	for _, name := range []string{"anthropic_loop.py", "openai_loop.py", "test_editor.py", "ten_seats.py"} {
		if lines := bytes.Count(must(os.ReadFile("../examples/"+name)), []byte("\n")); lines >= 40 {
			t.Errorf("%s has %d lines", name, lines)
		}
	}
}

func TestAGoProgramInAnotherModuleStartsTheDaemonAndDrivesASeat(t *testing.T) {
	p := newProgrammer(t)
	check(t, os.CopyFS(p.dir, os.DirFS("testdata/outside")))
	check(t, os.WriteFile(p.dir+"/go.sum", must(os.ReadFile("../go.sum")), 0o600))
	build := exec.Command("sh", "-ec", `go mod init outside; go mod edit -require usher@v0.0.0 -replace "usher=$0"; go build -mod=mod`, p.checkout)
	build.Dir = p.dir
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	contains(t, p.run(nil, p.dir+"/outside"), "Mousepad")
}
