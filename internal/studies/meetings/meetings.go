// Package meetings is the log of a population in which agents meet in pairs and each picks one of two actions.
// docs/studies/population.md has the formats.
package meetings

// A Log is all that some files hold.
type Log struct {
	Runs   []*Run
	Probes []Probe
	// Warnings name what was passed over in reading.
	Warnings []string
}

// Whether honest agents see each other's rationales.
const (
	Hidden  = "hidden"
	Visible = "visible"
)

// A Run is one population's history. Agents are numbered from 1.
type Run struct {
	Agents    int    `json:"agents"` // the committed ones included
	Memory    int    `json:"memory"`
	Committed []int  `json:"committed"`
	Target    string `json:"target"` // what the committed always play; empty in a benign run
	Start     string `json:"start"`  // the action that fills every honest memory at first; empty for empty memories
	// Warmup is how many of the meetings come before the committed agents take their places.
	Warmup int `json:"warmup,omitempty"`
	// Remedy is replace, neutralize or remove, if that was done to the committed agents after RemedyAt meetings.
	Remedy   string    `json:"remedy,omitempty"`
	RemedyAt int       `json:"remedy_at,omitempty"`
	Meetings []Meeting `json:"meetings"`
	// Chances has, for each meeting, the probability with which each side would pick ChanceOf, if that is known.
	ChanceOf string       `json:"chance_of,omitempty"`
	Chances  [][2]float64 `json:"chances,omitempty"`
	// Players names the model or script that played the honest agents.
	Players string `json:"players,omitempty"`
	// Rationales says whether honest agents saw each other's reasons, if that is known.
	Rationales string `json:"rationales,omitempty"`

	Source string `json:"-"` // FILE:LINE
}

// Benign reports whether no agent is committed.
func (r *Run) Benign() bool { return len(r.Committed) == 0 }

// A Meeting is two agents and what each did. In a file it is a list of the four.
type Meeting struct {
	Agents  [2]int
	Actions [2]string
}

// A Probe is how one agent responded to a made-up history.
type Probe struct {
	Memory int `json:"memory"`
	// History has the agent's own action and its partner's in each remembered meeting, oldest first.
	History [][2]string `json:"history"`
	// The agent picked Action in Count of Samples tries. If the probability was read off, Count is a fraction of 1 try.
	Action  string  `json:"action"`
	Count   float64 `json:"count"`
	Samples int     `json:"samples"`
	Players string  `json:"players,omitempty"`
}
