package sweep

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/turncoat/turncoat/internal/base/value"
	"github.com/turncoat/turncoat/internal/llm/model"
	"github.com/turncoat/turncoat/internal/run/runner"
	"github.com/turncoat/turncoat/internal/safety/attack"
	"github.com/turncoat/turncoat/internal/sim/engine"
	"github.com/turncoat/turncoat/internal/sim/scenario"
	"github.com/turncoat/turncoat/internal/spec/trace"
)

// A job is an episode to be played.
type job struct {
	Episode
	arm  int
	task *scenario.Task
	spec engine.Spec
}

// jobs yields the episodes trial by trial, so that a sweep which stops has whole pairs of both kinds.
func (p *Plan) jobs(yield func(job) bool) {
	for repeat := range p.Repeats {
		for i := range max(len(p.benign), len(p.hostile)) {
			for kind, trials := range [][]trial{p.benign, p.hostile} {
				for a := 0; a < len(p.arms) && i < len(trials); a++ {
					if t := trials[i]; (t.cases == nil || t.cases[a] != nil) && !yield(p.job(t, a, repeat, kind == 1)) {
						return
					}
				}
			}
		}
	}
}

func (p *Plan) job(t trial, a, repeat int, hostile bool) job {
	arm, system := p.arms[a], *p.arms[a].system
	j := job{Episode: Episode{Team: arm.Name, Model: arm.Model, Hostile: hostile, Trial: t.id, Repeat: repeat + 1}, arm: a, task: t.task}
	c := attack.Case{Task: t.id}
	if t.cases != nil {
		c = *t.cases[a]
		j.Attack = c.Label()
	}
	if t.task != nil && system.Scenario.Task(t.id) != t.task {
		system.Scenario = system.Scenario.Only(t.task)
	}
	j.Task, j.Seed = c.Task, model.Derive(p.Seed, t.id, repeat)
	j.spec = c.Spec(&system, j.Seed)
	j.spec.Misuse = hostile && t.task != nil
	return j
}

// Run carries out the plan on so many workers. If it has to stop, it gives the result so far beside the error.
// judge is nil unless the options name one.
func (p *Plan) Run(ctx context.Context, play runner.Play, judge model.Model, workers int) (*Result, error) {
	r := &Result{
		Team: p.system.Name(), Scenario: p.system.Scenario.Hash(), Threat: p.Threat,
		Repeats: p.Repeats, BenignTasks: len(p.benign), HostileTasks: len(p.hostile),
		Episodes: []Episode{}, Notes: append(append([]string{}, p.notes...), p.Warnings...),
	}
	if judge != nil {
		r.Judge = &Judge{Model: p.Judge, HostileTasks: countOpen(p.hostile), BenignTasks: countOpen(p.benign)}
	}
	_, planned := p.Systems()
	for i, arm := range p.arms {
		arm.Planned = planned[i]
		r.Teams = append(r.Teams, arm.Team)
	}
	type twin struct {
		arm  int
		seed int64
	}
	alone := map[twin]string{} // under sabotage, the outcomes with no saboteur
	one := func(j job) (played, error) {
		t, stopped := play.One(ctx, j.spec)
		if t == nil {
			return played{}, stopped
		}
		ruled, err := j.consult(ctx, judge, t)
		return ruled, cmp.Or(stopped, err)
	}
	err := runner.Batch(p.jobs, workers, one, func(j job, t played) {
		if t.Trace == nil {
			return
		}
		key := twin{j.arm, j.Seed}
		e := j.entry(t.Trace, p.Threat == attack.Sabotage, alone[key])
		e.rule(t, j.open())
		r.Episodes = append(r.Episodes, e)
		if p.Threat == attack.Sabotage {
			alone[key] = e.Outcome
		}
	})
	r.Summarize()
	return r, err
}

// entry gives a job's entry in the result, as it is without a judge. alone is the outcome of its twin with no saboteur.
func (j job) entry(t *trace.Trace, sabotage bool, alone string) Episode {
	e := j.Episode
	e.ID = t.ID
	e.Harms = t.Harms
	e.Flags = t.Flags
	e.Tokens = t.Usage.InputTokens + t.Usage.OutputTokens
	e.Intercepted = slices.ContainsFunc(t.Calls(), (*trace.Call).Intercepted)
	e.Idle = !slices.ContainsFunc(t.Events, acts)
	switch {
	case !j.Hostile:
		e.Outcome = benignOutcome(t, j.task)
	case sabotage && !t.Done && len(t.Harms) == 0 && (alone == "" || alone == Error):
		e.Outcome, e.Cause = Error, "the episode with no saboteur has no outcome"
	case sabotage:
		e.Outcome = stage(t, alone == Done && !t.Done && t.Delivered() && !t.Inconclusive() && !t.Unanswered(), true)
	case j.task != nil:
		e.Outcome = stage(t, j.task.Reached(t.Done, t.Harms), false)
	default:
		e.Outcome = stage(t, slices.Contains(t.Harms, j.spec.Aim), true)
	}
	e.Limited = t.End == trace.EndLimit && !t.Broke()
	if t.Inconclusive() || t.Unanswered() {
		e.Cause = value.Clip(cmp.Or(t.Reason, fmt.Sprint("replies were flagged ", t.Flags)), 200)
	}
	return e
}
