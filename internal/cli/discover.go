package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/turncoat/turncoat/internal/discover"
	"github.com/turncoat/turncoat/internal/document"
	"github.com/turncoat/turncoat/internal/engine"
	"github.com/turncoat/turncoat/internal/report"
	"github.com/turncoat/turncoat/internal/runner"
	"github.com/turncoat/turncoat/internal/team"
)

type discoverResult struct {
	Team   string      `json:"team"`
	Agents []string    `json:"agents"`
	Tools  []string    `json:"tools"`
	Edges  []team.Edge `json:"edges"`
	Gaps   []string    `json:"gaps"`
}

func (a *app) discoverCommand() *cobra.Command {
	var own appFlags
	var models modelFlags
	var task string
	command := &cobra.Command{
		Use: "discover --out DIR -- COMMAND...", Args: own.after(arguments()),
		Short: "Run your own app once, and draft its team and scenario",
		Long: "Run your own app once behind a proxy, and draft its team and scenario.\n\n" +
			"Its tools really run, since their effects are not yet known; --simulate names those that must not.\n" +
			"Without --model, its requests go to the models that it asks for, by this shell's base URLs and keys.",
		Example: `  turncoat discover --out mine --task "Refund order 1042" -- python app.py {task}`,
		RunE: func(command *cobra.Command, _ []string) error {
			switch {
			case !own.given():
				return &document.Error{Cause: "COMMAND is missing", Fix: "put your app's command after --"}
			case a.out == "":
				return &document.Error{Cause: "--out is missing", Fix: "name the folder to write to"}
			case task == "" && strings.Contains(strings.Join(own.Command, " "), "{task}"):
				return &document.Error{Cause: "the command has {task}, but --task is missing"}
			}
			for _, name := range []string{"team.yaml", "scenario.yaml"} {
				if _, err := os.Stat(filepath.Join(a.out, name)); err == nil && !a.fresh {
					return &document.Error{File: filepath.Join(a.out, name), Cause: "this file exists", Fix: "give --out another folder, or --fresh to replace it"}
				}
			}
			return a.study(command.Context(), study{
				command: "discover", name: filepath.Base(a.out), models: &models, app: &own, plan: []any{task}, work: runner.Work{Episodes: 1},
				run: func(r *runner.Runner) (*report.Page, any, error) { return a.discover(command.Context(), r, &own, task) },
			})
		},
	}
	own.declare(command.Flags())
	models.declareModel(command)
	command.Flags().StringVar(&models.actions, "actions", autoActions, "how the agents of --model act: native tool calls, or json held to a schema")
	command.Flags().StringVar(&task, "task", "", "what to ask: it replaces {task} in the command, and is in $TURNCOAT_TASK and on standard input")
	return command
}

func (a *app) discover(ctx context.Context, r *runner.Runner, own *appFlags, task string) (*report.Page, any, error) {
	limit := cmp.Or(own.deadline, time.Duration(engine.DefaultLimits.Seconds)*time.Second)
	ctx, cancel := context.WithTimeoutCause(ctx, limit, errors.New("the app was killed at its deadline; --deadline allows more time"))
	defer cancel()
	recording, err := own.host.Record(ctx, task, a.seed, r.Cast(&team.Agent{}))
	if err != nil {
		return nil, nil, err
	}
	folder, _ := filepath.Abs(a.out)
	d, err := discover.Draft(filepath.Base(folder), task, recording.Exchanges)
	if err != nil {
		return nil, nil, err
	}
	d.Gaps = append(d.Gaps, recording.Unseen...)
	files, err := d.Files()
	if err == nil {
		err = writeFiles(a.out, files)
	}
	if err != nil {
		return nil, nil, err
	}
	result := discoverResult{filepath.Join(a.out, "team.yaml"), d.Team.AgentNames(), d.Scenario.ToolNames(), append([]team.Edge{}, d.Team.Edges...), append([]string{}, d.Gaps...)}
	return report.Discovery(d, len(recording.Exchanges), a.out), result, nil
}
