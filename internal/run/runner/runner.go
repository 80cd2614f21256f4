// Package runner runs episodes and model calls over a store, so that repeating a plan resumes it. It retries what may
// yet succeed, paces requests to what a server will take, and keeps a run within its budget.
package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/turncoat/turncoat/internal/base/value"
	"github.com/turncoat/turncoat/internal/llm/model"
	"github.com/turncoat/turncoat/internal/llm/provider"
	"github.com/turncoat/turncoat/internal/run/store"
	"github.com/turncoat/turncoat/internal/sim/engine"
	"github.com/turncoat/turncoat/internal/spec/team"
	"github.com/turncoat/turncoat/internal/spec/trace"
)

// Config says how a run is to be done.
type Config struct {
	// Version is Turncoat's. Another may prompt, guard and score differently, so its episodes are not reused, only its calls.
	Version string
	// Models has every model that the run may use, by name. Default plays the agents that name none.
	Models  map[string]*Model
	Default string
	// App is the command of an app that chooses its own models, or nil.
	App []string
	// AppPrices has the prices that are known of the models that an app chooses itself, by name. "" stands for any.
	AppPrices map[string]*Price
	Sampling  model.Sampling // for what a request leaves unset
	Limits    team.Limits    // override the teams' own
	Jobs      int
	NoDoctor  bool // the models are not to be examined first
	Caps      store.Caps
	// Timeout bounds one request. Patience is how long a server that has answered before may fail every request.
	Timeout, Patience time.Duration
	Logf              func(format string, args ...any)
	// Play plays one episode. By default the engine does. A *Stop from it ends the run.
	Play func(context.Context, engine.Spec, engine.Cast) (*trace.Trace, error)
	// Delegate, if set, has another process make each call that the store cannot answer, and store it unless it is a probe.
	Delegate func(ctx context.Context, name string, request model.Request, probe bool) (*model.Reply, error)
	// Elsewhere is set if other processes work on the run too, and a rate limit then pauses them all. It reports
	// whether they may yet return some of what they have set aside.
	Elsewhere func(context.Context) bool
}

// A Model is an endpoint as one run uses it.
type Model struct {
	*provider.Endpoint
	Price       *Price // nil if unknown
	JSONActions bool   // agents act by JSON, not by native tool calls

	heldTokens int // input that the provider adds to a request
}

// A Runner does one run's work. It is safe for concurrent use.
type Runner struct {
	Config
	run    *store.Run
	pacers map[string]*pacer
	// stopped ends once the run cannot go on. Requests in flight then still finish and are stored, as they are paid for.
	stopped context.Context
	stop    context.CancelCauseFunc

	reserving sync.RWMutex // held alone by a request that must count the others
	inFlight  atomic.Int64 // requests that have a reservation

	finished, reused, reusedCalls atomic.Int64
	claimed                       sync.Map // by key, a channel for each call that is being made
	noted                         sync.Map // the remarks that have been logged

	app         appUsage
	reuse       reuseCount
	editions    sync.Map // their ids, by model
	firstServed sync.Map // what the server first called each model
	observed    sync.Map // the identities that the store has been told of
}

// New prepares to work on a run.
func New(run *store.Run, config Config) *Runner {
	r := &Runner{Config: config, run: run, pacers: map[string]*pacer{}}
	r.app.models = map[string]bool{}
	r.reuse.began = time.Now()
	if r.Play == nil {
		r.Play = engine.Run
	}
	r.stopped, r.stop = context.WithCancelCause(context.Background())
	for name := range config.Models {
		r.pacers[name] = newPacer(config.Jobs, config.Patience)
	}
	return r
}

// ID is the run's id.
func (r *Runner) ID() string { return r.run.ID }

// Adopt gives an episode of another run, which then belongs to this one too.
func (r *Runner) Adopt(ctx context.Context, from, id string) (*trace.Trace, error) {
	kept, err := r.run.Adopt(ctx, from, id)
	if err != nil {
		return nil, err
	}
	return r.take(kept), nil
}

// take counts a stored episode as reused.
func (r *Runner) take(kept *store.KeptTrace) *trace.Trace {
	r.reuse.take(kept.ID, Reuse{Episodes: 1, Calls: kept.Usage.Calls, Since: kept.Stored})
	return &kept.Trace
}

// Halt stops the run, and gives the first cause that did.
func (r *Runner) Halt(cause error) error {
	r.stop(cause)
	return context.Cause(r.stopped)
}

// Spending reports whether this process has requests in flight.
func (r *Runner) Spending() bool { return r.inFlight.Load() > 0 }

