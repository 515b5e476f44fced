// Package archive moves files in and out of seats as tar streams.
//
// Both the streams and the trees may be hostile, and a tree may change while it is read or written. So
// below the starting point every step is one name relative to an open folder, and no link is ever followed.
// Modes, times, empty folders, links and odd names are kept. Owners, set-id bits, pipes, sockets and devices
// are not, and hard links are packed as separate files.
package archive

import (
	"archive/tar"
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"

	"golang.org/x/sys/unix"
)

const (
	maxPath    = 4095
	bufferSize = 64 << 10
)

// Summary counts what was packed or unpacked.
type Summary struct {
	// Files counts files and links, but not folders.
	Files int
	Bytes int64
}

// PackOptions change what Pack writes.
type PackOptions struct {
	// Exclude holds patterns like those of a .gitignore in the packed folder.
	Exclude []string
	// As names the top entry. Without it, a folder's contents are packed, and a file keeps its name.
	As string
	// Skipped hears of what was left out, though not excluded, and of a file that shrank while it was read.
	// If it is nil, such a file is an error, and so is one that cannot be read.
	Skipped func(path, why string)
}

// Pack writes the file, link or folder at name in root to w. If that cannot be opened, nothing is written.
// After any other error the stream lacks its end, so that Unpack refuses it.
func Pack(w io.Writer, root *os.Root, name string, o PackOptions) (Summary, error) {
	out := bufio.NewWriterSize(w, bufferSize)
	stream := tar.NewWriter(out)
	sum, err := Append(stream, root, name, o)
	if err != nil {
		return sum, err
	}
	if err := stream.Close(); err != nil {
		return sum, err
	}
	return sum, out.Flush()
}

// Append is Pack for a stream that has other entries too, and does not end it.
func Append(stream *tar.Writer, root *os.Root, name string, o PackOptions) (Summary, error) {
	exclude, err := parseRules(o.Exclude)
	if err != nil {
		return Summary{}, err
	}
	p := &packer{PackOptions: o, exclude: exclude, tar: stream, buffer: make([]byte, bufferSize)}
	err = p.top(root, path.Clean(name))
	return p.sum, err
}

type packer struct {
	PackOptions
	exclude rules
	tar     *tar.Writer
	buffer  []byte
	sum     Summary
}

// WhySpecial is the one reason for a skip with which no content is lost.
const WhySpecial = "it is a pipe, socket or device"

var errSpecial = errors.New(WhySpecial)

// A node is an open file or folder, or a link.
type node struct {
	info   fs.FileInfo
	file   *os.File // nil for a link
	target string   // of a link
}

func (p *packer) top(root *os.Root, name string) error {
	dir, base := path.Dir(name), path.Base(name)
	if info, err := root.Stat(name); base == ".." || p.As == "" && err == nil && info.IsDir() {
		dir, base = name, "." // let root judge it, and follow a link to a folder whose contents are wanted
	}
	parent, err := root.OpenFile(dir, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return err
	}
	defer func() { _ = parent.Close() }()
	n, err := openNode(parent, base)
	if err != nil {
		return fmt.Errorf("cannot pack %q: %w", name, err)
	}
	if !n.info.IsDir() {
		p.As = cmp.Or(p.As, base)
	}
	return p.write(n, "")
}

// openNode opens whatever is at name. It looks through a handle first, since opening a pipe may block and
// opening a device may do anything, and then opens that very file.
func openNode(dir *os.File, name string) (node, error) {
	handle, err := openAt(dir, name, unix.O_PATH, 0)
	if err != nil {
		return node{}, err
	}
	defer func() { _ = handle.Close() }()
	var n node
	if n.info, err = handle.Stat(); err != nil {
		return node{}, err
	}
	switch n.info.Mode().Type() {
	case 0, fs.ModeDir:
		// Without O_NONBLOCK, the holder of a lease on the file could keep us waiting.
		n.file, err = os.OpenFile(procPath(handle), os.O_RDONLY|unix.O_NONBLOCK, 0)
		return n, errors.Unwrap(err)
	case fs.ModeSymlink:
		target := make([]byte, maxPath+1)
		size, err := unix.Readlinkat(int(handle.Fd()), "", target)
		n.target = string(target[:max(size, 0)])
		return n, err
	}
	return node{}, errSpecial
}

// write packs and closes a node that lies at rel below the top.
func (p *packer) write(n node, rel string) error {
	h := &tar.Header{Name: path.Join(p.As, rel), Mode: int64(n.info.Mode().Perm()), ModTime: n.info.ModTime(), Format: tar.FormatPAX}
	if n.file == nil {
		h.Typeflag, h.Linkname = tar.TypeSymlink, n.target
		p.sum.Files++
		return p.tar.WriteHeader(h)
	}
	defer func() { _ = n.file.Close() }()
	if !n.info.IsDir() {
		h.Typeflag, h.Size = tar.TypeReg, n.info.Size()
		return p.writeFile(h, n.file, rel)
	}
	if h.Name != "" {
		h.Typeflag, h.Name = tar.TypeDir, h.Name+"/"
		if err := p.tar.WriteHeader(h); err != nil {
			return err
		}
	}
	return p.writeContents(n.file, rel)
}

// writeFile writes exactly the size in the header, whatever becomes of the file meanwhile.
func (p *packer) writeFile(h *tar.Header, f *os.File, rel string) error {
	if err := p.tar.WriteHeader(h); err != nil {
		return err
	}
	n, err := io.CopyBuffer(p.tar, io.LimitReader(f, h.Size), p.buffer)
	if err != nil {
		return fmt.Errorf("packing %q: %w", h.Name, err)
	}
	if n < h.Size {
		if err := p.skip(cmp.Or(rel, h.Name), errors.New("it shrank while it was read, so its end is zeros")); err != nil {
			return err
		}
		if _, err := io.CopyN(p.tar, zeros{}, h.Size-n); err != nil {
			return err
		}
	}
	p.sum.Files++
	p.sum.Bytes += h.Size
	return nil
}

func (p *packer) writeContents(dir *os.File, rel string) error {
	entries, err := dir.ReadDir(-1)
	if err != nil {
		return p.skip(rel, errors.Unwrap(err))
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return cmp.Compare(a.Name(), b.Name()) })
	for _, e := range entries {
		rel := path.Join(rel, e.Name())
		if p.exclude.match(rel, e.IsDir()) {
			continue
		}
		if err := p.writeEntry(dir, e.Name(), rel); err != nil {
			return err
		}
	}
	return nil
}

func (p *packer) writeEntry(dir *os.File, name, rel string) error {
	if len(path.Join(p.As, rel)) > maxPath {
		return p.skip(rel, unix.ENAMETOOLONG)
	}
	n, err := openNode(dir, name)
	if err != nil {
		return p.skip(rel, err)
	}
	return p.write(n, rel)
}

// skip returns an error only where content would otherwise be lost without a word.
func (p *packer) skip(rel string, why error) error {
	switch {
	case errors.Is(why, fs.ErrNotExist): // removed since the folder was listed
	case p.Skipped != nil:
		p.Skipped(rel, why.Error())
	case !errors.Is(why, errSpecial):
		return fmt.Errorf("cannot pack %q: %w", rel, why)
	}
	return nil
}

type zeros struct{}

func (zeros) Read(b []byte) (int, error) {
	clear(b)
	return len(b), nil
}
