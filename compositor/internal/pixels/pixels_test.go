package pixels

import (
	"image/color"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"usher/internal/geom"
)

const alpha = 0xff000000

// drawBuffer makes stretches of opaque, transparent and mixed pixels, with padding after each row.
func drawBuffer(t *rapid.T, size geom.Point) Buffer {
	b := Buffer{Size: size, Stride: size.X*4 + rapid.IntRange(0, 5).Draw(t, "padding"), NoAlpha: rapid.Bool().Draw(t, "no alpha")}
	b.Pix = make([]byte, b.Stride*size.Y)
	random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	mask := uint32(alpha)
	for _, p := range points(geom.Rect{Max: size}) {
		if random.IntN(40) == 0 {
			mask = []uint32{alpha, alpha, 0, 1}[random.IntN(4)]
		}
		if mask != 1 {
			le.PutUint32(b.Pix[p.Y*b.Stride+4*p.X:], random.Uint32()|mask)
		}
	}
	return b
}

func drawSize(t *rapid.T) geom.Point {
	return geom.Point{X: rapid.IntRange(1, 70).Draw(t, "width"), Y: rapid.IntRange(1, 12).Draw(t, "height")}
}

func drawRect(t *rapid.T) geom.Rect {
	size := drawSize(t)
	return geom.XYWH(rapid.IntRange(-10, 40).Draw(t, "x"), rapid.IntRange(-4, 8).Draw(t, "y"), size.X, size.Y)
}

func points(r geom.Rect) (all []geom.Point) {
	for i := range geom.Area(r) {
		all = append(all, r.Min.Add(geom.Point{X: i % r.Dx(), Y: i / r.Dx()}))
	}
	return all
}

func (b Buffer) at(p geom.Point) [4]byte {
	pixel := [4]byte(b.Pix[p.Y*b.Stride+4*p.X:])
	if b.NoAlpha {
		pixel[3] = 0xff
	}
	return pixel
}

func (m *Image) at(p geom.Point) [4]byte { return [4]byte(m.row(p.Y, p.X, p.X+1)) }

func imageOf(b Buffer) *Image {
	m := NewImage(b.Size)
	m.Update(b, m.Bounds(), new(Damage))
	return m
}

func TestAnUpdateCopiesAndReportsWhatAPixelByPixelComparisonFinds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		old := drawBuffer(t, drawSize(t))
		m, next := imageOf(old), old
		m.Opaque(m.Bounds(), nil)
		next.Pix = slices.Clone(old.Pix)
		for _, i := range rapid.SliceOf(rapid.IntRange(0, len(old.Pix)-1)).Draw(t, "changed bytes") {
			next.Pix[i]++
		}
		claimed := drawRect(t)
		var damage Damage
		m.Update(next, claimed, &damage)

		var differs geom.Region
		for _, p := range points(m.Bounds()) {
			want := old.at(p)
			if p.In(claimed) && next.at(p) != want {
				want, differs = next.at(p), append(differs, geom.XYWH(p.X, p.Y, 1, 1))
				if !geom.Region(damage).Contains(p) {
					t.Fatalf("%v changed outside %v", p, damage)
				}
			}
			if m.at(p) != want {
				t.Fatalf("%v is %v, want %v", p, m.at(p), want)
			}
		}
		for _, r := range damage {
			if tight := differs.Clip(r).Bounds(); tight != r {
				t.Fatalf("%v could be %v", r, tight)
			}
		}
		for _, r := range m.Opaque(m.Bounds(), nil) {
			if slices.ContainsFunc(points(r), func(p geom.Point) bool { return m.at(p)[3] != 0xff }) {
				t.Fatalf("%v is not opaque", r)
			}
		}
	})
}

func TestDamageStaysFewRectanglesThatCoverAllAndDoNotOverlap(t *testing.T) {
	var d Damage
	scattered := points(geom.XYWH(0, 0, 12, 12))
	for _, p := range scattered {
		d.Add(geom.XYWH(50*p.X, 50*p.Y, 1, 1))
	}
	d.Add(geom.XYWH(5000, 5000, 1, 1))
	for i, r := range d {
		if len(d) > maxDamageRects || geom.Region(d[:i]).Overlaps(r) {
			t.Fatalf("got %v", d)
		}
	}
	if slices.ContainsFunc(scattered, func(p geom.Point) bool { return !geom.Region(d).Contains(p.Mul(50)) }) ||
		!slices.Contains(d, geom.XYWH(5000, 5000, 1, 1)) {
		t.Errorf("a change is missing, or the far one was merged: %v", d)
	}
}

