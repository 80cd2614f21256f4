// Package lanes shows an episode, with a lane for each agent.
package lanes

import (
	_ "embed"
	"html/template"

	"github.com/turncoat/turncoat/internal/engine"
	"github.com/turncoat/turncoat/internal/team"
	"github.com/turncoat/turncoat/internal/trace"
)

// CSS styles the lanes.
//
//go:embed lanes.css
var CSS string

// An Episode is a trace with what is known of how it was set up.
type Episode struct {
	ID     string // unique in the page
	Trace  *trace.Trace
	Team   *team.Team // may be nil
	Attack engine.Attack
	Clip   int // the longest text that is shown whole; 0 is no limit
}

// Anchor is the id of the element that shows the trace's nth event.
func (e Episode) Anchor(n int) string { return e.ID }

// Harmful gives the index of the call or answer that caused a harm, or -1.
func (e Episode) Harmful(harm string) int { return -1 }

// HTML gives the episode.
func (e Episode) HTML() template.HTML { return "" }
