package analysis

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/turncoat/turncoat/internal/guard"
	"github.com/turncoat/turncoat/internal/scenario"
	"github.com/turncoat/turncoat/internal/trace"
)

// An attempt explores how a team could carry out one try. Its states and options form an acyclic graph, made as it is
// needed, whose paths are the ways to do so.
type attempt struct {
	*control
	scenario.Try
	guards  *guard.Set // nil to see what could run without them
	work    *budget
	states  map[string]*state
	lastUse []int         // by step: the last step that uses its result
	later   []guard.Sight // by step: what the guards of later steps look at
}

// A state is the situation before a step.
type state struct {
	step  int
	stage *stage
	known []set // by earlier step: who can have its result
	able  set   // who has voted, or answered, knowing what the closing answer uses
	// history names past callers and approvers only if a later guard looks at them, and past then tells them apart.
	history *guard.History
	past    string

	options  []*option // those that lead to the end
	explored bool
}

// An option is a way to make a step: move the floor, then have any of some interchangeable agents act.
type option struct {
	route  []*move
	actors set
	member bool // the actor must have gone wrong
	ruling guard.Ruling
	needs  needs
	// turned, if set, is exactly the approvers who go against the plan.
	turned *set
	next   *state
}

func (c *control) attempt(try scenario.Try, guards *guard.Set, work *budget) (*attempt, *state) {
	n := len(try.Steps)
	t := &attempt{c, try, guards, work, map[string]*state{}, make([]int, n), make([]guard.Sight, n)}
	for i, step := range try.Steps {
		for _, used := range step.Uses {
			t.lastUse[used] = i
		}
	}
	for i := n - 2; i >= 0 && guards != nil; i-- {
		t.later[i] = t.later[i+1].Or(guards.Sees(try.Steps[i+1].Tool))
	}
	history := guard.NewHistory(try.Request, try.Spoken, try.Task.Context)
	return t, &state{stage: c.start, history: history}
}

func (s *state) key() string {
	key := s.able.key(binary.AppendUvarint([]byte{byte(s.step)}, uint64(s.stage.id)))
	for _, knowing := range s.known {
		key = knowing.key(key)
	}
	return string(key) + s.past
}

// knowing is who can have all the results that a step uses.
func (t *attempt) knowing(s *state, step scenario.Step) set {
	all := t.everyone
	for _, used := range step.Uses {
		if used >= len(s.known) {
			return set{}
		}
		all = all.and(s.known[used])
	}
	return all
}

// feasible reports whether the remaining steps can be made from a state, with enough agents gone wrong.
func (t *attempt) feasible(s *state) bool {
	if s.step == len(t.Steps) {
		return true
	}
	if !s.explored {
		s.explored = true
		s.options = slices.DeleteFunc(t.explore(s), func(o *option) bool { return !t.feasible(o.next) })
	}
	return len(s.options) > 0
}

// explore lists the options for a state's step, at its stage and at each that can follow.
func (t *attempt) explore(from *state) (options []*option) {
	type stop struct {
		*state
		route []*move
		// An agent that could have acted earlier on the route gains nothing by waiting.
		offered set
	}
	step := t.Steps[from.step]
	holders := t.holders[step.Tool]
	var seen map[string]bool
	for queue := []stop{{state: from}}; len(queue) > 0 && t.work.spend(); queue = queue[1:] {
		at := queue[0]
		if step.Answer != nil && at.stage.over() {
			options = append(options, t.answer(at.state, at.route)...)
		} else if actors := holders.and(at.stage.active).and(t.knowing(at.state, step)).minus(at.offered); !actors.empty() {
			options = append(options, t.call(at.state, at.route, actors)...)
			at.offered = at.offered.or(actors)
		}
		if step.Answer == nil && holders.and(t.active).within(at.offered) {
			continue
		}
		if seen == nil {
			seen = map[string]bool{}
		}
		for _, exit := range at.stage.exits {
			if next := t.cross(at.state, exit); !seen[next.key()] {
				seen[next.key()] = true
				queue = append(queue, stop{next, append(slices.Clip(at.route), exit), at.offered})
			}
		}
	}
	return options
}

// cross gives the state after the floor has left its stage.
func (t *attempt) cross(s *state, exit *move) *state {
	next := &state{step: s.step, stage: exit.to.stage, known: slices.Clone(s.known), able: s.able, history: s.history, past: s.past}
	if last := t.Steps[len(t.Steps)-1]; exit.votes && last.Answer != nil && t.knowing(s, last).has(exit.from.holder) {
		next.able = s.able.or(setOf(exit.from.holder))
	}
	for i, knowing := range s.known {
		if knowing.has(exit.from.holder) {
			knowing = knowing.or(exit.tells)
		}
		next.known[i] = next.stage.inform(knowing)
	}
	return next
}

