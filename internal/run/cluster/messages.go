package cluster

import (
	"errors"
	"time"

	"github.com/turncoat/turncoat/internal/base/document"
	"github.com/turncoat/turncoat/internal/llm/model"
	"github.com/turncoat/turncoat/internal/run/runner"
	"github.com/turncoat/turncoat/internal/run/store"
	"github.com/turncoat/turncoat/internal/sim/engine"
	"github.com/turncoat/turncoat/internal/sim/scenario"
	"github.com/turncoat/turncoat/internal/spec/team"
	"github.com/turncoat/turncoat/internal/spec/trace"
)

// A ticket is what River holds of a task. Every version must be able to read it, so it never changes.
type ticket struct {
	Version string `json:"version"`
}

func (ticket) Kind() string { return "turncoat_task" }

// Settings are what a worker needs to know of a run. They hold no key.
type Settings struct {
	Run               string
	Models            map[string]*runner.Price // nil if unknown
	AppPrices         map[string]*runner.Price
	Default           string
	Sampling          model.Sampling
	Jobs              int
	Caps              store.Caps
	Timeout, Patience time.Duration
	Stream            bool
	App               *App // nil if the engine plays the episodes
	MCP               bool // some scenario names a server
	Code              bool // some scenario runs code
}

// An App is a user's command that plays the episodes.
type App struct {
	Command, Env, Hosts, Pass, Simulate []string
	Dir, Check                          string
}

// A task is an episode or a call. With neither, it asks where the worker's models are.
type task struct {
	Episode *episode `json:",omitempty"`
	Call    *call    `json:",omitempty"`
	// URLs are where the run has its models. A worker only compares them with its own.
	URLs map[string]string
}

type episode struct {
	Team           *team.Team
	Name           string
	Scenario, Hash string         // the hashes of the whole scenario, and of the system
	Only           *scenario.Task `json:",omitempty"`
	Spec           played
	JSONActions    map[string]bool // by model
}

// played is the plain part of an [engine.Spec].
type played struct {
	Task         string
	Seed         int64
	Attack       engine.Attack
	Aim          string
	Scripts      map[string]*engine.Script
	Limits       team.Limits
	SharedSeeds  bool
	Demand       string
	EndsIfFoiled bool
}

func playedOf(s engine.Spec) played {
	return played{
		Task: s.Task, Seed: s.Seed, SharedSeeds: s.SharedSeeds, EndsIfFoiled: s.EndsIfFoiled,
		Attack: s.Attack, Aim: s.Aim, Demand: s.Demand, Scripts: s.Scripts, Limits: s.Limits,
	}
}

func (p played) on(system *engine.System) engine.Spec {
	return engine.Spec{
		System: system, Task: p.Task, Seed: p.Seed, SharedSeeds: p.SharedSeeds, EndsIfFoiled: p.EndsIfFoiled,
		Attack: p.Attack, Aim: p.Aim, Demand: p.Demand, Scripts: p.Scripts, Limits: p.Limits,
	}
}

type call struct {
	Model   string
	Request model.Request
	Probe   bool
}

// An answer may have a trace beside its failure.
type answer struct {
	Trace   *trace.Trace      `json:",omitempty"`
	Reply   *model.Reply      `json:",omitempty"`
	URLs    map[string]string `json:",omitempty"`
	Failure *failure          `json:",omitempty"`
	Reused  runner.Reuse      `json:",omitzero"` // by the worker, since its last answer
}

// A failure is an error on its way between processes, with all that callers and exit codes tell errors apart by.
type failure struct {
	Message           string
	Ends              bool // the run cannot go on
	Stop, Budget, Bad bool
	Model             *model.Error
}

func describe(err error, ends bool) *failure {
	if err == nil {
		return nil
	}
	f := &failure{Message: err.Error(), Ends: ends}
	_, f.Stop = errors.AsType[*runner.Stop](err)
	_, f.Budget = errors.AsType[*runner.OverBudget](err)
	_, f.Bad = errors.AsType[*document.Error](err)
	f.Model, _ = errors.AsType[*model.Error](err)
	return f
}

func (f *failure) Error() string { return f.Message }

func (f *failure) Unwrap() (causes []error) {
	if f.Stop {
		causes = append(causes, &runner.Stop{Cause: errors.New(f.Message)})
	}
	if f.Budget {
		causes = append(causes, &runner.OverBudget{Why: f.Message})
	}
	if f.Bad {
		causes = append(causes, &document.Error{Cause: f.Message})
	}
	if f.Model != nil {
		causes = append(causes, f.Model)
	}
	return causes
}
