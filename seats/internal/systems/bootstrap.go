package systems

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// essential is what Debian's other packages use without saying so. In Debian 12, usr-is-merged spares it Perl.
var essential = wish{args: []string{"install", "?essential", "?exact-name(usr-is-merged)"}}

// seedScript has the host's programs unpack packages under /opt, with /usr merged. It runs nothing of theirs.
const seedScript = `mkdir -p /opt/etc /opt/opt /opt/var/lib/dpkg
: >/opt/` + statusPath + `
for top in bin sbin lib lib64; do mkdir -p /opt/usr/$top; ln -s usr/$top /opt/$top; done
for deb in *.deb; do dpkg-deb --fsys-tarfile $deb >/tmp/tar; tar -xf /tmp/tar -C /opt --keep-directory-symlink; done`

// bootstrap makes a Debian of the essential packages in scratch, once it knows that the wanted ones exist.
//
// A root from package rootfs will not serve: it is trimmed of what dpkg needs to go on, and mmdebstrap runs
// scripts as the host's root, or else needs a range of user IDs.
func (s *Store) bootstrap(ctx context.Context, release string, wanted []string, scratch string, log io.Writer) (base, error) {
	seed, whole := base{filepath.Join(scratch, "seed"), release}, base{filepath.Join(scratch, "essential"), release}
	if err := errors.Join(os.Mkdir(seed.dir, 0o700), os.WriteFile(seed.status(), nil, 0o600)); err != nil {
		return whole, err
	}
	_, _ = io.WriteString(log, "Reading the mirror's lists\n")
	a, err := s.aptFor(ctx, seed, false)
	if err == nil {
		_, err = a.plan(ctx, installing(wanted))
	}
	if err != nil {
		return whole, err
	}
	p, err := a.plan(ctx, essential)
	if err != nil {
		return whole, err
	}

	j := job(filepath.Join(scratch, "bootstrap"))
	if err := j.fetch(ctx, a, p, log); err != nil {
		return whole, err
	}
	if err := j.run(ctx, "", seedScript, log); err != nil {
		return whole, err
	}
	if err := os.Rename(j.changes()+"/opt", seed.root()); err != nil {
		return whole, err
	}
	var files []string
	for _, s := range p.unpacks() {
		files = append(files, s.file())
	}
	// The files are there already, so the order does not matter yet. dpkg deletes none that it excludes.
	script := "rm -rf /usr/share/doc/* /usr/share/info/* /usr/share/man/* /usr/share/locale/*\n" +
		seed.dpkg() + " --force-depends --install " + strings.Join(files, " ")
	if err := j.run(ctx, seed.root(), script, log); err != nil {
		return whole, err
	}
	return whole, seed.with(j.changes(), whole.dir)
}
