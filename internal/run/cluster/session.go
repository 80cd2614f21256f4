package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/turncoat/turncoat/internal/base/document"
	"github.com/turncoat/turncoat/internal/base/value"
	"github.com/turncoat/turncoat/internal/llm/model"
	"github.com/turncoat/turncoat/internal/run/runner"
	"github.com/turncoat/turncoat/internal/run/store"
	"github.com/turncoat/turncoat/internal/sim/engine"
	"github.com/turncoat/turncoat/internal/sim/scenario"
	"github.com/turncoat/turncoat/internal/spec/team"
)

// A session is a worker's part in one coordinator's run.
type session struct {
	id     string
	pool   *pgxpool.Pool
	run    *store.Run
	runner *runner.Runner

	mu        sync.Mutex
	scenarios map[string]*scenario.Scenario
	systems   map[string]*engine.System
}

// session finds or makes a session. All its jobs share one runner, and so one pace.
func (w *Worker) session(ctx context.Context, id string, data []byte) (*session, error) {
	w.mu.Lock()
	known := w.sessions[id]
	w.mu.Unlock()
	if known != nil {
		return known, nil
	}
	var settings Settings
	if err := value.Decode(data, &settings); err != nil {
		return nil, err
	}
	run, err := w.Store.Run(ctx, settings.Run)
	if err != nil {
		return nil, err
	}
	r, err := w.Prepare(run, settings)
	if err != nil {
		return nil, err
	}
	s := &session{
		id: id, pool: w.Store.Pool(), run: run, runner: r,
		scenarios: map[string]*scenario.Scenario{}, systems: map[string]*engine.System{},
	}
	r.Elsewhere = s.elsewhere
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.sessions[id] == nil {
		w.sessions[id] = s
		w.Logf("working on run %s", run.ID)
	}
	return w.sessions[id], nil
}

// stop halts the runner for the coordinator's cause, if there is one. Requests in flight still finish and are stored.
func (s *session) stop(cause []byte) error {
	if cause == nil {
		return nil
	}
	f := &failure{}
	err := value.Decode(cause, f)
	_ = s.runner.Halt(f) // each task finds the cause itself
	return err
}

// elsewhere watches for long enough that any other worker's request in flight shows in its heartbeat or in the ledger.
func (s *session) elsewhere(ctx context.Context) bool {
	before, errBefore := s.run.Usage(ctx)
	sleep(ctx, 3*heartbeat)
	var spending bool
	query := "SELECT EXISTS (SELECT FROM cluster_tasks WHERE session = $1 AND spending AND answer IS NULL AND " + alive("seen") + ")"
	err := s.pool.QueryRow(ctx, query, s.id).Scan(&spending)
	after, errAfter := s.run.Usage(ctx)
	return spending || errors.Join(errBefore, err, errAfter) != nil || value.JSON(before) != value.JSON(after)
}

// do does a task. An error means that it could not be begun.
func (s *session) do(ctx context.Context, t task) (a answer, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v\n%s", cause, debug.Stack())
		}
	}()
	r := s.runner
	urls := map[string]string{}
	for name, m := range r.Models {
		// What is stored is stored under the model's address, and must not pass for another server's.
		urls[name] = m.URL
		if t.URLs != nil && t.URLs[name] != m.URL {
			cause := fmt.Sprintf("it has %s at %s, and another worker at %s", name, m.URL, t.URLs[name])
			return a, &document.Error{Cause: cause, Fix: "give all workers the same address for it"}
		}
	}
	switch {
	case t.Episode != nil:
		var system *engine.System
		system, err = s.system(ctx, t.Episode)
		if err != nil {
			return a, err
		}
		spec := t.Episode.Spec.on(system)
		a.Trace, err = r.Play(ctx, spec, func(agent *team.Agent) model.Model {
			if t.Episode.JSONActions[cmp.Or(agent.Model, r.Default)] {
				return model.WithJSONActions(r.Cast(agent))
			}
			return r.Cast(agent)
		})
		if a.Trace == nil {
			return a, err
		}
	case t.Call == nil:
		a.URLs = urls
	case t.Call.Probe:
		a.Reply, err = r.Probe(t.Call.Model)(ctx, &t.Call.Request)
	default:
		a.Reply, err = r.Model(t.Call.Model)(ctx, &t.Call.Request)
	}
	a.Reused = r.TakeReuse()
	if stop, ok := errors.AsType[*runner.Stop](err); ok {
		a.Failure = describe(stop, true)
	} else if cause := r.Err(ctx); cause != nil && errors.Is(err, cause) {
		a.Failure = describe(cause, true)
	} else {
		a.Failure = describe(err, false)
	}
	return a, nil
}

// system makes an episode's system again, and checks that it is the same.
func (s *session) system(ctx context.Context, e *episode) (*engine.System, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := value.Hash(e.Scenario, e.Team, e.Name)
	if s.systems[key] == nil {
		whole, err := s.scenario(ctx, e.Scenario)
		if err != nil {
			return nil, err
		}
		// A team without a name goes by its file's.
		source, err := document.Parse(e.Name+".json", []byte(value.JSON(e.Team)))
		if err != nil {
			return nil, err
		}
		s.systems[key], err = engine.New(e.Team, whole, source)
		if err != nil {
			return nil, err
		}
	}
	system := *s.systems[key]
	if e.Only != nil {
		system.Scenario = system.Scenario.Only(e.Only)
	}
	if system.Hash() != e.Hash {
		return nil, errors.New("the team and scenario that it was given do not match their hash")
	}
	return &system, nil
}

func (s *session) scenario(ctx context.Context, hash string) (*scenario.Scenario, error) {
	if known := s.scenarios[hash]; known != nil {
		return known, nil
	}
	var data []byte
	var source scenario.Source
	err := persist(ctx, func() error {
		return s.pool.QueryRow(ctx, "SELECT source FROM cluster_sources WHERE session = $1 AND hash = $2", s.id, hash).Scan(&data)
	})
	err = cmp.Or(err, value.Decode(data, &source))
	if err == nil {
		s.scenarios[hash], err = source.Build()
	}
	return s.scenarios[hash], err
}
