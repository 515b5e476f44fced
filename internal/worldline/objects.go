package worldline

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"slices"

	"golang.org/x/sys/unix"
)

// Content is stored in chunks, so that a file that grows adds only its end.
const chunkSize = 256 << 10

// A source has the content of commits. Diffs and checkouts read through it alone.
type source interface {
	// list returns a folder's entries by name, and none for anything else.
	list(folder entry) ([]entry, error)
	read(file entry, w io.Writer) error
}

// objects is the content-addressed store. Content of one chunk is one object. Longer content is named by
// an object that lists the hashes of its chunks.
type objects struct {
	*database
	// added counts the bytes of new objects, until its owner resets it.
	added uint64
	// reserve is the part of the disk that a large commit leaves free, for the ledger above all.
	reserve uint64
}

var errNoRoom = errors.New("the disk is too full for the history; delete files, or purge a seat")

// checkRoom counts what has been added once more: it lies in the WAL, and is yet to be copied from there.
func (o *objects) checkRoom() error {
	const large = 1 << 20
	if o.added < large {
		return nil
	}
	free, err := o.free()
	if err == nil && free < o.added+o.reserve {
		return errNoRoom
	}
	return err
}

func (o *objects) free() (uint64, error) {
	var disk unix.Statfs_t
	err := unix.Statfs(o.path, &disk)
	return disk.Bavail * uint64(disk.Bsize), err
}

func (o *objects) put(data []byte) (hash, error) {
	h := hash(sha256.Sum256(data))
	n, err := o.exec("INSERT OR IGNORE INTO objects (hash, data) VALUES (?, ?)", h[:], data)
	if n == 0 {
		return h, err
	}
	o.added += uint64(len(data))
	return h, o.checkRoom()
}

func (o *objects) get(h hash) (data []byte, err error) {
	var snapshot int64
	if err = o.row("SELECT data, ifnull(snapshot, 0) FROM objects WHERE hash = ?", []any{h[:]}, &data, &snapshot); snapshot != 0 {
		data, err = o.readAt(decodePlace(snapshot, data))
	}
	if errors.Is(err, fs.ErrNotExist) || err == nil && sha256.Sum256(data) != h {
		err = errDamaged
	}
	return data, err
}

// write stores up to size bytes of r, and returns how many there were.
func (o *objects) write(r io.Reader, size uint64) (h hash, written uint64, err error) {
	return o.writeWith(r, size, func(chunk []byte, _ uint64) (hash, error) { return o.put(chunk) })
}

// writeWith is write, and leaves each chunk to put.
func (o *objects) writeWith(r io.Reader, size uint64, put func(chunk []byte, start uint64) (hash, error)) (h hash, written uint64, err error) {
	var index []byte
	for buffer := make([]byte, min(size, chunkSize)); written < size; {
		n, err := io.ReadFull(r, buffer[:min(size-written, chunkSize)])
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			size = written + uint64(n)
		} else if err != nil {
			return h, 0, err
		}
		if n == 0 {
			break
		}
		if h, err = put(buffer[:n], written); err != nil {
			return h, 0, err
		}
		index, written = append(index, h[:]...), written+uint64(n)
	}
	if written > chunkSize {
		h, err = o.put(index)
	}
	return h, written, err
}

// chunks returns the hashes of an entry's content.
func (o *objects) chunks(e entry) (all []hash, err error) {
	if e.Size == 0 {
		return nil, nil
	}
	if e.Size <= chunkSize {
		return []hash{e.Hash}, nil
	}
	index, err := o.get(e.Hash)
	if err != nil {
		return nil, err
	}
	for h := range slices.Chunk(index, len(hash{})) {
		all = append(all, hash(h))
	}
	return all, nil
}

func (o *objects) read(file entry, w io.Writer) error {
	chunks, err := o.chunks(file)
	for _, h := range chunks {
		data, err := o.get(h)
		if err != nil {
			return err
		}
		if _, err := w.Write(data); err != nil {
			return err
		}
	}
	return err
}

func (o *objects) list(folder entry) ([]entry, error) {
	if !folder.isDir() {
		return nil, nil
	}
	var data bytes.Buffer
	if err := o.read(folder, &data); err != nil {
		return nil, err
	}
	return decodeManifest(data.Bytes())
}

// folder stores a manifest, and returns its entry.
func (o *objects) folder(name string, mode uint64, entries []entry) (_ entry, err error) {
	f := entry{Name: name, Mode: mode}
	for _, e := range entries {
		f.add(e)
	}
	data := encodeManifest(entries)
	f.Hash, f.Size, err = o.write(bytes.NewReader(data), uint64(len(data)))
	return f, err
}
