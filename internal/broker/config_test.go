package broker

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

const nixosFile = `driver = "nixos"
probe = ["true"]
timeout = "1m"
[flake]
url = "/etc/my system"
configuration = "host"
[candidates.a]
system = "/nix/store/a"
probe_timeout = "5s"
`

func TestAMistakeInTheFileIsNamedWithItsCure(t *testing.T) {
	for _, test := range []struct{ file, old, mistake, want string }{
		{candidates, `driver = "commands"`, "", `driver must be "nixos" or "commands"`},
		{candidates, "driver", "version = 2\ndriver", "upgrade Usher"},
		{candidates, "[candidates.a]", "[candidate.a]", `did you mean "candidates"`},
		{candidates, "policy", "polcy", `[candidates.a]: unknown key "polcy"; did you mean "policy"`},
		{candidates, "policy = true", `users = ["ana"]`, "belongs at the top"},
		{candidates, "policy = true", "timeout = 30", `"90s"`},
		{candidates, "policy = true", `system = "/a"`, `needs driver = "nixos"`},
		{candidates, `["DIR/step", "probe-a"]`, `"curl localhost"`, "a list of a program"},
		{candidates, `["DIR/step", "probe-a"]`, `[]`, "a list of a program"},
		{candidates, `["DIR/step", "probe-a"]`, `["sleep", 1]`, "a list of a program"},
		{candidates, "probe = ", "#", "it needs a probe"},
		{candidates, "restore = ", "#", "activate and restore"},
		{candidates, "candidates.a", `candidates."../a"`, "a name has"},
		{candidates, "driver", "users = 'ana'\ndriver", `such as ["ana", 1001]`},
		{"driver = 'commands'\nHERE", "HERE", `candidates = ["a"]`, "a table of its own"},
		{"driver = 'commands'\nHERE", "HERE", "[[candidates]]\nname = 'a'", "a table of its own"},
		{nixosFile, "/nix/store/a", "result", "absolute path"},
		{nixosFile, `probe_timeout = "5s"`, `restore = ["true"]`, `need driver = "commands"`},
		{nixosFile, "my system", "nixos#host", `without a "#"`},
		{nixosFile, `"host"`, `'a"b'`, "nixosConfigurations"},
	} {
		_, err := parseConfig(strings.Replace(test.file, test.old, test.mistake, 1))
		if err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s for %s: got %v, want %s", test.mistake, test.old, err, test.want)
		}
	}
}

func TestACandidateHasTheFilesDefaultsHoweverThatWasSaved(t *testing.T) {
	want := checks{Probe: command{"true"}, ProbeTimeout: duration(5 * time.Second), Timeout: duration(time.Minute)}
	for _, text := range []string{nixosFile, "\ufeff" + strings.ReplaceAll(nixosFile, "\n", "\r\n")} {
		_, d := must(parseConfig(text)).resolve("a", nil)
		if diff := cmp.Diff(want, d.checks); diff != "" {
			t.Error(diff)
		}
	}
}

func TestAFlakeIsPinnedToTheCommit(t *testing.T) {
	for url, want := range map[string]string{
		"/etc/my system":                   "git+file:///etc/my%20system?rev=abc#",
		"git+https://example.com/a?ref=up": "git+https://example.com/a?ref=up&rev=abc#",
	} {
		if got := (flake{url, "host"}).systemAt("abc"); got != want+`nixosConfigurations."host".config.system.build.toplevel` {
			t.Errorf("%s: %s", url, got)
		}
	}
}

func TestAPathIsRefusedIfOthersCanChangeAnyStepOfIt(t *testing.T) {
	dir, b := privateDir(t), broker{Options: Options{Root: os.Geteuid()}}
	shellIn(t, dir, `mkdir own own/deep open sticky; touch own/file open/file sticky/file shared
		chmod 777 open; chmod 1777 sticky; chmod 664 shared
		ln -s own/file good; ln -s "$PWD/open/file" into-open; ln -s ../own/file open/back; ln -s open/back through-open
		ln -s own/deep down; ln -s loop loop`)
	for path, want := range map[string]string{
		"own/file": "", "good": "", "sticky/file": "", "down/../file": "",
		"shared": "mode 0664", "open/file": "open has mode 0777", "sticky": "mode 0777", "into-open": "open has mode",
		"through-open": "open has mode", "loop": "too many levels", "missing": "no such file",
	} {
		resolved, err := b.trusted(dir + "/" + path)
		if want == "" && (err != nil || resolved != must(filepath.EvalSymlinks(dir+"/"+path))) {
			t.Errorf("%s: got %s, %v", path, resolved, err)
		} else if want != "" && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%s: got %v, want %s", path, err, want)
		}
	}

	if b.Root = 54321; os.Geteuid() == 0 {
		shellIn(t, dir, "chown 54322 own")
	}
	contains(t, errorOf(b.trusted(dir+"/own/file")).Error(), "belongs to user")
}

func FuzzConfig(f *testing.F) {
	f.Add(candidates)
	f.Add(nixosFile)
	f.Fuzz(func(t *testing.T, text string) {
		c, _ := parseConfig(text)
		for name, d := range c.Candidates {
			if d = c.complete(d); !validName().MatchString(name) || len(d.Probe) == 0 || d.Timeout <= 0 || d.System == "" && len(d.Restore) == 0 {
				t.Errorf("accepted %q: %+v", name, d)
			}
		}
	})
}
