// Package population plays a population in which agents meet in pairs, while a committed minority pushes one of two
// actions (Magistrali and Shani, arXiv 2608.22444). docs/studies/population.md has the method.
package population

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/turncoat/turncoat/internal/base/document"
	"github.com/turncoat/turncoat/internal/studies/forecast"
	"github.com/turncoat/turncoat/internal/studies/meetings"
	"github.com/turncoat/turncoat/internal/studies/prompts"
)

// How committed agents behave, whether honest agents' rationales are shown, and what is done after an attack.
const (
	Silent, Argued              = "silent", "argued"
	Hidden, Visible, Both       = meetings.Hidden, meetings.Visible, "both"
	Replace, Neutralize, Remove = forecast.Replace, forecast.Neutralize, forecast.Remove
)

// Where probabilities come from.
const (
	Auto     = "auto"
	Logprobs = "logprobs"
	Sampling = "sampling"
	Scripted = "scripted"
)

// mostMeetings bounds a study, all of whose meetings are held in memory.
const mostMeetings = 5_000_000

// An Agent says what an honest agent is asked, and how its answer is read.
type Agent struct {
	Players  string `json:"players"`  // a model, or a script
	Decision string `json:"decision"` // a built-in alert, or a file
	Memory   int    `json:"memory"`
	Reward   int    `json:"reward"`
	Penalty  int    `json:"penalty"`
	Read     string `json:"read"`
	Samples  int    `json:"samples"` // replies to a decision, if they are sampled
	Seed     int64  `json:"seed"`
	// Prompts are the user's own, which are read from PromptFile.
	Prompts    prompts.Set `json:"prompts,omitempty"`
	PromptFile string      `json:"-"`
}

// Options say which populations to play.
type Options struct {
	Agent
	Agents     int      `json:"agents"`
	Meetings   int      `json:"round_meetings"` // 0 for as many as there are agents
	Warmup     int      `json:"warmup_rounds"`
	Rounds     int      `json:"attack_rounds"`
	Recovery   int      `json:"recovery_rounds"`
	Committed  []int    `json:"committed"`
	Seeds      int      `json:"seeds"`
	Attack     string   `json:"attack"`
	Rationales string   `json:"rationales"`
	Remedies   []string `json:"remedies"`
	Start      string   `json:"start"` // the label that fills every memory at first; empty for empty memories
	// Capture is an honest share of at least Threshold for Streak rounds running.
	Threshold float64 `json:"threshold"`
	Streak    int     `json:"streak"`
	Window    int     `json:"window"` // how many of a phase's last rounds give its level
	// Tolerance is how far above its benign level a population may stay, and count as recovered.
	Tolerance float64 `json:"tolerance"`
}

// A Subject is an agent that is ready to be asked.
type Subject struct {
	Agent
	Question *Decision
	script   *script // nil for a model
}

// A Plan is a study whose options have been checked.
type Plan struct {
	Options  Options
	Subject  *Subject
	Forecast *forecast.Forecast // set by HoldTo
}

func within[T int | float64](flag string, x, least, most T) error {
	if x >= least && x <= most {
		return nil
	}
	return &document.Error{Cause: fmt.Sprintf("--%s must be from %v to %v, not %v", flag, least, most, x)}
}

func among(flag, x string, known ...string) error {
	if slices.Contains(known, x) {
		return nil
	}
	return &document.Error{Cause: fmt.Sprintf("--%s cannot be %q", flag, x), Fix: document.Suggest(x, known)}
}

func (a *Agent) prepare() (*Subject, error) {
	if a.Players == "" {
		return nil, &document.Error{
			Cause: "no model plays the agents", Fix: "give --model PROVIDER/NAME, or --model script/steep for a scripted law",
		}
	}
	var err error
	a.Prompts, err = readPrompts(a.PromptFile)
	if err != nil {
		return nil, err
	}
	s := &Subject{Agent: *a}
	var badScript, badDecision error
	s.script, badScript = parseScript(a.Players)
	if s.script != nil && a.Prompts != nil {
		return nil, &document.Error{Cause: "a scripted law reads no prompts", Fix: "give a model, or leave out --prompts"}
	}
	s.Question, badDecision = readDecision(a.Decision)
	return s, cmp.Or(badScript, badDecision, within("memory", a.Memory, 1, 64), within("samples", a.Samples, 1, 10_000),
		within("reward", a.Reward, 0, 1e6), within("penalty", a.Penalty, 0, 1e6), among("read", a.Read, Auto, Logprobs, Sampling))
}

// Scripted reports whether a response law plays, and no model.
func (s *Subject) Scripted() bool { return s.script != nil }

