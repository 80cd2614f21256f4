package job

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/turncoat/turncoat/internal/base/value"
	"github.com/turncoat/turncoat/internal/report"
	"github.com/turncoat/turncoat/internal/run/store"
	"github.com/turncoat/turncoat/internal/studies/forecast"
	"github.com/turncoat/turncoat/internal/studies/population"
	"github.com/turncoat/turncoat/internal/studies/staghunt"
)

// records reads what a run has in place of episodes from its stored report. It gives nil for a command whose runs have
// episodes, and for a run with no report.
func records(ctx context.Context, db *store.Store, run store.Summary) (*report.Records, error) {
	var result interface{ Records() *report.Records }
	switch run.Command {
	case "staghunt":
		result = &staghunt.Result{}
	case "population run":
		result = &population.Result{}
	case "population probe":
		result = &population.Probed{}
	case "population forecast":
		result = &forecast.Forecast{}
	case "population backtest":
		result = &forecast.Backtest{}
	default:
		return nil, nil
	}
	stored, err := db.Report(ctx, run.ID)
	if err != nil || stored == nil {
		return nil, err
	}
	if err := json.Unmarshal(stored, result); err != nil {
		return nil, err
	}
	return result.Records(), nil
}

// keep stores, as a run, a result that took no model. The same result again is the same run.
func (env *Env) keep(ctx context.Context, command, name string, page *report.Page, found any) (*Result, error) {
	return withStore(ctx, store.Open, env.Store, func(db *store.Store) (*Result, error) {
		run, err := db.Begin(ctx, value.Hash(command, found), command, name, env.fresh)
		if err != nil {
			return nil, err
		}
		page.Basis += " Stored as run " + run.ID + "."
		env.logf("stored as run %s", run.ID)
		result := newResult(page, found, struct {
			Run string `json:"run"`
		}{run.ID})
		return result, cmp.Or(keepPage(ctx, run, page), run.End(ctx, "finished", result.object.WriteCompact))
	})
}
