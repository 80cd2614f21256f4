package chart

import (
	"slices"
	"unicode/utf8"
)

// A box is an area of a plot: a place from 0 to 100, and edges in pixels from there.
type box struct{ x, y, left, top, right, bottom float64 }

// widths are those, in pixels, at which labels are kept apart: a phone's plot up to the widest.
func widths() []float64 { return []float64{250, 330, 420, 540, 700} }

func (b box) free(taken []box) bool {
	for _, width := range widths() {
		x, y := b.x*width/100, b.y*height/100
		if x+b.left < -6 || x+b.right > width+16 || y+b.top < -20 || y+b.bottom > height {
			return false
		}
		if slices.ContainsFunc(taken, func(o box) bool {
			ox, oy := o.x*width/100, o.y*height/100
			return x+b.left < ox+o.right && ox+o.left < x+b.right && y+b.top < oy+o.bottom && oy+o.top < y+b.bottom
		}) {
			return false
		}
	}
	return true
}

// A spot is where a label may go: pixels from a place to the text's anchor, which is that share along the text.
type spot struct{ dx, dy, along float64 }

func around(gap float64) []spot {
	return []spot{{gap, 0, 0}, {-gap, 0, 1}, {0, -gap - 6, .5}, {0, gap + 6, .5},
		{-4, -gap - 6, 0}, {4, -gap - 6, 1}, {-4, gap + 6, 0}, {4, gap + 6, 1}}
}

// label writes a text in the first free spot, if there is one.
func (c *canvas) label(text string, x, y float64, spots []spot, taken *[]box) bool {
	// At 12 pixels a Latin letter is about 7 wide, and one of several bytes up to 12.
	letters := utf8.RuneCountInString(text)
	width := 7*float64(letters) + 2.5*float64(len(text)-letters)
	for _, s := range spots {
		b := box{x, y, s.dx - s.along*width, s.dy - 7, s.dx + (1-s.along)*width, s.dy + 7}
		if b.free(*taken) {
			*taken = append(*taken, b)
			c.put(`<text class="chart-label" x="%.2f%%" y="%.2f%%" dx="%.0f" dy="%.0f" text-anchor="%s">%s</text>`,
				x, y, s.dx, s.dy+4, []string{"start", "middle", "end"}[int(2*s.along)], text)
			return true
		}
	}
	return false
}

// rules draws reference lines, and gives the room that their labels take.
func (c *canvas) rules(upright, level []Rule, x, y scale) (taken []box) {
	name := func(r Rule, s scale, x, y float64, spots ...spot) {
		if r.Label != "" && !c.label(r.Label, x, y, spots, &taken) {
			c.notes = append(c.notes, "Dashed line at "+s.format(r.At)+": "+r.Label+".")
		}
	}
	for _, r := range upright {
		c.upright("rule", x.at(r.At))
		name(r, x, x.at(r.At), 0, spot{0, -11, 0}, spot{0, -11, 1}, spot{5, 12, 0}, spot{-5, 12, 1}, spot{5, 28, 0})
	}
	for _, r := range level {
		c.level("rule", y.down(r.At))
		name(r, y, 0, y.down(r.At), spot{4, -9, 0}, spot{4, 10, 0})
	}
	return taken
}
