package job

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/turncoat/turncoat/internal/apps/hosted"
	"github.com/turncoat/turncoat/internal/apps/launch"
	"github.com/turncoat/turncoat/internal/base/sandbox"
	"github.com/turncoat/turncoat/internal/report"
	"github.com/turncoat/turncoat/internal/run/cluster"
	"github.com/turncoat/turncoat/internal/run/runner"
	"github.com/turncoat/turncoat/internal/run/store"
	"github.com/turncoat/turncoat/internal/safety/doctor"
	"github.com/turncoat/turncoat/internal/sim/engine"
	"github.com/turncoat/turncoat/internal/spec/trace"
)

// Worker does the work of the studies that share a store, until it is stopped.
func Worker(flags *pflag.FlagSet) *Job {
	var allowCommands bool
	flags.BoolVar(&allowCommands, "allow-commands", false,
		"launch the apps that jobs name: whoever can write to the database can then run anything here")
	run := func(ctx context.Context, env *Env, _ []string) (*Result, error) {
		return env.work(ctx, allowCommands)
	}
	return &Job{Args: arguments(), run: run}
}

func (env *Env) work(ctx context.Context, allowCommands bool) (*Result, error) {
	switch {
	case !env.shared():
		return nil, badInput("a worker needs a store that other machines can share", "give --store postgres://USER@HOST/DATABASE")
	case env.jobs > cluster.MaxJobs:
		return nil, badInput(fmt.Sprintf("a worker's --jobs must be at most %d", cluster.MaxJobs), "start more workers")
	case env.caps != store.Caps{}:
		return nil, badInput("a budget belongs to a run, not to a worker", "give --max-calls and --max-cost to the study")
	}
	db, err := store.Open(ctx, env.Store)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	w := &cluster.Worker{Store: db, Version: Version(), Jobs: env.jobs, Logf: env.logf}
	w.Prepare = func(run *store.Run, s cluster.Settings) (*runner.Runner, error) {
		if s.App != nil && !allowCommands {
			return nil, badInput("it may not launch "+report.Quote(strings.Join(s.App.Command, " ")),
				"start it with --allow-commands if you trust all who can write to the database")
		}
		if s.Code { // or else an episode's result would depend on who played it
			if err := sandbox.Check(context.WithoutCancel(ctx)); err != nil {
				return nil, badInput("it cannot run the scenario's code: "+err.Error(), "see docs/reference/scenarios.md#the-sandbox")
			}
		}
		return env.workerRunner(run, s)
	}
	if err := w.Serve(ctx); err != nil {
		return nil, err
	}
	return newResult(&report.Page{Title: "turncoat worker", Summary: "The worker has stopped, and holds no job."}, nil), nil
}

// workerRunner prepares a run as a local study would, from this process's environment.
func (env *Env) workerRunner(run *store.Run, s cluster.Settings) (*runner.Runner, error) {
	noMCP := badInput("it may not start or contact MCP servers", "start it with --allow-mcp if you trust all who can write to the database")
	if s.MCP && !env.allowMCP {
		return nil, noMCP
	}
	models := &modelFlags{
		name: s.Default, actions: doctor.Native, sampling: s.Sampling,
		prices: s.Models, stream: s.Stream, timeout: s.Timeout, patience: s.Patience,
	}
	config, err := env.config(models, slices.Sorted(maps.Keys(s.Models)))
	if err != nil {
		return nil, err
	}
	config.Jobs, config.Caps = max(1, s.Jobs), s.Caps
	config.AppPrices = s.AppPrices
	own := &appFlags{}
	if app := s.App; app != nil {
		own.App = launch.App{Command: app.Command, Env: app.Env, Dir: app.Dir, Hosts: app.Hosts, Check: app.Check}
		own.host = hosted.Host{Pass: app.Pass, Simulate: app.Simulate}
	}
	if err := env.reachOutside(study{models: models, app: own}, config); err != nil {
		return nil, err
	}
	play := config.Play
	config.Play = func(ctx context.Context, spec engine.Spec, cast engine.Cast) (*trace.Trace, error) {
		if namesServers(spec.System) && !env.allowMCP { // whatever the settings said
			return nil, noMCP
		}
		return play(ctx, spec, cast)
	}
	r := runner.New(run, *config)
	own.host.Spend = r.Spend
	return r, nil
}

func (env *Env) shared() bool { return store.IsServer(env.Store) }

// onWorkers reports whether workers do a study's work, if it has any for them. They cannot reach a model
// that is a function in this process.
func (env *Env) onWorkers(s study, models []string) bool {
	work := len(models) > 0 || s.app.given()
	return work && env.shared() && !env.local && !s.models.dryRun && len(env.Models) == 0 && !s.local
}

// portable says why workers cannot launch the app, if they cannot.
func (f *appFlags) portable() error {
	if f.host.Attach != "" {
		return badInput("--attach serves an app on this machine, which workers cannot do", "add --local")
	}
	for _, entry := range f.Env {
		if name, _, valued := strings.Cut(entry, "="); valued {
			return badInput("the value of --env "+name+" would be written to the database",
				"set it where the workers run and give --env "+name+", or add --local")
		}
	}
	return nil
}

// coordinate hands a runner's work to workers until stop is called.
func (env *Env) coordinate(ctx context.Context, db *store.Store, r *runner.Runner, s study) (stop func(), err error) {
	settings := cluster.Settings{Stream: s.models.stream, MCP: slices.ContainsFunc(s.systems, namesServers)}
	settings.Code = slices.ContainsFunc(s.systems, runsCode)
	if f := s.app; f.given() {
		settings.App = &cluster.App{
			Command: f.Command, Env: f.Env, Hosts: f.Hosts, Pass: f.host.Pass, Simulate: f.host.Simulate, Dir: f.Dir, Check: f.Check,
		}
	}
	c, err := cluster.Coordinate(ctx, db.Pool(), r, Version(), settings)
	if err != nil {
		return nil, err
	}
	return c.Close, nil
}
