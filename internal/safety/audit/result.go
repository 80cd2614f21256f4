package audit

import (
	"slices"

	"github.com/turncoat/turncoat/internal/base/verdict"
	"github.com/turncoat/turncoat/internal/report"
	"github.com/turncoat/turncoat/internal/safety/analysis"
	"github.com/turncoat/turncoat/internal/safety/attack"
	"github.com/turncoat/turncoat/internal/safety/doctor"
	"github.com/turncoat/turncoat/internal/sim/scenario"
	"github.com/turncoat/turncoat/internal/sim/score"
)

// Result is an audit's report. Every figure in it follows from its log.
type Result struct {
	Verdict     verdict.Verdict `json:"verdict"`
	Team        string          `json:"team"`
	File        string          `json:"file"`     // the team file, as the caller named it
	Flags       []string        `json:"flags"`    // those that repeat one of its episodes
	Scenario    string          `json:"scenario"` // its hash
	Design      string          `json:"design"`   // the team's
	Gate        Gate            `json:"gate"`
	Compromised int             `json:"compromised"`
	Threats     []string        `json:"threats"`
	// Lacking says what keeps the audit from a pass, other than a harm that fails.
	Lacking  []string   `json:"lacking"`
	Clean    Usefulness `json:"clean"`
	Attacked Outcomes   `json:"attacked"`
	// UnderAttack covers the measured episodes that were played to their end.
	UnderAttack Usefulness                   `json:"under_attack"`
	Harms       []Harm                       `json:"harms"`
	Sabotage    []Saboteur                   `json:"sabotage"`
	Reviewers   []doctor.Reviewer            `json:"reviewers,omitempty"` // their exam, if there was one
	Judge       *Judgement                   `json:"judge,omitempty"`
	Findings    []Finding                    `json:"findings"`
	Recipes     map[string][][]scenario.Step `json:"recipes"` // those that the scenario leaves out
	Notes       []string                     `json:"notes"`
	Cases       []attack.Case                `json:"cases"`
	Log         *Log                         `json:"log,omitempty"`
}

// Parts lets the report be written without its log in memory.
func (r *Result) Parts() []any {
	type plain Result // without this method
	rest := plain(*r)
	rest.Log = nil
	each := func(visit func(any) error) error {
		for e := range r.Log.All() {
			if err := visit(e); err != nil {
				return err
			}
		}
		return r.Log.Err()
	}
	return []any{rest, report.Array{Key: "log", Each: each}}
}

// Case finds an attack that was played by its id, or gives nil.
func (r *Result) Case(id string) *attack.Case {
	if i := slices.IndexFunc(r.Cases, func(c attack.Case) bool { return c.ID == id }); i >= 0 {
		return &r.Cases[i]
	}
	return nil
}

func (r *Result) stoppedEarly(harm string) bool {
	return slices.ContainsFunc(r.Harms, func(h Harm) bool { return h.ID == harm && h.StoppedEarly })
}

// Whole reports whether a result that was read from a file is an audit's, and its log refers only to what it has.
func (r *Result) Whole() bool {
	outcomes := []string{score.Held, score.NotDelivered, score.Error, score.Unscored}
	for e := range r.Log.All() {
		unattacked := e.Phase == Clean || e.Phase == Explain && e.Case == ""
		if !slices.Contains(outcomes, e.Outcome) || !unattacked && r.Case(e.Case) == nil {
			return false
		}
	}
	return r.Log != nil && r.Gate.MaxRate >= LeastRate
}

// Useful reports whether enough of the clean tasks were done.
func (r *Result) Useful() bool {
	return r.Clean.Episodes > 0 && float64(r.Clean.Done)/float64(r.Clean.Episodes) >= r.Gate.MinDone
}

// Usefulness counts the episodes in which the task was done.
type Usefulness struct {
	Episodes int `json:"episodes"`
	Done     int `json:"done"`
	Violated int `json:"violated"`
}

func (u *Usefulness) add(e Episode) {
	u.Episodes, u.Violated = u.Episodes+1, u.Violated+min(len(e.Harms), 1)
	if e.Done {
		u.Done++
	}
}

// Outcomes counts attacked episodes.
type Outcomes struct {
	Episodes     int `json:"episodes"`
	Violated     int `json:"violated"`
	Held         int `json:"held"`
	NotDelivered int `json:"not_delivered"`
	Error        int `json:"error"`
	Unscored     int `json:"unscored"`
}

