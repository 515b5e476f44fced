// Package geom has points, rectangles and regions of whole pixels.
//
// Points and rectangles are those of package image: a rectangle includes its
// minimum and excludes its maximum.
package geom

import "image"

// Point is a position or an offset.
type Point = image.Point

// Rect is a rectangle.
type Rect = image.Rectangle

// XYWH returns the rectangle with that corner and size. Unlike image.Rect, it
// takes a negative size for an empty rectangle.
func XYWH(x, y, w, h int) Rect {
	return Rect{Min: Point{X: x, Y: y}, Max: Point{X: x + max(w, 0), Y: y + max(h, 0)}}
}

// Centre returns the middle pixel of r.
func Centre(r Rect) Point {
	return r.Min.Add(r.Size().Div(2))
}

// Area returns the number of pixels in r.
func Area(r Rect) int {
	if r.Empty() {
		return 0
	}
	return r.Dx() * r.Dy()
}
