package systems

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"usher/internal/lazy"
	"usher/internal/rootfs"
	"usher/internal/suggest"
	"usher/protocols"
)

const maxNames = 200

// CheckNames lets only what is spelled like a package's name near apt: no option, path, pattern or version.
func CheckNames(names []string) error {
	if len(names) > maxNames {
		return protocols.Errorf(protocols.Limit, "name at most %d packages; what they depend on comes by itself", maxNames)
	}
	for _, name := range names {
		if err := rootfs.CheckName(name); err != nil {
			return badRequest("%v", err)
		}
	}
	return nil
}

// A wish is what apt is asked to plan.
type wish struct {
	args []string
	// names must each be a package's.
	names []string
	// fresh wants the lists fetched first, however new they are.
	fresh bool
	// maxBytes, unless it is 0, bounds what the packages take when they are installed.
	maxBytes int64
}

var upgrading = wish{args: []string{"upgrade", "--with-new-pkgs"}, fresh: true}

func installing(names []string) wish {
	return wish{args: append([]string{"install", "--no-upgrade", "--"}, names...), names: names}
}

// A step unpacks a package or configures it.
type step struct {
	unpack, upgrade     bool
	name, arch, version string
}

type plan []step

// stepLine is one of apt's simulation, as in "Inst jq [1.5] (1.6-2 Debian:12/stable [amd64])".
var stepLine = lazy.Regexp(`(?m)^(Inst|Conf) ([a-z0-9][a-z0-9+.-]*)(?::\S+)? (\[\S+\] )?\((\S+) .*?\[([a-z0-9-]+)\]\)`)

func parsePlan(simulation string) (p plan) {
	for _, m := range stepLine().FindAllStringSubmatch(simulation, -1) {
		p = append(p, step{unpack: m[1] == "Inst", name: m[2], upgrade: m[3] != "", version: m[4], arch: m[5]})
	}
	return p
}

func (p plan) unpacks() plan {
	return slices.DeleteFunc(slices.Clone(p), func(s step) bool { return !s.unpack })
}

// exact names the very packages that a plan unpacks.
func (p plan) exact() (names []string) {
	for _, s := range p.unpacks() {
		names = append(names, s.name+":"+s.arch+"="+s.version)
	}
	return names
}

// plan returns what a wish takes, in the order in which dpkg is to do it.
func (a *apt) plan(ctx context.Context, w wish) (plan, error) {
	if w.fresh && a.trouble != nil {
		return nil, a.trouble
	}
	if err := a.know(ctx, w.names); err != nil {
		return nil, err
	}
	simulation, err := a.run(ctx, "apt-get", append([]string{"--simulate", "--no-remove"}, w.args...)...)
	return parsePlan(simulation), err
}

// records returns the fields of packages, by name. It has none for a name that only others provide.
func (a *apt) records(ctx context.Context, names []string) map[string]map[string]string {
	records := map[string]map[string]string{}
	if len(names) == 0 {
		return records
	}
	shown, _ := a.run(ctx, "apt-cache", append([]string{"show", "--no-all-versions", "--"}, names...)...) // it fails if it knows none
	for paragraph := range strings.SplitSeq(shown, "\n\n") {
		fields := map[string]string{}
		for line := range strings.SplitSeq(paragraph, "\n") {
			key, value, _ := strings.Cut(line, ": ")
			fields[key] = value
		}
		records[fields["Package"]] = fields
	}
	return records
}

// know refuses a name that is no package's: apt would take "jq+" for jq, and "awk" for any.
func (a *apt) know(ctx context.Context, names []string) error {
	records := a.records(ctx, names)
	i := slices.IndexFunc(names, func(name string) bool { return records[name] == nil })
	if i < 0 {
		return nil
	}
	if a.trouble != nil {
		return protocols.Errorf(protocols.NotFound, "unknown package %q, but not all of the mirror's lists could be fetched: %v", names[i], a.trouble)
	}
	all, err := a.run(ctx, "apt-cache", "pkgnames")
	if err != nil {
		return err
	}
	return protocols.Errorf(protocols.NotFound, "%s Give the name that Debian has for the package, which may not be its program's",
		suggest.Unknown("package", names[i], slices.Sorted(strings.FieldsSeq(all))))
}

// weigh returns the bytes that a plan's packages take when they are installed, unless those are too many.
func (a *apt) weigh(ctx context.Context, p plan, most int64) (size int64, err error) {
	for _, fields := range a.records(ctx, p.exact()) {
		kib, _ := strconv.ParseInt(fields["Installed-Size"], 10, 32) // the field is optional
		size += kib << 10
	}
	if size > most {
		return 0, protocols.Errorf(protocols.Limit, "that takes %s, and a seat's packages may take %s; a person can put them in an image with `usher image add`",
			humanize.IBytes(uint64(size)), humanize.IBytes(uint64(most)))
	}
	return size, nil
}

func (a *apt) quote(ctx context.Context, names []string) (protocols.Packages, error) {
	p, err := a.plan(ctx, installing(names))
	if err != nil {
		return protocols.Packages{}, err
	}
	q := protocols.Packages{Names: strings.Join(names, " "), Count: len(p.unpacks())}
	if q.Count == 0 {
		return q, badRequest("this seat has %s already; a package's programs may have other names, so look with sh", q.Names)
	}
	records := a.records(ctx, names)
	var about []string
	for _, name := range names {
		about = append(about, fmt.Sprintf("%s %.40s: %.100s", name, records[name]["Version"], records[name]["Description"]))
	}
	q.About = strings.Join(about, "; ")
	q.Size, err = a.weigh(ctx, p, maxLayerBytes)
	return q, err
}

// download puts a plan's packages in a folder, each under the name that its step gives.
func (a *apt) download(ctx context.Context, p plan, dir string) error {
	if _, err := a.runIn(ctx, dir, "apt-get", append([]string{"download", "--"}, p.exact()...)...); err != nil {
		_ = os.Remove(a.file("updated")) // the mirror may have moved on
		return err
	}
	for _, s := range p.unpacks() {
		name := s.name + "_" + strings.ReplaceAll(s.version, ":", "%3a") + "_" + s.arch + ".deb"
		if err := os.Rename(filepath.Join(dir, name), filepath.Join(dir, s.file())); err != nil {
			return err
		}
	}
	return nil
}

// file has no character that a shell would read.
func (s step) file() string { return s.name + "_" + s.arch + ".deb" }
