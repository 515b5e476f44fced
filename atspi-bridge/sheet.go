package atspibridge

import (
	"image"
	"slices"
	"strconv"
	"strings"

	"usher/internal/lazy"
)

// sheet is what was read of one pane of a Calc sheet. Calc freezes if it is asked
// for a sheet's children, and makes a new object whenever it is asked for a cell.
// So cells are kept by address, counted from 0, and are no nodes.
type sheet struct {
	size          image.Point
	columns, rows []band // those in view
	cells         map[image.Point]cell
	// sought has the cells that a deep read was for, in view or not.
	sought []image.Point

	// Set by the survey: where extents count from, the parent, and all panes of the sheet.
	origin image.Point
	holder *node
	panes  []*node
}

// band is a row or a column, and the pixels that it spans.
type band struct{ index, from, to int }

type cell struct {
	text, formula string
	focused       bool
}

// leastSheetWidth tells a sheet from a table in a text.
const leastSheetWidth = 1024

func (n *node) sheet() *sheet {
	if n.rows == nil {
		return nil
	}
	return n.rows.sheet
}

var addressPattern = lazy.Regexp(`^([A-Z]{1,3})([1-9][0-9]{0,7})$`)

// parseAddress reads an address such as B7.
func parseAddress(address string) (at image.Point, ok bool) {
	m := addressPattern().FindStringSubmatch(strings.ToUpper(address))
	if m == nil {
		return at, false
	}
	for _, letter := range m[1] {
		at.X = at.X*26 + int(letter-'A') + 1
	}
	at.Y, _ = strconv.Atoi(m[2])
	return at.Sub(image.Pt(1, 1)), true
}

func columnName(column int) (name string) {
	for ; column >= 0; column = column/26 - 1 {
		name = string(rune('A'+column%26)) + name
	}
	return name
}

func addressOf(at image.Point) string { return columnName(at.X) + strconv.Itoa(at.Y+1) }

// readSheet reads the cells of n that are in view, and those that are sought.
func (r reader) readSheet(n *node, size image.Point, read *rows) error {
	s := &sheet{size: size, cells: map[image.Point]cell{}}
	read.sheet = s
	// No cell changes while one is edited, and during a formula all read as empty.
	var frozen map[image.Point]cell
	if last := n.sheet(); last != nil && last.holder != nil {
		r.editing(last.holder, func() { frozen = last.cells })
	}
	if err := r.readBands(n, s); err != nil {
		return err
	}
	for _, row := range s.rows {
		for _, column := range s.columns {
			at := image.Pt(column.index, row.index)
			if c, kept := frozen[at]; kept {
				s.cells[at] = c
			} else {
				r.readCell(n, s, at)
			}
		}
	}
	if err := r.drain(); err != nil || r.seek == nil || len(s.cells) == 0 {
		return err
	}
	if err := r.seekCells(n, s, read); err != nil {
		return err
	}
	for _, at := range s.sought {
		if _, known := s.cells[at]; !known {
			r.readCell(n, s, at)
		}
	}
	return r.drain()
}

// editing calls then if the last child of a sheet's holder is a cell's editor.
func (r reader) editing(holder *node, then func()) {
	get(r.queue, holder.path, accessible, "ChildCount", func(count int32) {
		if count <= 1 { // it has only the sheet
			return
		}
		r.childAt(holder, int(count)-1, func(last reference) {
			ask(r.queue, last.Path, accessible+".GetRole", func(role uint32) {
				if atspiRole(role) == rolePanel {
					then()
				}
			})
		})
	})
}

// seekCells finds the cells that a deep read is for: by address, by the number of
// their row, or else by their text in the columns that show text.
func (r reader) seekCells(n *node, s *sheet, read *rows) error {
	if at, ok := parseAddress(r.seek.Name); ok && r.seek.Role == "cell" && at.In(image.Rectangle{Max: s.size}) {
		s.sought = []image.Point{at}
		return nil
	}
	var rows []int
	if number, err := strconv.Atoi(r.seek.Name); err == nil && r.seek.Role == "row" && number >= 1 && number <= s.size.Y {
		rows = []int{number - 1}
	} else if r.seeksCells() {
		g := grid{
			total: s.size.Y, columns: s.columnsInUse(), first: s.rows[0].index, last: s.rows[len(s.rows)-1].index, sparse: true,
			text: func(at image.Point, then func(string)) {
				r.cellAt(n, at, func(c reference) { r.cellText(c, then) })
			},
		}
		if err := read.search.run(r, g); err != nil {
			return err
		}
		rows = read.search.hits
	}
	for _, row := range rows {
		for _, column := range s.columns {
			s.sought = append(s.sought, image.Pt(column.index, row))
		}
	}
	return nil
}

// columnsInUse returns the columns that show text or, if none does, all in view.
func (s *sheet) columnsInUse() []int {
	var all, used []int
	for _, column := range s.columns {
		all = append(all, column.index)
		if slices.ContainsFunc(s.rows, func(row band) bool { return s.cells[image.Pt(column.index, row.index)].text != "" }) {
			used = append(used, column.index)
		}
	}
	if len(used) == 0 {
		return all
	}
	return used
}

func (r reader) cellText(c reference, then func(string)) {
	ask(r.queue, c.Path, textInterface+".GetText", then, int32(0), int32(-1))
}

func (r reader) readCell(n *node, s *sheet, at image.Point) {
	r.cellAt(n, at, func(object reference) {
		var c cell
		ask(r.queue, object.Path, accessible+".GetState", func(words []uint32) {
			c.focused = len(words) > 0 && atspiState(words[0]).has(stateFocused)
		})
		r.cellText(object, func(text string) {
			c.text = cut(text, maxText)
			if s.cells[at] = c; text == "" && !c.focused {
				return
			}
			ask(r.queue, object.Path, accessible+".GetAttributes", func(attributes map[string]string) {
				c.formula = formulaOf(attributes["Formula"])
				s.cells[at] = c
			})
		})
	})
}

var unescapeFormula = strings.NewReplacer(`\\`, `\`, `\=`, "=", `\,`, ",")

// formulaOf reads a cell's attribute. 7.4 cuts it off after the backslash before
// its first colon or semicolon; the formula bar has all of it.
func formulaOf(attribute string) string {
	if start, isCut := strings.CutSuffix(attribute, `\`); isCut {
		attribute = start + "…"
	}
	return unescapeFormula.Replace(attribute)
}
