package inspect

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"

	"usher/internal/lazy"
	"usher/protocols"
)

// packageName has no character that makes a flag, a pattern or a path.
var packageName = lazy.Regexp(`^\w[\w@.+-]{0,127}$`)

// manager is a package manager. It prints a paragraph of "Field: value" for each package, in pacman's words.
type manager struct {
	name, program string
	args          []string
	// databases are patterns for files that it has only where it manages the system.
	databases []string
	// absent is what it says of a name that it does not know.
	absent string
}

var managers = []manager{
	{
		"dpkg", "dpkg-query",
		[]string{"--show", `--showformat=Name: ${Package}\nVersion: ${Version}\nArchitecture: ${Architecture}\nStatus: ${db:Status-Status}\nDescription: ${binary:Summary}\n\n`},
		[]string{"var/lib/dpkg/info/dpkg.list"}, "no packages found matching",
	},
	{
		"rpm", "rpm", // a package provides its own name, and a plain query would open a name that ends in .rpm as a file
		[]string{"--query", "--whatprovides", `--queryformat=Name: %{NAME}\nVersion: %{EVR}\nArchitecture: %{ARCH}\nDescription: %{SUMMARY}\n\n`},
		[]string{"usr/lib/sysimage/rpm/*", "var/lib/rpm/*"}, "no package provides",
	},
	{"pacman", "pacman", []string{"--query", "--info"}, []string{"var/lib/pacman/local/pacman-*"}, "was not found"},
}

// managerOf picks among those that are installed, since a system may have another's as a tool.
func managerOf(root fs.FS) (manager, error) {
	installed := slices.DeleteFunc(slices.Clone(managers), func(m manager) bool {
		_, err := exec.LookPath(m.program)
		return err != nil
	})
	if len(installed) == 0 {
		return manager{}, protocols.Errorf(protocols.NotFound, "this machine has none of dpkg, rpm and pacman; look for a program with sh, as in `command -v NAME`")
	}
	for _, m := range installed {
		for _, pattern := range m.databases {
			if found, _ := fs.Glob(root, pattern); len(found) > 0 {
				return m, nil
			}
		}
	}
	return installed[0], nil
}

// Package tells of the package with exactly that name, once for each version or architecture that is installed.
func Package(ctx context.Context, name string) ([]Fact, error) {
	if err := checkName(name); err != nil {
		return nil, err
	}
	m, err := managerOf(os.DirFS("/"))
	if err != nil {
		return nil, err
	}
	return m.tell(ctx, name)
}

// DebianPackage is Package for another system than the host's, whose file "status" is in the folder database.
func DebianPackage(ctx context.Context, database, name string) ([]Fact, error) {
	if err := checkName(name); err != nil {
		return nil, err
	}
	m := managers[0]
	m.args = append([]string{"--admindir=" + database}, m.args...)
	return m.tell(ctx, name)
}

func checkName(name string) error {
	if !packageName().MatchString(name) {
		return protocols.Errorf(protocols.BadRequest, `"query" must be one package's exact name, such as "bash", with no pattern or version; not %.64q`, name)
	}
	return nil
}

func (m manager) tell(ctx context.Context, name string) ([]Fact, error) {
	const most = 10
	out, err := run(ctx, m.program, slices.Concat(m.args, []string{"--", name})...)
	if err != nil {
		return nil, err
	}
	// With a database that it cannot open, rpm complains and then says that nothing is installed.
	if out.failed && (!strings.Contains(out.stdout+out.stderr, m.absent) || strings.Contains(out.stderr, "cannot open")) {
		return nil, out.failure()
	}
	facts, versions := []Fact{{"package", name}, {"manager", m.name}}, 0
	for paragraph := range strings.SplitSeq(out.stdout, "\n\n") {
		// rpm and pacman also answer to what a package provides, and dpkg to a name in any case.
		p := fields(paragraph, ":")
		if p["Name"] != name || p["Status"] == "not-installed" || p["Status"] == "config-files" || versions == most {
			continue
		}
		versions++
		facts = append(facts, Fact{"status", cmp.Or(p["Status"], "installed")}, Fact{"version", p["Version"]},
			Fact{"architecture", p["Architecture"]}, Fact{"summary", p["Description"]})
	}
	if versions == 0 {
		facts = append(facts, Fact{"status", "not installed"})
	}
	return facts, nil
}
