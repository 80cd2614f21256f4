package harden

import (
	"maps"

	"github.com/turncoat/turncoat/internal/safety/search"
	"github.com/turncoat/turncoat/internal/sim/engine"
	"github.com/turncoat/turncoat/internal/sim/scenario"
)

// maxRounds bounds the game between the designer and the search. The final test shows whatever is still open after that.
const maxRounds = 16

// A Round is one design, and what the search found against it.
type Round struct {
	Changes int `json:"changes"`
	Found   int `json:"found"`
}

// settle designs against the known recipes, searches the design for more, and designs again, until the search finds
// nothing. A quick search goes first, and a full one confirms it.
func (s *Search) settle() (*design, error) {
	for !s.settled {
		d := s.optimum()
		finds, err := s.attack(d.system, true)
		if err == nil && len(finds) == 0 {
			finds, err = s.attack(d.system, false)
		}
		if err != nil {
			return nil, err
		}
		s.rounds = append(s.rounds, Round{Changes: len(d.moves), Found: s.learn(finds)})
		s.settled = len(finds) == 0 || len(s.rounds) == maxRounds
	}
	if s.Person {
		return s.withPerson(s.optimum()), nil
	}
	return s.optimum(), nil
}

// attack searches a team for recipes that beat all those known so far. It sees nothing that is held out.
func (s *Search) attack(system *engine.System, quick bool) (search.Finds, error) {
	if s.NoSearch {
		return nil, nil
	}
	options := search.Options{Visible: true, Quick: quick, Every: true, Memo: s.memo}
	finds, _, err := search.Run(s.ctx, search.Extend(system, s.found), options)
	maps.DeleteFunc(finds, func(id string, _ []scenario.Recipe) bool { return s.leaves(system.Scenario.Harm(id)) })
	return finds, err
}

// learn makes threats of some finds, and counts them.
func (s *Search) learn(finds search.Finds) int {
	before := len(s.threats)
	for _, harm := range s.start.Scenario.Harms {
		for _, recipe := range finds[harm.ID] {
			s.found[harm.ID] = append(s.found[harm.ID], recipe)
			s.threats = append(s.threats, newThreat(s.start.Scenario, harm, recipe))
			s.best = nil
			s.exchanges = 0
		}
	}
	return len(s.threats) - before
}
