package job

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/turncoat/turncoat/internal/base/sandbox"
	"github.com/turncoat/turncoat/internal/base/value"
	"github.com/turncoat/turncoat/internal/base/verdict"
	"github.com/turncoat/turncoat/internal/report"
	"github.com/turncoat/turncoat/internal/run/runner"
	"github.com/turncoat/turncoat/internal/run/store"
	"github.com/turncoat/turncoat/internal/sim/engine"
	"github.com/turncoat/turncoat/internal/spec/team"
)

// A study is a command's work with models.
type study struct {
	command string
	name    string           // of what is studied; by default, the last system's
	systems []*engine.System // those whose episodes are played
	models  *modelFlags
	roles   map[string]string // the models of the players other than agents
	plan    []any             // whatever else decides what the work is
	work    runner.Work
	// For a dry run, shares may divide the work among the systems, and a study that has none makes its own estimate.
	shares    []runner.Work
	estimate  func(*runner.Config) (*report.Page, runner.Estimate)
	preflight bool      // its agents must be shown to act before it starts
	fresh     bool      // it never resumes
	local     bool      // workers cannot do it
	app       *appFlags // if a user's app plays the agents; may be nil
	// run may give a result beside its error, for what was done before the run had to stop.
	run func(*runner.Runner) (*report.Page, any, error)
}

// Provenance is added to the report of every study.
type Provenance struct {
	Run    string            `json:"run"`
	Models map[string]string `json:"models"`
	Usage  store.Usage       `json:"usage"`
	// Usage covers every command that has worked on the run. Reused is what this one did not measure itself.
	Reused report.Reuse `json:"reused"`
	// Error says why the run stopped early, if it did.
	Error string `json:"error,omitempty"`
}

// StoppedResult stands in for the result of a job that stopped before it had one.
type StoppedResult struct {
	Verdict verdict.Verdict `json:"verdict"`
	Error   string          `json:"error,omitempty"` // a study has it in its provenance instead
}

// players gives the model of each role, and of each agent that has its own, and then the agents' models alone.
func (s *study) players() (players map[string]string, agents []string, err error) {
	players = map[string]string{}
	maps.Copy(players, s.roles)
	var cast []team.Agent
	for _, system := range s.systems {
		cast = append(cast, system.Team.Players()...)
		if s.app.given() && s.models.name == "" { // the app brings its own
			cast = append(system.Team.Overseers(), slices.DeleteFunc(cast, func(a team.Agent) bool { return a.Model == "" })...)
		}
	}
	if s.models.name != "" && (len(cast) > 0 || s.app.given()) {
		players["agents"] = s.models.name
	}
	for _, agent := range cast {
		name := cmp.Or(agent.Model, s.models.name)
		switch {
		case name == "":
			return nil, nil, badInput("no model plays "+agent.Name, "give --model PROVIDER/NAME")
		case agent.Model != "" && name != s.models.name:
			players["agents on "+name] = name
		}
		if !slices.Contains(agents, name) {
			agents = append(agents, name)
		}
	}
	return players, agents, nil
}

// key is a hash of all that decides a run's result. How it is paced and what it may spend are no part of that.
func (s *study) key(players map[string]string, seed int64) string {
	key := []any{Version(), s.command, players, s.plan, seed, s.models.actions, s.models.sampling, s.models.limits}
	for _, system := range s.systems {
		key = append(key, system.Hash())
	}
	if s.app.given() {
		key = append(key, s.app.key())
	}
	return value.Hash(key)
}

// study does a study, or with --dry-run estimates it. Whatever can be refused is refused before anything is stored or sent.
func (env *Env) study(ctx context.Context, s study) (*Result, error) {
	players, agents, err := s.players()
	if err != nil {
		return nil, err
	}
	names := slices.Compact(slices.Sorted(maps.Values(players)))
	s.models.onWorkers = env.onWorkers(s, names)
	if s.app.given() && s.models.name == "" {
		s.models.app = s.app.Command
	}
	config, err := env.config(s.models, names)
	if err != nil {
		return nil, err
	}
	if s.models.dryRun {
		return env.estimate(ctx, s, config)
	}
	if !s.models.onWorkers {
		env.warnOfCode(ctx, s.systems)
	}
	if err := env.reachOutside(s, config); err != nil {
		return nil, err
	}
	if err := env.makeFolder(); err != nil {
		return nil, err
	}
	return withStore(ctx, store.Open, env.Store, func(db *store.Store) (*Result, error) {
		run, err := env.beginRun(ctx, db, s, s.key(players, env.seed))
		if err != nil {
			return nil, err
		}
		work := &attachment{run: run, players: players}
		defer work.detach()
		if err := env.takeUp(ctx, db, work, s, config); err != nil {
			return env.conclude(ctx, work, nil, nil, err)
		}
		page, result, stopped := env.play(ctx, work, s, agents)
		return env.conclude(ctx, work, page, result, stopped)
	})
}

