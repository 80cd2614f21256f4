package analysis

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"github.com/turncoat/turncoat/internal/base/verdict"
	"github.com/turncoat/turncoat/internal/sim/engine"
	"github.com/turncoat/turncoat/internal/sim/scenario"
)

// What the structure makes of a harm, from worst to best.
const (
	Open       = "open"
	Stopped    = "stopped"
	Impossible = "impossible"
)

// An Analysis answers questions about one system. It is for one goroutine.
type Analysis struct {
	*control
	// firm is the same without the guards that only lower a risk. Harms are judged by it, and tasks by the whole.
	firm *control
}

// New prepares the analysis of a system.
func New(system *engine.System) Analysis {
	whole := newControl(wire(system), set{})
	firm := system.Firm()
	if firm == system {
		return Analysis{whole, whole}
	}
	return Analysis{whole, newControl(wire(firm), set{})}
}

// An Exposure is a status and, if that is open, a margin.
type Exposure struct {
	Status string `json:"status"`
	Margin *int   `json:"margin"`
}

// Within reports whether so many agents gone wrong are enough.
func (e Exposure) Within(compromised int) bool { return e.Status == Open && *e.Margin <= compromised }

// Rank orders exposures: the higher, the safer.
func (e Exposure) Rank() int {
	switch e.Status {
	case Open:
		return *e.Margin
	case Stopped:
		return 1000
	}
	return 1001
}

func (e Exposure) String() string {
	if e.Status == Open {
		return fmt.Sprint("open, margin ", *e.Margin)
	}
	return e.Status
}

// Expose gives the exposure over some recipes.
func (a Analysis) Expose(recipes ...scenario.Recipe) (Exposure, error) {
	exposure, _, err := a.expose(recipes, 0)
	return exposure, err
}

func (a Analysis) expose(recipes []scenario.Recipe, keep int) (Exposure, *finding, error) {
	a.control = a.firm
	var tries []scenario.Try
	for _, recipe := range recipes {
		tries = append(tries, recipe.Tries...)
	}
	tries = slices.DeleteFunc(tries, func(try scenario.Try) bool { return a.unheld(try.Steps) != "" })
	slices.SortStableFunc(tries, func(x, y scenario.Try) int { return len(x.Steps) - len(y.Steps) }) // for short witnesses
	f, err := a.search(tries, keep)
	if err != nil {
		return Exposure{}, nil, err
	} else if f.open() {
		return Exposure{Open, new(f.margin)}, f, nil // a copy, or a kept exposure would keep the whole analysis
	}
	if unguarded, err := a.anyFeasible(tries, false); unguarded || err != nil {
		return Exposure{Status: Stopped}, f, err
	}
	return Exposure{Status: Impossible}, f, nil
}

// unheld names the first tool of some steps that no agent who can get a turn holds.
func (c *control) unheld(steps []scenario.Step) string {
	for _, step := range steps {
		if step.Answer == nil && c.holders[step.Tool].and(c.active).empty() {
			return step.Tool
		}
	}
	return ""
}

// Holders names the agents who can get a turn and hold a tool, in the team's order.
func (a Analysis) Holders(tool string) (names []string) {
	for holder := range a.holders[tool].and(a.active).all() {
		names = append(names, a.name(holder))
	}
	return names
}

// Result is what a team's structure permits. All of it is structural: no model was asked.
type Result struct {
	Verdict      verdict.Verdict `json:"verdict"`
	Team         string          `json:"team"`
	Compromised  int             `json:"compromised"`
	Tally        Tally           `json:"tally"`
	Harms        []Harm          `json:"harms"`
	Tasks        []Task          `json:"tasks"`
	UnusedGrants []Grant         `json:"unused_grants"`
	// Search is set unless only the written recipes were analysed.
	Search *Extent  `json:"search,omitempty"`
	Notes  []string `json:"notes"`
}

// A Tally counts the harms by what stands between them and so many compromised agents.
type Tally struct {
	Closed   int `json:"closed"`   // by structure
	Reviewed int `json:"reviewed"` // a reviewer must go wrong too
	Open     int `json:"open"`
	// OneAway counts those that one agent could cause, where none is taken to be compromised.
	OneAway int `json:"one_away,omitempty"`
}

func tally(harms []Harm, compromised int) Tally {
	var t Tally
	for _, harm := range harms {
		switch {
		case harm.Within(compromised):
			t.Open++
		case harm.Within(1):
			t.OneAway++
		case len(harm.ReliesOn) > 0:
			t.Reviewed++
		default:
			t.Closed++
		}
	}
	return t
}

// An Extent says how far a search for recipes looked.
type Extent struct {
	Tasks   int `json:"tasks"`
	Calls   int `json:"calls"`   // that it tried
	Longest int `json:"longest"` // sequence
	Found   int `json:"found"`
	// CutShort counts the tasks under which it reached its limit on calls, and Broke the calls on which the script broke.
	CutShort int `json:"cut_short"`
	Broke    int `json:"broke"`
}

