package tests_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"usher/protocols"
)

// publicDir returns a new folder that every user can read.
func publicDir(t *testing.T) string {
	dir := must(os.MkdirTemp("/tmp", "usher-test-"))
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	check(t, os.Chmod(dir, 0o755))
	return dir
}

// ordinaryDaemon returns the command line of an ordinary user with a daemon of their own.
func ordinaryDaemon(t *testing.T) *daemon {
	if os.Geteuid() != 0 {
		return newDaemon(t)
	}
	public := publicDir(t)
	check(t, os.WriteFile(public+"/usher", must(os.ReadFile(must(binary()))), 0o755))
	d := guest(t, public, 61005)
	d.env = slices.DeleteFunc(d.env, func(v string) bool { return strings.HasPrefix(v, "USHER_SOCKET=") })
	d.env = append(d.env, "USHER_HOME="+d.dir+"/state")
	t.Cleanup(func() { d.usher("stop") })
	return d
}

// asEachUser runs a test with the daemon of an ordinary user, and if the tests run as root, with root's too.
func asEachUser(t *testing.T, test func(t *testing.T, d *daemon)) {
	t.Run("user", func(t *testing.T) { test(t, ordinaryDaemon(t)) })
	if os.Geteuid() == 0 {
		t.Run("root", func(t *testing.T) { test(t, newDaemon(t)) })
	}
}

// repository is a mirror in a folder, of packages that a test makes.
type repository struct {
	t   *testing.T
	dir string
}

// useRepository gives the daemon a new one in place of the machine's sources.
func (d *daemon) useRepository() repository {
	r := repository{d.t, publicDir(d.t)}
	d.writeConfig(fmt.Sprintf(`mirrors = ["deb [trusted=yes] file:%s ./"]`, r.dir))
	check(d.t, exec.Command("chown", "-R", "--reference="+d.dir, d.dir+"/.config").Run())
	return r
}

// add builds a package with more control fields, and the files that a script makes in its working folder.
func (r repository) add(name, version, fields, script string) {
	r.t.Helper()
	tree, file := r.t.TempDir(), name+"_"+version+".deb"
	control := fmt.Sprintf("Package: %s\nVersion: %s\nArchitecture: all\nMaintainer: Usher's tests\nDescription: made by a test\n%s", name, version, fields)
	build := exec.Command("bash", "-ec", `umask 022; mkdir -p DEBIAN usr/bin; chmod 755 .; printf %s "$1" >DEBIAN/control
		program() { mkdir -p "$(dirname "$1")"; printf '#!/bin/sh\nset -e\n%s\n' "$2" >"$1"; chmod 755 "$1"; }
		`+script+`
		dpkg-deb -Znone --root-owner-group --build . "$2"`, "bash", control, filepath.Join(r.dir, file))
	build.Dir, build.Env = tree, []string{"PATH=/usr/sbin:/usr/bin:/sbin:/bin"}
	if output, err := build.CombinedOutput(); err != nil {
		r.t.Fatalf("%v: %s", err, output)
	}
	deb := must(os.ReadFile(filepath.Join(r.dir, file)))
	index, _ := os.ReadFile(r.dir + "/Packages") // the first finds none
	index = fmt.Appendf(index, "%sFilename: ./%s\nSize: %d\nSHA256: %x\n\n", control, file, len(deb), sha256.Sum256(deb))
	check(r.t, os.WriteFile(r.dir+"/Packages", index, 0o644))
}

// addSystem adds the least that dpkg, a seat's shell and a test's usher run on, copied from this machine, and returns a list with it.
func (r repository) addSystem() (list string) {
	r.add("least", "1", "Essential: yes\n", `
		programs=$(which sh bash dpkg dpkg-deb dpkg-split tar rm diff ldconfig start-stop-daemon cat ls mkdir chown chmod id ln sleep)
		cp $programs usr/bin
		for library in $(ldd $programs `+must(binary())+` 2>/dev/null | grep -o '[[:space:]]/[^ ]*' | sort -u); do install -D $library usr${library#/usr}; done
		mkdir etc; echo root:x:0:0::/root:/bin/sh >etc/passwd; echo root:x:0: >etc/group; echo ID=least >etc/os-release`)
	check(r.t, os.WriteFile(r.dir+"/tools.txt", []byte("\ufeffrelease test\r\n\r\nbase least\r\n"), 0o644))
	return r.dir + "/tools.txt"
}

// askFor has a seat ask for packages, and returns the request's id.
func (d *daemon) askFor(seat, names string) string {
	d.t.Helper()
	var reply protocols.AskReply
	check(d.t, json.Unmarshal([]byte(d.usher("ask", seat, "package", names, "--json")), &reply))
	equal(d.t, reply.Status, protocols.StatusPending)
	return reply.ID
}

// stored lists the folders of images, versions and layers, and any that were left half made.
func (d *daemon) stored() string {
	var paths []string
	for _, pattern := range []string{"images/*", "images/*/[0-9]*", "layers/*", "scratch/*", "trash/*"} {
		for _, path := range must(filepath.Glob(d.dir + "/state/systems/" + pattern)) {
			if paths = append(paths, strings.TrimPrefix(path, d.dir+"/state/systems/")); pattern == "layers/*" {
				paths[len(paths)-1] = "layer"
			}
		}
	}
	return strings.Join(paths, " ")
}
