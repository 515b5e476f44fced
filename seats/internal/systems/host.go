package systems

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The host's files are root's, and overlayfs copies up nothing of a user whom the installer's namespace does
// not have. So what dpkg may want to change gets a stand-in that is the installer's own.
var (
	// copied is all that the installer sees of /etc and /var, less what not every user may read.
	copied = []string{"/etc", "/var/lib/dpkg", "/var/lib/ucf", "/var/cache/debconf", "/var/cache/fontconfig"}
	// leftOut are patterns for the hooks of the host's dpkg, and for what is large and of no use.
	leftOut = []string{
		"/etc/dpkg/dpkg.cfg*", "/var/lib/dpkg/info/*.md5sums", "/var/lib/dpkg/info/*.symbols", "/var/*/*/*-old",
		"/usr/src/*", "/usr/local/*/*/*", "/usr/share/doc/*/*", "/var/*/*/*/*/*",
	}
	// programs are the folders in which packages put files, and that the installer sees as they are.
	programs = []string{"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32"}
	// varFolders are there, and empty.
	varFolders = []string{"/var/backups", "/var/cache", "/var/lib/misc", "/var/local", "/var/log", "/var/spool", "/var/tmp"}
)

// standInForHost fills the folder that lies over the host's system while a plan is carried out.
func standInForHost(under string, p plan) (err error) {
	for _, dir := range varFolders {
		err = errors.Join(err, os.MkdirAll(under+dir, 0o755))
	}
	err = errors.Join(err, os.Symlink("/run", under+"/var/run"), os.Symlink("/run/lock", under+"/var/lock"))
	for _, dir := range copied {
		err = errors.Join(err, mirror(dir, under, true))
	}
	for _, dir := range programs {
		err = errors.Join(err, mirror(dir, under, false))
	}
	for _, s := range p {
		if s.upgrade {
			err = errors.Join(err, copyPackage(s, under))
		}
	}
	return err
}

// mirror makes the public folders of a tree of the host's again, with or without their public files.
func mirror(tree, under string, files bool) error {
	return filepath.WalkDir(tree, func(path string, e fs.DirEntry, err error) error {
		if err != nil || !e.IsDir() && !files {
			return nil // what cannot be read does not show
		}
		info, err := e.Info()
		switch {
		case err != nil:
			return nil
		case e.IsDir() && (info.Mode()&0o005 != 0o005 || isLeftOut(path)):
			return fs.SkipDir
		case e.IsDir():
			return os.MkdirAll(under+path, 0o755)
		case isLeftOut(path):
			return nil
		}
		return copyFile(path, info, under)
	})
}

func isLeftOut(path string) bool {
	return slices.ContainsFunc(leftOut, func(pattern string) bool {
		matches, _ := filepath.Match(pattern, path) // the patterns are ours
		return matches
	})
}

// copyPackage copies the programs and data of one that is to be upgraded, as dpkg links to each before it replaces it.
func copyPackage(s step, under string) error {
	list, err := os.ReadFile("/var/lib/dpkg/info/" + s.name + ":" + s.arch + ".list")
	if errors.Is(err, fs.ErrNotExist) {
		list, err = os.ReadFile("/var/lib/dpkg/info/" + s.name + ".list")
	}
	for path := range strings.SplitSeq(string(list), "\n") {
		dir, _ := filepath.EvalSymlinks(filepath.Dir(path)) // "" if it is gone
		path = filepath.Join(dir, filepath.Base(path))
		inPrograms := slices.ContainsFunc(programs, func(top string) bool { return strings.HasPrefix(path, top+"/") })
		if info, missing := os.Lstat(path); missing == nil && inPrograms && info.Mode().IsRegular() {
			err = errors.Join(err, os.MkdirAll(under+dir, 0o755), copyFile(path, info, under))
		}
	}
	return err
}

// copyFile copies a link, or a plain file that every user may read.
func copyFile(path string, info fs.FileInfo, under string) error {
	if target, err := os.Readlink(path); err == nil {
		return os.Symlink(target, under+path)
	}
	if !info.Mode().IsRegular() || info.Mode()&0o004 == 0 {
		return nil
	}
	from, err := os.Open(path)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := os.OpenFile(under+path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, info.Mode().Perm()|0o200)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Close())
}

// releaseField returns a value of an os-release file.
func releaseField(file []byte, key string) string {
	_, value, _ := strings.Cut("\n"+string(file), "\n"+key+"=")
	value, _, _ = strings.Cut(value, "\n")
	return strings.Trim(value, `"'`)
}

// serveHost reports whether the configuration's mirrors take the place of a host's own sources. A URL alone
// is a mirror of Debian, which another distribution names for the sake of images.
func serveHost(mirrors []string, distribution string) bool {
	isURL := func(mirror string) bool { return !strings.HasPrefix(mirror, "deb ") }
	return len(mirrors) > 0 && (distribution == "debian" || !slices.ContainsFunc(mirrors, isURL))
}
