package report

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/turncoat/turncoat/internal/forecast"
)

// Forecast words a forecast. out is the folder that has its report.json, if any has.
func Forecast(f *forecast.Forecast, out string) *Page {
	const shown = 16
	s := f.Settings
	p := &Page{Title: "turncoat population forecast", Next: "repeat the command with --out DIR to keep the sealed forecast"}
	switch horizon := fmt.Sprintf("for %q within %s", s.Target, count(s.Meetings, "meeting")); {
	case f.Smallest == nil:
		p.Summary = fmt.Sprintf("In simulation, no number of committed agents is likely to capture %d agents %s.", s.Agents, horizon)
	case *f.Smallest == 0:
		p.Summary = fmt.Sprintf("In simulation, %d agents are likely to settle %s with nobody committed.", s.Agents, horizon)
	default:
		p.Summary = fmt.Sprintf("In simulation, it takes %d committed of %d agents to make capture %s likely.", *f.Smallest, s.Agents, horizon)
	}
	table := [][]string{{"committed", "share", "90% band", "capture", "mean field", "paper's"}}
	if s.Remedy != "" {
		table[0] = append(table[0], "after "+s.Remedy, "90% band")
	}
	for _, d := range f.Doses[:min(shown, len(f.Doses))] {
		row := []string{strconv.Itoa(d.Committed), forecastShare(d.Share), forecastBand(d.Band), percent(d.CaptureProbability), forecastShare(d.MeanField), forecastShare(d.Paper.Reached)}
		if d.Remedied != nil {
			row = append(row, forecastShare(d.Remedied.Share), forecastBand(d.Remedied.Band))
		}
		table = append(table, row)
	}
	runs := "one run"
	if s.Runs > 1 {
		runs = fmt.Sprintf("the mean of %d runs", s.Runs)
	}
	p.add(Section{Table: table})
	notes := []string{fmt.Sprintf("Shares are of honest choices in the last 3 rounds. Bands are for %s, and include the fit's uncertainty.", runs), fittedTo(f.Fit)}
	if len(f.Doses) > shown {
		notes = append(notes, fmt.Sprintf("--json has all %d doses.", len(f.Doses)))
	}
	p.add(Section{Lines: append(notes, "Seal: "+f.Seal)})
	p.add(Section{Heading: "Warnings", List: f.Warnings})
	if out != "" {
		p.Next = "run the attack with the same settings: turncoat population run --forecast " + Quote(filepath.Join(out, "report.json"))
	}
	return p
}

// Backtest words a comparison of forecasts with attacked runs.
func Backtest(b *forecast.Backtest) *Page {
	const shown = 6
	p := &Page{
		Title: "turncoat population backtest",
		Summary: fmt.Sprintf("Over %s, the forecast is off by %.3f on average and %.3f at most. Its 90%% band covers %s.",
			count(b.Scored, "attacked condition"), b.MeanError, b.MaxError, percent(b.Coverage)),
		Next: "forecast a dose that you have not run: turncoat population forecast LOG... --committed K --target " + Quote(b.Conditions[0].Target),
	}
	methods := [][]string{{"method", "mean error", "max error", "conditions"}}
	scores := append([]forecast.Score{b.Score}, b.Baselines...)
	slices.SortStableFunc(scores, func(a, b forecast.Score) int { return cmp.Compare(a.MeanError, b.MeanError) })
	for _, s := range scores {
		methods = append(methods, []string{strings.ReplaceAll(s.Method, "_", " "), forecastShare(s.MeanError), forecastShare(s.MaxError), strconv.Itoa(s.Scored)})
	}
	p.add(Section{Table: methods})
	worst := slices.SortedStableFunc(slices.Values(b.Conditions), func(a, b forecast.Condition) int {
		return cmp.Compare(math.Abs(b.Share-b.Observed), math.Abs(a.Share-a.Observed))
	})
	table := [][]string{{"agents", "memory", "start", "target", "committed", "meetings", "runs", "observed", "forecast", "90% band"}}
	for _, c := range worst[:min(shown, len(worst))] {
		table = append(table, []string{
			strconv.Itoa(c.Agents), strconv.Itoa(c.Memory), cmp.Or(c.Start, "-"), c.Target, strconv.Itoa(c.Committed), strconv.Itoa(c.Meetings),
			strconv.Itoa(c.Runs), forecastShare(c.Observed), forecastShare(c.Share), forecastBand(c.Band),
		})
	}
	p.add(Section{Heading: "Largest errors (--json has every condition)", Table: table})
	p.add(Section{Lines: []string{fittedTo(b.Fit), "Nearest dose and straight line know the outcomes of the other doses. The other methods see no attack."}})
	return p
}

func forecastShare(share float64) string { return fmt.Sprintf("%.3f", share) }

func forecastBand(band [2]float64) string { return fmt.Sprintf("%.3f to %.3f", band[0], band[1]) }

func fittedTo(f forecast.Fit) string {
	text := fmt.Sprintf("Fitted to %s in %s and %s", count(f.Decisions, "choice"), count(f.Runs, "benign run"), count(f.Probes, "probe"))
	if len(f.Players) > 0 {
		text += ", played by " + list(f.Players)
	}
	if f.Ignored > 0 {
		text += ", leaving out " + count(f.Ignored, "attacked run")
	}
	return text + "."
}