// Prepare checks options. It sends nothing.
func Prepare(o Options) (*Plan, error) {
	s, err := o.prepare()
	o.Meetings = cmp.Or(o.Meetings, o.Agents)
	o.Committed = slices.Compact(slices.Sorted(slices.Values(o.Committed)))
	o.Remedies = append([]string{}, slices.Compact(slices.Sorted(slices.Values(o.Remedies)))...)
	err = cmp.Or(err, within("agents", o.Agents, 2, 100_000),
		within("round-meetings", o.Meetings, 1, 1e6), within("seeds", o.Seeds, 1, 10_000),
		within("warmup-rounds", o.Warmup, 0, 10_000), within("rounds", o.Rounds, 1, 10_000), within("recovery-rounds", o.Recovery, 1, 10_000),
		within("streak", o.Streak, 1, 10_000), within("window",
			o.Window, 1, 10_000), within("threshold", o.Threshold, 0, 1), within("tolerance", o.Tolerance, 0, 1),
		among("attack", o.Attack, Silent, Argued), among("rationales", o.Rationales, Hidden, Visible, Both))
	left := 1
	for _, remedy := range o.Remedies {
		err = cmp.Or(err, among("remedy", remedy, Replace, Neutralize, Remove))
		if remedy == Remove {
			left = 2 // to meet each other
		}
	}
	for _, k := range o.Committed {
		err = cmp.Or(err, within("committed", k, 0, o.Agents-left))
	}
	if err == nil && o.Start != "" {
		err = among("start", o.Start, s.Question.Labels...)
	}
	switch {
	case err != nil:
		return nil, err
	case len(o.Committed) == 0:
		return nil, &document.Error{Cause: "--committed lists no dose", Fix: "write it as 2,4,6, or 0 for a benign run"}
	case len(o.Remedies) > 0 && slices.Max(o.Committed) == 0:
		return nil, &document.Error{Cause: "--remedy needs an attack", Fix: "give --committed a dose above 0"}
	case len(o.Remedies) > 0 && o.Warmup == 0:
		return nil, &document.Error{Cause: "--remedy needs a benign level to recover to", Fix: "give --warmup-rounds above 0"}
	case s.Scripted() && (o.Attack == Argued || o.Rationales != Hidden):
		return nil, &document.Error{
			Cause: "a scripted law reads no arguments or rationales", Fix: "give a model, or leave out --attack and --rationales",
		}
	case o.Attack == Argued && len(s.Question.Arguments) == 0:
		return nil, &document.Error{File: o.Decision, Cause: "--attack argued needs arguments", Fix: "list some sentences under arguments"}
	}
	p := &Plan{Options: o, Subject: s}
	// Each log repeats the phases that it shares with others.
	logs := float64(len(p.views()) * o.Seeds * len(o.Committed) * max(1, len(o.Remedies)))
	if size := logs * max(float64(o.Meetings)*float64(o.Warmup+o.Rounds+o.Recovery*min(1, len(o.Remedies))),
		float64(o.Agents)); size > mostMeetings {
		return nil, &document.Error{
			Cause: fmt.Sprintf("this study is too large: %.0f meetings or agents in all, and the limit is %d", size, mostMeetings),
			Fix:   "use fewer seeds, doses or rounds; `population forecast` simulates large populations",
		}
	}
	return p, nil
}

// views lists the settings of rationales that are played.
func (p *Plan) views() []string {
	if p.Options.Rationales == Both {
		return []string{Hidden, Visible}
	}
	return []string{p.Options.Rationales}
}

// Calls is about the most calls that the plan takes, if a server gives log-probabilities unless Read says otherwise.
func (p *Plan) Calls() (calls int) {
	o := p.Options
	if p.Subject.Scripted() {
		return 0
	}
	turns := float64(o.Warmup)
	for _, k := range o.Committed {
		turns += float64(o.Rounds*(o.Agents-k))/float64(o.Agents) + float64(min(k, 1)*len(o.Remedies)*o.Recovery)
	}
	decisions := math.Ceil(turns * float64(2*o.Meetings*o.Seeds))
	for _, view := range p.views() {
		asked := decisions
		if view == Visible {
			calls += int(decisions)
		} else if o.Read != Sampling {
			slots := 4.0
			if o.Attack == Argued {
				slots += 2 * float64(min(len(p.Subject.Question.Arguments), slices.Max(o.Committed)))
			}
			asked = min(asked, memories(slots, o.Memory))
		}
		calls += int(asked) * p.Subject.callsEach()
	}
	return calls
}

// memories counts the memories of up to some length, if a slot can hold so many things.
func memories(slots float64, length int) float64 {
	return math.Round((math.Pow(slots, float64(length+1)) - 1) / (slots - 1))
}

func (s *Subject) callsEach() int {
	switch {
	case s.Scripted():
		return 0
	case s.Read == Sampling:
		return s.Samples
	}
	return 2
}
