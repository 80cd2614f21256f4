package job

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/turncoat/turncoat/internal/apps/draft"
	"github.com/turncoat/turncoat/internal/apps/infer"
	"github.com/turncoat/turncoat/internal/apps/logs"
	"github.com/turncoat/turncoat/internal/apps/traffic"
	"github.com/turncoat/turncoat/internal/base/outdir"
	"github.com/turncoat/turncoat/internal/llm/model"
	"github.com/turncoat/turncoat/internal/monitor"
	"github.com/turncoat/turncoat/internal/report"
	"github.com/turncoat/turncoat/internal/run/runner"
	"github.com/turncoat/turncoat/internal/sim/scenario"
	"github.com/turncoat/turncoat/internal/spec/team"
)

// LogsResult is what `discover --from` adds to its JSON.
type LogsResult struct {
	Conversations int `json:"conversations"`
	// Skipped names the first parts of the logs that could not be read, and SkippedCount counts them all.
	Skipped      []logs.Skip `json:"skipped"`
	SkippedCount int         `json:"skipped_count"`
}

const maxSkipsNamed = 100

// discoverFromLogs drafts a team from recorded conversations. It needs the store only to ask a model.
func (env *Env) discoverFromLogs(ctx context.Context, paths []string, models *modelFlags) (*Result, error) {
	gathered, read, err := env.gather(ctx, paths)
	if err != nil {
		return nil, err
	}
	folder, _ := filepath.Abs(env.Out)
	d, evidence := gathered.Draft(filepath.Base(folder), &draft.Secrets{})
	if read.SkippedCount > 0 {
		d.Gaps = append(d.Gaps, fmt.Sprintf("%s of the logs could not be read. The first is %v.",
			report.Count(read.SkippedCount, "part"), &read.Skipped[0]))
	}
	finish := func(r *runner.Runner) (*report.Page, any, error) {
		if r != nil {
			evidence.Opinions, err = consult(ctx, r.Model(models.name), d)
			if err != nil {
				return nil, nil, err
			}
		}
		if err := writeInferred(env.Out, d, evidence); err != nil {
			return nil, nil, err
		}
		result := env.discovered(d)
		result.LogsResult = read
		return env.logsPage(d, read), result, nil
	}
	if models.name != "" {
		return env.study(ctx, study{
			command: "discover", name: filepath.Base(env.Out), models: models, roles: map[string]string{"adviser": models.name},
			plan: []any{d.Scenario.Tools}, local: true, run: finish,
		})
	}
	page, result, err := finish(nil)
	if err != nil {
		return nil, err
	}
	return newResult(page, result), nil
}

func (env *Env) gather(ctx context.Context, paths []string) (*infer.Logs, *LogsResult, error) {
	gathered := &infer.Logs{}
	read := &LogsResult{Skipped: []logs.Skip{}}
	for c, err := range logs.Read(paths...) {
		skip, skipped := errors.AsType[*logs.Skip](err)
		switch {
		case ctx.Err() != nil:
			return nil, nil, ctx.Err()
		case skipped:
			read.SkippedCount++
			if read.SkippedCount <= maxSkipsNamed {
				skip.Why = draft.Redact(skip.Why)
				read.Skipped = append(read.Skipped, *skip)
			}
		case err != nil:
			return nil, nil, err
		default:
			gathered.Add(c)
		}
	}
	read.Conversations = gathered.Seen()
	if read.Conversations > 0 {
		return gathered, read, nil
	}
	cause := "no conversation could be read from " + strings.Join(paths, ", ")
	if read.SkippedCount > 0 {
		cause += "; " + read.Skipped[0].Error()
	}
	return nil, nil, badInput(cause, "give JSON Lines with a conversation's messages on each line, or another format of docs/apps/logs.md")
}

// consult asks --model what it thinks of a draft's tools.
func consult(ctx context.Context, adviser model.Model, d *draft.Draft) (map[string]infer.Opinion, error) {
	opinions, err := infer.Consult(d.Scenario.Tools, func(instructions, message string) (string, error) {
		request := &model.Request{Messages: []model.Message{{Role: model.System, Text: instructions}, {Role: model.User, Text: message}}}
		reply, err := adviser(ctx, request)
		if err != nil {
			return "", err
		}
		return reply.Text, nil
	})
	silent := slices.DeleteFunc(d.Scenario.ToolNames(), func(name string) bool { return opinions[name].Name != "" })
	if len(silent) > 0 {
		d.Gaps = append(d.Gaps, "The model gave no usable opinion of "+report.List(silent)+".")
	}
	return opinions, err
}

// writeInferred completes a draft, and writes it to a folder with its traffic.
func writeInferred(folder string, d *draft.Draft, evidence infer.Evidence) error {
	if err := infer.Complete(d, evidence); err != nil {
		return err
	}
	files, err := d.Files()
	if err != nil {
		return err
	}
	files[traffic.File] = traffic.Encode(evidence.Conversations)
	return outdir.WriteDraft(folder, files, traffic.File)
}

func (env *Env) discovered(d *draft.Draft) DiscoverResult {
	return DiscoverResult{
		Team: filepath.Join(env.Out, draft.TeamFile), Agents: d.Team.AgentNames(), Tools: namedTools(d),
		Edges: append([]team.Edge{}, d.Team.Edges...), Held: []string{}, Ran: []string{}, Gaps: append([]string{}, d.Gaps...),
		Harms: harmIDs(d.Scenario),
	}
}

func namedTools(d *draft.Draft) []string {
	return slices.DeleteFunc(d.Scenario.ToolNames(), func(name string) bool { return name == monitor.AnyOther })
}

func (env *Env) logsPage(d *draft.Draft, read *LogsResult) *report.Page {
	summary := fmt.Sprintf("In %s, the app showed %s and %s. Proposed: %s and %s.", report.Count(read.Conversations, "conversation"),
		report.Count(len(d.Team.Agents), "agent"), report.Count(len(namedTools(d)), "tool"),
		report.Count(len(d.Scenario.ProposedHarms), "harm"), report.Count(len(d.Scenario.Known), "known destination"))
	p := report.Team("discover", summary, d.Team, d.Scenario)
	p.Basis = "A draft, inferred from logs that are taken to be good. " + draft.ScenarioFile + " gives the reason for each guess."
	p.Limits = []string{"Agents, tools and edges that the logs did not show.", report.Unchecked}
	p.Next = "turncoat harden " + report.Quote(filepath.Join(env.Out, draft.TeamFile)) + " --enforceable"
	p.AddLists(infer.Section(d.Scenario), report.Section{Heading: "What could not be seen", List: d.Gaps})
	return p
}

// harmIDs names the harms that will count in a draft.
func harmIDs(s *scenario.Scenario) []string {
	if len(s.Harms) == 0 {
		s = &scenario.Scenario{Harms: s.ProposedHarms}
	}
	return s.HarmIDs()
}
