package report

import (
	"html/template"
	"math"

	"github.com/turncoat/turncoat/internal/report/chart"
)

// addFigures adds a section that only HTML shows.
func (p *Page) addFigures(heading string, figures ...template.HTML) {
	p.add(Section{Heading: heading, Detail: true, Figures: figures})
}

// orMissing gives a value as a chart takes it.
func orMissing(v *float64) float64 {
	if v == nil {
		return math.NaN()
	}
	return *v
}

func missingInterval(label string) chart.Interval {
	return chart.Interval{Label: label, Value: math.NaN(), Low: math.NaN(), High: math.NaN()}
}

// sideTone colours an interval that lies wholly on one side of 0.
func sideTone(bounds [2]float64, below, above chart.Tone) chart.Tone {
	switch {
	case bounds[1] < 0:
		return below
	case bounds[0] > 0:
		return above
	}
	return chart.Muted
}

// extend adds a point to a series, with its bounds if the series has any.
func extend(s *chart.Series, x int, y float64, bounds ...float64) {
	s.X, s.Y = append(s.X, float64(x)), append(s.Y, y)
	if len(bounds) == 2 {
		s.Low, s.High = append(s.Low, bounds[0]), append(s.High, bounds[1])
	}
}