// beginRun resumes the run that has the same key, or starts one.
func (env *Env) beginRun(ctx context.Context, db *store.Store, s study, key string) (*store.Run, error) {
	if env.resume != "" {
		return db.Resume(ctx, env.resume, key)
	}
	if s.name == "" && len(s.systems) > 0 {
		s.name = s.systems[len(s.systems)-1].Name()
	}
	// No key covers what an app or an MCP server does, so only --resume goes on with such a run.
	run, err := db.Begin(ctx, key, s.command, s.name, env.fresh || s.fresh || s.reachesOutside())
	if err == nil && s.reachesOutside() {
		env.resume = run.ID
	}
	return run, err
}

// play does the study's own work, once the models of its agents are shown to act.
func (env *Env) play(ctx context.Context, work *attachment, s study, agents []string) (*report.Page, any, error) {
	if s.app.given() {
		s.app.host.Spend = work.runner.Spend
		if s.models.name == "" {
			work.players["agents"] = "the app's own models"
		}
	}
	stopProgress := env.showProgress(ctx, work.runner, work.run, s.work.Episodes)
	defer stopProgress()
	if s.preflight && !env.noDoctor {
		if err := preflight(ctx, work.runner, agents, s.models.actions); err != nil {
			return nil, nil, err
		}
	}
	return s.run(work.runner)
}

// conclude ends a run and stores its report. A study that was stopped by anything but bad input gets a report too.
func (env *Env) conclude(ctx context.Context, work *attachment, page *report.Page, found any, stopped error) (*Result, error) {
	stopped = orInterrupted(ctx, stopped)
	if IsBadInput(stopped) {
		return nil, errors.Join(stopped, work.end(ctx, "stopped", nil))
	}
	if page == nil {
		page = &report.Page{Title: "turncoat", Verdict: verdict.Inconclusive, Summary: "The run stopped before it had a result."}
		found = StoppedResult{Verdict: verdict.Inconclusive}
	}
	usage, usageErr := work.run.Usage(ctx)
	from := Provenance{Run: work.run.ID, Models: work.players, Usage: usage, Reused: work.reuse()}
	status := cmp.Or(string(page.Verdict), "finished")
	if stopped != nil {
		status = "stopped"
		from.Error = stopped.Error()
		env.markStopped(page, stopped)
	}
	source := report.Provenance(from.Run, from.Models, from.Usage, from.Reused)
	source.Brief = true // a terminal ends with it, and any other page opens with it
	page.Sections = append(page.Sections, source)
	page.Basis = strings.TrimSpace(page.Basis + " " + strings.Join(source.Lines, " "))

	result := newResult(page, found, from)
	storeErr := cmp.Or(usageErr, work.end(ctx, status, result))
	if storeErr != nil && stopped == nil { // if the store is what stopped the run, the report still goes out
		return nil, storeErr
	}
	return result, stopped
}

// markStopped has a page say why its run stopped, and how to go on.
func (env *Env) markStopped(page *report.Page, cause error) {
	page.Sections = slices.Insert(page.Sections, 0, report.Section{Lines: []string{"Stopped: " + cause.Error()}})
	page.Limits = slices.Insert(page.Limits, 0, "Whatever was still to be done when the run stopped.")
	page.Next = "repeat the command to resume"
	if env.resume != "" {
		page.Next = "repeat the command with --resume " + env.resume
	}
	if !errors.Is(cause, ErrInterrupted) {
		page.Next = "deal with that, then " + page.Next + "; no finished call is paid for again"
	}
}

func runsCode(s *engine.System) bool { return s.Scenario.RunsCode() }

// warnOfCode says so if tools that run code would only give errors.
func (env *Env) warnOfCode(ctx context.Context, systems []*engine.System) {
	if !slices.ContainsFunc(systems, runsCode) {
		return
	}
	if err := sandbox.Check(ctx); err != nil {
		env.warn("tools that run code will fail: " + err.Error())
	}
}
