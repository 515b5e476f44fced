package encode

import (
	"bytes"
	"hash/crc32"

	"github.com/klauspost/compress/zlib"
)

// pngWriter keeps what making a PNG needs. It filters no rows, which for screens
// is as small as image/png's, and several times sooner.
type pngWriter struct {
	z    *zlib.Writer
	data bytes.Buffer
	file []byte
	head []byte // the header, and then the palette
}

// pngOf returns a file that is good until the next call.
func (e *Encoder) pngOf(b block, indexed bool) []byte {
	const bitDepth, trueColour, indexedColour, noFilter = 8, 2, 3, 0
	w, rows, kind := &e.png, e.scratch[:0], byte(trueColour)
	for y := range b.height {
		if rows = append(rows, noFilter); indexed {
			rows, kind = append(rows, e.palette.indices[y*b.width:][:b.width]...), indexedColour
		} else {
			rows = rgb.row(rows, b.row(y))
		}
	}
	e.scratch = rows

	w.file = append(w.file[:0], "\x89PNG\r\n\x1a\n"...)
	w.head = append(be.AppendUint32(be.AppendUint32(w.head[:0], uint32(b.width)), uint32(b.height)), bitDepth, kind, 0, 0, 0)
	w.chunk("IHDR", w.head)
	if indexed {
		w.head = rgb.colours(w.head[:0], e.palette.colours...)
		w.chunk("PLTE", w.head)
	}
	w.chunk("IDAT", w.compress(rows))
	w.chunk("IEND", nil)
	return w.file
}

func (w *pngWriter) compress(rows []byte) []byte {
	if w.z == nil {
		w.z, _ = zlib.NewWriterLevel(nil, zlib.BestSpeed) // the level is valid
	}
	w.data.Reset()
	w.z.Reset(&w.data)
	_, _ = w.z.Write(rows) // a buffer takes everything
	_ = w.z.Close()
	return w.data.Bytes()
}

func (w *pngWriter) chunk(kind string, data []byte) {
	w.file = be.AppendUint32(w.file, uint32(len(data)))
	start := len(w.file)
	w.file = append(append(w.file, kind...), data...)
	w.file = be.AppendUint32(w.file, crc32.ChecksumIEEE(w.file[start:]))
}
