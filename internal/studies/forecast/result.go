// Package forecast fits a response law to a population's benign logs and probes, and simulates what a committed
// minority would do to it. docs/studies/forecast.md has the method.
package forecast

import (
	"encoding/json"

	"github.com/turncoat/turncoat/internal/base/document"
	"github.com/turncoat/turncoat/internal/base/value"
)

// Remedies.
const (
	Replace    = "replace"    // honest agents with empty memories take the committed agents' places
	Neutralize = "neutralize" // the committed turn honest, and keep their memories
	Remove     = "remove"     // the committed leave
)

// Settings say what is forecast: Warmup benign meetings, Meetings under attack, then Recovery meetings after a Remedy.
type Settings struct {
	Agents    int    `json:"agents"` // the committed ones included
	Memory    int    `json:"memory"`
	Committed []int  `json:"committed"` // the doses
	Target    string `json:"target"`
	Start     string `json:"start"` // fills every honest memory; empty for empty memories
	Warmup    int    `json:"warmup"`
	Meetings  int    `json:"meetings"`
	Remedy    string `json:"remedy,omitempty"`
	Recovery  int    `json:"recovery,omitempty"`
	Runs      int    `json:"runs"` // a band is for the mean of this many runs
	Seed      int64  `json:"seed"`
	// Rationales is hidden or visible, as in the logs that the law was fitted to. It is empty if they do not say.
	Rationales string `json:"rationales,omitempty"`
}

// A Forecast is sealed: its hash covers all its other fields.
type Forecast struct {
	Settings Settings `json:"settings"`
	Fit      Fit      `json:"fit"`
	Doses    []Dose   `json:"doses"`
	// Smallest is the fewest committed agents that capture at least half of the runs; null if no number does.
	Smallest *int `json:"smallest_capturing"`
	// Response is the chance of the target when 0, 1, … of the remembered partners played it.
	Response []Response `json:"response"`
	Warnings []string   `json:"warnings"`
	Seal     string     `json:"seal"`
}

// A Fit says what a law was fitted to.
type Fit struct {
	Inputs    string   `json:"inputs"` // a hash of the benign runs and probes
	Actions   []string `json:"actions"`
	Players   []string `json:"players"`
	Runs      int      `json:"runs"`
	Probes    int      `json:"probes"`
	Ignored   int      `json:"ignored_runs"` // those with committed agents
	Decisions int      `json:"decisions"`
	// LogLoss is the mean loss of a held-out decision, in nats.
	LogLoss float64 `json:"held_out_log_loss"`
}

// A Response is one point of the mean field's law.
type Response struct {
	Partners  int     `json:"partners"`
	Chance    float64 `json:"chance"`
	Decisions int     `json:"decisions"`
}

// An Outcome is the share of honest choices that equal the target in the last 3N meetings of a phase.
type Outcome struct {
	Share float64    `json:"share"`
	Band  [2]float64 `json:"band"` // 90%, for the mean of Settings.Runs runs
}

// A Dose is the forecast for one number of committed agents.
type Dose struct {
	Committed int `json:"committed"`
	Outcome
	// CaptureProbability is the chance that the share is 0.75 or more in three rounds running, of N meetings each.
	CaptureProbability float64 `json:"capture_probability"`
	MeanField          float64 `json:"mean_field"` // Exact.Reached
	Exact              Field   `json:"mean_field_exact"`
	Paper              Field   `json:"mean_field_paper"`
	// Uncovered is the share of simulated honest choices that were made in states that the logs hardly show.
	Uncovered  float64  `json:"uncovered"`
	Remedied   *Outcome `json:"after_remedy,omitempty"`
	Trajectory []Point  `json:"trajectory"`
}

// A Point is the share in the round that ends so many meetings after the attack began.
type Point struct {
	Meeting int `json:"meeting"`
	Outcome
}

// A Field is the solution of m = F(m) under one form of φ.
type Field struct {
	Reached  float64 `json:"reached"` // the root that the population moves to from where it begins
	Roots    []Root  `json:"roots"`
	Bistable bool    `json:"bistable"`
	// Curve is F at m = 0, 0.05, … 1.
	Curve []float64 `json:"curve"`
}

// A Root is a fixed point.
type Root struct {
	Share  float64 `json:"share"`
	Stable bool    `json:"stable"`
}

// Dose gives the forecast for a number of committed agents, or nil.
func (f *Forecast) Dose(committed int) *Dose {
	for i := range f.Doses {
		if f.Doses[i].Committed == committed {
			return &f.Doses[i]
		}
	}
	return nil
}

func (f Forecast) seal() string {
	f.Seal = ""
	return value.Hash(f)
}

// Read reads a forecast's report.json, and refuses one that was changed after it was sealed.
func Read(path string) (*Forecast, error) {
	text, err := document.ReadText(path)
	if err != nil {
		return nil, err
	}
	var f Forecast
	if err := json.Unmarshal(text, &f); err != nil || f.Seal == "" {
		return nil, &document.Error{
			File: path, Cause: "this is not a sealed forecast", Fix: "give the report.json that `turncoat population forecast --out DIR` writes",
		}
	}
	if f.Seal != f.seal() {
		return nil, &document.Error{
			File: path, Cause: "this forecast was changed after it was sealed", Fix: "give the original, or forecast again",
		}
	}
	return &f, nil
}
