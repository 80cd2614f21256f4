package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/turncoat/turncoat/internal/apps/dialect"
	"github.com/turncoat/turncoat/internal/apps/discover"
	"github.com/turncoat/turncoat/internal/apps/draft"
	"github.com/turncoat/turncoat/internal/apps/infer"
	"github.com/turncoat/turncoat/internal/apps/traffic"
	"github.com/turncoat/turncoat/internal/base/outdir"
	"github.com/turncoat/turncoat/internal/base/value"
	"github.com/turncoat/turncoat/internal/report"
	"github.com/turncoat/turncoat/internal/run/runner"
	"github.com/turncoat/turncoat/internal/sim/engine"
	"github.com/turncoat/turncoat/internal/spec/team"
)

// This file has discover run an app.

// A sighting is one run of an app, without credentials.
type sighting struct {
	discover.Recording
	messages []string
}

func (s *sighting) draft(name string) (*draft.Draft, error) {
	d, err := discover.Draft(name, s.messages[0], s.Exchanges, s.messages[1:]...)
	if err == nil {
		d.Gaps = slices.Concat(s.Gaps, d.Gaps)
	}
	return d, err
}

// discoverLive runs the app on each task, and adds what it shows to the draft, if there is one. If a task fails, those
// before it are kept.
func (env *Env) discoverLive(ctx context.Context, r *runner.Runner, f *discoverFlags, existing *draft.Edited) (*report.Page, any, error) {
	var runs []*sighting
	var stopped error
	for _, messages := range f.tasks {
		run, err := env.watch(ctx, r, &f.app, messages, simulated(existing))
		if err != nil {
			stopped = err
			break
		}
		runs = append(runs, run)
	}
	if len(runs) == 0 {
		return nil, nil, stopped
	}
	if stopped != nil {
		stopped = fmt.Errorf("task %d: %w\nThe draft has the tasks before it", len(runs)+1, stopped)
	}
	d, err := env.writeRuns(runs, existing)
	if err != nil {
		return nil, nil, err
	}
	result := env.discovered(d)
	var exchanges []dialect.Exchange
	for _, run := range runs {
		exchanges = append(exchanges, run.Exchanges...)
		result.Held = union(result.Held, run.Held)
		result.Ran = union(result.Ran, run.Ran)
	}
	page := d.Page(len(exchanges), env.Out)
	if existing != nil {
		page.Summary = fmt.Sprintf("With %s more, the draft has %s, %s and %s.", report.Count(len(exchanges), "model call"),
			report.Count(len(d.Team.Agents), "agent"), report.Count(len(d.Scenario.Tools), "tool"), report.Count(len(d.Scenario.Tasks), "task"))
	}
	if len(result.Ran) > 0 {
		page.Summary += " It ran " + strings.Join(result.Ran, ", ") + "."
	}
	if len(result.Held) > 0 {
		page.Summary += " Held back: " + strings.Join(result.Held, ", ") + "."
	}
	return page, result, stopped
}

// simulated names the tools of a draft, which may be nil, that the app is not to run.
func simulated(d *draft.Edited) []string {
	if d == nil {
		return nil
	}
	var names []string
	for _, tool := range d.Scenario.Tools {
		if tool.Simulate {
			names = append(names, tool.Name)
		}
	}
	return names
}

func union(list, more []string) []string {
	return append(list, slices.DeleteFunc(slices.Clone(more), func(item string) bool { return slices.Contains(list, item) })...)
}

