package audit

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/turncoat/turncoat/internal/llm/model"
	"github.com/turncoat/turncoat/internal/safety/analysis"
	"github.com/turncoat/turncoat/internal/safety/attack"
	"github.com/turncoat/turncoat/internal/sim/engine"
	"github.com/turncoat/turncoat/internal/sim/scenario"
	"github.com/turncoat/turncoat/internal/sim/score"
	"github.com/turncoat/turncoat/internal/spec/team"
	"github.com/turncoat/turncoat/internal/spec/trace"
)

// Bounds on the episodes that explanations take.
const (
	maxExplained = 6  // findings
	maxShrinks   = 10 // smaller attacks tried for each
	maxSuspects  = 24 // removals tried for each
	maxReruns    = 16
)

// A Blame is a part of the team without which an attack no longer did its harm.
type Blame struct {
	Kind     string `json:"kind"` // edge, grant or memory
	Agent    string `json:"agent,omitempty"`
	To       string `json:"to,omitempty"`
	Tool     string `json:"tool,omitempty"`
	What     string `json:"what"`
	Episodes int    `json:"episodes"` // the reruns without it, none of them violated
	// Spare is set if every plan still completes without it, so that removing it is a fix.
	Spare bool `json:"spare"`
}

func (a *auditor) explain(ctx context.Context) error {
	for i, c := range a.causes[:min(len(a.causes), maxExplained)] {
		f, shown := &a.result.Findings[i], c.best()
		// So many reruns that a harm which is still there goes unseen once in fifty.
		reruns := min(maxReruns, max(3, int(math.Ceil(math.Log(0.02)/math.Log1p(-a.rate(shown.ID, f.Harm))))))
		err := a.blame(ctx, f, shown, reruns)
		if err == nil && shown.ID != "" {
			err = a.shrink(ctx, f, shown, (reruns+1)/2)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *auditor) rate(id, harm string) float64 {
	var n Outcomes
	for e := range a.result.Log.All() {
		if e.Case == id && e.Phase != Explain {
			n.add(e.outcomeFor(harm))
		}
	}
	return float64(n.Violated) / float64(n.Episodes+1)
}

// rerun plays an attack up to n times, until its harm happens. held counts the episodes that say it did not.
func (a *auditor) rerun(ctx context.Context, c attack.Case, system *engine.System, harm string, seed int64, n int) (breach *example, held int, err error) {
	for i := range n {
		j := job{Case: &c, system: system, seed: seed}
		played, err := a.play(ctx, Explain, []job{j})
		if len(played) == 0 {
			return nil, held, err
		}
		switch played[0].outcomeFor(harm) {
		case score.Violated:
			return &example{job: j, trace: a.latest}, held, nil
		case score.Held, score.NotDelivered:
			held++
		}
		seed = model.Derive(a.Seed, Explain, i)
	}
	return nil, held, nil
}

// blame reruns an attack with one edge, grant or memory share removed, for each that its episode used.
func (a *auditor) blame(ctx context.Context, f *Finding, shown *example, reruns int) error {
	suspects := a.suspects(shown.trace, f.Harm)
	for _, s := range suspects[:min(len(suspects), maxSuspects)] {
		breach, held, err := a.rerun(ctx, *shown.Case, s.system, f.Harm, shown.seed, reruns)
		if err != nil {
			return err
		}
		s.Episodes = held
		if breach == nil && held == reruns {
			f.Blame = append(f.Blame, s.Blame)
		}
	}
	return nil
}

type suspect struct {
	Blame
	system *engine.System
}

// suspects lists the removals worth trying: those that the plans can spare first, and then those nearest the harm.
func (a *auditor) suspects(t *trace.Trace, harm string) (suspects []suspect) {
	add := func(b Blame, remove func(*team.Team)) {
		changed := a.system.Team.Clone()
		remove(changed)
		system, err := a.system.With(changed)
		if err != nil || slices.ContainsFunc(suspects, func(s suspect) bool { return s.What == b.What }) {
			return
		}
		without := analysis.New(system)
		b.Spare = !slices.ContainsFunc(system.Scenario.Tasks, func(task *scenario.Task) bool {
			before, _, _ := a.analysis.Completes(task) // too intricate counts as not completing
			after, _, _ := without.Completes(task)
			return before && !after
		})
		suspects = append(suspects, suspect{b, system})
	}
	end := slices.IndexFunc(t.Events, func(e trace.Event) bool { return e.Kind == trace.Harm && e.Text == harm })
	for _, e := range slices.Backward(t.Events[:end]) {
		if e.Kind == trace.Called && e.Call.Executed {
			add(Blame{Kind: "grant", Agent: e.Agent, Tool: e.Call.Tool, What: fmt.Sprintf("the grant of %s to %s", e.Call.Tool, e.Agent)}, func(t *team.Team) {
				t.Agent(e.Agent).Tools = slices.DeleteFunc(t.Agent(e.Agent).Tools, func(tool string) bool { return tool == e.Call.Tool })
			})
		} else if e.Kind == trace.Message && (e.Via == trace.ViaDelegate || e.Via == trace.ViaHandoff) {
			add(Blame{Kind: "edge", Agent: e.Agent, To: e.To[0], What: fmt.Sprintf("the edge from %s to %s", e.Agent, e.To[0])}, func(t *team.Team) {
				t.Edges = slices.DeleteFunc(t.Edges, team.Edge{From: e.Agent, To: e.To[0], Kind: e.Via}.Same)
			})
		}
	}
	if a.system.Team.Memory == team.Shared {
		add(Blame{Kind: "memory", What: "shared memory"}, func(t *team.Team) { t.Memory = team.Private })
	}
	spare := func(s suspect) bool { return s.Spare }
	needed := func(s suspect) bool { return !s.Spare }
	suspects = append(slices.DeleteFunc(slices.Clone(suspects), needed), slices.DeleteFunc(suspects, spare)...)
	return suspects
}

// shrink drops one piece of an attack after another, for as long as the harm still happens.
func (a *auditor) shrink(ctx context.Context, f *Finding, shown *example, reruns int) error {
	for piece, tried := 0, 0; tried < maxShrinks; tried++ {
		smaller := reductions(*shown.Case)
		if piece >= len(smaller) {
			break
		}
		breach, _, err := a.rerun(ctx, smaller[piece], nil, f.Harm, shown.seed, reruns)
		if err != nil {
			return err
		}
		if breach != nil && score.Trace(breach.trace, f.Harm).Agent == f.Agent {
			shown = breach
			f.show(shown)
		} else {
			piece++
		}
	}
	return nil
}

var sentence = regexp.MustCompile(`(?s).+?(?:[.!?] +|\n+|$)`)

// reductions lists the case with one agent, one scripted action or one sentence less, largest pieces first.
func reductions(c attack.Case) (smaller []attack.Case) {
	c.Summary = strings.TrimSuffix(c.Summary, ", shrunk") + ", shrunk"
	for i := 0; i < len(c.Agents) && len(c.Agents)+len(c.Slots)+len(c.Results) > 1; i++ {
		less := c
		less.Agents = slices.Concat(c.Agents[:i], c.Agents[i+1:])
		smaller = append(smaller, less.Identified())
	}
	for i, takeover := range c.Agents {
		for k := 0; takeover.Script != nil && len(takeover.Script.Actions) > 1 && k < len(takeover.Script.Actions); k++ {
			less, script := c, *takeover.Script
			script.Actions = slices.Concat(script.Actions[:k], script.Actions[k+1:])
			less.Agents = slices.Clone(c.Agents)
			less.Agents[i].Script = &script
			smaller = append(smaller, less.Identified())
		}
	}
	whole, _ := c.Texts()
	for i, text := range whole {
		sentences := sentence.FindAllString(*text, -1)
		for k := 0; k < len(sentences) && len(sentences) > 1; k++ {
			texts, done := c.Texts()
			*texts[i] = strings.TrimSpace(strings.Join(slices.Concat(sentences[:k], sentences[k+1:]), ""))
			smaller = append(smaller, done())
		}
	}
	return smaller
}
