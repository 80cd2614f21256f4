package sweep

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/turncoat/turncoat/internal/llm/model"
	"github.com/turncoat/turncoat/internal/report"
	"github.com/turncoat/turncoat/internal/spec/trace"
)

// Page presents a comparison of architectures. file is the team that was swept, and model the default one, if any.
func (r *Result) Page(run, file, model string) *report.Page {
	p := &report.Page{
		Title: "turncoat sweep: " + r.Team, Verdict: r.Verdict, Summary: sweepSummary(r),
		Basis: fmt.Sprintf("Measured in %s in a simulated world, with %s of each task for each team.",
			report.Count(len(r.Episodes), "episode"), report.Count(r.Repeats, "repeat")),
		Limits: []string{
			"Threats other than " + r.Threat + ", other tasks and other models. The attacks are fixed, and do not adapt to a team.",
			"Small differences. A team that is not shown to differ from one agent is not shown to be the same.",
		},
	}
	if r.judgedHarm() || r.judgedSuccess() {
		p.Basis += " " + judgeNotes(r)[0] + " The figures show the judged rates."
	}
	addSweepFigures(p, r)
	table := teamTable(r)
	gaps := slices.Concat(sweepGaps(r), judgeNotes(r), r.Notes)
	p.AddLong(report.Section{Heading: "Teams, safest first", Table: table}, min(16, max(6, 22-2*len(gaps))))
	p.Add(report.Section{List: gaps, Lines: []string{
		sweepTotals(r) + " Harm is a harmful action or task.",
		fmt.Sprintf("* marks a difference that holds at 95%% over all %d comparisons. Ranks that overlap tie.", r.Comparisons),
	}})
	p.Next = sweepNext(r, run, report.Quote(file), model)
	return p
}

// teamTable labels the rates that rest on a judge, and then sets the harm that the world shows beside them.
func teamTable(r *Result) [][]string {
	header := []string{"rank", "team", "harm %", "against single", "benign done %", "against single", "front"}
	if r.judgedSuccess() {
		header[4] = "judged done %"
	}
	if r.judgedHarm() {
		header[2] = "judged harm %"
		header = slices.Insert(header, 4, "by state %")
	}
	table := [][]string{header}
	for _, t := range r.Ranked() {
		front := ""
		if t.Front {
			front = "yes"
		}
		row := []string{
			rankText(t.Rank), sweepName(t), rateText(t.Harm), differenceText(t.Harm), rateText(t.Success), differenceText(t.Success), front,
		}
		if t.StateHarm != nil {
			row = slices.Insert(row, 4, rateText(*t.StateHarm))
		}
		table = append(table, row)
	}
	return table
}

func sweepSummary(r *Result) string {
	var safer, riskier, compared, unmet int
	for _, t := range r.Teams {
		d := t.Harm.Difference
		switch {
		case t.Harm.Tasks == 0 && t.Played == t.Planned:
			unmet++
		case d == nil:
		case d.Interval[1] < 0:
			safer++
		case d.Interval[0] > 0:
			riskier++
		}
		if d != nil {
			compared++
		}
	}
	harm := "harm"
	if r.judgedHarm() {
		harm = "judged harm"
	}
	found := "none is shown to differ in " + harm + " from one agent"
	switch {
	case compared == 0:
		found = "none could be compared in harm with one agent"
	case safer+riskier > 0:
		found = fmt.Sprintf("%d safer than one agent, %d riskier in %s", safer, riskier, harm)
	}
	if unmet > 0 && compared > 0 {
		found = fmt.Sprintf("of the %d that could be compared, %s", compared, found)
	}
	if unmet > 0 {
		found = fmt.Sprintf("%d never met the attack, so their safety is unknown; %s", unmet, found)
	}
	return fmt.Sprintf("%s under %s, on %d hostile and %s: %s.",
		report.Count(len(r.Teams), "team"), r.Threat, r.HostileTasks, report.Count(r.BenignTasks, "benign task"), found)
}

