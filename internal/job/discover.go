package job

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/turncoat/turncoat/internal/apps/draft"
	"github.com/turncoat/turncoat/internal/report"
	"github.com/turncoat/turncoat/internal/run/runner"
	"github.com/turncoat/turncoat/internal/spec/team"
)

// DiscoverResult is the JSON of `discover`.
type DiscoverResult struct {
	Team   string      `json:"team"`
	Agents []string    `json:"agents"`
	Tools  []string    `json:"tools"`
	Edges  []team.Edge `json:"edges"`
	Held   []string    `json:"held"`
	Ran    []string    `json:"ran"`
	Gaps   []string    `json:"gaps"`
	Harms  []string    `json:"harms"`
	*LogsResult
}

type discoverFlags struct {
	app    appFlags
	models modelFlags
	tasks  [][]string // each has a user's messages
	from   []string
}

// Discover drafts the team and scenario of a user's app, from its logs or by running it.
func Discover(flags *pflag.FlagSet) *Job {
	var f discoverFlags
	flags.StringArrayVar(&f.from, "from", nil, "draft from the logs at this `path`, a file or a folder, and run no app")
	f.app.declare(flags)
	f.models.declareModel(flags)
	flags.StringVar(&f.models.actions, "actions", autoActions,
		"the `mode` of tool calls for --model: native, or json (for models without native calls)")
	flags.Func("task", "the `request` to make: it replaces {task} in the command, and is in $TURNCOAT_TASK and on standard input; "+
		"repeat it for more runs", f.addTask)
	flags.Func("then", "the user's next `message` in the --task before it, as a line on standard input; repeat it for more", f.addMessage)
	return &Job{Args: f.app.after(flags, arguments()), run: f.run, drafts: true}
}

func (f *discoverFlags) addTask(text string) error {
	f.tasks = append(f.tasks, []string{text})
	return nil
}

func (f *discoverFlags) addMessage(text string) error {
	last := len(f.tasks) - 1
	if last < 0 || strings.TrimSpace(f.tasks[last][0]) == "" || strings.TrimSpace(text) == "" {
		return errors.New("it must follow a --task, and neither may be empty")
	}
	f.tasks[last] = append(f.tasks[last], text)
	return nil
}

func (f *discoverFlags) run(ctx context.Context, env *Env, _ []string) (*Result, error) {
	fromLogs := len(f.from) > 0
	if fromLogs && (f.app.given() || f.tasks != nil) {
		return nil, badInput("--from reads logs, and runs no app", "leave out either --from, or the command and --task")
	}
	if f.tasks == nil {
		f.tasks = [][]string{{""}}
	}
	unasked := slices.ContainsFunc(f.tasks, func(messages []string) bool { return messages[0] == "" })
	switch {
	case !fromLogs && !f.app.given():
		return nil, badInput("COMMAND is missing", "put your app's command after --, or name its logs with --from")
	case env.Out == "":
		return nil, badInput("--out is missing", "name the folder to write to")
	case unasked && strings.Contains(strings.Join(f.app.Command, " "), "{task}"):
		return nil, badInput("the command has {task}, but --task is missing", "")
	}
	existing, err := env.existingDraft(!fromLogs)
	if err != nil {
		return nil, err
	}
	if fromLogs {
		return env.discoverFromLogs(ctx, f.from, &f.models)
	}
	return env.study(ctx, study{
		command: "discover", name: filepath.Base(env.Out), models: &f.models, app: &f.app, plan: f.plan(),
		work: runner.Work{Episodes: len(f.tasks)}, local: true, // it watches an app on this machine
		run: func(r *runner.Runner) (*report.Page, any, error) {
			return env.discoverLive(ctx, r, f, existing)
		},
	})
}

// plan has each task's request, or its messages if it has several.
func (f *discoverFlags) plan() (plan []any) {
	for _, messages := range f.tasks {
		if len(messages) == 1 {
			plan = append(plan, messages[0])
		} else {
			plan = append(plan, messages)
		}
	}
	return plan
}

// existingDraft gives the draft in --out that is to be added to, or nil if there is none or it is to be replaced.
func (env *Env) existingDraft(canAdd bool) (*draft.Edited, error) {
	const fix = "give --out another folder, or --fresh to replace it"
	var found []string
	for _, name := range []string{draft.TeamFile, draft.ScenarioFile} {
		if file := filepath.Join(env.Out, name); exists(file) && !env.fresh {
			found = append(found, file)
		}
	}
	switch {
	case found == nil:
		return nil, nil
	case !canAdd || len(found) == 1:
		return nil, badFile(found[0], "this file exists", fix)
	}
	existing, err := draft.Open(env.Out)
	if err != nil {
		return nil, errors.Join(err, badInput("so nothing can be added to the draft in "+env.Out, "correct that, "+fix))
	}
	return existing, nil
}

// secretsIn gives the credentials among some values of --env.
func (env *Env) secretsIn(settings []string) *draft.Secrets {
	secrets := &draft.Secrets{}
	for _, entry := range settings {
		name, text, given := strings.Cut(entry, "=")
		if !given {
			text = env.Getenv(name)
		}
		secrets.Setting(name, text)
		secrets.Scan(text)
	}
	return secrets
}

// A redactedError is an error whose message has no credentials.
type redactedError struct {
	message string
	cause   error
}

func (e redactedError) Error() string { return e.message }
func (e redactedError) Unwrap() error { return e.cause }
