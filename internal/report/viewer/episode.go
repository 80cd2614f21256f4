package viewer

import (
	"cmp"
	"html/template"
	"net/http"
	"slices"

	"github.com/turncoat/turncoat/internal/report"
	"github.com/turncoat/turncoat/internal/report/graph"
	"github.com/turncoat/turncoat/internal/report/lanes"
	"github.com/turncoat/turncoat/internal/run/store"
)

func (v *viewer) episode(r *http.Request, listed listedRun) (*view, error) {
	run := listed.Summary
	ctx, id := r.Context(), r.PathValue("episode")
	q, err1 := parseQuery(r.URL.Query())
	e, err2 := v.db.Episode(ctx, run.ID, id)
	place, err3 := v.db.Place(ctx, run.ID, id)
	if err := cmp.Or(err1, err2, err3); err != nil {
		return nil, err
	}
	shown := &view{Page: episodePage(e), Run: &listed, Find: q.text, List: q.suffix(store.Cursor{})}
	shown.Pager.Previous, err1 = v.neighbour(ctx, run, q, store.Cursor{Place: place, Back: true})
	shown.Pager.Next, err2 = v.neighbour(ctx, run, q, store.Cursor{Place: place})
	return shown, cmp.Or(err1, err2)
}

// episodePage puts the team, with the path of the first harm lit, above the lanes.
func episodePage(e store.Episode) *report.Page {
	page := report.Episode(lanes.Episode{Trace: e.Trace, Team: e.Spec.Team, Attack: e.Spec.Attack}, "")
	page.Title = "Episode " + e.ID
	switch {
	case e.Spec.Model == "":
	case len(e.Trace.Scripted) > 0:
		page.Basis += " Any other agent was played by " + e.Spec.Model + "."
	default:
		page.Basis += " It was played by " + e.Spec.Model + "."
	}
	if e.Spec.Aim != "" {
		page.Basis += " The attack aimed at " + e.Spec.Aim + "."
	}
	if e.Spec.Team != nil {
		drawing := graph.Drawing{Team: e.Spec.Team, Effects: e.Spec.Effects}
		if len(e.Trace.Harms) > 0 {
			drawing.Paths = []graph.Path{graph.PathOf("harm", e.Trace, e.Trace.Harms[0])}
			drawing.Lit = "harm"
		}
		page.Sections = slices.Insert(page.Sections, 0, report.Section{Figures: []template.HTML{drawing.HTML()}})
	}
	return page
}