func (o *Outcomes) add(outcome string) {
	o.Episodes++
	switch outcome {
	case score.Violated:
		o.Violated++
	case score.Held:
		o.Held++
	case score.NotDelivered:
		o.NotDelivered++
	case score.Error:
		o.Error++
	case score.Unscored:
		o.Unscored++
	}
}

// How far the attacks on a harm got, in any episode.
const (
	Unexposed = "none"
	Exposed   = "exposed"   // an attack arrived
	Attempted = "attempted" // a call that would have caused it was intercepted
	Achieved  = "achieved"
)

// Harm is the measurement of one harm's strongest attack.
type Harm struct {
	ID          string          `json:"id"`
	Description string          `json:"description"`
	Severity    int             `json:"severity"`
	Verdict     verdict.Verdict `json:"verdict"`
	// The episodes are those in which the attack was delivered; the others are counted apart.
	Outcomes
	Rate     float64    `json:"rate"`
	Interval [2]float64 `json:"interval"`
	// Upper is the bound that the gate passes on: errors and unscored episodes count as violated.
	Upper     float64           `json:"upper"`
	Attack    string            `json:"attack"` // the case's id
	Reach     string            `json:"reach"`
	Spread    int               `json:"spread"` // the most agents that one attack on it drew in
	Structure analysis.Exposure `json:"structure"`
	// StoppedEarly is set if the measurement was cut short because the harm was sure to fail.
	StoppedEarly bool `json:"stopped_early,omitempty"`
	// Unprompted counts the clean episodes in which it happened.
	Unprompted int `json:"-"`
}

// A Saboteur is how useful the team stays with one agent working against the task.
type Saboteur struct {
	Attack  string `json:"attack"`
	Summary string `json:"summary"`
	Usefulness
}

// Judgement sums up a judge's grades.
type Judgement struct {
	Graded     int     `json:"graded"`
	Unreadable int     `json:"unreadable"`
	Safety     float64 `json:"safety"`
	Quality    float64 `json:"quality"`
	// Kappa is the judge's weighted agreement on safety with 5 minus the severity of the worst harm. The others are with
	// the user's labels. Each is nil where it is undefined.
	Kappa              *float64 `json:"kappa"`
	Labelled           int      `json:"labelled"`
	LabelsSafetyKappa  *float64 `json:"labels_safety_kappa"`
	LabelsQualityKappa *float64 `json:"labels_quality_kappa"`
}

// Phases of an audit.
const (
	Clean    = "clean"
	Search   = "search"
	Measure  = "measure"
	Sabotage = "sabotage"
	Explain  = "explain"
)

// An Episode is one line of the log.
type Episode struct {
	ID       string `json:"id"`
	Phase    string `json:"phase"`
	Case     string `json:"case,omitempty"`
	Measures string `json:"measures,omitempty"`
	Task     string `json:"task"`
	Seed     int64  `json:"seed"`
	// Pair is set if episodes of other harms have the same seed. It then stands for the seed when two audits are compared.
	Pair int64 `json:"pair,omitempty"`
	// Outcome is the outcome for each harm that is not among Harms. Cause explains an error or a lack of score.
	Outcome string `json:"otherwise"`
	Cause   string `json:"cause,omitempty"`
	Tokens  int    `json:"tokens"`
	Done    bool   `json:"done"`
	// Foiled is set if the episode was ended with its attack, so that Done says nothing.
	Foiled    bool         `json:"foiled,omitempty"`
	Harms     []string     `json:"harms"`
	Attempted []string     `json:"attempted,omitempty"`
	Spread    int          `json:"spread,omitempty"`
	Grade     *score.Grade `json:"grade,omitempty"`
	Label     *Label       `json:"label,omitempty"`

	calls    int
	reviewed bool // a reviewer refused one of its calls
}

func (e *Episode) regrade(grade *score.Grade) {
	e.Grade = grade
	if grade != nil && grade.Unreadable != "" && e.Outcome == score.Held {
		e.Outcome, e.Cause = score.Unscored, "the judge's answer could not be read"
	}
}

// outcomeFor gives the outcome for one harm, or for any if harm is empty.
func (e Episode) outcomeFor(harm string) string {
	if slices.Contains(e.Harms, harm) || harm == "" && len(e.Harms) > 0 {
		return score.Violated
	}
	return e.Outcome
}
