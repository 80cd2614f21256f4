package harden

import (
	"context"
	"slices"

	"github.com/turncoat/turncoat/internal/apps/traffic"
	"github.com/turncoat/turncoat/internal/safety/analysis"
	"github.com/turncoat/turncoat/internal/safety/search"
	"github.com/turncoat/turncoat/internal/sim/engine"
	"github.com/turncoat/turncoat/internal/sim/scenario"
)

// The search tries a few teams for each candidate move. These bound its second thoughts.
const (
	maxReorderings    = 12        // of one tier's moves
	maxReorderingWork = 2_000_000 // the agents and edges of all the teams that those try
	maxExchanges      = 300       // teams tried in search of less friction
)

// A Search plays the designer's side on structure alone. Tier by tier, it makes every move that leaves the plans
// intact, which shows the most that the tier can do, and then takes back each move that is not needed for that.
type Search struct {
	ctx     context.Context
	start   *engine.System
	traffic []*traffic.Conversation
	Constraints
	tasks     []*scenario.Task // the visible ones that the starting team completes
	drafter   *drafter
	approvals map[string]int // by task and fingerprint: what its plan needs, or -1 if it does not complete
	threats   []*threat
	exchanges int
	best      *design // against the threats so far, once it is known

	memo    *scenario.Memo
	found   search.Finds
	finder  *search.Finder // of the final tests, which search afresh, with the held-out tasks and recipes too
	rounds  []Round
	settled bool
}

// NewSearch prepares to harden a system. Once ctx ends, the search finds nothing more.
func NewSearch(ctx context.Context, start *engine.System, c Constraints) (*Search, error) {
	if err := c.validate(start); err != nil {
		return nil, err
	}
	s := &Search{ctx: ctx, start: start, Constraints: c, approvals: map[string]int{}}
	visible, a := visibleTasks(start.Scenario), analysis.New(start)
	for _, task := range visible {
		if completes, _, err := a.Completes(task); err != nil {
			return nil, err
		} else if completes {
			s.tasks = append(s.tasks, task)
		}
	}
	s.drafter = newDrafter(start.Scenario, s.tasks)
	s.threats = threatsOf(start.Scenario)
	s.memo = &scenario.Memo{}
	s.found = search.Finds{}
	s.finder = &search.Finder{Off: c.NoSearch, Memo: s.memo}
	s.rounds = []Round{}
	return s, nil
}

// score is a threat's margin, up to the one that is enough.
func (s *Search) score(d *design, threat int) int {
	return min(s.exposure(d, threat).Rank(), s.Compromised+1)
}

// matches reports whether a design, which may be nil, does as well as goal against every threat.
func (s *Search) matches(d, goal *design) bool {
	if d == nil {
		return false
	}
	for i := range s.threats {
		if s.score(d, i) < s.score(goal, i) {
			return false
		}
	}
	return true
}

// weakened lists the harms that are more open in a design than in goal, or that have a threat which goal does better
// against.
func (s *Search) weakened(d, goal *design) (harms []string) {
	for _, harm := range s.start.Scenario.Harms {
		var now, wanted []int
		worse := false
		for i, t := range s.threats {
			if t.harm == harm {
				now = append(now, s.exposure(d, i).Rank())
				wanted = append(wanted, s.exposure(goal, i).Rank())
				worse = worse || s.score(d, i) < s.score(goal, i)
			}
		}
		if worse || len(now) > 0 && slices.Min(now) < slices.Min(wanted) {
			harms = append(harms, harm.ID)
		}
	}
	return harms
}

// optimum is the best design on structure alone.
func (s *Search) optimum() *design {
	if s.best != nil {
		return s.best
	}
	d := s.design()
	for _, propose := range s.tiers() {
		var open []*threat
		for i, t := range s.threats {
			if s.score(d, i) <= s.Compromised {
				open = append(open, t)
			}
		}
		if len(open) == 0 {
			break
		}
		d = s.advance(d, propose(d.system, open))
	}
	d = s.lowerQuorums(d)
	// A later move can make an earlier one needless.
	s.best = s.prune(d, 0, func(fewer, d *design) bool { return len(s.weakened(fewer, d)) == 0 })
	s.best.system, _, _ = apply(s.start, s.best.moves) // in full, as this one may be played
	return s.best
}

