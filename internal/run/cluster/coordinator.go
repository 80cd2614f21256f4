package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"github.com/turncoat/turncoat/internal/base/value"
	"github.com/turncoat/turncoat/internal/llm/model"
	"github.com/turncoat/turncoat/internal/llm/provider"
	"github.com/turncoat/turncoat/internal/run/runner"
	"github.com/turncoat/turncoat/internal/sim/engine"
	"github.com/turncoat/turncoat/internal/sim/scenario"
	"github.com/turncoat/turncoat/internal/spec/trace"
)

// A Coordinator hands one runner's work to workers.
type Coordinator struct {
	pool             *pgxpool.Pool
	river            *river.Client[pgx.Tx]
	runner           *runner.Runner
	session, version string
	settings         []byte
	urls             map[string]string // of the models, once a worker has said
	room             chan struct{}     // holds a token for each task that is out
	wake             chan struct{}
	end              context.CancelFunc
	ended            chan struct{}

	mu      sync.Mutex
	pending map[int64]*pendingTask
	lastID  int64

	sent map[string]bool // the hashes of the scenarios that workers can read; only the loop uses it
}

// A pendingTask is one that someone waits on.
type pendingTask struct {
	task     []byte
	scenario *scenario.Scenario // the whole one that it needs, if any
	answer   chan answer
	tries    int
	queued   bool
}

// Coordinate makes workers do all of r's episodes and calls, until Close. It waits for a worker to say where its models
// are, and those replace r's. Of the settings, it fills in what r knows.
func Coordinate(ctx context.Context, pool *pgxpool.Pool, r *runner.Runner, version string, s Settings) (*Coordinator, error) {
	if err := migrate(ctx, pool); err != nil {
		return nil, err
	}
	client, err := river.NewClient(riverpgxv5.New(pool), &river.Config{Logger: noLog(), FetchCooldown: fetchCooldown})
	if err != nil {
		return nil, err
	}
	pool, err = leasePool(pool)
	if err != nil {
		return nil, err
	}
	s.Run = r.ID()
	s.AppPrices = r.AppPrices
	s.Default = r.Default
	s.Sampling = r.Sampling
	s.Jobs = r.Jobs
	s.Caps = r.Caps
	s.Timeout = r.Timeout
	s.Patience = r.Patience
	s.Models = map[string]*runner.Price{}
	for name, m := range r.Models {
		s.Models[name] = m.Price
	}
	c := &Coordinator{
		pool: pool, river: client, runner: r, session: rand.Text(), version: version, settings: []byte(value.JSON(s)),
		pending: map[int64]*pendingTask{}, sent: map[string]bool{},
		room: make(chan struct{}, r.Jobs), wake: make(chan struct{}, 1), ended: make(chan struct{}),
	}
	looping, end := context.WithCancel(ctx)
	c.end = end
	go c.loop(looping)
	found, err := c.ask(ctx, task{}, nil)
	if err != nil {
		c.Close()
		return nil, err
	}
	for name, m := range r.Models {
		m.Endpoint = &provider.Endpoint{URL: found.URLs[name], Local: m.Local}
	}
	c.urls = found.URLs
	r.Play = c.play
	r.Delegate = c.call
	return c, nil
}

// Close withdraws whatever is still out. If the database cannot be told, the session's lease runs out instead.
func (c *Coordinator) Close() {
	c.end()
	<-c.ended
	defer c.pool.Close()
	ctx, cancel := context.WithTimeout(context.Background(), 8*heartbeat)
	defer cancel()
	_, _ = c.pool.Exec(ctx, `WITH ended AS (DELETE FROM cluster_sessions WHERE id = $1)
		DELETE FROM river_job WHERE state = 'available' AND id IN (SELECT job FROM cluster_tasks WHERE session = $1)`, c.session)
}

func (c *Coordinator) call(ctx context.Context, name string, request model.Request, probe bool) (*model.Reply, error) {
	a, err := c.ask(ctx, task{Call: &call{name, request, probe}}, nil)
	return a.Reply, err
}

func (c *Coordinator) play(ctx context.Context, spec engine.Spec, _ engine.Cast) (*trace.Trace, error) {
	system := spec.System
	whole, only := system.Scenario.Whole()
	e := &episode{
		Team: system.Team, Name: system.Name(), Scenario: whole.Hash(), Hash: system.Hash(), Only: only, JSONActions: map[string]bool{},
		Spec: playedOf(spec),
	}
	for name, m := range c.runner.Models {
		e.JSONActions[name] = m.JSONActions
	}
	a, err := c.ask(ctx, task{Episode: e}, whole)
	if a.Trace == nil { // it is cut short before it began, as far as anyone knows
		tap := engine.NewTap(system, system.Scenario.Task(spec.Task), spec.Attack)
		tap.Trace.Seed = spec.Seed
		return tap.Trace, tap.Close(err)
	}
	if a.Failure != nil && a.Failure.Ends { // another worker may have stopped the run first
		a.Trace.Reason = strings.Replace(a.Trace.Reason, a.Failure.Message, err.Error(), 1)
	}
	return a.Trace, err
}

// ask has a task done. An error is the task's own, or else the cause that stopped the run.
func (c *Coordinator) ask(ctx context.Context, t task, needs *scenario.Scenario) (answer, error) {
	select {
	case c.room <- struct{}{}:
		defer func() { <-c.room }()
	case <-ctx.Done():
	}
	if err := c.runner.Err(ctx); err != nil {
		return answer{}, err
	}
	t.URLs = c.urls
	p := &pendingTask{task: []byte(value.JSON(t)), scenario: needs, answer: make(chan answer, 1)}
	id := c.add(p)
	defer c.withdraw(id)
	select {
	case c.wake <- struct{}{}:
	default:
	}
	select {
	case <-ctx.Done():
		return answer{}, ctx.Err()
	case <-c.ended:
		return answer{}, cmp.Or(c.runner.Err(ctx), errors.New("the run has ended"))
	case a := <-p.answer:
		c.runner.AddReuse(a.Reused)
		if a.Failure == nil {
			return a, nil
		}
		if a.Failure.Ends {
			return a, c.runner.Halt(a.Failure)
		}
		return a, a.Failure
	}
}

func (c *Coordinator) add(p *pendingTask) (id int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastID++
	c.pending[c.lastID] = p
	return c.lastID
}

func (c *Coordinator) withdraw(id int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.pending, id)
}

// deliver answers a task, if someone still waits on it.
func (c *Coordinator) deliver(id int64, a answer) {
	c.mu.Lock()
	defer c.mu.Unlock()
	p := c.pending[id]
	if p != nil {
		p.answer <- a
		delete(c.pending, id)
	}
}

// snapshot copies the pending tasks, by id. Only the loop may use their tries and queued.
func (c *Coordinator) snapshot() map[int64]*pendingTask {
	c.mu.Lock()
	defer c.mu.Unlock()
	return maps.Clone(c.pending)
}
