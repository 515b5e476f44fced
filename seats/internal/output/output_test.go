package output

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestTwoOutputsShareTheirRoomAndStayText(t *testing.T) {
	const size = 400
	rapid.Check(t, func(t *rapid.T) {
		var clips [2]*Clip
		var written [2]string
		piece := rapid.SampledFrom([]string{"a", "é", "😀", "\xff", strings.Repeat("b", 150), strings.Repeat("c", 900)})
		for i := range clips {
			clips[i] = NewClip(size)
			for _, p := range rapid.SliceOfN(piece, 0, 200).Draw(t, "writes") {
				_, _ = clips[i].Write([]byte(p))
				written[i] += p
			}
			written[i] = valid([]byte(written[i]))
		}
		a, b, cut := Share(clips[0], clips[1], size)
		if len(a)+len(b) > size || !utf8.ValidString(a+b) || cut == (a == written[0] && b == written[1]) {
			t.Fatalf("%q and %q, cut: %v", a, b, cut)
		}
		for i, text := range []string{a, b} {
			head, rest, _ := strings.Cut(text, "\n[… ")
			_, tail, _ := strings.Cut(rest, " …]\n")
			if !strings.HasPrefix(written[i], head) || !strings.HasSuffix(written[i], tail) {
				t.Fatalf("%q is not the head and tail of %q", text, written[i])
			}
		}
	})
}

func TestADivertedPipeLosesNothing(t *testing.T) {
	var first, second bytes.Buffer
	p, err := NewPipe(&first)
	if err != nil {
		t.Fatal(err)
	}
	early := strings.Repeat("x", 200_000)
	fmt.Fprint(p.In, early)
	p.Divert(&second)
	fmt.Fprint(p.In, "late")
	_ = p.In.Close()
	<-p.Ended()
	if first.String() != early || second.String() != "late" {
		t.Errorf("%d bytes, and then %.20q", first.Len(), &second)
	}
}

func TestTheLogKeepsItsLatestLines(t *testing.T) {
	var log Log
	a, b := log.Writer("a"), log.Writer("b")
	for i := range 50_000 {
		fmt.Fprintln(a, "line", i)
	}
	fmt.Fprintln(b, "Warning")
	lines := log.Lines("")
	if last := lines[len(lines)-2]; last != (Line{"a", "line 49999"}) || log.size > 3*logSize {
		t.Errorf("%v in %d bytes", last, log.size)
	}
	if found := log.Lines("WARN"); len(found) != 1 || found[0].Source != "b" {
		t.Error(found)
	}
}
