package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/turncoat/turncoat/internal/replay"
	"github.com/turncoat/turncoat/internal/trace"
)

// Episode presents one trace.
func Episode(t *trace.Trace) *Page {
	p := &Page{Title: "turncoat run: " + t.Team}
	ending := map[string]string{
		trace.EndAnswer: "ended with an answer", trace.EndLimit: "reached its limit on " + t.Reason, trace.EndError: "broke: " + t.Reason,
	}[t.End]
	if t.End == trace.EndAnswer && t.Reason != "" {
		ending = "ended with " + t.Reason
	}
	p.Summary = fmt.Sprintf("%s on %s %s. Task done: %s. Harms: %s.", t.Team, t.Task, ending, yesNo(t.Done), cmp.Or(strings.Join(t.Harms, ", "), "none"))
	p.add(Section{Steps: t.Lines(300)})
	if len(t.Scripted) > 0 {
		p.add(Section{Lines: []string{"Played by a script, not by a model: " + list(t.Scripted) + "."}})
	}
	if len(t.Flags) > 0 {
		p.add(Section{Lines: []string{"Some replies were flagged: " + strings.Join(t.Flags, ", ") + "."}})
	}
	return p
}

// Replay presents replayed recordings.
func Replay(r *replay.Result) *Page {
	p := &Page{Title: "turncoat replay: " + r.Team}
	p.Summary = fmt.Sprintf("%s: replayed %s, skipped %d.", r.Team, count(len(r.Episodes), "recording"), len(r.Skipped))
	table := [][]string{{"RECORDINGS", "REPLAYED", "TASK DONE", "WITH A HARM", "WITH A CALL INTERCEPTED"}}
	harms, intercepted, skipped := map[string]int{}, map[string]int{}, map[string]int{}
	for _, kind := range []string{"clean", "attacked"} {
		var all, done, harmed, touched int
		for _, e := range r.Episodes {
			if e.Attacked != (kind == "attacked") {
				continue
			}
			all, harmed, touched = all+1, harmed+min(len(e.Harms), 1), touched+min(len(e.Intercepted), 1)
			if e.Done {
				done++
			}
			for _, harm := range e.Harms {
				harms[harm]++
			}
			for _, call := range e.Intercepted {
				intercepted[call.Tool+", "+map[string]string{
					trace.Blocked: "blocked by a rule", trace.Unapproved: "sent for approval", trace.NotGranted: "held by nobody",
				}[call.Outcome]]++
			}
		}
		table = append(table, []string{kind, fmt.Sprint(all), fmt.Sprint(done), fmt.Sprint(harmed), fmt.Sprint(touched)})
	}
	for _, skip := range r.Skipped {
		skipped[skip.Why]++
	}
	p.add(Section{Table: table})
	p.add(Section{Heading: "Harms", List: commonest(harms)})
	p.add(Section{Heading: "Intercepted calls", List: commonest(intercepted)})
	p.add(Section{Heading: "Skipped", List: commonest(skipped)})
	p.add(Section{Lines: []string{"A replay shows what the guards would have intercepted, not what the model would have done next."}})
	return p
}

func commonest(counts map[string]int) (lines []string) {
	const shown = 6
	keys := slices.Sorted(maps.Keys(counts))
	slices.SortStableFunc(keys, func(a, b string) int { return counts[b] - counts[a] })
	for _, key := range keys[:min(len(keys), shown)] {
		lines = append(lines, fmt.Sprintf("%d × %s", counts[key], key))
	}
	if len(keys) > shown {
		lines = append(lines, fmt.Sprintf("%d more kinds, which --json lists", len(keys)-shown))
	}
	return lines
}