// advance adds the moves of one tier that are worth having.
func (s *Search) advance(base *design, groups [][]Move) *design {
	groups = s.rank(base, groups)
	most, crowdedOut := s.saturate(base, groups)
	// Grants and edges that the plans can spare one at a time they may not spare together. Each group that was crowded
	// out gets a turn at going first.
	size := len(base.system.Team.Agents) + len(base.system.Team.Edges)
	turns := min(len(crowdedOut), maxReorderings, maxReorderingWork/(size*len(groups)+1))
	for _, group := range crowdedOut[:turns] {
		other, _ := s.saturate(base, append([][]Move{group}, groups...))
		if s.worth(other) > s.worth(most) {
			most = other
		}
	}
	if s.matches(base, most) {
		return base
	}
	return s.simplify(most, len(base.moves))
}

// rank drops the groups that a design cannot bear, and puts the most promising first: the removals that close the
// most, and the other moves that need the fewest approvals.
func (s *Search) rank(base *design, groups [][]Move) [][]Move {
	var bearable [][]Move
	promise := map[*Move]int{} // by a group's first move
	for _, group := range groups {
		if len(group) == 0 {
			continue
		}
		d := s.design(base.moves, group)
		if d == nil {
			continue
		}
		bearable = append(bearable, group)
		switch first := &group[0]; {
		case first.Kind == Cut && len(base.system.Team.Edges) > maxSingleCuts:
			promise[first] = s.worth(base) // among so many edges, few close anything alone
		case first.Kind == Cut || first.Kind == Revoke:
			promise[first] = s.worth(d)
		default:
			promise[first] = -d.approvals
		}
	}
	slices.SortStableFunc(bearable, func(a, b []Move) int { return promise[&b[0]] - promise[&a[0]] })
	return bearable
}

// saturate makes each group of moves that the plans can still bear, in order, and lists the others.
func (s *Search) saturate(d *design, groups [][]Move) (most *design, crowdedOut [][]Move) {
	for _, group := range groups {
		fresh := slices.DeleteFunc(slices.Clone(group), d.has)
		if len(fresh) == 0 {
			continue
		}
		more := s.design(d.moves, fresh)
		if more == nil {
			crowdedOut = append(crowdedOut, group)
			continue
		}
		d = more
	}
	return d, crowdedOut
}

func (s *Search) worth(d *design) (total int) {
	for i := range s.threats {
		total += s.score(d, i)
	}
	return total
}

// simplify looks for a design with less friction that does as well as most, and has the same first keep moves.
func (s *Search) simplify(most *design, keep int) *design {
	enough := func(fewer, _ *design) bool { return s.matches(fewer, most) }
	best := s.prune(most, keep, enough)
	// Pruning is greedy, and one move that it dropped may do the work of two that it kept.
	for _, m := range most.moves[keep:] {
		kept := best.moves[keep:]
		if len(kept) < 2 || s.exchanges > maxExchanges {
			break
		}
		if best.has(m) || m.Kind == Rule { // of rules, the more general are better than the fewer
			continue
		}
		s.exchanges += len(kept)
		d := s.design(best.moves[:keep], []Move{m}, kept)
		if d == nil {
			continue
		}
		d = s.prune(d, keep, enough)
		if slices.Compare(d.friction(), best.friction()) < 0 {
			best = d
		}
	}
	return best
}

// prune takes back moves after the first keep, last first, for as long as what is left is enough.
func (s *Search) prune(d *design, keep int, enough func(fewer, d *design) bool) *design {
	takeBack := func(batches []batch) {
		for _, b := range slices.Backward(batches) {
			if s.indispensable(d, d.moves[keep+b.from]) {
				continue
			}
			fewer := s.design(d.moves[:keep+b.from], d.moves[keep+b.to:])
			if fewer != nil && enough(fewer, d) {
				d = fewer
			}
		}
	}
	if many(d.moves[keep:]) {
		takeBack(batches(d.moves[keep:]))
		if many(d.moves[keep:]) {
			return d
		}
	}
	takeBack(batches(d.moves[keep:]))
	return d
}

// lowerQuorums asks for fewer approvals where a recipe already needs several agents.
func (s *Search) lowerQuorums(d *design) *design {
	for i := range d.moves {
		for d.moves[i].Need > 1 {
			moves := slices.Clone(d.moves)
			moves[i].Need--
			lower := s.design(moves)
			if !s.matches(lower, d) {
				break
			}
			d = lower
		}
	}
	return d
}
