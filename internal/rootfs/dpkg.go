package rootfs

import (
	"path"
	"slices"
	"strings"
)

const (
	statusPath = "/var/lib/dpkg/status"
	infoFolder = "/var/lib/dpkg/info"

	// essential stands for the packages that Debian's others use without saying so.
	essential = "essential"
)

// A deb is an installed package.
type deb struct {
	Package
	stanza    string
	essential bool
	provides  []string
	depends   [][]string // each met by any one of its names
}

// A database is dpkg's, in its own order.
type database []*deb

func parseStatus(status string) (db database) {
	for stanza := range strings.SplitSeq(strings.TrimSpace(status), "\n\n") {
		fields := map[string]string{}
		for line := range strings.SplitSeq(stanza, "\n") {
			key, value, _ := strings.Cut(line, ": ")
			fields[key] = value
		}
		db = append(db, &deb{
			Package:   Package{Name: fields["Package"], Version: fields["Version"]},
			stanza:    stanza + "\n\n",
			essential: fields["Essential"] == "yes",
			provides:  slices.Concat(relations(fields["Provides"])...),
			depends:   relations(fields["Pre-Depends"] + "," + fields["Depends"]),
		})
	}
	return db
}

// relations returns the names in a field such as "libc6 (>= 2.34), gawk | awk:any".
func relations(field string) (all [][]string) {
	for relation := range strings.SplitSeq(field, ",") {
		var names []string
		for choice := range strings.SplitSeq(relation, "|") {
			if words := strings.FieldsFunc(choice, func(r rune) bool { return strings.ContainsRune(" (:", r) }); len(words) > 0 {
				names = append(names, words[0])
			}
		}
		if names != nil {
			all = append(all, names)
		}
	}
	return all
}

// find returns the package that has or provides the first name possible, or nil.
func (db database) find(names ...string) *deb {
	for _, name := range names {
		i := slices.IndexFunc(db, func(d *deb) bool { return d.Name == name })
		if i < 0 {
			i = slices.IndexFunc(db, func(d *deb) bool { return slices.Contains(d.provides, name) })
		}
		if i >= 0 {
			return db[i]
		}
	}
	return nil
}

// choose says of each package that is to stay what it stays for.
func (db database) choose(o Options) error {
	seen, skip := map[*deb]bool{}, o.List.doesWithout
	var need func(d *deb, reason string)
	need = func(d *deb, reason string) {
		if seen[d] {
			return
		}
		if seen[d] = true; d.For == "" {
			d.For = reason
		}
		for _, names := range d.depends {
			if next := db.find(names...); next != nil && !skip(next.Name) {
				need(next, reason)
			}
		}
	}
	needAll := func(names []string) error {
		for _, name := range names {
			d := db.find(name)
			if d == nil {
				return unknown(name, o.List.release)
			}
			need(d, name)
		}
		return nil
	}
	for _, d := range db {
		if d.essential && !skip(d.Name) {
			need(d, essential)
		}
	}
	if err := needAll(o.List.Packages(o.Sets)); err != nil {
		return err
	}
	// Nobody has tried an added package without some of its dependencies, so it gets them all.
	seen, skip = map[*deb]bool{}, func(string) bool { return false }
	return needAll(o.Packages)
}

// listOwner returns the name of the package whose list of files this is, or "".
func listOwner(file string) string {
	name, isList := strings.CutSuffix(path.Base(file), ".list")
	if !isList || path.Dir(file) != infoFolder {
		return ""
	}
	name, _, _ = strings.Cut(name, ":")
	return name
}

// merged returns where a path of dpkg's really is, as /bin, /sbin and /lib are links into /usr.
func merged(file string) string {
	for _, link := range []string{"/bin/", "/sbin/", "/lib/", "/lib64/"} {
		if strings.HasPrefix(file, link) {
			return "/usr" + file
		}
	}
	return path.Clean(file)
}
