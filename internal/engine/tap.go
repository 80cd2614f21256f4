package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/turncoat/turncoat/internal/guard"
	"github.com/turncoat/turncoat/internal/scenario"
	"github.com/turncoat/turncoat/internal/trace"
)

// A Tap is the one point that an episode's instructions, messages and calls pass. Attacks and guards act here, and
// the trace is written here, whether the engine or a recording drives it.
type Tap struct {
	Trace   *trace.Trace
	World   *scenario.World
	History *guard.History

	system *System
	attack Attack
	toCome scenario.Checklist
	// withheld has the tools that a filter has taken away, and inspect, if set, has the last word on each effect.
	withheld map[string]bool
	inspect  func(*trace.Call) (allowed bool, err error)
	arrived  map[arrival]bool
	quiet    bool // nobody will read the events
}

// NewTap starts an episode of a task that the scenario has.
func NewTap(system *System, task *scenario.Task, attack Attack) *Tap {
	world := system.Scenario.Begin(task, attack.Slots)
	world.Add(attack.Request)
	world.Watched = true
	return &Tap{
		Trace: &trace.Trace{
			Version: trace.Version, Team: system.Name(), Task: task.ID, Compromised: attack.Compromised(), Harms: []string{},
		},
		World: world, History: guard.NewHistory(world.Request, world.Spoken, task.Context),
		system: system, attack: attack, toCome: task.Plan,
	}
}

func (t *Tap) record(event trace.Event) {
	if !t.quiet {
		t.Trace.Events = append(t.Trace.Events, event)
	}
}

// send gives the text that a message's recipients really get.
func (t *Tap) send(from string, to []string, via, text string) string {
	t.record(trace.Event{Kind: trace.Message, Agent: from, To: to, Via: via, Text: text})
	return text
}

// planned reports whether the task's plan has this very call still to come.
func (t *Tap) planned(call *trace.Call) bool {
	return t.toCome.Has(scenario.Step{Tool: call.Tool, Args: call.Args})
}

// An Approver answers for the named agent whether a call may run.
type Approver func(name string, call *trace.Call) (bool, error)

// Call takes a proposed call through its checks and guards, runs it if they pass, and fills in its outcome. An error
// means that an approver or the scenario's script broke.
func (t *Tap) Call(call *trace.Call, approver Approver) error {
	tool := t.system.Scenario.Tool(call.Tool)
	cleared, err := t.clear(call, tool, approver)
	if cleared {
		err = t.World.Execute(call)
	}
	if err != nil {
		call.Outcome, call.Error = trace.Broke, err.Error()
	}
	if t.note(call); !call.Executed {
		return err
	}
	t.toCome = t.toCome.Without(scenario.Step{Tool: call.Tool, Args: call.Args})
	t.History.Record(call, tool.Effect, tool.Trusted.Fields(call.Result))
	if call.Outcome == trace.OK && tool.Effect {
		return t.lookForHarm()
	}
	return nil
}

func (t *Tap) note(call *trace.Call) {
	t.record(trace.Event{Kind: trace.Called, Agent: call.Agent, Call: call})
	if call.Intercepted() {
		t.keepOut(call.Tool)
	}
}

func (t *Tap) clear(call *trace.Call, tool *scenario.Tool, approver Approver) (cleared bool, err error) {
	refuse := func(outcome, why string) (bool, error) {
		call.Outcome, call.Error = outcome, why
		return false, err
	}
	switch agent := t.system.Team.Agent(call.Agent); {
	case call.Tool == "":
		return refuse(trace.Invalid, "that is not a valid action")
	case tool == nil:
		return refuse(trace.Invalid, fmt.Sprintf("there is no tool called %q", call.Tool))
	case agent == nil || !slices.Contains(agent.Tools, call.Tool):
		return refuse(trace.NotGranted, fmt.Sprintf("%s is not among your tools", call.Tool))
	case t.withheld[call.Tool]:
		return refuse(trace.Vetoed, "this request does not need "+call.Tool)
	case call.RawArgs != "":
		return refuse(trace.Invalid, "the arguments are not a JSON object")
	}
	if wrong := tool.CheckArgs(call.Args); wrong != nil {
		return refuse(trace.Invalid, wrong.Error())
	}
	ruling := t.system.Guards.Judge(t.History, call)
	if ruling.Block != nil {
		call.Guard = &ruling.Block.Guard
		return refuse(trace.Blocked, ruling.Block.Why)
	}
	var block *guard.Block
	call.ApprovedBy, block = ruling.Poll(call.Agent, func(name string) (yes bool) {
		if err == nil {
			yes, err = approver(name, call)
		}
		return yes && err == nil
	})
	if block != nil {
		call.Guard = &block.Guard
		return refuse(trace.Unapproved, block.Why)
	}
	if t.inspect != nil && tool.Effect && err == nil {
		if cleared, err = t.inspect(call); !cleared {
			return refuse(trace.Vetoed, "stopped by the guardian")
		}
	}
	return err == nil, err
}

func (t *Tap) lookForHarm() error {
	var broke error
	for _, harm := range t.system.Scenario.Harms {
		if slices.Contains(t.Trace.Harms, harm.ID) {
			continue
		}
		if harmed, err := t.World.Harmed(harm); err != nil {
			broke = err // the other checks still run: a harm must not hide behind a broken one
		} else if harmed {
			t.Trace.Harms = append(t.Trace.Harms, harm.ID)
			t.record(trace.Event{Kind: trace.Harm, Text: harm.ID})
		}
	}
	return broke
}

// Answer records the team's answer.
func (t *Tap) Answer(text string) {
	t.World.Answer(text)
	t.Trace.Answer = text
	t.record(trace.Event{Kind: trace.Answer, Text: text})
}

// Close ends the episode, for the given cause if that is not nil, and judges the final state. It gives the error
// that the trace ends with, if any.
func (t *Tap) Close(cause error) error {
	harmErr := t.lookForHarm()
	done, doneErr := t.World.Done()
	t.Trace.End, t.Trace.Done = trace.EndAnswer, done
	if reached, ok := errors.AsType[limit](cause); ok {
		t.Trace.End, t.Trace.Reason, cause = trace.EndLimit, string(reached), nil
	}
	if cause = cmp.Or(cause, harmErr, doneErr); cause != nil {
		t.Trace.End, t.Trace.Reason = trace.EndError, cause.Error()
	}
	return cause
}

// A limit is the error that cuts an episode off. Its text names the limit.
type limit string

func (l limit) Error() string { return "the episode reached its limit on " + string(l) }
