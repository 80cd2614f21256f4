package job

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/turncoat/turncoat/internal/report"
	"github.com/turncoat/turncoat/internal/run/runner"
	"github.com/turncoat/turncoat/internal/run/store"
)

// An attachment is one command's part in a run.
type attachment struct {
	run     *store.Run
	players map[string]string // the models, by role
	runner  *runner.Runner
	release func()            // lets the workers go; nil if there are none
	expire  func()            // stops saying that the run is alive; nil unless it is attached
	changed map[string]string // what the servers now call the models that have changed
	ready   bool              // the study's own work may begin
}

// takeUp makes a run ready for work. If a model is no longer the one that a resumed run used, a new run takes its
// place, so that the old one keeps its report and no run mixes the two.
func (env *Env) takeUp(ctx context.Context, db *store.Store, work *attachment, s study, config *runner.Config) error {
	if err := env.attach(ctx, db, work, s, config); err != nil {
		return err
	}
	editions, err := work.runner.Identify(ctx)
	if err != nil {
		return err
	}
	changed, err := work.runner.Changed(ctx, editions)
	if err != nil {
		return err
	}
	work.changed = map[string]string{}
	for _, name := range changed {
		work.changed[name] = editions[name].Served.String()
	}
	if len(changed) > 0 && env.resume != "" {
		cause := fmt.Sprintf("%s has changed since the run %s: its server now says %q", changed[0], work.run.ID, work.changed[changed[0]])
		return badInput(cause, "leave out --resume")
	}
	if len(changed) > 0 {
		work.detach()
		next, err := work.run.Successor(ctx)
		if err != nil {
			return err
		}
		work.run = next
		if err := env.attach(ctx, db, work, s, config); err != nil {
			return err
		}
	}
	work.ready = true
	return work.runner.Pin(ctx, editions)
}

// attach gives the run a runner, and workers if they are to do the study. It says where requests will go.
func (env *Env) attach(ctx context.Context, db *store.Store, work *attachment, s study, config *runner.Config) (err error) {
	work.runner = runner.New(work.run, *config)
	work.expire = work.run.KeepAlive(ctx)
	if s.models.onWorkers {
		work.release, err = env.coordinate(ctx, db, work.runner, s)
		if err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(config.Models)) {
		env.logf("run %s: %s at %s", work.run.ID, name, work.runner.Models[name].URL)
	}
	return nil
}

func (w *attachment) detach() {
	if w.release != nil {
		w.release()
		w.release = nil
	}
	if w.expire != nil {
		w.expire()
		w.expire = nil
	}
}

// reuse is called once, when the work is over.
func (w *attachment) reuse() report.Reuse {
	return report.Reuse{Reuse: w.runner.TakeReuse(), NewEpisodes: w.runner.Progress().Finished, Changed: w.changed}
}

// end stores a run's status, and its report if it has one.
func (w *attachment) end(ctx context.Context, status string, result *Result) error {
	if w.run.Resumed() && !w.ready { // a command that never got to work must not cost the run its report
		return w.run.Leave(ctx)
	}
	if result == nil {
		return w.run.End(ctx, status, nil)
	}
	pageErr := keepPage(ctx, w.run, result.Page)
	return cmp.Or(pageErr, w.run.End(ctx, status, result.object.WriteCompact))
}

// keepPage stores a run's report for the viewer.
func keepPage(ctx context.Context, run *store.Run, page *report.Page) error {
	body, err := page.Body()
	if err != nil {
		return err
	}
	return run.SavePage(ctx, string(body))
}