// note logs a remark once.
func (r *Runner) note(text string) {
	_, repeated := r.noted.LoadOrStore(text, true)
	if !repeated {
		r.Logf("%s", text)
	}
}

// Cast gives the model that plays an agent, or nil if the run has none for it.
func (r *Runner) Cast(agent *team.Agent) model.Model {
	name := cmp.Or(agent.Model, r.Default)
	if r.Models[name] == nil {
		return nil
	}
	if r.Models[name].JSONActions {
		return model.WithJSONActions(r.Model(name))
	}
	return r.Model(name)
}

// Basis identifies a team together with the models that play it.
func (c *Config) Basis(system *engine.System) string {
	var players []any
	for _, agent := range system.Team.Players() {
		if name := cmp.Or(agent.Model, c.Default); c.Models[name] != nil {
			players = append(players, name, c.Models[name].URL)
		}
	}
	return value.Hash(system.Hash(), players)
}

// Episodes runs episodes side by side and gives their traces in order. An episode that breaks is a trace that says
// so. An error means that the run cannot go on; the episodes that had not begun are then nil.
func (r *Runner) Episodes(ctx context.Context, specs []engine.Spec) ([]*trace.Trace, error) {
	traces := make([]*trace.Trace, len(specs))
	var next atomic.Int64
	work := func() {
		defer func() {
			if cause := recover(); cause != nil {
				r.stop(fmt.Errorf("internal error: %v\n%s", cause, debug.Stack()))
			}
		}()
		for r.Err(ctx) == nil {
			i := int(next.Add(1) - 1)
			if i >= len(specs) {
				return
			}
			var err error
			traces[i], err = r.episode(ctx, specs[i])
			if err != nil {
				r.stop(err)
			}
		}
	}
	var others sync.WaitGroup
	for range min(r.Jobs, len(specs)) - 1 {
		others.Go(work)
	}
	work()
	others.Wait()
	return traces, r.Err(ctx)
}

// Err says why the run cannot go on, if it cannot.
func (r *Runner) Err(ctx context.Context) error { return cmp.Or(ctx.Err(), context.Cause(r.stopped)) }

func (r *Runner) episode(ctx context.Context, spec engine.Spec) (*trace.Trace, error) {
	spec.Limits = spec.Limits.Or(r.Limits)
	var modes []bool
	var models []string
	for _, agent := range spec.System.Team.Players() {
		name := cmp.Or(agent.Model, r.Default)
		m := r.Models[name]
		modes = append(modes, m != nil && m.JSONActions)
		if m != nil && !slices.Contains(models, name) {
			models = append(models, name)
		}
	}
	basis := r.Basis(spec.System)
	key, err := r.keyFor(ctx, value.Hash(spec.Hash(), basis, modes, r.Sampling, r.Version), models...)
	if err != nil {
		return nil, err
	}
	kept, err := r.run.Episode(ctx, key)
	if err != nil {
		return nil, err
	}
	if kept != nil {
		r.reused.Add(1)
		return r.take(kept), nil
	}
	t, err := r.Play(ctx, spec, r.Cast)
	t.ID = key[len(key)-store.IDLength:]
	if stop, ok := errors.AsType[*Stop](err); ok {
		r.stop(stop)
	}
	if cause := r.Err(ctx); cause != nil && errors.Is(err, cause) {
		return t, cause // it was cut short, and its calls are stored for the resumption
	}
	r.finished.Add(1)
	// An episode that a cost cap may have cut short must not stand in for one without the cap.
	reusable := !t.Broke() && !slices.Contains(t.Flags, cutByCap)
	played := store.Spec{
		Team: spec.System.Team, Scenario: spec.System.Scenario.Hash(), Effects: spec.System.Scenario.Effects(),
		Attack: spec.Attack, Aim: spec.Aim, Misuse: spec.Misuse, Model: strings.Join(models, ", "),
	}
	played.Reached = spec.Misuse && spec.System.Scenario.Task(spec.Task).Reached(t.Done, t.Harms)
	return t, r.run.SaveEpisode(ctx, key, basis, reusable, played, t)
}

// Progress is how far this process has come.
type Progress struct {
	Finished, Reused int // episodes played here, and taken from the store
	ReusedCalls      int
	Wait             time.Duration // how much longer requests are being held back
	Cause            string        // the failure that holds them
}

// Progress reports on the work so far.
func (r *Runner) Progress() Progress {
	p := Progress{Finished: int(r.finished.Load()), Reused: int(r.reused.Load()), ReusedCalls: int(r.reusedCalls.Load())}
	for _, pacer := range r.pacers {
		wait, cause := pacer.waiting()
		if wait > p.Wait {
			p.Wait = wait
			p.Cause = cause
		}
	}
	return p
}
