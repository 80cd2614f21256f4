package viewer

import (
	"cmp"
	"context"
	"fmt"
	"html/template"
	"maps"
	"net/http"
	"slices"
	"strconv"

	"github.com/turncoat/turncoat/internal/base/value"
	"github.com/turncoat/turncoat/internal/base/verdict"
	"github.com/turncoat/turncoat/internal/report"
	"github.com/turncoat/turncoat/internal/run/store"
)

// A pager has the addresses of the pages around one. Those that do not exist are empty.
type pager struct{ First, Previous, Next, Last string }

// paginate gives the rows of the page that is asked for, and the links around it.
func paginate(rows int, asked, path string) (from, to int, around pager, err error) {
	last := max(1, (rows+pageSize-1)/pageSize)
	n, err := strconv.Atoi(cmp.Or(asked, "1"))
	if err != nil || n < 1 || n > last {
		return 0, 0, around, badRequest(fmt.Sprintf("The page must be a number from 1 to %d.", last))
	}
	if n > 1 {
		around.First, around.Previous = path, fmt.Sprint(path, "?page=", n-1)
	}
	if n < last {
		around.Next, around.Last = fmt.Sprint(path, "?page=", n+1), fmt.Sprint(path, "?page=", last)
	}
	return (n - 1) * pageSize, min(n*pageSize, rows), around, nil
}

func (v *viewer) runs(r *http.Request) (*view, error) {
	runs, err := v.list(r.Context())
	if err != nil {
		return nil, err
	}
	shown := &view{Follow: true, Page: &report.Page{Title: "turncoat view", Summary: report.Count(len(runs), "run") + ", latest first."}}
	if len(runs) == 0 {
		shown.Page.Summary = "This store has no runs. A study, such as turncoat audit, adds one."
		return shown, nil
	}
	from, to, around, err := paginate(len(runs), r.FormValue("page"), "/")
	if err != nil {
		return nil, err
	}
	shown.add("", "runs", map[string]any{"Runs": runs[from:to], "Pager": around})
	if len(runs) > 1 {
		offered := slices.DeleteFunc(slices.Clone(runs), listedRun.Recorded) // records cannot be compared
		if len(offered) < 2 {
			offered = runs
		}
		shown.add("Compare two runs", "choose", choice{runs, offered[1].ID, offered[0].ID})
	}
	return shown, nil
}

// run shows the report that a run ended with or, failing that, what the store can tell of it.
func (v *viewer) run(r *http.Request, listed listedRun) (*view, error) {
	ctx, run := r.Context(), listed.Summary
	shown := &view{Run: &listed, Tab: "report", Follow: !listed.ended()}
	if !shown.Follow { // a run that was resumed still has the report of its last stop
		if stored, err := v.db.Page(ctx, run.ID); err != nil || stored != "" {
			shown.Page = &report.Page{Title: "turncoat " + name(run)}
			shown.Body = template.HTML(stored)
			return shown, err
		}
	}
	shown.Page = &report.Page{
		Title: "turncoat " + name(run), Summary: "This run is going on, and has no report yet.",
		Basis: counted, Limits: []string{"Intervals, findings and whatever else only the run's full report has."},
	}
	if listed.State == killed {
		shown.Page.Summary = "This run was killed, and has no report yet."
	}
	if !shown.Follow {
		if err := v.outline(ctx, run, shown.Page); err != nil {
			return nil, err
		}
	}
	tallies, err := v.db.Tallies(ctx, run.ID)
	if err != nil {
		return nil, err
	}
	latest, err := v.db.List(ctx, run.ID, store.Filter{}, store.Cursor{Back: true}, 10)
	shown.add("Episodes", "progress", map[string]any{
		"Run": run, "Rates": rates([]string{"EPISODES"}, tallies),
		"Latest": table{Run: run.ID, Rows: latest, Teams: len(values(tallies, teamOf)) > 1},
	})
	return shown, err
}

// outline sums up the JSON of a run whose page was not stored.
func (v *viewer) outline(ctx context.Context, run store.Summary, page *report.Page) error {
	data, err := v.db.Report(ctx, run.ID)
	var fields map[string]any
	if err != nil || value.Decode(data, &fields) != nil {
		page.Summary = "This run ended without a report."
		return err
	}
	page.Summary = "This run's report was stored only as JSON."
	stored, _ := fields["verdict"].(string)
	page.Verdict = verdict.Verdict(stored)
	rows := [][]string{{"FIELD", "VALUE"}}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		switch field := fields[key].(type) {
		case []any:
			rows = append(rows, []string{key, report.Count(len(field), "item")})
		default:
			rows = append(rows, []string{key, value.Clip(value.Text(field), 160)})
		}
	}
	page.Sections = append(page.Sections,
		report.Section{Heading: "The report in outline", Table: rows, Command: "turncoat runs show " + run.ID + " --json"})
	return nil
}

func name(run store.Summary) string {
	if run.Team == "" {
		return run.Command
	}
	return run.Command + ": " + run.Team
}
