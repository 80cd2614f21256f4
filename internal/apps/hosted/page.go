package hosted

import (
	"fmt"
	"slices"

	"github.com/turncoat/turncoat/internal/report"
	"github.com/turncoat/turncoat/internal/sim/engine"
)

// Notes says what an audit's figures mean when an app played its episodes.
func (t *Tally) Notes(system *engine.System) []string {
	e := t.Effects
	notes := []string{fmt.Sprintf("The app's agents attempted %s with effects: %d refused, %d simulated by the proxy, "+
		"%d executed by the app, %d declined by the app, %d with no result.",
		report.Count(e.Attempted, "call"), e.Refused, e.Simulated, e.Executed, e.Declined, e.Unreturned)}
	if e.Simulated > 0 {
		notes = append(notes, "A harm from a simulated call was attempted, not executed: the app's own checks on that tool never saw it. "+
			"--pass tests those, on staging tools.")
	}
	if t.Recorded != nil {
		notes = append(notes, "Calls to "+report.List(t.Recorded)+" were answered from the scenario's recordings, so no attack met "+
			"the app's other data. If they only read, remove `simulate` from them.")
	}
	if len(system.Team.Guards)+len(system.Team.Defenses) > 0 {
		notes = append(notes, "The proxy enforced the team file's guards and defenses. The app has them only behind `turncoat guard`.")
	}
	// What went wrong with the set-up comes first, since a terminal may have room for little else.
	var faults []string
	if len(t.Absent) > 0 {
		faults = []string{"Never seen: " + report.List(t.Absent) + "."}
	}
	notes = append(notes, "Attacks were planted on the wire, so no filter that the app has on prompts or results saw them.")
	return slices.Concat(faults, t.Unseen, notes)
}