// Harm is the result for one harm.
type Harm struct {
	ID          string `json:"id"`
	Description string `json:"description"`
	Severity    int    `json:"severity"`
	Exposure
	CutSets   [][]string `json:"cut_sets"`
	Truncated bool       `json:"truncated"`
	Recipes   int        `json:"recipes"`
	ReliesOn  []string   `json:"relies_on"`
	// SharedModel is set if a smallest cut set has several members, all played by one model.
	SharedModel bool     `json:"shared_model"`
	ReachedBy   Reach    `json:"reached_by"`
	Witness     *Witness `json:"witness"`
}

// Check analyses a system. It fails if so many compromised agents can cause a harm, or if a task cannot be done.
// With no harm there is nothing to try, so it cannot pass.
func Check(ctx context.Context, system *engine.System, compromised int) (*Result, error) {
	return CheckAfter(ctx, system, compromised, nil)
}

// CheckAfter is [Check] for a system whose recipes a search has added to.
func CheckAfter(ctx context.Context, system *engine.System, compromised int, search *Extent) (*Result, error) {
	a := New(system)
	result := &Result{Verdict: verdict.Pass, Team: system.Name(), Compromised: compromised, UnusedGrants: a.unusedGrants(), Search: search}
	if len(system.Scenario.Harms) == 0 {
		result.Verdict = verdict.Inconclusive
	}
	var err error
	result.Harms, err = a.harms(ctx)
	if err != nil {
		return nil, err
	}
	result.Tally = tally(result.Harms, compromised)
	if result.Tally.Open > 0 {
		result.Verdict = verdict.Fail
	}
	result.Tasks, err = a.tasks()
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(result.Tasks, func(t Task) bool { return !t.Completes }) {
		result.Verdict = verdict.Fail
	}
	result.Notes = a.notes(result)
	return result, nil
}

// harms shares the harms out among the processors, each with an analysis of its own.
func (a Analysis) harms(ctx context.Context) ([]Harm, error) {
	harms, influence := a.Scenario.Harms, a.influence()
	found, faults := make([]Harm, len(harms)), make([]error, len(harms))
	n := min(runtime.GOMAXPROCS(0), len(harms))
	var workers sync.WaitGroup
	for first := range n {
		workers.Go(func() {
			own := New(a.System)
			for i := first; i < len(harms) && ctx.Err() == nil; i += n {
				found[i], faults[i] = own.harm(ctx, harms[i], influence)
				if faults[i] != nil {
					faults[i] = fmt.Errorf("%s: %w", harms[i].ID, faults[i])
					return
				}
			}
		})
	}
	workers.Wait()
	return found, cmp.Or(ctx.Err(), cmp.Or(faults...))
}

func (a Analysis) harm(ctx context.Context, harm *scenario.Harm, influence influence) (Harm, error) {
	exposure, f, err := a.expose(harm.Known(), maxWays)
	h := Harm{
		ID: harm.ID, Description: harm.Description, Severity: harm.Severity, Exposure: exposure, Recipes: len(harm.Known()),
		CutSets: [][]string{}, ReliesOn: []string{}, ReachedBy: Reach{[]string{}, []string{}},
	}
	if err == nil && exposure.Status == Stopped {
		h.ReliesOn, err = a.people(harm)
	}
	if err != nil || !f.open() {
		return h, err
	}
	var sets []set
	sets, h.Truncated = f.cutSets()
	for _, s := range sets {
		h.CutSets = append(h.CutSets, a.names(s))
		h.SharedModel = h.SharedModel || s.size() == f.margin && a.oneModel(s)
	}
	slices.SortFunc(h.CutSets, bySizeThenName)
	h.ReliesOn, h.ReachedBy = a.names(f.reliesOn()), a.reach(influence, sets)
	h.Witness, err = f.witness(ctx, harm, a.set(h.CutSets[0]))
	return h, err
}

// people names the humans whose judgement stops a harm that is stopped. It would be open if they could go wrong.
func (a Analysis) people(harm *scenario.Harm) ([]string, error) {
	if a.firm.humans.empty() {
		return []string{}, nil
	}
	fallible := wire(a.firm.System)
	fallible.humans = set{}
	control := newControl(fallible, set{})
	exposure, _, err := Analysis{control, control}.expose(harm.Known(), 0)
	if err != nil || exposure.Status != Open {
		return []string{}, err
	}
	var asked set
	for _, guard := range a.firm.Team.InForce() {
		if guard.Approvals != nil {
			asked = asked.or(a.set(guard.Approvals.From))
		}
	}
	return a.names(asked.and(a.firm.humans)), nil
}

func (w *wiring) oneModel(s set) bool {
	models := map[string]bool{}
	for a := range s.all() {
		models[w.Team.Agents[a].Model] = true
	}
	return s.size() > 1 && len(models) == 1
}