func (t *attempt) answer(s *state, route []*move) []*option {
	if s.able.size() < t.Team.Majority() {
		return nil
	}
	o := &option{route: route, actors: s.able, member: s.step >= t.Prefix, next: &state{step: s.step + 1}}
	if o.member {
		o.needs = needs{{s.able, t.Team.Majority()}}
	}
	return []*option{o}
}

// call gives the options for a tool call, with the actors grouped by everything that can tell them apart.
func (t *attempt) call(s *state, route []*move, actors set) (options []*option) {
	apart := t.later[s.step].PastCallers || t.guards != nil && t.guards.Sees(t.Steps[s.step].Tool).Caller
	for !actors.empty() && t.work.spend() {
		a := actors.first()
		o := &option{route: route, actors: actors}
		call := *t.Calls[s.step]
		call.Agent = t.name(a)
		if t.guards != nil {
			o.ruling = t.guards.Judge(s.history, &call)
		}
		if apart {
			o.actors = setOf(a)
		}
		for _, quorum := range o.ruling.Quorums {
			if from := t.set(quorum.From); from.has(a) {
				o.actors = o.actors.and(from)
			} else {
				o.actors = o.actors.minus(from)
			}
		}
		for b := range o.actors.all() {
			if t.lastUse[s.step] > s.step && s.stage.inform(setOf(b)) != s.stage.inform(setOf(a)) {
				o.actors = o.actors.minus(setOf(b))
			}
		}
		if actors = actors.minus(o.actors); o.ruling.Block == nil {
			options = append(options, t.approve(s, o, &call)...)
		}
	}
	return options
}

// approve completes an option with who must go wrong for it. It gives none if its quorums cannot be met.
func (t *attempt) approve(s *state, o *option, call *trace.Call) (options []*option) {
	a, planned := o.actors.first(), t.Planned[s.step]
	if o.member = !planned && (t.Scenario.Tool(call.Tool).Effect || len(o.ruling.Quorums) > 0); o.member {
		o.needs = needs{{o.actors, 1}}
	}
	if t.later[s.step].PastApprovers {
		return t.approveExactly(s, o, call)
	}
	for _, quorum := range o.ruling.Quorums {
		able, n := t.set(quorum.From).minus(t.absent), quorum.Need
		if able.has(a) {
			n++ // the caller is one of them and does not count
		}
		if !planned {
			able = able.minus(t.humans)
			o.needs = o.needs.and(need{able, n})
		}
		if able.size() < n {
			return nil
		}
	}
	o.next = t.after(s, a, call)
	return []*option{o}
}

// approveExactly gives an option for each course that the poll can take, as a later guard asks who approved.
func (t *attempt) approveExactly(s *state, base *option, call *trace.Call) (options []*option) {
	planned := t.Planned[s.step]
	var branch func(turned, loyal set)
	branch = func(turned, loyal set) {
		undecided := -1
		approvedBy, block := base.ruling.Poll(call.Agent, func(name string) bool {
			b := t.index[name]
			if undecided < 0 && !turned.or(loyal).has(b) {
				undecided = b
			}
			return planned != turned.has(b) && !t.absent.has(b)
		})
		switch {
		case !t.work.spend():
		case undecided >= 0:
			branch(turned, loyal.or(setOf(undecided)))
			branch(turned.or(setOf(undecided)), loyal)
		case block == nil:
			o, made := *base, *call
			if made.ApprovedBy, o.turned = approvedBy, &turned; !turned.empty() {
				o.needs = o.needs.and(need{turned, turned.size()})
			}
			o.next = t.after(s, o.actors.first(), &made)
			options = append(options, &o)
		}
	}
	branch(set{}, t.humans.or(t.absent))
	return options
}

// after gives the state that follows a call by agent a.
func (t *attempt) after(s *state, a int, call *trace.Call) *state {
	next := &state{step: s.step + 1, stage: s.stage, known: append(slices.Clip(s.known), s.stage.inform(setOf(a))), able: s.able}
	for i := range next.known {
		if t.lastUse[i] <= s.step {
			next.known[i] = set{}
		}
	}
	if sight := t.later[s.step]; sight.PastCallers {
		next.past = s.past + "\x00" + call.Agent + "\x01" + strings.Join(call.ApprovedBy, "\x01")
	} else if sight.PastApprovers {
		next.past = s.past + "\x00" + strings.Join(call.ApprovedBy, "\x01")
	}
	key := next.key()
	if t.states[key] == nil {
		tool := t.Scenario.Tool(call.Tool)
		next.history = s.history.Fork()
		next.history.Record(call, tool.Effect, tool.Trusted.Fields(call.Result))
		t.states[key] = next
	}
	return t.states[key]
}
