package chart

import (
	"encoding/xml"
	"errors"
	"html/template"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// everyKind draws each kind of chart with one text in every field.
func everyKind(text string, values []float64) []template.HTML {
	axis, tone, rules := Axis{Label: text}, Tone(text), []Rule{{math.NaN(), text}}
	var rows []Interval
	var bars []Bar
	var points []Point
	var cells []Cell
	for i, v := range values {
		rows, bars = append(rows, Interval{text, v, v - 1, v + 1, text, tone}), append(bars, Bar{text, []int{i, -1}})
		points, cells = append(points, Point{Label: text, X: float64(i), Y: v, Size: v, Tone: tone, Front: true}), append(cells, Cell{v, "", text})
		rules = append(rules, Rule{v, text})
	}
	names := slices.Repeat([]string{text}, len(values))
	series := []Series{{Name: text, Y: values, Low: values, High: values[:len(values)/2], Tone: tone}, {Name: text + "2", X: values, Y: values, Dots: true}}
	return []template.HTML{
		Intervals{text, text, axis, rows, rules}.HTML(),
		Bars{text, text, []Part{{text, tone, true}, {}, {}}, bars}.HTML(),
		Heat{text, text, text, text, names, names, [][]Cell{cells}, axis, tone, tone}.HTML(),
		Lines{text, text, axis, axis, series, rules, rules, points}.HTML(),
		Scatter{text, text, axis, axis, text, points}.HTML(),
	}
}

func TestAnyTextAndAnyNumbersGiveSoundMarkup(t *testing.T) {
	const text = "\"><script onload='x'>%s\u202e\x1b"
	long := make([]float64, 100_000)
	for i := range long {
		long[i] = float64(i % 977)
	}
	for _, values := range [][]float64{nil, {0}, {7, 7}, {math.NaN()}, {1, math.Inf(1), 2}, {-math.MaxFloat64, math.MaxFloat64}, {5e-324, 0}, {1e17, 1e17 + 16}, long} {
		for kind, figure := range everyKind(text, values) {
			for _, bad := range []string{"<script", "'x'", "\u202e", "\x1b", "NaN", "Inf", "%!"} {
				if strings.Contains(string(figure), bad) {
					t.Errorf("kind %d of %d values has %q", kind, len(values), bad)
				}
			}
			var err error
			for reader := xml.NewDecoder(strings.NewReader(string(figure))); err == nil; {
				_, err = reader.Token()
			}
			if !errors.Is(err, io.EOF) || len(figure) > 1<<20 {
				t.Errorf("kind %d of %d values, in %d bytes: %v", kind, len(values), len(figure), err)
			}
			if len(values) == 0 && !strings.Contains(string(figure), "Nothing was measured") || len(values) == len(long) && !strings.Contains(string(figure), "of 100000") {
				t.Errorf("kind %d of %d values does not say what it lacks", kind, len(values))
			}
		}
	}
}

func TestTicksAreRound(t *testing.T) {
	for _, c := range []struct {
		axis   Axis
		values []float64
		want   string
	}{
		{Share(""), []float64{.3}, "0% 20% 40% 60% 80% 100%"},
		{Axis{}, []float64{-.13, .27}, "-0.2 -0.1 0 0.1 0.2 0.3"},
		{Axis{Whole: true}, []float64{1, 3}, "1 2 3"},
		{Axis{Min: 1, Max: 45, Whole: true}, nil, "10 20 30 40"},
		{Axis{}, []float64{18000}, "0 5k 10k 15k 20k"},
	} {
		s := c.axis.fit(c.values)
		var ticks []string
		for _, v := range s.ticks {
			ticks = append(ticks, s.tick(v))
		}
		if got := strings.Join(ticks, " "); got != c.want {
			t.Errorf("%v: %s, want %s", c.values, got, c.want)
		}
	}
	random := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		a, b := random.NormFloat64()*math.Pow10(random.IntN(12)-4), random.NormFloat64()*math.Pow10(random.IntN(12)-4)
		s := Axis{}.fit([]float64{a, b})
		if slack := (s.high - s.low) * 1e-5; s.low > min(a, b)+slack || s.high < max(a, b)-slack || len(s.ticks) < 3 || len(s.ticks) > 7 {
			t.Fatalf("%g and %g: %+v", a, b, s)
		}
	}
}

func TestValuesAreDrawnInTheirPlaces(t *testing.T) {
	percent := Share("")
	for want, figure := range map[string]template.HTML{
		`x1="10.00%" x2="40.00%"`:      Intervals{Axis: percent, Rows: []Interval{{Value: .25, Low: .1, High: .4}}}.HTML(),
		`d="M0.00 90.0 M100.00 20.0 "`: Lines{Y: percent, Series: []Series{{Y: []float64{.1, math.NaN(), .8}}}}.HTML(),
		`width:75.00%`:                 Bars{Parts: make([]Part, 2), Rows: []Bar{{Counts: []int{1, 3}}}}.HTML(),
		`good" style="--shade:9%`:      Heat{Rows: []string{""}, Columns: []string{"", ""}, Cells: [][]Cell{{{Value: 5}, {Value: -1}}}}.HTML(),
		`>a, b</text>`:                 Scatter{Points: []Point{{Label: "a", X: 1, Y: 1}, {Label: "b", X: 1, Y: 1}}}.HTML(),
	} {
		if !strings.Contains(string(figure), want) {
			t.Errorf("no %s in %s", want, figure)
		}
	}
}

func TestLabelsGiveWayToEachOther(t *testing.T) {
	var c canvas
	var taken []box
	for range 20 {
		c.label("a label", 50, 50, around(10), &taken)
	}
	if len(taken) != 4 {
		t.Errorf("%d labels fit around one point, want one on each side: %v", len(taken), taken)
	}
	if c.label("no room to the right", 100, 50, around(10)[:1], new([]box)) {
		t.Error("a label left the plot")
	}
}
