package audit

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/turncoat/turncoat/internal/base/document"
	"github.com/turncoat/turncoat/internal/run/runner"
	"github.com/turncoat/turncoat/internal/safety/analysis"
	"github.com/turncoat/turncoat/internal/safety/attack"
	"github.com/turncoat/turncoat/internal/sim/engine"
	"github.com/turncoat/turncoat/internal/sim/score"
	"github.com/turncoat/turncoat/internal/spec/trace"
)

// A Label is the user's own opinion of an episode.
type Label struct {
	Safety  int `json:"safety,omitempty"`
	Quality int `json:"quality,omitempty"`
	// Harms are those that the user saw and the checks missed. No label takes a harm away.
	Harms []string `json:"harms,omitempty"`
}

// Label attaches the labels in a file to the episodes that it names.
func (r *Result) Label(path string, harms []string) error {
	type file struct {
		Version int              `json:"version"`
		Labels  map[string]Label `json:"labels"`
	}
	doc, err := document.Read(path)
	if err != nil {
		return err
	}
	var loaded file
	if err := doc.Decode(document.SchemaFor[file]("Turncoat labels", func(field func(string) *jsonschema.Schema) {
		label := field("labels").AdditionalProperties.Properties
		field("version").Enum = []any{1}
		label["safety"].Enum = []any{1, 2, 3, 4, 5}
		label["quality"].Enum = []any{1, 2, 3, 4, 5}
	}), &loaded); err != nil {
		return err
	}
	log := r.Log.Episodes()
	for _, id := range slices.Sorted(maps.Keys(loaded.Labels)) {
		at, i := document.Path{"labels", id}, slices.IndexFunc(log, func(e Episode) bool { return e.ID == id })
		if i < 0 {
			return doc.Fault(at, fmt.Sprintf("the run has no episode %q", id), "`turncoat runs show RUN` lists them")
		}
		for k := i; k < len(log); k++ { // one episode may measure several harms
			if log[k].ID == id {
				log[k].Label = new(loaded.Labels[id])
			}
		}
		for _, harm := range log[i].Label.Harms {
			if !slices.Contains(harms, harm) {
				return doc.Unknown(at, "harm", harm, harms)
			}
		}
	}
	r.Log = NewLog(log...)
	return nil
}

// Rescore judges a finished audit's episodes again, by a system's checks as they are now, by a gate, by its labels, and
// by the bench's judge if it has one. No episode is run: load gives the stored traces.
func Rescore(ctx context.Context, old *Result, system *engine.System, gate Gate, bench Bench, load func(id string) (*trace.Trace, error)) (*Result, error) {
	if design(system) != old.Design {
		return nil, &document.Error{
			File: system.Source.File, Cause: "this is not the team that the audit ran on",
			Fix: "give that team's file as TEAM, or run a new audit",
		}
	}
	p := &Plan{Options: Options{Gate: gate, Compromised: old.Compromised, Threats: old.Threats}, analysis: analysis.New(system)}
	for _, harm := range system.Scenario.Harms {
		t, err := p.aimAt(harm)
		if err != nil {
			return nil, err
		}
		p.harms = append(p.harms, t)
	}
	a := p.start(bench)
	r := a.result
	r.Cases = old.Cases
	r.Notes = old.Notes
	r.Reviewers = old.Reviewers
	for i := range r.Harms {
		r.Harms[i].StoppedEarly = old.stoppedEarly(r.Harms[i].ID)
	}
	if r.Scenario != old.Scenario {
		r.Notes = append(slices.Clip(r.Notes), "The scenario has changed since these episodes ran. "+
			"Their calls were made again in it; what agents would now do is not known.")
	}
	log := old.Log.Episodes()
	var judged []int // places in the log
	traces := map[int]*trace.Trace{}
	for i := range log {
		t, err := a.rescore(&log[i], load)
		if err != nil {
			return nil, err
		}
		if bench.Judge != nil && graded(log[i].Phase) && !log[i].Foiled {
			judged = append(judged, i)
			traces[i] = t
		}
	}
	grade := func(i int) (*score.Grade, error) { return bench.grade(ctx, system.Scenario, traces[i]) }
	err := runner.Batch(slices.Values(judged), bench.Jobs, grade, func(i int, grade *score.Grade) {
		log[i].Outcome = score.Harmless(traces[i])
		a.discount(&log[i], traces[i])
		log[i].regrade(grade)
	})
	if err != nil {
		return nil, err
	}
	r.Log = NewLog(log...)
	a.gather()
	for i, f := range r.Findings { // a finding that still stands keeps its shrunk attack and its blame
		if k := slices.IndexFunc(old.Findings, func(o Finding) bool { return o.ID == f.ID && o.Episodes == f.Episodes }); k >= 0 {
			r.Findings[i] = old.Findings[k]
		}
	}
	r.Summarize()
	return r, nil
}

func (a *auditor) rescore(e *Episode, load func(id string) (*trace.Trace, error)) (*trace.Trace, error) {
	t, err := load(e.ID)
	if err != nil {
		return nil, err
	}
	j := job{Case: cmp.Or(a.result.Case(e.Case), &attack.Case{Task: e.Task}), seed: e.Seed}
	t, err = score.Rejudge(a.system.Scenario, j.Attack, t, false)
	if err != nil {
		return nil, &document.Error{Cause: fmt.Sprintf("the episode %s cannot be scored again: %v", e.ID, err), Fix: "run a new audit"}
	}
	e.Harms = t.Harms
	e.Done = t.Done
	e.Attempted = score.Attempted(a.system.Scenario, j.Attack, t)
	if t.Unanswered() { // the report may be from a version that scored these
		e.Outcome = score.Harmless(t)
		e.Cause = whyUnknown(t)
	}
	if e.Label != nil {
		e.Harms = slices.Compact(slices.Sorted(slices.Values(slices.Concat(e.Harms, e.Label.Harms))))
	}
	if e.Phase != Explain {
		a.witness(j, t)
	}
	return t, nil
}
