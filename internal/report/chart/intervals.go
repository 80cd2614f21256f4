package chart

import (
	"cmp"
	"html/template"
)

// Intervals shows estimates, one to a row, on a shared axis.
type Intervals struct {
	Title, Note string
	Axis        Axis
	Rows        []Interval
	Rules       []Rule
}

// An Interval is an estimate and its bounds.
type Interval struct {
	Label            string
	Value, Low, High float64
	Text             string // shown beside it; by default, the value and the bounds
	Tone             Tone
}

// HTML gives the figure.
func (f Intervals) HTML() template.HTML {
	var c canvas
	rows := first(&c, f.Rows, maxRows, "rows")
	if len(rows) == 0 {
		return c.figure(f.Title, f.Note, nil)
	}
	var values []float64
	for _, r := range rows {
		values = append(values, r.Value, r.Low, r.High)
	}
	rules := usable(f.Rules)
	x := f.Axis.fit(append(values, places(rules)...))
	var keys []key
	for _, r := range rules {
		if r.Label != "" {
			keys = append(keys, key{r.Label, "chart-rule", stroke})
		}
	}
	c.legend(keys)
	numbers := [][]string{{"Row", cmp.Or(x.Label, "Value"), "Interval"}}
	c.put(`<div class="chart-rows">`)
	for _, r := range rows {
		text, bounds := x.format(r.Value), x.interval(r.Low, r.High)
		numbers = append(numbers, []string{r.Label, text, bounds})
		if bounds != "" {
			text += " (" + bounds + ")"
		}
		c.put(`<span class="chart-name">%s</span><span class="chart-value">%s</span>`, r.Label, cmp.Or(r.Text, text))
		c.put(`<div class="chart-track"><svg class="chart-%s" role="img"><title>%s: %s</title>`, cmp.Or(r.Tone, Accent), r.Label, text)
		for _, v := range x.ticks {
			c.upright("grid", x.at(v))
		}
		for _, rule := range rules {
			c.upright("rule", x.at(rule.At))
		}
		if bounds != "" {
			c.put(`<line class="chart-span" x1="%.2f%%" x2="%.2f%%" y1="50%%" y2="50%%"/>`, x.at(r.Low), x.at(r.High))
		}
		if known(r.Value) {
			c.put(`<circle class="chart-dot" cx="%.2f%%" cy="50%%" r="5.5"/>`, x.at(r.Value))
		}
		c.put(`</svg></div>`)
	}
	c.ruler(x)
	c.put(`</div>`)
	return c.figure(f.Title, f.Note, numbers)
}

func usable(rules []Rule) (kept []Rule) {
	for _, r := range rules {
		if known(r.At) && len(kept) < 12 {
			kept = append(kept, r)
		}
	}
	return kept
}

func places(rules []Rule) (values []float64) {
	for _, r := range rules {
		values = append(values, r.At)
	}
	return values
}
