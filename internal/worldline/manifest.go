package worldline

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"iter"

	"golang.org/x/sys/unix"
)

// manifestFormat is the first byte of a manifest.
const manifestFormat = 1

var errDamaged = errors.New("the history is damaged; copy the seat's files out, and make a new seat")

// A hash is the SHA-256 that names an object. Empty content has the zero hash, and no object.
type hash [32]byte

func (h hash) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, h[:]), nil }

func (h *hash) UnmarshalText(text []byte) error {
	if hex.DecodedLen(len(text)) != len(h) {
		return errDamaged
	}
	_, err := hex.Decode(h[:], text)
	return err
}

// A gap is why the history lacks something's content. The numbers are stored.
type gap uint64

const (
	gapLarge gap = iota + 1
	gapFull
	gapDeep
	gapUnreadable
)

// An entry is one name in a folder, with all that is below it. The zero entry is a name that is not there.
type entry struct {
	Name string `json:"-"`
	// Mode is st_mode, with the type.
	Mode uint64 `json:"mode"`
	// Hash and Size are those of a file's bytes, or of a folder's manifest.
	Hash hash   `json:"hash"`
	Size uint64 `json:"size"`
	// Target is that of a symbolic link. For a file with several names, it is the path of the first.
	Target string `json:"-"`
	Gap    gap    `json:"gap,omitempty"`
	// Bytes, Count and Gaps add up a folder's files, entries and gaps, at any depth.
	Bytes uint64 `json:"bytes"`
	Count uint64 `json:"count"`
	Gaps  uint64 `json:"gaps"`
}

func (e entry) exists() bool        { return e.Mode != 0 }
func (e entry) is(kind uint64) bool { return e.Mode&unix.S_IFMT == kind && e.Gap == 0 }
func (e entry) isDir() bool         { return e.is(unix.S_IFDIR) }
func (e entry) isFile() bool        { return e.is(unix.S_IFREG) }
func (e entry) permissions() uint32 { return uint32(e.Mode & 0o7777) }

// add counts an entry in a folder's totals.
func (e *entry) add(inside entry) {
	e.Bytes, e.Count, e.Gaps = e.Bytes+inside.Bytes, e.Count+inside.Count+1, e.Gaps+inside.Gaps
	if inside.isFile() {
		e.Bytes += inside.Size
	} else if inside.Gap != 0 {
		e.Gaps++
	}
}

// encodeManifest takes a folder's entries in the order of their names.
func encodeManifest(entries []entry) []byte {
	if len(entries) == 0 {
		return nil
	}
	data := []byte{manifestFormat}
	for _, e := range entries {
		for _, n := range []uint64{e.Mode, e.Size, uint64(e.Gap), e.Bytes, e.Count, e.Gaps, uint64(len(e.Name)), uint64(len(e.Target))} {
			data = binary.AppendUvarint(data, n)
		}
		data = append(append(append(data, e.Hash[:]...), e.Name...), e.Target...)
	}
	return data
}

func decodeManifest(data []byte) (entries []entry, err error) {
	if len(data) == 0 {
		return nil, nil
	}
	if data[0] != manifestFormat {
		return nil, errDamaged
	}
	for rest := data[1:]; len(rest) > 0; {
		var e entry
		var name, target uint64
		for _, field := range []*uint64{&e.Mode, &e.Size, (*uint64)(&e.Gap), &e.Bytes, &e.Count, &e.Gaps, &name, &target} {
			var n int
			if *field, n = binary.Uvarint(rest); n <= 0 {
				return nil, errDamaged
			}
			rest = rest[n:]
		}
		if max(name, target) > unix.PathMax<<4 || uint64(len(rest)) < uint64(len(e.Hash))+name+target {
			return nil, errDamaged
		}
		rest = rest[copy(e.Hash[:], rest):]
		e.Name, e.Target, rest = string(rest[:name]), string(rest[name:name+target]), rest[name+target:]
		if entries = append(entries, e); uint64(len(entries)) > slack*usualLimits.treeCount {
			return nil, errDamaged
		}
	}
	return entries, nil
}

// pairs yields the entries of two manifests side by side, by name.
func pairs(a, b []entry) iter.Seq2[entry, entry] {
	return func(yield func(entry, entry) bool) {
		for len(a)+len(b) > 0 {
			var x, y entry
			switch {
			case len(b) == 0 || len(a) > 0 && a[0].Name < b[0].Name:
				x, a = a[0], a[1:]
			case len(a) == 0 || b[0].Name < a[0].Name:
				y, b = b[0], b[1:]
			default:
				x, y, a, b = a[0], b[0], a[1:], b[1:]
			}
			if !yield(x, y) {
				return
			}
		}
	}
}

// join is path.Join for a clean path, which is empty at the top, and one name.
func join(dir, name string) string {
	if dir == "" {
		return name
	}
	return dir + "/" + name
}