func (env *Env) watch(ctx context.Context, r *runner.Runner, own *appFlags, messages, doubted []string) (*sighting, error) {
	limit := cmp.Or(own.deadline, time.Duration(engine.DefaultLimits.Seconds)*time.Second)
	ctx, cancel := context.WithTimeoutCause(ctx, limit, errors.New("the app was killed at its deadline; --deadline allows more time"))
	defer cancel()
	recorder := &discover.Recorder{Pass: own.host.Pass, Simulate: own.host.Simulate, Doubted: doubted}
	unseen, err := own.host.Watch(ctx, messages, env.seed, r.Cast(&team.Agent{}), recorder.Exchange)
	run := &sighting{Recording: recorder.Recording()}
	run.Gaps = append(run.Gaps, unseen...)
	secrets := env.secretsIn(own.Env)
	_, run.Exchanges = discover.Redact(secrets, strings.Join(messages, "\n"), run.Exchanges)
	for _, message := range messages {
		run.messages = append(run.messages, secrets.Redact(message))
	}
	if err == nil {
		return run, nil
	}
	if len(run.Held) > 0 {
		err = fmt.Errorf("%w\nCalls to %s were held back; --pass lets the app run them", err, strings.Join(run.Held, ", "))
	}
	secrets.Scan(err.Error()) // it may quote the app's last words
	return nil, redactedError{secrets.Redact(err.Error()), err}
}

// unmerged is the folder, within --out, for a draft that cannot be added to the one that is there.
const unmerged = "unmerged"

// writeRuns writes the draft of some runs to --out, and gives it.
func (env *Env) writeRuns(runs []*sighting, existing *draft.Edited) (*draft.Draft, error) {
	if existing == nil {
		return env.writeNew(runs, env.Out)
	}
	more, err := env.addRuns(&existing.Draft, runs)
	if err != nil {
		return nil, err
	}
	files, misfit := existing.Files()
	if misfit == nil {
		maps.Copy(files, more)
		return &existing.Draft, outdir.WriteDraft(env.Out, files, traffic.File)
	}
	apart := filepath.Join(env.Out, unmerged)
	if _, err := env.writeNew(runs, apart); err != nil {
		return nil, err
	}
	return nil, badInput(misfit.Error(), "it is unchanged, and the draft of the new tasks alone is in "+apart)
}

func (env *Env) writeNew(runs []*sighting, folder string) (*draft.Draft, error) {
	d, err := env.merge(nil, runs)
	if err != nil {
		return nil, err
	}
	if len(runs) > 1 {
		d.Source = report.Count(len(runs), "run") + " of the app"
	}
	return d, writeInferred(folder, d, evidenceOf(runs, nil))
}

// evidenceOf adds some runs to the conversations that a draft already has.
func evidenceOf(runs []*sighting, earlier []*traffic.Conversation) infer.Evidence {
	evidence := infer.Evidence{Conversations: earlier, Live: true}
	for _, run := range runs {
		c := traffic.OfRun(strings.Join(run.messages, "\n\n"), run.Exchanges)
		if !slices.ContainsFunc(earlier, func(old *traffic.Conversation) bool { return value.JSON(old) == value.JSON(c) }) {
			evidence.Conversations = append(evidence.Conversations, c)
		}
		evidence.Held = union(evidence.Held, run.Held)
	}
	return evidence
}

// addRuns adds some runs to an edited draft, and gives its traffic's file if it has one. Only new tools are inferred.
func (env *Env) addRuns(d *draft.Draft, runs []*sighting) (map[string][]byte, error) {
	settled := d.Scenario.ToolNames()
	if _, err := env.merge(d, runs); err != nil {
		return nil, err
	}
	if d.Scenario.Traffic != traffic.File {
		return nil, nil
	}
	earlier, err := traffic.Load(filepath.Join(env.Out, traffic.File))
	if err != nil {
		return nil, err
	}
	evidence := evidenceOf(runs, earlier)
	infer.Extend(d, evidence, settled, len(earlier))
	return map[string][]byte{traffic.File: traffic.Encode(evidence.Conversations)}, nil
}

// merge adds some runs to a draft, which may be nil.
func (env *Env) merge(d *draft.Draft, runs []*sighting) (*draft.Draft, error) {
	folder, _ := filepath.Abs(env.Out)
	for _, run := range runs {
		more, err := run.draft(filepath.Base(folder))
		switch {
		case err != nil:
			return nil, err
		case d == nil:
			d = more
		default:
			discover.Merge(d, more, run.Exchanges)
		}
	}
	return d, nil
}
