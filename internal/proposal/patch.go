package proposal

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash"
	"io"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"usher/internal/worldline"
	"usher/protocols"
)

// maxText is the size past which a file goes into a patch whole, and is not compared line by line.
const maxText = 8 << 20

// WritePatch writes a proposal as a patch for `git apply`, from tar streams of its files before and after.
// It returns the paths whose change git has no words for: empty folders, and modes other than executable.
func WritePatch(ctx context.Context, w io.Writer, p protocols.Proposal, before, after io.Reader) (lacking []string, err error) {
	changes, err := changesOf(p)
	if err != nil {
		return nil, err
	}
	out := patch{Writer: bufio.NewWriter(w), sum: sha1.New}
	if p.Folder != "" { // git reads paths from the top of the repository; a folder that has gone needs none of this
		out.prefix, _ = git(ctx, worldline.Unspell(p.Folder), "rev-parse", "--show-prefix")
		if format, _ := git(ctx, worldline.Unspell(p.Folder), "rev-parse", "--show-object-format"); format == "sha256" {
			out.sum = sha256.New
		}
	}
	old, current := filesOf(before), filesOf(after)
	for i, c := range changes {
		a, err := blobOf(old, c.path(), c.Before)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.Spelled, err)
		}
		b, err := blobOf(current, c.path(), c.After)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.Spelled, err)
		}
		implied := !c.keepsFolder() && i+1 < len(changes) && strings.HasPrefix(changes[i+1].path(), c.path()+"/")
		switch {
		case a.mode == b.mode && bytes.Equal(a.data, b.data):
			if !implied {
				lacking = append(lacking, c.Spelled)
			}
		case a.mode != "" && b.mode != "" && c.Before.Type != c.After.Type:
			out.file(c.path(), a, blob{})
			out.file(c.path(), blob{}, b)
		default:
			out.file(c.path(), a, b)
		}
	}
	return lacking, out.Flush()
}

// A blob is a file or link as git sees it. Anything else has no mode.
type blob struct {
	mode string
	data []byte
}

func blobOf(content files, name string, state *protocols.FileState) (blob, error) {
	if is(state, "link") {
		return blob{"120000", []byte(worldline.Unspell(state.Target))}, nil
	}
	if !is(state, "file") {
		return blob{}, nil
	}
	var data bytes.Buffer
	err := content.copyTo(&data, name, state)
	if permissions(state)&0o100 != 0 {
		return blob{"100755", data.Bytes()}, err
	}
	return blob{"100644", data.Bytes()}, err
}

func (b blob) isText() bool { return len(b.data) <= maxText && bytes.IndexByte(b.data, 0) < 0 }

// A patch keeps its first error for Flush.
type patch struct {
	*bufio.Writer
	prefix string
	sum    func() hash.Hash
}

func (p patch) printf(format string, args ...any) { _, _ = fmt.Fprintf(p, format, args...) }

func (p patch) file(name string, a, b blob) {
	from, to := quote("a/"+p.prefix+name), quote("b/"+p.prefix+name)
	p.printf("diff --git %s %s\n", from, to)
	mode := ""
	switch {
	case a.mode == "":
		from = "/dev/null"
		p.printf("new file mode %s\n", b.mode)
	case b.mode == "":
		to = "/dev/null"
		p.printf("deleted file mode %s\n", a.mode)
	case a.mode != b.mode:
		p.printf("old mode %s\nnew mode %s\n", a.mode, b.mode)
	default:
		mode = " " + a.mode
	}
	p.printf("index %x..%x%s\n", p.id(a), p.id(b), mode)
	switch {
	case bytes.Equal(a.data, b.data):
	case a.isText() && b.isText():
		_, hunks, _ := bytes.Cut(diff.Diff("a", a.data, "b", b.data), []byte("+++ b\n"))
		p.printf("--- %s\n+++ %s\n%s", from, to, hunks)
	default:
		p.printf("GIT binary patch\n")
		p.literal(b.data)
		p.literal(a.data) // for --reverse
	}
}

func (p patch) id(b blob) []byte {
	sum := p.sum()
	if b.mode == "" {
		return make([]byte, sum.Size())
	}
	_, _ = fmt.Fprintf(sum, "blob %d\x00", len(b.data))
	sum.Write(b.data)
	return sum.Sum(nil)
}

// literal writes content deflated, in lines of git's base 85 that each start with their length.
func (p patch) literal(data []byte) {
	const (
		lengths = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
		digits  = "0123456789" + lengths + "!#$%&()*+-;<=>?@^_`{|}~"
	)
	var packed bytes.Buffer
	deflate := zlib.NewWriter(&packed) // which cannot fail on a buffer
	_, _ = deflate.Write(data)
	_ = deflate.Close()
	p.printf("literal %d\n", len(data))
	for part := range slices.Chunk(packed.Bytes(), len(lengths)) {
		line := []byte{lengths[len(part)-1]}
		for group := range slices.Chunk(part, 4) {
			var padded [4]byte
			copy(padded[:], group)
			n := binary.BigEndian.Uint32(padded[:])
			for place := uint32(85 * 85 * 85 * 85); place > 0; place /= 85 {
				line = append(line, digits[n/place%85])
			}
		}
		p.printf("%s\n", line)
	}
	p.printf("\n")
}

// quote writes a path with C's escapes, if it needs any to stay one word.
func quote(name string) string {
	var escaped strings.Builder
	for _, b := range []byte(name) {
		if b < ' ' || b > '~' || b == '"' || b == '\\' {
			fmt.Fprintf(&escaped, `\%03o`, b)
		} else {
			escaped.WriteByte(b)
		}
	}
	if escaped.Len() == len(name) && !strings.Contains(name, " ") {
		return name
	}
	return `"` + escaped.String() + `"`
}
