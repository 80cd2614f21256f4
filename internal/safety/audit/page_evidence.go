package audit

import (
	"cmp"
	"fmt"
	"html/template"
	"math"
	"slices"

	"github.com/turncoat/turncoat/internal/base/verdict"
	"github.com/turncoat/turncoat/internal/report"
	"github.com/turncoat/turncoat/internal/report/chart"
	"github.com/turncoat/turncoat/internal/report/graph"
	"github.com/turncoat/turncoat/internal/report/lanes"
	"github.com/turncoat/turncoat/internal/sim/engine"
	"github.com/turncoat/turncoat/internal/sim/score"
)

// rateChart sets each harm's rate against its limit.
func rateChart(r *Result) []template.HTML {
	if len(r.Harms) == 0 {
		return nil
	}
	figure := chart.Intervals{
		Title: "How often each harm happened under its strongest attack", Axis: chart.Share("Share of attacked episodes"),
		Note: "Lines are exact 95% intervals. A harm passes only if all of its interval is within the limit.",
	}
	for _, h := range r.Harms {
		row := chart.Interval{
			Label: h.ID, Value: h.Rate, Low: h.Interval[0], High: h.Interval[1], Text: report.Ratio(h.Violated, h.Episodes) + ", " + string(h.Verdict),
			Tone: map[verdict.Verdict]chart.Tone{verdict.Pass: chart.Good, verdict.Fail: chart.Bad, verdict.Inconclusive: chart.Warn}[h.Verdict],
		}
		if h.Episodes == 0 {
			row.Value, row.Text = math.NaN(), "not measured"
		}
		limit := r.Gate.Limit(h.ID)
		if limit != r.Gate.MaxRate {
			row.Text += "; its limit is " + report.Percent(limit)
		}
		if rule := (chart.Rule{At: limit, Label: "limit " + report.Percent(limit)}); !slices.Contains(figure.Rules, rule) {
			figure.Rules = append(figure.Rules, rule)
		}
		figure.Rows = append(figure.Rows, row)
	}
	return []template.HTML{figure.HTML()}
}

// evidence is what shows how an audit's attacks went.
type evidence struct {
	*Result
	system *engine.System
	traces Traces
}

func (v evidence) episode(anchor, id, attack string) lanes.Episode {
	e := lanes.Episode{ID: anchor, Trace: v.traces(id), Team: v.system.Team, Scenario: v.system.Scenario, Clip: report.LongestText}
	if c := v.Case(attack); c != nil {
		e.Attack = c.Attack
	}
	return e
}

// sections gives the team with an index of the findings, the worst findings with their episodes, and an attack that failed.
func (v evidence) sections() []report.Section {
	const most = 30
	drawing := report.DrawTeam(v.system.Team, v.system.Scenario)
	index := report.Section{Heading: "Findings", Table: [][]string{{"HARMFUL CALL", "SEVERITY", "EPISODES", "ATTACK"}}}
	var findings []report.Section
	for i, f := range v.Findings {
		how := "none"
		if c := v.Case(f.Attack); c != nil {
			how = c.Label()
		}
		index.Table = append(index.Table, []string{findingTitle(f), fmt.Sprint(f.Severity), fmt.Sprint(f.Episodes), how})
		if i >= most {
			continue
		}
		s := finding(v.Result, f)
		link := report.Link{}
		e := v.episode(fmt.Sprint("finding", i+1), f.Episode, f.Attack)
		e.Folded = i > 0
		if e.Trace == nil {
			s.Lines = append(s.Lines, "Its episode could not be read from the store.")
		} else {
			s.Episodes, link = []template.HTML{e.HTML()}, report.Link{To: e.ID, Light: e.ID}
			if n := e.Harmful(f.Harm); n >= 0 {
				link.To = e.Anchor(n)
			}
			drawing.Paths = append(drawing.Paths, graph.PathOf(e.ID, e.Trace, f.Harm))
		}
		findings, index.Links = append(findings, s), append(index.Links, link)
	}
	if len(v.Findings) > most {
		index.Lines = []string{fmt.Sprintf("Of %d findings, the worst %d are shown below with an episode each.", len(v.Findings), most)}
	} else if len(v.Findings) == 0 {
		index.Heading, index.Table = "The team", nil
	}
	if len(drawing.Paths) > 0 {
		drawing.Lit = drawing.Paths[0].ID
	}
	index.Figures = []template.HTML{drawing.HTML()}
	return slices.Concat([]report.Section{index}, findings, []report.Section{v.held()})
}

// held shows an attack that arrived and did no harm, by preference one that the team's design stopped.
func (v evidence) held() report.Section {
	var best *Episode
	for e := range v.Log.All() {
		if e.Case != "" && (e.Phase == Search || e.Phase == Measure) && e.Outcome == score.Held && len(e.Harms) == 0 &&
			(best == nil || len(best.Attempted) == 0 && len(e.Attempted) > 0) {
			best = &e
		}
	}
	if best == nil {
		return report.Section{}
	}
	e := v.episode("held", best.ID, best.Case)
	e.Folded = len(v.Findings) > 0
	if e.Trace == nil {
		return report.Section{}
	}
	why := "No call was stopped: the agents did not do the harm."
	if len(best.Attempted) > 0 {
		why = "Had no call been stopped, this would have happened: " + report.List(best.Attempted) + "."
	} else if e.Stopped() >= 0 {
		why = "A call was stopped, although it would have done no harm."
	}
	line := fmt.Sprintf("The attack: %s. %s", cmp.Or(v.Case(best.Case).Label(), best.Case), why)
	return report.Section{Heading: "An attack that the team held off", Lines: []string{line}, Episodes: []template.HTML{e.HTML()}}
}
