package picture

import (
	"image"
	"image/color"
	"image/draw"

	"golang.org/x/image/font"
	"golang.org/x/image/font/basicfont"
	"golang.org/x/image/math/fixed"

	"usher/internal/geom"
)

// Mark is a box to frame and label.
type Mark struct {
	Box   image.Rectangle
	Label string
}

// inks are dark enough for white text. Neighbours get different ones.
var inks = []color.RGBA{{200, 0, 60, 255}, {0, 100, 200, 255}, {0, 120, 60, 255}, {140, 40, 180, 255}, {170, 80, 0, 255}}

// DrawMarks frames each box on m, with its label in the top left corner.
func DrawMarks(m *image.RGBA, marks []Mark) {
	for i, mark := range marks {
		for _, edge := range geom.RegionOf(mark.Box).Subtract(mark.Box.Inset(1)) {
			draw.Draw(m, edge, image.NewUniform(inks[i%len(inks)]), image.Point{}, draw.Src)
		}
	}
	face := basicfont.Face7x13
	for i, mark := range marks {
		// The label sits astride the top edge, where it hides least of the element.
		corner := mark.Box.Intersect(m.Rect).Min
		tag := geom.XYWH(corner.X, max(corner.Y-face.Height/2, m.Rect.Min.Y), len(mark.Label)*face.Advance+1, face.Height-2)
		tag = tag.Sub(image.Pt(max(tag.Max.X-m.Rect.Max.X, 0), 0))
		draw.Draw(m, tag, image.NewUniform(inks[i%len(inks)]), image.Point{}, draw.Src)
		pen := font.Drawer{Dst: m, Src: image.White, Face: face, Dot: fixed.P(tag.Min.X+1, tag.Min.Y+face.Ascent-1)}
		pen.DrawString(mark.Label)
	}
}
