package atspibridge

import (
	"fmt"
	"slices"
)

// readdress names the cells of a table in Writer by their places, counting on from the
// first. LibreOffice 7.4 names a cell once, so after a row or column has come or gone,
// those behind it have the addresses of others. A table with merged cells is let be.
func readdress(cells []Node) {
	var column rune
	var row int
	if len(cells) == 0 {
		return
	} else if _, err := fmt.Sscanf(cells[0].Name, "%c%d", &column, &row); err != nil {
		return
	}
	width := slices.IndexFunc(cells, func(c Node) bool { return c.Box.Min.Y != cells[0].Box.Min.Y })
	if width < 0 {
		width = len(cells)
	}
	if len(cells)%width != 0 || column < 'A' || int('Z'-column) < width-1 {
		return
	}
	for i, c := range cells {
		if c.Role != "cell" || c.Box.Empty() || c.Box.Min.X != cells[i%width].Box.Min.X || c.Box.Min.Y != cells[i-i%width].Box.Min.Y {
			return
		}
	}
	for i := range cells {
		cells[i].Name = fmt.Sprintf("%c%d", int(column)+i%width, row+i/width)
	}
}