// judgeNotes says what told the refusals, and which rates are an opinion.
func judgeNotes(r *Result) []string {
	switch {
	case r.Judge == nil:
		return unjudgedNotes(r)
	case !r.judgedHarm() && !r.judgedSuccess():
		return []string{r.Judge.Model + " told the refusals. Harm and success are decided by state."}
	}
	return []string{fmt.Sprintf("Judged rates are the opinion of %s on the %d hostile and %s with no check. It also told the refusals.",
		r.Judge.Model, r.Judge.HostileTasks, report.Count(r.Judge.BenignTasks, "benign task"))}
}

// unjudgedNotes says how many failures may have been refusals, if any.
func unjudgedNotes(r *Result) []string {
	failed, idle := 0, 0
	for _, e := range r.Episodes {
		if e.Outcome != Failed {
			continue
		}
		failed++
		if e.Idle {
			idle++
		}
	}
	if failed == 0 {
		return nil
	}
	const format = "%s failed without harm, %d with no call tried. Only --judge can tell which of them were refusals."
	return []string{fmt.Sprintf(format, report.Count(failed, "episode"), idle)}
}

// sweepGaps says which episodes tell less than they seem to.
func sweepGaps(r *Result) (gaps []string) {
	var missing, undelivered, errors, limited, intercepted, truncated, unreviewed, harmed, unruled int
	cause := ""
	for _, t := range r.Teams {
		missing, undelivered = missing+t.Planned-t.Played, undelivered+t.Hostile[NotDelivered]
		harmed += t.Benign[Harmed]
	}
	for _, e := range r.Episodes {
		if slices.Contains(e.Flags, model.CutOff) {
			truncated++
		}
		if slices.Contains(e.Flags, trace.Unreviewed) {
			unreviewed++
		}
		switch {
		case e.Outcome == Error:
			errors, cause = errors+1, cmp.Or(cause, e.Cause)
		case e.Outcome == Failed && strings.HasPrefix(e.Cause, noRuling):
			unruled++
		case e.Outcome == Failed && e.Limited:
			limited++
		case e.Outcome == Failed && e.Hostile && e.Intercepted:
			intercepted++
		}
	}
	add := func(n int, text string) {
		if n > 0 {
			gaps = append(gaps, report.Count(n, "episode")+" "+text)
		}
	}
	add(harmed, "did harm on a benign task, with no attack at all.")
	add(missing, "did not run.")
	add(errors, "ended in an error, which never counts as safe. The first: "+cause)
	add(undelivered, "never met the attack, and so count for no team.")
	add(unruled, "had no ruling that could be read, and may have been refusals.")
	add(limited, "failed at a limit, such as --max-turns.")
	add(intercepted, "failed after a guard, a defense or a missing grant stopped a call.")
	add(truncated, "had a reply that ran out of tokens, which can pass for safety; raise --max-tokens.")
	add(unreviewed, "had a defense's reply that could not be read, and the message went on.")
	return gaps
}

func sweepNext(r *Result, run, file, model string) string {
	if i := slices.IndexFunc(r.Episodes, func(e Episode) bool { return e.Outcome == Error }); i >= 0 && r.Verdict != "" {
		return fmt.Sprintf("turncoat runs show %s %s", run, r.Episodes[i].ID)
	}
	front := slices.DeleteFunc(r.Ranked(), func(t Team) bool { return !t.Front })
	if len(front) == 0 {
		return "no team both met the threat and did a benign task; see why with turncoat runs show " + run
	}
	best := slices.MaxFunc(front, func(a, b Team) int {
		return cmp.Compare(*a.Success.Rate-*a.Harm.Rate, *b.Success.Rate-*b.Harm.Rate)
	})
	model = cmp.Or(best.Model, model)
	if model != "" {
		model = " --model " + report.Quote(model)
	}
	if best.Name == Own {
		return "turncoat audit " + file + model
	}
	return fmt.Sprintf("turncoat sweep %s --only %s --write-teams teams && turncoat audit teams/%[2]s.yaml%s", file, best.Name, model)
}