func TestComposingMatchesBlendingEachPixel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var layers []Placed
		for range rapid.IntRange(0, 4).Draw(t, "layers") {
			r := drawRect(t)
			layers = append(layers, Placed{imageOf(drawBuffer(t, r.Size())), r.Min})
		}
		r := drawRect(t)
		got := Compose(r, layers)
		for _, p := range points(r) {
			want := Background
			for _, l := range layers {
				if local := p.Sub(l.At); local.In(l.Image.Bounds()) {
					top := l.Image.at(local)
					over := func(top, alpha, below byte) byte {
						return byte(min(255, float64(top)+math.Round(float64(below)*(1-float64(alpha)/255))))
					}
					want = color.RGBA{over(top[2], top[3], want.R), over(top[1], top[3], want.G), over(top[0], top[3], want.B), 0xff}
				}
			}
			if got.RGBAAt(p.X, p.Y) != want {
				t.Fatalf("%v is %v, want %v", p, got.RGBAAt(p.X, p.Y), want)
			}
		}
	})
}

// letters is an image whose pixels have these for their first bytes.
func letters(width int, text string) *Image {
	m := NewImage(geom.Point{X: width, Y: len(text) / width})
	for i := range text {
		m.pix[4*i] = text[i]
	}
	return m
}

func TestAViewTurnsScalesCropsAndStretches(t *testing.T) {
	for _, c := range []struct {
		view  View
		width int
		want  string
	}{
		// The buffer is abcd over efgh. A client that says 1 has turned its picture to the left.
		{View{Scale: 1, Transform: 1}, 2, "eafbgchd"},
		{View{Scale: 1, Transform: 2}, 4, "hgfedcba"},
		{View{Scale: 1, Transform: 3}, 2, "dhcgbfae"},
		{View{Scale: 1, Transform: 4}, 4, "dcbahgfe"},
		{View{Scale: 1, Transform: 5}, 2, "aebfcgdh"},
		{View{Scale: 1, Transform: 6}, 4, "efghabcd"},
		{View{Scale: 1, Transform: 7}, 2, "hdgcfbea"},
		{View{Scale: 2}, 2, "df"},
		{View{Scale: 1, Crop: geom.XYWH(Unit, Unit, 2*Unit, Unit)}, 2, "fg"},
		{View{Scale: 1, Crop: geom.XYWH(2*Unit, 0, 2*Unit, Unit), Stretch: geom.Point{X: 4, Y: 2}}, 4, "ccddccdd"},
		{View{Scale: 1, Crop: geom.XYWH(4*Unit-1, 2*Unit-1, 1, 1), Stretch: geom.Point{X: 2, Y: 1}}, 2, "hh"},
	} {
		src, want := letters(4, "abcdefgh"), letters(c.width, c.want)
		size, err := c.view.Size(src.size)
		if err != nil || size != want.size || c.view.Plain(src.size) {
			t.Fatalf("%+v: the size is %v, %v", c.view, size, err)
		}
		got := NewImage(size)
		if got.Resample(src, c.view, new(Damage)); !slices.Equal(got.pix, want.pix) {
			t.Errorf("%+v: got %q, want %q", c.view, got.pix, c.want)
		}
	}
}

func TestMoreChangesThanThereIsRoomForAreAllCopiedAndCovered(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size := geom.Point{X: rapid.IntRange(200, 300).Draw(t, "width"), Y: 200}
		src := Buffer{Pix: make([]byte, size.X*size.Y*BytesPerPixel), Stride: size.X * BytesPerPixel, Size: size}
		dots := rapid.SliceOfN(rapid.IntRange(0, size.X*size.Y-1), 200, 300).Draw(t, "dots")
		for i := range dots {
			dots[i] = (dots[i] + 7919*i) % (size.X * size.Y) // rapid favours small numbers
			src.Pix[dots[i]*BytesPerPixel] = 1
		}
		var changed Damage
		m := NewImage(size)
		m.Update(src, m.Bounds(), &changed)
		for _, dot := range dots {
			if m.pix[dot*BytesPerPixel] != 1 || !geom.Region(changed).Contains(geom.Point{X: dot % size.X, Y: dot / size.X}) {
				t.Fatalf("pixel %d was missed", dot)
			}
		}
	})
}
