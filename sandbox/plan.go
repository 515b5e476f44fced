package sandbox

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"
)

const (
	ownDir   = "/run/usher"
	initPath = ownDir + "/init" // a link to Self: bubblewrap 0.8 has no other way to set argv[0]
	hostname = "usher"

	tempSize  = 1 << 30
	smallSize = 256 << 20
)

// system lists what shows of the host in every sandbox, where it exists.
var system = []string{"/usr", "/opt", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/var/cache/fontconfig"}

// settings are patterns for what applications need of /etc. Nothing here holds a secret or names a person.
var settings = []string{
	"alternatives", "ld.so.cache", "localtime", "timezone", "os-release", "debian_version", "protocols", "services",
	"ssl/certs", "ssl/cert.pem", "ssl/openssl.cnf", "pki/ca-trust", "pki/tls/certs", "pki/tls/cert.pem",
	"ca-certificates/extracted", "crypto-policies",
	"fonts", "xdg", "gtk-[234].0", "mime.types", "papersize", "terminfo", "inputrc", "vim", "X11/app-defaults",
	"python3*", "perl", "java*", "R", "texmf", "ImageMagick-*", "gimp",
	"chromium", "chromium.d", "firefox", "firefox-esr", "libreoffice",
}

// A plan is bubblewrap's command line in the making. The first error sticks.
type plan struct {
	args  []string
	files []*os.File        // descriptors 3, 4…
	own   map[string]string // files that we write, by their path inside
	shown []string          // paths inside that come from the host, as mounts or links
	hide  []string          // folders of the host to cover wherever a mount would show them
	err   error
}

// build lays out the sandbox. Order matters: a later mount covers an earlier one.
func (p *plan) build(o Options, host sources) {
	p.add("--unshare-user", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup")
	if !o.HostNetwork {
		p.add("--unshare-net")
	}
	p.add("--uid", "1000", "--gid", "1000", "--hostname", hostname, "--cap-drop", "ALL")
	p.add("--as-pid-1", "--new-session", "--chdir", "/", "--setenv", "GOMAXPROCS", "1")
	program, err := filter()
	p.err = errors.Join(p.err, err)
	p.add("--seccomp", p.data(string(program)))

	p.own, p.hide = ownFiles(o), host.hide
	for _, path := range slices.Sorted(maps.Keys(p.own)) {
		p.add("--dir", filepath.Dir(path), "--perms", "0444", "--file", p.data(p.own[path]), path)
	}
	p.add("--proc", "/proc", "--dev", "/dev", "--dir", "/var", "--symlink", "../run", "/var/run")
	p.hideKeys()
	temp := cmp.Or(o.TempSize, tempSize)
	p.tmpfs("/dev/shm", "1777", temp)
	p.tmpfs("/tmp", "1777", temp)
	p.tmpfs("/var/tmp", "1777", min(temp, smallSize))
	p.add("--dir", filepath.Dir(RuntimeDir))
	p.tmpfs(RuntimeDir, "0700", min(temp, smallSize))
	if host.system != "" {
		p.image(host.system, host.mounts)
	} else {
		for _, path := range systemPaths() {
			p.expose(path)
		}
	}
	p.executable(host.self, initPath)
	p.add("--dir", filepath.Dir(Home), "--bind", host.home, Home, "--bind", host.workspace, Workspace)
	p.mounts(host.mounts)
	p.add("--remount-ro", "/dev", "--remount-ro", "/")
}

func (p *plan) add(args ...string) { p.args = append(p.args, args...) }

// hideKeys covers the file that names the keys of the caller's session.
func (p *plan) hideKeys() {
	if _, err := os.Stat("/proc/keys"); err == nil {
		p.add("--ro-bind", os.DevNull, "/proc/keys")
	}
}

func (p *plan) tmpfs(path, mode string, size int64) {
	p.add("--perms", mode, "--size", strconv.FormatInt(size, 10), "--tmpfs", path)
}

// pass hands a newly opened file to bubblewrap, and returns its descriptor there.
func (p *plan) pass(f *os.File, err error) string {
	p.err = errors.Join(p.err, err)
	p.files = append(p.files, f)
	return strconv.Itoa(2 + len(p.files))
}

func (p *plan) data(content string) string { return p.pass(memFile([]byte(content))) }

// executable puts the running executable at Self, and a link to it. One that cannot be bound is copied,
// which costs memory.
func (p *plan) executable(source, link string) {
	p.add("--dir", ownDir, "--symlink", filepath.Base(Self), link)
	if source != "" {
		p.add("--ro-bind", source, Self)
		return
	}
	p.add("--perms", "0555", "--file", p.pass(os.Open("/proc/self/exe")), Self)
}

// expose shows a path of the host, read-only. A folder that is to hold a file of ours cannot be bound as a
// whole, so its entries are exposed one by one.
func (p *plan) expose(path string) {
	if _, ours := p.own[path]; ours {
		return
	}
	if slices.ContainsFunc(slices.Collect(maps.Keys(p.own)), func(own string) bool { return beneath(own, path) }) {
		entries, _ := os.ReadDir(path) // what cannot be listed does not show
		for _, e := range entries {
			p.expose(filepath.Join(path, e.Name()))
		}
		return
	}
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return
	}
	if beneath(target, "/usr") && target != path {
		// A link is cheaper than a mount, and programs read the time zone's name from /etc/localtime's.
		p.link(target, path)
		return
	}
	p.bind(target, path)
}

// mounts shows the caller's mounts where they really lie, with a link from the path that was asked for.
func (p *plan) mounts(mounts []mount) {
	for _, m := range mounts {
		p.bind(m.source, m.target)
	}
	for _, m := range mounts {
		if !withinAny(m.asked, p.shown) { // else the host's own link shows
			p.link(m.target, m.asked)
		}
	}
}

// bind mounts source at path, read-only, and covers the hidden folders in it.
func (p *plan) bind(source, path string) {
	p.shown = append(p.shown, path)
	p.add("--dir", filepath.Dir(path), "--ro-bind", source, path)
	for _, dir := range p.hide {
		if within(dir, source) {
			cover := path + dir[len(source):]
			p.add("--tmpfs", cover, "--remount-ro", cover)
		}
	}
}

func (p *plan) link(target, path string) {
	p.shown = append(p.shown, path)
	p.add("--dir", filepath.Dir(path), "--symlink", target, path)
}

// Shows reports whether a path of the host lies in what every sandbox on the host's system sees.
func Shows(path string) bool { return withinAny(resolve(path), systemPaths()) }

// systemPaths returns the paths of the host that every sandbox sees.
func systemPaths() []string {
	paths := slices.Clone(system)
	entries, _ := filepath.Glob("/etc/*")
	for _, pattern := range settings {
		pattern = "/etc/" + pattern
		if filepath.Dir(pattern) != "/etc" {
			paths = append(paths, pattern)
		}
		for _, path := range entries {
			if ok, _ := filepath.Match(pattern, path); ok {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// ownFiles returns the files that stand in for the host's accounts and names, with the caller's over them.
func ownFiles(o Options) map[string]string {
	id := sha256.Sum256([]byte(o.Home)) // the same at every start, as programs with a profile expect
	files := map[string]string{
		"/etc/passwd":        "agent:x:1000:1000:Agent:" + Home + ":/bin/bash\nnobody:x:65534:65534::/:/bin/false\n",
		"/etc/group":         "agent:x:1000:\nnogroup:x:65534:\n",
		"/etc/hosts":         "127.0.0.1 localhost " + hostname + "\n::1 localhost\n",
		"/etc/hostname":      hostname + "\n",
		"/etc/nsswitch.conf": "passwd: files\ngroup: files\nhosts: files\n",
		"/etc/machine-id":    fmt.Sprintf("%x\n", id[:16]),
	}
	if o.HostNetwork {
		files["/etc/nsswitch.conf"] = "passwd: files\ngroup: files\nhosts: files dns\n"
		for _, path := range []string{"/etc/hosts", "/etc/resolv.conf", "/etc/gai.conf"} {
			content, _ := os.ReadFile(path) // the host does without a missing one too
			files[path] += string(content)
		}
	}
	maps.Copy(files, o.Files)
	return files
}

// memFile returns a file in memory that holds content, to be read from its start.
func memFile(content []byte) (*os.File, error) {
	fd, err := unix.MemfdCreate("usher", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("memfd_create", err)
	}
	f := os.NewFile(uintptr(fd), "memfd")
	if _, err := f.WriteAt(content, 0); err != nil {
		closeAll(f)
		return nil, err
	}
	return f, nil
}
