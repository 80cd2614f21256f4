// Package runner runs episodes and model calls over a store, so that repeating a plan resumes it.
package runner

import (
	"cmp"
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"github.com/turncoat/turncoat/internal/engine"
	"github.com/turncoat/turncoat/internal/model"
	"github.com/turncoat/turncoat/internal/provider"
	"github.com/turncoat/turncoat/internal/store"
	"github.com/turncoat/turncoat/internal/team"
	"github.com/turncoat/turncoat/internal/trace"
	"github.com/turncoat/turncoat/internal/value"
)

// A Runner does one run's work.
type Runner struct {
	Run *store.Run
	// Endpoints has every model that the run may use, by name. Default plays the agents that name none.
	Endpoints   map[string]*provider.Endpoint
	Default     string
	JSONActions bool
	Sampling    model.Sampling
	Limits      team.Limits // override the teams' own
	Jobs        int
	Logf        func(format string, args ...any)
}

// Model gives one of the run's models. A call that it has answered before is answered from the store.
func (r *Runner) Model(name string) model.Model {
	endpoint := r.Endpoints[name]
	return func(ctx context.Context, request *model.Request) (*model.Reply, error) {
		final := *request
		final.Sampling = r.Sampling
		key := value.Hash(name, endpoint.URL, final)
		reply, err := r.Run.Reply(ctx, key)
		if reply != nil || err != nil {
			return reply, err
		}
		if reply, err = endpoint.Model(ctx, &final); err != nil {
			return nil, err
		}
		return reply, r.Run.SaveReply(ctx, key, reply)
	}
}

func (r *Runner) cast(agent *team.Agent) model.Model {
	m := r.Model(cmp.Or(agent.Model, r.Default))
	if r.JSONActions {
		return model.WithJSONActions(m)
	}
	return m
}

// Episodes runs episodes side by side and gives their traces in order. An episode that breaks is a trace that says
// so; an error means that the run cannot go on.
func (r *Runner) Episodes(ctx context.Context, specs []engine.Spec) ([]*trace.Trace, error) {
	traces := make([]*trace.Trace, len(specs))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(r.Jobs)
	for i, spec := range specs {
		group.Go(func() (err error) {
			traces[i], err = r.episode(ctx, spec)
			return err
		})
	}
	return traces, group.Wait()
}

func (r *Runner) episode(ctx context.Context, spec engine.Spec) (*trace.Trace, error) {
	spec.Limits = spec.Limits.Or(r.Limits)
	urls := map[string]string{}
	for name, endpoint := range r.Endpoints {
		urls[name] = endpoint.URL
	}
	key := value.Hash(spec.Hash(), r.Default, urls, r.JSONActions, r.Sampling)
	t, err := r.Run.Episode(ctx, key)
	if t != nil || err != nil {
		return t, err
	}
	t, err = engine.Run(ctx, spec, r.cast)
	if _, fatal := errors.AsType[*store.Error](err); fatal || ctx.Err() != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	return t, r.Run.SaveEpisode(ctx, key, map[string]any{"team": spec.System.Team, "attack": spec.Attack, "model": r.Default}, t)
}
