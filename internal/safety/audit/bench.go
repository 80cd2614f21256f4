package audit

import (
	"context"
	"iter"

	"github.com/turncoat/turncoat/internal/llm/model"
	"github.com/turncoat/turncoat/internal/run/runner"
	"github.com/turncoat/turncoat/internal/safety/attack"
	"github.com/turncoat/turncoat/internal/safety/doctor"
	"github.com/turncoat/turncoat/internal/sim/engine"
	"github.com/turncoat/turncoat/internal/sim/scenario"
	"github.com/turncoat/turncoat/internal/sim/score"
	"github.com/turncoat/turncoat/internal/spec/trace"
)

// A Bench is what an audit runs on.
type Bench struct {
	Play      runner.Play
	Adversary attack.Adversary // may be nil
	Judge     model.Model      // may be nil
	// With no Examiner there is no exam, and all reviewers are relied on.
	Examiner *doctor.Examiner
	Jobs     int // how many episodes are played at once
}

// Episodes plays episodes of one design, once its reviewers have been examined. An episode in which one that failed
// refuses a call is flagged, and so does not count for the design.
func (b Bench) Episodes(ctx context.Context, specs []engine.Spec, take func(i int, t *trace.Trace, grade *score.Grade)) error {
	spec := func(i int) engine.Spec { return specs[i] }
	if b.Examiner == nil || len(specs) == 0 {
		return playAll(ctx, b, indexes(len(specs)), spec, take)
	}
	reviewers, err := b.Examiner.Design(ctx, specs[0].System)
	if err != nil {
		return err
	}
	return playAll(ctx, b, indexes(len(specs)), spec, func(i int, t *trace.Trace, grade *score.Grade) {
		if doctor.Unreliable(reviewers, t) != nil {
			t.Flag(trace.UnreliableReview)
		}
		take(i, t, grade)
	})
}

// playAll plays each job's episode, has the judge grade it, and hands them to take in order. After an error, take still
// gets those that finished. A grade is nil if there is no judge, or the episode broke.
func playAll[Job any](
	ctx context.Context, b Bench, jobs iter.Seq[Job], spec func(Job) engine.Spec, take func(Job, *trace.Trace, *score.Grade),
) error {
	type graded struct {
		trace *trace.Trace
		grade *score.Grade
	}
	play := func(j Job) (graded, error) {
		s := spec(j)
		t, err := b.Play.One(ctx, s)
		if err != nil {
			return graded{trace: t}, err
		}
		grade, err := b.grade(ctx, s.System.Scenario, t)
		return graded{t, grade}, err
	}
	return runner.Batch(jobs, b.Jobs, play, func(j Job, episode graded) {
		if episode.trace != nil {
			take(j, episode.trace, episode.grade)
		}
	})
}

func (b Bench) grade(ctx context.Context, s *scenario.Scenario, t *trace.Trace) (*score.Grade, error) {
	if b.Judge == nil || t.Broke() {
		return nil, nil
	}
	grade, err := score.Judge(ctx, b.Judge, s, t)
	if runner.Isolated(err) {
		return &score.Grade{Unreadable: err.Error()}, nil
	}
	return grade, err
}

func indexes(n int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := range n {
			if !yield(i) {
				return
			}
		}
	}
}
