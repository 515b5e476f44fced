package rootfs

import (
	"archive/tar"
	"encoding/json"
	"errors"
	"io"
	"path"
	"strings"
)

// maxLinks is how many the kernel follows.
const maxLinks = 40

// An index is what one pass over mmdebstrap's tar learns. Its paths are absolute.
type index struct {
	headers map[string]*tar.Header
	db      database
	owners  map[string][]*deb
}

// trim copies what is to stay of the tar of a root in which the packages are installed, and adds its manifest.
func trim(whole io.ReadSeeker, o Options, w io.Writer) (Manifest, error) {
	x, err := readIndex(whole)
	if err == nil {
		err = x.db.choose(o)
	}
	if err != nil {
		return Manifest{}, err
	}
	kept := x.kept(o.List)
	manifest, status := x.describe(o, kept)
	out := tar.NewWriter(w)
	err = eachEntry(whole, func(file string, h *tar.Header, content io.Reader) error {
		if !kept[file] {
			return nil
		}
		if file == statusPath {
			h.Size, content = int64(len(status)), strings.NewReader(status)
		}
		return put(out, *h, content)
	})
	if err != nil {
		return Manifest{}, err
	}
	return manifest, errors.Join(putManifest(out, manifest), out.Close())
}

func eachEntry(whole io.ReadSeeker, do func(file string, h *tar.Header, content io.Reader) error) error {
	if _, err := whole.Seek(0, io.SeekStart); err != nil {
		return err
	}
	for in := tar.NewReader(whole); ; {
		h, err := in.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = do(path.Join("/", h.Name), h, in)
		}
		if err != nil {
			return err
		}
	}
}

func readIndex(whole io.ReadSeeker) (index, error) {
	x, texts := index{headers: map[string]*tar.Header{}, owners: map[string][]*deb{}}, map[string]string{}
	err := eachEntry(whole, func(file string, h *tar.Header, content io.Reader) error {
		if x.headers[file] = h; file != statusPath && listOwner(file) == "" {
			return nil
		}
		text, err := io.ReadAll(content)
		texts[file] = string(text)
		return err
	})
	x.db = parseStatus(texts[statusPath])
	for list, text := range texts {
		if d := x.db.find(listOwner(list)); d != nil {
			for file := range strings.SplitSeq(text+list, "\n") {
				x.owners[merged(file)] = append(x.owners[merged(file)], d)
			}
		}
	}
	return x, err
}

// owner returns the package that a path came with, preferring one that stays. What a script made goes with its folder.
func (x index) owner(file string) (owner *deb) {
	for ; file != "/" && owner == nil; file = path.Dir(file) {
		for _, d := range x.owners[file] {
			if owner == nil || d.For != "" {
				owner = d
			}
		}
	}
	return owner
}

// kept returns the paths that stay.
func (x index) kept(l *List) map[string]bool {
	kept := map[string]bool{"/": true}
	keep := func(file string) {
		for ; !kept[file]; file = path.Dir(file) {
			kept[file] = true
		}
	}
	for file, h := range x.headers {
		if d := x.owner(file); d != nil && d.For == "" || l.drops(file) {
			continue
		}
		switch h.Typeflag {
		case tar.TypeLink:
			keep(path.Join("/", h.Linkname))
			keep(file)
		case tar.TypeReg, tar.TypeDir, tar.TypeSymlink:
			keep(file)
		}
	}
	for file, h := range x.headers {
		if h.Typeflag == tar.TypeSymlink && x.leadsToCut(file, kept) {
			delete(kept, file)
		}
	}
	return kept
}

// leadsToCut says whether a link worked, or one of a chain of them, and now would not.
func (x index) leadsToCut(file string, kept map[string]bool) bool {
	for range maxLinks {
		h := x.headers[file]
		if h == nil || !kept[file] || h.Typeflag != tar.TypeSymlink {
			return h != nil && !kept[file]
		}
		if path.IsAbs(h.Linkname) {
			file = merged(h.Linkname)
		} else {
			file = merged(path.Join(path.Dir(file), h.Linkname))
		}
	}
	return false
}

// describe returns the manifest and dpkg's status file for what stays.
func (x index) describe(o Options, kept map[string]bool) (Manifest, string) {
	for file := range kept {
		if owners := x.owners[file]; len(owners) == 1 && x.headers[file] != nil {
			owners[0].Size += x.headers[file].Size
		}
	}
	m := Manifest{Version: 1, Release: o.List.release, Arch: o.Arch, Sets: o.Sets, Added: o.Packages}
	var status strings.Builder
	for _, d := range x.db {
		if d.For != "" {
			m.Packages = append(m.Packages, d.Package)
			status.WriteString(d.stanza)
		}
	}
	return m, status.String()
}

// put writes an entry as root's, with no setuid or setgid bit and no capability.
func put(out *tar.Writer, h tar.Header, content io.Reader) error {
	if h.Typeflag == tar.TypeDir {
		h.Mode |= 0o700 // so that whoever unpacks it can remove it
	}
	err := out.WriteHeader(&tar.Header{Typeflag: h.Typeflag, Name: h.Name, Linkname: h.Linkname, Size: h.Size, Mode: h.Mode & 0o1777, ModTime: Epoch})
	if err == nil {
		_, err = io.Copy(out, content)
	}
	return err
}

func putManifest(out *tar.Writer, m Manifest) error {
	text, err := json.MarshalIndent(m, "", "\t")
	if err != nil {
		return err
	}
	return errors.Join(
		put(out, tar.Header{Typeflag: tar.TypeDir, Name: "./" + path.Dir(ManifestPath) + "/", Mode: 0o755}, strings.NewReader("")),
		put(out, tar.Header{Typeflag: tar.TypeReg, Name: "./" + ManifestPath, Mode: 0o644, Size: int64(len(text))}, strings.NewReader(string(text))))
}
