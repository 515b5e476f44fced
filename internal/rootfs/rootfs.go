// Package rootfs builds small Debian roots from a list of tools.
//
// mmdebstrap installs the packages in full, so that their scripts find all that they expect. Its tar is then
// trimmed: of the packages that nothing wanted needs, of the list's paths, and of owners, times and setuid bits.
// So the same list and the same packages on the mirror give the same bytes, whoever builds them and when.
package rootfs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"usher/internal/suggest"
)

// ManifestPath is where a root holds its [Manifest], as JSON.
const ManifestPath = "usr/share/usher/manifest.json"

// Epoch is the time of every file in a root: the day of Debian 12's release.
var Epoch = time.Date(2023, time.June, 10, 0, 0, 0, 0, time.UTC)

// ErrUnknownPackage is a name that Debian has no package for.
var ErrUnknownPackage = errors.New("unknown package")

var architectures = []string{"amd64", "arm64"}

// Options say what a root holds, and where that comes from.
type Options struct {
	List     *List     // nil for that of [Tools]
	Sets     []string  // besides base
	Packages []string  // added by name, with all that they depend on
	Arch     string    // "" for this machine's
	Mirrors  []string  // URLs or lines of a sources.list; none for those of this machine's apt
	Cache    string    // a folder that keeps downloads between builds, or ""
	Log      io.Writer // gets the output of apt and dpkg, if it is not nil
}

// Manifest says what a root was asked to hold, and what it holds.
type Manifest struct {
	Version  int       `json:"version"`
	Release  string    `json:"release"`
	Arch     string    `json:"arch"`
	Sets     []string  `json:"sets"`
	Added    []string  `json:"added"`
	Packages []Package `json:"packages"`
}

// Package is one of Debian's.
type Package struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Size    int64  `json:"size"` // bytes of its files in the root
	For     string `json:"for"`  // the first listed or added package that needs it, or "essential"
}

// Check finds the mistakes that show without asking a mirror.
func (o Options) Check() error {
	_, err := o.complete()
	return err
}

// complete checks the options, fills in their defaults, and takes out what order and repeats they have.
func (o Options) complete() (_ Options, err error) {
	if o.List == nil {
		if o.List, err = Parse(Tools); err != nil {
			return o, err
		}
	}
	o.Arch, o.Log = cmp.Or(o.Arch, runtime.GOARCH), cmp.Or(o.Log, io.Discard)
	if !slices.Contains(architectures, o.Arch) {
		return o, errors.New(suggest.Unknown("architecture", o.Arch, architectures))
	}
	for _, set := range o.Sets {
		if !slices.Contains(o.List.Sets(), set) {
			return o, errors.New(suggest.Unknown("set", set, o.List.Sets()))
		}
	}
	for _, name := range o.Packages {
		if err := CheckName(name); err != nil {
			return o, err
		}
	}
	o.Sets, o.Packages = sorted(o.Sets), sorted(o.Packages)
	return o, nil
}

func sorted(names []string) []string {
	return append([]string{}, slices.Compact(slices.Sorted(slices.Values(names)))...)
}

// Build writes a root as a tar stream.
func Build(ctx context.Context, o Options, w io.Writer) (Manifest, error) {
	o, err := o.complete()
	if err != nil {
		return Manifest{}, err
	}
	whole, err := bootstrap(ctx, o, installed, append(o.List.Packages(o.Sets), o.Packages...))
	if err != nil {
		return Manifest{}, err
	}
	defer whole.Close()
	defer context.AfterFunc(ctx, func() { _ = whole.Close() })()
	manifest, err := trim(whole, o, w)
	return manifest, cmp.Or(context.Cause(ctx), err)
}

// Extract puts the files of what apt selects, such as "curl" or "?essential", and of its dependencies in a new folder.
// It runs none of their scripts, so it needs no rights. The folder is there only once it is whole.
func Extract(ctx context.Context, o Options, selected []string, dir string) error {
	o, err := o.complete()
	if err != nil {
		return err
	}
	return intoFolder(dir, func(w io.Writer) error {
		whole, err := bootstrap(ctx, o, extracted, selected)
		if err != nil {
			return err
		}
		defer whole.Close()
		_, err = io.Copy(w, whole)
		return err
	})
}

// intoFolder unpacks the tar stream that a function writes.
func intoFolder(dir string, write func(io.Writer) error) error {
	if _, err := os.Lstat(dir); err == nil {
		return fmt.Errorf("%s is there already; name a new folder", dir)
	}
	draft, err := os.MkdirTemp(filepath.Dir(dir), ".draft-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft)
	stream, err := scratchFile()
	if err != nil {
		return err
	}
	defer stream.Close()
	if err := write(stream); err != nil {
		return err
	}
	if _, err := stream.Seek(0, io.SeekStart); err != nil {
		return err
	}
	tar := exec.Command("tar", "--extract", "--file=-", "--preserve-permissions", "--no-same-owner")
	tar.Dir, tar.Stdin = draft, stream
	if output, err := tar.CombinedOutput(); err != nil {
		return fmt.Errorf("unpacking the root in %s: %w: %s", draft, err, lastLines(string(output)))
	}
	return os.Rename(draft, dir)
}

// scratchFile returns a file with no name, which so outlives no crash.
func scratchFile() (*os.File, error) {
	f, err := os.CreateTemp("", "usher-root-")
	if err != nil {
		return nil, err
	}
	return f, os.Remove(f.Name())
}