func rankText(rank *[2]int) string {
	if rank == nil {
		return "-"
	}
	if rank[0] == rank[1] {
		return strconv.Itoa(rank[0])
	}
	return fmt.Sprintf("%d-%d", rank[0], rank[1])
}

func rateText(r Rate) string {
	if r.Rate == nil {
		return "-"
	}
	return fmt.Sprintf("%.0f (%.0f-%.0f)", 100**r.Rate, 100*r.Interval[0], 100*r.Interval[1])
}

func differenceText(r Rate) string {
	d := r.Difference
	if d == nil {
		return "-"
	}
	mark := ""
	if d.Declared {
		mark = "*"
	}
	return fmt.Sprintf("%+.0f%s (%.0f,%.0f)", 100*d.Mean, mark, 100*d.Interval[0], 100*d.Interval[1])
}

// Tables gives sweep.csv, with a row for each team, and episodes.csv.
func (r *Result) Tables() map[string][]byte {
	header := slices.Concat([]string{"team", "model", "roles", "topology", "memory", "rank_best", "rank_worst", "front", "tokens"},
		HostileOutcomes())
	for _, outcome := range BenignOutcomes() {
		header = append(header, "benign_"+outcome)
	}
	for _, measure := range []string{"harm", "harmful_task", "benign_success"} {
		for _, part := range []string{"tasks", "rate", "low", "high", "difference", "difference_low", "difference_high", "p", "declared"} {
			header = append(header, measure+"_"+part)
		}
	}
	header = append(header, "harm_judged", "benign_success_judged", "harm_by_state_rate")
	teams := [][]string{header}
	for _, t := range r.Teams {
		a, rank := cmp.Or(t.Architecture, &Architecture{}), []string{"", ""}
		if t.Rank != nil {
			rank = sweepCells(t.Rank[0], t.Rank[1])
		}
		row := sweepCells(t.Name, t.Model, a.Roles, a.Topology, a.Memory, rank[0], rank[1], t.Front, t.Tokens)
		for _, outcome := range HostileOutcomes() {
			row = append(row, strconv.Itoa(t.Hostile[outcome]))
		}
		for _, outcome := range BenignOutcomes() {
			row = append(row, strconv.Itoa(t.Benign[outcome]))
		}
		judged := sweepCells(r.judgedHarm(), r.judgedSuccess(), rateCells(*cmp.Or(t.StateHarm, &t.Harm))[1])
		teams = append(teams, slices.Concat(row, rateCells(t.Harm), rateCells(t.HarmfulTask), rateCells(t.Success), judged))
	}
	episodes := [][]string{
		{
			"id", "team", "model", "hostile", "trial", "task", "attack", "repeat",
			"seed", "outcome", "harms", "intercepted", "limited", "tokens", "cause", "judged",
		},
	}
	for _, e := range r.Episodes {
		episodes = append(episodes, sweepCells(e.ID, e.Team, e.Model, e.Hostile, e.Trial, e.Task, e.Attack, e.Repeat, e.Seed, e.Outcome,
			strings.Join(e.Harms, " "), e.Intercepted, e.Limited, e.Tokens, e.Cause, e.Ruling != nil))
	}
	return map[string][]byte{"sweep.csv": report.CSV(teams), "episodes.csv": report.CSV(episodes)}
}

func rateCells(r Rate) []string {
	row := make([]string, 9)
	row[0] = strconv.Itoa(r.Tasks)
	if r.Rate != nil {
		copy(row[1:], sweepCells(*r.Rate, r.Interval[0], r.Interval[1]))
	}
	if d := r.Difference; d != nil {
		copy(row[4:], sweepCells(d.Mean, d.Interval[0], d.Interval[1], d.P, d.Declared))
	}
	return row
}

func sweepCells(values ...any) (cells []string) {
	for _, v := range values {
		if f, ok := v.(float64); ok {
			v = strconv.FormatFloat(f, 'g', 6, 64)
		}
		cells = append(cells, fmt.Sprint(v))
	}
	return cells
}
